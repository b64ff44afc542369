/* The AVX2 and FMA level. simd.h has the contract. */
#ifndef PLUGINS_CPU_SIMD_AVX2_H
#define PLUGINS_CPU_SIMD_AVX2_H

#include <immintrin.h>

#define SIMD_NAME(name) name##_avx2
#define VEC_LANES 8
#define VEC_REGISTERS 16

typedef float vec __attribute__((vector_size(32)));
typedef int32_t ivec __attribute__((vector_size(32)));
typedef vec vec_mask;

VEC_INLINE vec vec_splat(float x) {
  return _mm256_set1_ps(x);
}

VEC_INLINE vec_mask vec_first(int64_t count) {
  return (vec_mask)((ivec){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count);
}

VEC_INLINE vec vec_load_part(const float *from, int64_t count) {
  return _mm256_maskload_ps(from, (__m256i)vec_first(count));
}

/* In pieces, since a masked store takes some twenty cycles on AMD's processors. */
VEC_INLINE void vec_store_part(float *to, vec x, int64_t count) {
  __m128 rest = _mm256_castps256_ps128(x);
  if (count >= 4) {
    _mm_storeu_ps(to, rest);
    rest = _mm256_extractf128_ps(x, 1);
    to += 4;
  }
  if (count == VEC_LANES) {
    _mm_storeu_ps(to, rest);
  }
  if ((count & 2) != 0) {
    _mm_storeu_si64(to, _mm_castps_si128(rest));
    rest = _mm_movehl_ps(rest, rest);
    to += 2;
  }
  if ((count & 1) != 0) {
    *to = rest[0];
  }
}

VEC_INLINE vec vec_fma(vec a, vec b, vec c) {
  return _mm256_fmadd_ps(a, b, c);
}

VEC_INLINE vec vec_fnma(vec a, vec b, vec c) {
  return _mm256_fnmadd_ps(a, b, c);
}

VEC_INLINE vec_mask vec_less(vec a, vec b) {
  return _mm256_cmp_ps(a, b, _CMP_LT_OQ);
}

VEC_INLINE vec_mask vec_less_equal(vec a, vec b) {
  return _mm256_cmp_ps(a, b, _CMP_LE_OQ);
}

VEC_INLINE vec_mask vec_equal(vec a, vec b) {
  return _mm256_cmp_ps(a, b, _CMP_EQ_OQ);
}

VEC_INLINE vec_mask vec_is_nan(vec x) {
  return _mm256_cmp_ps(x, x, _CMP_UNORD_Q);
}

VEC_INLINE vec vec_select(vec_mask mask, vec yes, vec no) {
  return _mm256_blendv_ps(no, yes, mask);
}

VEC_INLINE bool vec_any(vec_mask mask) {
  return _mm256_movemask_ps(mask) != 0;
}

VEC_INLINE vec vec_at_least(vec x, vec bound) {
  return _mm256_max_ps(bound, x);
}

VEC_INLINE vec vec_at_most(vec x, vec bound) {
  return _mm256_min_ps(bound, x);
}

VEC_INLINE vec vec_zip_low(vec a, vec b) {
  return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x20);
}

VEC_INLINE vec vec_zip_high(vec a, vec b) {
  return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x31);
}

VEC_INLINE vec vec_sqrt(vec x) {
  return _mm256_sqrt_ps(x);
}

VEC_INLINE float vec_sum(vec x) {
  __m128 four = _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1);
  __m128 two = four + _mm_movehl_ps(four, four);
  return two[0] + two[1];
}

VEC_INLINE float vec_largest(vec x) {
  __m128 four = _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
  __m128 two = _mm_max_ps(four, _mm_movehl_ps(four, four));
  return two[0] > two[1] ? two[0] : two[1];
}

VEC_INLINE vec_mask vec_load_mask(const uint8_t *from) {
  return (vec_mask)((ivec)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from)) > 0);
}

VEC_INLINE void vec_store_mask(uint8_t *to, vec_mask mask) {
  __m256i ones = _mm256_srli_epi32((__m256i)mask, 31);
  __m128i words = _mm_packs_epi32(_mm256_castsi256_si128(ones), _mm256_extracti128_si256(ones, 1));
  _mm_storel_epi64((void *)to, _mm_packs_epi16(words, words));
}

#include "scale.h"

#endif
