#include "gradients/rule.h"

#include "gradients/shapes.h"

static void follow_formula(struct site *at) {
  const struct rule *rule = at->rule;
  formula *chosen = at->input < MOST_FORMULAS ? rule->of[at->input] : NULL;
  chosen = chosen != NULL ? chosen : rule->each;
  if (chosen == NULL) {
    refuse(at, TFP_UNIMPLEMENTED,
           "there is no gradient with respect to input %d; pass that through StopGradient",
           at->input);
    return;
  }
  term result = chosen(at);
  if (result != NULL && (rule->flags & BROADCASTS) != 0) {
    result = unbroadcast(at, result);
  }
  at->call->results[at->input] = result;
}

tfp_code follow_rule(tfp_backward *call) {
  struct site at = {.call = call, .rule = call->data, .in = call->inputs};
  if (call->output_count > 0) {
    at.out = call->outputs[0];
    at.g = call->gradients[0];
  }
  for (int32_t i = 1; i < call->output_count && (at.rule->flags & MANY_OUTPUTS) == 0; i++) {
    if (call->gradients[i] != NULL) {
      return FAIL(call->status, TFP_UNIMPLEMENTED,
                  "output %d has no gradient; pass it through StopGradient", i);
    }
  }
  const char *obstacle = at.rule->obstacle == NULL ? NULL : at.rule->obstacle(&at);
  if (obstacle != NULL) {
    return FAIL(call->status, TFP_UNIMPLEMENTED, "there is no gradient for %s", obstacle);
  }
  if (at.rule->all != NULL) {
    at.rule->all(&at);
    return host->status_code(call->status);
  }
  /* Last first: an item is read from a list's gradient before that is changed in place. */
  for (at.input = call->input_count - 1; at.input >= 0; at.input--) {
    if (call->wanted[at.input]) {
      follow_formula(&at);
    }
  }
  return host->status_code(call->status);
}

term passed_on(const struct site *at) {
  return at->g;
}

term no_gradient(const struct site *at) {
  (void)at;
  return NULL;
}

term partner_of_gradient(const struct site *at) {
  return KIN(at, at->rule->partner, at->g);
}

term partner_in_place_of_op(const struct site *at) {
  term *inputs = copy_of_inputs(at);
  if (inputs == NULL) {
    return NULL;
  }
  inputs[0] = at->g;
  const char *op = at->rule->partner != NULL ? at->rule->partner : at->call->op;
  return first_of(add_op(at, op, inputs, at->call->input_count, NO_ATTRS, INHERITS));
}

term reshaped_back(const struct site *at) {
  return reshape(at, at->g, dims_of(at, this_input(at)));
}

term of_linear_scalar(const struct site *at) {
  term *inputs = copy_of_inputs(at);
  if (inputs == NULL) {
    return NULL;
  }
  for (int32_t i = 0; i < at->call->input_count; i++) {
    if (type_of(inputs[i]) == type_of(at->out)) {
      inputs[i] = filled_like(at, inputs[i], i == at->input);
    }
  }
  term slope =
      first_of(add_op(at, at->call->op, inputs, at->call->input_count, NO_ATTRS, INHERITS));
  return sum_to(at, mul(at, at->g, slope), dims_of(at, this_input(at)));
}
