/* Pad, PadV2 and MirrorPad. */
#include "sdk/movers/ops.h"

#include <string.h>

tfp_code read_margins(struct mover *mover, int32_t input, const char *what, int64_t *rows,
                      struct ints *margins) {
  const tfp_tensor *matrix = mover->inputs[input];
  TRY(expect_shape(mover->call, input, what, (tfp_shape){2, (int64_t[]){*rows, 2}}));
  *rows = max_i64(*rows, dim_of(matrix, 0));
  TRY(mover_ints(mover, input, margins));
  for (int64_t i = 0; margins->values != NULL && i < margins->count; i++) {
    if (margins->values[i] < 0 && margins->values[i] != TFP_UNKNOWN_INT) {
      return INVALID(mover->call, "%s must not be negative, but one is %" PRId64, what,
                     margins->values[i]);
    }
  }
  return TFP_OK;
}

struct padding {
  const tfp_tensor *input;
  struct ints margins;
  struct partial_shape shape;
  int64_t strides[TFP_MAX_RANK];
};

static int64_t margin(const struct padding *padding, int32_t axis, int32_t side) {
  return int_at(&padding->margins, 2 * (int64_t)axis + side);
}

/* States the shape and the region that holds the input. */
static tfp_code pad_interior(struct mover *mover, struct padding *padding) {
  const tfp_tensor *input = mover->inputs[0];
  struct partial_shape *shape = &padding->shape;
  padding->input = input;
  int64_t rank = input->rank;
  TRY(read_margins(mover, 1, "paddings", &rank, &padding->margins));
  TRY(shape_of_rank(mover->call, shape, rank));
  for (int32_t i = 0; i < shape->rank; i++) {
    shape->dims[i] = dim_of(input, i);
    TRY(dim_add(mover->call, &shape->dims[i], margin(padding, i, 0)));
    TRY(dim_add(mover->call, &shape->dims[i], margin(padding, i, 1)));
  }
  TRY(mover_shape(mover, 0, shape_view(shape)));
  if (!mover_wants_regions(mover)) {
    return TFP_OK;
  }
  dense_strides(shape->rank, shape->dims, padding->strides);
  struct region region;
  region_start(&region, 0, 0);
  for (int32_t i = shape->rank - 1; i >= 0 && region.count > 0; i--) {
    region.to += margin(padding, i, 0) * padding->strides[i];
    region_axis(&region, input->dims[i], padding->strides[i], region.count);
  }
  return move_from_input(mover, 0, 0, &region);
}

/* One side's margin on `axis`: the interior of the axes before it, and all of those after. It
 * reads the output, with strides times `along` on that axis and times `across` on the others. */
static void margin_region(const struct padding *padding, int32_t axis, int32_t side, int64_t along,
                          int64_t across, struct region *region) {
  const int64_t *strides = padding->strides;
  int64_t start = side == 0 ? 0 : padding->shape.dims[axis] - margin(padding, axis, 1);
  region_start(region, start * strides[axis], 0);
  region_axis(region, margin(padding, axis, side), strides[axis], along * strides[axis]);
  region_axis(region, strides[axis], 1, across);
  for (int32_t i = 0; i < axis && region->count > 0; i++) {
    region->to += margin(padding, i, 0) * strides[i];
    region_axis(region, padding->input->dims[i], strides[i], across * strides[i]);
  }
}

tfp_code describe_pad(struct mover *mover) {
  bool has_value = mover->call->input_count > 2;
  if (has_value) {
    TRY(expect_rank(mover->call, 2, "constant_values", 0, 0));
  }
  struct padding padding;
  TRY(pad_interior(mover, &padding));
  for (int32_t i = 0; mover_wants_regions(mover) && i < 2 * padding.shape.rank; i++) {
    struct region region;
    margin_region(&padding, i / 2, i % 2, 0, 0, &region);
    TRY(has_value ? move_from_input(mover, 0, 2, &region)
                  : move_from_constant(mover, &zero_element, &region));
  }
  return TFP_OK;
}

/* From the last axis to the first, so that each mirrors the margins of those after it. */
tfp_code describe_mirror_pad(struct mover *mover) {
  const char *mode = attr_string(mover->call->attrs, "mode");
  int64_t skipped = strcmp(mode, "REFLECT") == 0;
  struct padding padding;
  TRY(pad_interior(mover, &padding));
  for (int32_t i = 2 * padding.shape.rank - 1; i >= 0; i--) {
    int32_t axis = i / 2;
    int32_t side = i % 2;
    int64_t dim = dim_of(padding.input, axis);
    int64_t width = margin(&padding, axis, side);
    if (dim != TFP_UNKNOWN_SIZE && width > dim - skipped) {
      return INVALID(mover->call,
                     "padding %" PRId64 " is too wide for dimension %d of %s in mode %s", width,
                     axis, shape_text(padding.input).text, mode);
    }
    if (mover_wants_regions(mover) && width > 0) {
      struct region region;
      margin_region(&padding, axis, side, -1, 1, &region);
      int64_t distance = side == 0 ? 2 * width - 1 + skipped : -1 - skipped;
      region.from = region.to + distance * padding.strides[axis];
      TRY(move_within_output(mover, &region));
    }
  }
  return TFP_OK;
}
