/* Conversions between element types. Ops compute in a few wide types, and convert the others. */
#ifndef PLUGINS_CPU_MATH_CONVERT_H
#define PLUGINS_CPU_MATH_CONVERT_H

#include "loop.h"
#include "sdk/numbers.h"

static inline bool type_among(tfp_dtype dtype, uint64_t types) {
  return (TFP_TYPE_BIT(dtype) & types) != 0;
}

static inline int32_t type_size(tfp_dtype dtype) {
  return (int32_t)host->tensor->dtype_size(dtype);
}

/* Which of float32, float64, int64, uint64 and complex128 holds every value of a number or bool. */
tfp_dtype wide_type(tfp_dtype dtype);

/* The loop that converts in one go, or NULL. There is one each way between a type and its wide
 * type, if they differ. */
element_loop conversion_loop(tfp_dtype from, tfp_dtype to);

/* The type to pass through where there is no such loop. */
tfp_dtype conversion_stop(tfp_dtype from, tfp_dtype to);

/* Applies a conversion loop. NULL stands for a copy of elements of `size` bytes. */
void convert_elements(element_loop loop, int32_t size, void *to, const void *from, int64_t count);

/* Between any two types of number. */
void convert_numbers(void *to, tfp_dtype to_type, const void *from, tfp_dtype from_type,
                     int64_t count);

#endif
