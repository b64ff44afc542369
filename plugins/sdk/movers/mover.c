#include "sdk/movers/mover.h"

tfp_code mover_ints(struct mover *mover, int32_t input, struct ints *ints) {
  TRY(read_ints(mover->call, input, ints));
  mover->exact = mover->exact && ints->all_known;
  return TFP_OK;
}

tfp_code mover_int(struct mover *mover, int32_t input, const char *what, int64_t *value) {
  TRY(read_int(mover->call, input, what, value));
  mover->exact = mover->exact && *value != TFP_UNKNOWN_INT;
  return TFP_OK;
}

tfp_code mover_shape(struct mover *mover, int32_t output, tfp_shape shape) {
  mover->has_elements = mover->has_elements || shape_count(shape) != 0;
  if (mover->planning) {
    return TFP_OK;
  }
  mover->exact = mover->exact && suits_shape_arithmetic(shape);
  return set_shape(mover->call, output, shape);
}

static tfp_code add_move(struct mover *mover, struct move_ends ends, struct region *region) {
  return region->count == 0 ? TFP_OK : mover->take(mover, ends, region);
}

tfp_code move_from_input(struct mover *mover, int32_t output, int32_t input,
                         struct region *region) {
  return add_move(mover, (struct move_ends){.output = output, .source = input}, region);
}

tfp_code move_from_constant(struct mover *mover, const void *element, struct region *region) {
  return add_move(mover, (struct move_ends){.source = FROM_CONSTANT, .constant = element}, region);
}

tfp_code move_within_output(struct mover *mover, struct region *region) {
  return add_move(mover, (struct move_ends){.source = FROM_OUTPUT}, region);
}

tfp_code mover_reshape(struct mover *mover, tfp_shape shape) {
  TRY(mover_shape(mover, 0, shape));
  if (!mover_wants_regions(mover)) {
    return TFP_OK;
  }
  struct region region;
  region_start(&region, 0, 0);
  region_axis(&region, mover->inputs[0]->count, 1, 1);
  return move_from_input(mover, 0, 0, &region);
}

tfp_code mover_view(struct mover *mover, tfp_shape shape, int64_t first, const int64_t *strides) {
  TRY(mover_shape(mover, 0, shape));
  if (!mover_wants_regions(mover)) {
    return TFP_OK;
  }
  struct region region;
  region_start(&region, 0, first);
  for (int32_t i = shape.rank - 1; i >= 0; i--) {
    region_axis(&region, shape.dims[i], region.count, strides[i]);
  }
  return move_from_input(mover, 0, 0, &region);
}

tfp_dtype mover_element_type(const tfp_call *call) {
  return (tfp_dtype)attr_int(call->attrs, attr_of(call->attrs, "T") != NULL ? "T" : "dtype");
}

tfp_code mover_list_regions(tfp_call *call,
                            tfp_code (*take)(struct mover *, struct move_ends, struct region *),
                            void *context) {
  const struct mover_op *op = call->data;
  struct mover mover = {
      call, call->inputs, mover_element_type(call), take, context, .planning = true, .exact = true};
  TRY(op->describe(&mover));
  return mover.exact ? TFP_OK : FAIL(call->status, TFP_INTERNAL, "an argument is not known yet");
}
