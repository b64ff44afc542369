/* Works out what inlining would come to, so that a few functions which each call the next twice
 * are refused before any of that work is done. */
#ifndef CORE_EXEC_INLINED_SIZE_H
#define CORE_EXEC_INLINED_SIZE_H

#include "graph/function.h"

/* The most nodes that one plan may come to, with every call inlined. */
enum { MAX_INLINED_NODES = 2 * 1000 * 1000 };

/* A wide node counts as several. */
static inline int64_t node_weight(const struct node *node) {
  enum { EDGES_PER_NODE = 8 };
  return 1 + (node->input_count + node->control_count + node->output_count) / EDGES_PER_NODE;
}

/* A call costs a little even for the nodes that it does not need. */
static inline int64_t call_weight(const struct function_body *body) {
  enum { IDLE_NODES_PER_NODE = 64 };
  return 1 + body->node_count / IDLE_NODES_PER_NODE;
}

/* No more than the limit and 1. Negative if some function is missing, malformed or nested too
 * deep, which inlining will report. */
int64_t inlined_size_of_node(struct library *library, const struct node *node);
int64_t inlined_size_of_body(struct library *library, const struct function_body *body);

/* RESOURCE_EXHAUSTED beyond the limit. */
tfp_code check_inlined_size(int64_t size, tfp_status *status);

#endif
