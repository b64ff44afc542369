/* LinSpace. */
#include "along.h"
#include "convert.h"
#include "families.h"

#include <inttypes.h>

static tfp_code infer_linspace(tfp_call *call) {
  TRY(expect_rank(call, 0, "start", 0, 0));
  TRY(expect_rank(call, 1, "stop", 0, 0));
  int64_t count = 0;
  TRY(read_scalar(call, 2, "num", &count));
  if (count != TFP_UNKNOWN_INT && count <= 0) {
    return INVALID(call, "num must be positive, but is %" PRId64, count);
  }
  return host->call->set_shape(call, 0, 1, count == TFP_UNKNOWN_INT ? NULL : &count);
}

static tfp_code run_linspace(tfp_call *call) {
  const tfp_tensor *output = call->outputs[0];
  double start = real_at(call->inputs[0], 0);
  double stop = real_at(call->inputs[1], 0);
  int64_t last = output->count - 1;
  set_real(output, last, stop);
  set_real(output, 0, start);
  for (int64_t i = 1; i < last; i++) {
    set_real(output, i, start + (stop - start) / (double)last * (double)i);
  }
  return TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP("LinSpace", "start: T; stop: T; num: Tidx", "output: T",
            "T: {bfloat16, half, float, double}; Tidx: {int32, int64} = DT_INT32"),
     .op.infer = infer_linspace, .kernel.types = FLOAT_TYPES, .kernel.run = run_linspace},
};

const struct cpu_family linspace_family = {CPU_OPS(ops)};
