/* Follows the nodes after a product for as long as its epilogue can stand in for them. */
#include "sdk/patterns/tail.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum step { SCALE, DIVIDE, ADD, SUBTRACT, ADD_BIAS, RESHAPE, ACTIVATE };

static const struct rule {
  const char *op;
  enum step step;
  enum activation_kind activation;
} rules[] = {
    {"Mul", SCALE},
    {"RealDiv", DIVIDE},
    {"Div", DIVIDE},
    {"Add", ADD},
    {"AddV2", ADD},
    {"Sub", SUBTRACT},
    {"BiasAdd", ADD_BIAS},
    {"Reshape", RESHAPE},
    {"Squeeze", RESHAPE},
    {"ExpandDims", RESHAPE},
    {"Relu", ACTIVATE, ACTIVATION_RELU},
    {"Relu6", ACTIVATE, ACTIVATION_RELU6},
    {"LeakyRelu", ACTIVATE, ACTIVATION_LEAKY_RELU},
    {"Sigmoid", ACTIVATE, ACTIVATION_SIGMOID},
    {"Tanh", ACTIVATE, ACTIVATION_TANH},
    {"_Swish", ACTIVATE, ACTIVATION_SWISH},
    {"_Gelu", ACTIVATE, ACTIVATION_GELU},
    {"_GeluTanh", ACTIVATE, ACTIVATION_GELU_TANH},
    {"_HardSwish", ACTIVATE, ACTIVATION_HARD_SWISH},
};

static const struct rule *rule_for(const tfp_node *node) {
  for (size_t i = 0; node != NULL && i < COUNT_OF(rules); i++) {
    if (strcmp(rules[i].op, host->graph->node_op(node)) == 0) {
      return &rules[i];
    }
  }
  return NULL;
}

/* Whether broadcasting `operand` leaves the shape alone and gives each column one value. */
static bool varies_by_column(const struct tail *tail, const tfp_tensor *operand) {
  const tfp_tensor *shape = host->graph->describe(tail->value);
  if (tail->columns <= 0 || operand->count <= 0 || operand->rank > shape->rank ||
      tail->columns % operand->count != 0) {
    return false;
  }
  int64_t covered = 1;
  for (int32_t axis = -1; covered < operand->count; axis--) {
    if (dim_of(operand, axis) != dim_of(shape, axis)) {
      return false;
    }
    covered *= dim_of(operand, axis);
  }
  return true;
}

static const tfp_tensor *column_constant(const struct tail *tail, tfp_value *value) {
  if (!host->graph->is_constant(value) || !varies_by_column(tail, host->graph->describe(value))) {
    return NULL;
  }
  return host->graph->constant(tail->graph, value);
}

static bool fill_if_absent(double **values, int64_t count, double fill) {
  if (*values == NULL) {
    *values = malloc((size_t)count * sizeof **values);
    for (int64_t i = 0; *values != NULL && i < count; i++) {
      (*values)[i] = fill;
    }
  }
  return *values != NULL;
}

static double factor_at(const tfp_tensor *constant, int64_t i, enum step step) {
  double x = ((const float *)constant->data)[i];
  return step == DIVIDE ? 1 / x : step == SUBTRACT ? -1 : x;
}

/* A factor moves into the weights only if they cannot overflow for it. Nor may it scale a
 * residual, which is added afterwards. */
static bool can_scale(const struct tail *tail, const tfp_tensor *constant, enum step step) {
  for (int64_t column = 0; column < tail->columns; column++) {
    double so_far = tail->scale == NULL ? 1 : tail->scale[column];
    if (!(fabs(so_far * factor_at(constant, column % constant->count, step)) < 0x1p40)) {
      return false;
    }
  }
  return tail->residual == NULL;
}

/* `is_second` says that the product is the node's second input. */
static tfp_code absorb_constant(struct tail *tail, const tfp_tensor *constant, enum step step,
                                bool is_second, bool *absorbed, tfp_status *status) {
  bool scales = step == SCALE || step == DIVIDE || (step == SUBTRACT && is_second);
  bool adds = step != SCALE && step != DIVIDE;
  if ((step == DIVIDE && is_second) || (scales && !can_scale(tail, constant, step))) {
    return TFP_OK;
  }
  if ((scales && !fill_if_absent(&tail->scale, tail->columns, 1)) ||
      (adds && !fill_if_absent(&tail->bias, tail->columns, 0))) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED, "out of memory while fusing a product");
  }
  for (int64_t column = 0; column < tail->columns; column++) {
    int64_t i = column % constant->count;
    if (scales) {
      tail->scale[column] *= factor_at(constant, i, step);
    }
    if (scales && tail->bias != NULL) {
      tail->bias[column] *= factor_at(constant, i, step);
    }
    if (adds) {
      double term = ((const float *)constant->data)[i];
      tail->bias[column] += step == SUBTRACT && !is_second ? -term : term;
    }
  }
  *absorbed = true;
  return TFP_OK;
}

