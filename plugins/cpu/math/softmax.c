/* Softmax and LogSoftmax, along the last axis. */
#include "convert.h"
#include "families.h"
#include "rows.h"
#include "tasks.h"

#include <math.h>

struct plan {
  bool logarithmic;
  int64_t length;
  /* For the 16-bit types, which pass through a row of floats for each worker. */
  element_loop widen;
  element_loop narrow;
  struct division rows;
};

static void softmax_of_doubles(double *out, const double *in, int64_t length, bool logarithmic) {
  double largest = -INFINITY;
  for (int64_t i = 0; i < length; i++) {
    largest = in[i] > largest ? in[i] : largest;
  }
  double sum = 0;
  for (int64_t i = 0; i < length; i++) {
    double power = exp(in[i] - largest);
    sum += power;
    out[i] = logarithmic ? in[i] - largest : power;
  }
  double log_sum = log(sum);
  for (int64_t i = 0; i < length; i++) {
    out[i] = logarithmic ? out[i] - log_sum : out[i] / sum;
  }
}

static void map_rows(void *context, int64_t first, int64_t end, int32_t worker) {
  const tfp_call *call = context;
  const struct plan *plan = call->plan;
  const struct row_kernels *kernels = SIMD_PICK(row_kernels);
  row_mapper map = plan->logarithmic ? kernels->log_softmax : kernels->softmax;
  const void *in = call->inputs[0]->data;
  void *out = call->outputs[0]->data;
  int64_t length = plan->length;
  if (call->inputs[0]->dtype == TFP_FLOAT) {
    map((float *)out + first * length, (const float *)in + first * length, end - first, length);
    return;
  }
  for (int64_t at = first * length; at < end * length; at += length) {
    if (plan->widen == NULL) {
      softmax_of_doubles((double *)out + at, (const double *)in + at, length, plan->logarithmic);
      continue;
    }
    float *row = (float *)call->scratch + worker * length;
    convert_elements(plan->widen, 0, row, (const uint16_t *)in + at, length);
    map(row, row, 1, length);
    convert_elements(plan->narrow, 0, (uint16_t *)out + at, row, length);
  }
}

static tfp_code infer_softmax(tfp_call *call) {
  TRY(expect_rank(call, 0, "logits", 1, TFP_MAX_RANK));
  return infer_like_input(call);
}

static tfp_code plan_softmax(tfp_call *call) {
  const tfp_tensor *logits = call->inputs[0];
  struct plan *plan = call->plan = call_zeroed(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  plan->logarithmic = *(const bool *)call->data;
  plan->length = max_i64(dim_of(logits, -1), 1);
  plan->rows = divide_work(call, logits->count / plan->length, plan->length, COST_TRANSCENDENTAL);
  if (logits->count > 0 && wide_type(logits->dtype) != logits->dtype) {
    plan->widen = conversion_loop(logits->dtype, TFP_FLOAT);
    plan->narrow = conversion_loop(TFP_FLOAT, logits->dtype);
    int64_t floats = plan->length * division_workers(call, &plan->rows);
    host->call->reserve_scratch(call, (uint64_t)floats * sizeof(float));
  }
  host->call->allow_in_place(call, 0, 0);
  return TFP_OK;
}

static tfp_code run_softmax(tfp_call *call) {
  const struct plan *plan = call->plan;
  run_divided(call, &plan->rows, map_rows, call);
  return TFP_OK;
}

#define SOFTMAX(logarithmic)                                                                       \
  .op.infer = infer_softmax, .kernel.types = FLOAT_TYPES, .kernel.plan = plan_softmax,             \
  .kernel.run = run_softmax, .kernel.data = &(const bool) {                                        \
    logarithmic                                                                                    \
  }

static const struct cpu_op ops[] = {
    {CPU_OP("LogSoftmax", "logits: T", "logsoftmax: T", "T: {half, bfloat16, float, double}"),
     SOFTMAX(true)},
    {CPU_OP("Softmax", "logits: T", "softmax: T", "T: {half, bfloat16, float, double}"),
     SOFTMAX(false)},
};

const struct cpu_family softmax_family = {CPU_OPS(ops)};
