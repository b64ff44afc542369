/* Ops that move or pick elements, and those that only look at a shape. */
#include "sdk/accelerator/maps.h"
#include "sdk/axes.h"
#include "sdk/movers/ops.h"

static tfp_code add_region(struct mover *mover, struct move_ends ends, struct region *region) {
  tfp_call *call = mover->call;
  struct recipe *recipe = mover->context;
  struct axes axes = {.count = 1};
  for (int32_t i = 0; i < region->rank; i++) {
    const struct copy_axis *axis = &region->axes[i];
    axes_add(&axes, (struct axis){axis->count, {axis->to, axis->from}});
  }
  bool is_one_run = axes.rank == 0 || (axes.rank == 1 && axes.at[0].strides[1] == 1);
  if (ends.source >= 0 && is_one_run && axes.count == call->outputs[ends.output]->count) {
    return host->call->alias_output(call, ends.output, ends.source, region->from);
  }
  int64_t size = element_size(call->outputs[ends.output]);
  struct address result = output_address(recipe, ends.output);
  struct address source = ends.source >= 0 ? input_address(recipe, ends.source) : result;
  struct address tensors[MAP_TENSORS] = {address_plus(result, region->to * size),
                                         address_plus(source, region->from * size)};
  if (ends.source == FROM_CONSTANT) {
    return add_map(recipe, FORMULA_FILL, *(const float *)ends.constant, &axes, tensors);
  }
  return add_map(recipe, size == 1 ? FORMULA_COPY_1 : FORMULA_COPY_4, 0, &axes, tensors);
}

static tfp_code write_moves(tfp_call *call, struct recipe *recipe) {
  return mover_list_regions(call, add_region, recipe);
}
PLANNER(moves)

static tfp_code write_gather(tfp_call *call, struct recipe *recipe) {
  const tfp_tensor *source = call->inputs[0];
  const tfp_tensor *indices = call->inputs[1];
  struct gather_axes axes;
  TRY(find_gather_axes(call, shape_of(source), &axes));
  if (axes.axis == TFP_UNKNOWN_SIZE) {
    return FAIL(call->status, TFP_INTERNAL, "the axis is not known yet");
  }
  struct gather_parameters gather = {
      .count = call->outputs[0]->count,
      .outer = dims_product(source->dims, axes.batch_count, axes.axis),
      .limit = source->dims[axes.axis],
      .picks = dims_product(indices->dims, axes.batch_count, indices->rank),
      .inner = dims_product(source->dims, axes.axis + 1, source->rank),
      .index_size = element_size(indices),
  };
  struct dispatch dispatch = {
      FUNCTION_gather,
      divide_up(gather.count, GROUP_SIZE),
      {output_address(recipe, 0), input_address(recipe, 0), input_address(recipe, 1)},
      sizeof gather,
      .parameters.gather = gather};
  return add_dispatch(recipe, &dispatch);
}
PLANNER(gather)

tfp_code fault_status(const struct fault *fault, tfp_status *status) {
  if (fault->happened == 0) {
    return TFP_OK;
  }
  return FAIL(status, TFP_INVALID_ARGUMENT,
              "the indices of a Gather hold %lld, which is outside [0, %lld)", fault->index,
              fault->limit);
}

static tfp_code give_size(tfp_call *call, const tfp_tensor *output, int64_t at, int64_t size) {
  if (output->dtype == TFP_INT32 && size > INT32_MAX) {
    return INVALID(call, "size %" PRId64 " does not fit an int32; ask for int64", size);
  }
  index_set(output, at, size);
  return TFP_OK;
}

static tfp_code run_shape(tfp_call *call) {
  for (int32_t i = 0; i < call->input_count; i++) {
    for (int32_t axis = 0; axis < call->inputs[i]->rank; axis++) {
      TRY(give_size(call, call->outputs[i], axis, call->inputs[i]->dims[axis]));
    }
  }
  return TFP_OK;
}

static tfp_code run_size(tfp_call *call) {
  return give_size(call, call->outputs[0], 0, call->inputs[0]->count);
}

static tfp_code run_rank(tfp_call *call) {
  return give_size(call, call->outputs[0], 0, call->inputs[0]->rank);
}

#define MOVED_TYPES (TYPE(FLOAT) | TYPE(INT32) | TYPE(BOOL))
#define MOVER_OF(kinds, name, function, on_host)                                                   \
  ANY_KERNEL(name, plan_moves), .types = (kinds), .host_inputs = (on_host),                        \
                                .data = (&(const struct mover_op){describe_##function})
#define MOVER(...) MOVER_OF(MOVED_TYPES, __VA_ARGS__)
/* For an op that writes constants. */
#define FLOAT_MOVER(...) MOVER_OF(TYPE(FLOAT), __VA_ARGS__)
#define MEASURE(name, function)                                                                    \
  .struct_size = TFP_KERNEL_SIZE, .op = (name), .device_type = accelerator_type,                   \
  .types = MOVED_TYPES, .flags = TFP_KERNEL_LIGHT, .host_outputs = ARGUMENT(0), .run = (function)

static const tfp_kernel kernels[] = {
    {MOVER("BroadcastTo", broadcast_to, ARGUMENT(1))},
    {MOVER("Concat", concat, ARGUMENT(0))},
    {MOVER("ConcatV2", concat_v2, ARGUMENT(1))},
    {MOVER("EnsureShape", ensure_shape, 0)},
    {MOVER("ExpandDims", expand_dims, ARGUMENT(1))},
    {MOVER("Fill", fill, ARGUMENT(0))},
    {FLOAT_KERNEL("Gather", plan_gather), .type_attr = "Tparams"},
    {FLOAT_KERNEL("GatherV2", plan_gather), .type_attr = "Tparams", .host_inputs = ARGUMENT(2)},
    {MOVER("MirrorPad", mirror_pad, ARGUMENT(1))},
    {FLOAT_MOVER("OnesLike", ones_like, 0)},
    {MOVER("Pack", pack, 0)},
    {FLOAT_MOVER("Pad", pad, ARGUMENT(1))},
    {MOVER("PadV2", pad, ARGUMENT(1))},
    {MEASURE("Rank", run_rank)},
    {MOVER("Reshape", reshape, ARGUMENT(1))},
    {MOVER("ReverseV2", reverse, ARGUMENT(1))},
    {MEASURE("Shape", run_shape)},
    {MEASURE("ShapeN", run_shape)},
    {MEASURE("Size", run_size)},
    {MOVER("Slice", slice, ARGUMENT(1) | ARGUMENT(2))},
    {MOVER("Split", split, ARGUMENT(0))},
    {MOVER("SplitV", split_v, ARGUMENT(1) | ARGUMENT(2))},
    {MOVER("Squeeze", squeeze, 0)},
    {MOVER("StridedSlice", strided_slice, ARGUMENT(1) | ARGUMENT(2) | ARGUMENT(3))},
    {MOVER("Tile", tile, ARGUMENT(1))},
    {MOVER("Transpose", transpose, ARGUMENT(1))},
    {MOVER("Unpack", unpack, 0)},
    {FLOAT_MOVER("ZerosLike", zeros_like, 0)},
};

const struct kernel_rows moving_rows = {kernels, COUNT_OF(kernels)};
