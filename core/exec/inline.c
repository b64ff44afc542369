#include "exec/inline.h"

#include "exec/constants.h"
#include "exec/placement.h"

#include <stdlib.h>
#include <string.h>

/* The nodes of one graph or of one call of a function, and the values that they have become. */
struct scope {
  tfp_graph *graph;
  const char *device; /* for the nodes that name none */
  int32_t depth;
  int64_t *inlined_count;
  /* While precedence is recorded: the events at which the scope and its latest node start, and by
   * node id those at which nodes end. */
  int32_t start;
  int32_t node_start;
  int32_t *ends;
  /* By node id. A node's array exists from when it is fed or inlined. */
  tfp_value ***outputs;
  bool *needed;
  ARRAY_OF(const struct node *) order;
};

static tfp_code scope_open(struct scope *scope, size_t id_limit, tfp_status *status) {
  scope->outputs = calloc(id_limit + 1, sizeof *scope->outputs);
  scope->needed = calloc(id_limit + 1, sizeof *scope->needed);
  if (scope->graph->compilation->records_precedence) {
    scope->ends = calloc(id_limit + 1, sizeof *scope->ends);
    if (scope->ends == NULL) {
      return status_no_memory(status);
    }
  }
  return scope->outputs == NULL || scope->needed == NULL ? status_no_memory(status) : TFP_OK;
}

static void scope_close(struct scope *scope) {
  free(scope->outputs);
  free(scope->needed);
  free(scope->ends);
  free(scope->order.items);
}

static tfp_value *value_at(const struct scope *scope, struct port port) {
  tfp_value **outputs = scope->outputs[port.node->id];
  return outputs == NULL ? NULL : outputs[port.index];
}

/* A port keeps the first value that it gets, so a feed outranks what its node computes. */
static tfp_code bind(struct scope *scope, const struct node *node, int32_t index, tfp_value *value,
                     tfp_status *status) {
  tfp_value ***outputs = &scope->outputs[node->id];
  if (*outputs == NULL) {
    *outputs = ir_allocate(scope->graph->compilation, node->output_count, sizeof **outputs);
  }
  if (*outputs == NULL) {
    return status_no_memory(status);
  }
  if ((*outputs)[index] == NULL) {
    (*outputs)[index] = value;
  }
  return TFP_OK;
}

static tfp_code need_node(struct scope *scope, const struct node *node, tfp_status *status) {
  if (node->def == NULL || scope->needed[node->id]) {
    return TFP_OK;
  }
  scope->needed[node->id] = true;
  return ARRAY_PUSH(&scope->order, node) ? TFP_OK : status_no_memory(status);
}

static tfp_code need_ports(struct scope *scope, const struct port *ports, int32_t count,
                           tfp_status *status) {
  for (int32_t i = 0; i < count; i++) {
    if (value_at(scope, ports[i]) == NULL) {
      TRY(need_node(scope, ports[i].node, status));
    }
  }
  return TFP_OK;
}

static tfp_code need_nodes(struct scope *scope, struct node *const *nodes, int32_t count,
                           tfp_status *status) {
  for (int32_t i = 0; i < count; i++) {
    TRY(need_node(scope, nodes[i], status));
  }
  return TFP_OK;
}

static int by_id(const void *a, const void *b) {
  return (*(const struct node *const *)a)->id - (*(const struct node *const *)b)->id;
}

/* Fills `order` with all that the ports and nodes depend on. */
static tfp_code prune(struct scope *scope, const struct subgraph *wanted, tfp_status *status) {
  TRY(need_ports(scope, wanted->fetches, wanted->fetch_count, status));
  TRY(need_nodes(scope, wanted->targets, wanted->target_count, status));
  for (size_t i = 0; i < scope->order.count; i++) {
    const struct node *node = scope->order.items[i];
    TRY(need_ports(scope, node->inputs, node->input_count, status));
    TRY(need_nodes(scope, node->controls, node->control_count, status));
  }
  if (scope->order.count > 1) {
    qsort(scope->order.items, scope->order.count, sizeof *scope->order.items, by_id);
  }
  *scope->inlined_count += (int64_t)scope->order.count + 1;
  if (*scope->inlined_count > MAX_INLINED_NODES) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED,
                "with its functions inlined, the graph has more than %d nodes", MAX_INLINED_NODES);
  }
  return TFP_OK;
}

