/* Simulated quantization, whose gradients pass straight through the rounding. */
#include "gradients/terms.h"

static term of_fixed_range(const struct site *at) {
  return KIN(at, at->rule->partner, at->g, at->in[0]);
}

static void of_learned_range(const struct site *at) {
  tfp_term *const *backward = add_op(
      at, at->rule->partner, TERMS(at->g, at->in[0], at->in[1], at->in[2]), NO_ATTRS, INHERITS);
  for (int32_t i = 0; i < at->call->input_count; i++) {
    at->call->results[i] = output_of(backward, i);
  }
}

/* Without `range_given` the op ignores its range, but the backward op does not. */
static const char *misshapen_range(const struct site *at) {
  int64_t axis = int_setting(at, "axis");
  bool fits = true;
  for (int32_t i = 1; i <= 2; i++) {
    const tfp_tensor *end = describe(at->in[i]);
    int64_t length = axis == -1 ? 1 : dim_of(describe(at->in[0]), (int32_t)axis);
    fits &= end->rank < 0 || end->rank == (axis == -1 ? 0 : 1);
    fits &= end->count < 0 || length < 0 || end->count == length;
  }
  return fits ? NULL : "a range that does not have an element for each place along the axis";
}

#define LEARNS_RANGE(name, backward)                                                               \
  RULE(name, KEEPS_INPUTS, .all = of_learned_range, .partner = (backward))
#define IGNORES_RANGE(name) RULE(name, KEEPS_NOTHING, .of = {passed_on}, .each = no_gradient)

static const tfp_gradient table[] = {
    {RULE("FakeQuantWithMinMaxArgs", KEEPS_INPUTS, .of = {of_fixed_range},
          .partner = "FakeQuantWithMinMaxArgsGradient"),
     BY_CONVENTION},
    {LEARNS_RANGE("FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsGradient"), BY_CONVENTION},
    {LEARNS_RANGE("FakeQuantWithMinMaxVarsPerChannel", "FakeQuantWithMinMaxVarsPerChannelGradient"),
     BY_CONVENTION},
    {IGNORES_RANGE("QuantizeAndDequantize"), BY_CONVENTION},
    {IGNORES_RANGE("QuantizeAndDequantizeV2"), BY_CONVENTION},
    {IGNORES_RANGE("QuantizeAndDequantizeV3"), BY_CONVENTION},
    {RULE("QuantizeAndDequantizeV4", KEEPS_INPUTS, .all = of_learned_range,
          .partner = "QuantizeAndDequantizeV4Grad", .obstacle = misshapen_range),
     BY_CONVENTION},
};

const struct rules quantization_rules = {RULES(table)};
