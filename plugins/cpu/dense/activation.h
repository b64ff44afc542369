/* The functions that a product can apply to its result. */
#ifndef PLUGINS_CPU_DENSE_ACTIVATION_H
#define PLUGINS_CPU_DENSE_ACTIVATION_H

#include "cpu/simd/dispatch.h"
#include "sdk/activations.h"

/* Changes `rows` runs of `columns` floats, which start at these offsets from `data`. */
typedef void (*activation_kernel)(float *data, const int64_t *row_offsets, int64_t rows,
                                  int64_t columns, float alpha);

/* A kernel clamps while the sums are in registers, and calls `curve` for anything else. */
struct activation {
  bool clamps;
  float low;
  float high;
  activation_kernel curve; /* or NULL */
  float alpha;
};

struct activation_kernels {
  activation_kernel curves[ACTIVATION_COUNT];
  /* data = activation(data + addend), where `addend` may be NULL. */
  void (*finish)(float *data, const float *addend, int64_t count,
                 const struct activation *activation);
};
SIMD_DECLARE(struct activation_kernels, activation_kernels);

#endif
