/* Ragged tensors inside variants, which is how a loop takes their rows one by one. A variant is a
 * tuple of the splits and then the values. */
#include "cpu/array/tuple.h"
#include "cpu/index/families.h"
#include "cpu/index/ragged.h"

static const tfp_object_type ragged_type = {TFP_OBJECT_TYPE_SIZE, "RaggedTensorVariant",
                                            tuple_destroy};

static tfp_code infer_wrap(tfp_call *call) {
  int32_t depth = call->input_count - 1;
  TRY(expect_ragged(call, depth));
  if (!attr_int(call->attrs, "batched_input")) {
    return infer_scalars(call);
  }
  TRY(expect_rank(call, 0, "a batched input", 1, TFP_MAX_RANK));
  int64_t length = dim_of(call->inputs[0], 0);
  return set_shape(call, 0, VECTOR_OF(depth == 0 ? length : max_i64(length - 1, ANY)));
}

static tfp_code wrap_row(tfp_call *call, const struct ragged *ragged, int64_t row) {
  const tfp_tensor *values = ragged->values;
  int32_t depth = ragged->depth > 0 ? ragged->depth - 1 : 0;
  struct tuple *tuple;
  TRY(tuple_create(call, &ragged_type, depth + 1, call->outputs[0], row, &tuple));
  int64_t first = row;
  int64_t end = row + 1;
  for (int32_t level = 0; level < ragged->depth; level++) {
    const int64_t *splits = ragged->levels[level].splits;
    if (level > 0) {
      TRY(host->tensor->create(call->inputs[0]->dtype, DIMS(end - first + 1),
                               &tuple->items[level - 1], call->status));
      for (int64_t i = first; i <= end; i++) {
        index_set(tuple->items[level - 1], i - first, splits[i] - splits[first]);
      }
    }
    first = splits[first];
    end = splits[end];
  }
  struct partial_shape shape;
  TRY(shape_with_rows(call, end - first, shape_of(values), 1, &shape));
  tfp_shape part = shape_tail(shape_view(&shape), ragged->depth == 0);
  return host->tensor->keep_part(values, first * row_width(values), part.rank, part.dims,
                                 &tuple->items[depth], call->status);
}

static tfp_code run_wrap(tfp_call *call) {
  struct ragged ragged;
  TRY(read_ragged(call, call->input_count - 1, &ragged));
  if (!attr_int(call->attrs, "batched_input")) {
    return tuple_of_inputs(call, &ragged_type);
  }
  for (int64_t row = 0; row < call->outputs[0]->count; row++) {
    TRY(wrap_row(call, &ragged, row));
  }
  return TFP_OK;
}

static tfp_code infer_unwrap(tfp_call *call) {
  int32_t depth = call->output_count - 1;
  int32_t rank = call->inputs[0]->rank;
  int64_t inner = attr_int(call->attrs, "input_ragged_rank");
  bool stacks_dense = depth == 0 && inner <= 0;
  if (rank != ANY && !stacks_dense && (rank > depth || (inner >= 0 && inner != depth - rank))) {
    return INVALID(call,
                   "output_ragged_rank %d must be input_ragged_rank %" PRId64
                   " plus the rank %d of the variants",
                   depth, inner, rank);
  }
  return set_ragged_shapes(call, (tfp_shape){ANY});
}

/* What the variants of input 0 hold. */
struct parts {
  int64_t count;
  int32_t depth;
  const struct tuple **tuples;
};

