/* Slice and StridedSlice. */
#include "sdk/movers/ops.h"

/* Reads inputs 1 to `count`, which are vectors of one length, and merges that into `*length`. */
static tfp_code read_bounds(struct mover *mover, struct ints *bounds, int32_t count,
                            int64_t *length) {
  for (int32_t i = 0; i < count; i++) {
    TRY(expect_rank(mover->call, i + 1, "each vector of bounds", 1, 1));
    TRY(mover_ints(mover, i + 1, &bounds[i]));
    if (!merge_dim(length, bounds[i].count)) {
      return INVALID(mover->call, "input %d must have %" PRId64 " elements, but has %" PRId64,
                     i + 1, *length, bounds[i].count);
    }
  }
  return TFP_OK;
}

/* The strides of what is sliced where they can matter, and otherwise zeros. */
static void input_strides(tfp_shape input, int64_t *strides) {
  if (shape_count(input) > 0) {
    dense_strides(input.rank, input.dims, strides);
    return;
  }
  for (int32_t i = 0; i < input.rank; i++) {
    strides[i] = 0;
  }
}

static tfp_code slice_size(tfp_call *call, int32_t axis, int64_t begin, int64_t *size) {
  int64_t dim = dim_of(call->inputs[0], axis);
  int64_t limit = dim == TFP_UNKNOWN_SIZE ? INT64_MAX : dim;
  int64_t lowest_begin = begin == TFP_UNKNOWN_INT ? 0 : begin;
  if (lowest_begin < 0 || lowest_begin > limit) {
    return INVALID(call, "begin[%d] = %" PRId64 " is outside shape %s", axis, begin,
                   shape_text(call->inputs[0]).text);
  }
  if (*size == TFP_UNKNOWN_INT) {
    *size = TFP_UNKNOWN_SIZE;
  } else if (*size == -1) {
    *size = dim == TFP_UNKNOWN_SIZE || begin == TFP_UNKNOWN_INT ? TFP_UNKNOWN_SIZE : dim - begin;
  } else if (*size < 0 || *size > limit - lowest_begin) {
    return INVALID(call, "size[%d] = %" PRId64 " is outside [-1, %" PRId64 "]", axis, *size,
                   limit - lowest_begin);
  }
  return TFP_OK;
}

tfp_code describe_slice(struct mover *mover) {
  const tfp_tensor *input = mover->inputs[0];
  struct ints bounds[2];
  int64_t rank = input->rank;
  TRY(read_bounds(mover, bounds, 2, &rank));
  struct partial_shape shape;
  TRY(shape_of_rank(mover->call, &shape, rank));
  int64_t strides[TFP_MAX_RANK];
  input_strides(shape_of(input), strides);
  int64_t first = 0;
  for (int32_t i = 0; i < shape.rank; i++) {
    int64_t begin = int_at(&bounds[0], i);
    shape.dims[i] = int_at(&bounds[1], i);
    TRY(slice_size(mover->call, i, begin, &shape.dims[i]));
    if (input->count > 0 && begin > 0 && shape.dims[i] > 0) {
      first += begin * strides[i];
    }
  }
  return mover_view(mover, shape_view(&shape), first, strides);
}

/* A StridedSlice, as it takes one entry of its index after another. */
struct slicing {
  tfp_call *call;
  tfp_shape input;
  struct ints bounds[3];
  int64_t begin_mask;
  int64_t end_mask;
  int32_t axis; /* of the input, that the next entry applies to */
  int64_t input_strides[TFP_MAX_RANK];
  struct strided_view *view;
};

static bool has_bit(int64_t mask, int32_t bit) {
  return ((uint64_t)mask >> bit & 1) != 0;
}

static tfp_code add_dim(struct slicing *slicing, int64_t size, int64_t stride) {
  TRY(shape_insert(slicing->call, &slicing->view->shape, slicing->view->shape.rank, size));
  slicing->view->strides[slicing->view->shape.rank - 1] = stride;
  return TFP_OK;
}

static tfp_code take_whole_axes(struct slicing *slicing, int32_t end) {
  for (; slicing->axis < end; slicing->axis++) {
    TRY(add_dim(slicing, slicing->input.dims[slicing->axis],
                slicing->input_strides[slicing->axis]));
  }
  return TFP_OK;
}

static tfp_code take_index(struct slicing *slicing, int32_t entry) {
  int64_t dim = slicing->input.dims[slicing->axis];
  int64_t index = int_at(&slicing->bounds[0], entry);
  int64_t step = int_at(&slicing->bounds[2], entry);
  if (step < 0 && step != TFP_UNKNOWN_INT) {
    return INVALID(slicing->call, "strides[%d] must be positive for a single index", entry);
  }
  if (dim == TFP_UNKNOWN_SIZE || index == TFP_UNKNOWN_INT) {
    return TFP_OK;
  }
  if (index < -dim || index >= dim) {
    return INVALID(slicing->call, "index %" PRId64 " is outside dimension %d of %s", index,
                   slicing->axis, view_text(slicing->input).text);
  }
  slicing->view->first += (index < 0 ? index + dim : index) * slicing->input_strides[slicing->axis];
  return TFP_OK;
}

