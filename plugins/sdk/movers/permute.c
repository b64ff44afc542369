/* Ops that reorder axes, or the elements along them. */
#include "sdk/movers/ops.h"

/* resolve_axis for a list in which no axis may come twice. */
static tfp_code resolve_once(tfp_call *call, int64_t given, int32_t rank, bool *seen,
                             int32_t *axis) {
  TRY(resolve_axis(call, given, rank, axis));
  if (seen[*axis]) {
    return INVALID(call, "axis %d is given more than once", *axis);
  }
  seen[*axis] = true;
  return TFP_OK;
}

tfp_code describe_transpose(struct mover *mover) {
  tfp_call *call = mover->call;
  const tfp_tensor *input = mover->inputs[0];
  struct ints perm;
  TRY(expect_rank(call, 1, "perm", 1, 1));
  TRY(mover_ints(mover, 1, &perm));
  if (!merge_dim(&perm.count, input->rank)) {
    return INVALID(call, "perm has %" PRId64 " elements, but x has shape %s", perm.count,
                   shape_text(input).text);
  }
  struct partial_shape shape;
  TRY(shape_of_rank(call, &shape, perm.count));
  int64_t input_strides[TFP_MAX_RANK];
  int64_t strides[TFP_MAX_RANK];
  bool seen[TFP_MAX_RANK] = {false};
  dense_strides(input->rank, input->dims, input_strides);
  for (int32_t i = 0; i < shape.rank; i++) {
    if (int_at(&perm, i) != TFP_UNKNOWN_INT) {
      int32_t axis;
      TRY(resolve_once(call, int_at(&perm, i), shape.rank, seen, &axis));
      shape.dims[i] = dim_of(input, axis);
      strides[i] = axis < input->rank ? input_strides[axis] : 0;
    }
  }
  return mover_view(mover, shape_view(&shape), 0, strides);
}

tfp_code describe_reverse(struct mover *mover) {
  const tfp_tensor *input = mover->inputs[0];
  struct ints axes;
  /* The first version has a flag for each axis in place of a list. */
  bool is_flagged = mover->inputs[1]->dtype == TFP_BOOL;
  TRY(expect_dims(mover->call, 1, "axis", DIMS(is_flagged ? input->rank : ANY)));
  TRY(mover_ints(mover, 1, &axes));
  int64_t strides[TFP_MAX_RANK];
  bool seen[TFP_MAX_RANK] = {false};
  int64_t first = 0;
  dense_strides(input->rank, input->dims, strides);
  for (int64_t i = 0; axes.all_known && input->rank > 0 && i < axes.count; i++) {
    int32_t axis;
    if (is_flagged && int_at(&axes, i) == 0) {
      continue;
    }
    TRY(resolve_once(mover->call, is_flagged ? i : int_at(&axes, i), input->rank, seen, &axis));
    if (input->count > 0) {
      first += (input->dims[axis] - 1) * strides[axis];
      strides[axis] = -strides[axis];
    }
  }
  return mover_view(mover, shape_of(input), first, strides);
}
