/* The nodes of a graph that some tensors and nodes depend on. */
#ifndef CORE_GRAPH_CONE_H
#define CORE_GRAPH_CONE_H

#include "graph/graph.h"

/* Zero is empty. The graph must have been verified. */
struct cone {
  /* Optional. Says where to stop: at a tensor, or with CONTROL_INDEX at a control edge. */
  bool (*is_given)(void *context, struct port port);
  void *context;
  ARRAY_OF(struct node *) nodes; /* by id */
  struct map members;
};

tfp_code cone_add(struct cone *cone, const struct port *ports, int32_t port_count,
                  struct node *const *nodes, int32_t node_count, tfp_status *status);
bool cone_has(const struct cone *cone, const struct node *node);
void cone_free(struct cone *cone);

#endif
