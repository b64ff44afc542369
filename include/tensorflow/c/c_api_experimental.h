/* Calls that TensorFlow declares apart from its stable ones. The conventions are those of c_api.h
 * and eager/c_api.h. */
#ifndef TENSORFLOW_C_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_C_C_API_EXPERIMENTAL_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A handle on the first CPU with a copy of one number, which is `length` bytes long. */
TF_CAPI_EXPORT TFE_TensorHandle *TFE_NewTensorHandleFromScalar(TF_DataType type, void *data,
                                                               size_t length, TF_Status *status);

/* TF_LoadLibrary and TF_DeleteLibraryHandle. Only later sessions and contexts get the devices. */
TF_CAPI_EXPORT TF_Library *TF_LoadPluggableDeviceLibrary(const char *name, TF_Status *status);
TF_CAPI_EXPORT void TF_DeletePluggableDeviceLibraryHandle(TF_Library *library);

/* UNIMPLEMENTED. Collectives among this process's devices need no setting up, and a cancellation
 * manager ends them. */
TF_CAPI_EXPORT TF_Buffer *TFE_GetServerDef(const char *text_proto, TF_Status *status);
TF_CAPI_EXPORT void TFE_EnableCollectiveOps(TFE_Context *context, const void *proto, size_t length,
                                            TF_Status *status);
TF_CAPI_EXPORT void TFE_AbortCollectiveOps(TFE_Context *context, TF_Status *status);
TF_CAPI_EXPORT void TFE_CollectiveOpsCheckPeerHealth(TFE_Context *context, const char *task,
                                                     int64_t timeout_in_ms, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
