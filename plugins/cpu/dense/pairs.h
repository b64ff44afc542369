/* The GEMM in bfloat16, for CPUs that multiply pairs of those and add the products in float32. */
#ifndef PLUGINS_CPU_DENSE_PAIRS_H
#define PLUGINS_CPU_DENSE_PAIRS_H

#include "cpu/dense/tiles.h"

/* A pair takes the place of one float. Counts and depths are even. */
struct pair_kernels {
  const struct tile_kernels *tiles;
  /* Makes one line of every two. `width` is in whole vectors. */
  void (*pair_lines)(float *to, const float *lines, int64_t depth, int64_t width);
  /* Pairs the neighbours in each of some runs, and points at the copies. Those are `stride` apart,
   * and may be filled up to a whole vector. */
  void (*pair_runs)(const float **runs, int64_t count, int64_t run, float *to, int64_t stride);
};
extern const struct pair_kernels pair_kernels_avx512_bf16;

/* NULL unless the config asks for bfloat16. It is fixed by `init`. */
extern const struct pair_kernels *cpu_pair_kernels;

#endif
