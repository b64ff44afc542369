/* For the few ops here that must know what their elements mean. */
#ifndef PLUGINS_CPU_ARRAY_NUMBERS_H
#define PLUGINS_CPU_ARRAY_NUMBERS_H

#include "cpu/math/convert.h"

#include <float.h>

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

/* The lowest or highest finite value of a real type, in its wide type. */
static inline union wide_number extreme_of(tfp_dtype dtype, bool highest) {
  static const float largest[] = {
      [TFP_FLOAT] = FLT_MAX, [TFP_HALF] = 0x1.ffcp15F, [TFP_BFLOAT16] = 0x1.fep127F};
  if (dtype == TFP_DOUBLE) {
    return (union wide_number){.parts = {highest ? DBL_MAX : -DBL_MAX}};
  }
  if (type_among(dtype, FLOAT_TYPES)) {
    return (union wide_number){.single = highest ? largest[dtype] : -largest[dtype]};
  }
  uint64_t all = UINT64_MAX >> (64 - 8 * type_size(dtype));
  if (type_among(dtype, UNSIGNED_TYPES)) {
    return (union wide_number){.natural = highest ? all : 0};
  }
  return (union wide_number){.natural = highest ? all / 2 : ~(all / 2)};
}

#endif
