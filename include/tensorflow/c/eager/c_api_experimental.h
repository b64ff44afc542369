/* More of eager execution: executors, cancellation and custom devices. The conventions are those
 * of eager/c_api.h. */
#ifndef TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Contexts. */

/* With it, an op runs on the first CPU if its device is absent or has no kernel for it. */
TF_CAPI_EXPORT void TFE_ContextSetSoftDevicePlacement(TFE_Context *context, unsigned char enable,
                                                      TF_Status *status);
/* Prints each op's device to standard error. */
TF_CAPI_EXPORT void TFE_ContextSetLogDevicePlacement(TFE_Context *context, unsigned char enable,
                                                     TF_Status *status);
/* Gives the context at least that many CPUs. `prefix` is NULL, "" or that of the local task. */
TF_CAPI_EXPORT void TFE_SetLogicalCpuDevices(TFE_Context *context, int num_cpus, const char *prefix,
                                             TF_Status *status);
/* "/job:localhost/replica:0/task:0", without a NUL, into an empty buffer. */
TF_CAPI_EXPORT void TFE_HostAddressSpace(TFE_Context *context, TF_Buffer *buffer);
/* Copies of a function of the context. NOT_FOUND. */
TF_CAPI_EXPORT void TFE_ContextGetFunctionDef(TFE_Context *context, const char *name,
                                              TF_Buffer *function_def, TF_Status *status);
TF_CAPI_EXPORT TF_Function *TFE_ContextGetFunction(TFE_Context *context, const char *name,
                                                   TF_Status *status);
/* An empty GraphDebugInfo: functions keep no stack traces. NOT_FOUND. */
TF_CAPI_EXPORT void TFE_ContextGetGraphDebugInfo(TFE_Context *context, const char *name,
                                                 TF_Buffer *debug_info, TF_Status *status);
/* Like TFE_ContextEnableRunMetadata and TFE_ContextDisableRunMetadata. */
TF_CAPI_EXPORT void TFE_ContextEnableGraphCollection(TFE_Context *context);
TF_CAPI_EXPORT void TFE_ContextDisableGraphCollection(TFE_Context *context);

/* Parts of TensorFlow that are not here. Asking for one is UNIMPLEMENTED; for the first, that
 * comes from TFE_NewContext. */
TF_CAPI_EXPORT void TFE_ContextOptionsSetTfrt(TFE_ContextOptions *options, bool enable);
TF_CAPI_EXPORT void TFE_ContextSetRunEagerOpAsFunction(TFE_Context *context, unsigned char enable,
                                                       TF_Status *status);
TF_CAPI_EXPORT void TFE_ContextSetJitCompileRewrite(TFE_Context *context, unsigned char enable,
                                                    TF_Status *status);
TF_CAPI_EXPORT void TFE_GetExecutedOpNames(TFE_Context *context, TF_Buffer *names,
                                           TF_Status *status);

/* Handles. */

/* Like TF_AllocateTensor and TFE_NewTensorHandle. */
TF_CAPI_EXPORT TF_Tensor *TFE_AllocateHostTensor(TFE_Context *context, TF_DataType type,
                                                 const int64_t *dims, int num_dims,
                                                 TF_Status *status);
TF_CAPI_EXPORT TFE_TensorHandle *
TFE_NewTensorHandleFromTensor(TFE_Context *context, TF_Tensor *tensor, TF_Status *status);
/* A handle over the caller's numbers, which are aligned to their own size. `deallocator`, which
 * may be NULL, is called once: when nothing needs them any more, or at once on failure. */
TF_CAPI_EXPORT TFE_TensorHandle *
TFE_NewTensorHandleFromDeviceMemory(TFE_Context *context, const char *device_name, TF_DataType type,
                                    const int64_t *dims, int num_dims, void *data, size_t length,
                                    void (*deallocator)(void *data, size_t length, void *argument),
                                    void *argument, TF_Status *status);
/* The elements, to read while the handle lives, and their size. For a handle of a custom device
 * the pointer is its `data`. INVALID_ARGUMENT for one on a plugin's wrapper. */
