/* vec_scale for the levels that have no instruction for it. */
#ifndef PLUGINS_CPU_SIMD_SCALE_H
#define PLUGINS_CPU_SIMD_SCALE_H

/* Two factors, each a normal number, let the product overflow or fade as it should. */
VEC_INLINE vec vec_scale(vec x, vec exponent) {
  typedef uint32_t bits __attribute__((vector_size(sizeof(vec))));
  /* The sum's low bits are the exponent plus twice the bias. The shifts drop the others. */
  bits biased = (bits)(exponent + (0x1.8p23F + 254.0F));
  bits half = biased >> 1;
  return x * (vec)(half << 23) * (vec)((biased - half) << 23);
}

#endif
