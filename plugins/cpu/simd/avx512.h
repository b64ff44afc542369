/* The AVX-512 level. simd.h has the contract. */
#ifndef PLUGINS_CPU_SIMD_AVX512_H
#define PLUGINS_CPU_SIMD_AVX512_H

#include <immintrin.h>

#ifdef SIMD_PAIRS
#define SIMD_NAME(name) name##_avx512_bf16
#else
#define SIMD_NAME(name) name##_avx512
#endif
#define VEC_LANES 16
#define VEC_REGISTERS 32

typedef float vec __attribute__((vector_size(64)));
typedef int32_t ivec __attribute__((vector_size(64)));
typedef __mmask16 vec_mask;

VEC_INLINE vec vec_splat(float x) {
  return _mm512_set1_ps(x);
}

VEC_INLINE vec_mask vec_first(int64_t count) {
  return (vec_mask)((1U << count) - 1);
}

VEC_INLINE vec vec_load_part(const float *from, int64_t count) {
  return _mm512_maskz_loadu_ps(vec_first(count), from);
}

VEC_INLINE void vec_store_part(float *to, vec x, int64_t count) {
  _mm512_mask_storeu_ps(to, vec_first(count), x);
}

VEC_INLINE vec vec_fma(vec a, vec b, vec c) {
  return _mm512_fmadd_ps(a, b, c);
}

VEC_INLINE vec vec_fnma(vec a, vec b, vec c) {
  return _mm512_fnmadd_ps(a, b, c);
}

VEC_INLINE vec_mask vec_less(vec a, vec b) {
  return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

VEC_INLINE vec_mask vec_less_equal(vec a, vec b) {
  return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
}

VEC_INLINE vec_mask vec_equal(vec a, vec b) {
  return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ);
}

VEC_INLINE vec_mask vec_is_nan(vec x) {
  return _mm512_cmp_ps_mask(x, x, _CMP_UNORD_Q);
}

VEC_INLINE vec vec_select(vec_mask mask, vec yes, vec no) {
  return _mm512_mask_blend_ps(mask, no, yes);
}

VEC_INLINE bool vec_any(vec_mask mask) {
  return mask != 0;
}

VEC_INLINE vec vec_at_least(vec x, vec bound) {
  return _mm512_max_ps(bound, x);
}

VEC_INLINE vec vec_at_most(vec x, vec bound) {
  return _mm512_min_ps(bound, x);
}

VEC_INLINE vec vec_zip_low(vec a, vec b) {
  return _mm512_permutex2var_ps(
      a, (__m512i)(ivec){0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23}, b);
}

VEC_INLINE vec vec_zip_high(vec a, vec b) {
  return _mm512_permutex2var_ps(
      a, (__m512i)(ivec){8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31}, b);
}

VEC_INLINE vec vec_sqrt(vec x) {
  return _mm512_sqrt_ps(x);
}

VEC_INLINE vec vec_scale(vec x, vec exponent) {
  return _mm512_scalef_ps(x, exponent);
}

VEC_INLINE vec vec_fraction(vec exponent) {
  return _mm512_reduce_ps(exponent, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

/* Some processors take far longer over a result that underflows. */
VEC_INLINE vec vec_scale_rounded(vec x, vec exponent) {
  vec_mask normal = _mm512_cmp_ps_mask(exponent, vec_splat(-126.0F), _CMP_NLT_UQ);
  return _mm512_maskz_scalef_ps(normal, x, exponent - vec_fraction(exponent));
}

VEC_INLINE float vec_sum(vec x) {
  return _mm512_reduce_add_ps(x);
}

VEC_INLINE float vec_largest(vec x) {
  return _mm512_reduce_max_ps(x);
}

VEC_INLINE vec_mask vec_load_mask(const uint8_t *from) {
  __m128i bytes = _mm_loadu_si128((const void *)from);
  return _mm_test_epi8_mask(bytes, bytes);
}

VEC_INLINE void vec_store_mask(uint8_t *to, vec_mask mask) {
  _mm_storeu_si128((void *)to, _mm_maskz_set1_epi8(mask, 1));
}

#endif