static tfp_code values_at(const struct scope *scope, const struct port *ports, int32_t count,
                          tfp_value ***values, tfp_status *status) {
  *values = ir_allocate(scope->graph->compilation, count, sizeof **values);
  if (*values == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < count; i++) {
    (*values)[i] = value_at(scope, ports[i]);
  }
  return TFP_OK;
}

static tfp_code inline_node(struct scope *scope, const struct node *node, tfp_status *status);

static tfp_code inline_wanted(struct scope *scope, const struct subgraph *wanted,
                              tfp_value ***results, tfp_status *status) {
  TRY(prune(scope, wanted, status));
  for (size_t i = 0; i < scope->order.count; i++) {
    TRY(inline_node(scope, scope->order.items[i], status));
  }
  return values_at(scope, wanted->fetches, wanted->fetch_count, results, status);
}

static const char *device_of(const struct scope *scope, const struct node *node) {
  return node->device[0] == '\0' ? scope->device : node->device;
}

static struct op_use use_of(const struct node *node) {
  return (struct op_use){node->def, &node->attrs, node->name, node->input_count,
                         node->output_count};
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
  tfp_code code = scope_open(&scope, (size_t)body->node_count, status);
  for (int32_t i = 0; code == TFP_OK && i < body->arg_count; i++) {
    code = bind(&scope, body->nodes[i], 0, callee->args[i], status);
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
  int32_t start = graph == scope->graph ? scope->node_start : 0;
  return (struct scope){graph, device_of(scope, node), scope->depth + 1, scope->inlined_count,
                        start};
}

static tfp_code body_named(const struct scope *scope, const struct node *node,
                           const char *attr_name, int32_t index, const struct function_body **body,
                           tfp_status *status) {
  const struct attr *attr = (const struct attr *)attrs_find(&node->attrs, attr_name);
  const char *name = attr->view.strings[index].data;
  struct function *function = library_find(scope->graph->compilation->options->library, name);
  if (function == NULL) {
    return FAIL(status, TFP_NOT_FOUND, "node '%s' calls function '%s', which is not in the library",
                node->name, name);
  }
  const tfp_attrs *attrs = attr->function_attrs == NULL ? NULL : attr->function_attrs[index];
  return function_instantiate(function, attrs, body, status);
}

static tfp_code inline_call(struct scope *scope, const struct node *node, tfp_value **inputs,
                            tfp_value ***outputs, tfp_status *status) {
  struct callee callee = {.args = inputs, .arg_count = node->input_count};
  if (node->callee != NULL) {
    TRY(function_instantiate(node->callee, &node->attrs, &callee.body, status));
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
  TRY(ir_node(scope->graph, &use, inputs, node->output_types, added, status));
  (*added)->requested_device = device_of(scope, node);
  (*added)->event = (*added)->pure ? 0 : scope->node_start;
  /* As in TensorFlow, the devices that an exported function names are only wishes. */
  (*added)->soft_placement = scope->depth > 0 || scope->graph->compilation->options->soft_placement;
  return TFP_OK;
}

static tfp_code add_control_node(struct scope *scope, const struct node *node, tfp_value **inputs,
                                 int32_t region_count, tfp_node **added, tfp_status *status) {
  TRY(add_node(scope, node, inputs, added, status));
  (*added)->regions = ir_allocate(scope->graph->compilation, region_count, sizeof(tfp_graph *));
  (*added)->region_count = region_count;
  return (*added)->regions == NULL ? status_no_memory(status) : TFP_OK;
}

static void inherit_effects(tfp_node *node) {
  node->has_effects = false;
  for (int32_t i = 0; i < node->region_count; i++) {
    const tfp_graph *region = node->regions[i];
    for (size_t j = 0; j < region->nodes.count; j++) {
      node->has_effects = node->has_effects || region->nodes.items[j]->has_effects;
    }
  }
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
  inherit_effects(branch);
  *outputs = branch->outputs;
  return TFP_OK;
}

/* A variable that the body only passes on is no result of the loop: its users get the input. */
static tfp_code separate_invariants(tfp_node *loop, tfp_value **inputs, tfp_value ***outputs,
                                    tfp_status *status) {
  tfp_graph *body = loop->regions[LOOP_BODY];
  *outputs = ir_allocate(body->compilation, body->arg_count, sizeof **outputs);
  if (*outputs == NULL) {
    return status_no_memory(status);
  }
  int32_t carried = 0;
  for (int32_t i = 0; i < body->arg_count; i++) {
    if (body->results[i]->value == body->args[i]) {
      ir_unlink(body->results[i]);
      body->args[i]->invariant = true;
      (*outputs)[i] = inputs[i];
    } else {
      (*outputs)[i] = loop->outputs[i];
      loop->outputs[carried] = loop->outputs[i];
      body->results[carried++] = body->results[i];
    }
  }
  body->result_count = carried;
  loop->use.output_count = carried;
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
  inherit_effects(loop);
  return separate_invariants(loop, inputs, outputs, status);
}

static tfp_code inline_identity(struct scope *scope, const struct node *node, tfp_value **inputs,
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

static tfp_code output_constant(struct scope *scope, const struct tensor *tensor,
                                tfp_value ***outputs, tfp_status *status) {
  *outputs = ir_allocate(scope->graph->compilation, 1, sizeof **outputs);
  if (*outputs == NULL) {
    return status_no_memory(status);
  }
  return constant_create(scope->graph->compilation, tensor, *outputs, status);
}

static tfp_code inline_constant(struct scope *scope, const struct node *node, tfp_value **inputs,
                                tfp_value ***outputs, tfp_status *status) {
  const tfp_tensor *value = attrs_find(&node->attrs, "value")->tensors[0];
  if (value->dtype != node->output_types[0]) {
    /* Its shape function reports that. */
    return inline_kernel(scope, node, inputs, outputs, status);
  }
  return output_constant(scope, tensor_of(value), outputs, status);
}

/* A named variable is the same in every run, so its handle is a constant. */
static tfp_code inline_variable(struct scope *scope, const struct node *node, tfp_value **inputs,
                                tfp_value ***outputs, tfp_status *status) {
  if (variable_is_anonymous(&node->attrs)) {
    return inline_kernel(scope, node, inputs, outputs, status);
  }
  const struct plan_options *options = scope->graph->compilation->options;
  struct op_use use = use_of(node);
  tfp_device *device = NULL;
  TRY(device_for(options, &use, device_of(scope, node), scope->depth > 0 || options->soft_placement,
                 &device, status));
  struct tensor handle = {0};
  tfp_code code = variable_handle(&use, device, options->environment->resources, &handle, status);
  if (code == TFP_OK) {
    code = output_constant(scope, &handle, outputs, status);
  }
  tensor_clear(&handle);
  return code;
}

typedef tfp_code (*inliner)(struct scope *scope, const struct node *node, tfp_value **inputs,
                            tfp_value ***outputs, tfp_status *status);

static const inliner inliners[ROLE_COUNT] = {
    [ROLE_KERNEL] = inline_kernel,      [ROLE_CONSTANT] = inline_constant,
    [ROLE_PLACEHOLDER] = inline_kernel, [ROLE_IDENTITY] = inline_identity,
    [ROLE_CALL] = inline_call,          [ROLE_IF] = inline_branch,
    [ROLE_CASE] = inline_branch,        [ROLE_WHILE] = inline_loop,
    [ROLE_VARIABLE] = inline_variable,  [ROLE_READ] = inline_kernel,
    [ROLE_ASSIGN] = inline_kernel,      [ROLE_RESOURCE] = inline_kernel,
};

static tfp_code record_start(struct scope *scope, const struct node *node, tfp_status *status) {
  struct precedence *precedence = &scope->graph->precedence;
  int32_t start = scope->node_start = ++precedence->event_count;
  TRY(precedence_add(precedence, scope->start, start, status));
  for (int32_t i = 0; i < node->input_count; i++) {
    TRY(precedence_add(precedence, scope->ends[node->inputs[i].node->id], start, status));
  }
  for (int32_t i = 0; i < node->control_count; i++) {
    TRY(precedence_add(precedence, scope->ends[node->controls[i]->id], start, status));
  }
  return TFP_OK;
}

/* A call ends when all of its body has. Any other node is a single event. */
static tfp_code record_end(struct scope *scope, const struct node *node, tfp_status *status) {
  struct precedence *precedence = &scope->graph->precedence;
  int32_t *end = &scope->ends[node->id];
  *end = scope->node_start;
  return *end == precedence->event_count ? TFP_OK : precedence_join(precedence, *end, end, status);
}

static tfp_code inline_node(struct scope *scope, const struct node *node, tfp_status *status) {
  if (scope->ends != NULL) {
    TRY(record_start(scope, node, status));
  }
  tfp_value **inputs = NULL;
  TRY(values_at(scope, node->inputs, node->input_count, &inputs, status));
  tfp_value **outputs = NULL;
  enum role role = node->callee != NULL ? ROLE_CALL : role_of(node->def);
  TRY(inliners[role](scope, node, inputs, &outputs, status));
  for (int32_t i = 0; i < node->output_count; i++) {
    TRY(bind(scope, node, i, outputs[i], status));
  }
  return scope->ends == NULL ? TFP_OK : record_end(scope, node, status);
}

static size_t id_limit(const struct subgraph *subgraph) {
  int32_t highest = 0;
  for (int32_t i = 0; i < subgraph->feed_count; i++) {
    highest = subgraph->feeds[i].node->id > highest ? subgraph->feeds[i].node->id : highest;
  }
  for (int32_t i = 0; i < subgraph->fetch_count; i++) {
    highest = subgraph->fetches[i].node->id > highest ? subgraph->fetches[i].node->id : highest;
  }
  for (int32_t i = 0; i < subgraph->target_count; i++) {
    highest = subgraph->targets[i]->id > highest ? subgraph->targets[i]->id : highest;
  }
  return (size_t)highest + 1;
}

static tfp_code bind_feeds(struct scope *scope, const struct subgraph *subgraph,
                           tfp_status *status) {
  for (int32_t i = 0; i < subgraph->feed_count; i++) {
    struct port feed = subgraph->feeds[i];
    if (value_at(scope, feed) != NULL) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "'%s:%d' is fed more than once", feed.node->name,
                  feed.index);
    }
    TRY(bind(scope, feed.node, feed.index, scope->graph->args[i], status));
  }
  return TFP_OK;
}

/* Running a node for its own sake can only show that it fails, but that much is asked for. */
static void keep_targets(const struct scope *scope, const struct subgraph *subgraph) {
  for (int32_t i = 0; i < subgraph->target_count; i++) {
    struct node *target = subgraph->targets[i];
    const tfp_value *output =
        target->output_count == 0 ? NULL : value_at(scope, (struct port){target, 0});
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
  int64_t inlined_count = 0;
  struct scope scope = {*graph, compilation->options->device, 0, &inlined_count};
  tfp_code code = fill_subgraph(&scope, subgraph, status);
  scope_close(&scope);
  return code;
}

tfp_code inline_function(struct compilation *compilation, const struct function_body *body,
                         tfp_graph **graph, tfp_status *status) {
  int64_t inlined_count = 0;
  struct scope scope = {NULL, compilation->options->device, 1, &inlined_count};
  return make_graph(compilation, scope, body, graph, status);
}
