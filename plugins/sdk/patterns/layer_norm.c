/* Recognises (x - mean) / sqrt(variance + epsilon) * scale + offset over the last axis, however
 * that is multiplied out. */
#include "sdk/patterns/functions.h"

enum { MOST_TERMS = 3, MOST_DEPTH = 6 };
enum { HAS_X = 1, HAS_MEAN = 2, HAS_INVERSE_DEVIATION = 4 };

/* A product of some of the three above, and of at most one vector of weights. */
struct term {
  unsigned factors;
  bool negative;
  tfp_value *weights;
};

struct sum {
  int count;
  struct term terms[MOST_TERMS];
};

struct match {
  tfp_graph *graph;
  tfp_value *x;
  tfp_value *mean;
  /* The Sqrt or Rsqrt of the variance plus epsilon. */
  tfp_node *root;
  double epsilon;
};

/* The operand of a Mean over the last axis that keeps it, or NULL. */
static tfp_value *averaged_by(tfp_graph *graph, const tfp_value *value) {
  const tfp_node *node = host->graph->producer(graph, value);
  if (!node_is(node, "Mean") || !attr_int(host->graph->node_attrs(node), "keep_dims") ||
      host->graph->describe(operand_of(node, 1))->count != 1) {
    return NULL;
  }
  const tfp_tensor *axes = host->graph->constant(graph, operand_of(node, 1));
  if (axes == NULL) {
    return NULL;
  }
  int64_t axis =
      axes->dtype == TFP_INT32 ? *(const int32_t *)axes->data : *(const int64_t *)axes->data;
  int32_t rank = host->graph->describe(operand_of(node, 0))->rank;
  return axis == -1 || (rank > 0 && axis == rank - 1) ? operand_of(node, 0) : NULL;
}

/* The node that subtracts, if `value` is the square of a difference. */
static const tfp_node *squared_subtraction(tfp_graph *graph, const tfp_value *value) {
  const tfp_node *node = host->graph->producer(graph, value);
  if (node == NULL || node_is(node, "SquaredDifference")) {
    return node;
  }
  double exponent = 0;
  bool squares =
      node_is(node, "Square") ||
      (node_is(node, "Mul") && operand_of(node, 0) == operand_of(node, 1)) ||
      (node_is(node, "Pow") &&
       read_number(graph, operand_of(node, 1), operand_of(node, 0), &exponent) && exponent == 2);
  const tfp_node *difference = squares ? host->graph->producer(graph, operand_of(node, 0)) : NULL;
  return node_is(difference, "Sub") ? difference : NULL;
}

static bool match_moments(struct match *match) {
  tfp_graph *graph = match->graph;
  const tfp_node *add = host->graph->producer(graph, operand_of(match->root, 0));
  if (!node_adds(add)) {
    return false;
  }
  int32_t side = host->graph->is_constant(operand_of(add, 0)) ? 1 : 0;
  tfp_value *squares = averaged_by(graph, operand_of(add, side));
  const tfp_node *difference = squares == NULL ? NULL : squared_subtraction(graph, squares);
  if (difference == NULL) {
    return false;
  }
  side = averaged_by(graph, operand_of(difference, 0)) == operand_of(difference, 1) ? 1 : 0;
  match->x = operand_of(difference, side);
  match->mean = operand_of(difference, 1 - side);
  tfp_value *epsilon = operand_of(add, host->graph->is_constant(operand_of(add, 0)) ? 0 : 1);
  const tfp_tensor *x = host->graph->describe(match->x);
  return averaged_by(graph, match->mean) == match->x &&
         read_number(graph, epsilon, match->x, &match->epsilon) && x->rank > 0 && dim_of(x, -1) > 0;
}

static bool fits_as_weights(const struct match *match, const tfp_value *value) {
  const tfp_tensor *weights = host->graph->describe(value);
  const tfp_tensor *x = host->graph->describe(match->x);
  return weights->rank > 0 && weights->rank <= x->rank && weights->count == dim_of(x, -1) &&
         dim_of(weights, -1) == weights->count;
}

/* Adds a * b to `sum`. */
static bool add_product(struct sum *sum, const struct sum *a, struct term b) {
  for (int i = 0; i < a->count; i++) {
    struct term term = a->terms[i];
    if (sum->count == MOST_TERMS || (term.factors & b.factors) != 0 ||
        (term.weights != NULL && b.weights != NULL)) {
      return false;
    }
    sum->terms[sum->count++] = (struct term){term.factors | b.factors, term.negative != b.negative,
                                             term.weights != NULL ? term.weights : b.weights};
  }
  return true;
}

static bool expand(const struct match *match, tfp_value *value, int depth, struct sum *sum);

