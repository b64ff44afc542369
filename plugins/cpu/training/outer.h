/* Sums of outer products: the GEMM whose depth is the slow axis of both operands, as the pixels are
 * in a filter's gradient. The left operand is read where it lies. */
#ifndef PLUGINS_CPU_TRAINING_OUTER_H
#define PLUGINS_CPU_TRAINING_OUTER_H

#include "cpu/simd/dispatch.h"

/* sums[row][column] += the sum over k of left[row_offsets[row] + steps[k]] * panel[k][column] */
struct outer_strip {
  const float *left;
  const int64_t *row_offsets;
  int64_t rows;
  const int64_t *steps;
  int64_t depth;
  const float *panel;
  int64_t panel_stride;
  int64_t width; /* of the panel and of a row of the sums: whole vectors, at most `most_width` */
  float *sums;
  bool starts; /* the sums are undefined, and count as zeros */
  /* Memory to fetch meanwhile. */
  const float *next;
  int64_t next_count;
};

struct outer_kernels {
  int64_t lanes;
  int64_t most_width;
  void (*add)(const struct outer_strip *strip);
};
SIMD_DECLARE(struct outer_kernels, outer_kernels);

#endif
