/* Ops that reorder axes, or the elements along them. */
#include "cpu/array/families.h"
#include "cpu/array/mover.h"

/* Each shifted axis from `axis` on cuts the region in two. */
static tfp_code roll_pieces(struct mover *mover, const int64_t *shifts, int32_t axis,
                            struct region *region) {
  const tfp_tensor *input = mover->inputs[0];
  for (; axis < input->rank; axis++) {
    int64_t dim = input->dims[axis];
    int64_t shift = shifts[axis];
    int64_t stride = dims_product(input->dims, axis + 1, input->rank);
    if (shift != 0 && dim == 2) { /* a reversal, which needs no cut */
      region->from += stride;
      region_axis(region, dim, stride, -stride);
      continue;
    }
    if (shift != 0) {
      struct region wrapped = *region;
      wrapped.from += (dim - shift) * stride;
      region_axis(&wrapped, shift, stride, stride);
      TRY(roll_pieces(mover, shifts, axis + 1, &wrapped));
    }
    region->to += shift * stride;
    region_axis(region, dim - shift, stride, stride);
  }
  return move_from_input(mover, 0, 0, region);
}

static tfp_code roll(struct mover *mover) {
  tfp_call *call = mover->call;
  const tfp_tensor *input = mover->inputs[0];
  TRY(expect_rank(call, 0, "input", 1, TFP_MAX_RANK));
  TRY(expect_rank(call, 1, "shift", 0, 1));
  TRY(expect_rank(call, 2, "axis", 0, 1));
  if (!shapes_agree(shape_of(mover->inputs[1]), shape_of(mover->inputs[2]))) {
    return INVALID(call, "shift has shape %s, but axis has shape %s",
                   shape_text(mover->inputs[1]).text, shape_text(mover->inputs[2]).text);
  }
  struct ints given_shifts;
  struct ints axes;
  TRY(mover_ints(mover, 1, &given_shifts));
  TRY(mover_ints(mover, 2, &axes));
  TRY(mover_shape(mover, 0, shape_of(input)));
  int64_t shifts[TFP_MAX_RANK] = {0};
  for (int64_t i = 0; axes.all_known && input->rank > 0 && i < axes.count; i++) {
    int32_t axis;
    TRY(resolve_axis(call, int_at(&axes, i), input->rank, &axis));
    if (mover_wants_regions(mover)) {
      int64_t dim = input->dims[axis];
      shifts[axis] = (shifts[axis] + int_at(&given_shifts, i) % dim + dim) % dim;
    }
  }
  struct region region;
  region_start(&region, 0, 0);
  return mover_wants_regions(mover) ? roll_pieces(mover, shifts, 0, &region) : TFP_OK;
}

static tfp_code infer_reverse_sequence(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  int64_t batch_axis = attr_int(call->attrs, "batch_dim");
  int64_t time_axis = attr_int(call->attrs, "seq_dim");
  int32_t rank = input->rank == TFP_UNKNOWN_SIZE ? TFP_MAX_RANK : input->rank;
  if (batch_axis == time_axis || min_i64(batch_axis, time_axis) < 0 ||
      max_i64(batch_axis, time_axis) >= rank) {
    return INVALID(call, "batch_dim %" PRId64 " and seq_dim %" PRId64 " must be two axes of %s",
                   batch_axis, time_axis, shape_text(input).text);
  }
  TRY(expect_rank(call, 1, "seq_lengths", 1, 1));
  struct partial_shape shape;
  shape_assign(&shape, shape_of(input));
  if (shape.rank > 0 && !merge_dim(&shape.dims[batch_axis], call->inputs[1]->count)) {
    return INVALID(call, "seq_lengths must have %" PRId64 " elements, but has %" PRId64,
                   shape.dims[batch_axis], call->inputs[1]->count);
  }
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code run_reverse_sequence(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  int64_t batch_axis = attr_int(call->attrs, "batch_dim");
  int64_t time_axis = attr_int(call->attrs, "seq_dim");
  int64_t strides[TFP_MAX_RANK];
  dense_strides(input->rank, input->dims, strides);
  int64_t steps = input->dims[time_axis];
  int64_t step = strides[time_axis];
  for (int64_t row = 0; row < input->dims[batch_axis]; row++) {
    int64_t length = index_at(call->inputs[1], row);
    if (length < 0 || length > steps) {
      return INVALID(call, "seq_lengths[%" PRId64 "] = %" PRId64 " is outside [0, %" PRId64 "]",
                     row, length, steps);
    }
    if (input->count == 0) {
      continue;
    }
    int64_t first = row * strides[batch_axis];
    struct region parts[2];
    region_start(&parts[0], first, first + (length - 1) * step);
    region_axis(&parts[0], length, step, -step);
    region_start(&parts[1], first + length * step, first + length * step);
    region_axis(&parts[1], steps - length, step, step);
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
      for (int32_t i = 0; i < input->rank; i++) {
        int64_t count = i == batch_axis || i == time_axis ? 1 : input->dims[i];
        region_axis(&parts[part], count, strides[i], strides[i]);
      }
      TRY(copy_region(call, &parts[part], input->dtype, call->outputs[0]->data, input->data));
    }
  }
  return TFP_OK;
}

static tfp_code plan_conjugate(tfp_call *call) {
  return is_complex(call->inputs[0]) ? mover_plan_copy(call) : mover_plan(call);
}

static tfp_code run_conjugate(tfp_call *call) {
  const tfp_tensor *output = call->outputs[0];
  TRY(mover_run(call));
  for (int64_t i = 0; is_complex(output) && i < output->count; i++) {
    set_real(output, 2 * i + 1, -real_at(output, 2 * i + 1));
  }
  return TFP_OK;
}

static const struct mover_op transposer = {describe_transpose};

static const struct cpu_op ops[] = {
    {CPU_OP("ConjugateTranspose", "x: T; perm: Tperm", "y: T",
            "T: type; Tperm: {int32, int64} = DT_INT32"),
     .op.data = &transposer, .op.infer = mover_infer, .kernel.data = &transposer,
     .kernel.plan = plan_conjugate, .kernel.run = run_conjugate},
    {CPU_OP("Reverse", "tensor: T; dims: bool", "output: T",
            "T: {realnumbertype, bool, complex64, complex128, string}"),
     MOVER_OP(describe_reverse)},
    {CPU_OP("Transpose", "x: T; perm: Tperm", "y: T", "T: type; Tperm: {int32, int64} = DT_INT32"),
     .op.row_inputs = rows_of_first_input, MOVER_OP(describe_transpose)},
    {CPU_OP("ReverseV2", "tensor: T; axis: Tidx", "output: T",
            "Tidx: {int32, int64} = DT_INT32; "
            "T: {realnumbertype, bool, complex64, complex128, string}"),
     MOVER_OP(describe_reverse)},
    {CPU_OP("Roll", "input: T; shift: Tshift; axis: Taxis", "output: T",
            "T: type; Tshift: {int32, int64}; Taxis: {int32, int64}"),
     MOVER_OP(roll)},
    {CPU_OP("ReverseSequence", "input: T; seq_lengths: Tlen", "output: T",
            "seq_dim: int; batch_dim: int = 0; T: type; Tlen: {int32, int64} = DT_INT64"),
     .op.infer = infer_reverse_sequence, .kernel.run = run_reverse_sequence},
};

const struct cpu_family permute_family = {CPU_OPS(ops)};
