/* Adds one node to a graph, described piece by piece. One thread at a time uses a builder. */
#ifndef CORE_GRAPH_BUILDER_H
#define CORE_GRAPH_BUILDER_H

#include "graph/graph.h"

/* The tensors that were given for one argument. */
struct given_arg {
  size_t count;
  bool is_list;
};

struct node_builder {
  struct graph *graph;
  struct node_store *store;
  /* Its `attrs` and `device` are the caller's to set, from the arena of `attrs`. */
  struct node *node;
  ARRAY_OF(struct port) inputs;
  ARRAY_OF(struct given_arg) args;
  ARRAY_OF(struct node *) controls;
  /* The first failure, which node_builder_finish reports. */
  tfp_status failure;
};

/* NULL if memory ran out. */
struct node_builder *node_builder_create(struct graph *graph, const char *op, const char *name);
void node_builder_add_arg(struct node_builder *builder, const struct port *inputs, int32_t count,
                          bool is_list);
void node_builder_add_control(struct node_builder *builder, struct node *control);
/* Drops the node. Accepts NULL. */
void node_builder_destroy(struct node_builder *builder);
/* Adds the node, unless something is wrong with it, and frees the builder. Takes the lock. */
tfp_code node_builder_finish(struct node_builder *builder, struct node **node, tfp_status *status);

#endif
