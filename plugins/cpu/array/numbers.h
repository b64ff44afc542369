/* For the few ops here that must know what their elements mean. */
#ifndef PLUGINS_CPU_ARRAY_NUMBERS_H
#define PLUGINS_CPU_ARRAY_NUMBERS_H

#include "cpu/math/convert.h"

/* One element of any wide type. */
union wide_number {
  float single;
  double parts[2];
  int64_t whole;
  uint64_t natural;
};

static inline void widen_elements(tfp_dtype dtype, void *to, const void *from, int64_t count) {
  tfp_dtype wide = wide_type(dtype);
  convert_elements(wide == dtype ? NULL : conversion_loop(dtype, wide), type_size(dtype), to, from,
                   count);
}

static inline void narrow_elements(tfp_dtype dtype, void *to, const void *from, int64_t count) {
  tfp_dtype wide = wide_type(dtype);
  convert_elements(wide == dtype ? NULL : conversion_loop(wide, dtype), type_size(dtype), to, from,
                   count);
}

static inline union wide_number number_at(const tfp_tensor *tensor, int64_t index) {
  union wide_number number = {.parts = {0, 0}};
  widen_elements(tensor->dtype, &number, (char *)tensor->data + index * element_size(tensor), 1);
  return number;
}

#endif
