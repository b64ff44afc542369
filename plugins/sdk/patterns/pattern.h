/* Small questions that fusion patterns ask of a graph. */
#ifndef PLUGINS_SDK_PATTERNS_PATTERN_H
#define PLUGINS_SDK_PATTERNS_PATTERN_H

#include "sdk/sdk.h"

#include <string.h>

static inline bool node_is(const tfp_node *node, const char *op) {
  return node != NULL && strcmp(host->graph->node_op(node), op) == 0;
}

static inline bool node_adds(const tfp_node *node) {
  return node_is(node, "AddV2") || node_is(node, "Add");
}

static inline bool node_divides(const tfp_node *node) {
  return node_is(node, "RealDiv") || node_is(node, "Div");
}

static inline tfp_value *operand_of(const tfp_node *node, int32_t index) {
  return host->graph->input(node, index);
}

static inline tfp_value *result_of(const tfp_node *node) {
  return host->graph->output(node, 0);
}

static inline int32_t use_count(const tfp_graph *graph, const tfp_value *value) {
  tfp_node *user = NULL;
  return host->graph->consumers(graph, value, &user, 1);
}

/* Whether the value is one constant float32 that leaves the shape of `other` as it is. */
bool read_number(tfp_graph *graph, tfp_value *value, const tfp_value *other, double *number);

/* Adds a node with one output. `attr` may be NULL. */
tfp_code add_simple_node(tfp_graph *graph, const tfp_node *origin, const char *op,
                         tfp_value *const *inputs, int32_t input_count, const tfp_attr *attr,
                         tfp_value **result, tfp_status *status);

/* Adds a float32 constant whose elements are all `number`. */
tfp_code add_filled_constant(tfp_graph *graph, tfp_shape shape, float number, tfp_value **value,
                             tfp_status *status);
tfp_code add_int_constant(tfp_graph *graph, tfp_shape shape, const int32_t *elements,
                          tfp_value **value, tfp_status *status);

#endif
