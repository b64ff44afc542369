/* The float32 kernels that look at whole rows or columns. */
#ifndef PLUGINS_CPU_MATH_ROWS_H
#define PLUGINS_CPU_MATH_ROWS_H

#include "cpu/simd/dispatch.h"

enum fold { FOLD_SUM, FOLD_PRODUCT, FOLD_MAXIMUM, FOLD_MINIMUM, FOLD_COUNT };

/* Maps `count` dense rows of `length` > 0 elements. `out` may be `in`. */
typedef void (*row_mapper)(float *out, const float *in, int64_t count, int64_t length);

struct row_kernels {
  /* One result for each of `count` dense rows. */
  void (*fold_rows[FOLD_COUNT])(float *out, const float *in, int64_t count, int64_t length);
  /* One result for each of `width` columns of `height` rows that are `stride` apart. */
  void (*fold_columns[FOLD_COUNT])(float *out, const float *in, int64_t width, int64_t height,
                                   int64_t stride);
  /* The first position of the largest of sign * x. NaN counts as the least. */
  int64_t (*find_largest)(const float *row, int64_t length, float sign);
  row_mapper softmax;
  row_mapper log_softmax;
  void (*layer_norm)(float *out, const float *in, int64_t count, int64_t length, const float *scale,
                     const float *offset, float epsilon);
};
SIMD_DECLARE(struct row_kernels, row_kernels);

/* Like a row_mapper, for float32 or float64. */
void softmax_rows(tfp_dtype dtype, bool logarithmic, void *out, const void *in, int64_t count,
                  int64_t length);

#endif
