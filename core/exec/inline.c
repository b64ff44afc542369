#include "exec/inline.h"

#include "base/forks.h"
#include "exec/conditions.h"
#include "exec/constants.h"
#include "exec/cycle_loops.h"
#include "exec/inlined_size.h"
#include "exec/placement.h"
#include "exec/references.h"
#include "exec/switches.h"

static tfp_code inline_task(struct scope *scope, struct task *task, tfp_status *status);

static tfp_code check_size_ahead(const struct scope *scope, tfp_status *status) {
  struct library *library = scope->graph->compilation->options->library;
  scope->inlining->has_looked_ahead = true;
  int64_t total = 0;
  for (size_t i = 0; i < scope->order.count; i++) {
    int64_t size = inlined_size_of_node(library, scope->order.items[i]->node);
    if (size < 0) {
      break;
    }
    total += size;
  }
  return check_inlined_size(total, status);
}

/* A reference variable that is a result is read when all of the scope's nodes have ended. */
static tfp_code record_results(struct scope *scope, const struct subgraph *wanted,
                               tfp_status *status) {
  for (int32_t i = 0; i < wanted->fetch_count; i++) {
    if (binding_at(scope, wanted->fetches[i]).variable != NULL) {
      int32_t first = scope->start > 0 ? scope->start : 1;
      return precedence_join(&scope->graph->precedence, first, &scope->node_start, status);
    }
  }
  return TFP_OK;
}

static tfp_code inline_wanted(struct scope *scope, const struct subgraph *wanted,
                              tfp_value ***results, tfp_status *status) {
  TRY(scope_prune(scope, wanted, status));
  TRY(scope->inlining->has_looked_ahead ? TFP_OK : check_size_ahead(scope, status));
  TRY(find_cycles(scope, wanted, status));
  for (size_t i = 0; i < scope->order.count; i++) {
    TRY(inline_task(scope, scope->order.items[i], status));
  }
  bool records = scope->graph->compilation->records_precedence;
  TRY(records ? record_results(scope, wanted, status) : TFP_OK);
  *results = ir_allocate(scope->graph->compilation, wanted->fetch_count, sizeof **results);
  if (*results == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < wanted->fetch_count; i++) {
    TRY(result_at(scope, wanted->fetches[i], false, &(*results)[i], status));
  }
  return TFP_OK;
}

static struct op_use use_of(const struct node *node) {
  return (struct op_use){node->def,         &node->attrs,       node->name,
                         node->input_count, node->output_count, node};
}

/* A function that a node uses, and the values that the node gives it. */
struct callee {
  const struct function_body *body;
  tfp_value *const *args;
  int32_t arg_count;
};

static tfp_code check_args(const struct callee *callee, tfp_status *status) {
  const struct function_body *body = callee->body;
  if (callee->arg_count != body->arg_count) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "function '%s' takes %d arguments, but is given %d",
                body->name, body->arg_count, callee->arg_count);
  }
  for (int32_t i = 0; i < body->arg_count; i++) {
    tfp_dtype expected = body->nodes[i]->output_types[0];
    if (value_dtype(callee->args[i]) != expected) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "argument %d of function '%s' is %s, but is given %s", i, body->name,
                  dtype_name(expected), dtype_name(value_dtype(callee->args[i])));
    }
  }
  return TFP_OK;
}

static tfp_code check_results(const struct function_body *body, const struct node *node,
                              tfp_status *status) {
  if (body->result_count != node->output_count) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "function '%s' has %d results, but node '%s' expects %d", body->name,
                body->result_count, node->name, node->output_count);
  }
  for (int32_t i = 0; i < body->result_count; i++) {
    tfp_dtype actual = body->results[i].node->output_types[body->results[i].index];
    if (actual != node->output_types[i]) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "result %d of function '%s' is %s, but node '%s' expects %s", i, body->name,
                  dtype_name(actual), node->name, dtype_name(node->output_types[i]));
    }
  }
  return TFP_OK;
}

