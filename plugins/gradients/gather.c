/* Ops that read or write by index. */
#include "gradients/shapes.h"

/* Stays sparse, so that the step of an embedding costs no more than the rows that it used. */
static term of_rows(const struct site *at) {
  struct tuple count = tuple_product(at, dims_of(at, at->in[1]));
  term indices = cast(at, reshape(at, at->in[1], count), TFP_INT64);
  term values = reshape(at, at->g, JOIN(at, count, tuple_part(at, dims_of(at, at->in[0]), 1, END)));
  return indices == NULL || values == NULL
             ? NULL
             : host->gradient->rows(at->call, indices, values, at->in[0]);
}

/* Sees the first input as [batch, outer, size, inner] and the indices as [batch, picks], and adds
 * up the gradient's runs of `inner` elements by where they came from. */
static term sum_by_source(const struct site *at, term indices, struct tuple batch_rank,
                          struct tuple axis) {
  struct tuple dims = dims_of(at, at->in[0]);
  struct tuple one = TUPLE(at, 1);
  struct tuple end = TUPLE(at, END);
  struct tuple batch = tuple_product(at, tuple_span(at, dims, TUPLE(at, 0), batch_rank));
  struct tuple outer = tuple_product(at, tuple_span(at, dims, batch_rank, axis));
  struct tuple size = tuple_take(at, dims, axis);
  struct tuple inner = tuple_product(at, tuple_span(at, dims, tuple_add(at, axis, one), end));
  struct tuple picks = tuple_product(at, tuple_span(at, dims_of(at, indices), batch_rank, end));
  term lines = cast(at, counting(at, JOIN(at, batch, outer, one)), TFP_INT64);
  term sources = add(at, mul(at, lines, as_number(at, size, lines)),
                     cast(at, reshape(at, indices, JOIN(at, batch, one, picks)), TFP_INT64));
  term runs = reshape(at, at->g, JOIN(at, batch, outer, picks, inner));
  term count = as_scalar(at, tuple_product(at, JOIN(at, batch, outer, size)));
  return reshape(at, OP(at, "UnsortedSegmentSum", runs, sources, count), dims);
}

static struct tuple batch_rank_of(const struct site *at) {
  return axes_from_front(at, TUPLE(at, int_setting(at, "batch_dims")), at->in[1]);
}

static term of_gather(const struct site *at) {
  struct tuple axis = axes_from_front(at, elements_of(at, at->in[2]), at->in[0]);
  if (int_setting(at, "batch_dims") == 0 && axis.count == 1 && tuple_value(axis, 0) == 0) {
    return of_rows(at);
  }
  return sum_by_source(at, at->in[1], batch_rank_of(at), axis);
}

static term of_resource_gather(const struct site *at) {
  if (int_setting(at, "batch_dims") == 0) {
    return of_rows(at);
  }
  struct tuple batch_rank = batch_rank_of(at);
  return sum_by_source(at, at->in[1], batch_rank, batch_rank);
}

static term of_top_k(const struct site *at) {
  struct tuple last = axes_from_front(at, TUPLE(at, -1), at->in[0]);
  return sum_by_source(at, at->call->outputs[1], last, last);
}

static term scatter_like_input(const struct site *at, term updates) {
  term indices = type_of(at->in[1]) == TFP_INT64 ? at->in[1] : cast(at, at->in[1], TFP_INT32);
  /* ScatterNd takes no lone index. */
  if (describe(indices)->rank < 2) {
    indices = expand_dims(at, indices, 0);
    updates = expand_dims(at, updates, 0);
  }
  return OP(at, "ScatterNd", indices, updates,
            as_vector_of(at, dims_of(at, at->in[0]), type_of(indices)));
}

static term of_gather_nd(const struct site *at) {
  return scatter_like_input(at, at->g);
}

/* The indices are the input before the updates. */
static term of_updates(const struct site *at) {
  term indices = at->in[at->input - 1];
  return OP(at, "GatherNd", at->g,
            type_of(indices) == TFP_UINT16 ? cast(at, indices, TFP_INT32) : indices);
}

