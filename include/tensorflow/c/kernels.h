/* Kernels: registering them, and what they may ask while they are created and while they run.
 *
 * A kernel may compute on several threads at once, each with a context of its own. Every tensor and
 * buffer that these functions return is the caller's to delete, and may be kept for longer than the
 * context. String views last as long as the kernel. */
#ifndef TENSORFLOW_C_KERNELS_H_
#define TENSORFLOW_C_KERNELS_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/experimental/stream_executor/stream_executor.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/core/common_runtime/next_pluggable_device/c/tf_rendezvous_c_api.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_KernelBuilder TF_KernelBuilder;
/* Valid until `create` returns. */
typedef struct TF_OpKernelConstruction TF_OpKernelConstruction;
/* Valid until `compute` has returned, an asynchronous kernel is done, and nothing is deferred. */
typedef struct TF_OpKernelContext TF_OpKernelContext;
typedef struct TF_AsyncOpKernelDoneCallback TF_AsyncOpKernelDoneCallback;

/* A library may define this, to register its ops and kernels when it is loaded. */
TF_CAPI_EXPORT void TF_InitKernel(void);

/* ---- Registration ---- */

/* `create` and `destroy` may be NULL. The other two get what `create` returned, and `destroy` is
 * called even if the construction failed. The op need not be defined yet. */
TF_CAPI_EXPORT TF_KernelBuilder *TF_NewKernelBuilder(const char *op_name, const char *device_type,
                                                     void *(*create)(TF_OpKernelConstruction *),
                                                     void (*compute)(void *, TF_OpKernelContext *),
                                                     void (*destroy)(void *));
/* For a kernel that is done when it passes `done`, once and from any thread, to the next call. */
TF_CAPI_EXPORT TF_KernelBuilder *TF_NewAsyncKernelBuilder(
    const char *op_name, const char *device_type, void *(*create)(TF_OpKernelConstruction *),
    void (*compute)(void *, TF_OpKernelContext *, TF_AsyncOpKernelDoneCallback *done),
    void (*destroy)(void *));
TF_CAPI_EXPORT void TF_RunAsyncOpKernelDoneCallback(TF_AsyncOpKernelDoneCallback *done);

/* The kernel is only for nodes whose attribute has this type. TF_UNIMPLEMENTED for no type. */
TF_CAPI_EXPORT void TF_KernelBuilder_TypeConstraint(TF_KernelBuilder *builder,
                                                    const char *attr_name, TF_DataType type,
                                                    TF_Status *status);
/* The input or output of that name is in host memory, whatever the device. */
TF_CAPI_EXPORT void TF_KernelBuilder_HostMemory(TF_KernelBuilder *builder, const char *arg_name);
/* The highest of the kernels that fit is taken. The default is 0. */
TF_CAPI_EXPORT void TF_KernelBuilder_Priority(TF_KernelBuilder *builder, int32_t priority);
/* The kernel is only for nodes whose attribute "_kernel" is this label. */
TF_CAPI_EXPORT void TF_KernelBuilder_Label(TF_KernelBuilder *builder, const char *label);

/* These take the builder, whatever the outcome. A serialized KernelDef, which ends at its first
 * NUL, replaces all of the builder but its functions. */
TF_CAPI_EXPORT void TF_RegisterKernelBuilder(const char *kernel_name, TF_KernelBuilder *builder,
                                             TF_Status *status);
TF_CAPI_EXPORT void TF_RegisterKernelBuilderWithKernelDef(const char *kernel_def,
                                                          const char *kernel_name,
                                                          TF_KernelBuilder *builder,
                                                          TF_Status *status);
/* For a builder that was not registered. */
TF_CAPI_EXPORT void TF_DeleteKernelBuilder(TF_KernelBuilder *builder);

/* ---- Construction ---- */

/* Makes the node fail with this status. The first failure stays. */
TF_CAPI_EXPORT void TF_OpKernelConstruction_Failure(TF_OpKernelConstruction *construction,
                                                    TF_Status *status);
TF_CAPI_EXPORT TF_StringView TF_OpKernelConstruction_GetName(TF_OpKernelConstruction *construction);
TF_CAPI_EXPORT TF_Buffer *TF_OpKernelConstruction_GetNodeDef(TF_OpKernelConstruction *construction,
                                                             TF_Status *status);

TF_CAPI_EXPORT bool TF_OpKernelConstruction_HasAttr(TF_OpKernelConstruction *construction,
                                                    const char *name, TF_Status *status);
