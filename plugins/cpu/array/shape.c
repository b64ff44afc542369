/* Ops that report shapes, or compute on shapes and permutations. */
#include "cpu/array/families.h"
#include "sdk/arguments.h"

static tfp_code check_fits(tfp_call *call, int64_t size) {
  if (size > INT32_MAX && attr_int(call->attrs, "out_type") == TFP_INT32) {
    return INVALID(call, "size %" PRId64 " does not fit int32; set out_type to int64", size);
  }
  return TFP_OK;
}

static tfp_code infer_vector_of(tfp_call *call, int32_t output, tfp_shape shape) {
  TRY(host->call->set_shape(call, output, 1, (int64_t[]){shape.rank}));
  if (shape.rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  int64_t sizes[TFP_MAX_RANK];
  for (int32_t i = 0; i < shape.rank; i++) {
    sizes[i] = shape.dims[i] == TFP_UNKNOWN_SIZE ? TFP_UNKNOWN_INT : shape.dims[i];
  }
  return host->call->set_ints(call, output, sizes);
}

static void write_dims(const tfp_tensor *vector, const int64_t *dims) {
  for (int64_t i = 0; i < vector->count; i++) {
    index_set(vector, i, dims[i]);
  }
}

static tfp_code check_dims_fit(tfp_call *call, const tfp_tensor *tensor) {
  for (int32_t i = 0; i < tensor->rank; i++) {
    TRY(check_fits(call, tensor->dims[i]));
  }
  return TFP_OK;
}

static tfp_code infer_shapes(tfp_call *call) {
  for (int32_t i = 0; i < call->input_count; i++) {
    TRY(check_dims_fit(call, call->inputs[i]));
    TRY(infer_vector_of(call, i, shape_of(call->inputs[i])));
  }
  return TFP_OK;
}

static tfp_code run_shapes(tfp_call *call) {
  for (int32_t i = 0; i < call->input_count; i++) {
    write_dims(call->outputs[i], call->inputs[i]->dims);
  }
  return TFP_OK;
}

static tfp_code infer_scalar_of(tfp_call *call, int64_t size) {
  TRY(infer_scalars(call));
  return size == TFP_UNKNOWN_SIZE ? TFP_OK : host->call->set_ints(call, 0, &size);
}

static tfp_code infer_size(tfp_call *call) {
  TRY(check_fits(call, call->inputs[0]->count));
  return infer_scalar_of(call, call->inputs[0]->count);
}

static tfp_code run_size(tfp_call *call) {
  index_set(call->outputs[0], 0, call->inputs[0]->count);
  return TFP_OK;
}

static tfp_code infer_rank(tfp_call *call) {
  return infer_scalar_of(call, call->inputs[0]->rank);
}

static tfp_code run_rank(tfp_call *call) {
  index_set(call->outputs[0], 0, call->inputs[0]->rank);
  return TFP_OK;
}

/* The elements are left to the run, which fails if the variable has no value. */
static tfp_code infer_variable_shape(tfp_call *call) {
  const tfp_tensor *content = host->call->input_content(call, 0);
  int64_t rank = content == NULL ? TFP_UNKNOWN_SIZE : content->rank;
  return host->call->set_shape(call, 0, 1, &rank);
}

static tfp_code output_dims_of(tfp_call *call, const tfp_tensor *value) {
  TRY(check_dims_fit(call, value));
  const tfp_tensor *output;
  TRY(new_output(call, 0, (tfp_shape){1, (int64_t[]){value->rank}}, &output));
  write_dims(output, value->dims);
  return TFP_OK;
}

static tfp_code run_variable_shape(tfp_call *call) {
  tfp_tensor *value;
  TRY(host->variable->read(call->inputs[0], &value, call->status));
  tfp_code code = output_dims_of(call, value);
  host->tensor->release(value);
  return code;
}

static tfp_code broadcast_arguments(tfp_call *call, struct partial_shape *joint, bool *checked) {
  struct partial_shape shapes[2];
  *checked = true;
  for (int32_t i = 0; i < 2; i++) {
    struct ints sizes;
    TRY(expect_rank(call, i, "each shape", 1, 1));
    TRY(read_ints(call, i, &sizes));
    TRY(shape_from_ints(call, &shapes[i], &sizes));
    *checked = *checked && sizes.all_known;
  }
  return broadcast_shapes(call, shape_view(&shapes[0]), shape_view(&shapes[1]), &joint->rank,
                          joint->dims);
}

static tfp_code infer_broadcast_args(tfp_call *call) {
  struct partial_shape joint;
  bool checked;
  TRY(broadcast_arguments(call, &joint, &checked));
  /* With every size stated there would be no run to check the rest. */
  if (!checked && shape_count(shape_view(&joint)) != TFP_UNKNOWN_SIZE) {
    TRY(shape_of_rank(call, &joint, joint.rank));
  }
  return infer_vector_of(call, 0, shape_view(&joint));
}

static tfp_code run_broadcast_args(tfp_call *call) {
  struct partial_shape joint;
  bool checked;
  TRY(broadcast_arguments(call, &joint, &checked));
  write_dims(call->outputs[0], joint.dims);
  return TFP_OK;
}

static tfp_code infer_invert_permutation(tfp_call *call) {
  TRY(expect_rank(call, 0, "x", 1, 1));
  return host->call->set_shape(call, 0, 1, &call->inputs[0]->count);
}

static tfp_code run_invert_permutation(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  const tfp_tensor *output = call->outputs[0];
  for (int64_t i = 0; i < input->count; i++) {
    index_set(output, i, -1);
  }
  for (int64_t i = 0; i < input->count; i++) {
    int64_t place = index_at(input, i);
    if (place < 0 || place >= input->count || index_at(output, place) != -1) {
      return INVALID(call, "x[%" PRId64 "] = %" PRId64 " is repeated or outside [0, %" PRId64 ")",
                     i, place, input->count);
    }
    index_set(output, place, i);
  }
  return TFP_OK;
}

#define OUT_TYPE "out_type: {int32, int64} = DT_INT32"

static const struct cpu_op ops[] = {
    {CPU_OP("Shape", "input: T", "output: out_type", "T: type; " OUT_TYPE),
     .op.infer = infer_shapes, .kernel.run = run_shapes},
    {CPU_OP("ShapeN", "input: N * T", "output: N * out_type", "N: int >= 1; T: type; " OUT_TYPE),
     .op.infer = infer_shapes, .kernel.run = run_shapes},
    {CPU_OP("Size", "input: T", "output: out_type", "T: type; " OUT_TYPE), .op.infer = infer_size,
     .kernel.run = run_size},
    {CPU_OP("Rank", "input: T", "output: int32", "T: type"), .op.infer = infer_rank,
     .kernel.run = run_rank},
    {CPU_OP("VariableShape", "input: resource", "output: out_type", OUT_TYPE),
     .op.flags = TFP_OP_STATEFUL | TFP_OP_READS_ONLY, .op.infer = infer_variable_shape,
     .kernel.flags = TFP_KERNEL_SETS_OUTPUTS, .kernel.run = run_variable_shape},
    {CPU_OP("BroadcastArgs", "s0: T; s1: T", "r0: T", "T: {int32, int64} = DT_INT32"),
     .op.infer = infer_broadcast_args, .kernel.run = run_broadcast_args},
    {CPU_OP("InvertPermutation", "x: T", "y: T", "T: {int32, int64} = DT_INT32"),
     .op.infer = infer_invert_permutation, .kernel.run = run_invert_permutation},
};

const struct cpu_family shape_family = {CPU_OPS(ops)};
