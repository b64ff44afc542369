/* Reductions over segments of rows. */
#include "gradients/shapes.h"

static bool may_drop_rows(const struct site *at) {
  if (strncmp(at->call->op, "Unsorted", strlen("Unsorted")) != 0) {
    return false;
  }
  const int64_t *ids = host->gradient->ints(at->call, at->in[1]);
  bool drops = ids == NULL;
  for (int64_t i = 0; !drops && i < describe(at->in[1])->count; i++) {
    drops = ids[i] < 0;
  }
  return drops;
}

/* Gives each row its segment's value, or zeros if a negative id dropped it. */
static term by_row(const struct site *at, term segments) {
  term ids = at->in[1];
  if (may_drop_rows(at)) {
    struct tuple row = JOIN(at, TUPLE(at, 1), tuple_part(at, dims_of(at, segments), 1, END));
    segments = OP(at, "ConcatV2", filled(at, type_of(segments), row, 0), segments,
                  scalar(at, TFP_INT32, 0));
    ids = plus(at, compare(at, "Maximum", cast(at, ids, TFP_INT64), -1), 1);
  }
  return OP(at, "Gather", segments, ids);
}

static term first_size(const struct site *at, term value) {
  return as_scalar(at, tuple_part(at, dims_of(at, value), 0, 1));
}

static term by_segment(const struct site *at, const char *op, term rows) {
  return OP(at, op, rows, at->in[1], first_size(at, at->out));
}

static term count_in_segment(const struct site *at, term marks) {
  return by_row(at, by_segment(at, "UnsortedSegmentSum", marks));
}

static term of_sum(const struct site *at) {
  return by_row(at, at->g);
}

static term of_mean(const struct site *at) {
  return divide(at, of_sum(at), count_in_segment(at, filled_like(at, at->in[0], 1)));
}

/* Ties share the gradient equally. */
static term of_extreme(const struct site *at) {
  term is_picked = cast(at, OP(at, "Equal", at->in[0], by_row(at, at->out)), type_of(at->g));
  return mul(at, is_picked, OP(at, "DivNoNan", of_sum(at), count_in_segment(at, is_picked)));
}

static term of_product(const struct site *at) {
  term is_zero = compare(at, "Equal", at->in[0], 0);
  term marks = cast(at, is_zero, TFP_INT32);
  term has_other_zeros = OP(at, "Greater", count_in_segment(at, marks), marks);
  term factors = choose(at, is_zero, number(at, at->g, 1), at->in[0]);
  term others = divide(at, by_row(at, by_segment(at, "UnsortedSegmentProd", factors)), factors);
  return except_where(at, has_other_zeros, mul(at, of_sum(at), conjugate(at, others)));
}

static term of_picked_rows(const struct site *at) {
  return OP(at, at->rule->partner, at->g, at->in[1], at->in[2], first_size(at, at->in[0]));
}

/* The backward ops take unsorted segments, so the forward ones cannot be their gradients. */
static term gathered_sums(const struct site *at, bool counts_instead) {
  term rows = OP(at, "GatherV2", at->g, at->in[1], scalar(at, TFP_INT32, 0));
  return OP(at, "UnsortedSegmentSum", counts_instead ? OP(at, "OnesLike", rows) : rows, at->in[2],
            first_size(at, at->in[0]));
}

static term of_spread_sum(const struct site *at) {
  return gathered_sums(at, false);
}

static term of_spread_mean(const struct site *at) {
  return OP(at, "DivNoNan", gathered_sums(at, false), gathered_sums(at, true));
}

static term of_spread_sqrt_n(const struct site *at) {
  return OP(at, "DivNoNan", gathered_sums(at, false), OP(at, "Sqrt", gathered_sums(at, true)));
}

#define PICKS_ROWS(name, transposed)                                                               \
  RULE(name, KEEPS_NOTHING, .of = {of_picked_rows}, .partner = (transposed))

static const tfp_gradient table[] = {
    {RULE("SegmentMax", KEEPS_BOTH, .of = {of_extreme})},
    {RULE("SegmentMaxV2", KEEPS_BOTH, .of = {of_extreme})},
    {RULE("SegmentMean", KEEPS_NOTHING, .of = {of_mean})},
    {RULE("SegmentMin", KEEPS_BOTH, .of = {of_extreme})},
    {RULE("SegmentMinV2", KEEPS_BOTH, .of = {of_extreme})},
    {RULE("SegmentProd", KEEPS_INPUTS, .of = {of_product})},
    {RULE("SegmentProdV2", KEEPS_INPUTS, .of = {of_product})},
    {RULE("SegmentSum", KEEPS_NOTHING, .of = {of_sum})},
    {RULE("SegmentSumV2", KEEPS_NOTHING, .of = {of_sum})},
    {RULE("UnsortedSegmentMax", KEEPS_BOTH, .of = {of_extreme})},
    {RULE("UnsortedSegmentMin", KEEPS_BOTH, .of = {of_extreme})},
    {RULE("UnsortedSegmentProd", KEEPS_INPUTS, .of = {of_product})},
    {RULE("UnsortedSegmentSum", KEEPS_NOTHING, .of = {of_sum})},

    {PICKS_ROWS("SparseSegmentMean", "SparseSegmentMeanGrad")},
    {RULE("SparseSegmentMeanGrad", KEEPS_NOTHING, .of = {of_spread_mean})},
    {PICKS_ROWS("SparseSegmentMeanWithNumSegments", "SparseSegmentMeanGrad")},
    {PICKS_ROWS("SparseSegmentSqrtN", "SparseSegmentSqrtNGrad")},
    {RULE("SparseSegmentSqrtNGrad", KEEPS_NOTHING, .of = {of_spread_sqrt_n})},
    {PICKS_ROWS("SparseSegmentSqrtNWithNumSegments", "SparseSegmentSqrtNGrad")},
    {PICKS_ROWS("SparseSegmentSum", "SparseSegmentSumGrad")},
    {RULE("SparseSegmentSumGrad", KEEPS_NOTHING, .of = {of_spread_sum})},
    {PICKS_ROWS("SparseSegmentSumWithNumSegments", "SparseSegmentSumGrad")},
};

const struct rules segment_rules = {RULES(table)};
