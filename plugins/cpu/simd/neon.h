/* The level of every 64-bit Arm CPU. simd.h has the contract. */
#ifndef PLUGINS_CPU_SIMD_NEON_H
#define PLUGINS_CPU_SIMD_NEON_H

#include <arm_neon.h>

#define SIMD_NAME(name) name##_neon
#define VEC_REGISTERS 32

#include "four_lanes.h"

VEC_INLINE vec vec_fma(vec a, vec b, vec c) {
  return vfmaq_f32(c, a, b);
}

VEC_INLINE vec vec_fnma(vec a, vec b, vec c) {
  return vfmsq_f32(c, a, b);
}

VEC_INLINE bool vec_any(vec_mask mask) {
  return vmaxvq_u32((uint32x4_t)mask) != 0;
}

/* Arm's own maximum either passes every NaN or ignores every one. */
VEC_INLINE vec vec_at_least(vec x, vec bound) {
  return vbslq_f32(vcltq_f32(x, bound), bound, x);
}

VEC_INLINE vec vec_at_most(vec x, vec bound) {
  return vbslq_f32(vcltq_f32(bound, x), bound, x);
}

VEC_INLINE vec vec_zip_low(vec a, vec b) {
  return vzip1q_f32(a, b);
}

VEC_INLINE vec vec_zip_high(vec a, vec b) {
  return vzip2q_f32(a, b);
}

VEC_INLINE vec vec_sqrt(vec x) {
  return vsqrtq_f32(x);
}

VEC_INLINE float vec_sum(vec x) {
  return vaddvq_f32(x);
}

VEC_INLINE float vec_largest(vec x) {
  return vmaxvq_f32(x);
}

#include "scale.h"

#endif
