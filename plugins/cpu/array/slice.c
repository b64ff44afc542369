/* Slice and StridedSlice. */
#include "cpu/array/slice.h"

#include "cpu/array/families.h"

static uint64_t rows_of_strided_slice(tfp_call *call) {
  const int64_t *strides = host->call->input_ints(call, 3);
  bool keeps_order = strides != NULL && call->inputs[0]->rank > 0 && call->outputs[0]->rank > 0 &&
                     call->inputs[0]->dims[0] == call->outputs[0]->dims[0];
  for (int64_t i = 0; keeps_order && i < call->inputs[3]->count; i++) {
    keeps_order = strides[i] > 0;
  }
  return keeps_order ? INPUT_BIT(0) : 0;
}

static const struct cpu_op ops[] = {
    {CPU_OP("Slice", "input: T; begin: Index; size: Index", "output: T",
            "T: type; Index: {int32, int64}"),
     .op.row_inputs = rows_that_match, MOVER_OP(describe_slice)},
    {CPU_OP("StridedSlice", "input: T; begin: Index; end: Index; strides: Index", "output: T",
            "T: type; Index: {int16, int32, int64}; " SLICE_MASKS),
     .op.row_inputs = rows_of_strided_slice, MOVER_OP(describe_strided_slice)},
};

const struct cpu_family slice_family = {CPU_OPS(ops)};
