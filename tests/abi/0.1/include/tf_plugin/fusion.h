/* Fusion patterns: a plugin rewrites the nodes placed on a device into ones that run faster.
 *
 * Patterns see the graph after functions are inlined, identities dropped and constants found, and
 * before any kernel is created. The result serves every input shape that agrees with `describe`.
 * A pattern usually replaces several nodes with one of a private op, which has a definition and a
 * kernel like any other. */
#ifndef TF_PLUGIN_FUSION_H
#define TF_PLUGIN_FUSION_H

#include "attr.h"

#ifdef __cplusplus
extern "C" {
#endif

/* All three belong to the host, and are valid on the calling thread until `rewrite` returns. */
typedef struct tfp_graph tfp_graph;
typedef struct tfp_node tfp_node;
typedef struct tfp_value tfp_value;

enum {
  /* Offer nodes from last to first, for a pattern that grows from its result backwards. */
  TFP_FUSION_BACKWARDS = 1 << 0,
  /* Show stateful nodes too, for `next_stateful` and `merge_stateful`. Branches and loops stay
   * hidden, and so does all state in a graph with a kernel that waits. */
  TFP_FUSION_STATEFUL = 1 << 1,
  /* Show loops that have no effects, as `While` or `StatelessWhile`, for `loop_region`. They stay
   * hidden in a graph with a kernel that waits. */
  TFP_FUSION_LOOPS = 1 << 2
};

/* Static. Each pattern makes one sweep over the graph, in ascending `stage`, and is offered the
 * nodes that existed when its sweep began and are still in use. */
typedef struct tfp_fusion {
  uint32_t struct_size;
  const char *name;        /* mandatory */
  const char *device_type; /* mandatory */
  /* The ops that it starts from, ended by NULL. NULL offers every node. */
  const char *const *roots;
  /* The bundled patterns simplify at 100, recognise functions at 200, absorb them into products at
   * 300, and chain what is left at 400. */
  int32_t stage;
  uint32_t flags;
  const void *data;
  /* Mandatory. Returns TFP_OK whether or not it matched; anything else fails the run. */
  tfp_code (*rewrite)(tfp_graph *graph, tfp_node *root, const void *data, tfp_status *status);
} tfp_fusion;
#define TFP_FUSION_SIZE TFP_SIZE_THROUGH(tfp_fusion, rewrite)

/* A node to add. */
typedef struct tfp_node_request {
  uint32_t struct_size;
  const char *op;
  tfp_value *const *inputs;
  int32_t input_count;
  /* Mandatory: the new node takes this one's name and device, and those of its attributes that
   * `op` declares and that neither `attrs` nor the inputs' types and number settle. */
  const tfp_node *origin;
  const tfp_attr *const *attrs; /* copied */
  int32_t attr_count;
} tfp_node_request;
#define TFP_NODE_REQUEST_SIZE TFP_SIZE_THROUGH(tfp_node_request, attr_count)

typedef int32_t tfp_loop_part;
enum { TFP_LOOP_CONDITION = 0, TFP_LOOP_BODY = 1 };

typedef struct tfp_graph_services {
  uint32_t struct_size;

  const char *(*node_op)(const tfp_node *node);
  const tfp_attrs *(*node_attrs)(const tfp_node *node);
  int32_t (*input_count)(const tfp_node *node);
  tfp_value *(*input)(const tfp_node *node, int32_t index);
  int32_t (*output_count)(const tfp_node *node);
  tfp_value *(*output)(const tfp_node *node, int32_t index);

  /* A pattern sees only the nodes that it may fuse: those on its device that are not stateful,
   * not constant, and not already known to be wrong. `producer` is NULL for any other. */
  tfp_node *(*producer)(const tfp_graph *graph, const tfp_value *value);
  /* Returns the number of uses, and stores the first `capacity` users. A node appears once for
   * each of its inputs that is `value`. A fetch, or a node that is hidden, appears as NULL. */
  int32_t (*consumers)(const tfp_graph *graph, const tfp_value *value, tfp_node **users,
                       int32_t capacity);

  /* The type, and as much of the shape as holds in every run. */
  const tfp_tensor *(*describe)(const tfp_value *value);
  /* Non-zero if `create` will know the elements. Costs nothing. */
  int32_t (*is_constant)(const tfp_value *value);
  /* A constant's elements, computed or read now; NULL if it is no constant or that fails. Leave
   * large weights to `create`, which holds only one node's at a time. */
  const tfp_tensor *(*constant)(tfp_graph *graph, tfp_value *value);

  /* Shares `tensor` as `keep` does. */
  tfp_code (*add_constant)(tfp_graph *graph, const tfp_tensor *tensor, tfp_value **value,
                           tfp_status *status);
  /* Adds a node of an op that is not stateful, and infers its shapes. With only constant inputs
   * its outputs are constants. It is dropped if nothing uses it when `rewrite` returns. */
  tfp_code (*add_node)(tfp_graph *graph, const tfp_node_request *request, tfp_node **node,
                       tfp_status *status);
  /* Moves every use of `old_value` to `new_value`, which has the same type and shape and must not
   * depend on it. Nodes that this leaves unused are dropped at once. */
  tfp_code (*replace)(tfp_graph *graph, tfp_value *old_value, tfp_value *new_value,
                      tfp_status *status);

  /* The first stateful node that runs after this one. NULL if there is none, or if it is hidden or
   * was merged in this sweep. */
  tfp_node *(*next_stateful)(const tfp_graph *graph, const tfp_node *node);
  /* Replaces stateful nodes that have no outputs, given in the order in which they run, with one
   * that runs in place of the last. The pattern sees to it that nothing between them can tell. */
  tfp_code (*merge_stateful)(tfp_graph *graph, tfp_node *const *nodes, int32_t count,
                             const tfp_node_request *request, tfp_status *status);

  /* A loop's condition or body, which no pattern has seen yet. It is only for reading: of its
   * values, only constants may become inputs of nodes in `graph`. */
  tfp_graph *(*loop_region)(const tfp_graph *graph, const tfp_node *loop, tfp_loop_part part);
  /* What stands in the region for the loop's input of that index. */
  tfp_value *(*region_argument)(const tfp_graph *region, int32_t index);
  /* The condition has one result. The body has the next value of each argument, or NULL for one
   * that never changes. The loop has an output for each of the others, in their order. */
  tfp_value *(*region_result)(const tfp_graph *region, int32_t index);
} tfp_graph_services;
#define TFP_GRAPH_SERVICES_SIZE TFP_SIZE_THROUGH(tfp_graph_services, region_result)

#ifdef __cplusplus
}
#endif

#endif
