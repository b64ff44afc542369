#include "exec/scope.h"

#include "exec/conditions.h"
#include "exec/cycles.h"
#include "exec/inline.h"
#include "exec/inlined_size.h"
#include "graph/node.h"

#include <stdlib.h>

tfp_code scope_open(struct scope *scope, size_t id_limit, tfp_status *status) {
  scope->tasks = calloc(id_limit + 1, sizeof *scope->tasks);
  return scope->tasks == NULL ? status_no_memory(status) : TFP_OK;
}

void scope_close(struct scope *scope) {
  for (size_t i = 0; i < scope->cycles.count; i++) {
    cycle_free(scope->cycles.items[i]);
  }
  free(scope->cycles.items);
  free(scope->order.items);
  free(scope->tasks);
}

struct binding binding_at(const struct scope *scope, struct port port) {
  const struct binding *outputs = task_of(scope, port.node)->outputs;
  return outputs == NULL ? (struct binding){0} : outputs[port.index];
}

tfp_code scope_bind(struct scope *scope, const struct node *node, int32_t index,
                    struct binding binding, tfp_status *status) {
  struct task *task = task_of(scope, node);
  if (task->outputs == NULL) {
    task->outputs = ir_allocate(scope->graph->compilation, node->output_count, sizeof binding);
  }
  if (task->outputs == NULL) {
    return status_no_memory(status);
  }
  if (task->outputs[index].value == NULL) {
    task->outputs[index] = binding;
  }
  return TFP_OK;
}

static tfp_code need_node(struct scope *scope, const struct node *node, tfp_status *status) {
  struct task *task = task_of(scope, node);
  if (node->def == NULL || task->node != NULL || task->has_run) {
    return TFP_OK;
  }
  TRY(node_check_concrete(node, status));
  task->node = node;
  return ARRAY_PUSH(&scope->order, task) ? TFP_OK : status_no_memory(status);
}

static tfp_code need_ports(struct scope *scope, const struct port *ports, int32_t count,
                           tfp_status *status) {
  for (int32_t i = 0; i < count; i++) {
    if (binding_at(scope, ports[i]).value == NULL) {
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
  return (*(struct task *const *)a)->node->id - (*(struct task *const *)b)->node->id;
}

tfp_code scope_count_nodes(const struct scope *scope, size_t count, tfp_status *status) {
  scope->inlining->node_count += (int64_t)count + 1;
  return check_inlined_size(scope->inlining->node_count, status);
}

tfp_code scope_prune(struct scope *scope, const struct subgraph *wanted, tfp_status *status) {
  TRY(need_ports(scope, wanted->fetches, wanted->fetch_count, status));
  TRY(need_nodes(scope, wanted->targets, wanted->target_count, status));
  size_t weight = 0;
  for (size_t i = 0; i < scope->order.count; i++) {
    const struct node *node = scope->order.items[i]->node;
    weight += (size_t)node_weight(node);
    TRY(need_ports(scope, node->inputs, node->input_count, status));
    TRY(need_nodes(scope, node->controls, node->control_count, status));
  }
  if (scope->order.count > 1) {
    qsort(scope->order.items, scope->order.count, sizeof *scope->order.items, by_id);
  }
  return scope_count_nodes(scope, weight, status);
}

static tfp_code note_given_strings(struct plan *plan, tfp_value *const *inputs, int32_t count,
                                   tfp_status *status) {
  for (int32_t i = 0; i < count; i++) {
    const struct node *source = inputs[i]->source;
    if (value_dtype(inputs[i]) == TFP_STRING && source != NULL && source->is_trusted &&
        !ARRAY_PUSH(&plan->given_strings,
                    tensor_of(attrs_find(&source->attrs, "value")->tensors[0]))) {
      return status_no_memory(status);
    }
  }
  return TFP_OK;
}

tfp_code scope_add(struct scope *scope, const struct op_use *use, const char *device,
                   tfp_value *const *inputs, const tfp_dtype *output_types, tfp_node **added,
                   tfp_status *status) {
  tfp_value *runs_if = NULL;
  if (scope->condition != NULL) {
    TRY(condition_value(scope, scope->condition, &runs_if, status));
  }
  TRY(ir_node(scope->graph, use, inputs, output_types, added, status));
  tfp_node *node = *added;
  node->use.is_trusted = use->source != NULL && use->source->is_trusted && !scope->is_confined;
  if (use->source != NULL && !node->use.is_trusted) {
    TRY(note_given_strings(scope->graph->compilation->plan, inputs, use->input_count, status));
  }
  node->runs_if = runs_if;
  node->requested_device = device;
  node->event = node->pure ? 0 : scope->node_start;
  /* As in TensorFlow, the devices that an exported function names are only wishes. */
  node->soft_placement = scope->depth > 0 || scope->graph->compilation->options->soft_placement;
  return TFP_OK;
}
