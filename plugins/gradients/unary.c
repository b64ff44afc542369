/* Elementwise functions of one operand. */
#include "gradients/shapes.h"

static const double root_of_pi = 1.7724538509055160273;
static const double root_of_two = 1.4142135623730950488;

/* As in TensorFlow, a complex gradient is g times the derivative's conjugate. */
static term by_slope(const struct site *at, term slope) {
  return mul(at, at->g, conjugate(at, slope));
}

static term over(const struct site *at, term divisor) {
  return divide(at, at->g, conjugate(at, divisor));
}

static term partner_of_input(const struct site *at) {
  return OP(at, at->rule->partner, at->in[0]);
}

static term slope_is_partner(const struct site *at) {
  return by_slope(at, partner_of_input(at));
}

static term slope_is_minus_partner(const struct site *at) {
  return neg(at, slope_is_partner(at));
}

static term of_neg(const struct site *at) {
  return neg(at, at->g);
}

static term of_square(const struct site *at) {
  return by_slope(at, add(at, at->in[0], at->in[0]));
}

static term of_exp(const struct site *at) {
  return by_slope(at, at->out);
}

static term of_log(const struct site *at) {
  return over(at, at->in[0]);
}

static term of_log1p(const struct site *at) {
  return over(at, plus(at, at->in[0], 1));
}

static term of_tan(const struct site *at) {
  return by_slope(at, plus(at, square(at, at->out), 1));
}

static term one_minus_square(const struct site *at) {
  return sub(at, number(at, at->in[0], 1), square(at, at->in[0]));
}

static term of_asin(const struct site *at) {
  return over(at, OP(at, "Sqrt", one_minus_square(at)));
}

static term of_acos(const struct site *at) {
  return neg(at, of_asin(at));
}

static term of_atan(const struct site *at) {
  return over(at, plus(at, square(at, at->in[0]), 1));
}

static term of_atanh(const struct site *at) {
  return over(at, one_minus_square(at));
}

/* The partner is the derivative of the op's inverse. */
static term of_inverse(const struct site *at) {
  return over(at, OP(at, at->rule->partner, at->out));
}

static term bell(const struct site *at, double height) {
  return by_slope(at, times(at, OP(at, "Exp", neg(at, square(at, at->in[0]))), height));
}

static term of_erf(const struct site *at) {
  return bell(at, 2 / root_of_pi);
}

static term of_erfc(const struct site *at) {
  return bell(at, -2 / root_of_pi);
}

static term of_erfinv(const struct site *at) {
  return by_slope(at, times(at, OP(at, "Exp", square(at, at->out)), root_of_pi / 2));
}

static term of_ndtri(const struct site *at) {
  term growth = OP(at, "Exp", times(at, square(at, at->out), 0.5));
  return by_slope(at, times(at, growth, root_of_two * root_of_pi));
}

static term of_digamma(const struct site *at) {
  return by_slope(at, OP(at, "Polygamma", number(at, at->in[0], 1), at->in[0]));
}

/* f0(x) - f1(x) / x, which is 1/2 at 0 for the Bessel functions that are finite there. */
static term first_order_slope(const struct site *at) {
  term is_zero = compare(at, "Equal", at->in[0], 0);
  term ratio = OP(at, "DivNoNan", at->out, at->in[0]);
  return sub(at, partner_of_input(at), choose(at, is_zero, number(at, ratio, 0.5), ratio));
}

static term of_first_order_bessel(const struct site *at) {
  return by_slope(at, first_order_slope(at));
}

static term signed_output(const struct site *at) {
  return mul(at, OP(at, "Sign", at->in[0]), at->out);
}

static term of_bessel_i0e(const struct site *at) {
  return by_slope(at, sub(at, partner_of_input(at), signed_output(at)));
}

static term of_bessel_i1e(const struct site *at) {
  return by_slope(at, sub(at, first_order_slope(at), signed_output(at)));
}

static term of_bessel_k0e(const struct site *at) {
  return by_slope(at, sub(at, at->out, partner_of_input(at)));
}

static term k1_descent(const struct site *at) {
  return add(at, partner_of_input(at), divide(at, at->out, at->in[0]));
}

static term of_bessel_k1(const struct site *at) {
  return by_slope(at, neg(at, k1_descent(at)));
}

static term of_bessel_k1e(const struct site *at) {
  return by_slope(at, sub(at, at->out, k1_descent(at)));
}

