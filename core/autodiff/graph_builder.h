/* A builder that adds nodes to a graph. */
#ifndef CORE_AUTODIFF_GRAPH_BUILDER_H
#define CORE_AUTODIFF_GRAPH_BUILDER_H

#include "autodiff/backward.h"
#include "autodiff/replay.h"

struct graph_builder {
  struct builder base;
  struct graph *graph;
  const char *prefix; /* of the nodes' names */
  size_t node_count;
  const struct node *origin; /* new nodes take its control inputs; or NULL */

  /* Where functions are found and added, and the client's graph that has it. Without one, added
   * functions are never exported. */
  struct library *library;
  struct graph *library_owner;
  bool takes_integers; /* as TensorFlow does, when a client asks for the gradient of one */
  int32_t depth;       /* how many gradient functions it is inside */
};

/* For a client's graph. builder_free ends it. */
struct graph_builder graph_builder_make(struct graph *graph, const char *prefix,
                                        tfp_status *status);

/* One with no graph, which can only be the parent of drafts. */
struct graph_builder graph_builder_for_library(struct library *library, int32_t depth,
                                               tfp_status *status);

static inline struct graph_builder *graph_builder_of(struct builder *builder) {
  return (struct graph_builder *)builder;
}

static inline bool graph_carries_gradient(const struct graph_builder *builder, tfp_dtype dtype) {
  return dtype_is_trainable(dtype) ||
         (builder->takes_integers && (dtype == TFP_INT32 || dtype == TFP_INT64));
}

static inline struct replay replay_into(struct graph_builder *builder) {
  return (struct replay){&builder->base, builder->library, builder->depth};
}

/* Says that a new node's output has the type, shape and content of `like`. Gives its new term. */
tfp_term *graph_refine(struct builder *builder, tfp_term *term, tfp_term *like);

#endif
