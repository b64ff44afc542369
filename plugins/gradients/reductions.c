/* Reductions and scans along axes. */
#include "gradients/shapes.h"

#include <math.h>

struct reduction {
  struct tuple dims; /* of the input */
  struct tuple axes;
};

static struct reduction reduction_of(const struct site *at) {
  return (struct reduction){dims_of(at, at->in[0]),
                            axes_from_front(at, elements_of(at, at->in[1]), at->in[0])};
}

/* A term like the output, in a shape that broadcasts against the input. */
static term aligned(const struct site *at, const struct reduction *reduction, term value) {
  bool only_leading = reduction->axes.count >= 0;
  for (int32_t i = 0; only_leading && i < reduction->axes.count; i++) {
    int64_t axis = tuple_value(reduction->axes, i);
    only_leading = axis >= 0 && axis < reduction->axes.count;
  }
  if (only_leading || int_setting(at, "keep_dims")) {
    return value;
  }
  return reshape(at, value, tuple_put(at, reduction->dims, reduction->axes, TUPLE(at, 1)));
}

static term of_sum(const struct site *at) {
  struct reduction reduction = reduction_of(at);
  return broadcast(at, aligned(at, &reduction, at->g), reduction.dims);
}

static term of_mean(const struct site *at) {
  struct reduction reduction = reduction_of(at);
  struct tuple count = tuple_product(at, tuple_take(at, reduction.dims, reduction.axes));
  term share = divide(at, at->g, as_number(at, count, at->g));
  return broadcast(at, aligned(at, &reduction, share), reduction.dims);
}

/* Ties share the gradient equally. `picked` and `g` broadcast against the input. */
static term among_equals(const struct site *at, term picked, term g, struct tuple axes) {
  term is_picked = cast(at, OP(at, "Equal", at->in[0], picked), type_of(g));
  return mul(at, is_picked, divide(at, g, sum_over(at, is_picked, axes, true)));
}

static term of_extreme(const struct site *at) {
  struct reduction reduction = reduction_of(at);
  return among_equals(at, aligned(at, &reduction, at->out), aligned(at, &reduction, at->g),
                      reduction.axes);
}

static term of_nth_element(const struct site *at) {
  return among_equals(at, expand_dims(at, at->out, -1), expand_dims(at, at->g, -1), TUPLE(at, -1));
}

static term scan(const struct site *at, const char *op, term value, term axis, bool exclusive,
                 bool reverse) {
  return OP_WITH(at, op, ATTRS(BOOL_ATTR("exclusive", exclusive), BOOL_ATTR("reverse", reverse)),
                 value, axis);
}

/* The product of the others is that of those before times those after, even among zeros. */
static term of_product(const struct site *at) {
  struct reduction reduction = reduction_of(at);
  struct tuple all_axes = tuple_range(at, length_of(at, reduction.dims));
  struct tuple kept = tuple_without(at, all_axes, reduction.axes);
  struct tuple order = JOIN(at, kept, reduction.axes);
  term rows = reshape(at, transpose(at, at->in[0], order),
                      JOIN(at, tuple_product(at, tuple_take(at, reduction.dims, kept)),
                           tuple_product(at, tuple_take(at, reduction.dims, reduction.axes))));
  term along = scalar(at, TFP_INT32, 1);
  term others = mul(at, scan(at, "Cumprod", rows, along, true, false),
                    scan(at, "Cumprod", rows, along, true, true));
  others = reshape(at, others, tuple_take(at, reduction.dims, order));
  others = transpose(at, others, tuple_put(at, all_axes, order, all_axes));
  return mul(at, aligned(at, &reduction, at->g), conjugate(at, others));
}

static term of_norm(const struct site *at) {
  struct reduction reduction = reduction_of(at);
  term g = cast(at, real_part(at, at->g), type_of(at->g));
  return mul(at, at->in[0], aligned(at, &reduction, divide(at, g, at->out)));
}

static term of_l2_loss(const struct site *at) {
  return mul(at, at->in[0], at->g);
}

static term scan_back(const struct site *at, const char *op, term value) {
  return scan(at, op, value, at->in[1], int_setting(at, "exclusive"), !int_setting(at, "reverse"));
}

static term of_cumsum(const struct site *at) {
  return scan_back(at, "Cumsum", at->g);
}

static term of_cumprod(const struct site *at) {
  term later = scan_back(at, "Cumsum", mul(at, at->g, conjugate(at, at->out)));
  return OP(at, "DivNoNan", later, conjugate(at, at->in[0]));
}

/* For the positive part of `g`. It stays in logarithms, where nothing overflows. */
static term logsumexp_share(const struct site *at, term g) {
  term counts = OP(at, "LogicalAnd", compare(at, "Greater", g, 0),
                   compare(at, "Greater", at->out, -INFINITY));
  term weight = sub(at, OP(at, "Log", choose(at, counts, g, number(at, g, 1))), at->out);
  term later =
      scan_back(at, "CumulativeLogsumexp", choose(at, counts, weight, number(at, g, -INFINITY)));
  return OP(at, "Exp", add(at, later, at->in[0]));
}

static term of_cumulative_logsumexp(const struct site *at) {
  return sub(at, logsumexp_share(at, at->g), logsumexp_share(at, neg(at, at->g)));
}

static const tfp_gradient table[] = {
    {RULE("Cumprod", KEEPS_BOTH, .of = {of_cumprod})},
    {RULE("Cumsum", KEEPS_NOTHING, .of = {of_cumsum})},
    {RULE("CumulativeLogsumexp", KEEPS_BOTH, .of = {of_cumulative_logsumexp})},
    {RULE("EuclideanNorm", KEEPS_BOTH, .of = {of_norm})},
    {RULE("L2Loss", KEEPS_INPUTS, .of = {of_l2_loss})},
    {RULE("Max", KEEPS_BOTH, .of = {of_extreme})},
    {RULE("Mean", KEEPS_NOTHING, .of = {of_mean})},
    {RULE("Min", KEEPS_BOTH, .of = {of_extreme})},
    {RULE("NthElement", KEEPS_BOTH, .of = {of_nth_element})},
    {RULE("Prod", KEEPS_INPUTS, .of = {of_product})},
    {RULE("Sum", KEEPS_NOTHING, .of = {of_sum})},
};

const struct rules reduction_rules = {RULES(table)};
