#include "gradients/shapes.h"

static bool has_dims(term value, struct tuple dims) {
  const tfp_tensor *description = describe(value);
  bool same = dims.count >= 0 && description->rank == dims.count;
  for (int32_t i = 0; same && i < dims.count; i++) {
    same = description->dims[i] >= 0 && description->dims[i] == tuple_value(dims, i);
  }
  return same;
}

term reshape(const struct site *at, term value, struct tuple dims) {
  return has_dims(value, dims) ? value : OP(at, "Reshape", value, as_vector(at, dims));
}

term broadcast(const struct site *at, term value, struct tuple dims) {
  return has_dims(value, dims) ? value : OP(at, "BroadcastTo", value, as_vector(at, dims));
}

term transpose(const struct site *at, term value, struct tuple order) {
  bool stays = order.count >= 0;
  for (int32_t i = 0; stays && i < order.count; i++) {
    stays = tuple_value(order, i) == i;
  }
  return stays ? value : OP(at, "Transpose", value, as_vector(at, order));
}

term expand_dims(const struct site *at, term value, int64_t axis) {
  return OP(at, "ExpandDims", value, scalar(at, TFP_INT32, (double)axis));
}

term filled(const struct site *at, tfp_dtype dtype, struct tuple dims, double value) {
  term element = scalar(at, dtype, value);
  return dims.count == 0 ? element : OP(at, "Fill", as_vector(at, dims), element);
}

term filled_like(const struct site *at, term like, double value) {
  return filled(at, type_of(like), dims_of(at, like), value);
}

term counting(const struct site *at, struct tuple dims) {
  term count = as_scalar(at, tuple_product(at, dims));
  return reshape(at, OP(at, "Range", number(at, count, 0), count, number(at, count, 1)), dims);
}

term sum_over(const struct site *at, term value, struct tuple axes, bool keeps_dims) {
  if (axes.count == 0) {
    return value;
  }
  return OP_WITH(at, "Sum", ATTRS(BOOL_ATTR("keep_dims", keeps_dims)), value, as_vector(at, axes));
}

/* False if which axes were broadcast depends on the run. */
static bool find_broadcast_axes(const tfp_tensor *whole, struct tuple dims, int64_t *axes,
                                int32_t *count) {
  if (whole->rank < 0 || dims.count < 0 || dims.count > whole->rank) {
    return false;
  }
  int32_t added = whole->rank - dims.count;
  for (int32_t axis = 0; axis < whole->rank; axis++) {
    int64_t size = axis < added ? 1 : tuple_value(dims, axis - added);
    if (size == TFP_UNKNOWN_INT && whole->dims[axis] != 1) {
      return false;
    }
    if (size == 1 && whole->dims[axis] != 1) {
      axes[(*count)++] = axis;
    }
  }
  return true;
}

term sum_to(const struct site *at, term value, struct tuple dims) {
  int64_t axes[TFP_MAX_RANK];
  int32_t count = 0;
  if (!find_broadcast_axes(describe(value), dims, axes, &count)) {
    term unknown_axes = OP(at, "BroadcastGradientArgs", as_vector_of(at, dims, TFP_INT32),
                           as_vector_of(at, dims_of(at, value), TFP_INT32));
    return reshape(at, OP(at, "Sum", value, unknown_axes), dims);
  }
  bool keeps_dims = describe(value)->rank == dims.count;
  term sum = sum_over(at, value, (struct tuple){count, axes}, keeps_dims);
  return keeps_dims ? sum : reshape(at, sum, dims);
}

/* Whether `other` cannot stretch `operand`, whatever their unknown sizes turn out to be. */
static bool covers(const tfp_tensor *operand, const tfp_tensor *other) {
  bool covered = other->rank == 0 || (other->rank > 0 && operand->rank >= other->rank);
  for (int32_t axis = -1; covered && axis >= -other->rank; axis--) {
    int64_t size = dim_of(operand, axis);
    covered = dim_of(other, axis) == 1 || (size >= 0 && size != 1);
  }
  return covered;
}

term unbroadcast(const struct site *at, term value) {
  bool is_whole = true;
  for (int32_t i = 0; is_whole && i < at->call->input_count; i++) {
    is_whole = at->in[i] == this_input(at) || covers(describe(this_input(at)), describe(at->in[i]));
  }
  return is_whole ? value : sum_to(at, value, dims_of(at, this_input(at)));
}
