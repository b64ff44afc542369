/* tfp_graph_services. include/tf_plugin/fusion.h has the contract. */
#include "exec/analysis.h"
#include "exec/constants.h"
#include "exec/fusion.h"
#include "op/kernel.h"
#include "op/request.h"

static const char *node_op(const tfp_node *node) {
  return node->use.def->name;
}

static const tfp_attrs *node_attrs(const tfp_node *node) {
  return node->use.attrs;
}

static int32_t input_count(const tfp_node *node) {
  return node->use.input_count;
}

static tfp_value *input(const tfp_node *node, int32_t index) {
  return node->inputs[index]->value;
}

static int32_t output_count(const tfp_node *node) {
  return node->use.output_count;
}

static tfp_value *output(const tfp_node *node, int32_t index) {
  return node->outputs[index];
}

static tfp_node *producer(const tfp_graph *graph, const tfp_value *value) {
  return fusion_can_see(graph, value->producer) ? value->producer : NULL;
}

static int32_t consumers(const tfp_graph *graph, const tfp_value *value, tfp_node **users,
                         int32_t capacity) {
  const struct edge *edge = value->uses;
  for (int32_t i = 0; i < capacity && edge != NULL; i++, edge = edge->next) {
    users[i] = fusion_can_see(graph, edge->user) ? edge->user : NULL;
  }
  return value->use_count;
}

static const tfp_tensor *describe(const tfp_value *value) {
  return &value->fact.tensor.view;
}

static int32_t is_constant(const tfp_value *value) {
  return value->constant;
}

/* A failure comes up again, and is reported, when a kernel needs the value. */
static const tfp_tensor *constant(tfp_graph *graph, tfp_value *value) {
  (void)graph;
  tfp_status ignored = {0};
  bool known = value->constant && constant_resolve(value, &ignored) == TFP_OK;
  status_clear(&ignored);
  return known ? describe(value) : NULL;
}

static tfp_code add_constant(tfp_graph *graph, const tfp_tensor *tensor, tfp_value **value,
                             tfp_status *status) {
  return constant_create(graph->compilation, tensor_of(tensor), value, status);
}

static tfp_code build_attrs(struct compilation *compilation, const tfp_node_request *request,
                            const struct op_def *def, tfp_attrs *attrs, tfp_status *status) {
  tfp_dtype *types = ir_allocate(compilation, request->input_count, sizeof *types);
  if (types == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < request->input_count; i++) {
    types[i] = value_dtype(request->inputs[i]);
  }
  for (int32_t i = 0; i < request->attr_count; i++) {
    TRY(attrs_set(attrs, request->attrs[i], status));
  }
  return attrs_settle_for_inputs(attrs, def, (struct port_types){request->input_count, types},
                                 request->origin->use.attrs, status);
}

static tfp_code check_alive(const tfp_value *value, tfp_status *status) {
  if (value->producer != NULL && value->producer->removed && !value->fact.has_value) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "node '%s' has been dropped; add before you replace",
                value->producer->use.name);
  }
  return TFP_OK;
}

static tfp_code build_node(tfp_graph *graph, const tfp_node_request *request, bool stateful,
                           tfp_node **added, tfp_status *status) {
  struct compilation *compilation = graph->compilation;
  struct op_use use = {.name = request->origin->use.name, .input_count = request->input_count};
  TRY(op_def_find(request->op, &use.def, status));
  if (((use.def->flags & TFP_OP_STATEFUL) != 0) != stateful || role_of(use.def) != ROLE_KERNEL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "it is %sstateful or one of the core's own",
                stateful ? "not " : "");
  }
  for (int32_t i = 0; i < request->input_count; i++) {
    TRY(check_alive(request->inputs[i], status));
  }
  tfp_attrs *attrs = NULL;
  TRY(plan_new_attrs(compilation->plan, &attrs, status));
  TRY(build_attrs(compilation, request, use.def, attrs, status));
  struct port_types outputs;
  TRY(port_types_of(use.def->outputs, use.def->output_count, attrs, &compilation->arena, &outputs,
                    status));
  use.attrs = attrs;
  use.is_trusted = request->origin->use.is_trusted;
  use.output_count = outputs.count;
  const tfp_kernel *kernel = NULL;
  TRY(kernel_find(&use, graph->fusing_for, &kernel, status));
  if (kernel == NULL) {
    return kernel_explain_absence(&use, graph->fusing_for, status);
  }
  if (stateful && kernel_waits(kernel)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "its kernel waits");
  }
  TRY(ir_node(graph, &use, request->inputs, outputs.types, added, status));
  (*added)->device = request->origin->device;
  (*added)->kernel = kernel;
  (*added)->position = FUSION_NO_POSITION;
  return analyse_op(*added, status);
}