/* Python's rule: a bound counts from the end if negative, and stops just past the last step. */
static int64_t clamp_bound(int64_t bound, int64_t dim, int64_t step) {
  int64_t lowest = step > 0 ? 0 : -1;
  return min_i64(max_i64(bound < 0 ? bound + dim : bound, lowest), lowest + dim);
}

static tfp_code take_range(struct slicing *slicing, int32_t entry) {
  int64_t dim = slicing->input.dims[slicing->axis];
  int64_t begin = int_at(&slicing->bounds[0], entry);
  int64_t end = int_at(&slicing->bounds[1], entry);
  int64_t step = int_at(&slicing->bounds[2], entry);
  if (has_bit(slicing->begin_mask, entry)) {
    begin = step > 0 ? 0 : INT64_MAX;
  }
  if (has_bit(slicing->end_mask, entry)) {
    end = step > 0 ? INT64_MAX : INT64_MIN + 1;
  }
  if (dim == TFP_UNKNOWN_SIZE || begin == TFP_UNKNOWN_INT || end == TFP_UNKNOWN_INT ||
      step == TFP_UNKNOWN_INT) {
    return add_dim(slicing, TFP_UNKNOWN_SIZE, 0);
  }
  begin = clamp_bound(begin, dim, step);
  end = clamp_bound(end, dim, step);
  int64_t distance = max_i64(step > 0 ? end - begin : begin - end, 0);
  int64_t size = divide_up(distance, step > 0 ? step : -step);
  int64_t stride = slicing->input_strides[slicing->axis];
  slicing->view->first += size > 0 ? begin * stride : 0;
  return add_dim(slicing, size, size > 1 ? step * stride : 0);
}

static tfp_code take_entries(struct slicing *slicing, int32_t count) {
  tfp_call *call = slicing->call;
  int64_t ellipses = attr_int(call->attrs, "ellipsis_mask");
  int64_t new_axes = attr_int(call->attrs, "new_axis_mask");
  int64_t shrinks = attr_int(call->attrs, "shrink_axis_mask");
  if (__builtin_popcount((uint32_t)ellipses) > 1) {
    return INVALID(call, "the index has more than one ellipsis");
  }
  int32_t axes_to_index = 0;
  for (int32_t i = 0; i < count; i++) {
    axes_to_index += !has_bit(ellipses | new_axes, i);
  }
  int32_t rank = slicing->input.rank;
  if (axes_to_index > rank) {
    return INVALID(call, "%d indices are too many for shape %s", axes_to_index,
                   view_text(slicing->input).text);
  }
  for (int32_t i = 0; i < count; i++) {
    if (has_bit(ellipses, i)) {
      TRY(take_whole_axes(slicing, slicing->axis + rank - axes_to_index));
    } else if (has_bit(new_axes, i)) {
      TRY(add_dim(slicing, 1, 0));
    } else if (int_at(&slicing->bounds[2], i) == 0) {
      return INVALID(call, "strides[%d] must not be zero", i);
    } else {
      TRY(has_bit(shrinks, i) ? take_index(slicing, i) : take_range(slicing, i));
      slicing->axis++;
    }
  }
  return take_whole_axes(slicing, rank);
}

tfp_code find_strided_view(struct mover *mover, tfp_shape whole, struct strided_view *view) {
  enum { MASK_BITS = 32 };
  struct slicing slicing; /* large, so not cleared as a whole */
  slicing.call = mover->call;
  slicing.input = whole;
  slicing.view = view;
  view->shape.rank = TFP_UNKNOWN_SIZE;
  view->first = 0;
  int64_t count = TFP_UNKNOWN_SIZE;
  TRY(read_bounds(mover, slicing.bounds, 3, &count));
  if (count >= MASK_BITS) {
    return INVALID(mover->call, "the index has %" PRId64 " entries, and the limit is %d", count,
                   MASK_BITS - 1);
  }
  if (count == TFP_UNKNOWN_SIZE || whole.rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  slicing.begin_mask = attr_int(mover->call->attrs, "begin_mask");
  slicing.end_mask = attr_int(mover->call->attrs, "end_mask");
  slicing.axis = 0;
  view->shape.rank = 0;
  input_strides(slicing.input, slicing.input_strides);
  return take_entries(&slicing, (int32_t)count);
}

tfp_code describe_strided_slice(struct mover *mover) {
  struct strided_view view;
  TRY(find_strided_view(mover, shape_of(mover->inputs[0]), &view));
  if (view.shape.rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  return mover_view(mover, shape_view(&view.shape), view.first, view.strides);
}