TF_CAPI_EXPORT void *TFE_TensorHandleDevicePointer(TFE_TensorHandle *handle, TF_Status *status);
TF_CAPI_EXPORT size_t TFE_TensorHandleDeviceMemorySize(TFE_TensorHandle *handle, TF_Status *status);
/* "CPU" and 0 for "/device:CPU:0". */
TF_CAPI_EXPORT const char *TFE_TensorHandleDeviceType(TFE_TensorHandle *handle, TF_Status *status);
TF_CAPI_EXPORT int TFE_TensorHandleDeviceID(TFE_TensorHandle *handle, TF_Status *status);
/* Waits for the handle's value, and gives the failure of the op that was to make it. */
TF_CAPI_EXPORT void TFE_TensorHandleGetStatus(TFE_TensorHandle *handle, TF_Status *status);
/* Has the first custom or wrapper device among the handles pack them. UNIMPLEMENTED if there is
 * none, or it cannot pack. */
TF_CAPI_EXPORT TFE_TensorHandle *TFE_CreatePackedTensorHandle(TFE_Context *context,
                                                              TFE_TensorHandle **handles,
                                                              int *num_handles, TF_Status *status);

/* Ops. */

/* Makes it a new op of the same context. `device_name` may be NULL. */
TF_CAPI_EXPORT void TFE_OpReset(TFE_Op *op, const char *name, const char *device_name,
                                TF_Status *status);
/* A serialized AttrValue. */
TF_CAPI_EXPORT void TFE_OpSetAttrValueProto(const TFE_Op *op, const char *name, const void *proto,
                                            size_t length, TF_Status *status);

/* An op's attributes, borrowed from it. */
typedef struct TFE_OpAttrs TFE_OpAttrs;
TF_CAPI_EXPORT const TFE_OpAttrs *TFE_OpGetAttrs(const TFE_Op *op);
/* Sets those that the op lacks. */
TF_CAPI_EXPORT void TFE_OpAddAttrs(TFE_Op *op, const TFE_OpAttrs *attrs);
/* A NameAttrList, into an empty buffer. */
TF_CAPI_EXPORT void TFE_OpAttrsSerialize(const TFE_OpAttrs *attrs, TF_Buffer *buffer,
                                         TF_Status *status);

/* Executors, which are safe from any thread.
 *
 * An asynchronous one runs ops in order on a thread of its own. When one fails, its outputs and
 * those of the ops behind it carry the failure, and so does every new op until it is cleared. */

typedef struct TFE_Executor TFE_Executor;

/* TFE_Execute waits while `in_flight_limit` ops are pending; 0 is no limit. `streaming` concerns
 * only remote devices, of which there are none. NULL if memory ran out. */
TF_CAPI_EXPORT TFE_Executor *TFE_NewExecutor(bool is_async, bool streaming, int in_flight_limit);
/* A thread that has it as its executor keeps it alive. Its pending ops are finished first. */
TF_CAPI_EXPORT void TFE_DeleteExecutor(TFE_Executor *executor);
TF_CAPI_EXPORT bool TFE_ExecutorIsAsync(TFE_Executor *executor);
/* Gives the failure that stands, and leaves it standing. */
TF_CAPI_EXPORT void TFE_ExecutorWaitForAllPendingNodes(TFE_Executor *executor, TF_Status *status);
TF_CAPI_EXPORT void TFE_ExecutorClearError(TFE_Executor *executor);
TF_CAPI_EXPORT void TFE_ContextSetExecutorForThread(TFE_Context *context, TFE_Executor *executor);
/* For TFE_DeleteExecutor. */
TF_CAPI_EXPORT TFE_Executor *TFE_ContextGetExecutorForThread(TFE_Context *context);
/* Waits for the executors of all threads and for all wrapper devices. Gives the first failure, and
 * clears them all. */
TF_CAPI_EXPORT void TFE_ContextAsyncWait(TFE_Context *context, TF_Status *status);

/* Cancellation managers, which are safe from any thread. */

#ifndef TFPLUG_CANCELLATION_MANAGER_DECLARED
#define TFPLUG_CANCELLATION_MANAGER_DECLARED
typedef struct TFE_CancellationManager TFE_CancellationManager;
#endif
typedef int64_t TFE_CancellationToken;
typedef struct TFE_CancelCallback {
  void (*callback)(void *context);
  void *context;
} TFE_CancelCallback;

