/* Exchanges tensors with other libraries, without a copy, as DLPack's DLManagedTensor. */
#ifndef TENSORFLOW_C_EAGER_DLPACK_H_
#define TENSORFLOW_C_EAGER_DLPACK_H_

#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A DLManagedTensor that keeps the handle's elements alive until its deleter is called. They are
 * only to be read. INVALID_ARGUMENT for a type that DLPack lacks, or a handle on a wrapper. */
TF_CAPI_EXPORT void *TFE_HandleToDLPack(TFE_TensorHandle *handle, TF_Status *status);

/* A handle that takes over a DLManagedTensor, and calls its deleter once nothing needs the
 * elements. INVALID_ARGUMENT unless they are dense, in row-major order, aligned to their own size
 * and on one of the context's devices. Work that writes them must have ended. After a failure the
 * tensor is still the caller's. */
TF_CAPI_EXPORT TFE_TensorHandle *TFE_HandleFromDLPack(void *managed, TF_Status *status,
                                                      TFE_Context *context);

/* Calls a DLManagedTensor's deleter, if it has one. Accepts NULL. */
TF_CAPI_EXPORT void TFE_CallDLManagedTensorDeleter(void *managed);

#ifdef __cplusplus
}

/* Where TensorFlow declares them. */
namespace tensorflow {
const char *const kDlTensorCapsuleName = "dltensor";
using ::TFE_CallDLManagedTensorDeleter;
using ::TFE_HandleFromDLPack;
using ::TFE_HandleToDLPack;
} // namespace tensorflow
#endif

#endif
