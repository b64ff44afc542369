/* Rounding, transcendental functions and activations on vectors. NaN always passes.
 *
 * The polynomials are minimax fits, by iteratively reweighted least squares on Chebyshev points,
 * of the expression and over the range that each comment gives. */
#ifndef PLUGINS_CPU_SIMD_FUNCTIONS_H
#define PLUGINS_CPU_SIMD_FUNCTIONS_H

#include "simd.h"

/* The coefficients start with that of the highest power. */
VEC_INLINE vec vec_horner(vec x, const float *coefficients, int count) {
  vec sum = vec_splat(coefficients[0]);
#pragma GCC unroll 16
  for (int i = 1; i < count; i++) {
    sum = vec_fma(sum, x, vec_splat(coefficients[i]));
  }
  return sum;
}
#define VEC_POLYNOMIAL(x, coefficients) vec_horner((x), (coefficients), COUNT_OF(coefficients))

/* Ties go to the even number. */
VEC_INLINE vec vec_round(vec x) {
  vec size = vec_abs(x);
  vec rounded = vec_with_sign((size + 0x1p23F) - 0x1p23F, x);
  return vec_select(vec_less(size, vec_splat(0x1p23F)), rounded, x);
}

VEC_INLINE vec vec_floor(vec x) {
  vec nearest = vec_round(x);
  return vec_select(vec_less(x, nearest), nearest - 1.0F, nearest);
}

VEC_INLINE vec vec_ceil(vec x) {
  return -vec_floor(-x);
}

/* The whole number nearest to x * factor, which is below 2^22 in size. */
VEC_INLINE vec vec_round_product(vec x, float factor) {
  return vec_fma(x, vec_splat(factor), vec_splat(0x1.8p23F)) - 0x1.8p23F;
}

#define VEC_LOG2_E 1.44269504F

VEC_INLINE vec vec_exp2(vec x) {
  /* 2^r on [-0.5, 0.5], with the last fixed. */
  static const float fit[] = {0.00132647273F, 0.00967151299F, 0.0555073358F,
                              0.240222424F,   0.693147004F,   1};
  return vec_scale_rounded(VEC_POLYNOMIAL(vec_fraction(x), fit), x);
}

/* Faster than vec_exp, with a further relative error of up to |x| * 8e-8: about what rounding x
 * has already cost, where that is the result of arithmetic. */
VEC_INLINE vec vec_exp_quick(vec x) {
  return vec_exp2(x * VEC_LOG2_E);
}

/* ln 2 in two parts. Products with the first are exact even without fused multiply-add. */
#define VEC_LN2_HIGH 0x1.62e4p-1F
#define VEC_LN2_LOW 0x1.7f7d1cp-20F

/* The r, at most 0.347 in size, for which e^x = 2^exponent * e^r. */
VEC_INLINE vec vec_reduce_exponent(vec x, vec *exponent) {
  *exponent = vec_round_product(x, VEC_LOG2_E);
  vec coarse = vec_fnma(*exponent, vec_splat(VEC_LN2_HIGH), x);
  return vec_fnma(*exponent, vec_splat(VEC_LN2_LOW), coarse);
}

/* For |x| < 170. */
VEC_INLINE vec vec_exp_bounded(vec x) {
  /* e^r on [-0.347, 0.347], with the last two fixed. */
  static const float fit[] = {0.00831246655F, 0.041890651F, 0.166671172F, 0.499992281F, 1, 1};
  vec exponent;
  vec rest = vec_reduce_exponent(x, &exponent);
  return vec_scale(VEC_POLYNOMIAL(rest, fit), exponent);
}

/* Gives 0 rather than a subnormal number, which would slow its readers. */
VEC_INLINE vec vec_exp(vec x) {
  vec lowest = vec_splat(-87.3365F);
  vec power = vec_exp_bounded(vec_clamp(x, lowest, vec_splat(89.0F)));
  return vec_select(vec_less(x, lowest), vec_zero(), power);
}

