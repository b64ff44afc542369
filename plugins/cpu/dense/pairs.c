#include "cpu/dense/pairs.h"

#include "cpu/simd/simd.h"

/* The floats of `first`, and then those of `second`, each rounded to the nearest. */
VEC_INLINE vec narrow(vec first, vec second) {
  return (vec)_mm512_cvtne2ps_pbh(second, first);
}

static void pair_lines(float *to, const float *lines, int64_t depth, int64_t width) {
  for (int64_t k = 0; k < depth; k += 2) {
    for (int64_t column = 0; column < width; column += VEC_LANES, to += VEC_LANES) {
      vec even = vec_load(lines + k * width + column);
      vec odd = vec_load(lines + (k + 1) * width + column);
      vec_store(to, narrow(vec_zip_low(even, odd), vec_zip_high(even, odd)));
    }
  }
}

static void pair_runs(const float **runs, int64_t count, int64_t run, float *to, int64_t stride) {
  enum { STEP = 2 * VEC_LANES };
  for (int64_t i = 0; i < count; i++, to += stride) {
    const float *from = runs[i];
    int64_t k = 0;
    for (; k + STEP <= run; k += STEP) {
      vec_store(to + k / 2, narrow(vec_load(from + k), vec_load(from + k + VEC_LANES)));
    }
    if (k < run) {
      int64_t first = min_i64(VEC_LANES, run - k);
      vec_store(to + k / 2, narrow(vec_load_part(from + k, first),
                                   vec_load_part(from + k + first, run - k - first)));
    }
    runs[i] = to;
  }
}

extern const struct tile_kernels SIMD_NAME(tile_kernels);
const struct pair_kernels SIMD_NAME(pair_kernels) = {&SIMD_NAME(tile_kernels), pair_lines,
                                                     pair_runs};
