#include "exec/analysis.h"

#include "exec/constants.h"

#include <stdlib.h>

/* A loop's shapes are relaxed round by round. These bound the rounds, which multiply as loops
 * nest; past either, nothing is assumed of what the loop carries. */
enum { MOST_ROUNDS = 4, DEEPEST_RELAXED_LOOP = 3 };

static tfp_code forget(tfp_value *value, tfp_status *status) {
  value->constant = false;
  value->outer = NULL;
  value->fact.resolve = NULL;
  return fact_describe(&value->fact, value_dtype(value), (tfp_shape){TFP_UNKNOWN_SIZE}, status);
}

static tfp_code forget_outputs(tfp_node *node, tfp_status *status) {
  node->constant = false;
  for (int32_t i = 0; i < node->use.output_count; i++) {
    TRY(forget(node->outputs[i], status));
  }
  return TFP_OK;
}

static tfp_code infer(tfp_node *node, tfp_status *status) {
  struct fact **facts = ir_facts(node);
  if (facts == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = facts_infer(&node->use, facts, facts + node->use.input_count, status);
  free(facts);
  /* An assignment may change a variable's shape, so a plan cannot rely on the declared one. */
  if (code == TFP_OK && node->role == ROLE_VARIABLE) {
    code = fact_describe(&node->outputs[0]->fact, TFP_RESOURCE, (tfp_shape){0}, status);
  }
  return code;
}

static uint64_t bytes_if_known(const tfp_value *value) {
  return value->fact.tensor.view.count > 0 ? tensor_bytes(&value->fact.tensor) : 0;
}

/* A plan keeps its constants, and computes even those of a branch that is never taken. So past an
 * allowance, an op that makes much from little, such as Fill, is left to the run. */
static bool may_fold(const tfp_node *node) {
  enum { WIDEST_CAST = 16, SMALL_RESULT = 1 << 16, ALLOWANCE = 128 << 20 };
  uint64_t given = SMALL_RESULT;
  uint64_t made = 0;
  for (int32_t i = 0; i < node->use.input_count; i++) {
    given += bytes_if_known(node->inputs[i]->value);
  }
  for (int32_t i = 0; i < node->use.output_count; i++) {
    made += bytes_if_known(node->outputs[i]);
  }
  uint64_t *growth = &node->graph->compilation->folded_growth;
  uint64_t added = made / WIDEST_CAST > given ? made : 0;
  if (added > ALLOWANCE - *growth) {
    return false;
  }
  *growth += added;
  return true;
}

static tfp_code find_constants(tfp_node *node, tfp_status *status) {
  node->constant = node->pure;
  for (int32_t i = 0; i < node->use.input_count; i++) {
    node->constant = node->constant && node->inputs[i]->value->constant;
  }
  /* Constants are computed on the host, so an op that only a device has is left to the run. */
  if (node->constant && node->device != node->graph->compilation->options->devices->devices[0]) {
    const tfp_kernel *on_host = NULL;
    TRY(kernel_find(&node->use, HOST_DEVICE_TYPE, &on_host, status));
    node->constant = on_host != NULL;
  }
  node->constant = node->constant && may_fold(node);
  for (int32_t i = 0; i < node->use.output_count; i++) {
    tfp_value *output = node->outputs[i];
    if (node->constant || output->fact.has_value) {
      constant_mark(output);
    }
    /* A constant always has an exact shape. */
    if (node->constant && output->fact.tensor.view.count == TFP_UNKNOWN_SIZE) {
      TRY(constant_resolve(output, status));
    }
  }
  return TFP_OK;
}

tfp_code analyse_op(tfp_node *node, tfp_status *status) {
  status_clear(&node->failure);
  TRY(forget_outputs(node, status));
  tfp_code code = infer(node, &node->failure);
  if (code == TFP_OK) {
    code = find_constants(node, &node->failure);
  }
  if (code != TFP_OK && !failure_is_permanent(code)) {
    return status_copy(status, &node->failure);
  }
  return code == TFP_OK ? TFP_OK : forget_outputs(node, status);
}

/* Gives `to` the shapes that `from` has, but nothing of its value. */
static tfp_code take_shapes(tfp_value *to, const tfp_value *from, tfp_status *status) {
  TRY(forget(to, status));
  TRY(tensor_describe_like(&to->fact.tensor, &from->fact.tensor, status));
  const struct tensor *content = from->fact.content;
  if (content == NULL) {
    return TFP_OK;
  }
  return fact_set_content(&to->fact, content->view.dtype, shape_of(&content->view), status);
}

static tfp_code relax_shape(struct tensor *tensor, const struct tensor *other, bool *changed,
                            tfp_status *status) {
  int64_t dims[TFP_MAX_RANK];
  tfp_shape common = {tensor->view.rank == other->view.rank ? tensor->view.rank : TFP_UNKNOWN_SIZE,
                      dims};
  for (int32_t i = 0; i < common.rank; i++) {
    dims[i] = tensor->view.dims[i] == other->view.dims[i] ? tensor->view.dims[i] : TFP_UNKNOWN_SIZE;
  }
  *changed = *changed || !shape_equal(common, shape_of(&tensor->view));
  return tensor_describe(tensor, tensor->view.dtype, common, status);
}

/* Keeps of `value`'s shapes what holds for `other` too. */
static tfp_code relax(tfp_value *value, const tfp_value *other, bool *changed, tfp_status *status) {
  TRY(relax_shape(&value->fact.tensor, &other->fact.tensor, changed, status));
  struct tensor *content = value->fact.content;
  const struct tensor *other_content = other->fact.content;
  if (content == NULL) {
    return TFP_OK;
  }
  if (other_content != NULL && other_content->view.dtype == content->view.dtype) {
    return relax_shape(content, other_content, changed, status);
  }
  tensor_delete(content);
  value->fact.content = NULL;
  *changed = true;
  return TFP_OK;
}

static tfp_code enter_region(const tfp_node *node, const tfp_graph *region, tfp_status *status) {
  for (int32_t i = 0; i < region->arg_count; i++) {
    tfp_value *input = node->inputs[first_region_input(node) + i]->value;
    TRY(take_shapes(region->args[i], input, status));
    if (input->constant && region_arg_is_fixed(node, i)) {
      region->args[i]->outer = input;
      constant_mark(region->args[i]);
    }
  }
  return TFP_OK;
}

static tfp_code analyse_nodes(const tfp_graph *graph, int32_t loop_depth, tfp_status *status);

static tfp_code analyse_branch(tfp_node *node, int32_t loop_depth, tfp_status *status) {
  for (int32_t r = 0; r < node->region_count; r++) {
    const tfp_graph *region = node->regions[r];
    TRY(enter_region(node, region, status));
    TRY(analyse_nodes(region, loop_depth, status));
    for (int32_t i = 0; i < region->result_count; i++) {
      bool changed = false;
      const tfp_value *result = region->results[i]->value;
      if (r == 0) {
        TRY(take_shapes(node->outputs[i], result, status));
      } else if (!node->outputs_may_be_dead) {
        TRY(relax(node->outputs[i], result, &changed, status));
      }
    }
  }
  return TFP_OK;
}

/* Widens the loop's outputs, which stand for what it carries, to admit the body's results. */
static tfp_code run_round(tfp_node *loop, int32_t loop_depth, bool *changed, tfp_status *status) {
  const tfp_graph *body = loop->regions[LOOP_BODY];
  for (int32_t i = 0, carried = 0; i < body->arg_count; i++) {
    if (!body->args[i]->invariant) {
      TRY(take_shapes(body->args[i], loop->outputs[carried++], status));
    }
  }
  TRY(analyse_nodes(body, loop_depth + 1, status));
  *changed = false;
  for (int32_t i = 0; i < body->result_count; i++) {
    TRY(relax(loop->outputs[i], body->results[i]->value, changed, status));
  }
  return TFP_OK;
}

static tfp_code analyse_loop(tfp_node *loop, int32_t loop_depth, tfp_status *status) {
  const tfp_graph *body = loop->regions[LOOP_BODY];
  const tfp_graph *condition = loop->regions[LOOP_CONDITION];
  TRY(enter_region(loop, body, status));
  for (int32_t i = 0, carried = 0; i < body->arg_count; i++) {
    if (!body->args[i]->invariant) {
      TRY(take_shapes(loop->outputs[carried++], body->args[i], status));
    }
  }
  bool changed = true;
  for (int32_t round = 0; changed; round++) {
    if (round == MOST_ROUNDS || loop_depth >= DEEPEST_RELAXED_LOOP) {
      TRY(forget_outputs(loop, status));
    }
    TRY(run_round(loop, loop_depth, &changed, status));
  }
  TRY(enter_region(loop, condition, status));
  for (int32_t i = 0; i < body->arg_count; i++) {
    if (!body->args[i]->invariant) {
      TRY(take_shapes(condition->args[i], body->args[i], status));
    }
  }
  return analyse_nodes(condition, loop_depth + 1, status);
}

static tfp_code analyse_nodes(const tfp_graph *graph, int32_t loop_depth, tfp_status *status) {
  for (size_t i = 0; i < graph->nodes.count; i++) {
    tfp_node *node = graph->nodes.items[i];
    if (node->removed) {
      continue;
    }
    if (node->role == ROLE_WHILE) {
      TRY(analyse_loop(node, loop_depth, status));
    } else if (node->region_count > 0) {
      TRY(analyse_branch(node, loop_depth, status));
    } else {
      TRY(analyse_op(node, status));
    }
  }
  return TFP_OK;
}

/* A value that a shape function worked out no longer needs its node. */
static tfp_code detach_known_outputs(tfp_node *node, tfp_status *status) {
  for (int32_t i = 0; !node->constant && i < node->use.output_count; i++) {
    tfp_value *output = node->outputs[i];
    if (output->constant) {
      tfp_value *known = NULL;
      TRY(constant_create(output->compilation, &output->fact.tensor, &known, status));
      ir_replace(output, known);
    }
  }
  return TFP_OK;
}

static bool arg_is_needed(const tfp_node *node, int32_t arg) {
  for (int32_t r = 0; r < node->region_count; r++) {
    if (node->regions[r]->args[arg]->use_count > 0) {
      return true;
    }
  }
  return !region_arg_is_fixed(node, arg);
}

static void drop_unused_args(tfp_node *node) {
  struct edge **inputs = node->inputs + first_region_input(node);
  int32_t arg_count = node->regions[0]->arg_count;
  int32_t kept = 0;
  for (int32_t arg = 0; arg < arg_count; arg++) {
    if (!arg_is_needed(node, arg)) {
      ir_unlink(inputs[arg]);
      continue;
    }
    for (int32_t r = 0; r < node->region_count; r++) {
      node->regions[r]->args[kept] = node->regions[r]->args[arg];
    }
    inputs[kept++] = inputs[arg];
  }
  for (int32_t r = 0; r < node->region_count; r++) {
    node->regions[r]->arg_count = kept;
  }
  node->use.input_count = first_region_input(node) + kept;
}

/* Acts on the findings. That has to wait, since a loop's later rounds can undo earlier ones. */
static tfp_code settle(tfp_graph *graph, tfp_status *status) {
  for (size_t i = 0; i < graph->nodes.count; i++) {
    tfp_node *node = graph->nodes.items[i];
    if (node->removed) {
      continue;
    }
    TRY(detach_known_outputs(node, status));
    ir_pass_constants_in(node);
    for (int32_t r = 0; r < node->region_count; r++) {
      TRY(settle(node->regions[r], status));
    }
    if (node->region_count > 0) {
      drop_unused_args(node);
    }
  }
  return ir_sort(graph, status);
}

tfp_code analyse_graph(tfp_graph *graph, tfp_status *status) {
  TRY(analyse_nodes(graph, 0, status));
  return settle(graph, status);
}