/* `scope` arrives with its graph, device and depth. */
static tfp_code inline_body(struct scope scope, const struct callee *callee, tfp_value ***results,
                            tfp_status *status) {
  const struct function_body *body = callee->body;
  if (scope.depth > MAX_CALL_DEPTH) {
    return FAIL(status, TFP_UNIMPLEMENTED,
                "calls nest more than %d deep at function '%s'; recursion is not supported, so "
                "write it as a loop",
                MAX_CALL_DEPTH, body->name);
  }
  TRY(check_args(callee, status));
  scope.inlining->node_count += call_weight(body) - 1;
  tfp_code code = scope_open(&scope, (size_t)body->node_count, status);
  for (int32_t i = 0; code == TFP_OK && i < body->arg_count; i++) {
    code = scope_bind(&scope, body->nodes[i], 0, (struct binding){callee->args[i], scope.base},
                      status);
  }
  if (code == TFP_OK) {
    struct subgraph wanted = {.fetches = body->results,
                              .fetch_count = body->result_count,
                              .targets = body->control_results,
                              .target_count = body->control_result_count};
    code = inline_wanted(&scope, &wanted, results, status);
  }
  scope_close(&scope);
  return code;
}

static struct scope scope_inside(const struct scope *scope, const struct node *node,
                                 tfp_graph *graph) {
  bool is_call = graph == scope->graph;
  return (struct scope){scope->inlining,
                        graph,
                        device_of(scope, node),
                        scope->depth + 1,
                        .base = is_call ? scope->condition : NULL,
                        .start = is_call ? scope->node_start : 0,
                        .is_confined = scope->is_confined || !node->is_trusted};
}

static tfp_code body_named(const struct scope *scope, const struct node *node,
                           const char *attr_name, int32_t index, const struct function_body **body,
                           tfp_status *status) {
  const tfp_attr *attr = attrs_find(&node->attrs, attr_name);
  const char *name = attr->strings[index].data;
  struct function *function = library_find(scope->graph->compilation->options->library, name);
  if (function == NULL) {
    return FAIL(status, TFP_NOT_FOUND, "node '%s' calls function '%s', which is not in the library",
                node->name, name);
  }
  return function_instantiate(function, attr_function_attrs(attr, index), body, status);
}

static gradient_expander expand_gradient;

void inline_use_expander(gradient_expander expander) {
  expand_gradient = expander;
}

static tfp_code inline_call(struct scope *scope, const struct node *node, tfp_value **inputs,
                            tfp_value ***outputs, tfp_status *status) {
  struct callee callee = {.args = inputs, .arg_count = node->input_count};
  if (node->callee != NULL) {
    TRY(function_instantiate(node->callee, &node->attrs, &callee.body, status));
  } else if (role_of(node->def) == ROLE_GRADIENT) {
    struct op_use use = use_of(node);
    TRY(expand_gradient(scope->graph->compilation->options->library, &use, scope->depth,
                        &callee.body, status));
  } else {
    TRY(body_named(scope, node, "f", 0, &callee.body, status));
  }
  TRY(check_results(callee.body, node, status));
  return inline_body(scope_inside(scope, node, scope->graph), &callee, outputs, status);
}

static tfp_code graph_with_args_of(struct compilation *compilation,
                                   const struct function_body *body, tfp_graph **graph,
                                   tfp_status *status) {
  tfp_dtype *types = ir_allocate(compilation, body->arg_count, sizeof *types);
  if (types == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < body->arg_count; i++) {
    types[i] = body->nodes[i]->output_types[0];
  }
  return ir_graph(compilation, types, body->arg_count, graph, status);
}

/* Makes a graph of its own from `body`. `scope` arrives with its device and depth. */
static tfp_code make_graph(struct compilation *compilation, struct scope scope,
                           const struct function_body *body, tfp_graph **graph,
                           tfp_status *status) {
  TRY(graph_with_args_of(compilation, body, graph, status));
  scope.graph = *graph;
  tfp_value **results = NULL;
  TRY(inline_body(scope, &(struct callee){body, (*graph)->args, body->arg_count}, &results,
                  status));
  return ir_set_results(*graph, results, body->result_count, status);
}

static tfp_code make_region(const struct scope *scope, const struct node *node,
                            const struct callee *callee, tfp_graph **region, tfp_status *status) {
  TRY(check_args(callee, status));
  return make_graph(scope->graph->compilation, scope_inside(scope, node, NULL), callee->body,
                    region, status);
}

static tfp_code add_node(struct scope *scope, const struct node *node, tfp_value **inputs,
                         tfp_node **added, tfp_status *status) {
  struct op_use use = use_of(node);
  return scope_add(scope, &use, device_of(scope, node), inputs, node->output_types, added, status);
}

static tfp_code add_control_node(struct scope *scope, const struct node *node, tfp_value **inputs,
                                 int32_t region_count, tfp_node **added, tfp_status *status) {
  TRY(add_node(scope, node, inputs, added, status));
  return ir_add_regions(*added, region_count, status);
}

