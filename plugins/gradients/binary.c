/* Elementwise functions of several operands, most of which broadcast. */
#include "gradients/shapes.h"

static term other_input(const struct site *at) {
  return at->in[1 - at->input];
}

static term summed_down(const struct site *at) {
  return unbroadcast(at, at->g);
}

static term of_subtrahend(const struct site *at) {
  return neg(at, summed_down(at));
}

static term of_factor(const struct site *at) {
  return mul(at, at->g, conjugate(at, other_input(at)));
}

static term of_masked_factor(const struct site *at) {
  return OP(at, "MulNoNan", at->g, conjugate(at, at->in[1]));
}

static term of_masking_factor(const struct site *at) {
  return OP(at, "MulNoNan", conjugate(at, at->in[0]), at->g);
}

static term of_dividend(const struct site *at) {
  return unbroadcast(at, OP(at, at->rule->partner, at->g, conjugate(at, at->in[1])));
}

static term of_divisor(const struct site *at) {
  term sum = unbroadcast(at, mul(at, at->g, conjugate(at, at->out)));
  return OP(at, at->rule->partner, sum, neg(at, conjugate(at, at->in[1])));
}

static term of_modulus(const struct site *at) {
  return neg(at, mul(at, at->g, OP(at, at->rule->partner, at->in[0], at->in[1])));
}

static term of_base(const struct site *at) {
  term lower = OP(at, "Pow", at->in[0], plus(at, at->in[1], -1));
  return mul(at, at->g, conjugate(at, mul(at, at->in[1], lower)));
}

/* Zero where the base has no logarithm. */
static term of_exponent(const struct site *at) {
  term base = at->in[0];
  term has_log = compare(at, has_complex_type(base) ? "NotEqual" : "Greater", base, 0);
  term logarithm = OP(at, "Log", choose(at, has_log, base, number(at, base, 1)));
  return mul(at, at->g, conjugate(at, mul(at, at->out, logarithm)));
}

/* The first operand wins a tie. */
static term of_extreme(const struct site *at) {
  term first_wins = OP(at, at->rule->partner, at->in[0], at->in[1]);
  return (at->input == 0 ? only_where : except_where)(at, first_wins, at->g);
}

static term of_squared_difference(const struct site *at) {
  term difference = sub(at, this_input(at), other_input(at));
  return mul(at, add(at, at->g, conjugate(at, at->g)), difference);
}

static term of_atan2(const struct site *at) {
  term distance = add(at, square(at, at->in[0]), square(at, at->in[1]));
  term leg = at->input == 0 ? at->in[1] : neg(at, at->in[0]);
  return mul(at, divide(at, at->g, distance), leg);
}

/* Of x * f(y), which is 0 wherever x is. */
static term of_guard(const struct site *at) {
  term is_set = cast(at, compare(at, "NotEqual", at->in[0], 0), type_of(at->g));
  return mul(at, at->g, conjugate(at, OP(at, at->call->op, is_set, at->in[1])));
}

static term guarded_quotient(const struct site *at, term divisor) {
  return mul(at, at->g, conjugate(at, OP(at, "Xdivy", at->in[0], divisor)));
}

static term of_xlogy(const struct site *at) {
  return guarded_quotient(at, at->in[1]);
}

static term of_xlog1py(const struct site *at) {
  return guarded_quotient(at, plus(at, at->in[1], 1));
}

static term of_xdivy(const struct site *at) {
  return guarded_quotient(at, neg(at, square(at, at->in[1])));
}

static term of_igamma(const struct site *at) {
  term a = at->in[0];
  term x = at->in[1];
  if (at->input == 0) {
    return mul(at, at->g, OP(at, "IgammaGradA", a, x));
  }
  term power = mul(at, plus(at, a, -1), OP(at, "Log", x));
  return mul(at, at->g, OP(at, "Exp", sub(at, sub(at, power, x), OP(at, "Lgamma", a))));
}

static term of_igammac(const struct site *at) {
  return neg(at, of_igamma(at));
}

static term of_zeta(const struct site *at) {
  term next = OP(at, "Zeta", plus(at, at->in[0], 1), at->in[1]);
  return neg(at, mul(at, at->g, mul(at, at->in[0], next)));
}

static term of_polygamma(const struct site *at) {
  return mul(at, at->g, OP(at, "Polygamma", plus(at, at->in[0], 1), at->in[1]));
}

static term of_betainc(const struct site *at) {
  term a = at->in[0];
  term b = at->in[1];
  term x = at->in[2];
  term log_beta =
      sub(at, add(at, OP(at, "Lgamma", a), OP(at, "Lgamma", b)), OP(at, "Lgamma", add(at, a, b)));
  term powers =
      add(at, OP(at, "Xlogy", plus(at, a, -1), x), OP(at, "Xlog1py", plus(at, b, -1), neg(at, x)));
  return mul(at, at->g, OP(at, "Exp", sub(at, powers, log_beta)));
}