/* NULL if memory ran out. */
TF_CAPI_EXPORT TFE_CancellationManager *TFE_NewCancellationManager(void);
/* Cancels it first if callbacks are still registered. */
TF_CAPI_EXPORT void TFE_DeleteCancellationManager(TFE_CancellationManager *manager);
/* Its ops, present and future, end with CANCELLED; its callbacks are called on this thread. */
TF_CAPI_EXPORT void TFE_CancellationManagerStartCancel(TFE_CancellationManager *manager);
/* Whether TFE_CancellationManagerStartCancel is at work, and whether it has finished. */
TF_CAPI_EXPORT bool TFE_CancellationManagerIsCancelling(TFE_CancellationManager *manager);
TF_CAPI_EXPORT bool TFE_CancellationManagerIsCancelled(TFE_CancellationManager *manager);
/* A new name for one callback. */
TF_CAPI_EXPORT TFE_CancellationToken
TFE_CancellationManagerGetToken(TFE_CancellationManager *manager);
/* False, with no call, if cancellation has begun or memory ran out. */
TF_CAPI_EXPORT bool TFE_CancellationManagerRegisterCallback(TFE_CancellationManager *manager,
                                                            TFE_CancellationToken token,
                                                            const TFE_CancelCallback *callback,
                                                            const char *name);
/* False if cancellation has begun. Then the first waits for the callbacks, so they must not call
 * it. */
TF_CAPI_EXPORT bool TFE_CancellationManagerDeregisterCallback(TFE_CancellationManager *manager,
                                                              TFE_CancellationToken token);
TF_CAPI_EXPORT bool TFE_CancellationManagerTryDeregisterCallback(TFE_CancellationManager *manager,
                                                                 TFE_CancellationToken token);
/* `manager` may be NULL. */
TF_CAPI_EXPORT void TFE_OpSetCancellationManager(TFE_Op *op, TFE_CancellationManager *manager,
                                                 TF_Status *status);

/* Custom devices: wrapper devices that a client defines. Their functions run on the thread that
 * called the library, and may call it in turn. Each handle that they return is one reference. */

#define TFE_CUSTOM_DEVICE_VERSION 4

#ifdef __cplusplus
#define TFE_DEFAULT_TO(value) = value
#else
#define TFE_DEFAULT_TO(value)
#endif

typedef struct TFE_CustomDevice {
  int version TFE_DEFAULT_TO(TFE_CUSTOM_DEVICE_VERSION);
  TFE_TensorHandle *(*copy_tensor_to_device)(TFE_Context *context, TFE_TensorHandle *tensor,
                                             TF_Status *status, void *device_info);
  TFE_TensorHandle *(*copy_tensor_from_device)(TFE_Context *context, TFE_TensorHandle *tensor,
                                               const char *target_device_name, TF_Status *status,
                                               void *device_info);
  /* The op's device is "" if only an input drew it here. It has `*num_outputs` outputs. */
  void (*execute)(const TFE_Op *op, int *num_outputs, TFE_TensorHandle **outputs, TF_Status *status,
                  void *device_info);
  void (*delete_device)(void *device_info);
  /* These two may be NULL. The second decides whether an op with an input here runs here; if it
   * fails, the usual rules do. */
  TFE_TensorHandle *(*pack)(TFE_Context *context, TFE_TensorHandle **handles, int num_handles,
                            TF_Status *status, void *device_info)TFE_DEFAULT_TO(nullptr);
  bool (*shall_pin_to_this_device)(const TFE_Op *op, TF_Status *status) TFE_DEFAULT_TO(nullptr);
} TFE_CustomDevice;

/* `device_name` is a full one, such as "/job:localhost/replica:0/task:0/device:CUSTOM:0".
 * `delete_device` is called when the context goes, or at once on failure. ALREADY_EXISTS. */
TF_CAPI_EXPORT void TFE_RegisterCustomDevice(TFE_Context *context, TFE_CustomDevice device,
                                             const char *device_name, void *device_info,
                                             TF_Status *status);
/* True for a plugin's wrapper device too. */
TF_CAPI_EXPORT bool TFE_IsCustomDevice(TFE_Context *context, const char *device_name);

typedef struct TFE_CustomDeviceTensorHandleMethods {
  int version TFE_DEFAULT_TO(TFE_CUSTOM_DEVICE_VERSION);
  int (*num_dims)(void *data, TF_Status *status);
  int64_t (*dim)(void *data, int dim_index, TF_Status *status);
  void (*deallocator)(void *data);
  /* May be NULL. Text for people, in a buffer that the library deletes. */
  TF_Buffer *(*summarize)(void *data, TF_Status *status)TFE_DEFAULT_TO(nullptr);
} TFE_CustomDeviceTensorHandle;

