/* The steps that make a node, shared by the builder, the importer and function bodies. */
#ifndef CORE_GRAPH_NODE_H
#define CORE_GRAPH_NODE_H

#include "graph/attr_proto.h"
#include "graph/graph.h"
#include "graph/source.h"

/* Owns nodes that were made together, so that a failure can drop them together. */
struct node_store {
  struct arena arena;
  tfp_attrs shared; /* owns the tensors of attributes that several nodes borrow */
  ARRAY_OF(struct node *) nodes;
  struct node_store *next;
};

/* NULL if memory ran out. */
struct node_store *node_store_create(void);
/* Accepts NULL. */
void node_store_destroy(struct node_store *store);
/* A node with a name, and no op, device, attributes or edges. NULL if memory ran out. */
struct node *node_create(struct node_store *store, tfp_bytes name);

/* What a node's op is. */
struct node_type {
  const struct op_def *def;
  struct function *callee;
};

/* `callee` is the function of that name, or NULL to look for an op. Fails like op_def_find. */
tfp_code node_type_find(const char *name, struct function *callee, struct node_type *type,
                        tfp_status *status);
void node_set_type(struct node *node, struct node_type type);

/* For qsort, on pointers to nodes. */
int node_compare_ids(const void *a, const void *b);

/* Copies the edges into the node, without duplicate controls. */
tfp_code node_set_edges(struct node *node, const struct port *inputs, size_t input_count,
                        struct node *const *controls, size_t control_count, tfp_status *status);
/* Once it has its type, attributes and edges: settles the attributes, checks the inputs against
 * them, and sets the output types. */
tfp_code node_settle(struct node *node, tfp_status *status);
/* INVALID_ARGUMENT if it is generic. */
tfp_code node_check_concrete(const struct node *node, tfp_status *status);
/* The check of its inputs alone. */
tfp_code node_check_inputs(const struct node *node, struct arena *arena, tfp_status *status);
/* After that, in a graph: each sets `facts`, the first with no more than the types. */
tfp_code node_describe_outputs(struct node *node, tfp_status *status);
tfp_code node_infer(struct node *node, tfp_status *status);
/* Adds to the static shape of an output. INVALID_ARGUMENT if the two disagree. */
tfp_code node_refine_shape(struct node *node, int32_t output, tfp_shape shape, tfp_status *status);

/* Whether its op changes some state, and does not only read it. */
bool node_has_effect(const struct node *node);
/* Whether the input leads from a NextIteration to a Merge. */
bool node_input_is_back_edge(const struct node *node, int32_t index);

/* Whether a settled node's port is a Ref. Its type is that of what it refers to all the same. */
bool node_input_is_ref(const struct node *node, int32_t index);
bool node_output_is_ref(const struct node *node, int32_t index);

/* Which of a settled node's inputs or outputs the named one of `args` stands for. */
bool node_find_arg(const struct node *node, const struct arg_def *args, int32_t arg_count,
                   tfp_bytes name, int32_t *first, int32_t *length);
/* The argument that an output belongs to. `*index` becomes its place in that. */
const struct arg_def *node_output_arg(const struct node *node, int32_t *index);

#endif
