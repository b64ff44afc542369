#include "graph/edit.h"

#include "graph/attr_proto.h"
#include "graph/library.h"
#include "graph/node.h"

#include <stdlib.h>

/* Edits keep the lists of consumers current, so those must be complete first. */
static tfp_code begin(struct graph *graph, const struct node *node, tfp_status *status) {
  TRY(graph_check_node(graph, node, status));
  if (!graph_link_consumers(graph)) {
    return status_no_memory(status);
  }
  graph->version++;
  return TFP_OK;
}

static struct consumer *unlink_consumer(struct node *from, struct port to) {
  struct consumer **link = &from->consumers;
  while ((*link)->input.node != to.node || (*link)->input.index != to.index) {
    link = &(*link)->next;
  }
  struct consumer *record = *link;
  *link = record->next;
  return record;
}

/* Whether there was any. */
static bool forget_own_values(struct node *node) {
  bool had_any = false;
  for (struct fact *fact = node->facts; fact < node->facts + node->output_count; fact++) {
    had_any |= fact->has_value || fact->ints != NULL;
    fact->has_value = false;
    tensor_drop_elements(&fact->tensor);
    free(fact->ints);
    fact->ints = NULL;
  }
  return had_any;
}

/* The values that shape inference worked out from the node's outputs no longer hold. */
static tfp_code forget_values_after(struct node *node, tfp_status *status) {
  ARRAY_OF(struct node *) changed = {0};
  bool has_room = ARRAY_PUSH(&changed, node);
  while (has_room && changed.count > 0) {
    const struct consumer *use = changed.items[--changed.count]->consumers;
    for (; has_room && use != NULL; use = use->next) {
      if (use->output != CONTROL_INDEX && forget_own_values(use->input.node)) {
        has_room = ARRAY_PUSH(&changed, use->input.node);
      }
    }
  }
  free(changed.items);
  return has_room ? TFP_OK : status_no_memory(status);
}

static tfp_shape static_shape(struct port port) {
  return shape_of(&port.node->facts[port.index].tensor.view);
}

tfp_code edit_set_input(struct graph *graph, struct port from, struct port to, tfp_status *status) {
  TRY(graph_check_port(graph, from, status));
  TRY(begin(graph, to.node, status));
  if (to.index < 0 || to.index >= to.node->input_count) {
    return FAIL(status, TFP_OUT_OF_RANGE, "node '%s' (%s) has %d inputs, and so no input %d",
                to.node->name, to.node->op, to.node->input_count, to.index);
  }
  struct port old = to.node->inputs[to.index];
  if (!shape_compatible(static_shape(old), static_shape(from))) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "input %d of '%s' has shape %s, but '%s:%d' has %s",
                to.index, to.node->name, shape_text(static_shape(old)).text, from.node->name,
                from.index, shape_text(static_shape(from)).text);
  }
  TRY(forget_own_values(to.node) ? forget_values_after(to.node, status) : TFP_OK);
  graph_add_consumer(unlink_consumer(old.node, to), from, to);
  to.node->inputs[to.index] = from;
  return TFP_OK;
}

/* A copy of the array with one more item, and a new consumer of `from`. NULL if memory ran out. */
static void *with_edge(struct graph *graph, const void *items, int32_t count, const void *item,
                       size_t size, struct port from, struct port to) {
  char *longer = arena_zeroed(&graph->arena, (size_t)count + 1, size);
  struct consumer *record = arena_zeroed(&graph->arena, 1, sizeof *record);
  if (longer == NULL || record == NULL) {
    return NULL;
  }
  memcpy(longer, items, (size_t)count * size);
  memcpy(longer + (size_t)count * size, item, size);
  graph_add_consumer(record, from, to);
  return longer;
}

tfp_code edit_add_input(struct graph *graph, struct port from, struct node *to,
                        tfp_status *status) {
  TRY(graph_check_port(graph, from, status));
  TRY(begin(graph, to, status));
  struct port *inputs = with_edge(graph, to->inputs, to->input_count, &from, sizeof from, from,
                                  (struct port){to, to->input_count});
  if (inputs == NULL) {
    return status_no_memory(status);
  }
  to->inputs = inputs;
  to->input_count++;
  return TFP_OK;
}

