#include "exec/switches.h"

#include "exec/conditions.h"
#include "exec/constants.h"
#include "exec/references.h"

enum { MERGED_VALUE, MERGED_INDEX, MERGE_OUTPUTS };

tfp_code inline_switch(struct scope *scope, const struct node *node, tfp_status *status) {
  if (scope->graph->compilation->records_precedence) {
    return FAIL(status, TFP_UNIMPLEMENTED,
                "node '%s' is a Switch in a run whose kernels wait, as Recv and collectives do; "
                "write the branch or loop with If or While",
                node->name);
  }
  tfp_value *predicate = NULL;
  TRY(read_binding(scope, binding_at(scope, node->inputs[1]), &predicate, status));
  for (int32_t side = 0; side < node->output_count; side++) {
    struct binding output = binding_at(scope, node->inputs[0]);
    output.condition = scope->condition;
    TRY(condition_require(scope, &output.condition, predicate, side == 1, node->name, status));
    TRY(scope_bind(scope, node, side, output, status));
  }
  return TFP_OK;
}

/* A region that returns one of its two pairs of arguments. */
static tfp_code make_choice(struct compilation *compilation, const tfp_dtype *types, int32_t pair,
                            tfp_graph **region, tfp_status *status) {
  TRY(ir_graph(compilation, types, 2 * MERGE_OUTPUTS, region, status));
  return ir_set_results(*region, (*region)->args + (ptrdiff_t)pair * MERGE_OUTPUTS, MERGE_OUTPUTS,
                        status);
}

/* `merged` stays where the scope's present condition holds, and is otherwise `other`. */
static tfp_code merge_pair(struct scope *scope, const struct node *node, tfp_value **merged,
                           tfp_value *const *other, struct condition *other_condition,
                           tfp_status *status) {
  struct compilation *compilation = scope->graph->compilation;
  tfp_dtype dtype = value_dtype(merged[MERGED_VALUE]);
  const tfp_dtype types[] = {dtype, TFP_INT32, dtype, TFP_INT32};
  tfp_value *inputs[] = {NULL, merged[MERGED_VALUE], merged[MERGED_INDEX], other[MERGED_VALUE],
                         other[MERGED_INDEX]};
  TRY(condition_value(scope, scope->condition, &inputs[0], status));
  TRY(condition_or(scope, &scope->condition, other_condition, status));
  struct op_use use = {NULL, &node->attrs, node->name, COUNT_OF(inputs), MERGE_OUTPUTS};
  TRY(op_def_find("StatelessIf", &use.def, status));
  tfp_node *choice = NULL;
  TRY(scope_add(scope, &use, "", inputs, types, &choice, status));
  TRY(ir_add_regions(choice, 2, status));
  for (int32_t i = 0; i < choice->region_count; i++) {
    TRY(make_choice(compilation, types, i, &choice->regions[i], status));
  }
  merged[MERGED_VALUE] = choice->outputs[MERGED_VALUE];
  merged[MERGED_INDEX] = choice->outputs[MERGED_INDEX];
  return TFP_OK;
}

/* The variable that the output stands for, if it and all inputs that can be alive are such. */
static const struct node *merged_variable(const struct scope *scope, const struct node *node) {
  const struct node *variable = NULL;
  for (int32_t i = 0; node->def->outputs[0].is_ref && i < node->input_count; i++) {
    struct binding input = binding_at(scope, node->inputs[i]);
    if (input.condition == condition_never) {
      continue;
    }
    if (input.variable == NULL) {
      return NULL;
    }
    variable = input.variable;
  }
  return variable;
}

static tfp_code take_input(struct scope *scope, const struct node *node, int32_t index,
                           bool as_reference, tfp_value **pair, tfp_status *status) {
  struct binding input = binding_at(scope, node->inputs[index]);
  struct condition *merged = scope->condition;
  input.variable = as_reference ? NULL : input.variable;
  scope->condition = input.condition;
  TRY(read_binding(scope, input, &pair[MERGED_VALUE], status));
  scope->condition = merged;
  return constant_integer(scope->graph->compilation, TFP_INT32, index, &pair[MERGED_INDEX], status);
}

tfp_code inline_merge(struct scope *scope, const struct node *node, tfp_status *status) {
  const struct node *variable = merged_variable(scope, node);
  tfp_value *merged[MERGE_OUTPUTS] = {0};
  scope->condition = condition_never;
  for (int32_t i = 0; i < node->input_count && scope->condition != scope->base; i++) {
    struct condition *condition = binding_at(scope, node->inputs[i]).condition;
    if (condition == condition_never) {
      continue;
    }
    if (merged[MERGED_VALUE] == NULL) {
      TRY(take_input(scope, node, i, variable != NULL, merged, status));
      scope->condition = condition;
    } else {
      tfp_value *other[MERGE_OUTPUTS];
      TRY(take_input(scope, node, i, variable != NULL, other, status));
      TRY(merge_pair(scope, node, merged, other, condition, status));
    }
  }
  if (scope->condition == condition_never) {
    return TFP_OK;
  }
  TRY(scope_bind(scope, node, MERGED_VALUE,
                 (struct binding){merged[MERGED_VALUE], scope->condition, variable}, status));
  return scope_bind(scope, node, MERGED_INDEX,
                    (struct binding){merged[MERGED_INDEX], scope->condition}, status);
}

/* Passing the value through the check gives it back its exact shape, which a dead one lacks. */
static tfp_code require_alive(struct scope *scope, const struct node *node, struct binding *result,
                              tfp_status *status) {
  tfp_value *inputs[] = {result->value, NULL};
  TRY(condition_value(scope, result->condition, &inputs[1], status));
  struct op_use use = {NULL, &node->attrs, node->name, COUNT_OF(inputs), 1};
  TRY(op_def_find("_RequireAlive", &use.def, status));
  tfp_node *check = NULL;
  TRY(scope_add(scope, &use, "", inputs, &(tfp_dtype){value_dtype(result->value)}, &check, status));
  result->value = check->outputs[0];
  return TFP_OK;
}

tfp_code result_at(struct scope *scope, struct port port, bool as_reference, tfp_value **value,
                   tfp_status *status) {
  struct binding result = binding_at(scope, port);
  scope->condition = scope->base;
  if (result.condition != scope->base) {
    TRY(require_alive(scope, port.node, &result, status));
  }
  result.variable = as_reference ? NULL : result.variable;
  return read_binding(scope, result, value, status);
}
