/* Ops that give the same elements another shape. */
#include "sdk/movers/ops.h"

/* The size that stands for -1. With a zero among the other sizes, zeros count for nothing. */
static int64_t missing_size(const tfp_tensor *input, const struct partial_shape *others) {
  int64_t other_count = shape_count(shape_view(others));
  if (input->count == TFP_UNKNOWN_SIZE || other_count == TFP_UNKNOWN_SIZE) {
    return TFP_UNKNOWN_SIZE;
  }
  if (other_count != 0) {
    return input->count / other_count;
  }
  struct partial_shape nonzero[2];
  shape_assign(&nonzero[0], shape_of(input));
  shape_assign(&nonzero[1], shape_view(others));
  for (size_t i = 0; i < COUNT_OF(nonzero); i++) {
    for (int32_t j = 0; j < nonzero[i].rank; j++) {
      nonzero[i].dims[j] = max_i64(nonzero[i].dims[j], 1);
    }
  }
  return shape_count(shape_view(&nonzero[0])) / shape_count(shape_view(&nonzero[1]));
}

tfp_code describe_reshape(struct mover *mover) {
  tfp_call *call = mover->call;
  const tfp_tensor *input = mover->inputs[0];
  struct ints sizes;
  struct partial_shape shape;
  TRY(expect_rank(call, 1, "shape", 0, 1));
  TRY(mover_ints(mover, 1, &sizes));
  TRY(shape_of_rank(call, &shape, sizes.count));
  int32_t missing = -1;
  for (int32_t i = 0; i < shape.rank; i++) {
    int64_t size = int_at(&sizes, i);
    if (size >= 0) {
      shape.dims[i] = size;
    } else if (size == -1 && missing < 0) {
      missing = i;
      shape.dims[i] = 1;
    } else if (size != TFP_UNKNOWN_INT) {
      return INVALID(call, "size %d is %" PRId64 ", but only one may be negative, and that -1", i,
                     size);
    }
  }
  if (missing >= 0) {
    shape.dims[missing] = missing_size(input, &shape);
  }
  int64_t count = shape_count(shape_view(&shape));
  if (count != TFP_UNKNOWN_SIZE && !merge_dim(&count, input->count)) {
    if (missing >= 0) {
      shape.dims[missing] = TFP_UNKNOWN_SIZE;
    }
    return INVALID(call, "the %" PRId64 " elements of shape %s cannot take shape %s", input->count,
                   shape_text(input).text, view_text(shape_view(&shape)).text);
  }
  return mover_reshape(mover, shape_view(&shape));
}

tfp_code describe_squeeze(struct mover *mover) {
  tfp_call *call = mover->call;
  const tfp_tensor *input = mover->inputs[0];
  const tfp_attr *axes = attr_of(call->attrs, "squeeze_dims");
  if (input->rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  bool named[TFP_MAX_RANK] = {false};
  for (int32_t i = 0; i < axes->count; i++) {
    int32_t axis;
    TRY(resolve_axis(call, axes->ints[i], input->rank, &axis));
    if (input->dims[axis] != 1 && input->dims[axis] != TFP_UNKNOWN_SIZE) {
      return INVALID(call, "dimension %d of %s must be 1", axis, shape_text(input).text);
    }
    named[axis] = true;
  }
  struct partial_shape shape;
  shape.rank = 0;
  for (int32_t i = 0; i < input->rank; i++) {
    if (axes->count == 0 && input->dims[i] == TFP_UNKNOWN_SIZE) {
      return TFP_OK;
    }
    if (axes->count == 0 ? input->dims[i] != 1 : !named[i]) {
      shape.dims[shape.rank++] = input->dims[i];
    }
  }
  return mover_reshape(mover, shape_view(&shape));
}

tfp_code describe_expand_dims(struct mover *mover) {
  const tfp_tensor *input = mover->inputs[0];
  int64_t dim;
  TRY(mover_int(mover, 1, "dim", &dim));
  if (input->rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  struct partial_shape shape;
  if (dim == TFP_UNKNOWN_INT) {
    TRY(shape_of_rank(mover->call, &shape, input->rank + 1));
  } else {
    int32_t axis;
    TRY(resolve_axis(mover->call, dim, input->rank + 1, &axis));
    shape_assign(&shape, shape_of(input));
    TRY(shape_insert(mover->call, &shape, axis, 1));
  }
  return mover_reshape(mover, shape_view(&shape));
}

tfp_code describe_ensure_shape(struct mover *mover) {
  struct partial_shape shape;
  shape_assign(&shape, attr_of(mover->call->attrs, "shape")->shapes[0]);
  if (!shape_merge(&shape, shape_of(mover->inputs[0]))) {
    return INVALID(mover->call, "shape %s is not the expected %s",
                   shape_text(mover->inputs[0]).text, view_text(shape_view(&shape)).text);
  }
  return mover_reshape(mover, shape_view(&shape));
}
