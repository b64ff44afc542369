/* Eager execution: ops that run one at a time, with no graph.
 *
 * Errors. A call that takes a status sets it, to TF_OK too, and hands nothing back if it fails. A
 * setter without a status reports a bad value when the op runs.
 *
 * Ownership. Arguments are borrowed for the call. What a call creates is the caller's to delete,
 * and each TFE_Delete* accepts NULL.
 *
 * Threads. Contexts and handles are safe from any thread. One thread at a time may use an op. */
#ifndef TENSORFLOW_C_EAGER_C_API_H_
#define TENSORFLOW_C_EAGER_C_API_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Contexts. */

typedef struct TFE_ContextOptions TFE_ContextOptions;
typedef struct TFE_Context TFE_Context;

/* What happens to an input that is on another device than its op. Functions take any. */
typedef enum TFE_ContextDevicePlacementPolicy {
  TFE_DEVICE_PLACEMENT_EXPLICIT = 0, /* INVALID_ARGUMENT */
  TFE_DEVICE_PLACEMENT_WARN = 1,     /* it is copied, with a warning in the log */
  TFE_DEVICE_PLACEMENT_SILENT = 2,   /* it is copied; the default */
  TFE_DEVICE_PLACEMENT_SILENT_FOR_INT32 = 3
} TFE_ContextDevicePlacementPolicy;

TF_CAPI_EXPORT TFE_ContextOptions *TFE_NewContextOptions(void);
/* A serialized ConfigProto, as for TF_SetConfig. */
TF_CAPI_EXPORT void TFE_ContextOptionsSetConfig(TFE_ContextOptions *options, const void *proto,
                                                size_t length, TF_Status *status);
/* Whether the context's own executor is asynchronous. */
TF_CAPI_EXPORT void TFE_ContextOptionsSetAsync(TFE_ContextOptions *options, unsigned char enable);
TF_CAPI_EXPORT void
TFE_ContextOptionsSetDevicePlacementPolicy(TFE_ContextOptions *options,
                                           TFE_ContextDevicePlacementPolicy policy);
TF_CAPI_EXPORT void TFE_DeleteContextOptions(TFE_ContextOptions *options);

/* `options` may be NULL. Fails if the config defines a wrapper device that cannot be created. */
TF_CAPI_EXPORT TFE_Context *TFE_NewContext(const TFE_ContextOptions *options, TF_Status *status);
/* Waits for its pending ops; no other call may be using it. Afterwards its ops can only be
 * deleted. Its handles stay valid, but those on a wrapper or custom device cannot be read. */
TF_CAPI_EXPORT void TFE_DeleteContext(TFE_Context *context);
/* With the plugins' wrapper devices, and without custom ones. */
TF_CAPI_EXPORT TF_DeviceList *TFE_ContextListDevices(TFE_Context *context, TF_Status *status);
/* Drops prepared kernels and compiled functions, which starts seeded random ops over. */
TF_CAPI_EXPORT void TFE_ContextClearCaches(TFE_Context *context);
TF_CAPI_EXPORT void
TFE_ContextSetThreadLocalDevicePlacementPolicy(TFE_Context *context,
                                               TFE_ContextDevicePlacementPolicy policy);
/* The calling thread's. */
TF_CAPI_EXPORT TFE_ContextDevicePlacementPolicy
TFE_ContextGetDevicePlacementPolicy(TFE_Context *context);
/* UNIMPLEMENTED: all devices are in this process. */
TF_CAPI_EXPORT void TFE_ContextSetServerDef(TFE_Context *context, int keep_alive_secs,
                                            const void *proto, size_t length, TF_Status *status);

/* No resource is tied to a step, so a step's end has nothing to release. */
TF_CAPI_EXPORT void TFE_ContextStartStep(TFE_Context *context);
TF_CAPI_EXPORT void TFE_ContextEndStep(TFE_Context *context);
/* No RunMetadata is collected. Exporting gives an empty one, or UNIMPLEMENTED while collection
 * is enabled. */
TF_CAPI_EXPORT void TFE_ContextEnableRunMetadata(TFE_Context *context);
TF_CAPI_EXPORT void TFE_ContextDisableRunMetadata(TFE_Context *context);
TF_CAPI_EXPORT void TFE_ContextExportRunMetadata(TFE_Context *context, TF_Buffer *buffer,
                                                 TF_Status *status);

/* Functions. One that is added several times stays until it has been removed as often. Another of
 * the same name, or one named like an op, is INVALID_ARGUMENT. */
