/* Tensors in host memory, in row-major order. Any number of threads may read one at once. */
#ifndef TENSORFLOW_C_TF_TENSOR_H_
#define TENSORFLOW_C_TF_TENSOR_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_Tensor TF_Tensor;

/* For TF_AllocateTemp, in kernels.h. */
typedef struct TF_AllocatorAttributes {
  size_t struct_size;
  TF_Bool on_host;
} TF_AllocatorAttributes;
#define TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE TF_OFFSET_OF_END(TF_AllocatorAttributes, on_host)

/* A tensor over the caller's `length` bytes. It shares them if they are strings or aligned to
 * TF_TensorDefaultAlignment, and calls `deallocator` when nothing needs them; it frees no string.
 * Otherwise it copies them and calls `deallocator` at once. NULL, after calling it, for a bad type
 * or shape, too few bytes, or lack of memory. */
TF_CAPI_EXPORT TF_Tensor *
TF_NewTensor(TF_DataType type, const int64_t *dims, int num_dims, void *data, size_t length,
             void (*deallocator)(void *data, size_t length, void *argument), void *argument);
/* A tensor with `length` aligned bytes of its own. Numbers start undefined. Strings start empty,
 * and are freed with the tensor. NULL as for TF_NewTensor. */
TF_CAPI_EXPORT TF_Tensor *TF_AllocateTensor(TF_DataType type, const int64_t *dims, int num_dims,
                                            size_t length);
/* Accepts NULL. */
TF_CAPI_EXPORT void TF_DeleteTensor(TF_Tensor *tensor);
/* The tensor itself if it alone owns its elements, or else NULL. */
TF_CAPI_EXPORT TF_Tensor *TF_TensorMaybeMove(TF_Tensor *tensor);

TF_CAPI_EXPORT TF_DataType TF_TensorType(const TF_Tensor *tensor);
TF_CAPI_EXPORT int TF_NumDims(const TF_Tensor *tensor);
/* -1 if there is no such dimension. */
TF_CAPI_EXPORT int64_t TF_Dim(const TF_Tensor *tensor, int index);
/* Gives the same elements another shape. One that needs more of them is logged, and not applied. */
TF_CAPI_EXPORT void TF_SetShape(TF_Tensor *tensor, const int64_t *dims, int num_dims);
TF_CAPI_EXPORT int64_t TF_TensorElementCount(const TF_Tensor *tensor);
TF_CAPI_EXPORT size_t TF_TensorByteSize(const TF_Tensor *tensor);
/* The caller may change the elements while no other call is using the tensor. */
TF_CAPI_EXPORT void *TF_TensorData(const TF_Tensor *tensor);

TF_CAPI_EXPORT size_t TF_TensorDefaultAlignment(void);
TF_CAPI_EXPORT bool TF_TensorIsAligned(const TF_Tensor *tensor);

/* Makes `to` share the bytes of `from` as another type and shape. TF_INVALID_ARGUMENT if the sizes
 * differ or a type is not one of plain numbers. */
TF_CAPI_EXPORT void TF_TensorBitcastFrom(const TF_Tensor *from, TF_DataType type, TF_Tensor *to,
                                         const int64_t *dims, int num_dims, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
