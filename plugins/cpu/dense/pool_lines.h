/* The inner loops of the pools. */
#ifndef PLUGINS_CPU_DENSE_POOL_LINES_H
#define PLUGINS_CPU_DENSE_POOL_LINES_H

#include "cpu/simd/dispatch.h"
#include "sdk/window.h"

/* One line of the result. Offsets and steps count elements. */
struct pool_line {
  const struct window_axis *across;
  int64_t channels;
  /* The lines of the source that the windows cover: `planes` of `rows` each. */
  const void *source;
  int64_t planes;
  int64_t plane_step;
  int64_t rows;
  int64_t row_step;
  void *result;
};

/* The positions that window `output` covers, less the padding. */
struct pool_span {
  int64_t first;
  int64_t count;
};

static inline struct pool_span pool_span_of(const struct window_axis *axis, int64_t output) {
  int64_t start = window_source(axis, output, 0);
  int64_t first = max_i64(0, start);
  return (struct pool_span){first, max_i64(0, min_i64(axis->input, start + axis->size) - first)};
}

typedef void (*pool_kernel)(const struct pool_line *line);

/* As in TensorFlow, a maximum ignores NaN and is never below the lowest finite value. */
struct pool_kernels {
  pool_kernel maximum;
  pool_kernel average;
};
SIMD_DECLARE(struct pool_kernels, pool_kernels);

#endif
