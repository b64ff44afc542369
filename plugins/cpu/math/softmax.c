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

void softmax_rows(tfp_dtype dtype, bool logarithmic, void *out, const void *in, int64_t count,
                  int64_t length) {
  if (dtype == TFP_FLOAT) {
    const struct row_kernels *kernels = SIMD_PICK(row_kernels);
    (logarithmic ? kernels->log_softmax : kernels->softmax)(out, in, count, length);
    return;
  }
  for (int64_t at = 0; at < count * length; at += length) {
    softmax_of_doubles((double *)out + at, (const double *)in + at, length, logarithmic);
  }
}

static void map_rows(void *context, int64_t first, int64_t end, int32_t worker) {
  const tfp_call *call = context;
  const struct plan *plan = call->plan;
  const char *in = call->inputs[0]->data;
  char *out = call->outputs[0]->data;
  int64_t row_bytes = plan->length * element_size(call->inputs[0]);
  if (plan->widen == NULL) {
    softmax_rows(call->inputs[0]->dtype, plan->logarithmic, out + first * row_bytes,
                 in + first * row_bytes, end - first, plan->length);
    return;
  }
  float *row = (float *)call->scratch + worker * plan->length;
  for (int64_t at = first * row_bytes; at < end * row_bytes; at += row_bytes) {
    convert_elements(plan->widen, 0, row, in + at, plan->length);
    softmax_rows(TFP_FLOAT, plan->logarithmic, row, row, 1, plan->length);
    convert_elements(plan->narrow, 0, out + at, row, plan->length);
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
  .op.infer = infer_softmax, .op.row_inputs = rows_of_lines, .kernel.types = FLOAT_TYPES,          \
  .kernel.plan = plan_softmax, .kernel.run = run_softmax, .kernel.data = &(const bool) {           \
    logarithmic                                                                                    \
  }

static const struct cpu_op ops[] = {
    {CPU_OP("LogSoftmax", "logits: T", "logsoftmax: T", "T: {half, bfloat16, float, double}"),
     SOFTMAX(true)},
    {CPU_OP("Softmax", "logits: T", "softmax: T", "T: {half, bfloat16, float, double}"),
     SOFTMAX(false)},
};

const struct cpu_family softmax_family = {CPU_OPS(ops)};
