/* Ops that give the same bytes another shape or type. */
#include "cpu/array/families.h"
#include "cpu/array/mover.h"

static tfp_code infer_bitcast(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  int64_t from = element_size(input);
  int64_t to = (int64_t)host->tensor->dtype_size((tfp_dtype)attr_int(call->attrs, "type"));
  struct partial_shape shape;
  shape_assign(&shape, shape_of(input));
  if (from > to) {
    TRY(shape_insert(call, &shape, shape.rank, from / to));
  } else if (from < to && shape.rank != TFP_UNKNOWN_SIZE) {
    if (shape.rank == 0 || !merge_dim(&shape.dims[--shape.rank], to / from)) {
      return INVALID(call, "the last dimension of %s must be %" PRId64, shape_text(input).text,
                     to / from);
    }
  }
  return set_shape(call, 0, shape_view(&shape));
}

/* It copies: a wider type may need more alignment than the input has. */
static tfp_code run_bitcast(tfp_call *call) {
  return copy_tensor(call, call->outputs[0]->data, call->inputs[0]);
}

static const struct cpu_op ops[] = {
    {CPU_OP("Reshape", "tensor: T; shape: Tshape", "output: T",
            "T: type; Tshape: {int32, int64} = DT_INT32"),
     .op.row_inputs = rows_of_first_input, .op.shape_inputs = INPUT_BIT(1),
     MOVER_OP(describe_reshape)},
    {CPU_OP("Squeeze", "input: T", "output: T", "T: type; squeeze_dims: list(int) >= 0 = []"),
     .op.row_inputs = rows_of_first_input, MOVER_OP(describe_squeeze)},
    {CPU_OP("ExpandDims", "input: T; dim: Tdim", "output: T",
            "T: type; Tdim: {int32, int64} = DT_INT32"),
     .op.row_inputs = rows_of_first_input, MOVER_OP(describe_expand_dims)},
    {CPU_OP("EnsureShape", "input: T", "output: T", "shape: shape; T: type"),
     MOVER_OP(describe_ensure_shape)},
    {CPU_OP("Bitcast", "input: T", "output: type", "T: numbertype; type: numbertype"),
     .op.infer = infer_bitcast, .kernel.run = run_bitcast},
};

const struct cpu_family reshape_family = {CPU_OPS(ops)};