static term of_subtracted_updates(const struct site *at) {
  return neg(at, of_updates(at));
}

static term of_overwritten(const struct site *at) {
  return OP(at, "TensorScatterUpdate", at->g, at->in[1], zeros_like(at, at->in[2]));
}

/* Ties share the gradient equally. */
static void of_scattered_extreme(const struct site *at) {
  term indices = at->in[1];
  term stays = cast(at, OP(at, "Equal", at->in[0], at->out), type_of(at->g));
  term wins =
      cast(at, OP(at, "Equal", at->in[2], OP(at, "GatherNd", at->out, indices)), type_of(at->g));
  term share = divide(at, at->g, add(at, stays, scatter_like_input(at, wins)));
  at->call->results[0] = mul(at, share, stays);
  at->call->results[2] = mul(at, OP(at, "GatherNd", share, indices), wins);
}

static term of_partition(const struct site *at) {
  int32_t count = at->call->output_count;
  term positions = counting(at, dims_of(at, at->in[1]));
  tfp_term *const *sources =
      add_op(at, "DynamicPartition", TERMS(positions, at->in[1]), NO_ATTRS, INHERITS);
  term *inputs = allocate(at, 2 * (int64_t)count, sizeof(term));
  if (inputs == NULL) {
    return NULL;
  }
  for (int32_t i = 0; i < count; i++) {
    inputs[i] = output_of(sources, i);
    inputs[count + i] = gradient_or_zeros(at, i);
  }
  term rows = first_of(add_op(at, "DynamicStitch", inputs, 2 * count, NO_ATTRS, 0));
  return reshape(at, rows, dims_of(at, at->in[0]));
}

static term of_stitch(const struct site *at) {
  int32_t indices = at->input - at->call->input_count / 2;
  return indices < 0 ? NULL : OP(at, "Gather", at->g, at->in[indices]);
}

static const tfp_gradient table[] = {
    {RULE("DynamicPartition", KEEPS_NOTHING, .of = {of_partition}, .flags = MANY_OUTPUTS)},
    {RULE("DynamicStitch", KEEPS_NOTHING, .each = of_stitch), BY_CONVENTION},
    {RULE("Gather", KEEPS_NOTHING, .of = {of_rows})},
    {RULE("GatherNd", KEEPS_NOTHING, .of = {of_gather_nd})},
    {RULE("GatherV2", KEEPS_NOTHING, .of = {of_gather})},
    {RULE("ParallelDynamicStitch", KEEPS_NOTHING, .each = of_stitch), BY_CONVENTION},
    {RULE("ResourceGather", KEEPS_NOTHING, .of = {of_resource_gather})},
    {RULE("ResourceGatherNd", KEEPS_NOTHING, .of = {of_gather_nd})},
    {RULE("ScatterNd", KEEPS_NOTHING, .of = {[1] = of_updates})},
    {RULE("ScatterNdNonAliasingAdd", KEEPS_NOTHING, .of = {passed_on, [2] = of_updates})},
    {RULE("TensorScatterAdd", KEEPS_NOTHING, .of = {passed_on, [2] = of_updates})},
    {RULE("TensorScatterMax", KEEPS_BOTH, .all = of_scattered_extreme)},
    {RULE("TensorScatterMin", KEEPS_BOTH, .all = of_scattered_extreme)},
    {RULE("TensorScatterSub", KEEPS_NOTHING, .of = {passed_on, [2] = of_subtracted_updates})},
    {RULE("TensorScatterUpdate", KEEPS_NOTHING, .of = {of_overwritten, [2] = of_updates}),
     BY_CONVENTION},
    {RULE("TopK", KEEPS(NONE, OUT(1)), .of = {of_top_k})},
    {RULE("TopKV2", KEEPS(NONE, OUT(1)), .of = {of_top_k})},
};

const struct rules gather_rules = {RULES(table)};