static tfp_code inline_branch(struct scope *scope, const struct node *node, tfp_value **inputs,
                              tfp_value ***outputs, tfp_status *status) {
  static const char *const if_branches[] = {"then_branch", "else_branch"};
  bool is_if = role_of(node->def) == ROLE_IF;
  int32_t count =
      is_if ? (int32_t)COUNT_OF(if_branches) : attrs_find(&node->attrs, "branches")->count;
  tfp_node *branch = NULL;
  TRY(add_control_node(scope, node, inputs, count, &branch, status));
  for (int32_t i = 0; i < count; i++) {
    struct callee callee = {.args = inputs + 1, .arg_count = node->input_count - 1};
    TRY(body_named(scope, node, is_if ? if_branches[i] : "branches", is_if ? 0 : i, &callee.body,
                   status));
    TRY(check_results(callee.body, node, status));
    TRY(make_region(scope, node, &callee, &branch->regions[i], status));
  }
  ir_inherit_effects(branch);
  *outputs = branch->outputs;
  return TFP_OK;
}

static tfp_code inline_loop(struct scope *scope, const struct node *node, tfp_value **inputs,
                            tfp_value ***outputs, tfp_status *status) {
  tfp_node *loop = NULL;
  TRY(add_control_node(scope, node, inputs, LOOP_REGIONS, &loop, status));
  struct callee callee = {.args = inputs, .arg_count = node->input_count};
  TRY(body_named(scope, node, "cond", 0, &callee.body, status));
  if (callee.body->result_count != 1) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the condition of loop '%s' has %d results, not 1",
                node->name, callee.body->result_count);
  }
  TRY(make_region(scope, node, &callee, &loop->regions[LOOP_CONDITION], status));
  TRY(body_named(scope, node, "body", 0, &callee.body, status));
  TRY(check_results(callee.body, node, status));
  TRY(make_region(scope, node, &callee, &loop->regions[LOOP_BODY], status));
  ir_inherit_effects(loop);
  return ir_separate_invariants(loop, outputs, status);
}

static tfp_code inline_snapshot(struct scope *scope, const struct node *node, tfp_value **inputs,
                                tfp_value ***outputs, tfp_status *status) {
  (void)scope;
  (void)node;
  (void)status;
  *outputs = inputs;
  return TFP_OK;
}

static tfp_code inline_kernel(struct scope *scope, const struct node *node, tfp_value **inputs,
                              tfp_value ***outputs, tfp_status *status) {
  tfp_node *added = NULL;
  TRY(add_node(scope, node, inputs, &added, status));
  *outputs = added->outputs;
  return TFP_OK;
}

static tfp_code output_constant(struct scope *scope, const struct node *node,
                                const struct tensor *tensor, tfp_value ***outputs,
                                tfp_status *status) {
  *outputs = ir_allocate(scope->graph->compilation, 1, sizeof **outputs);
  if (*outputs == NULL) {
    return status_no_memory(status);
  }
  TRY(constant_create(scope->graph->compilation, tensor, *outputs, status));
  (**outputs)->source = node;
  return TFP_OK;
}

static tfp_code inline_constant(struct scope *scope, const struct node *node, tfp_value **inputs,
                                tfp_value ***outputs, tfp_status *status) {
  const tfp_tensor *value = attrs_find(&node->attrs, "value")->tensors[0];
  if (value->dtype != node->output_types[0]) {
    /* Its shape function reports that. */
    return inline_kernel(scope, node, inputs, outputs, status);
  }
  return output_constant(scope, node, tensor_of(value), outputs, status);
}

/* A named variable is the same in every run, so its handle is a constant. */
static tfp_code inline_variable(struct scope *scope, const struct node *node, tfp_value **inputs,
                                tfp_value ***outputs, tfp_status *status) {
  if (node_role(node) == ROLE_VARIABLE && variable_is_anonymous(&node->attrs)) {
    return inline_kernel(scope, node, inputs, outputs, status);
  }
  const struct plan_options *options = scope->graph->compilation->options;
  struct op_use use = use_of(node);
  const char *wish = device_of(scope, node);
  if (options->variable_device != NULL && wish == options->device) {
    wish = options->variable_device;
  }
  tfp_device *device = NULL;
  TRY(device_for(options, &use, wish, scope->depth > 0 || options->soft_placement, &device,
                 status));
  struct tensor handle = {0};
  tfp_code code = variable_handle(&use, device, options->environment->resources, &handle, status);
  if (code == TFP_OK) {
    code = output_constant(scope, node, &handle, outputs, status);
  }
  tensor_clear(&handle);
  return code;
}

