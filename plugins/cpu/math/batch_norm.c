/* FusedBatchNorm in its three versions. */
#include "sdk/batch_norm.h"
#include "elementwise.h"
#include "families.h"
#include "layout.h"
#include "reduction.h"
#include "tasks.h"

#include <math.h>

struct plan {
  struct batch_norm settings;
  struct schedule *normalise;
  /* For training. */
  struct schedule *widen;
  struct schedule *deviate;
  struct reduction *average;
  int64_t factors_offset;
  int64_t floats_offset;
  int64_t rest_offset;
};

static tfp_code infer_batch_norm(tfp_call *call) {
  static const char *const names[] = {"x", "scale", "offset", "mean", "variance"};
  struct batch_norm settings = batch_norm_of(call->attrs);
  TRY(expect_rank(call, X, names[X], settings.rank, settings.rank));
  int64_t dims[HIGHEST_RANK];
  for (int32_t axis = 0; axis < settings.rank; axis++) {
    dims[axis] = dim_of(call->inputs[X], axis);
  }
  int64_t *channels = &dims[settings.channel_axis];
  for (int32_t i = SCALE; i <= VARIANCE; i++) {
    TRY(expect_rank(call, i, names[i], 1, 1));
    if ((i < MEAN || batch_norm_reads_statistics(&settings)) &&
        !merge_dim(channels, dim_of(call->inputs[i], 0))) {
      return INVALID(call, "%s has shape %s, but needs one element for each channel of shape %s",
                     names[i], shape_text(call->inputs[i]).text,
                     dims_text(settings.rank, dims).text);
    }
  }
  for (int32_t i = RUNNING_MEAN; i < call->output_count; i++) {
    TRY(host->call->set_shape(call, i, 1, i == SPARE ? &(const int64_t){0} : channels));
  }
  return host->call->set_shape(call, Y, settings.rank, dims);
}

/* (x - mean) * factor + offset */
static void write_normalisation(struct program *program, tfp_dtype dtype) {
  int32_t x = program_input(program, dtype);
  int32_t mean = program_input(program, TFP_FLOAT);
  int32_t factor = program_input(program, TFP_FLOAT);
  int32_t offset = program_input(program, TFP_FLOAT);
  x = program_convert(program, x, TFP_FLOAT);
  x = program_apply(program, &subtract_function, (int32_t[]){x, mean}, 0);
  x = program_apply(program, &multiply_function, (int32_t[]){x, factor}, 0);
  x = program_apply(program, &add_function, (int32_t[]){x, offset}, 0);
  program_convert(program, x, dtype);
}

/* Raises `*scratch` to what the parts need. */
static tfp_code plan_training(tfp_call *call, struct plan *plan, const tfp_shape *shapes,
                              int64_t *scratch) {
  struct program program = {0};
  if (call->inputs[X]->dtype != TFP_FLOAT) {
    program_convert(&program, program_input(&program, call->inputs[X]->dtype), TFP_FLOAT);
    TRY(schedule_plan(call, &program, shapes, &plan->widen));
    *scratch = max_i64(*scratch, schedule_scratch_size(plan->widen));
  }
  program_of(&program, &squared_difference_function, TFP_FLOAT, 0);
  TRY(schedule_plan(call, &program, shapes, &plan->deviate));
  bool folded[HIGHEST_RANK];
  for (int32_t axis = 0; axis < HIGHEST_RANK; axis++) {
    folded[axis] = axis != plan->settings.channel_axis;
  }
  TRY(reduction_plan(call, (struct reducer){FOLD_SUM, .averages = true}, TFP_FLOAT, shapes[0],
                     folded, &plan->average));
  *scratch = max_i64(*scratch, max_i64(schedule_scratch_size(plan->deviate),
                                       reduction_scratch_size(plan->average)));
  return TFP_OK;
}

