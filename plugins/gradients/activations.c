/* Elementwise functions that have a backward op of their own, and those ops in turn. */
#include "gradients/shapes.h"

/* Backward ops of the form (dy, the activation's input or output). */

static term from_input(const struct site *at) {
  return KIN(at, at->rule->partner, at->g, at->in[0]);
}

static term from_output(const struct site *at) {
  return KIN(at, at->rule->partner, at->g, at->out);
}

static term of_elu_gradient(const struct site *at) {
  return only_where(at, compare(at, "Less", at->in[1], 0), mul(at, at->g, at->in[0]));
}

static term of_softplus_gradient(const struct site *at) {
  return OP(at, "SigmoidGrad", OP(at, "Sigmoid", at->in[1]), mul(at, at->g, at->in[0]));
}

static term of_softsign_gradient(const struct site *at) {
  term bend = divide(at, OP(at, "Sign", at->in[1]), plus(at, OP(at, "Abs", at->in[1]), 1));
  return times(at, mul(at, mul(at, at->g, at->out), bend), -2);
}

/* Those of the form (y, dy). TanhGrad and SigmoidGrad leave conjugating y to their caller. */

static term through_output(const struct site *at) {
  return OP(at, at->rule->partner, at->out, at->g);
}

static term through_conjugate_output(const struct site *at) {
  return OP(at, at->rule->partner, conjugate(at, at->out), at->g);
}

static term of_incoming_gradient(const struct site *at) {
  return OP(at, at->call->op, conjugate(at, at->in[0]), at->g);
}

static term of_tanh_gradient(const struct site *at) {
  return times(at, mul(at, at->g, conjugate(at, mul(at, at->in[0], at->in[1]))), -2);
}

static term of_sigmoid_gradient(const struct site *at) {
  term bend = plus(at, times(at, at->in[0], -2), 1);
  return mul(at, at->g, conjugate(at, mul(at, bend, at->in[1])));
}

static term of_reciprocal_gradient(const struct site *at) {
  return times(at, mul(at, conjugate(at, mul(at, at->g, at->in[0])), at->in[1]), -2);
}

static term of_sqrt_gradient(const struct site *at) {
  return neg(at, mul(at, conjugate(at, divide(at, at->g, at->in[0])), at->out));
}

static term of_rsqrt_gradient(const struct site *at) {
  term scaled = conjugate(at, mul(at, at->g, square(at, at->in[0])));
  return times(at, mul(at, scaled, at->in[1]), -1.5);
}

static const char *unlike_operands(const struct site *at) {
  const tfp_tensor *y = describe(at->in[0]);
  const tfp_tensor *dy = describe(at->in[1]);
  bool differ = y->count >= 0 && dy->count >= 0 &&
                !same_shape((tfp_shape){y->rank, y->dims}, (tfp_shape){dy->rank, dy->dims});
  return differ ? "operands of different shapes; reshape one" : NULL;
}

#define THROUGH_Y(name, keeps, of_y)                                                               \
  RULE(name, keeps, .of = {of_y, of_incoming_gradient}, .obstacle = unlike_operands)
#define LINEAR_IN_DY(name, keeps, of_operand)                                                      \
  RULE(name, keeps, .of = {partner_in_place_of_op, of_operand})

static const tfp_gradient table[] = {
    {RULE("Elu", KEEPS_OUTPUT, .of = {from_output}, .partner = "EluGrad")},
    {RULE("LeakyRelu", KEEPS_INPUTS, .of = {from_input}, .partner = "LeakyReluGrad")},
    {RULE("Relu", KEEPS_OUTPUT, .of = {from_output}, .partner = "ReluGrad")},
    {RULE("Relu6", KEEPS_OUTPUT, .of = {from_output}, .partner = "Relu6Grad")},
    {RULE("Selu", KEEPS_OUTPUT, .of = {from_output}, .partner = "SeluGrad")},
    {RULE("Softplus", KEEPS_INPUTS, .of = {from_input}, .partner = "SoftplusGrad")},
    {RULE("Softsign", KEEPS_INPUTS, .of = {from_input}, .partner = "SoftsignGrad")},
    {LINEAR_IN_DY("EluGrad", KEEPS_INPUTS, of_elu_gradient)},
    {LINEAR_IN_DY("LeakyReluGrad", KEEPS(IN(1), NONE), no_gradient)},
    {LINEAR_IN_DY("Relu6Grad", KEEPS(IN(1), NONE), no_gradient)},
    {LINEAR_IN_DY("ReluGrad", KEEPS(IN(1), NONE), no_gradient)},
    {LINEAR_IN_DY("SeluGrad", KEEPS_INPUTS, of_elu_gradient)},
    {LINEAR_IN_DY("SoftplusGrad", KEEPS_INPUTS, of_softplus_gradient)},
    {LINEAR_IN_DY("SoftsignGrad", KEEPS_BOTH, of_softsign_gradient)},

    {RULE("Inv", KEEPS_OUTPUT, .of = {through_output}, .partner = "InvGrad")},
    {RULE("Reciprocal", KEEPS_OUTPUT, .of = {through_output}, .partner = "ReciprocalGrad")},
    {RULE("Rsqrt", KEEPS_OUTPUT, .of = {through_output}, .partner = "RsqrtGrad")},
    {RULE("Sigmoid", KEEPS_OUTPUT, .of = {through_conjugate_output}, .partner = "SigmoidGrad")},
    {RULE("Sqrt", KEEPS_OUTPUT, .of = {through_output}, .partner = "SqrtGrad")},
    {RULE("Tanh", KEEPS_OUTPUT, .of = {through_conjugate_output}, .partner = "TanhGrad")},
    {THROUGH_Y("InvGrad", KEEPS_INPUTS, of_reciprocal_gradient)},
    {THROUGH_Y("ReciprocalGrad", KEEPS_INPUTS, of_reciprocal_gradient)},
    {THROUGH_Y("RsqrtGrad", KEEPS_INPUTS, of_rsqrt_gradient)},
    {THROUGH_Y("SigmoidGrad", KEEPS_INPUTS, of_sigmoid_gradient)},
    {THROUGH_Y("SqrtGrad", KEEPS_BOTH, of_sqrt_gradient)},
    {THROUGH_Y("TanhGrad", KEEPS_INPUTS, of_tanh_gradient)},
};

const struct rules activation_rules = {RULES(table)};