static tfp_code inline_temporary(struct scope *scope, const struct node *node, tfp_value **inputs,
                                 tfp_value ***outputs, tfp_status *status) {
  struct op_use use = use_of(node);
  tfp_node *added = NULL;
  TRY(op_def_find("_NewVariable", &use.def, status));
  TRY(scope_add(scope, &use, "", inputs, &(tfp_dtype){TFP_RESOURCE}, &added, status));
  *outputs = added->outputs;
  return TFP_OK;
}

typedef tfp_code (*inliner)(struct scope *scope, const struct node *node, tfp_value **inputs,
                            tfp_value ***outputs, tfp_status *status);

/* Any other role is a kernel's. */
static const inliner inliners[ROLE_COUNT] = {
    [ROLE_CONSTANT] = inline_constant,  [ROLE_SNAPSHOT] = inline_snapshot,
    [ROLE_LOOP_TEST] = inline_snapshot, [ROLE_CALL] = inline_call,
    [ROLE_IF] = inline_branch,          [ROLE_CASE] = inline_branch,
    [ROLE_WHILE] = inline_loop,         [ROLE_VARIABLE] = inline_variable,
    [ROLE_REFERENCE] = inline_variable, [ROLE_TEMPORARY] = inline_temporary,
    [ROLE_GRADIENT] = inline_call,
};

static tfp_code inline_on_values(struct scope *scope, const struct node *node, tfp_status *status) {
  enum role role = node_role(node);
  tfp_value **inputs = NULL;
  tfp_value **outputs = NULL;
  TRY(read_inputs(scope, node, &inputs, status));
  TRY((inliners[role] != NULL ? inliners[role] : inline_kernel)(scope, node, inputs, &outputs,
                                                                status));
  const struct node *variable = role == ROLE_REFERENCE || role == ROLE_TEMPORARY ? node : NULL;
  for (int32_t i = 0; i < node->output_count; i++) {
    TRY(scope_bind(scope, node, i, (struct binding){outputs[i], scope->condition, variable},
                   status));
  }
  return TFP_OK;
}

/* Each of these binds the node's outputs itself. */
static tfp_code (*const binders[ROLE_COUNT])(struct scope *, const struct node *, tfp_status *) = {
    [ROLE_IDENTITY] = pass_inputs_on, [ROLE_ENTER] = pass_inputs_on,
    [ROLE_EXIT] = pass_inputs_on,     [ROLE_NEXT_ITERATION] = pass_inputs_on,
    [ROLE_TRIGGER] = pass_inputs_on,  [ROLE_SWITCH] = inline_switch,
};

/* A node is alive when all of its inputs and control inputs are. */
static tfp_code gather_conditions(struct scope *scope, const struct node *node,
                                  tfp_status *status) {
  for (int32_t i = 0; i < node->input_count; i++) {
    TRY(condition_and(scope, &scope->condition, binding_at(scope, node->inputs[i]).condition,
                      status));
  }
  for (int32_t i = 0; i < node->control_count; i++) {
    TRY(condition_and(scope, &scope->condition, task_of(scope, node->controls[i])->condition,
                      status));
  }
  return TFP_OK;
}

static tfp_code bind_dead(struct scope *scope, const struct node *node, tfp_status *status) {
  for (int32_t i = 0; i < node->output_count; i++) {
    struct binding dead = {NULL, condition_never};
    TRY(constant_dead(scope->graph->compilation, node->output_types[i], &dead.value, status));
    TRY(scope_bind(scope, node, i, dead, status));
  }
  return TFP_OK;
}

static tfp_code inline_node(struct scope *scope, const struct node *node, tfp_status *status) {
  enum role role = node_role(node);
  scope->condition = scope->base;
  if (role == ROLE_MERGE) {
    TRY(inline_merge(scope, node, status));
  } else if (role != ROLE_TRIGGER) {
    TRY(gather_conditions(scope, node, status));
  }
  task_of(scope, node)->condition = scope->condition;
  if (scope->condition == condition_never) {
    return bind_dead(scope, node, status);
  }
  if (role == ROLE_MERGE) {
    return TFP_OK;
  }
  if ((node->def->flags & TFP_OP_TAKES_VARIABLES) != 0) {
    return inline_variable_user(scope, node, status);
  }
  return (binders[role] != NULL ? binders[role] : inline_on_values)(scope, node, status);
}

