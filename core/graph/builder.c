#include "graph/builder.h"

#include "base/float_mode.h"
#include "base/forks.h"
#include "graph/library.h"
#include "graph/node.h"

#include <stdlib.h>

void node_builder_destroy(struct node_builder *builder) {
  if (builder == NULL) {
    return;
  }
  status_clear(&builder->failure);
  free(builder->inputs.items);
  free(builder->args.items);
  free(builder->controls.items);
  node_store_destroy(builder->store);
  graph_unref(builder->graph);
  free(builder);
}

struct node_builder *node_builder_create(struct graph *graph, const char *op, const char *name) {
  struct node_builder *builder = calloc(1, sizeof *builder);
  if (builder == NULL) {
    return NULL;
  }
  builder->graph = graph_ref(graph);
  builder->store = node_store_create();
  builder->node = builder->store == NULL ? NULL : node_create(builder->store, bytes_of(name));
  if (builder->node != NULL) {
    builder->node->op = arena_string(&builder->store->arena, op, strlen(op));
  }
  if (builder->node == NULL || builder->node->op == NULL) {
    node_builder_destroy(builder);
    return NULL;
  }
  builder->node->is_trusted = true;
  return builder;
}

void node_builder_add_arg(struct node_builder *builder, const struct port *inputs, int32_t count,
                          bool is_list) {
  bool added = ARRAY_PUSH(&builder->args, (struct given_arg){count < 0 ? 0 : count, is_list});
  for (int32_t i = 0; added && i < count; i++) {
    added = ARRAY_PUSH(&builder->inputs, inputs[i]);
  }
  if (!added) {
    status_no_memory(&builder->failure);
  }
}

void node_builder_add_control(struct node_builder *builder, struct node *control) {
  if (!ARRAY_PUSH(&builder->controls, control)) {
    status_no_memory(&builder->failure);
  }
}

static tfp_code check_edges(const struct node_builder *builder, tfp_status *status) {
  for (size_t i = 0; i < builder->inputs.count; i++) {
    if (graph_check_port(builder->graph, builder->inputs.items[i], status) != TFP_OK) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "input %zu: %s", i, status_message(status));
    }
  }
  for (size_t i = 0; i < builder->controls.count; i++) {
    TRY(graph_check_node(builder->graph, builder->controls.items[i], status));
  }
  return TFP_OK;
}

static tfp_code infer_attrs(const struct node_builder *builder, tfp_status *status) {
  struct node *node = builder->node;
  const struct op_def *def = node->def;
  if (builder->args.count != (size_t)def->input_count) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%zu arguments were given, but the op takes %d",
                builder->args.count, def->input_count);
  }
  tfp_dtype *types = arena_zeroed(node->attrs.arena, (size_t)node->input_count, sizeof *types);
  if (types == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < node->input_count; i++) {
    types[i] = port_dtype(node->inputs[i]);
  }
  for (int32_t i = 0; i < def->input_count; i++) {
    const struct arg_def *arg = &def->inputs[i];
    struct given_arg given = builder->args.items[i];
    if (given.is_list != arg_is_list(arg)) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "argument '%s' takes %s", arg->name,
                  given.is_list ? "a single tensor, not a list" : "a list, not a single tensor");
    }
    TRY(attrs_infer_from_arg(&node->attrs, arg, types, (int32_t)given.count, status));
    types += given.count;
  }
  return TFP_OK;
}

/* The total may be right though the tensors are divided wrongly among the lists. */
static tfp_code check_lengths(const struct node_builder *builder, tfp_status *status) {
  const struct node *node = builder->node;
  for (size_t i = 0; i < builder->args.count; i++) {
    int32_t length = arg_length(&node->def->inputs[i], &node->attrs);
    if (builder->args.items[i].count != (size_t)length) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "argument '%s' has %zu tensors, but must have %d",
                  node->def->inputs[i].name, builder->args.items[i].count, length);
    }
  }
  return TFP_OK;
}

static tfp_code add_node(struct node_builder *builder, tfp_status *status) {
  struct graph *graph = builder->graph;
  struct node *node = builder->node;
  if (builder->failure.code != TFP_OK) {
    return status_copy(status, &builder->failure);
  }
  if (map_find(&graph->nodes_by_name, node->name, strlen(node->name)) != NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the graph has a node of that name already");
  }
  struct node_type type;
  if (node_type_find(node->op, library_find(graph->library, node->op), &type, status) != TFP_OK) {
    /* TensorFlow's code for an unknown op is NOT_FOUND only in an import. */
    status->code = status->code == TFP_NOT_FOUND ? TFP_INVALID_ARGUMENT : status->code;
    return status->code;
  }
  node_set_type(node, type);
  TRY(check_edges(builder, status));
  TRY(node_set_edges(node, builder->inputs.items, builder->inputs.count, builder->controls.items,
                     builder->controls.count, status));
  TRY(infer_attrs(builder, status));
  TRY(node_settle(node, status));
  TRY(check_lengths(builder, status));
  TRY(node_infer(node, status));
  TRY(graph_reserve(graph, 1, status));
  node->id = (int32_t)graph->nodes.count;
  graph_adopt(graph, builder->store);
  builder->store = NULL;
  return TFP_OK;
}

tfp_code node_builder_finish(struct node_builder *builder, struct node **node, tfp_status *status) {
  mutex_lock(&builder->graph->lock);
  uint64_t mode = float_mode_enter();
  tfp_code code = add_node(builder, status);
  float_mode_leave(mode);
  mutex_unlock(&builder->graph->lock);
  if (code == TFP_OK) {
    *node = builder->node;
  } else {
    status_add_context(status, "node '%s' (%s)", builder->node->name, builder->node->op);
  }
  node_builder_destroy(builder);
  return code;
}
