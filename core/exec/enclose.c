#include "exec/enclose.h"

#include "exec/constants.h"

#include <stdlib.h>

enum { TAKEN, SKIPPED };

typedef ARRAY_OF(tfp_value *) value_list;

/* Nodes on their way into one branch. Their `walk` is the compilation's. */
struct block {
  tfp_graph *graph;
  ARRAY_OF(tfp_node *) nodes;
  value_list inputs; /* the selector, then what they use from outside, each at its `slot` */
  value_list outputs;
  ARRAY_OF(tfp_dtype) types;
};

static bool is_inside(const struct block *block, const tfp_node *node) {
  return node != NULL && node->walk == block->graph->compilation->walk;
}

static bool is_captured(const struct block *block, const tfp_value *value) {
  return value->slot > 0 && (size_t)value->slot < block->inputs.count &&
         block->inputs.items[value->slot] == value;
}

static bool leaves(const struct block *block, const tfp_value *value) {
  for (const struct edge *edge = value->uses; edge != NULL; edge = edge->next) {
    if (!is_inside(block, edge->user)) {
      return true;
    }
  }
  return false;
}

static bool note_crossings(struct block *block, const tfp_node *node) {
  bool noted = true;
  for (int32_t i = 0; noted && i < node->use.input_count; i++) {
    tfp_value *input = node->inputs[i]->value;
    if (!input->constant && !is_inside(block, input->producer) && !is_captured(block, input)) {
      input->slot = (int32_t)block->inputs.count;
      noted = ARRAY_PUSH(&block->inputs, input);
    }
  }
  for (int32_t i = 0; noted && i < node->use.output_count; i++) {
    noted = !leaves(block, node->outputs[i]) || ARRAY_PUSH(&block->outputs, node->outputs[i]);
  }
  return noted;
}

static tfp_code list_types(struct block *block, const value_list *values, size_t first,
                           tfp_status *status) {
  block->types.count = 0;
  for (size_t i = first; i < values->count; i++) {
    if (!ARRAY_PUSH(&block->types, value_dtype(values->items[i]))) {
      return status_no_memory(status);
    }
  }
  return TFP_OK;
}

static tfp_code add_branch(struct block *block, tfp_node **branch, tfp_status *status) {
  TRY(list_types(block, &block->outputs, 0, status));
  TRY(ir_builtin(block->graph, "StatelessIf", block->nodes.items[0]->use.name, block->inputs.items,
                 (int32_t)block->inputs.count, block->types.items, (int32_t)block->types.count,
                 branch, status));
  (*branch)->outputs_may_be_dead = true;
  TRY(ir_add_regions(*branch, 2, status));
  TRY(list_types(block, &block->inputs, 1, status));
  for (int32_t i = 0; i < (*branch)->region_count; i++) {
    TRY(ir_graph(block->graph->compilation, block->types.items, (int32_t)block->types.count,
                 &(*branch)->regions[i], status));
  }
  return TFP_OK;
}

static tfp_code move_nodes(const struct block *block, tfp_graph *region, tfp_status *status) {
  for (size_t n = 0; n < block->nodes.count; n++) {
    tfp_node *node = block->nodes.items[n];
    node->graph = region;
    node->runs_if = NULL;
    for (int32_t i = 0; i < node->use.input_count; i++) {
      const tfp_value *input = node->inputs[i]->value;
      if (is_captured(block, input)) {
        ir_redirect(node->inputs[i], region->args[input->slot - 1]);
      }
    }
    if (!ARRAY_PUSH(&region->nodes, node)) {
      return status_no_memory(status);
    }
  }
  return TFP_OK;
}

static tfp_code pass_results_out(struct block *block, const tfp_node *branch, tfp_status *status) {
  tfp_value **outputs = block->outputs.items;
  int32_t count = branch->use.output_count;
  for (int32_t i = 0; i < count; i++) {
    for (struct edge *edge = outputs[i]->uses, *next = NULL; edge != NULL; edge = next) {
      next = edge->next;
      if (!is_inside(block, edge->user)) {
        ir_redirect(edge, branch->outputs[i]);
      }
    }
  }
  TRY(ir_set_results(branch->regions[TAKEN], outputs, count, status));
  for (int32_t i = 0; i < count; i++) {
    TRY(constant_dead(block->graph->compilation, value_dtype(outputs[i]), &outputs[i], status));
  }
  return ir_set_results(branch->regions[SKIPPED], outputs, count, status);
}

static tfp_code close_block(struct block *block, tfp_status *status) {
  if (block->nodes.count == 0) {
    return TFP_OK;
  }
  uint32_t walk = ++block->graph->compilation->walk;
  for (size_t i = 0; i < block->nodes.count; i++) {
    block->nodes.items[i]->walk = walk;
  }
  block->inputs.count = 0;
  block->outputs.count = 0;
  bool noted = ARRAY_PUSH(&block->inputs, block->nodes.items[0]->runs_if);
  for (size_t i = 0; noted && i < block->nodes.count; i++) {
    noted = note_crossings(block, block->nodes.items[i]);
  }
  tfp_node *branch = NULL;
  TRY(noted ? add_branch(block, &branch, status) : status_no_memory(status));
  TRY(move_nodes(block, branch->regions[TAKEN], status));
  ir_inherit_effects(branch);
  TRY(pass_results_out(block, branch, status));
  block->nodes.count = 0;
  return TFP_OK;
}

static tfp_code take_node(struct block *block, tfp_node *node, tfp_status *status) {
  if (block->nodes.count > 0 && block->nodes.items[0]->runs_if != node->runs_if) {
    TRY(close_block(block, status));
  }
  bool taken = node->runs_if == NULL ? ARRAY_PUSH(&block->graph->nodes, node)
                                     : ARRAY_PUSH(&block->nodes, node);
  return taken ? TFP_OK : status_no_memory(status);
}

/* The graph's list is rewritten in place: it never grows past the node that is being read. */
static tfp_code enclose_in(struct block *block, tfp_graph *graph, tfp_status *status) {
  size_t count = graph->nodes.count;
  graph->nodes.count = 0;
  block->graph = graph;
  for (size_t i = 0; i < count; i++) {
    if (!graph->nodes.items[i]->removed) {
      TRY(take_node(block, graph->nodes.items[i], status));
    }
  }
  return close_block(block, status);
}

tfp_code enclose_conditional_nodes(struct compilation *compilation, tfp_status *status) {
  struct block block = {0};
  tfp_code code = TFP_OK;
  for (size_t i = 0, count = compilation->graphs.count; code == TFP_OK && i < count; i++) {
    code = enclose_in(&block, compilation->graphs.items[i], status);
  }
  free(block.nodes.items);
  free(block.inputs.items);
  free(block.outputs.items);
  free(block.types.items);
  return code;
}
