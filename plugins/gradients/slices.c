/* Ops that cut tensors, pad them and join them. */
#include "gradients/shapes.h"

static term of_slice(const struct site *at) {
  struct tuple before = elements_of(at, at->in[1]);
  struct tuple after =
      tuple_sub(at, tuple_sub(at, dims_of(at, at->in[0]), before), dims_of(at, at->out));
  return OP(at, "Pad", at->g, as_pairs(at, before, after));
}

static term of_pad(const struct site *at) {
  struct tuple before = tuple_every(at, elements_of(at, at->in[1]), 0, 2);
  term sizes = as_vector(at, dims_of(at, at->in[0]));
  return OP(at, "Slice", at->g, as_vector_of(at, before, type_of(sizes)), sizes);
}

static term of_strided_slice(const struct site *at) {
  tfp_dtype index = type_of(at->in[1]) == TFP_INT64 ? TFP_INT64 : TFP_INT32;
  return KIN(at, "StridedSliceGrad", as_vector_of(at, dims_of(at, at->in[0]), index),
             cast(at, at->in[1], index), cast(at, at->in[2], index), cast(at, at->in[3], index),
             at->g);
}

static term sliced_alike(const struct site *at) {
  return KIN(at, "StridedSlice", at->g, at->in[1], at->in[2], at->in[3]);
}

static term of_updated_tensor(const struct site *at) {
  return KIN(at, at->call->op, at->g, at->in[1], at->in[2], at->in[3], zeros_like(at, at->in[4]));
}

static term of_update(const struct site *at) {
  term slice = sliced_alike(at);
  /* The value may have more leading ones than the slice has axes. */
  if (describe(slice)->rank < describe(at->in[4])->rank || describe(at->in[4])->rank < 0) {
    slice = add(at, slice, zeros_like(at, at->in[4]));
  }
  return sum_to(at, slice, dims_of(at, at->in[4]));
}

static void hand_out(const struct site *at, tfp_term *const *parts, int32_t first, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    at->call->results[first + i] = output_of(parts, i);
  }
}

/* Concat has its axis first, and ConcatV2 last. */
static void split_among_inputs(const struct site *at, int32_t first, term axis) {
  int32_t count = at->call->input_count - 1;
  struct tuple *lengths = allocate(at, count, sizeof *lengths);
  if (lengths == NULL) {
    return;
  }
  struct tuple along = axes_from_front(at, elements_of(at, axis), at->out);
  for (int32_t i = 0; i < count; i++) {
    lengths[i] = tuple_take(at, dims_of(at, at->in[first + i]), along);
  }
  term sizes = as_vector(at, tuple_join(at, lengths, count));
  hand_out(at,
           add_op(at, "SplitV", TERMS(at->g, sizes, as_scalar(at, along)),
                  ATTRS(INT_ATTR("num_split", count)), 0),
           first, count);
}

static void of_concat(const struct site *at) {
  split_among_inputs(at, 1, at->in[0]);
}

static void of_concat_v2(const struct site *at) {
  split_among_inputs(at, 0, at->in[at->call->input_count - 1]);
}

static void of_pack(const struct site *at) {
  int32_t count = at->call->input_count;
  hand_out(at, add_op(at, "Unpack", TERMS(at->g), ATTRS(INT_ATTR("num", count)), INHERITS), 0,
           count);
}

/* `op` on the gradients of all outputs, and then on `axis` unless that is NULL. */
static term join_gradients(const struct site *at, const char *op, term axis) {
  int32_t count = at->call->output_count;
  term *inputs = allocate(at, count + 1, sizeof(term));
  if (inputs == NULL) {
    return NULL;
  }
  for (int32_t i = 0; i < count; i++) {
    inputs[i] = gradient_or_zeros(at, i);
  }
  inputs[count] = axis;
  if (axis != NULL && count == 1) {
    return inputs[0];
  }
  return first_of(add_op(at, op, inputs, count + (axis != NULL), NO_ATTRS, INHERITS));
}

static term of_split(const struct site *at) {
  return join_gradients(at, "ConcatV2", at->in[0]);
}

static term of_split_v(const struct site *at) {
  return join_gradients(at, "ConcatV2", at->in[2]);
}

static term of_unpack(const struct site *at) {
  return join_gradients(at, "Pack", NULL);
}

static const tfp_gradient table[] = {
    {RULE("Concat", KEEPS_NOTHING, .all = of_concat)},
    {RULE("ConcatV2", KEEPS_NOTHING, .all = of_concat_v2)},
    {RULE("Pack", KEEPS_NOTHING, .all = of_pack)},
    {RULE("Pad", KEEPS_NOTHING, .of = {of_pad})},
    {RULE("PadV2", KEEPS_NOTHING, .of = {of_pad, [2] = of_linear_scalar})},
    {RULE("Slice", KEEPS_NOTHING, .of = {of_slice})},
    {RULE("Split", KEEPS_NOTHING, .of = {[1] = of_split}, .flags = MANY_OUTPUTS)},
    {RULE("SplitV", KEEPS_NOTHING, .of = {of_split_v}, .flags = MANY_OUTPUTS)},
    {RULE("StridedSlice", KEEPS_NOTHING, .of = {of_strided_slice})},
    {RULE("StridedSliceGrad", KEEPS_NOTHING, .of = {[4] = sliced_alike})},
    {RULE("TensorStridedSliceUpdate", KEEPS_NOTHING, .of = {of_updated_tensor, [4] = of_update})},
    {RULE("Unpack", KEEPS_NOTHING, .of = {of_unpack}, .flags = MANY_OUTPUTS)},
};

const struct rules slice_rules = {RULES(table)};
