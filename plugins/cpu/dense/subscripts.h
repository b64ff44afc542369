/* Any float32 product of two tensors of known rank, in one notation for patterns to work on. */
#ifndef PLUGINS_CPU_DENSE_SUBSCRIPTS_H
#define PLUGINS_CPU_DENSE_SUBSCRIPTS_H

#include "cpu/dense/product.h"
#include "sdk/fused_ops.h"

#include <string.h>

enum { MOST_LABELS = 8 };

/* A label for each axis of a tensor, none twice. */
struct labels {
  char text[MOST_LABELS + 1];
};

/* The labels are small letters, or digits for axes that broadcast. */
struct subscripts {
  struct labels of[CONTRACTION_TENSORS];
};

static inline int32_t label_count(const struct labels *labels) {
  return (int32_t)strlen(labels->text);
}

/* Its axis, or -1. */
static inline int32_t label_position(const struct labels *labels, char label) {
  const char *found = label == '\0' ? NULL : strchr(labels->text, label);
  return found == NULL ? -1 : (int32_t)(found - labels->text);
}

static inline bool has_label(const struct labels *labels, char label) {
  return label_position(labels, label) >= 0;
}

/* Zero for a scalar. */
static inline char last_label(const struct labels *labels) {
  return labels->text[max_i64(0, label_count(labels) - 1)];
}

/* False if the node, which may be NULL, is no such product. */
bool read_subscripts(const tfp_node *node, struct subscripts *subscripts);

struct permutation {
  int32_t count;
  int32_t sources[MOST_LABELS];
};

/* False unless the node, which may be NULL, is a Transpose in a constant order. */
bool read_permutation(tfp_graph *graph, const tfp_node *node, struct permutation *order);
struct labels permuted(const struct labels *labels, const struct permutation *order);

#define PRODUCT_ROOTS "MatMul", "BatchMatMulV2", "BatchMatMulV3", "Einsum"

#endif
