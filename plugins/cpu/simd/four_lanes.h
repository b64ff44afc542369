/* What the levels with four lanes share, in the compiler's generic vectors. */
#ifndef PLUGINS_CPU_SIMD_FOUR_LANES_H
#define PLUGINS_CPU_SIMD_FOUR_LANES_H

#define VEC_LANES 4

typedef float vec __attribute__((vector_size(16)));
typedef int32_t ivec __attribute__((vector_size(16)));
typedef ivec vec_mask;

VEC_INLINE vec vec_splat(float x) {
  return (vec){x, x, x, x};
}

VEC_INLINE vec vec_load_part(const float *from, int64_t count) {
  return (vec){count > 0 ? from[0] : 0.0F, count > 1 ? from[1] : 0.0F, count > 2 ? from[2] : 0.0F,
               count > 3 ? from[3] : 0.0F};
}

VEC_INLINE void vec_store_part(float *to, vec x, int64_t count) {
#pragma GCC unroll 4
  for (int i = 0; i < VEC_LANES; i++) {
    if (i < count) {
      to[i] = x[i];
    }
  }
}

VEC_INLINE vec_mask vec_first(int64_t count) {
  return (ivec){0, 1, 2, 3} < (int32_t)count;
}

VEC_INLINE vec_mask vec_less(vec a, vec b) {
  return a < b;
}

VEC_INLINE vec_mask vec_less_equal(vec a, vec b) {
  return a <= b;
}

VEC_INLINE vec_mask vec_equal(vec a, vec b) {
  return a == b;
}

VEC_INLINE vec_mask vec_is_nan(vec x) {
  return ~vec_equal(x, x);
}

VEC_INLINE vec vec_select(vec_mask mask, vec yes, vec no) {
  return (vec)((mask & (ivec)yes) | (~mask & (ivec)no));
}

VEC_INLINE vec_mask vec_load_mask(const uint8_t *from) {
  return (ivec){from[0], from[1], from[2], from[3]} != 0;
}

VEC_INLINE void vec_store_mask(uint8_t *to, vec_mask mask) {
#pragma GCC unroll 4
  for (int i = 0; i < VEC_LANES; i++) {
    to[i] = (uint8_t)(mask[i] & 1);
  }
}

#endif