static bool expand_node(const struct match *match, const tfp_node *node, int depth,
                        struct sum *sum) {
  struct sum a;
  struct sum b;
  bool subtracts = node_is(node, "Sub") || node_is(node, "Neg");
  bool adds = node_adds(node) ||
              (node_is(node, "BiasAdd") &&
               strcmp(attr_string(host->graph->node_attrs(node), "data_format"), "NHWC") == 0);
  if (!(subtracts || adds || node_divides(node) || node_is(node, "Mul")) ||
      !expand(match, operand_of(node, 0), depth, &a)) {
    return false;
  }
  if (node_is(node, "Neg")) {
    return add_product(sum, &a, (struct term){.negative = true});
  }
  if (node_divides(node)) {
    return node_is(match->root, "Sqrt") && operand_of(node, 1) == result_of(match->root) &&
           add_product(sum, &a, (struct term){HAS_INVERSE_DEVIATION});
  }
  if (!expand(match, operand_of(node, 1), depth, &b)) {
    return false;
  }
  if (subtracts || adds) {
    *sum = a;
    return add_product(sum, &b, (struct term){.negative = subtracts});
  }
  bool fits = true;
  for (int i = 0; i < b.count; i++) {
    fits = fits && add_product(sum, &a, b.terms[i]);
  }
  return fits;
}

static bool expand(const struct match *match, tfp_value *value, int depth, struct sum *sum) {
  const tfp_node *node = host->graph->producer(match->graph, value);
  struct term term = {0};
  if (value == match->x) {
    term.factors = HAS_X;
  } else if (averaged_by(match->graph, value) == match->x) {
    term.factors = HAS_MEAN;
  } else if (node == match->root && node_is(node, "Rsqrt")) {
    term.factors = HAS_INVERSE_DEVIATION;
  } else if (node == NULL && fits_as_weights(match, value)) {
    term.weights = value;
  } else {
    sum->count = 0;
    return depth > 0 && expand_node(match, node, depth - 1, sum);
  }
  *sum = (struct sum){1, {term}};
  return true;
}

static const struct term *term_with(const struct sum *sum, unsigned factors, bool negative) {
  for (int i = 0; i < sum->count; i++) {
    if (sum->terms[i].factors == factors && sum->terms[i].negative == negative) {
      return &sum->terms[i];
    }
  }
  return NULL;
}

/* On success, sets the scale and offset in `inputs`, each perhaps to NULL. */
static bool match_result(const struct match *match, tfp_value *value, tfp_value **inputs) {
  struct sum sum;
  if (!expand(match, value, MOST_DEPTH, &sum)) {
    return false;
  }
  const struct term *scaled = term_with(&sum, HAS_X | HAS_INVERSE_DEVIATION, false);
  const struct term *centring = term_with(&sum, HAS_MEAN | HAS_INVERSE_DEVIATION, true);
  const struct term *offset = term_with(&sum, 0, false);
  if (scaled == NULL || centring == NULL || scaled->weights != centring->weights ||
      (sum.count == MOST_TERMS && offset == NULL)) {
    return false;
  }
  inputs[1] = scaled->weights;
  inputs[2] = offset == NULL ? NULL : offset->weights;
  return true;
}

tfp_code recognise_layer_norm(tfp_graph *graph, tfp_node *root, const void *data,
                              tfp_status *status) {
  (void)data;
  struct match match = {.graph = graph, .root = root};
  if (!match_moments(&match)) {
    return TFP_OK;
  }
  /* Every way on from the root passes through the result. The last match takes in the most. */
  tfp_value *inputs[] = {match.x, NULL, NULL};
  tfp_node *last = NULL;
  tfp_node *user = root;
  for (int depth = 0; depth < MOST_DEPTH; depth++) {
    int32_t uses = host->graph->consumers(graph, result_of(user), &user, 1);
    if (uses == 0 || (uses > 1 && last != NULL) || user == NULL ||
        host->graph->output_count(user) != 1) {
      break;
    }
    last = match_result(&match, result_of(user), inputs) ? user : last;
  }
  if (last == NULL) {
    return TFP_OK;
  }
  int64_t length = dim_of(host->graph->describe(match.x), -1);
  for (int i = 1; i < 3; i++) {
    if (inputs[i] == NULL) {
      TRY(add_filled_constant(graph, (tfp_shape){1, &length}, i == 1 ? 1.0F : 0.0F, &inputs[i],
                              status));
    }
  }
  float epsilon = (float)match.epsilon;
  tfp_attr attr = {TFP_ATTR_SIZE, "epsilon", TFP_ATTR_FLOAT, .count = 1, .floats = &epsilon};
  tfp_value *fused = NULL;
  TRY(add_simple_node(graph, last, "_LayerNorm", inputs, 3, &attr, &fused, status));
  return host->graph->replace(graph, result_of(last), fused, status);
}