TF_CAPI_EXPORT void TFE_ContextAddFunctionDef(TFE_Context *context, const char *function_def,
                                              size_t size, TF_Status *status);
TF_CAPI_EXPORT void TFE_ContextAddFunction(TFE_Context *context, TF_Function *function,
                                           TF_Status *status);
TF_CAPI_EXPORT void TFE_ContextRemoveFunction(TFE_Context *context, const char *name,
                                              TF_Status *status);
TF_CAPI_EXPORT unsigned char TFE_ContextHasFunction(TFE_Context *context, const char *name);

/* Handles. A call that needs the shape or the value of a pending handle waits for it, and gives
 * the failure of the op that was to make it. */

typedef struct TFE_TensorHandle TFE_TensorHandle;

/* On the first CPU. It shares the tensor's elements, which must not change from then on. */
TF_CAPI_EXPORT TFE_TensorHandle *TFE_NewTensorHandle(const TF_Tensor *tensor, TF_Status *status);
TF_CAPI_EXPORT void TFE_DeleteTensorHandle(TFE_TensorHandle *handle);
TF_CAPI_EXPORT TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle *handle);
/* These three give -1 on failure. */
TF_CAPI_EXPORT int TFE_TensorHandleNumDims(TFE_TensorHandle *handle, TF_Status *status);
TF_CAPI_EXPORT int64_t TFE_TensorHandleNumElements(TFE_TensorHandle *handle, TF_Status *status);
TF_CAPI_EXPORT int64_t TFE_TensorHandleDim(TFE_TensorHandle *handle, int index, TF_Status *status);
/* The device that made it, and the one that holds it. Borrowed from the handle. */
TF_CAPI_EXPORT const char *TFE_TensorHandleDeviceName(TFE_TensorHandle *handle, TF_Status *status);
TF_CAPI_EXPORT const char *TFE_TensorHandleBackingDeviceName(TFE_TensorHandle *handle,
                                                             TF_Status *status);
/* One more reference, to be deleted by itself. */
TF_CAPI_EXPORT TFE_TensorHandle *TFE_TensorHandleCopySharingTensor(TFE_TensorHandle *handle,
                                                                   TF_Status *status);
/* The value in host memory. It may share the handle's elements, but no variable's or function's. */
TF_CAPI_EXPORT TF_Tensor *TFE_TensorHandleResolve(TFE_TensorHandle *handle, TF_Status *status);
TF_CAPI_EXPORT TFE_TensorHandle *TFE_TensorHandleCopyToDevice(TFE_TensorHandle *handle,
                                                              TFE_Context *context,
                                                              const char *device_name,
                                                              TF_Status *status);

/* The shape in which a device holds a tensor. No device pads, so it is the handle's own. */
typedef struct TFE_TensorDebugInfo TFE_TensorDebugInfo;
TF_CAPI_EXPORT TFE_TensorDebugInfo *TFE_TensorHandleTensorDebugInfo(TFE_TensorHandle *handle,
                                                                    TF_Status *status);
TF_CAPI_EXPORT void TFE_DeleteTensorDebugInfo(TFE_TensorDebugInfo *info);
TF_CAPI_EXPORT int TFE_TensorDebugInfoOnDeviceNumDims(TFE_TensorDebugInfo *info);
/* -1 if there is no such dimension. */
TF_CAPI_EXPORT int64_t TFE_TensorDebugInfoOnDeviceDim(TFE_TensorDebugInfo *info, int index);

/* Ops. */

typedef struct TFE_Op TFE_Op;

/* An op, or a call of one of the context's functions. NOT_FOUND. */
TF_CAPI_EXPORT TFE_Op *TFE_NewOp(TFE_Context *context, const char *name, TF_Status *status);
TF_CAPI_EXPORT void TFE_DeleteOp(TFE_Op *op);
TF_CAPI_EXPORT const char *TFE_OpGetName(const TFE_Op *op, TF_Status *status);
TF_CAPI_EXPORT TFE_Context *TFE_OpGetContext(const TFE_Op *op, TF_Status *status);
/* A whole or partial name. Without one, an op runs on the wrapper device that an input is on, or
 * else on the first CPU. An op that is given a resource runs where the resource is. */
TF_CAPI_EXPORT void TFE_OpSetDevice(TFE_Op *op, const char *device_name, TF_Status *status);
/* The device that it was given or has run on, or "". Valid until the op changes. */
TF_CAPI_EXPORT const char *TFE_OpGetDevice(const TFE_Op *op, TF_Status *status);

