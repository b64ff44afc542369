/* Recognises attention around a Softmax, whichever products, scale and masks it is written with. */
#include "cpu/dense/attention.h"
#include "cpu/dense/fuse.h"
#include "sdk/patterns/pattern.h"

#include <math.h>

enum { MOST_USERS = 8 };

struct attention {
  tfp_graph *graph;
  int32_t rank; /* of the scores */
  tfp_value *inputs[ATTENTION_FIRST_MASK + ATTENTION_MOST_MASKS];
  int32_t mask_count;
  int64_t mask_uses[ATTENTION_MOST_MASKS];
  float fills[ATTENTION_MOST_MASKS];
  int64_t masks_before;
  struct permutation order; /* of the product's axes in the scores; with no count, their own */
  double scale;
  tfp_value *scaled; /* the scores, before any mask */
  struct labels labels[ATTENTION_TENSORS];
  char row_label;
};

static int32_t rank_of(const tfp_value *value) {
  return host->graph->describe(value)->rank;
}

static bool add_mask(struct attention *attention, tfp_value *mask, enum mask_use use, double fill) {
  if (attention->mask_count == ATTENTION_MOST_MASKS || rank_of(mask) < 0 ||
      rank_of(mask) > attention->rank) {
    return false;
  }
  attention->inputs[ATTENTION_FIRST_MASK + attention->mask_count] = mask;
  attention->mask_uses[attention->mask_count] = use;
  attention->fills[attention->mask_count++] = (float)fill;
  return true;
}

/* NULL if anything else reads their elements. Keras takes their shape for its masks. */
static const tfp_node *maker_of_scores(const struct attention *attention, const tfp_value *value,
                                       bool allows_shapes) {
  tfp_node *users[MOST_USERS];
  int32_t count = host->graph->consumers(attention->graph, value, users, MOST_USERS);
  int32_t readers = count;
  for (int32_t i = 0; allows_shapes && count <= MOST_USERS && i < count; i++) {
    readers -= node_is(users[i], "Shape");
  }
  bool fits = readers == 1 && rank_of(value) == attention->rank;
  return fits ? host->graph->producer(attention->graph, value) : NULL;
}

/* Steps back over a product with, or a division by, a number. */
static bool absorb_scale(struct attention *attention, tfp_value **value) {
  const tfp_node *node = maker_of_scores(attention, *value, *value == attention->scaled);
  if (!node_is(node, "Mul") && !node_divides(node)) {
    return false;
  }
  int32_t side = node_is(node, "Mul") && host->graph->is_constant(operand_of(node, 0));
  double number = 0;
  if (!read_number(attention->graph, operand_of(node, 1 - side), operand_of(node, side), &number)) {
    return false;
  }
  /* The scale goes into the keys, which it must neither overflow nor wipe out. */
  double scale = node_divides(node) ? attention->scale / number : attention->scale * number;
  if (!(fabs(scale) > 0x1p-20 && fabs(scale) < 0x1p20)) {
    return false;
  }
  attention->scale = scale;
  *value = operand_of(node, side);
  return true;
}

/* Keras spreads a mask over the scores by an And with ones, which the kernel has no need of. */
static tfp_value *without_ones(const struct attention *attention, tfp_value *mask) {
  tfp_graph *graph = attention->graph;
  const tfp_node *both = host->graph->producer(graph, mask);
  const tfp_node *fill =
      node_is(both, "LogicalAnd") ? host->graph->producer(graph, operand_of(both, 0)) : NULL;
  if (!node_is(fill, "Fill")) {
    return mask;
  }
  const tfp_node *shape = host->graph->producer(graph, operand_of(fill, 0));
  const tfp_tensor *element = host->graph->constant(graph, operand_of(fill, 1));
  bool is_ones = node_is(shape, "Shape") && operand_of(shape, 0) == attention->scaled &&
                 element != NULL && element->count == 1 && *(const uint8_t *)element->data != 0;
  return is_ones ? operand_of(both, 1) : mask;
}