/* A handle on a custom device that owns `data`. On failure the deallocator is called at once. */
TF_CAPI_EXPORT TFE_TensorHandle *
TFE_NewCustomDeviceTensorHandle(TFE_Context *context, const char *device_name, TF_DataType type,
                                void *data, TFE_CustomDeviceTensorHandle methods,
                                TF_Status *status);

#undef TFE_DEFAULT_TO

/* Clusters. All devices are in this process, so these give UNIMPLEMENTED. */

TF_CAPI_EXPORT void TFE_ContextUpdateServerDef(TFE_Context *context, int keep_alive_secs,
                                               const void *proto, size_t length, TF_Status *status);
TF_CAPI_EXPORT void TFE_ContextUpdateServerDefWithTimeout(TFE_Context *context, int keep_alive_secs,
                                                          const void *proto, size_t length,
                                                          int64_t timeout_in_ms, TF_Status *status);
TF_CAPI_EXPORT void TFE_ContextSetServerDefWithTimeout(TFE_Context *context, int keep_alive_secs,
                                                       const void *proto, size_t length,
                                                       int64_t timeout_in_ms, TF_Status *status,
                                                       bool clear_existing_contexts);
TF_CAPI_EXPORT void TFE_ContextSetServerDefWithTimeoutAndRetries(
    TFE_Context *context, int keep_alive_secs, const void *proto, size_t length,
    int64_t timeout_in_ms, int retries, TF_Status *status, bool clear_existing_contexts);
TF_CAPI_EXPORT void TFE_InitializeLocalOnlyContext(TFE_Context *context, int keep_alive_secs,
                                                   const void *proto, size_t length,
                                                   TF_Status *status);
TF_CAPI_EXPORT bool TFE_ContextCheckAlive(TFE_Context *context, const char *worker_name,
                                          TF_Status *status);
TF_CAPI_EXPORT void TFE_InsertConfigKeyValue(TFE_Context *context, const char *key,
                                             const char *value, TF_Status *status);
TF_CAPI_EXPORT void TFE_GetConfigKeyValue(TFE_Context *context, const char *key,
                                          int64_t timeout_in_ms, TF_Buffer *value,
                                          TF_Status *status);
TF_CAPI_EXPORT void TFE_DeleteConfigKeyValue(TFE_Context *context, const char *key,
                                             TF_Status *status);
TF_CAPI_EXPORT void TFE_ReportErrorToCluster(TFE_Context *context, int code, const char *message,
                                             TF_Status *status);
TF_CAPI_EXPORT void TFE_WaitAtBarrier(TFE_Context *context, const char *barrier_id,
                                      int64_t timeout_in_ms, TF_Status *status);
#ifdef __cplusplus
TF_CAPI_EXPORT void TFE_GetTaskStates(TFE_Context *context, const TF_Buffer &tasks, void *states,
                                      TF_Status *status);
#else
TF_CAPI_EXPORT void TFE_GetTaskStates(TFE_Context *context, const TF_Buffer *tasks, void *states,
                                      TF_Status *status);
#endif
/* 0, which stands for a context outside any cluster. */
TF_CAPI_EXPORT uint64_t TFE_GetContextId(TFE_Context *context);

/* ---- Monitoring ----
 *
 * A metric has a cell for each combination of its labels' values, and the digit in its type is the
 * number of labels. A cell starts as zero or empty, and lasts as long as its metric. All of it is
 * safe from any thread. Metrics are only for the program to read back: nothing exports them. */

typedef struct TFE_MonitoringBuckets TFE_MonitoringBuckets;
/* The limits scale, scale * growth and so on, for samplers to copy. NULL unless they rise. */
TF_CAPI_EXPORT TFE_MonitoringBuckets *TFE_MonitoringNewExponentialBuckets(double scale,
                                                                          double growth, int count);
TF_CAPI_EXPORT void TFE_MonitoringDeleteBuckets(TFE_MonitoringBuckets *buckets);

