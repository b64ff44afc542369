#include "exec/ir.h"

#include "op/kernel.h"

#include <stdlib.h>

tfp_code ir_value(struct compilation *compilation, tfp_dtype dtype, tfp_value **value,
                  tfp_status *status) {
  *value = ir_allocate(compilation, 1, sizeof **value);
  if (*value == NULL || !ARRAY_PUSH(&compilation->values, *value)) {
    return status_no_memory(status);
  }
  (*value)->compilation = compilation;
  return fact_describe(&(*value)->fact, dtype, (tfp_shape){TFP_UNKNOWN_SIZE}, status);
}

static tfp_code new_values(struct compilation *compilation, const tfp_dtype *types, int32_t count,
                           tfp_value ***values, tfp_status *status) {
  *values = ir_allocate(compilation, count, sizeof **values);
  if (*values == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < count; i++) {
    TRY(ir_value(compilation, types[i], &(*values)[i], status));
  }
  return TFP_OK;
}

static void link_edge(struct edge *edge, tfp_value *value) {
  edge->value = value;
  edge->previous = NULL;
  edge->next = value->uses;
  if (value->uses != NULL) {
    value->uses->previous = edge;
  }
  value->uses = edge;
  value->use_count++;
}

static void detach_edge(struct edge *edge) {
  tfp_value *value = edge->value;
  *(edge->previous == NULL ? &value->uses : &edge->previous->next) = edge->next;
  if (edge->next != NULL) {
    edge->next->previous = edge->previous;
  }
  value->use_count--;
  if (value->use_count == 0 && value->constant && value->compilation->draining) {
    tensor_drop_elements(&value->fact.tensor);
    value->fact.has_value = false;
  }
}

static tfp_code new_edges(struct compilation *compilation, tfp_value *const *values, int32_t count,
                          tfp_node *user, struct edge ***edges, tfp_status *status) {
  struct edge *storage = ir_allocate(compilation, count, sizeof *storage);
  *edges = ir_allocate(compilation, count, sizeof **edges);
  if (storage == NULL || *edges == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < count; i++) {
    storage[i].user = user;
    link_edge(&storage[i], values[i]);
    (*edges)[i] = &storage[i];
  }
  return TFP_OK;
}

tfp_code ir_graph(struct compilation *compilation, const tfp_dtype *types, int32_t arg_count,
                  tfp_graph **graph, tfp_status *status) {
  *graph = ir_allocate(compilation, 1, sizeof **graph);
  if (*graph == NULL || !ARRAY_PUSH(&compilation->graphs, *graph)) {
    return status_no_memory(status);
  }
  (*graph)->compilation = compilation;
  (*graph)->arg_count = arg_count;
  return new_values(compilation, types, arg_count, &(*graph)->args, status);
}

tfp_code ir_set_results(tfp_graph *graph, tfp_value *const *values, int32_t count,
                        tfp_status *status) {
  graph->result_count = count;
  return new_edges(graph->compilation, values, count, NULL, &graph->results, status);
}

tfp_code ir_node(tfp_graph *graph, const struct op_use *use, tfp_value *const *inputs,
                 const tfp_dtype *output_types, tfp_node **added, tfp_status *status) {
  struct compilation *compilation = graph->compilation;
  tfp_node *node = ir_allocate(compilation, 1, sizeof *node);
  if (node == NULL || !ARRAY_PUSH(&compilation->nodes, node)) {
    return status_no_memory(status);
  }
  *node = (tfp_node){.use = *use, .role = role_of(use->def), .graph = graph};
  bool stateful = (use->def->flags & TFP_OP_STATEFUL) != 0;
  node->pure = !stateful && node->role == ROLE_KERNEL;
  node->has_effects = stateful && (use->def->flags & TFP_OP_READS_ONLY) == 0;
  TRY(new_values(compilation, output_types, use->output_count, &node->outputs, status));
  for (int32_t i = 0; i < use->output_count; i++) {
    node->outputs[i]->producer = node;
  }
  TRY(new_edges(compilation, inputs, use->input_count, node, &node->inputs, status));
  if (!ARRAY_PUSH(&graph->nodes, node)) {
    return status_no_memory(status);
  }
  *added = node;
  return TFP_OK;
}