static tfp_code plan_batch_norm(tfp_call *call) {
  const tfp_tensor *x = call->inputs[X];
  if (x->count == 0) {
    return TFP_OK;
  }
  struct plan *plan = call->plan = call_zeroed(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  plan->settings = batch_norm_of(call->attrs);
  int64_t dims[HIGHEST_RANK];
  tfp_shape channels = shape_along_axis(x, plan->settings.channel_axis, dims);
  const tfp_shape shapes[] = {shape_of(x), channels, channels, channels};
  struct program program = {0};
  write_normalisation(&program, x->dtype);
  TRY(schedule_plan(call, &program, shapes, &plan->normalise));
  int64_t rest = schedule_scratch_size(plan->normalise);
  int64_t used = 0;
  plan->factors_offset = claim_scratch(&used, dims[0] * (int64_t)sizeof(float));
  if (plan->settings.training) {
    TRY(plan_training(call, plan, shapes, &rest));
    plan->floats_offset = claim_scratch(&used, x->count * (int64_t)sizeof(float));
  }
  plan->rest_offset = claim_scratch(&used, rest);
  host->call->reserve_scratch(call, (uint64_t)used);
  host->call->allow_in_place(call, Y, X);
  return TFP_OK;
}

static tfp_code measure_batch(tfp_call *call, const struct plan *plan) {
  void *floats = (char *)call->scratch + plan->floats_offset;
  void *rest = (char *)call->scratch + plan->rest_offset;
  const void *operands[] = {call->inputs[X]->data, call->outputs[USED_MEAN]->data};
  if (plan->widen != NULL) {
    TRY(schedule_run(call, plan->widen, operands, floats, rest));
    operands[0] = floats;
  }
  reduction_run(call, plan->average, operands[0], call->outputs[USED_MEAN]->data, rest);
  TRY(schedule_run(call, plan->deviate, operands, floats, rest));
  reduction_run(call, plan->average, floats, call->outputs[USED_VARIANCE]->data, rest);
  return TFP_OK;
}

static void update_statistic(tfp_call *call, const struct batch_norm *settings, int32_t which,
                             float correction) {
  const float *old = call->inputs[MEAN + which]->data;
  float *running = call->outputs[RUNNING_MEAN + which]->data;
  float *used = call->outputs[USED_MEAN + which]->data;
  for (int64_t i = 0; i < call->inputs[SCALE]->count; i++) {
    if (!settings->training) {
      running[i] = used[i] = old[i];
    } else if (batch_norm_reads_statistics(settings)) {
      running[i] = (1 - settings->share) * old[i] + settings->share * correction * used[i];
    } else {
      running[i] = correction * used[i];
    }
  }
}

static void report_empty_batch(tfp_call *call) {
  for (int32_t output = RUNNING_MEAN; output <= USED_VARIANCE; output++) {
    for (int64_t i = 0; i < call->outputs[output]->count; i++) {
      ((float *)call->outputs[output]->data)[i] = output < USED_MEAN ? NAN : 0;
    }
  }
}

static tfp_code run_batch_norm(tfp_call *call) {
  const struct plan *plan = call->plan;
  if (plan == NULL) {
    report_empty_batch(call);
    return TFP_OK;
  }
  if (plan->settings.training) {
    TRY(measure_batch(call, plan));
  }
  int64_t channels = call->inputs[SCALE]->count;
  int64_t samples = call->inputs[X]->count / channels;
  update_statistic(call, &plan->settings, 0, 1);
  /* The running variance is the unbiased one. */
  update_statistic(call, &plan->settings, 1, (float)samples / (float)max_i64(samples - 1, 1));
  float *factors = (float *)((char *)call->scratch + plan->factors_offset);
  const float *scale = call->inputs[SCALE]->data;
  const float *variance = call->outputs[USED_VARIANCE]->data;
  for (int64_t i = 0; i < channels; i++) {
    factors[i] = scale[i] / sqrtf(variance[i] + plan->settings.epsilon);
  }
  const void *operands[] = {call->inputs[X]->data, call->outputs[USED_MEAN]->data, factors,
                            call->inputs[OFFSET]->data};
  return schedule_run(call, plan->normalise, operands, call->outputs[Y]->data,
                      (char *)call->scratch + plan->rest_offset);
}

static int32_t has_float_statistics(const tfp_attrs *attrs, const void *data) {
  (void)data;
  return attr_int_or(attrs, "U", TFP_FLOAT) == TFP_FLOAT;
}

#define INPUTS(U) "x: T; scale: " U "; offset: " U "; mean: " U "; variance: " U
#define OUTPUTS(U)                                                                                 \
  "y: T; batch_mean: " U "; batch_variance: " U "; reserve_space_1: " U "; reserve_space_2: " U
#define SETTINGS(more_formats)                                                                     \
  "; epsilon: float = 0.0001; exponential_avg_factor: float = 1; "                                 \
  "data_format: {'NHWC', 'NCHW'" more_formats "} = 'NHWC'; is_training: bool = true"
#define PHASES                                                                                     \
  .op.infer = infer_batch_norm, .kernel.fits = has_float_statistics,                               \
  .kernel.plan = plan_batch_norm, .kernel.run = run_batch_norm

static const struct cpu_op ops[] = {
    {CPU_OP("FusedBatchNorm", INPUTS("T"), OUTPUTS("T"), "T: {float}" SETTINGS("")), PHASES},
    {CPU_OP("FusedBatchNormV2", INPUTS("U"), OUTPUTS("U"),
            "T: {half, bfloat16, float}; U: {float}" SETTINGS("")),
     PHASES},
    {CPU_OP("FusedBatchNormV3", INPUTS("U"), OUTPUTS("U") "; reserve_space_3: U",
            "T: {half, bfloat16, float}; U: {bfloat16, float}" SETTINGS(", 'NDHWC', 'NCDHW'")),
     PHASES},
};

const struct cpu_family batch_norm_family = {CPU_OPS(ops)};
