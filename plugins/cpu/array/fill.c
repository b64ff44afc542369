/* Ops that repeat a value or a tensor. */
#include "cpu/array/families.h"
#include "cpu/array/list.h"
#include "cpu/array/mover.h"

static tfp_code infer_zeros_like(tfp_call *call) {
  if (call->inputs[0]->dtype == TFP_VARIANT) {
    TRY(list_pass_content(call));
  }
  return mover_infer(call);
}

static tfp_code plan_zeros_like(tfp_call *call) {
  if (call->inputs[0]->dtype == TFP_RESOURCE) {
    return FAIL(call->status, TFP_UNIMPLEMENTED, "a resource has no zero");
  }
  return mover_plan(call);
}

static tfp_code run_zeros_like(tfp_call *call) {
  return call->inputs[0]->dtype == TFP_VARIANT ? lists_zeros_like(call) : mover_run(call);
}

static const struct mover_op zeros_like_op = {describe_zeros_like};

static const struct cpu_op ops[] = {
    {CPU_OP("Empty", "shape: int32", "output: dtype", "dtype: type; init: bool = false"),
     .op.flags = TFP_OP_STATEFUL, MOVER_OP(describe_empty)},
    {CPU_OP("Fill", "dims: index_type; value: T", "output: T",
            "T: type; index_type: {int32, int64} = DT_INT32"),
     .op.shape_inputs = INPUT_BIT(0), MOVER_OP(describe_fill)},
    {CPU_OP("ZerosLike", "x: T", "y: T", "T: type"), .op.data = &zeros_like_op,
     .op.infer = infer_zeros_like, .kernel.data = &zeros_like_op, .kernel.plan = plan_zeros_like,
     .kernel.run = run_zeros_like},
    {CPU_OP("OnesLike", "x: T", "y: T", "T: {realnumbertype, complex64, complex128, bool}"),
     MOVER_OP(describe_ones_like)},
    {CPU_OP("BroadcastTo", "input: T; shape: Tidx", "output: T",
            "T: type; Tidx: {int32, int64} = DT_INT32"),
     .op.row_inputs = rows_that_match, .op.shape_inputs = INPUT_BIT(1),
     MOVER_OP(describe_broadcast_to)},
    {CPU_OP("Tile", "input: T; multiples: Tmultiples", "output: T",
            "T: type; Tmultiples: {int32, int64} = DT_INT32"),
     .op.row_inputs = rows_that_match, MOVER_OP(describe_tile)},
};

const struct cpu_family fill_family = {CPU_OPS(ops)};