/* For |x| < 88. */
VEC_INLINE vec vec_expm1_bounded(vec x) {
  /* (e^r - 1 - r) / r^2 on [-0.347, 0.347]. */
  static const float fit[] = {0.00138825073F, 0.00836659595F, 0.0416672006F, 0.166665435F,
                              0.49999997F};
  vec exponent;
  vec rest = vec_reduce_exponent(x, &exponent);
  vec scale = vec_scale(vec_splat(1.0F), exponent);
  return vec_fma(scale, vec_fma(rest * rest, VEC_POLYNOMIAL(rest, fit), rest), scale - 1.0F);
}

VEC_INLINE vec vec_expm1(vec x) {
  vec bound = vec_splat(20.0F);
  return vec_select(vec_less(bound, x), vec_exp(x), vec_expm1_bounded(vec_clamp(x, -bound, bound)));
}

VEC_INLINE vec vec_log(vec x) {
  /* (2 atanh(s) / s - 2) / s^2, in s^2 on [0, 0.0295]. */
  static const float fit[] = {0.29874596F, 0.399774432F, 0.666667759F};
  enum { ROOT_HALF_BITS = 0x3f3504f3, MANTISSA_BITS = 0x7fffff };
  vec_mask subnormal = vec_less(x, vec_splat(0x1p-126F));
  ivec bits = (ivec)vec_abs(vec_select(subnormal, x * 0x1p23F, x)) - ROOT_HALF_BITS;
  vec exponent = __builtin_convertvector(bits >> 23, vec);
  exponent = vec_select(subnormal, exponent - 23.0F, exponent);
  vec mantissa = (vec)((bits & MANTISSA_BITS) + ROOT_HALF_BITS);
  vec s = (mantissa - 1.0F) / (mantissa + 1.0F);
  vec square = s * s;
  vec result = vec_fma(s * square, VEC_POLYNOMIAL(square, fit), s + s);
  result = vec_fma(exponent, vec_splat(VEC_LN2_LOW), result);
  result = vec_fma(exponent, vec_splat(VEC_LN2_HIGH), result);
  result = vec_select(vec_less(x, vec_splat(INFINITY)), result, x);
  result = vec_select(vec_equal(x, vec_zero()), vec_splat(-INFINITY), result);
  return vec_select(vec_less(x, vec_zero()), vec_splat(NAN), result);
}

VEC_INLINE vec vec_log1p(vec x) {
  /* The quotient makes up for what rounding the sum lost. */
  vec sum = x + 1.0F;
  vec result = vec_log(sum) * (x / (sum - 1.0F));
  result = vec_select(vec_equal(sum, vec_splat(1.0F)), x, result);
  return vec_select(vec_equal(x, vec_splat(INFINITY)), x, result);
}

VEC_INLINE vec vec_tanh(vec x) {
  vec size = vec_at_most(vec_abs(x), vec_splat(10.0F));
  vec grown = vec_expm1_bounded(size + size);
  return vec_with_sign(grown / (grown + 2.0F), x);
}

/* numerator * sigmoid(x) */
VEC_INLINE vec vec_gate(vec numerator, vec x) {
  return numerator / (vec_exp_bounded(vec_clamp(-x, vec_splat(-30.0F), vec_splat(89.0F))) + 1.0F);
}

VEC_INLINE vec vec_sigmoid(vec x) {
  return vec_gate(vec_splat(1.0F), x);
}

/* For |x| <= 0.75. */
VEC_INLINE vec vec_erf_near_zero(vec x) {
  /* erf(x) / x, in x^2. */
  static const float fit[] = {0.00415881211F, -0.0263602324F, 0.11273735F, -0.376119286F,
                              1.12837911F};
  return x * VEC_POLYNOMIAL(x * x, fit);
}

VEC_INLINE vec vec_erfc_of_size(vec x) {
  /* erfc(a) e^(a^2) / t, in t = 1 / (1 + a / 2), for a in [0, 10.1]. */
  static const float fit[] = {-0.0590976737F, 0.284715414F,   -0.487491518F,
                              0.278401822F,   -0.0268569905F, 0.202785119F,
                              0.243078828F,   0.282378763F,   0.282086223F};
  vec size = vec_at_most(vec_abs(x), vec_splat(10.0F));
  vec t = 2.0F / (size + 2.0F);
  /* The square of the upper twelve bits is exact, and the exponential magnifies any error. */
  vec upper = (vec)((ivec)size & -4096);
  vec gaussian = vec_exp(-upper * upper) * vec_exp_bounded((upper - size) * (upper + size));
  return t * VEC_POLYNOMIAL(t, fit) * gaussian;
}

