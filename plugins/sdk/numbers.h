/* Single elements of a tensor in host memory, whatever their type. */
#ifndef PLUGINS_SDK_NUMBERS_H
#define PLUGINS_SDK_NUMBERS_H

#include "sdk/sdk.h"

#include <math.h>

static inline void *element_at(const tfp_tensor *tensor, int64_t position) {
  return position == 0 ? tensor->data : (char *)tensor->data + position * element_size(tensor);
}

static inline bool is_complex(const tfp_tensor *tensor) {
  return tensor->dtype == TFP_COMPLEX64 || tensor->dtype == TFP_COMPLEX128;
}

int64_t rare_index_at(const tfp_tensor *tensor, int64_t position);

/* For bool and any integer type. A uint64 keeps its bits. */
static inline int64_t index_at(const tfp_tensor *tensor, int64_t position) {
  if (tensor->dtype == TFP_INT32) {
    return ((const int32_t *)tensor->data)[position];
  }
  return tensor->dtype == TFP_INT64 ? ((const int64_t *)tensor->data)[position]
                                    : rare_index_at(tensor, position);
}

/* For int32 and int64. */
static inline void index_set(const tfp_tensor *tensor, int64_t position, int64_t value) {
  if (tensor->dtype == TFP_INT32) {
    ((int32_t *)tensor->data)[position] = (int32_t)value;
  } else {
    ((int64_t *)tensor->data)[position] = value;
  }
}

/* Out of range, these give what x86 does. */
static inline int32_t whole_int32(double x) {
  return fabs(x) < 0x1p31 ? (int32_t)x : INT32_MIN;
}

static inline int64_t whole_int64(double x) {
  return fabs(x) < 0x1p63 ? (int64_t)x : INT64_MIN;
}

/* For bool and any number. A complex element counts as two. */
double real_at(const tfp_tensor *tensor, int64_t position);
/* For floating-point and complex types, int32 and int64. */
void set_real(const tfp_tensor *tensor, int64_t position, double value);

#endif