typedef struct TFE_MonitoringCounterCell TFE_MonitoringCounterCell;
typedef struct TFE_MonitoringCounter0 TFE_MonitoringCounter0;
typedef struct TFE_MonitoringCounter1 TFE_MonitoringCounter1;
typedef struct TFE_MonitoringCounter2 TFE_MonitoringCounter2;
TF_CAPI_EXPORT void TFE_MonitoringCounterCellIncrementBy(TFE_MonitoringCounterCell *cell,
                                                         int64_t value);
TF_CAPI_EXPORT int64_t TFE_MonitoringCounterCellValue(TFE_MonitoringCounterCell *cell);
TF_CAPI_EXPORT TFE_MonitoringCounter0 *
TFE_MonitoringNewCounter0(const char *name, TF_Status *status, const char *description);
TF_CAPI_EXPORT void TFE_MonitoringDeleteCounter0(TFE_MonitoringCounter0 *metric);
TF_CAPI_EXPORT TFE_MonitoringCounterCell *
TFE_MonitoringGetCellCounter0(TFE_MonitoringCounter0 *metric);
TF_CAPI_EXPORT TFE_MonitoringCounter1 *TFE_MonitoringNewCounter1(const char *name,
                                                                 TF_Status *status,
                                                                 const char *description,
                                                                 const char *label1);
TF_CAPI_EXPORT void TFE_MonitoringDeleteCounter1(TFE_MonitoringCounter1 *metric);
TF_CAPI_EXPORT TFE_MonitoringCounterCell *
TFE_MonitoringGetCellCounter1(TFE_MonitoringCounter1 *metric, const char *label1);
TF_CAPI_EXPORT TFE_MonitoringCounter2 *
TFE_MonitoringNewCounter2(const char *name, TF_Status *status, const char *description,
                          const char *label1, const char *label2);
TF_CAPI_EXPORT void TFE_MonitoringDeleteCounter2(TFE_MonitoringCounter2 *metric);
TF_CAPI_EXPORT TFE_MonitoringCounterCell *
TFE_MonitoringGetCellCounter2(TFE_MonitoringCounter2 *metric, const char *label1,
                              const char *label2);

typedef struct TFE_MonitoringIntGaugeCell TFE_MonitoringIntGaugeCell;
typedef struct TFE_MonitoringIntGauge0 TFE_MonitoringIntGauge0;
typedef struct TFE_MonitoringIntGauge1 TFE_MonitoringIntGauge1;
typedef struct TFE_MonitoringIntGauge2 TFE_MonitoringIntGauge2;
TF_CAPI_EXPORT void TFE_MonitoringIntGaugeCellSet(TFE_MonitoringIntGaugeCell *cell, int64_t value);
TF_CAPI_EXPORT int64_t TFE_MonitoringIntGaugeCellValue(TFE_MonitoringIntGaugeCell *cell);
TF_CAPI_EXPORT TFE_MonitoringIntGauge0 *
TFE_MonitoringNewIntGauge0(const char *name, TF_Status *status, const char *description);
TF_CAPI_EXPORT void TFE_MonitoringDeleteIntGauge0(TFE_MonitoringIntGauge0 *metric);
TF_CAPI_EXPORT TFE_MonitoringIntGaugeCell *
TFE_MonitoringGetCellIntGauge0(TFE_MonitoringIntGauge0 *metric);
TF_CAPI_EXPORT TFE_MonitoringIntGauge1 *TFE_MonitoringNewIntGauge1(const char *name,
                                                                   TF_Status *status,
                                                                   const char *description,
                                                                   const char *label1);
TF_CAPI_EXPORT void TFE_MonitoringDeleteIntGauge1(TFE_MonitoringIntGauge1 *metric);
TF_CAPI_EXPORT TFE_MonitoringIntGaugeCell *
TFE_MonitoringGetCellIntGauge1(TFE_MonitoringIntGauge1 *metric, const char *label1);
TF_CAPI_EXPORT TFE_MonitoringIntGauge2 *
TFE_MonitoringNewIntGauge2(const char *name, TF_Status *status, const char *description,
                           const char *label1, const char *label2);
TF_CAPI_EXPORT void TFE_MonitoringDeleteIntGauge2(TFE_MonitoringIntGauge2 *metric);
TF_CAPI_EXPORT TFE_MonitoringIntGaugeCell *
TFE_MonitoringGetCellIntGauge2(TFE_MonitoringIntGauge2 *metric, const char *label1,
                               const char *label2);