VEC_INLINE vec vec_erf(vec x) {
  vec far = vec_with_sign(1.0F - vec_erfc_of_size(vec_at_most(vec_abs(x), vec_splat(5.0F))), x);
  return vec_select(vec_less(vec_abs(x), vec_splat(0.75F)), vec_erf_near_zero(x), far);
}

VEC_INLINE vec vec_erfc(vec x) {
  vec tail = vec_erfc_of_size(x);
  vec far = vec_select(vec_less(x, vec_zero()), 2.0F - tail, tail);
  return vec_select(vec_less(vec_abs(x), vec_splat(0.5F)), 1.0F - vec_erf_near_zero(x), far);
}

VEC_INLINE vec vec_relu(vec x) {
  return vec_at_least(x, vec_zero());
}

VEC_INLINE vec vec_relu6(vec x) {
  return vec_clamp(x, vec_zero(), vec_splat(6.0F));
}

VEC_INLINE vec vec_leaky_relu(vec x, vec alpha) {
  return vec_select(vec_less(vec_zero(), x), x, x * alpha);
}

/* The gated activations give NaN for minus infinity, as the products that define them do. */
VEC_INLINE vec vec_swish(vec x) {
  return vec_gate(x, x);
}

VEC_INLINE vec vec_hard_swish(vec x) {
  return x * (vec_relu6(x + 3.0F) * (1.0F / 6.0F));
}

/* x erfc(-x / sqrt 2) / 2. For negative x its error is absolute, below 1e-6. */
VEC_INLINE vec vec_gelu(vec x) {
  /* log2(erfc(a / sqrt 2) / 2) on [0, 6], weighted by that tail's size down to 5e-4. */
  static const float fit[] = {3.05600661e-05F, -0.000735075329F, 0.0079349624F, -0.053149011F,
                              -0.458981782F,   -1.15113342F,     -0.999999464F};
  vec bound = vec_splat(6.0F);
  vec size = vec_at_most(vec_abs(x), bound);
  vec tail = vec_select(vec_less(size, bound), vec_exp2(VEC_POLYNOMIAL(size, fit)), vec_zero());
  return x * vec_select(vec_less(x, vec_zero()), tail, 1.0F - tail);
}

/* x (1 + tanh u) / 2 = x sigmoid(2 u), with u = sqrt(2 / pi) (x + 0.044715 x^3). */
VEC_INLINE vec vec_gelu_tanh(vec x) {
  return vec_gate(x, x * vec_fma(x * x, vec_splat(0.0713548163F), vec_splat(1.59576912F)));
}

/* sin(x + quarter_turns * pi / 2), for |x| <= VEC_SINE_LIMIT. */
#define VEC_SINE_LIMIT 8192.0F
VEC_INLINE vec vec_sine_bounded(vec x, int32_t quarter_turns) {
  /* Taylor series, and pi / 2 in parts whose products with the quadrant are exact. */
  static const float odd[] = {1.0F / 362880, -1.0F / 5040, 1.0F / 120, -1.0F / 6, 1};
  static const float even[] = {1.0F / 40320, -1.0F / 720, 1.0F / 24, -0.5F, 1};
  vec quadrant = vec_round_product(x, 0.636619772F);
  vec rest = vec_fnma(quadrant, vec_splat(0x1.92p0F), x);
  rest = vec_fnma(quadrant, vec_splat(0x1.fb4p-12F), rest);
  rest = vec_fnma(quadrant, vec_splat(0x1.444p-24F), rest);
  rest = vec_fnma(quadrant, vec_splat(0x1.68c234p-39F), rest);
  ivec turns = (ivec)(quadrant + (0x1.8p23F + (float)quarter_turns));
  vec square = rest * rest;
  ivec use_even = (turns & 1) != 0;
  ivec bits = (use_even & (ivec)VEC_POLYNOMIAL(square, even)) |
              (~use_even & (ivec)(rest * VEC_POLYNOMIAL(square, odd)));
  return (vec)(bits ^ (((turns & 2) != 0) & INT32_MIN));
}

#endif