tfp_code edit_add_control(struct graph *graph, struct node *from, struct node *to,
                          tfp_status *status) {
  TRY(graph_check_node(graph, from, status));
  TRY(begin(graph, to, status));
  for (int32_t i = 0; i < to->control_count; i++) {
    if (to->controls[i] == from) {
      return TFP_OK;
    }
  }
  struct node **controls =
      with_edge(graph, to->controls, to->control_count, &from, sizeof from,
                (struct port){from, CONTROL_INDEX}, (struct port){to, CONTROL_INDEX});
  if (controls == NULL) {
    return status_no_memory(status);
  }
  to->controls = controls;
  to->control_count++;
  return TFP_OK;
}

tfp_code edit_clear_controls(struct graph *graph, struct node *node, tfp_status *status) {
  TRY(begin(graph, node, status));
  while (node->control_count > 0) {
    unlink_consumer(node->controls[--node->control_count], (struct port){node, CONTROL_INDEX});
  }
  return TFP_OK;
}

static void clear_facts(struct node *node) {
  for (int32_t i = 0; node->facts != NULL && i < node->output_count; i++) {
    fact_clear(&node->facts[i]);
  }
}

static tfp_code change_attrs(struct node *draft, const char *name, const tfp_bytes *value,
                             tfp_status *status) {
  tfp_attrs old = draft->attrs;
  draft->attrs = (tfp_attrs){.arena = old.arena, .owned_tensors = old.owned_tensors};
  for (int32_t i = 0; i < old.count; i++) {
    if (strcmp(old.items[i]->view.name, name) != 0) {
      TRY(attrs_borrow(&draft->attrs, old.items[i], status));
    }
  }
  TRY(value == NULL ? TFP_OK : attrs_set_proto(&draft->attrs, name, *value, status));
  return attrs_settle_generic(&draft->attrs, draft->def, &draft->is_generic, status);
}

/* Inputs that do not fit the attributes yet, or a shape function's complaint, are for a run to
 * report. Until then the shapes are unknown. */
static tfp_code infer_again(struct node *draft, const struct node *node, tfp_status *status) {
  const struct op_def *def = draft->def;
  struct port_types types;
  TRY(port_types_of(def->outputs, def->output_count, &draft->attrs, draft->attrs.arena, &types,
                    status));
  if (types.count < node->output_count) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "node '%s' would lose outputs; make a new one",
                node->name);
  }
  draft->output_count = types.count;
  draft->output_types = types.types;
  draft->facts = NULL;
  if (node_check_inputs(draft, draft->attrs.arena, status) == TFP_OK &&
      node_infer(draft, status) == TFP_OK) {
    return TFP_OK;
  }
  status_clear(status);
  clear_facts(draft);
  return node_describe_outputs(draft, status);
}

tfp_code edit_set_attr(struct graph *graph, struct node *node, const char *name,
                       const tfp_bytes *value, tfp_status *status) {
  TRY(begin(graph, node, status));
  bool is_declared = op_def_attr(node->def, name) != NULL;
  struct node draft = *node;
  tfp_code code = change_attrs(&draft, name, value, status);
  node->attrs.owned_tensors = draft.attrs.owned_tensors;
  TRY(code);
  if (is_declared) {
    TRY(forget_values_after(node, status));
    TRY(infer_again(&draft, node, status));
    clear_facts(node);
  }
  *node = draft;
  return TFP_OK;
}

tfp_code edit_set_device(struct graph *graph, struct node *node, const char *device,
                         tfp_status *status) {
  TRY(begin(graph, node, status));
  const char *copy = arena_string(&graph->arena, device, strlen(device));
  if (copy == NULL) {
    return status_no_memory(status);
  }
  node->device = copy;
  return TFP_OK;
}

tfp_code edit_set_full_type(struct graph *graph, struct node *node, tfp_bytes type,
                            tfp_status *status) {
  TRY(graph_check_node(graph, node, status));
  TRY(wire_check_message(type, "FullTypeDef", status));
  const char *copy = arena_copy(&graph->arena, type.data, type.size);
  if (copy == NULL) {
    return status_no_memory(status);
  }
  node->full_type = (tfp_bytes){copy, type.size};
  return TFP_OK;
}

tfp_code edit_remove_function(struct graph *graph, const char *name, tfp_status *status) {
  graph->version++;
  return library_remove(graph->library, name, status);
}

void edit_defer_failure(struct graph *graph, tfp_status *status) {
  if (status->code != TFP_OK && graph->failed_edit.code == TFP_OK) {
    status_add_context(status, "an earlier edit of the graph failed");
    status_copy(&graph->failed_edit, status);
    graph->version++;
  }
  status_clear(status);
}