/* A value that equals a bound keeps the gradient. */
static term of_clip(const struct site *at) {
  term below = at->input == 2 ? NULL : OP(at, "Less", at->in[0], at->in[1]);
  term above = at->input == 1 ? NULL : OP(at, "Greater", at->in[0], at->in[2]);
  if (at->input == 0) {
    return except_where(at, OP(at, "LogicalOr", below, above), at->g);
  }
  return only_where(at, at->input == 1 ? below : above, at->g);
}

static term of_selection(const struct site *at) {
  return (at->input == 1 ? only_where : except_where)(at, at->in[0], at->g);
}

/* Select's condition picks rows, and its branches do not broadcast. */
static term of_row_selection(const struct site *at) {
  term zeros = zeros_like(at, at->out);
  return at->input == 1 ? OP(at, "Select", at->in[0], at->g, zeros)
                        : OP(at, "Select", at->in[0], zeros, at->g);
}

static term of_cross(const struct site *at) {
  return at->input == 0 ? OP(at, "Cross", at->in[1], at->g) : OP(at, "Cross", at->g, at->in[0]);
}

#define BROADCASTING(name, keeps, ...) RULE(name, keeps, .flags = BROADCASTS, __VA_ARGS__)
#define QUOTIENT(name, op)                                                                         \
  RULE(name, KEEPS(IN(1), OUT(0)), .of = {of_dividend, of_divisor}, .partner = (op))
#define REMAINDER(name, quotient)                                                                  \
  BROADCASTING(name, KEEPS_INPUTS, .of = {passed_on, of_modulus}, .partner = (quotient))

static const tfp_gradient table[] = {
    {RULE("Add", KEEPS_NOTHING, .each = summed_down)},
    {RULE("AddN", KEEPS_NOTHING, .each = passed_on)},
    {RULE("AddV2", KEEPS_NOTHING, .each = summed_down)},
    {BROADCASTING("Atan2", KEEPS_INPUTS, .each = of_atan2)},
    {BROADCASTING("Betainc", KEEPS_INPUTS, .of = {[2] = of_betainc})},
    {BROADCASTING("ClipByValue", KEEPS_INPUTS, .each = of_clip), BY_CONVENTION},
    {RULE("Cross", KEEPS_INPUTS, .each = of_cross)},
    {QUOTIENT("Div", "RealDiv")},
    {QUOTIENT("DivNoNan", "DivNoNan")},
    {NOT_DIFFERENTIABLE("FloorDiv")},
    {REMAINDER("FloorMod", "FloorDiv")},
    {BROADCASTING("Igamma", KEEPS_INPUTS, .each = of_igamma)},
    {BROADCASTING("Igammac", KEEPS_INPUTS, .each = of_igammac)},
    {BROADCASTING("Maximum", KEEPS_INPUTS, .each = of_extreme, .partner = "GreaterEqual")},
    {BROADCASTING("Minimum", KEEPS_INPUTS, .each = of_extreme, .partner = "LessEqual")},
    {REMAINDER("Mod", "TruncateDiv")},
    {BROADCASTING("Mul", KEEPS_INPUTS, .each = of_factor)},
    {BROADCASTING("MulNoNan", KEEPS_INPUTS, .of = {of_masked_factor, of_masking_factor})},
    {BROADCASTING("NextAfter", KEEPS_NOTHING, .of = {passed_on, no_gradient})},
    {BROADCASTING("Polygamma", KEEPS_INPUTS, .of = {[1] = of_polygamma})},
    {BROADCASTING("Pow", KEEPS_BOTH, .of = {of_base, of_exponent})},
    {QUOTIENT("RealDiv", "RealDiv")},
    {RULE("Select", KEEPS(IN(0), NONE), .each = of_row_selection)},
    {BROADCASTING("SelectV2", KEEPS(IN(0), NONE), .each = of_selection)},
    {BROADCASTING("SquaredDifference", KEEPS_INPUTS, .each = of_squared_difference)},
    {RULE("Sub", KEEPS_NOTHING, .of = {summed_down, of_subtrahend})},
    {NOT_DIFFERENTIABLE("TruncateDiv")},
    {REMAINDER("TruncateMod", "TruncateDiv")},
    {BROADCASTING("Xdivy", KEEPS_INPUTS, .of = {of_guard, of_xdivy})},
    {BROADCASTING("Xlog1py", KEEPS_INPUTS, .of = {of_guard, of_xlog1py})},
    {BROADCASTING("Xlogy", KEEPS_INPUTS, .of = {of_guard, of_xlogy})},
    {BROADCASTING("Zeta", KEEPS_INPUTS, .of = {[1] = of_zeta})},
};

const struct rules binary_rules = {RULES(table)};
