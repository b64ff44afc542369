/* Ops that repeat a value or a tensor. */
#include "sdk/movers/ops.h"

static const int64_t no_strides[TFP_MAX_RANK];

static tfp_code mover_shape_argument(struct mover *mover, int32_t input,
                                     struct partial_shape *shape) {
  struct ints sizes;
  TRY(mover_ints(mover, input, &sizes));
  return shape_from_ints(mover->call, shape, &sizes);
}

/* States the output's shape, and a region for all of it that is empty unless wanted. */
static tfp_code uniform_output(struct mover *mover, tfp_shape shape, struct region *region) {
  TRY(mover_shape(mover, 0, shape));
  region_start(region, 0, 0);
  region_axis(region, mover_wants_regions(mover) ? shape_count(shape) : 0, 1, 0);
  return TFP_OK;
}

tfp_code describe_fill(struct mover *mover) {
  const tfp_tensor *value = mover->inputs[1];
  TRY(expect_rank(mover->call, 0, "dims", 0, 1));
  if (value->rank > 1 || (value->count != 1 && value->count != TFP_UNKNOWN_SIZE)) {
    return INVALID(mover->call, "value must be a scalar, but has shape %s", shape_text(value).text);
  }
  struct partial_shape shape;
  struct region region;
  TRY(mover_shape_argument(mover, 0, &shape));
  TRY(uniform_output(mover, shape_view(&shape), &region));
  return move_from_input(mover, 0, 1, &region);
}

tfp_code describe_zeros_like(struct mover *mover) {
  struct region region;
  TRY(uniform_output(mover, shape_of(mover->inputs[0]), &region));
  return move_from_constant(mover, &zero_element, &region);
}

tfp_code describe_empty(struct mover *mover) {
  struct partial_shape shape;
  struct region region;
  TRY(expect_rank(mover->call, 0, "shape", 1, 1));
  TRY(mover_shape_argument(mover, 0, &shape));
  TRY(uniform_output(mover, shape_view(&shape), &region));
  return move_from_constant(mover, &zero_element, &region);
}

tfp_code describe_ones_like(struct mover *mover) {
  static const union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32[2];
    double f64[2];
  } ones[] = {
      [TFP_BOOL].u8 = 1,         [TFP_INT8].u8 = 1,           [TFP_UINT8].u8 = 1,
      [TFP_INT16].u16 = 1,       [TFP_UINT16].u16 = 1,        [TFP_INT32].u32 = 1,
      [TFP_UINT32].u32 = 1,      [TFP_INT64].u64 = 1,         [TFP_UINT64].u64 = 1,
      [TFP_HALF].u16 = 0x3c00,   [TFP_BFLOAT16].u16 = 0x3f80, [TFP_FLOAT].f32 = {1},
      [TFP_COMPLEX64].f32 = {1}, [TFP_DOUBLE].f64 = {1},      [TFP_COMPLEX128].f64 = {1},
  };
  struct region region;
  TRY(uniform_output(mover, shape_of(mover->inputs[0]), &region));
  return move_from_constant(mover, &ones[mover->dtype], &region);
}

tfp_code describe_broadcast_to(struct mover *mover) {
  const tfp_tensor *input = mover->inputs[0];
  struct partial_shape shape;
  TRY(expect_rank(mover->call, 1, "shape", 1, 1));
  TRY(mover_shape_argument(mover, 1, &shape));
  if (shape.rank == TFP_UNKNOWN_SIZE || input->rank <= 0) {
    return mover_view(mover, shape_view(&shape), 0, no_strides);
  }
  int64_t strides[TFP_MAX_RANK] = {0};
  int32_t added = shape.rank - input->rank;
  bool fits = added >= 0;
  if (fits) {
    dense_strides(input->rank, input->dims, strides + added);
  }
  for (int32_t i = 0; fits && i < input->rank; i++) {
    if (input->dims[i] == 1) {
      strides[added + i] = 0;
    } else {
      fits = merge_dim(&shape.dims[added + i], input->dims[i]);
    }
  }
  if (!fits) {
    return INVALID(mover->call, "shape %s does not broadcast to %s", shape_text(input).text,
                   view_text(shape_view(&shape)).text);
  }
  return mover_view(mover, shape_view(&shape), 0, strides);
}

tfp_code describe_tile(struct mover *mover) {
  tfp_call *call = mover->call;
  const tfp_tensor *input = mover->inputs[0];
  struct ints multiples;
  TRY(expect_rank(call, 1, "multiples", 1, 1));
  TRY(mover_ints(mover, 1, &multiples));
  if (!merge_dim(&multiples.count, input->rank)) {
    return INVALID(call, "multiples has %" PRId64 " elements, but the input has shape %s",
                   multiples.count, shape_text(input).text);
  }
  struct partial_shape shape;
  TRY(shape_from_ints(call, &shape, &multiples));
  for (int32_t i = 0; i < shape.rank; i++) {
    TRY(dim_multiply(call, &shape.dims[i], dim_of(input, i)));
  }
  TRY(mover_shape(mover, 0, shape_view(&shape)));
  if (!mover_wants_regions(mover)) {
    return TFP_OK;
  }
  struct region region;
  region_start(&region, 0, 0);
  int64_t stride = 1;
  for (int32_t i = input->rank - 1; i >= 0; i--) {
    region_axis(&region, input->dims[i], region.count, stride);
    region_axis(&region, int_at(&multiples, i), region.count, 0);
    stride *= input->dims[i];
  }
  return move_from_input(mover, 0, 0, &region);
}