typedef struct TFE_MonitoringBoolGaugeCell TFE_MonitoringBoolGaugeCell;
typedef struct TFE_MonitoringBoolGauge0 TFE_MonitoringBoolGauge0;
typedef struct TFE_MonitoringBoolGauge1 TFE_MonitoringBoolGauge1;
typedef struct TFE_MonitoringBoolGauge2 TFE_MonitoringBoolGauge2;
TF_CAPI_EXPORT void TFE_MonitoringBoolGaugeCellSet(TFE_MonitoringBoolGaugeCell *cell, bool value);
TF_CAPI_EXPORT bool TFE_MonitoringBoolGaugeCellValue(TFE_MonitoringBoolGaugeCell *cell);
TF_CAPI_EXPORT TFE_MonitoringBoolGauge0 *
TFE_MonitoringNewBoolGauge0(const char *name, TF_Status *status, const char *description);
TF_CAPI_EXPORT void TFE_MonitoringDeleteBoolGauge0(TFE_MonitoringBoolGauge0 *metric);
TF_CAPI_EXPORT TFE_MonitoringBoolGaugeCell *
TFE_MonitoringGetCellBoolGauge0(TFE_MonitoringBoolGauge0 *metric);
TF_CAPI_EXPORT TFE_MonitoringBoolGauge1 *TFE_MonitoringNewBoolGauge1(const char *name,
                                                                     TF_Status *status,
                                                                     const char *description,
                                                                     const char *label1);
TF_CAPI_EXPORT void TFE_MonitoringDeleteBoolGauge1(TFE_MonitoringBoolGauge1 *metric);
TF_CAPI_EXPORT TFE_MonitoringBoolGaugeCell *
TFE_MonitoringGetCellBoolGauge1(TFE_MonitoringBoolGauge1 *metric, const char *label1);
TF_CAPI_EXPORT TFE_MonitoringBoolGauge2 *
TFE_MonitoringNewBoolGauge2(const char *name, TF_Status *status, const char *description,
                            const char *label1, const char *label2);
TF_CAPI_EXPORT void TFE_MonitoringDeleteBoolGauge2(TFE_MonitoringBoolGauge2 *metric);
TF_CAPI_EXPORT TFE_MonitoringBoolGaugeCell *
TFE_MonitoringGetCellBoolGauge2(TFE_MonitoringBoolGauge2 *metric, const char *label1,
                                const char *label2);

typedef struct TFE_MonitoringStringGaugeCell TFE_MonitoringStringGaugeCell;
typedef struct TFE_MonitoringStringGauge0 TFE_MonitoringStringGauge0;
typedef struct TFE_MonitoringStringGauge1 TFE_MonitoringStringGauge1;
typedef struct TFE_MonitoringStringGauge2 TFE_MonitoringStringGauge2;
typedef struct TFE_MonitoringStringGauge3 TFE_MonitoringStringGauge3;
typedef struct TFE_MonitoringStringGauge4 TFE_MonitoringStringGauge4;
TF_CAPI_EXPORT void TFE_MonitoringStringGaugeCellSet(TFE_MonitoringStringGaugeCell *cell,
                                                     const char *value);
TF_CAPI_EXPORT void TFE_MonitoringStringGaugeCellValue(TFE_MonitoringStringGaugeCell *cell,
                                                       TF_Buffer *value);
TF_CAPI_EXPORT TFE_MonitoringStringGauge0 *
TFE_MonitoringNewStringGauge0(const char *name, TF_Status *status, const char *description);
TF_CAPI_EXPORT void TFE_MonitoringDeleteStringGauge0(TFE_MonitoringStringGauge0 *metric);
TF_CAPI_EXPORT TFE_MonitoringStringGaugeCell *
TFE_MonitoringGetCellStringGauge0(TFE_MonitoringStringGauge0 *metric);
TF_CAPI_EXPORT TFE_MonitoringStringGauge1 *TFE_MonitoringNewStringGauge1(const char *name,
                                                                         TF_Status *status,
                                                                         const char *description,
                                                                         const char *label1);