/* The product that the scores start from, or NULL. `room` bounds the masks on the way to it. */
static const tfp_node *follow_scores(struct attention *attention, tfp_value *value, int32_t room) {
  const tfp_node *node = maker_of_scores(attention, value, false);
  bool selects = node_is(node, "SelectV2");
  if (room == 0 || !(selects || node_adds(node) || node_is(node, "Sub"))) {
    attention->scale = 1;
    attention->mask_count = 0;
    attention->scaled = value;
    while (absorb_scale(attention, &value)) {
    }
    struct subscripts ignored;
    node = maker_of_scores(attention, value, value == attention->scaled);
    if (read_permutation(attention->graph, node, &attention->order)) {
      node = maker_of_scores(attention, operand_of(node, 0), false);
    } else {
      attention->order.count = 0;
    }
    return read_subscripts(node, &ignored) ? node : NULL;
  }
  double fill = 0;
  if (selects && !read_number(attention->graph, operand_of(node, 2), operand_of(node, 1), &fill)) {
    return NULL;
  }
  enum mask_use use = selects ? MASK_SELECT : node_adds(node) ? MASK_ADD : MASK_SUBTRACT;
  for (int32_t side = selects; side < (use == MASK_SUBTRACT ? 1 : 2); side++) {
    const tfp_node *product = follow_scores(attention, operand_of(node, side), room - 1);
    tfp_value *mask = operand_of(node, 1 - side);
    if (product != NULL && add_mask(attention, without_ones(attention, mask), use, fill)) {
      return product;
    }
  }
  return NULL;
}

/* Whether the node multiplies the weights by a mask, or selects among them by one. */
static bool absorb_late_mask(struct attention *attention, const tfp_node *node,
                             const tfp_value *weights) {
  double fill = 0;
  if (node_is(node, "SelectV2")) {
    return operand_of(node, 1) == weights &&
           read_number(attention->graph, operand_of(node, 2), weights, &fill) &&
           add_mask(attention, operand_of(node, 0), MASK_SELECT, fill);
  }
  return node_is(node, "Mul") &&
         add_mask(attention, operand_of(node, operand_of(node, 0) == weights), MASK_MULTIPLY, 0);
}

/* What uses the weights after their masks, or NULL. `*side` is its operand that they are. */
static const tfp_node *follow_weights(struct attention *attention, tfp_value *value,
                                      int32_t *side) {
  tfp_node *user = NULL;
  attention->masks_before = attention->mask_count;
  while (host->graph->consumers(attention->graph, value, &user, 1) == 1 && user != NULL) {
    if (!absorb_late_mask(attention, user, value)) {
      *side = operand_of(user, 0) != value;
      return user;
    }
    value = result_of(user);
  }
  return NULL;
}

static bool label_scoring(struct attention *attention, const tfp_node *product) {
  struct subscripts subscripts;
  if (!read_subscripts(product, &subscripts)) {
    return false;
  }
  struct labels *scores = &subscripts.of[CONTRACTION_RESULT];
  if (attention->order.count != 0) {
    *scores = permuted(scores, &attention->order);
  }
  int32_t key_side = has_label(&subscripts.of[CONTRACTION_RIGHT], last_label(scores));
  const struct labels *queries = &subscripts.of[1 - key_side];
  const struct labels *keys = &subscripts.of[key_side];
  attention->inputs[ATTENTION_QUERIES] = operand_of(product, 1 - key_side);
  attention->inputs[ATTENTION_KEYS] = operand_of(product, key_side);
  attention->labels[ATTENTION_QUERIES] = *queries;
  attention->labels[ATTENTION_KEYS] = *keys;
  attention->labels[ATTENTION_SCORES] = *scores;
  char depth = last_label(queries);
  for (int32_t side = 0; side < 2; side++) {
    for (const char *label = subscripts.of[side].text; *label != '\0'; label++) {
      if (has_label(scores, *label) == (*label == depth)) {
        return false;
      }
    }
  }
  return has_label(keys, depth) && !has_label(queries, last_label(scores)) &&
         !label_broadcasts(last_label(scores));
}

