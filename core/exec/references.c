#include "exec/references.h"

#include "graph/node.h"

tfp_code read_binding(struct scope *scope, struct binding binding, tfp_value **value,
                      tfp_status *status) {
  const struct node *variable = binding.variable;
  *value = binding.value;
  if (variable == NULL) {
    return TFP_OK;
  }
  /* The declaration has the `dtype` that a read needs. */
  struct op_use use = {NULL, &variable->attrs, variable->name, 1, 1};
  TRY(op_def_find("ReadVariableOp", &use.def, status));
  tfp_node *read = NULL;
  TRY(scope_add(scope, &use, "", &binding.value, variable->output_types, &read, status));
  *value = read->outputs[0];
  return TFP_OK;
}

tfp_code read_inputs(struct scope *scope, const struct node *node, tfp_value ***inputs,
                     tfp_status *status) {
  bool takes_variables = (node->def->flags & TFP_OP_TAKES_VARIABLES) != 0;
  *inputs = ir_allocate(scope->graph->compilation, node->input_count, sizeof **inputs);
  if (*inputs == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < node->input_count; i++) {
    struct port from = node->inputs[i];
    struct binding input = binding_at(scope, from);
    if (takes_variables && node_input_is_ref(node, i)) {
      if (input.variable == NULL) {
        return FAIL(status, TFP_INVALID_ARGUMENT,
                    "node '%s' (%s) needs a variable, but '%s:%d' is fed or is none", node->name,
                    node->op, from.node->name, from.index);
      }
      input.variable = NULL;
    }
    TRY(read_binding(scope, input, &(*inputs)[i], status));
  }
  return TFP_OK;
}

/* In TensorFlow the output shares the variable's memory, and so shows later assignments. But a
 * loop's variable is a value, and the branches of a condition must agree on their predicate. */
static bool stays_a_variable(const struct node *node, int32_t output) {
  enum role role = node_role(node);
  if (node->def->outputs[0].is_ref) {
    return true;
  }
  if (role == ROLE_ENTER) {
    return attrs_find(&node->attrs, "is_constant")->ints[0] != 0;
  }
  return role == ROLE_IDENTITY && node->output_types[output] != TFP_BOOL;
}

tfp_code pass_inputs_on(struct scope *scope, const struct node *node, tfp_status *status) {
  for (int32_t i = 0; i < node->output_count; i++) {
    struct binding binding = binding_at(scope, node->inputs[i]);
    if (binding.variable != NULL && !stays_a_variable(node, i)) {
      TRY(read_binding(scope, binding, &binding.value, status));
      binding.variable = NULL;
    }
    binding.condition = scope->condition;
    TRY(scope_bind(scope, node, i, binding, status));
  }
  return TFP_OK;
}

static tfp_code declare_shape(struct plan *plan, const struct node *variable, struct op_use *use,
                              tfp_status *status) {
  const tfp_attr *shape = attrs_find(&variable->attrs, "shape");
  tfp_attrs *attrs = NULL;
  TRY(plan_new_attrs(plan, &attrs, status));
  for (int32_t i = 0; i < use->attrs->count; i++) {
    TRY(attrs_borrow(attrs, use->attrs->items[i], status));
  }
  use->attrs = attrs;
  bool is_vague = shape->shapes[0].rank == 0 && variable->facts != NULL &&
                  variable->facts[0].tensor.view.rank != 0;
  return is_vague ? TFP_OK : attrs_set_copy(attrs, DECLARED_SHAPE_ATTR, attr_of(shape), status);
}

tfp_code inline_variable_user(struct scope *scope, const struct node *node, tfp_status *status) {
  tfp_value **inputs = NULL;
  TRY(read_inputs(scope, node, &inputs, status));
  bool gives_it_back = node->input_count > 0 && node->output_count == 1 &&
                       node_input_is_ref(node, 0) && node_output_is_ref(node, 0);
  struct op_use use = {node->def,
                       &node->attrs,
                       node->name,
                       node->input_count,
                       gives_it_back ? 0 : node->output_count,
                       node};
  struct binding first = gives_it_back ? binding_at(scope, node->inputs[0]) : (struct binding){0};
  if (first.variable != NULL && node_role(node) == ROLE_ASSIGN) {
    TRY(declare_shape(scope->graph->compilation->plan, first.variable, &use, status));
  }
  tfp_node *added = NULL;
  TRY(scope_add(scope, &use, device_of(scope, node), inputs, node->output_types, &added, status));
  for (int32_t i = 0; i < node->output_count; i++) {
    tfp_value *output = gives_it_back ? first.value : added->outputs[i];
    TRY(scope_bind(scope, node, i, (struct binding){output, scope->condition, first.variable},
                   status));
  }
  return TFP_OK;
}