static tfp_code read_parts(tfp_call *call, struct parts *parts) {
  bool stacks_dense = call->output_count == 1;
  parts->count = call->inputs[0]->count;
  parts->depth = stacks_dense ? 0 : call->output_count - 1 - call->inputs[0]->rank;
  parts->tuples = zeroed_array(call, parts->count, sizeof *parts->tuples);
  if (parts->tuples == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  for (int64_t i = 0; i < parts->count; i++) {
    TRY(tuple_at(call, &ragged_type, i, &parts->tuples[i]));
    TRY(tuple_check_types(call, parts->tuples[i], parts->depth + 1));
    tfp_shape own = shape_of(parts->tuples[i]->items[parts->depth]);
    tfp_shape first = shape_of(parts->tuples[0]->items[parts->depth]);
    if (own.rank < !stacks_dense ||
        !same_shape(shape_tail(own, !stacks_dense), shape_tail(first, !stacks_dense))) {
      return INVALID(call, "values of shapes %s and %s cannot be joined", view_text(first).text,
                     view_text(own).text);
    }
  }
  return TFP_OK;
}

static int64_t rows_at(const struct parts *parts, int64_t part, int32_t level) {
  return parts->tuples[part]->items[level]->dims[0] - (level < parts->depth);
}

/* Level -1 splits the rows among the parts, and each other level joins the parts' own splits. */
static tfp_code join_splits(tfp_call *call, const struct parts *parts, int32_t level) {
  int64_t length = 1;
  for (int64_t i = 0; i < parts->count; i++) {
    length += level < 0 ? 1 : rows_at(parts, i, level);
  }
  int64_t *splits;
  TRY(new_ints(call, length, &splits));
  int64_t *last = splits;
  for (int64_t i = 0; i < parts->count; i++) {
    int64_t start = *last;
    for (int64_t row = 1; row <= (level < 0 ? 1 : rows_at(parts, i, level)); row++) {
      *++last = start;
      TRY(dim_add(call, last,
                  level < 0 ? rows_at(parts, i, 0)
                            : index_at(parts->tuples[i]->items[level], row)));
    }
  }
  return output_ints(call, call->inputs[0]->rank + level, VECTOR_OF(length), splits);
}

static tfp_code join_values(tfp_call *call, const struct parts *parts) {
  bool stacks_dense = call->output_count == 1;
  struct partial_shape shape = {1};
  if (stacks_dense) {
    shape_assign(&shape, shape_of(call->inputs[0]));
  }
  for (int64_t i = 0; !stacks_dense && i < parts->count; i++) {
    TRY(dim_add(call, &shape.dims[0], rows_at(parts, i, parts->depth)));
  }
  if (parts->count > 0) {
    TRY(shape_append(call, &shape,
                     shape_tail(shape_of(parts->tuples[0]->items[parts->depth]), !stacks_dense)));
  }
  const tfp_tensor *output;
  TRY(new_output(call, call->output_count - 1, shape_view(&shape), &output));
  for (int64_t i = 0, at = 0; i < parts->count; i++) {
    const tfp_tensor *values = parts->tuples[i]->items[parts->depth];
    TRY(copy_tensor(call, element_at(output, at), values));
    at += values->count;
  }
  return TFP_OK;
}

static tfp_code run_unwrap(tfp_call *call) {
  if (call->inputs[0]->rank == 0) {
    const struct tuple *tuple;
    TRY(tuple_at(call, &ragged_type, 0, &tuple));
    return tuple_to_outputs(call, tuple);
  }
  struct parts parts;
  TRY(read_parts(call, &parts));
  if (call->output_count > 1) {
    TRY(output_uniform_splits(call, shape_of(call->inputs[0])));
    for (int32_t level = -1; level < parts.depth; level++) {
      TRY(join_splits(call, &parts, level));
    }
  }
  return join_values(call, &parts);
}

static const struct cpu_op ops[] = {
    {CPU_OP(
         "RaggedTensorFromVariant", "encoded_ragged: variant",
         "output_nested_splits: output_ragged_rank * Tsplits; output_dense_values: Tvalues",
         "input_ragged_rank: int >= -1; output_ragged_rank: int >= 0; Tvalues: type; " SPLITS_TYPE),
     SIZED_BY_RUN(infer_unwrap, run_unwrap)},
    {CPU_OP("RaggedTensorToVariant",
            "rt_nested_splits: RAGGED_RANK * Tsplits; rt_dense_values: Tvalues",
            "encoded_ragged: variant",
            "RAGGED_RANK: int >= 0; Tvalues: type; " SPLITS_TYPE "; batched_input: bool"),
     .op.infer = infer_wrap, .kernel.run = run_wrap},
};

const struct cpu_family ragged_variant_family = {CPU_OPS(ops)};