TF_CAPI_EXPORT void TFE_MonitoringDeleteStringGauge1(TFE_MonitoringStringGauge1 *metric);
TF_CAPI_EXPORT TFE_MonitoringStringGaugeCell *
TFE_MonitoringGetCellStringGauge1(TFE_MonitoringStringGauge1 *metric, const char *label1);
TF_CAPI_EXPORT TFE_MonitoringStringGauge2 *
TFE_MonitoringNewStringGauge2(const char *name, TF_Status *status, const char *description,
                              const char *label1, const char *label2);
TF_CAPI_EXPORT void TFE_MonitoringDeleteStringGauge2(TFE_MonitoringStringGauge2 *metric);
TF_CAPI_EXPORT TFE_MonitoringStringGaugeCell *
TFE_MonitoringGetCellStringGauge2(TFE_MonitoringStringGauge2 *metric, const char *label1,
                                  const char *label2);
TF_CAPI_EXPORT TFE_MonitoringStringGauge3 *
TFE_MonitoringNewStringGauge3(const char *name, TF_Status *status, const char *description,
                              const char *label1, const char *label2, const char *label3);
TF_CAPI_EXPORT void TFE_MonitoringDeleteStringGauge3(TFE_MonitoringStringGauge3 *metric);
TF_CAPI_EXPORT TFE_MonitoringStringGaugeCell *
TFE_MonitoringGetCellStringGauge3(TFE_MonitoringStringGauge3 *metric, const char *label1,
                                  const char *label2, const char *label3);
TF_CAPI_EXPORT TFE_MonitoringStringGauge4 *
TFE_MonitoringNewStringGauge4(const char *name, TF_Status *status, const char *description,
                              const char *label1, const char *label2, const char *label3,
                              const char *label4);
TF_CAPI_EXPORT void TFE_MonitoringDeleteStringGauge4(TFE_MonitoringStringGauge4 *metric);
TF_CAPI_EXPORT TFE_MonitoringStringGaugeCell *
TFE_MonitoringGetCellStringGauge4(TFE_MonitoringStringGauge4 *metric, const char *label1,
                                  const char *label2, const char *label3, const char *label4);

typedef struct TFE_MonitoringSamplerCell TFE_MonitoringSamplerCell;
typedef struct TFE_MonitoringSampler0 TFE_MonitoringSampler0;
typedef struct TFE_MonitoringSampler1 TFE_MonitoringSampler1;
typedef struct TFE_MonitoringSampler2 TFE_MonitoringSampler2;
TF_CAPI_EXPORT void TFE_MonitoringSamplerCellAdd(TFE_MonitoringSamplerCell *cell, double value);
/* A serialized HistogramProto. */
TF_CAPI_EXPORT void TFE_MonitoringSamplerCellValue(TFE_MonitoringSamplerCell *cell,
                                                   TF_Buffer *histogram);
TF_CAPI_EXPORT TFE_MonitoringSampler0 *TFE_MonitoringNewSampler0(const char *name,
                                                                 TFE_MonitoringBuckets *buckets,
                                                                 TF_Status *status,
                                                                 const char *description);
TF_CAPI_EXPORT void TFE_MonitoringDeleteSampler0(TFE_MonitoringSampler0 *metric);
TF_CAPI_EXPORT TFE_MonitoringSamplerCell *
TFE_MonitoringGetCellSampler0(TFE_MonitoringSampler0 *metric);
TF_CAPI_EXPORT TFE_MonitoringSampler1 *
TFE_MonitoringNewSampler1(const char *name, TFE_MonitoringBuckets *buckets, TF_Status *status,
                          const char *description, const char *label1);
TF_CAPI_EXPORT void TFE_MonitoringDeleteSampler1(TFE_MonitoringSampler1 *metric);
TF_CAPI_EXPORT TFE_MonitoringSamplerCell *
TFE_MonitoringGetCellSampler1(TFE_MonitoringSampler1 *metric, const char *label1);
TF_CAPI_EXPORT TFE_MonitoringSampler2 *
TFE_MonitoringNewSampler2(const char *name, TFE_MonitoringBuckets *buckets, TF_Status *status,
                          const char *description, const char *label1, const char *label2);
TF_CAPI_EXPORT void TFE_MonitoringDeleteSampler2(TFE_MonitoringSampler2 *metric);
TF_CAPI_EXPORT TFE_MonitoringSamplerCell *
TFE_MonitoringGetCellSampler2(TFE_MonitoringSampler2 *metric, const char *label1,
                              const char *label2);

#ifdef __cplusplus
}
#endif

#endif