/* Gives the second product's tensors the labels that the scores have in the first. */
static bool label_blending(struct attention *attention, const tfp_node *product, int32_t side) {
  const char own_label = 'Z';
  struct subscripts subscripts;
  if (!read_subscripts(product, &subscripts)) {
    return false;
  }
  const struct labels *weights = &subscripts.of[side];
  const struct labels *scores = &attention->labels[ATTENTION_SCORES];
  struct labels *values = &attention->labels[ATTENTION_VALUES];
  struct labels *result = &attention->labels[ATTENTION_RESULT];
  *values = subscripts.of[1 - side];
  *result = subscripts.of[CONTRACTION_RESULT];
  char own = last_label(result);
  if (has_label(weights, own) || label_broadcasts(own) || label_count(result) != attention->rank) {
    return false;
  }
  for (int32_t tensor = 0; tensor < 2; tensor++) {
    for (char *label = (tensor == 0 ? values : result)->text; *label != '\0'; label++) {
      int32_t axis = label_position(weights, *label);
      if (axis < 0 ? *label != own
                   : label_broadcasts(*label) != label_broadcasts(scores->text[axis])) {
        return false;
      }
      *label = (char)(axis < 0 ? own_label : scores->text[axis]);
    }
  }
  attention->inputs[ATTENTION_VALUES] = operand_of(product, 1 - side);
  return has_label(values, last_label(scores)) && !has_label(result, last_label(scores));
}

/* The rows are the last axis that only the queries have. */
static bool choose_rows(struct attention *attention) {
  const struct labels *labels = attention->labels;
  for (const char *label = labels[ATTENTION_SCORES].text; *label != '\0'; label++) {
    if (!has_label(&labels[ATTENTION_KEYS], *label) &&
        !has_label(&labels[ATTENTION_VALUES], *label)) {
      attention->row_label = *label;
    }
  }
  return attention->row_label != '\0';
}

/* Picks the scores' sizes from those of the queries and the keys, so that no scores are needed. */
static tfp_code derive_shape(const struct attention *attention, const tfp_node *shape,
                             tfp_status *status) {
  tfp_graph *graph = attention->graph;
  const struct labels *labels = attention->labels;
  int32_t places[MOST_LABELS];
  for (int32_t i = 0; i < attention->rank; i++) {
    char label = labels[ATTENTION_SCORES].text[i];
    places[i] = has_label(&labels[ATTENTION_QUERIES], label)
                    ? label_position(&labels[ATTENTION_QUERIES], label)
                    : label_count(&labels[ATTENTION_QUERIES]) +
                          label_position(&labels[ATTENTION_KEYS], label);
  }
  tfp_value *inputs[3] = {NULL};
  for (int32_t i = ATTENTION_QUERIES; i <= ATTENTION_KEYS; i++) {
    TRY(add_simple_node(graph, shape, "Shape", &attention->inputs[i], 1, NULL, &inputs[i], status));
  }
  TRY(add_int_constant(graph, (tfp_shape){0}, &(int32_t){0}, &inputs[2], status));
  TRY(add_simple_node(graph, shape, "ConcatV2", inputs, 3, NULL, &inputs[0], status));
  TRY(add_int_constant(graph, (tfp_shape){1, &(int64_t){attention->rank}}, places, &inputs[1],
                       status));
  TRY(add_simple_node(graph, shape, "GatherV2", inputs, 3, NULL, &inputs[0], status));
  return host->graph->replace(graph, result_of(shape), inputs[0], status);
}

