/* The patterns that absorb a product's neighbours into it. */
#ifndef PLUGINS_CPU_DENSE_FUSE_H
#define PLUGINS_CPU_DENSE_FUSE_H

#include "cpu/dense/activation.h"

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
};

/* Element i of `product`, in memory order, is in column i % columns. Call tail_free afterwards,
 * whatever the result. */
tfp_code tail_follow(tfp_graph *graph, tfp_value *product, int64_t columns, struct tail *tail,
                     tfp_status *status);
void tail_free(struct tail *tail);

extern const struct cpu_family cpu_dilation_family;
extern const struct cpu_family cpu_product_fusion_family;

#endif