tfp_code ir_builtin(tfp_graph *graph, const char *op, const char *name, tfp_value *const *inputs,
                    int32_t input_count, const tfp_dtype *output_types, int32_t output_count,
                    tfp_node **node, tfp_status *status) {
  static const tfp_attrs none;
  struct op_use use = {NULL, &none, name, input_count, output_count};
  TRY(op_def_find(op, &use.def, status));
  TRY(ir_node(graph, &use, inputs, output_types, node, status));
  (*node)->requested_device = "";
  return TFP_OK;
}

tfp_code ir_add_regions(tfp_node *node, int32_t count, tfp_status *status) {
  node->regions = ir_allocate(node->graph->compilation, count, sizeof *node->regions);
  node->region_count = count;
  return node->regions == NULL ? status_no_memory(status) : TFP_OK;
}

void ir_inherit_effects(tfp_node *node) {
  node->has_effects = false;
  for (int32_t i = 0; i < node->region_count; i++) {
    const tfp_graph *region = node->regions[i];
    for (size_t j = 0; j < region->nodes.count; j++) {
      node->has_effects = node->has_effects || region->nodes.items[j]->has_effects;
    }
  }
}

tfp_code ir_separate_invariants(tfp_node *loop, tfp_value ***outputs, tfp_status *status) {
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
      (*outputs)[i] = loop->inputs[i]->value;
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

static bool is_unused(const tfp_node *node) {
  if (node == NULL || node->removed || node->has_effects) {
    return false;
  }
  for (int32_t i = 0; i < node->use.output_count; i++) {
    if (node->outputs[i]->use_count > 0) {
      return false;
    }
  }
  return true;
}

void ir_remove(tfp_node *node) {
  node->removed = true;
  node->next_to_remove = NULL;
  while (node != NULL) {
    tfp_node *next = node->next_to_remove;
    node->removed_before = node->graph->compilation->last_removed;
    node->graph->compilation->last_removed = node;
    for (int32_t i = 0; i < node->use.input_count; i++) {
      tfp_value *value = node->inputs[i]->value;
      detach_edge(node->inputs[i]);
      if (value->use_count == 0 && is_unused(value->producer)) {
        value->producer->removed = true;
        value->producer->next_to_remove = next;
        next = value->producer;
      }
    }
    node = next;
  }
}

void ir_remove_if_unused(tfp_node *node) {
  if (is_unused(node)) {
    ir_remove(node);
  }
}

void ir_unlink(struct edge *edge) {
  detach_edge(edge);
  ir_remove_if_unused(edge->value->producer);
}

void ir_redirect(struct edge *edge, tfp_value *value) {
  detach_edge(edge);
  link_edge(edge, value);
}

void ir_replace(tfp_value *old_value, tfp_value *new_value) {
  while (old_value != new_value && old_value->uses != NULL) {
    ir_redirect(old_value->uses, new_value);
  }
  ir_remove_if_unused(old_value->producer);
}

void ir_pass_constants_in(const tfp_node *node) {
  for (int32_t r = 0; !node->removed && r < node->region_count; r++) {
    const tfp_graph *region = node->regions[r];
    for (int32_t arg = 0; arg < region->arg_count; arg++) {
      tfp_value *input = node->inputs[first_region_input(node) + arg]->value;
      if (input->constant && region_arg_is_fixed(node, arg)) {
        ir_replace(region->args[arg], input);
      }
    }
  }
}

struct visit {
  tfp_node *node;
  int32_t next_input;
};

struct sorter {
  uint32_t open;   /* the mark of a node on the stack */
  uint32_t placed; /* and of one in `sorted` */
  ARRAY_OF(struct visit) stack;
  ARRAY_OF(tfp_node *) sorted;
};

static tfp_code open_node(struct sorter *sorter, tfp_node *node, tfp_status *status) {
  if (node == NULL || node->removed || node->constant || node->walk == sorter->placed) {
    return TFP_OK;
  }
  if (node->walk == sorter->open) {
    return FAIL(status, TFP_INTERNAL, "the graph now has a cycle through '%s'", node->use.name);
  }
  node->walk = sorter->open;
  return ARRAY_PUSH(&sorter->stack, (struct visit){node}) ? TFP_OK : status_no_memory(status);
}

static tfp_code place(struct sorter *sorter, tfp_node *root, tfp_status *status) {
  TRY(open_node(sorter, root, status));
  while (sorter->stack.count > 0) {
    struct visit *top = &sorter->stack.items[sorter->stack.count - 1];
    tfp_node *node = top->node;
    if (top->next_input < node->use.input_count) {
      TRY(open_node(sorter, node->inputs[top->next_input++]->value->producer, status));
      continue;
    }
    node->walk = sorter->placed;
    sorter->stack.count--;
    if (!ARRAY_PUSH(&sorter->sorted, node)) {
      return status_no_memory(status);
    }
  }
  return TFP_OK;
}

tfp_code ir_sort(tfp_graph *graph, tfp_status *status) {
  struct sorter sorter = {.open = graph->compilation->walk + 1,
                          .placed = graph->compilation->walk + 2};
  graph->compilation->walk = sorter.placed;
  tfp_code code = TFP_OK;
  for (size_t i = 0; code == TFP_OK && i < graph->nodes.count; i++) {
    tfp_node *node = graph->nodes.items[i];
    code = place(&sorter, node->successor == NULL ? node : node->successor, status);
  }
  free(sorter.stack.items);
  free(graph->nodes.items);
  graph->nodes.items = sorter.sorted.items;
  graph->nodes.count = sorter.sorted.count;
  graph->nodes.capacity = sorter.sorted.capacity;
  return code;
}

struct fact **ir_facts(const tfp_node *node) {
  int32_t input_count = node->use.input_count;
  struct fact **facts =
      calloc((size_t)input_count + (size_t)node->use.output_count + 1, sizeof *facts);
  for (int32_t i = 0; facts != NULL && i < input_count; i++) {
    facts[i] = &node->inputs[i]->value->fact;
  }
  for (int32_t i = 0; facts != NULL && i < node->use.output_count; i++) {
    facts[input_count + i] = &node->outputs[i]->fact;
  }
  return facts;
}

bool failure_is_permanent(tfp_code code) {
  return code == TFP_INVALID_ARGUMENT || code == TFP_OUT_OF_RANGE || code == TFP_UNIMPLEMENTED;
}

bool ir_any_kernel_waits(const struct compilation *compilation) {
  for (size_t i = 0; i < compilation->nodes.count; i++) {
    if (kernel_waits(compilation->nodes.items[i]->kernel)) {
      return true;
    }
  }
  return false;
}

void compilation_free(struct compilation *compilation) {
  for (size_t i = 0; i < compilation->values.count; i++) {
    fact_clear(&compilation->values.items[i]->fact);
    tensor_delete(compilation->values.items[i]->stored);
  }
  for (size_t i = 0; i < compilation->nodes.count; i++) {
    status_clear(&compilation->nodes.items[i]->failure);
  }
  for (size_t i = 0; i < compilation->graphs.count; i++) {
    free(compilation->graphs.items[i]->nodes.items);
    free(compilation->graphs.items[i]->precedence.links.items);
  }
  free(compilation->values.items);
  free(compilation->nodes.items);
  free(compilation->graphs.items);
  arena_free(&compilation->arena);
}