static tfp_code derive_shapes(const struct attention *attention, tfp_status *status) {
  tfp_node *users[MOST_USERS];
  int32_t count = host->graph->consumers(attention->graph, attention->scaled, users, MOST_USERS);
  for (int32_t i = 0; i < count; i++) {
    TRY(node_is(users[i], "Shape") ? derive_shape(attention, users[i], status) : TFP_OK);
  }
  return TFP_OK;
}

static tfp_code replace_with(const struct attention *attention, const tfp_node *origin,
                             tfp_value *result, tfp_status *status) {
  tfp_bytes subscripts[ATTENTION_TENSORS];
  for (int32_t i = 0; i < ATTENTION_TENSORS; i++) {
    subscripts[i] = (tfp_bytes){attention->labels[i].text, strlen(attention->labels[i].text)};
  }
  int32_t masks = attention->mask_count;
  const tfp_attr *const attrs[] = {
      &(tfp_attr){TFP_ATTR_SIZE, "subscripts", TFP_ATTR_STRING, true, ATTENTION_TENSORS,
                  .strings = subscripts},
      &(tfp_attr){TFP_ATTR_SIZE, "row_label", TFP_ATTR_STRING, false, 1,
                  .strings = &(tfp_bytes){&attention->row_label, 1}},
      &(tfp_attr){TFP_ATTR_SIZE, "scale", TFP_ATTR_FLOAT, false, 1,
                  .floats = &(float){(float)attention->scale}},
      &(tfp_attr){TFP_ATTR_SIZE, "mask_uses", TFP_ATTR_INT, true, masks,
                  .ints = attention->mask_uses},
      &(tfp_attr){TFP_ATTR_SIZE, "masks_before", TFP_ATTR_INT, false, 1,
                  .ints = &attention->masks_before},
      &(tfp_attr){TFP_ATTR_SIZE, "fills", TFP_ATTR_FLOAT, true, masks, .floats = attention->fills},
  };
  tfp_node_request request = {TFP_NODE_REQUEST_SIZE,
                              ATTENTION,
                              attention->inputs,
                              ATTENTION_FIRST_MASK + masks,
                              origin,
                              attrs,
                              COUNT_OF(attrs)};
  tfp_node *fused = NULL;
  TRY(host->graph->add_node(attention->graph, &request, &fused, status));
  return host->graph->replace(attention->graph, result, result_of(fused), status);
}

static tfp_code recognise(tfp_graph *graph, tfp_node *root, const void *data, tfp_status *status) {
  (void)data;
  struct attention attention = {graph, rank_of(result_of(root))};
  const tfp_node *scoring = follow_scores(&attention, operand_of(root, 0), ATTENTION_MOST_MASKS);
  int32_t side = 0;
  const tfp_node *blending =
      scoring == NULL ? NULL : follow_weights(&attention, result_of(root), &side);
  if (blending == NULL || !label_scoring(&attention, scoring) ||
      !label_blending(&attention, blending, side) || !choose_rows(&attention)) {
    return TFP_OK;
  }
  /* Constant operands are weights, which their products pack once. */
  if (host->graph->is_constant(attention.inputs[ATTENTION_KEYS]) ||
      host->graph->is_constant(attention.inputs[ATTENTION_VALUES])) {
    return TFP_OK;
  }
  /* Where an axis broadcasts, neither operand alone has its size. */
  if (use_count(graph, attention.scaled) > 1 &&
      strpbrk(attention.labels[ATTENTION_SCORES].text, "0123456789") != NULL) {
    return TFP_OK;
  }
  TRY(derive_shapes(&attention, status));
  return replace_with(&attention, root, result_of(blending), status);
}

static const tfp_fusion fusions[] = {
    {CPU_FUSION("attention"), .stage = STAGE_RECOGNISE, .rewrite = recognise,
     .roots = (const char *const[]){"Softmax", NULL}},
};

const struct cpu_family cpu_attention_fusion_family = {CPU_FUSIONS(fusions)};
