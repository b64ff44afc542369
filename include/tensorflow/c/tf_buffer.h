/* Bytes, usually a serialized protobuf, and the means to free them. */
#ifndef TENSORFLOW_C_TF_BUFFER_H_
#define TENSORFLOW_C_TF_BUFFER_H_

#include "tensorflow/c/c_api_macros.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A client may set the fields itself. A function that fills a buffer needs an empty one. */
typedef struct TF_Buffer {
  const void *data;
  size_t length;
  void (*data_deallocator)(void *data, size_t length); /* or NULL */
} TF_Buffer;

/* An empty buffer, and one with a copy of some bytes. NULL if memory ran out. */
TF_CAPI_EXPORT TF_Buffer *TF_NewBuffer(void);
TF_CAPI_EXPORT TF_Buffer *TF_NewBufferFromString(const void *data, size_t length);
/* Calls the deallocator, if there is one. Accepts NULL. */
TF_CAPI_EXPORT void TF_DeleteBuffer(TF_Buffer *buffer);

/* The fields, for languages that cannot read them through the pointer. */
TF_CAPI_EXPORT TF_Buffer TF_GetBuffer(TF_Buffer *buffer);

#ifdef __cplusplus
}
#endif

#endif
