/* _LayerNorm, which sdk/patterns/layer_norm.c makes. */
#include "families.h"
#include "rows.h"
#include "tasks.h"

struct plan {
  int64_t length;
  float epsilon;
  struct division rows;
};

static tfp_code infer_layer_norm(tfp_call *call) {
  TRY(expect_rank(call, 0, "x", 1, TFP_MAX_RANK));
  int64_t length = dim_of(call->inputs[0], -1);
  if (!merge_dim(&length, call->inputs[1]->count) || !merge_dim(&length, call->inputs[2]->count)) {
    return INVALID(call, "scale and offset must be as long as the last axis of shape %s",
                   shape_text(call->inputs[0]).text);
  }
  return infer_like_input(call);
}

static tfp_code plan_layer_norm(tfp_call *call) {
  struct plan *plan = call->plan = call_zeroed(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  plan->length = max_i64(dim_of(call->inputs[0], -1), 1);
  plan->epsilon = attr_float(call->attrs, "epsilon");
  plan->rows =
      divide_work(call, call->inputs[0]->count / plan->length, plan->length, COST_TRANSCENDENTAL);
  host->call->allow_in_place(call, 0, 0);
  return TFP_OK;
}

static void normalise_rows(void *context, int64_t first, int64_t end, int32_t worker) {
  (void)worker;
  const tfp_call *call = context;
  const struct plan *plan = call->plan;
  float *out = call->outputs[0]->data;
  const float *in = call->inputs[0]->data;
  const struct row_kernels *kernels = SIMD_PICK(row_kernels);
  kernels->layer_norm(out + first * plan->length, in + first * plan->length, end - first,
                      plan->length, call->inputs[1]->data, call->inputs[2]->data, plan->epsilon);
}

static tfp_code run_layer_norm(tfp_call *call) {
  const struct plan *plan = call->plan;
  run_divided(call, &plan->rows, normalise_rows, call);
  return TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP("_LayerNorm", "x: T; scale: T; offset: T", "y: T", "T: {float}; epsilon: float"),
     .op.row_inputs = rows_of_lines, .op.infer = infer_layer_norm, .kernel.plan = plan_layer_norm,
     .kernel.run = run_layer_norm},
};

const struct cpu_family layer_norm_family = {CPU_OPS(ops)};
