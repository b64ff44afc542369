/* The level that any CPU runs, in the compiler's generic vectors. simd.h has the contract. */
#ifndef PLUGINS_CPU_SIMD_PORTABLE_H
#define PLUGINS_CPU_SIMD_PORTABLE_H

#define SIMD_NAME(name) name##_portable
#define VEC_REGISTERS 16

#include "four_lanes.h"

VEC_INLINE vec vec_fma(vec a, vec b, vec c) {
#ifdef FP_FAST_FMAF
  return (vec){fmaf(a[0], b[0], c[0]), fmaf(a[1], b[1], c[1]), fmaf(a[2], b[2], c[2]),
               fmaf(a[3], b[3], c[3])};
#else
  return a * b + c;
#endif
}

VEC_INLINE vec vec_fnma(vec a, vec b, vec c) {
  return vec_fma(-a, b, c);
}

VEC_INLINE bool vec_any(vec_mask mask) {
  return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
}

VEC_INLINE vec vec_at_least(vec x, vec bound) {
  return vec_select(x < bound, bound, x);
}

VEC_INLINE vec vec_at_most(vec x, vec bound) {
  return vec_select(bound < x, bound, x);
}

VEC_INLINE vec vec_zip_low(vec a, vec b) {
  return (vec){a[0], b[0], a[1], b[1]};
}

VEC_INLINE vec vec_zip_high(vec a, vec b) {
  return (vec){a[2], b[2], a[3], b[3]};
}

VEC_INLINE vec vec_sqrt(vec x) {
  return (vec){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

VEC_INLINE float vec_sum(vec x) {
  return (x[0] + x[2]) + (x[1] + x[3]);
}

VEC_INLINE float vec_largest(vec x) {
  vec pairs = vec_at_least(x, (vec){x[2], x[3], x[0], x[1]});
  return pairs[0] > pairs[1] ? pairs[0] : pairs[1];
}

#include "scale.h"

#endif
