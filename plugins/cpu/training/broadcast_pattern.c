/* The gradient of a mean or a sum broadcasts a small value to a large shape, and AddN then joins it
 * with the other gradients. Where the shapes are sure to agree, these become ops that broadcast by
 * themselves, which an elementwise chain then runs in one pass. The bits stay the same. */
#include "cpu/training/families.h"
#include "sdk/patterns/pattern.h"

enum { DEEPEST = 16 };

static const char *const arithmetic[] = {
    "Add", "AddV2", "Div", "Mul", "RealDiv", "SquaredDifference", "Sub", NULL};
/* Their result is like their last input. */
static const char *const shape_keepers[] = {
    "Elu",    "EluGrad",   "LeakyRelu", "LeakyReluGrad", "Neg",      "Relu",
    "Relu6",  "Relu6Grad", "ReluGrad",  "Selu",          "SeluGrad", "Sigmoid",
    "Square", "Tanh",      "_Swish",    "_Gelu",         NULL};

static bool is_among(const tfp_node *node, const char *const *ops) {
  while (*ops != NULL && !node_is(node, *ops)) {
    ops++;
  }
  return *ops != NULL;
}

/* Whether `small` is sure to broadcast to the shape of `large`. */
static bool fits_within(const tfp_value *small, const tfp_value *large) {
  const tfp_tensor *part = host->graph->describe(small);
  const tfp_tensor *whole = host->graph->describe(large);
  if (part->count == TFP_UNKNOWN_SIZE || part->rank > whole->rank) {
    return false;
  }
  for (int32_t axis = -1; axis >= -part->rank; axis--) {
    if (dim_of(part, axis) != 1 && dim_of(part, axis) != dim_of(whole, axis)) {
      return false;
    }
  }
  return true;
}

/* The input of some arithmetic that alone decides its shape, or -1. */
static int32_t larger_side(const tfp_node *node) {
  if (!is_among(node, arithmetic)) {
    return -1;
  }
  if (fits_within(operand_of(node, 1), operand_of(node, 0))) {
    return 0;
  }
  return fits_within(operand_of(node, 0), operand_of(node, 1)) ? 1 : -1;
}

static bool share_shape(const tfp_graph *graph, tfp_value *a, tfp_value *b, int32_t depth);

/* An earlier value that always has the same shape, or NULL. */
static tfp_value *shape_giver(const tfp_graph *graph, const tfp_value *value, int32_t depth) {
  const tfp_node *node = host->graph->producer(graph, value);
  if (is_among(node, shape_keepers)) {
    return operand_of(node, host->graph->input_count(node) - 1);
  }
  if (node_is(node, "BroadcastTo")) {
    const tfp_node *shape = host->graph->producer(graph, operand_of(node, 1));
    return node_is(shape, "Shape") ? operand_of(shape, 0) : NULL;
  }
  int32_t side = larger_side(node);
  if (side < 0 && depth > 0 && is_among(node, arithmetic) &&
      share_shape(graph, operand_of(node, 0), operand_of(node, 1), depth - 1)) {
    side = 0;
  }
  return side < 0 ? NULL : operand_of(node, side);
}

static tfp_value *shape_origin(const tfp_graph *graph, tfp_value *value, int32_t depth) {
  tfp_value *giver = NULL;
  for (int32_t i = 0; i < DEEPEST && (giver = shape_giver(graph, value, depth)) != NULL; i++) {
    value = giver;
  }
  return value;
}

/* `depth` bounds the search through arithmetic on two large operands. */
static bool share_shape(const tfp_graph *graph, tfp_value *a, tfp_value *b, int32_t depth) {
  const tfp_tensor *first = host->graph->describe(a);
  if (first->count != TFP_UNKNOWN_SIZE) {
    return same_shape(shape_of(first), shape_of(host->graph->describe(b)));
  }
  return shape_origin(graph, a, depth) == shape_origin(graph, b, depth);
}

enum { SEARCH_DEPTH = 2 };

static bool is_float(const tfp_node *node) {
  return host->graph->describe(result_of(node))->dtype == TFP_FLOAT;
}

static tfp_code split_sum(tfp_graph *graph, tfp_node *root, const void *data, tfp_status *status) {
  (void)data;
  tfp_value *sum = operand_of(root, 0);
  int32_t count = host->graph->input_count(root);
  for (int32_t i = 1; i < count; i++) {
    if (!is_float(root) || !share_shape(graph, sum, operand_of(root, i), SEARCH_DEPTH)) {
      return TFP_OK;
    }
  }
  for (int32_t i = 1; i < count; i++) {
    TRY(add_simple_node(graph, root, "AddV2", (tfp_value *[]){sum, operand_of(root, i)}, 2, NULL,
                        &sum, status));
  }
  return count == 1 ? TFP_OK : host->graph->replace(graph, result_of(root), sum, status);
}

/* Adds the node again, with another operand on one side. */
static tfp_code redo_with(tfp_graph *graph, const tfp_node *node, int32_t side, tfp_value **value,
                          tfp_status *status) {
  tfp_value *operands[] = {operand_of(node, 0), operand_of(node, 1)};
  operands[side] = *value;
  return add_simple_node(graph, node, host->graph->node_op(node), operands, 2, NULL, value, status);
}

/* Gives the value as it is before its BroadcastTo, or NULL if it comes from none. */
static tfp_code narrow(tfp_graph *graph, const tfp_value *value, int32_t depth,
                       tfp_value **narrowed, tfp_status *status) {
  const tfp_node *node = host->graph->producer(graph, value);
  *narrowed = NULL;
  if (node_is(node, "BroadcastTo")) {
    *narrowed = fits_within(operand_of(node, 0), value) ? operand_of(node, 0) : NULL;
    return TFP_OK;
  }
  int32_t side = depth == 0 ? -1 : larger_side(node);
  TRY(side < 0 ? TFP_OK : narrow(graph, operand_of(node, side), depth - 1, narrowed, status));
  return *narrowed == NULL ? TFP_OK : redo_with(graph, node, side, narrowed, status);
}

static tfp_code drop_broadcast(tfp_graph *graph, tfp_node *root, const void *data,
                               tfp_status *status) {
  (void)data;
  for (int32_t side = 0; side < 2 && is_float(root); side++) {
    tfp_value *value = NULL;
    TRY(narrow(graph, operand_of(root, side), DEEPEST, &value, status));
    if (value != NULL &&
        share_shape(graph, operand_of(root, 0), operand_of(root, 1), SEARCH_DEPTH)) {
      TRY(redo_with(graph, root, side, &value, status));
      return host->graph->replace(graph, result_of(root), value, status);
    }
  }
  return TFP_OK;
}

/* After the products have taken what they can. */
static const tfp_fusion fusions[] = {
    {CPU_FUSION("sums of one shape"), .roots = (const char *const[]){"AddN", NULL},
     .stage = STAGE_CHAIN - 2, .rewrite = split_sum},
    {CPU_FUSION("needless broadcasts"), .roots = arithmetic, .stage = STAGE_CHAIN - 1,
     .rewrite = drop_broadcast},
};

const struct cpu_family broadcast_pattern_family = {CPU_FUSIONS(fusions)};
