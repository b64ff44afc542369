/* Ops that join tensors along an axis, and those that take them apart again. */
#include "sdk/movers/ops.h"

/* The whole, seen as [outer, length, inner], and how much of its length the parts have covered. */
struct whole {
  int64_t outer;
  int64_t length;
  int64_t inner;
  int64_t covered;
};

static struct whole whole_along(tfp_shape shape, int32_t axis) {
  return (struct whole){dims_product(shape.dims, 0, axis), shape.dims[axis],
                        dims_product(shape.dims, axis + 1, shape.rank), 0};
}

static tfp_code join_part(struct mover *mover, struct whole *whole, int32_t input, int64_t length) {
  struct region region;
  region_start(&region, whole->covered * whole->inner, 0);
  region_axis(&region, whole->outer, whole->length * whole->inner, length * whole->inner);
  region_axis(&region, length * whole->inner, 1, 1);
  whole->covered += length;
  return move_from_input(mover, 0, input, &region);
}

static tfp_code cut_part(struct mover *mover, struct whole *whole, int32_t output, int32_t input,
                         int64_t length) {
  struct region region;
  region_start(&region, 0, whole->covered * whole->inner);
  region_axis(&region, whole->outer, length * whole->inner, whole->length * whole->inner);
  region_axis(&region, length * whole->inner, 1, 1);
  whole->covered += length;
  return move_from_input(mover, output, input, &region);
}

static tfp_code misfit(tfp_call *call, int32_t input, const struct partial_shape *others) {
  return INVALID(call, "input %d has shape %s, but the others need %s", input,
                 shape_text(call->inputs[input]).text, view_text(shape_view(others)).text);
}