static tfp_code add_node(tfp_graph *graph, const tfp_node_request *request, tfp_node **added,
                         tfp_status *status) {
  tfp_code code = build_node(graph, request, false, added, status);
  if (code != TFP_OK) {
    status_add_context(status, "cannot add a %s node", request->op);
  }
  return code;
}

static tfp_code replace(tfp_graph *graph, tfp_value *old_value, tfp_value *new_value,
                        tfp_status *status) {
  (void)graph;
  const tfp_tensor *old_view = describe(old_value);
  const tfp_tensor *new_view = describe(new_value);
  if (old_view->dtype != new_view->dtype ||
      !shape_compatible(shape_of(old_view), shape_of(new_view))) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%s %s cannot replace %s %s",
                dtype_name(new_view->dtype), shape_text(shape_of(new_view)).text,
                dtype_name(old_view->dtype), shape_text(shape_of(old_view)).text);
  }
  if (old_value->constant) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a constant cannot be replaced");
  }
  TRY(check_alive(new_value, status));
  ir_replace(old_value, new_value);
  return TFP_OK;
}

static tfp_node *next_stateful(const tfp_graph *graph, const tfp_node *node) {
  if (!graph->fusing_state || node->position == FUSION_NO_POSITION) {
    return NULL;
  }
  for (size_t i = node->position + 1; i < graph->nodes.count; i++) {
    tfp_node *next = graph->nodes.items[i];
    if (next->position == FUSION_NO_POSITION) {
      break;
    }
    if (!next->pure && (!next->removed || next->successor != NULL)) {
      return fusion_can_see(graph, next) ? next : NULL;
    }
  }
  return NULL;
}

static bool can_merge(const tfp_graph *graph, tfp_node *const *nodes, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    if (!fusion_can_see(graph, nodes[i]) || nodes[i]->pure || nodes[i]->use.output_count != 0 ||
        (i > 0 && nodes[i - 1]->position >= nodes[i]->position)) {
      return false;
    }
  }
  return count > 0;
}

static tfp_code merge_stateful(tfp_graph *graph, tfp_node *const *nodes, int32_t count,
                               const tfp_node_request *request, tfp_status *status) {
  if (!can_merge(graph, nodes, count)) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "only stateful nodes without outputs can merge, in the order in which they run");
  }
  tfp_code code = build_node(graph, request, true, &nodes[count - 1]->successor, status);
  if (code != TFP_OK) {
    status_add_context(status, "cannot add a %s node", request->op);
    return code;
  }
  for (int32_t i = 0; i < count; i++) {
    ir_remove(nodes[i]);
  }
  return TFP_OK;
}

static tfp_graph *loop_region(const tfp_graph *graph, const tfp_node *loop, tfp_loop_part part) {
  tfp_graph *region = loop->regions[part == TFP_LOOP_BODY ? LOOP_BODY : LOOP_CONDITION];
  region->fusing_for = graph->fusing_for;
  return region;
}

static tfp_value *region_argument(const tfp_graph *region, int32_t index) {
  return region->args[index];
}

/* Only a body's arguments are marked invariant. */
static tfp_value *region_result(const tfp_graph *region, int32_t index) {
  int32_t carried = index;
  for (int32_t i = 0; i < index; i++) {
    carried -= region->args[i]->invariant;
  }
  bool is_fixed = index < region->arg_count && region->args[index]->invariant;
  return is_fixed ? NULL : region->results[carried]->value;
}

const tfp_graph_services graph_services = {
    .struct_size = TFP_GRAPH_SERVICES_SIZE,
    .node_op = node_op,
    .node_attrs = node_attrs,
    .input_count = input_count,
    .input = input,
    .output_count = output_count,
    .output = output,
    .producer = producer,
    .consumers = consumers,
    .describe = describe,
    .is_constant = is_constant,
    .constant = constant,
    .add_constant = add_constant,
    .add_node = add_node,
    .replace = replace,
    .next_stateful = next_stateful,
    .merge_stateful = merge_stateful,
    .loop_region = loop_region,
    .region_argument = region_argument,
    .region_result = region_result,
};
