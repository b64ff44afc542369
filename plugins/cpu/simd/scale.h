/* Scaling by powers of two, for the levels that have no instructions for it. */
#ifndef PLUGINS_CPU_SIMD_SCALE_H
#define PLUGINS_CPU_SIMD_SCALE_H

typedef uint32_t uvec __attribute__((vector_size(sizeof(vec))));

/* Two factors, each a normal number, let the product overflow or fade as it should. */
VEC_INLINE vec vec_scale(vec x, vec exponent) {
  /* The sum's low bits are the exponent plus twice the bias. The shifts drop the others. */
  uvec biased = (uvec)(exponent + (0x1.8p23F + 254.0F));
  uvec half = biased >> 1;
  return x * (vec)(half << 23) * (vec)((biased - half) << 23);
}

/* The ends of this range have the exponent fields of zero and infinity. */
VEC_INLINE vec vec_limit_exponent(vec exponent) {
  return vec_at_most(vec_at_least(exponent, vec_splat(-127.0F)), vec_splat(128.0F));
}

VEC_INLINE vec vec_fraction(vec exponent) {
  vec limited = vec_limit_exponent(exponent);
  return limited - ((limited + (0x1.8p23F + 127.0F)) - (0x1.8p23F + 127.0F));
}

VEC_INLINE vec vec_scale_rounded(vec x, vec exponent) {
  return x * (vec)((uvec)(vec_limit_exponent(exponent) + (0x1.8p23F + 127.0F)) << 23);
}

#endif
