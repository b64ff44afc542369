/* Softmax, and the losses that are built on it. */
#include "gradients/shapes.h"

static term row_sums(const struct site *at, term value) {
  return sum_over(at, value, TUPLE(at, -1), true);
}

static term through_softmax(const struct site *at, term g, term probabilities) {
  return mul(at, sub(at, g, row_sums(at, mul(at, g, probabilities))), probabilities);
}

static term of_softmax(const struct site *at) {
  return through_softmax(at, at->g, at->out);
}

static term of_log_softmax(const struct site *at) {
  return sub(at, at->g, mul(at, row_sums(at, at->g), OP(at, "Exp", at->out)));
}

/* The second output is softmax(logits) - labels. Only a second derivative gives it a gradient. */
enum { BACKPROP = 1 };

static term whole_logits(const struct site *at) {
  return broadcast(at, at->in[0], dims_of(at, at->call->outputs[BACKPROP]));
}

static term by_loss_gradient(const struct site *at, term rows) {
  return mul(at, expand_dims(at, at->g, -1), rows);
}

static term of_logits(const struct site *at) {
  term second = at->call->gradients[BACKPROP];
  return add_present(
      at, at->g == NULL ? NULL : by_loss_gradient(at, at->call->outputs[BACKPROP]),
      second == NULL ? NULL : through_softmax(at, second, OP(at, "Softmax", whole_logits(at))));
}

static term of_labels(const struct site *at) {
  term first = at->g == NULL ? NULL : by_loss_gradient(at, OP(at, "LogSoftmax", whole_logits(at)));
  return neg(at, add_present(at, first, at->call->gradients[BACKPROP]));
}

static const tfp_gradient table[] = {
    {RULE("LogSoftmax", KEEPS_OUTPUT, .of = {of_log_softmax})},
    {RULE("Softmax", KEEPS_OUTPUT, .of = {of_softmax})},
    {RULE("SoftmaxCrossEntropyWithLogits", KEEPS(IN(0), OUT(BACKPROP)),
          .of = {of_logits, of_labels}, .flags = MANY_OUTPUTS | BROADCASTS),
     BY_CONVENTION},
    {RULE("SparseSoftmaxCrossEntropyWithLogits", KEEPS(IN(0), OUT(BACKPROP)), .of = {of_logits},
          .flags = MANY_OUTPUTS)},
};

const struct rules softmax_rules = {RULES(table)};
