/* One bucket of tfp_all_reduce: its tensors travel as one vector. */
#include "gradients/shapes.h"

static term reduce(const struct site *at, term value) {
  const tfp_attr offsets = {TFP_ATTR_SIZE, "subdiv_offsets", TFP_ATTR_INT, .is_list = 1};
  return KIN_WITH(at, "CollectiveReduce", ATTRS(STRING_ATTR("merge_op", "Add"), &offsets), value);
}

static void all_reduce(const struct site *at) {
  int32_t count = at->call->input_count;
  if (count == 1) {
    at->call->results[0] = reduce(at, at->in[0]);
    return;
  }
  term *parts = allocate(at, count + 1, sizeof(term));
  int64_t *sizes = allocate(at, count, sizeof *sizes);
  if (parts == NULL || sizes == NULL) {
    return;
  }
  for (int32_t i = 0; i < count; i++) {
    sizes[i] = describe(at->in[i])->count;
    parts[i] = reshape(at, at->in[i], TUPLE(at, sizes[i]));
  }
  term axis = parts[count] = scalar(at, TFP_INT32, 0);
  term sum = reduce(at, first_of(add_op(at, "ConcatV2", parts, count + 1, NO_ATTRS, 0)));
  term lengths = constant(at, TFP_INT64, (tfp_shape){1, &(int64_t){count}}, sizes);
  tfp_term *const *pieces =
      add_op(at, "SplitV", TERMS(sum, lengths, axis), ATTRS(INT_ATTR("num_split", count)), 0);
  for (int32_t i = 0; pieces != NULL && i < count; i++) {
    at->call->results[i] = reshape(at, pieces[i], dims_of(at, at->in[i]));
  }
}

static const tfp_gradient table[] = {
    {RULE(TFP_GRADIENT_ALL_REDUCE, KEEPS_NOTHING, .all = all_reduce)},
};

const struct rules all_reduce_rules = {RULES(table)};
