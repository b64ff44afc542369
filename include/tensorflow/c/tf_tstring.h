/* The elements of string tensors, for clients that cannot use the inline TF_TString functions. */
#ifndef TENSORFLOW_C_TF_TSTRING_H_
#define TENSORFLOW_C_TF_TSTRING_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/core/platform/ctstring.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Makes undefined bytes an empty string. */
TF_CAPI_EXPORT void TF_StringInit(TF_TString *string);
/* Frees what the string owns. */
TF_CAPI_EXPORT void TF_StringDealloc(TF_TString *string);

/* The string stays as it was if memory runs out. */
TF_CAPI_EXPORT void TF_StringCopy(TF_TString *string, const char *data, size_t size);
/* No copy: the bytes must outlive the string. */
TF_CAPI_EXPORT void TF_StringAssignView(TF_TString *string, const char *data, size_t size);

TF_CAPI_EXPORT const char *TF_StringGetDataPointer(const TF_TString *string);
TF_CAPI_EXPORT size_t TF_StringGetSize(const TF_TString *string);
TF_CAPI_EXPORT size_t TF_StringGetCapacity(const TF_TString *string);
TF_CAPI_EXPORT TF_TString_Type TF_StringGetType(const TF_TString *string);

#ifdef __cplusplus
}
#endif

#endif