/* As a 1-D convolution ends with. The axis is not that of the columns. */
static bool squeezes_one_axis(const tfp_node *node) {
  const tfp_attr *axes = attr_of(host->graph->node_attrs(node), "squeeze_dims");
  int32_t rank = host->graph->describe(host->graph->input(node, 0))->rank;
  return axes != NULL && axes->count == 1 && axes->ints[0] != -1 && axes->ints[0] != rank - 1;
}

/* Sizes that are unknown may still broadcast, which the kernel handles, but slowly. So nothing
 * that is known to broadcast, or likely to, is taken. */
static bool can_be_residual(const struct tail *tail, const tfp_value *other) {
  const tfp_tensor *shape = host->graph->describe(tail->value);
  const tfp_tensor *residual = host->graph->describe(other);
  if (tail->residual != NULL || (tail->reshape != NULL && !squeezes_one_axis(tail->reshape)) ||
      shape->rank < 1 || residual->rank != shape->rank) {
    return false;
  }
  for (int32_t axis = 0; axis < shape->rank; axis++) {
    if ((shape->dims[axis] == 1) != (residual->dims[axis] == 1)) {
      return false;
    }
  }
  /* A column has to keep its place for the constants that follow. */
  return dim_of(shape, -1) == dim_of(residual, -1);
}

static tfp_code absorb_binary(struct tail *tail, const tfp_node *node, enum step step,
                              bool *absorbed, tfp_status *status) {
  bool is_second = host->graph->input(node, 1) == tail->value;
  tfp_value *other = host->graph->input(node, is_second ? 0 : 1);
  if (step == ADD_BIAS) {
    const tfp_tensor *shape = host->graph->describe(tail->value);
    const tfp_tensor *bias = host->graph->describe(other);
    if (is_second || shape->rank < 2 || bias->rank != 1 || bias->dims[0] != dim_of(shape, -1) ||
        strcmp(attr_string(host->graph->node_attrs(node), "data_format"), "NHWC") != 0) {
      return TFP_OK;
    }
  }
  const tfp_tensor *constant = column_constant(tail, other);
  if (constant != NULL) {
    return absorb_constant(tail, constant, step, is_second, absorbed, status);
  }
  if (step == ADD && can_be_residual(tail, other)) {
    tail->residual = other;
    tail->residual_is_squeezed = tail->reshape != NULL;
    *absorbed = true;
  }
  return TFP_OK;
}

static tfp_code absorb(struct tail *tail, tfp_node *node, const struct rule *rule, bool *absorbed,
                       tfp_status *status) {
  if (rule->step == ACTIVATE) {
    const tfp_attr *alpha = attr_of(host->graph->node_attrs(node), "alpha");
    tail->activation = rule->activation;
    tail->alpha = alpha == NULL ? 0 : alpha->floats[0];
    *absorbed = true;
  } else if (rule->step == RESHAPE) {
    *absorbed = tail->reshape == NULL;
    tail->reshape = *absorbed ? node : tail->reshape;
  } else {
    return absorb_binary(tail, node, rule->step, absorbed, status);
  }
  return TFP_OK;
}

tfp_code tail_follow(tfp_graph *graph, tfp_value *product, int64_t columns, struct tail *tail,
                     tfp_status *status) {
  *tail = (struct tail){graph, columns, product};
  while (tail->activation == ACTIVATION_NONE) {
    tfp_node *user = NULL;
    bool is_only_use = host->graph->consumers(graph, tail->value, &user, 1) == 1;
    const struct rule *rule = is_only_use ? rule_for(user) : NULL;
    bool absorbed = false;
    if (rule != NULL) {
      TRY(absorb(tail, user, rule, &absorbed, status));
    }
    if (!absorbed) {
      break;
    }
    tail->value = host->graph->output(user, 0);
  }
  if (tail->reshape != NULL && tail->value == host->graph->output(tail->reshape, 0)) {
    tail->value = host->graph->input(tail->reshape, 0);
    tail->reshape = NULL;
  }
  return TFP_OK;
}

void tail_free(struct tail *tail) {
  free(tail->scale);
  free(tail->bias);
}