static term of_sign(const struct site *at) {
  if (!has_complex_type(at->g)) {
    return NULL;
  }
  term turned = mul(at, square(at, at->out), conjugate(at, at->g));
  term size = mul(at, at->in[0], conjugate(at, at->out));
  return OP(at, "DivNoNan", sub(at, at->g, turned), times(at, size, 2));
}

#define BESSEL(name, slope, other) RULE(name, KEEPS_BOTH, .of = {slope}, .partner = (other))

static const tfp_gradient table[] = {
    {RULE("Abs", KEEPS_INPUTS, .of = {slope_is_partner}, .partner = "Sign")},
    {RULE("Acos", KEEPS_INPUTS, .of = {of_acos})},
    {RULE("Acosh", KEEPS_OUTPUT, .of = {of_inverse}, .partner = "Sinh")},
    {RULE("Asin", KEEPS_INPUTS, .of = {of_asin})},
    {RULE("Asinh", KEEPS_OUTPUT, .of = {of_inverse}, .partner = "Cosh")},
    {RULE("Atan", KEEPS_INPUTS, .of = {of_atan})},
    {RULE("Atanh", KEEPS_INPUTS, .of = {of_atanh})},
    {BESSEL("BesselI0", slope_is_partner, "BesselI1")},
    {BESSEL("BesselI0e", of_bessel_i0e, "BesselI1e")},
    {BESSEL("BesselI1", of_first_order_bessel, "BesselI0")},
    {BESSEL("BesselI1e", of_bessel_i1e, "BesselI0e")},
    {BESSEL("BesselJ0", slope_is_minus_partner, "BesselJ1")},
    {BESSEL("BesselJ1", of_first_order_bessel, "BesselJ0")},
    {BESSEL("BesselK0", slope_is_minus_partner, "BesselK1")},
    {BESSEL("BesselK0e", of_bessel_k0e, "BesselK1e")},
    {BESSEL("BesselK1", of_bessel_k1, "BesselK0")},
    {BESSEL("BesselK1e", of_bessel_k1e, "BesselK0e")},
    {BESSEL("BesselY0", slope_is_minus_partner, "BesselY1")},
    {BESSEL("BesselY1", of_first_order_bessel, "BesselY0")},
    {NOT_DIFFERENTIABLE("Ceil")},
    {RULE("Cos", KEEPS_INPUTS, .of = {slope_is_minus_partner}, .partner = "Sin")},
    {RULE("Cosh", KEEPS_INPUTS, .of = {slope_is_partner}, .partner = "Sinh")},
    {RULE("Digamma", KEEPS_INPUTS, .of = {of_digamma})},
    {RULE("Erf", KEEPS_INPUTS, .of = {of_erf})},
    {RULE("Erfc", KEEPS_INPUTS, .of = {of_erfc})},
    {RULE("Erfinv", KEEPS_OUTPUT, .of = {of_erfinv})},
    {RULE("Exp", KEEPS_OUTPUT, .of = {of_exp})},
    {RULE("Expm1", KEEPS_INPUTS, .of = {slope_is_partner}, .partner = "Exp")},
    {NOT_DIFFERENTIABLE("Floor")},
    {RULE("Lgamma", KEEPS_INPUTS, .of = {slope_is_partner}, .partner = "Digamma")},
    {RULE("Log", KEEPS_INPUTS, .of = {of_log})},
    {RULE("Log1p", KEEPS_INPUTS, .of = {of_log1p})},
    {RULE("Ndtri", KEEPS_OUTPUT, .of = {of_ndtri})},
    {RULE("Neg", KEEPS_NOTHING, .of = {of_neg})},
    {NOT_DIFFERENTIABLE("Rint")},
    {NOT_DIFFERENTIABLE("Round")},
    {RULE("Sign", KEEPS_BOTH, .of = {of_sign})},
    {RULE("Sin", KEEPS_INPUTS, .of = {slope_is_partner}, .partner = "Cos")},
    {RULE("Sinh", KEEPS_INPUTS, .of = {slope_is_partner}, .partner = "Cosh")},
    {RULE("Square", KEEPS_INPUTS, .of = {of_square})},
    {RULE("Tan", KEEPS_OUTPUT, .of = {of_tan})},
};

const struct rules unary_rules = {RULES(table)};