tfp_code describe_pack(struct mover *mover) {
  tfp_call *call = mover->call;
  struct partial_shape shape;
  shape.rank = TFP_UNKNOWN_SIZE;
  for (int32_t i = 0; i < call->input_count; i++) {
    if (!shape_merge(&shape, shape_of(mover->inputs[i]))) {
      return misfit(call, i, &shape);
    }
  }
  if (shape.rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  int32_t axis;
  TRY(resolve_axis(call, attr_int(call->attrs, "axis"), shape.rank + 1, &axis));
  TRY(shape_insert(call, &shape, axis, call->input_count));
  TRY(mover_shape(mover, 0, shape_view(&shape)));
  struct whole whole = whole_along(shape_view(&shape), axis);
  for (int32_t i = 0; mover_wants_regions(mover) && i < call->input_count; i++) {
    TRY(join_part(mover, &whole, i, 1));
  }
  return TFP_OK;
}

tfp_code describe_unpack(struct mover *mover) {
  tfp_call *call = mover->call;
  const tfp_tensor *input = mover->inputs[0];
  if (input->rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  int32_t axis;
  TRY(resolve_axis(call, attr_int(call->attrs, "axis"), input->rank, &axis));
  if (input->dims[axis] != call->output_count && input->dims[axis] != TFP_UNKNOWN_SIZE) {
    return INVALID(call, "dimension %d of %s must be %d", axis, shape_text(input).text,
                   call->output_count);
  }
  struct partial_shape shape;
  shape_assign(&shape, (tfp_shape){axis, input->dims});
  TRY(shape_append(call, &shape, shape_tail(shape_of(input), axis + 1)));
  struct whole whole = whole_along(shape_of(input), axis);
  for (int32_t i = 0; i < call->output_count; i++) {
    TRY(mover_shape(mover, i, shape_view(&shape)));
    if (mover_wants_regions(mover)) {
      TRY(cut_part(mover, &whole, i, 0, 1));
    }
  }
  return TFP_OK;
}

/* The values are inputs `first` to `end` - 1. */
static tfp_code concatenate(struct mover *mover, int32_t axis_input, int32_t first, int32_t end) {
  tfp_call *call = mover->call;
  int64_t rank = TFP_UNKNOWN_SIZE;
  for (int32_t i = first; i < end; i++) {
    rank = max_i64(rank, mover->inputs[i]->rank);
  }
  int64_t given_axis;
  struct partial_shape shape;
  TRY(mover_int(mover, axis_input, "the axis", &given_axis));
  TRY(shape_of_rank(call, &shape, rank));
  if (rank == TFP_UNKNOWN_SIZE || given_axis == TFP_UNKNOWN_INT) {
    return mover_shape(mover, 0, shape_view(&shape));
  }
  int32_t axis;
  TRY(resolve_axis(call, given_axis, shape.rank, &axis));
  int64_t length = 0;
  for (int32_t i = first; i < end; i++) {
    shape.dims[axis] = TFP_UNKNOWN_SIZE;
    if (!shape_merge(&shape, shape_of(mover->inputs[i]))) {
      return misfit(call, i, &shape);
    }
    TRY(dim_add(call, &length, shape.dims[axis]));
  }
  shape.dims[axis] = length;
  TRY(mover_shape(mover, 0, shape_view(&shape)));
  struct whole whole = whole_along(shape_view(&shape), axis);
  for (int32_t i = first; mover_wants_regions(mover) && i < end; i++) {
    TRY(join_part(mover, &whole, i, mover->inputs[i]->dims[axis]));
  }
  return TFP_OK;
}

tfp_code describe_concat(struct mover *mover) {
  return concatenate(mover, 0, 1, mover->call->input_count);
}

tfp_code describe_concat_v2(struct mover *mover) {
  int32_t last = mover->call->input_count - 1;
  return concatenate(mover, last, 0, last);
}

/* What the sizes leave of `length` for the one that is -1. */
static tfp_code remaining_length(tfp_call *call, const struct ints *sizes, int64_t length,
                                 int64_t *rest) {
  int64_t sum = 0;
  bool has_rest = false;
  for (int32_t i = 0; i < call->output_count; i++) {
    int64_t size = int_at(sizes, i);
    if (size == -1 && !has_rest) {
      has_rest = true;
    } else if (size < 0 && size != TFP_UNKNOWN_INT) {
      return INVALID(call, "size %d is %" PRId64 ", but only one may be negative, and that -1", i,
                     size);
    } else {
      TRY(dim_add(call, &sum, size));
    }
  }
  *rest = TFP_UNKNOWN_SIZE;
  if (sum == TFP_UNKNOWN_SIZE || length == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  if (has_rest ? sum > length : sum != length) {
    return INVALID(call, "the sizes add up to %" PRId64 ", but the dimension is %" PRId64, sum,
                   length);
  }
  *rest = length - sum;
  return TFP_OK;
}

static tfp_code equal_length(tfp_call *call, int64_t length, int64_t *each) {
  if (length != TFP_UNKNOWN_SIZE && length % call->output_count != 0) {
    return INVALID(call, "a dimension of %" PRId64 " does not split into %d equal parts", length,
                   call->output_count);
  }
  *each = length == TFP_UNKNOWN_SIZE ? length : length / call->output_count;
  return TFP_OK;
}

/* Without `sizes` the parts are equal. */
static tfp_code split_into(struct mover *mover, int32_t input, int32_t axis_input,
                           const struct ints *sizes) {
  tfp_call *call = mover->call;
  tfp_shape input_shape = shape_of(mover->inputs[input]);
  int64_t given_axis;
  struct partial_shape shape;
  TRY(mover_int(mover, axis_input, "split_dim", &given_axis));
  if (input_shape.rank == TFP_UNKNOWN_SIZE || given_axis == TFP_UNKNOWN_INT) {
    TRY(shape_of_rank(call, &shape, input_shape.rank));
    for (int32_t i = 0; i < call->output_count; i++) {
      TRY(mover_shape(mover, i, shape_view(&shape)));
    }
    return TFP_OK;
  }
  int32_t axis;
  TRY(resolve_axis(call, given_axis, input_shape.rank, &axis));
  struct whole whole = whole_along(input_shape, axis);
  int64_t rest;
  TRY(sizes == NULL ? equal_length(call, whole.length, &rest)
                    : remaining_length(call, sizes, whole.length, &rest));
  shape_assign(&shape, input_shape);
  for (int32_t i = 0; i < call->output_count; i++) {
    int64_t size = sizes == NULL ? -1 : int_at(sizes, i);
    shape.dims[axis] = size < 0 ? rest : size;
    TRY(mover_shape(mover, i, shape_view(&shape)));
    if (mover_wants_regions(mover)) {
      TRY(cut_part(mover, &whole, i, input, shape.dims[axis]));
    }
  }
  return TFP_OK;
}

tfp_code describe_split(struct mover *mover) {
  TRY(expect_rank(mover->call, 0, "split_dim", 0, 0));
  return split_into(mover, 1, 0, NULL);
}

tfp_code describe_split_v(struct mover *mover) {
  tfp_call *call = mover->call;
  struct ints sizes;
  TRY(expect_rank(call, 1, "size_splits", 1, 1));
  TRY(mover_ints(mover, 1, &sizes));
  if (!merge_dim(&sizes.count, call->output_count)) {
    return INVALID(call, "size_splits must have %d elements, but has %" PRId64, call->output_count,
                   sizes.count);
  }
  return split_into(mover, 0, 2, &sizes);
}
