/* The nodes after a product. */
#ifndef PLUGINS_SDK_PATTERNS_TAIL_H
#define PLUGINS_SDK_PATTERNS_TAIL_H

#include "sdk/activations.h"
#include "sdk/patterns/pattern.h"

/* What follows a product, as far as an epilogue can do it. */
struct tail {
  tfp_graph *graph;
  int64_t columns;  /* may be unknown */
  tfp_value *value; /* the last one absorbed */
  /* One for each column, or NULL. */
  double *scale;
  double *bias;
  tfp_value *residual;
  enum activation_kind activation;
  float alpha;
  /* A change of shape among the absorbed nodes, which has to follow the fused op. */
  tfp_node *reshape;
  /* The residual came after that, a Squeeze, and so lacks its one axis. */
  bool residual_is_squeezed;
};

/* Element i of `product`, in memory order, is in column i % columns. Call tail_free afterwards,
 * whatever the result. */
tfp_code tail_follow(tfp_graph *graph, tfp_value *product, int64_t columns, struct tail *tail,
                     tfp_status *status);
void tail_free(struct tail *tail);

#endif
