/* One float vector type for the files in CPU_SIMD_FILES (see dispatch.h).
 *
 * `vec` holds VEC_LANES floats and `ivec` as many int32_t. C's operators work on both, lane by
 * lane, and never contract: write vec_fma. VEC_REGISTERS vectors fit in registers. Memory needs
 * no alignment. The header of each level supplies:
 *
 *   vec_splat(x)
 *   vec_load_part(p, n)       the first n lanes, 0 <= n <= VEC_LANES, and zeros; it touches no more
 *   vec_store_part(p, v, n)
 *   vec_first(n)              the vec_mask of the first n lanes
 *   vec_fma(a, b, c)          a * b + c, rounded once where the hardware can
 *   vec_fnma(a, b, c)         c - a * b, likewise
 *   vec_at_least(x, bound)    one instruction each; a NaN in x passes, one in the bound is ignored
 *   vec_at_most(x, bound)
 *   vec_less(a, b), vec_less_equal(a, b), vec_equal(a, b), vec_is_nan(x)       give a vec_mask
 *   vec_select(mask, yes, no), vec_any(mask)
 *   vec_zip_low(a, b)         a[0], b[0], a[1], b[1] ... from the first halves
 *   vec_zip_high(a, b)        the same from the second halves
 *   vec_sqrt(x)
 *   vec_scale(x, n)           x * 2^n, for whole n in [-252, 254] and x near 1; NaN if x is
 *   vec_fraction(n)           n less the nearest whole number; arbitrary if |n| > 126
 *   vec_scale_rounded(x, n)   x * 2^(that whole number), for x near 1 and any n; NaN if x is.
 *                             It may give 0 below n = -126, and infinity above 127
 *   vec_sum(x), vec_largest(x)       of the lanes; the second needs them free of NaN
 *   vec_load_mask(p), vec_store_mask(p, mask)       VEC_LANES bytes, each 0 or 1 */
#ifndef PLUGINS_CPU_SIMD_SIMD_H
#define PLUGINS_CPU_SIMD_SIMD_H

#include "dispatch.h"

#include <math.h>
#include <string.h>

/* Also for a kernel's own helpers, whose constant arguments must fold. */
#define VEC_INLINE static inline __attribute__((always_inline))

/* For a position that steps through an unrolled loop. Left alone, the compiler works out every
 * value of it beforehand, and spills them. */
#define KEEP_IN_REGISTER(position) __asm__("" : "+r"(position))

#if defined(SIMD_AVX512)
#include "avx512.h"
#elif defined(SIMD_AVX2)
#include "avx2.h"
#elif defined(SIMD_NEON)
#include "neon.h"
#else
#include "portable.h"
#endif

VEC_INLINE vec vec_zero(void) {
  return vec_splat(0.0F);
}

VEC_INLINE vec vec_load(const float *from) {
  vec x;
  memcpy(&x, from, sizeof x);
  return x;
}

VEC_INLINE void vec_store(float *to, vec x) {
  /* Unlike memcpy, this tells the compiler that only floats change. */
  typedef float unaligned __attribute__((vector_size(sizeof(vec)), aligned(sizeof(float))));
  *(unaligned *)to = x;
}

/* Like vec_load_part and vec_store_part, but fast at every level when the vector is whole. */
VEC_INLINE vec vec_load_some(const float *from, int64_t count) {
  return count == VEC_LANES ? vec_load(from) : vec_load_part(from, count);
}

VEC_INLINE void vec_store_some(float *to, vec x, int64_t count) {
  if (count == VEC_LANES) {
    vec_store(to, x);
  } else {
    vec_store_part(to, x, count);
  }
}

VEC_INLINE vec vec_add(vec a, vec b) {
  return a + b;
}

VEC_INLINE vec vec_sub(vec a, vec b) {
  return a - b;
}

VEC_INLINE vec vec_mul(vec a, vec b) {
  return a * b;
}

VEC_INLINE vec vec_div(vec a, vec b) {
  return a / b;
}

VEC_INLINE vec vec_abs(vec x) {
  return (vec)((ivec)x & INT32_MAX);
}

/* For a `magnitude` whose sign bit is clear. */
VEC_INLINE vec vec_with_sign(vec magnitude, vec sign) {
  return (vec)((ivec)magnitude | ((ivec)sign & INT32_MIN));
}

/* NaN if either is. */
VEC_INLINE vec vec_max(vec a, vec b) {
  return vec_select(vec_is_nan(b), b, vec_at_least(a, b));
}

VEC_INLINE vec vec_min(vec a, vec b) {
  return vec_select(vec_is_nan(b), b, vec_at_most(a, b));
}

/* NaN passes. */
VEC_INLINE vec vec_clamp(vec x, vec low, vec high) {
  return vec_at_most(vec_at_least(x, low), high);
}

/* The first `count` lanes, and `rest` in the others. */
VEC_INLINE vec vec_load_padded(const float *from, int64_t count, vec rest) {
  return vec_select(vec_first(count), vec_load_part(from, count), rest);
}

#endif
