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

#define LEARNS_RANGE(name, backward)                                                               \
  RULE(name, KEEPS_INPUTS, .all = of_learned_range, .partner = (backward))
#define IGNORES_RANGE(name) RULE(name, KEEPS_NOTHING, .of = {passed_on}, .each = no_gradient)

static const tfp_gradient table[] = {
    {RULE("FakeQuantWithMinMaxArgs", KEEPS_INPUTS, .of = {of_fixed_range},
          .partner = "FakeQuantWithMinMaxArgsGradient")},
    {LEARNS_RANGE("FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsGradient")},
    {LEARNS_RANGE("FakeQuantWithMinMaxVarsPerChannel",
                  "FakeQuantWithMinMaxVarsPerChannelGradient")},
    {IGNORES_RANGE("QuantizeAndDequantize")},
    {IGNORES_RANGE("QuantizeAndDequantizeV2")},
    {IGNORES_RANGE("QuantizeAndDequantizeV3")},
    {LEARNS_RANGE("QuantizeAndDequantizeV4", "QuantizeAndDequantizeV4Grad")},
};

const struct rules quantization_rules = {RULES(table)};
