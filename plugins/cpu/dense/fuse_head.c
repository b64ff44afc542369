/* Follows a convolution's source back, through a clamp and arithmetic by channel, to its joins. */
#include "cpu/dense/fuse.h"

#include "sdk/numbers.h"
#include "sdk/patterns/pattern.h"

#include <math.h>
#include <stdlib.h>

static const tfp_node *sole_producer(const tfp_graph *graph, const tfp_value *value) {
  return use_count(graph, value) == 1 ? host->graph->producer(graph, value) : NULL;
}

/* A constant with one finite value, or one for each channel; or NULL. */
static const tfp_tensor *channel_constant(tfp_graph *graph, tfp_value *value,
                                          const tfp_tensor *image) {
  const tfp_tensor *shape = host->graph->describe(value);
  if (!host->graph->is_constant(value) || shape->rank < 0 || shape->rank > image->rank ||
      (shape->count != 1 &&
       (shape->count != dim_of(image, -1) || shape->count != dim_of(shape, -1)))) {
    return NULL;
  }
  const tfp_tensor *constant = host->graph->constant(graph, value);
  for (int64_t i = 0; constant != NULL && i < constant->count; i++) {
    if (!(fabsf(((const float *)constant->data)[i]) < 0x1p20F)) {
      return NULL;
    }
  }
  return constant;
}

/* Folds the node that made `*value` into the scale and the offset, and steps back to its input. */
static bool absorb_arithmetic(tfp_graph *graph, struct head *head, tfp_value **value) {
  const tfp_node *node = sole_producer(graph, *value);
  bool scales = node_is(node, "Mul");
  bool subtracts = node_is(node, "Sub");
  if (!scales && !subtracts && !node_adds(node)) {
    return false;
  }
  int32_t side = !subtracts && host->graph->is_constant(operand_of(node, 0));
  const tfp_tensor *image = host->graph->describe(operand_of(node, side));
  const tfp_tensor *result = host->graph->describe(*value);
  if (image->rank != result->rank || dim_of(image, -1) != head->channels) {
    return false;
  }
  const tfp_tensor *constant = channel_constant(graph, operand_of(node, 1 - side), image);
  if (constant == NULL) {
    return false;
  }
  for (int64_t channel = 0; channel < head->channels; channel++) {
    double number = ((const float *)constant->data)[channel % constant->count];
    if (scales) {
      head->scale[channel] *= number;
    } else {
      head->offset[channel] += head->scale[channel] * (subtracts ? -number : number);
    }
  }
  *value = operand_of(node, side);
  return true;
}

static tfp_code absorb_adjustment(tfp_graph *graph, struct head *head, tfp_value **value,
                                  tfp_status *status) {
  /* So that the product of the factors stays finite. */
  enum { MOST_STEPS = 6 };
  head->scale = malloc(2 * (size_t)head->channels * sizeof *head->scale);
  if (head->scale == NULL) {
    return no_memory(status);
  }
  head->offset = head->scale + head->channels;
  for (int64_t channel = 0; channel < head->channels; channel++) {
    head->scale[channel] = 1;
    head->offset[channel] = 0;
  }
  const tfp_node *clamp = sole_producer(graph, *value);
  if (node_is(clamp, "Relu") || node_is(clamp, "Relu6")) {
    head->activation = node_is(clamp, "Relu") ? ACTIVATION_RELU : ACTIVATION_RELU6;
    *value = operand_of(clamp, 0);
  }
  int steps = 0;
  while (steps < MOST_STEPS && absorb_arithmetic(graph, head, value)) {
    steps++;
  }
  return TFP_OK;
}

/* Whether it joins parts of known widths along the last axis. */
static bool joins_channels(tfp_graph *graph, const tfp_node *node) {
  if (!node_is(node, "ConcatV2")) {
    return false;
  }
  int32_t count = host->graph->input_count(node) - 1;
  int32_t rank = host->graph->describe(result_of(node))->rank;
  for (int32_t i = 0; i < count; i++) {
    const tfp_tensor *part = host->graph->describe(operand_of(node, i));
    if (rank < 1 || part->rank != rank || dim_of(part, -1) <= 0) {
      return false;
    }
  }
  const tfp_tensor *axis = host->graph->constant(graph, operand_of(node, count));
  return axis != NULL && axis->count == 1 &&
         (index_at(axis, 0) == -1 || index_at(axis, 0) == rank - 1);
}

/* Whether the value will need no making once each convolution that reads it has taken its parts. */
static bool only_joined_further(const tfp_graph *graph, const tfp_value *value) {
  enum { MOST_USERS = 4 };
  tfp_node *users[MOST_USERS];
  int32_t count = host->graph->consumers(graph, value, users, MOST_USERS);
  int32_t others = count;
  for (int32_t i = 0; i < count && i < MOST_USERS; i++) {
    others -= node_is(users[i], "ConcatV2");
  }
  return others <= 1;
}

/* Replaces each part that is a join itself with its own parts. */
static void open_joins(tfp_graph *graph, struct head *head) {
  for (int32_t i = 0; i < head->count;) {
    const tfp_node *join = host->graph->producer(graph, head->parts[i]);
    int32_t count = joins_channels(graph, join) ? host->graph->input_count(join) - 1 : 0;
    bool is_worth = head->count == 1 ? only_joined_further(graph, head->parts[i])
                                     : use_count(graph, head->parts[i]) == 1;
    if (count == 0 || !is_worth || head->count + count - 1 > CONV_MOST_PARTS) {
      i++;
      continue;
    }
    memmove(&head->parts[i + count], &head->parts[i + 1],
            (size_t)(head->count - i - 1) * sizeof *head->parts);
    for (int32_t j = 0; j < count; j++) {
      head->parts[i + j] = operand_of(join, j);
    }
    head->count += count - 1;
  }
}

tfp_code head_follow(tfp_graph *graph, tfp_value *source, bool may_adjust, struct head *head,
                     tfp_status *status) {
  *head = (struct head){{source}, 1, dim_of(host->graph->describe(source), -1)};
  if (may_adjust) {
    TRY(absorb_adjustment(graph, head, &head->parts[0], status));
  }
  /* What alone uses a value is better left to the epilogue of the op that makes it. */
  bool is_adjusted = head->parts[0] != source;
  bool is_shared = use_count(graph, head->parts[0]) > 1;
  if (!is_adjusted) {
    head_free(head);
  }
  open_joins(graph, head);
  if (head->count == 1 && !(is_adjusted && is_shared)) {
    head->count = 0;
  }
  return TFP_OK;
}

void head_free(struct head *head) {
  free(head->scale);
  head->scale = NULL;
  head->offset = NULL;
}
