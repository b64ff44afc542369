/* Ops that pass values on, change their type, or make them from scalars. */
#include "gradients/shapes.h"

static term of_same_position(const struct site *at) {
  return at->call->gradients[at->input];
}

static term prevented(const struct site *at) {
  return refuse(at, TFP_NOT_FOUND, "its gradient is switched off: %s",
                attr_string(at->call->attrs, "message"));
}

static term of_cast(const struct site *at) {
  return cast(at, at->g, type_of(at->in[0]));
}

static term of_conj(const struct site *at) {
  return conjugate(at, at->g);
}

static term make_complex(const struct site *at, term real, term imaginary) {
  return OP_WITH(at, "Complex", ATTRS(TYPE_ATTR("Tout", type_of(at->in[0]))), real, imaginary);
}

static term of_imag(const struct site *at) {
  return make_complex(at, number(at, at->g, 0), at->g);
}

static term of_complex(const struct site *at) {
  return OP_WITH(at, at->input == 0 ? "Real" : "Imag", ATTRS(TYPE_ATTR("Tout", type_of(at->in[0]))),
                 at->g);
}

static term of_complex_abs(const struct site *at) {
  return mul(at, cast(at, OP(at, "DivNoNan", at->g, at->out), type_of(at->in[0])), at->in[0]);
}

static term of_angle(const struct site *at) {
  return divide(at, of_imag(at), conjugate(at, at->in[0]));
}

static term summed_to_input(const struct site *at) {
  return sum_to(at, at->g, dims_of(at, this_input(at)));
}

static term of_range_step(const struct site *at) {
  term steps = cast(at, counting(at, dims_of(at, at->g)), type_of(at->g));
  return sum_to(at, mul(at, at->g, steps), dims_of(at, this_input(at)));
}

static const tfp_gradient table[] = {
    {RULE("CheckNumerics", KEEPS_NOTHING, .of = {partner_in_place_of_op})},
    {RULE("CheckNumericsV2", KEEPS_NOTHING, .of = {partner_in_place_of_op})},
    {RULE("DebugGradientIdentity", KEEPS_NOTHING, .of = {passed_on})},
    {RULE("DeepCopy", KEEPS_NOTHING, .of = {passed_on})},
    {RULE("EnsureShape", KEEPS_NOTHING, .of = {passed_on})},
    {RULE("GuaranteeConst", KEEPS_NOTHING, .of = {passed_on})},
    {RULE("Identity", KEEPS_NOTHING, .of = {passed_on})},
    {RULE("IdentityN", KEEPS_NOTHING, .each = of_same_position, .flags = MANY_OUTPUTS)},
    {RULE("PlaceholderWithDefault", KEEPS_NOTHING, .of = {passed_on})},
    {RULE("PreventGradient", KEEPS_NOTHING, .of = {prevented})},
    {RULE("Print", KEEPS_NOTHING, .of = {passed_on}, .each = no_gradient)},
    {RULE("ReadVariableOp", KEEPS_NOTHING, .of = {passed_on})},
    {RULE("Snapshot", KEEPS_NOTHING, .of = {passed_on})},
    {NOT_DIFFERENTIABLE("StopGradient")},

    {RULE("Angle", KEEPS_INPUTS, .of = {of_angle})},
    {RULE("Cast", KEEPS_NOTHING, .of = {of_cast})},
    {RULE("Complex", KEEPS_NOTHING, .each = of_complex, .flags = BROADCASTS)},
    {RULE("ComplexAbs", KEEPS_BOTH, .of = {of_complex_abs})},
    {RULE("Conj", KEEPS_NOTHING, .of = {of_conj})},
    {RULE("Imag", KEEPS_NOTHING, .of = {of_imag})},
    {RULE("Real", KEEPS_NOTHING, .of = {of_cast})},

    {RULE("BroadcastTo", KEEPS_NOTHING, .of = {summed_to_input})},
    {RULE("Fill", KEEPS_NOTHING, .of = {[1] = summed_to_input})},
    {RULE("LinSpace", KEEPS_NOTHING, .each = of_linear_scalar)},
    {RULE("OneHot", KEEPS_NOTHING, .each = of_linear_scalar)},
    {NOT_DIFFERENTIABLE("OnesLike")},
    {RULE("Range", KEEPS_NOTHING, .of = {summed_to_input, no_gradient, of_range_step})},
    {NOT_DIFFERENTIABLE("ZerosLike")},
    {RULE("_EagerConst", KEEPS_NOTHING, .of = {passed_on})},
};

const struct rules conversion_rules = {RULES(table)};