static tfp_code record_start(struct scope *scope, const struct node *node, tfp_status *status) {
  struct precedence *precedence = &scope->graph->precedence;
  int32_t start = scope->node_start = ++precedence->event_count;
  TRY(precedence_add(precedence, scope->start, start, status));
  for (int32_t i = 0; i < node->input_count; i++) {
    TRY(precedence_add(precedence, task_of(scope, node->inputs[i].node)->end, start, status));
  }
  for (int32_t i = 0; i < node->control_count; i++) {
    TRY(precedence_add(precedence, task_of(scope, node->controls[i])->end, start, status));
  }
  return TFP_OK;
}

/* A call ends when all of its body has. Any other node is a single event. */
static tfp_code record_end(struct scope *scope, int32_t *end, tfp_status *status) {
  struct precedence *precedence = &scope->graph->precedence;
  *end = scope->node_start;
  return *end == precedence->event_count ? TFP_OK : precedence_join(precedence, *end, end, status);
}

static tfp_code inline_task(struct scope *scope, struct task *task, tfp_status *status) {
  if (task->cycle != NULL) {
    return inline_cycle(scope, task->cycle, inline_task, status);
  }
  bool records = scope->graph->compilation->records_precedence;
  TRY(records ? record_start(scope, task->node, status) : TFP_OK);
  TRY(inline_node(scope, task->node, status));
  return records ? record_end(scope, &task->end, status) : TFP_OK;
}

/* A back edge can lead to any node of the graph, whatever its id. */
static size_t id_limit(const struct subgraph *subgraph) {
  const struct node *any =
      subgraph->fetch_count > 0 ? subgraph->fetches[0].node : subgraph->targets[0];
  mutex_lock(&any->graph->lock);
  size_t count = any->graph->nodes.count;
  mutex_unlock(&any->graph->lock);
  return count;
}

static tfp_code bind_feeds(struct scope *scope, const struct subgraph *subgraph,
                           tfp_status *status) {
  for (int32_t i = 0; i < subgraph->feed_count; i++) {
    struct port feed = subgraph->feeds[i];
    if (binding_at(scope, feed).value != NULL) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "'%s:%d' is fed more than once", feed.node->name,
                  feed.index);
    }
    TRY(scope_bind(scope, feed.node, feed.index, (struct binding){scope->graph->args[i]}, status));
  }
  return TFP_OK;
}

/* Running a node for its own sake can only show that it fails, but that much is asked for. */
static void keep_targets(const struct scope *scope, const struct subgraph *subgraph) {
  for (int32_t i = 0; i < subgraph->target_count; i++) {
    struct node *target = subgraph->targets[i];
    const tfp_value *output =
        target->output_count == 0 ? NULL : binding_at(scope, (struct port){target, 0}).value;
    if (output != NULL && output->producer != NULL) {
      output->producer->has_effects = true;
      output->producer->pure = false;
    }
  }
}

static tfp_code fill_subgraph(struct scope *scope, const struct subgraph *subgraph,
                              tfp_status *status) {
  TRY(scope_open(scope, id_limit(subgraph), status));
  TRY(bind_feeds(scope, subgraph, status));
  for (int32_t i = 0; i < subgraph->finished_count; i++) {
    task_of(scope, subgraph->finished[i])->has_run = true;
  }
  tfp_value **results = NULL;
  TRY(inline_wanted(scope, subgraph, &results, status));
  keep_targets(scope, subgraph);
  return ir_set_results(scope->graph, results, subgraph->fetch_count, status);
}

tfp_code inline_subgraph(struct compilation *compilation, const struct subgraph *subgraph,
                         tfp_graph **graph, tfp_status *status) {
  tfp_dtype *types = ir_allocate(compilation, subgraph->feed_count, sizeof *types);
  if (types == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < subgraph->feed_count; i++) {
    types[i] = subgraph->feeds[i].node->output_types[subgraph->feeds[i].index];
  }
  TRY(ir_graph(compilation, types, subgraph->feed_count, graph, status));
  struct inlining inlining = {0};
  struct scope scope = {&inlining, *graph, compilation->options->device};
  tfp_code code = fill_subgraph(&scope, subgraph, status);
  scope_close(&scope);
  map_free(&inlining.conditions);
  return code;
}

tfp_code inline_function(struct compilation *compilation, const struct function_body *body,
                         tfp_graph **graph, tfp_status *status) {
  struct inlining inlining = {0};
  struct scope scope = {&inlining, NULL, compilation->options->device, 1};
  tfp_code code = make_graph(compilation, scope, body, graph, status);
  map_free(&inlining.conditions);
  return code;
}
