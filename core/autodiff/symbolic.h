/* Adds the nodes that compute gradients to a graph. */
#ifndef CORE_AUTODIFF_SYMBOLIC_H
#define CORE_AUTODIFF_SYMBOLIC_H

#include "autodiff/graph_builder.h"
#include "autodiff/services.h"

/* All are outputs of the builder's graph, which has been verified. */
struct symbolic_request {
  tfp_term *const *targets;
  tfp_term *const *target_gradients; /* NULL among them stands for ones */
  int32_t target_count;
  tfp_term *const *sources; /* NULL among them is skipped */
  int32_t source_count;
};

/* Every record of a graph's backward pass is the head of one of these. */
struct node_record {
  struct op_record record;
  const struct node *node;
};

static inline const struct node *node_of_call(tfp_backward *call) {
  return ((const struct node_record *)gradient_call_of(call)->record)->node;
}

/* The dense gradient of each source, or NULL for one that none reaches. Borrowed from the builder,
 * and NULL if that fails. */
tfp_term **symbolic_gradients(struct graph_builder *builder,
                              const struct symbolic_request *request);

#endif