/* Each gives the next argument, and sets the type and count attributes that it implies. The op
 * holds its own reference. If that is the last one when it runs, an output may take the buffer. */
TF_CAPI_EXPORT void TFE_OpAddInput(TFE_Op *op, TFE_TensorHandle *input, TF_Status *status);
TF_CAPI_EXPORT void TFE_OpAddInputList(TFE_Op *op, TFE_TensorHandle **inputs, int num_inputs,
                                       TF_Status *status);
TF_CAPI_EXPORT int TFE_OpGetFlatInputCount(const TFE_Op *op, TF_Status *status);
/* Borrowed from the op. */
TF_CAPI_EXPORT TFE_TensorHandle *TFE_OpGetFlatInput(const TFE_Op *op, int index, TF_Status *status);
/* How many tensors an argument stands for, by the attributes so far. -1 on failure. */
TF_CAPI_EXPORT int TFE_OpGetInputLength(TFE_Op *op, const char *input_name, TF_Status *status);
TF_CAPI_EXPORT int TFE_OpGetOutputLength(TFE_Op *op, const char *output_name, TF_Status *status);

/* The declared kind of an attribute. INVALID_ARGUMENT if there is none of that name. */
TF_CAPI_EXPORT TF_AttrType TFE_OpGetAttrType(TFE_Op *op, const char *name, unsigned char *is_list,
                                             TF_Status *status);
TF_CAPI_EXPORT TF_AttrType TFE_OpNameGetAttrType(TFE_Context *context, const char *op_or_function,
                                                 const char *name, unsigned char *is_list,
                                                 TF_Status *status);

/* An attribute keeps the first value that it gets, even one that an input implied. A rank or a
 * dimension of -1 is unknown. A function is given as an op of its name with its attributes. */
TF_CAPI_EXPORT void TFE_OpSetAttrString(TFE_Op *op, const char *name, const void *value,
                                        size_t length);
TF_CAPI_EXPORT void TFE_OpSetAttrInt(TFE_Op *op, const char *name, int64_t value);
TF_CAPI_EXPORT void TFE_OpSetAttrFloat(TFE_Op *op, const char *name, float value);
TF_CAPI_EXPORT void TFE_OpSetAttrBool(TFE_Op *op, const char *name, unsigned char value);
TF_CAPI_EXPORT void TFE_OpSetAttrType(TFE_Op *op, const char *name, TF_DataType value);
TF_CAPI_EXPORT void TFE_OpSetAttrShape(TFE_Op *op, const char *name, const int64_t *dims,
                                       int num_dims, TF_Status *status);
TF_CAPI_EXPORT void TFE_OpSetAttrFunction(TFE_Op *op, const char *name, const TFE_Op *value);
TF_CAPI_EXPORT void TFE_OpSetAttrFunctionName(TFE_Op *op, const char *name, const char *value,
                                              size_t length);
TF_CAPI_EXPORT void TFE_OpSetAttrTensor(TFE_Op *op, const char *name, TF_Tensor *value,
                                        TF_Status *status);
TF_CAPI_EXPORT void TFE_OpSetAttrStringList(TFE_Op *op, const char *name, const void *const *values,
                                            const size_t *lengths, int num_values);
TF_CAPI_EXPORT void TFE_OpSetAttrIntList(TFE_Op *op, const char *name, const int64_t *values,
                                         int num_values);
TF_CAPI_EXPORT void TFE_OpSetAttrFloatList(TFE_Op *op, const char *name, const float *values,
                                           int num_values);
TF_CAPI_EXPORT void TFE_OpSetAttrBoolList(TFE_Op *op, const char *name, const unsigned char *values,
                                          int num_values);
TF_CAPI_EXPORT void TFE_OpSetAttrTypeList(TFE_Op *op, const char *name, const TF_DataType *values,
                                          int num_values);
TF_CAPI_EXPORT void TFE_OpSetAttrShapeList(TFE_Op *op, const char *name, const int64_t **dims,
                                           const int *num_dims, int num_values, TF_Status *status);
TF_CAPI_EXPORT void TFE_OpSetAttrFunctionList(TFE_Op *op, const char *name, const TFE_Op **values,
                                              int num_values);

/* `*num_outputs` is the room in `outputs`, and becomes their number. On an asynchronous executor
 * they are pending. The op gives up its inputs, and can be given others and run again. */
TF_CAPI_EXPORT void TFE_Execute(TFE_Op *op, TFE_TensorHandle **outputs, int *num_outputs,
                                TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