/* The sizes of TF_AttrMetadata. TF_INVALID_ARGUMENT if there is no such attribute. */
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrSize(TF_OpKernelConstruction *construction,
                                                        const char *name, int32_t *list_size,
                                                        int32_t *total_size, TF_Status *status);

/* The getters give TF_NOT_FOUND if there is no such attribute, and TF_INVALID_ARGUMENT if it is of
 * another kind or does not fit. A list or a string is cut to the room given, and gets no NUL. */
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrType(TF_OpKernelConstruction *construction,
                                                        const char *name, TF_DataType *value,
                                                        TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt32(TF_OpKernelConstruction *construction,
                                                         const char *name, int32_t *value,
                                                         TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt64(TF_OpKernelConstruction *construction,
                                                         const char *name, int64_t *value,
                                                         TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrFloat(TF_OpKernelConstruction *construction,
                                                         const char *name, float *value,
                                                         TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrBool(TF_OpKernelConstruction *construction,
                                                        const char *name, TF_Bool *value,
                                                        TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrTensor(TF_OpKernelConstruction *construction,
                                                          const char *name, TF_Tensor **value,
                                                          TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrString(TF_OpKernelConstruction *construction,
                                                          const char *name, char *value,
                                                          size_t max_length, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrTypeList(TF_OpKernelConstruction *construction,
                                                            const char *name, TF_DataType *values,
                                                            int max_values, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt32List(TF_OpKernelConstruction *construction,
                                                             const char *name, int32_t *values,
                                                             int max_values, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrInt64List(TF_OpKernelConstruction *construction,
                                                             const char *name, int64_t *values,
                                                             int max_values, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrFloatList(TF_OpKernelConstruction *construction,
                                                             const char *name, float *values,
                                                             int max_values, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrBoolList(TF_OpKernelConstruction *construction,
                                                            const char *name, TF_Bool *values,
                                                            int max_values, TF_Status *status);
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrTensorList(TF_OpKernelConstruction *construction,
                                                              const char *name, TF_Tensor **values,
                                                              int max_values, TF_Status *status);
/* The values point into `storage`. */
TF_CAPI_EXPORT void TF_OpKernelConstruction_GetAttrStringList(TF_OpKernelConstruction *construction,
                                                              const char *name, char **values,
                                                              size_t *lengths, int max_values,
                                                              void *storage, size_t storage_size,
                                                              TF_Status *status);
/* A serialized NameAttrList. */
TF_CAPI_EXPORT TF_Buffer *
TF_OpKernelConstruction_GetAttrFunction(TF_OpKernelConstruction *construction, const char *name,
                                        TF_Status *status);

/* ---- Inputs and outputs. A bad index is TF_OUT_OF_RANGE, or 0 where there is no status. ---- */

/* Makes the run fail with this status. The first failure stays. */
TF_CAPI_EXPORT void TF_OpKernelContext_Failure(TF_OpKernelContext *context, TF_Status *status);

TF_CAPI_EXPORT int TF_NumInputs(TF_OpKernelContext *context);
TF_CAPI_EXPORT int TF_NumOutputs(TF_OpKernelContext *context);
TF_CAPI_EXPORT TF_DataType TF_InputDatatype(TF_OpKernelContext *context, int index);
TF_CAPI_EXPORT TF_DataType TF_ExpectedOutputDataType(TF_OpKernelContext *context, int index);
TF_CAPI_EXPORT bool TF_IsHostMemoryInput(TF_OpKernelContext *context, int index, TF_Status *status);
TF_CAPI_EXPORT bool TF_IsHostMemoryOutput(TF_OpKernelContext *context, int index,
                                          TF_Status *status);

typedef struct {
  size_t struct_size;
  void *priv;
  int start;
  int stop;
  TF_Status *status; /* the caller's */
} TF_InputRange_Args;
#define TF_InputRange_Args_STRUCT_SIZE (offsetof(TF_InputRange_Args, status) + sizeof(TF_Status *))
/* The inputs from `start` to before `stop` are the argument of that name. TF_INVALID_ARGUMENT. */
TF_CAPI_EXPORT void TF_InputRange(TF_OpKernelContext *context, const char *name,
                                  TF_InputRange_Args *args);

/* Its elements are read-only, unless it is a reference. On a device, TF_TensorData is the device's
 * own pointer. */
TF_CAPI_EXPORT void TF_GetInput(TF_OpKernelContext *context, int index, TF_Tensor **tensor,
                                TF_Status *status);
/* The output shares the tensor's elements. */
TF_CAPI_EXPORT void TF_SetOutput(TF_OpKernelContext *context, int index, const TF_Tensor *tensor,
                                 TF_Status *status);
/* The output's type and size follow from the op and `dims`, whatever `type` and `length` are. */
TF_CAPI_EXPORT TF_Tensor *TF_AllocateOutput(TF_OpKernelContext *context, int index,
                                            TF_DataType type, const int64_t *dims, int num_dims,
                                            size_t length, TF_Status *status);
/* The same, but reuses the first of the candidate inputs that fits and that nothing else needs.
 * `forwarded_input`, unless NULL, gets its index or -1. */
TF_CAPI_EXPORT TF_Tensor *TF_ForwardInputOrAllocateOutput(TF_OpKernelContext *context,
                                                          const int *candidates, int num_candidates,
                                                          int index, const int64_t *dims,
                                                          int num_dims, int *forwarded_input,
                                                          TF_Status *status);
/* An output that has been allocated or set. TF_FAILED_PRECONDITION otherwise. */
TF_CAPI_EXPORT TF_Tensor *TF_GetMutableOutput(TF_OpKernelContext *context, int index,
                                              TF_Status *status);
/* On the kernel's device, unless `attributes`, which may be NULL, ask for the host. */
TF_CAPI_EXPORT TF_Tensor *TF_AllocateTemp(TF_OpKernelContext *context, TF_DataType type,
                                          const int64_t *dims, int num_dims,
                                          TF_AllocatorAttributes *attributes, TF_Status *status);

/* The node counts as running until each call of the first is matched by one of the second. */
TF_CAPI_EXPORT void TF_IncNumDeferredOps(TF_OpKernelContext *context);
TF_CAPI_EXPORT void TF_DecNumDeferredOps(TF_OpKernelContext *context);

/* ---- Surroundings ---- */

/* Where to queue work. TF_FAILED_PRECONDITION unless the device is from SE_InitPlugin. */
TF_CAPI_EXPORT SP_Stream TF_GetStream(TF_OpKernelContext *context, TF_Status *status);
TF_CAPI_EXPORT int TF_GetDeviceId(TF_OpKernelContext *context);
TF_CAPI_EXPORT TF_StringView TF_GetDeviceName(TF_OpKernelContext *context);
TF_CAPI_EXPORT TF_StringView TF_GetOpKernelName(TF_OpKernelContext *context);
/* An input as the graph writes it. In an eager op, the argument's name. */
TF_CAPI_EXPORT TF_StringView TF_GetOpKernelRequestedInput(TF_OpKernelContext *context,
                                                          size_t index);
TF_CAPI_EXPORT TF_StringView TF_GetResourceMgrDefaultContainerName(TF_OpKernelContext *context);
TF_CAPI_EXPORT int TF_GetGraphDefVersion(TF_OpKernelContext *context);
/* The same for all kernels in one run of a session, and different in each run. 0 in an eager op. */
TF_CAPI_EXPORT int64_t TF_StepId(TF_OpKernelContext *context);
TF_CAPI_EXPORT int64_t TF_GetStepId(TF_OpKernelContext *context);
/* Always 0: a loop's body runs as a function does, in an outermost frame. */
TF_CAPI_EXPORT uint64_t TF_GetFrameId(TF_OpKernelContext *context);
TF_CAPI_EXPORT int64_t TF_GetIterId(TF_OpKernelContext *context);

/* Each fills an empty buffer. */
TF_CAPI_EXPORT void TF_GetSerializedFunctionDefLibrary(TF_OpKernelContext *context,
                                                       TF_Buffer *library, TF_Status *status);
TF_CAPI_EXPORT void TF_GetSerializedConfigProto(TF_OpKernelContext *context, TF_Buffer *config,
                                                TF_Status *status);
/* The name and device of an input that is a variable. TF_UNIMPLEMENTED for other resources. */
TF_CAPI_EXPORT void TF_GetSerializedResourceHandleProto(TF_OpKernelContext *context, int index,
                                                        TF_Buffer *handle, TF_Status *status);

/* Sending and receiving through it are TF_UNIMPLEMENTED. */
TF_CAPI_EXPORT TF_RendezvousThunk TF_GetRendezvous(TF_OpKernelContext *context);

#ifdef __cplusplus
}
#endif

#endif
