/* Softmax, layer norm and batch norm. */
#include "sdk/accelerator/maps.h"
#include "sdk/batch_norm.h"

static tfp_code add_rows(tfp_call *call, struct recipe *recipe, int32_t entry,
                         struct row_parameters rows) {
  rows.length = dim_of(call->inputs[0], -1);
  struct dispatch dispatch = {entry,
                              call->inputs[0]->count / rows.length,
                              {output_address(recipe, 0)},
                              sizeof rows,
                              .parameters.rows = rows};
  for (int32_t i = 0; i < call->input_count; i++) {
    dispatch.buffers[i + 1] = input_address(recipe, i);
  }
  host->call->allow_in_place(call, 0, 0);
  return add_dispatch(recipe, &dispatch);
}

static tfp_code write_softmax(tfp_call *call, struct recipe *recipe) {
  return add_rows(call, recipe, FUNCTION_softmax, (struct row_parameters){0});
}
PLANNER(softmax)

static tfp_code write_log_softmax(tfp_call *call, struct recipe *recipe) {
  return add_rows(call, recipe, FUNCTION_softmax, (struct row_parameters){.logarithm = true});
}
PLANNER(log_softmax)

static tfp_code write_layer_norm(tfp_call *call, struct recipe *recipe) {
  return add_rows(call, recipe, FUNCTION_layer_norm,
                  (struct row_parameters){.epsilon = attr_float(call->attrs, "epsilon")});
}
PLANNER(layer_norm)

#define APPLY(formula, alpha, ...)                                                                 \
  add_broadcast(recipe, FORMULA_##formula, alpha, (struct dense[MAP_TENSORS]){__VA_ARGS__})

/* `used` is the batch's mean or variance, times `correction`. */
static tfp_code update_statistic(struct recipe *recipe, const struct batch_norm *norm,
                                 int32_t which, float correction) {
  struct dense old = dense_input(recipe, MEAN + which);
  struct dense running = dense_output(recipe, RUNNING_MEAN + which);
  struct dense used = dense_output(recipe, USED_MEAN + which);
  if (!norm->training) {
    TRY(APPLY(COPY_4, 0, used, old));
    return APPLY(COPY_4, 0, running, old);
  }
  TRY(APPLY(TIMES_ALPHA, correction, running, used));
  return batch_norm_reads_statistics(norm) ? APPLY(BLEND, norm->share, running, old, running)
                                           : TFP_OK;
}

/* It keeps the squared deviations in `y`. */
static tfp_code measure_batch(tfp_call *call, struct recipe *recipe, const struct batch_norm *norm,
                              struct dense mean) {
  bool folded[HIGHEST_RANK];
  for (int32_t axis = 0; axis < HIGHEST_RANK; axis++) {
    folded[axis] = axis != norm->channel_axis;
  }
  struct dense x = dense_input(recipe, X);
  struct dense y = dense_output(recipe, Y);
  TRY(add_dense_reduction(call, recipe, REDUCE_MEAN, folded, mean.start, x));
  TRY(APPLY(SQUARED_DIFFERENCE, 0, y, x, mean));
  return add_dense_reduction(call, recipe, REDUCE_MEAN, folded,
                             output_address(recipe, USED_VARIANCE), y);
}

static tfp_code report_empty_batch(tfp_call *call, struct recipe *recipe) {
  for (int32_t output = RUNNING_MEAN; output <= USED_VARIANCE; output++) {
    TRY(add_fill(recipe, output_address(recipe, output), call->outputs[output]->count,
                 output < USED_MEAN ? NAN : 0));
  }
  return TFP_OK;
}

static tfp_code write_batch_norm(tfp_call *call, struct recipe *recipe) {
  if (call->inputs[X]->count == 0) {
    return report_empty_batch(call, recipe);
  }
  struct batch_norm norm = batch_norm_of(call->attrs);
  int64_t dims[HIGHEST_RANK];
  tfp_shape channels = shape_along_axis(call->inputs[X], norm.channel_axis, dims);
  struct dense mean = {output_address(recipe, USED_MEAN), channels};
  if (norm.training) {
    TRY(measure_batch(call, recipe, &norm, mean));
  }
  int64_t samples = call->inputs[X]->count / dims[0];
  TRY(update_statistic(recipe, &norm, 0, 1));
  /* The running variance is the unbiased one. */
  TRY(update_statistic(recipe, &norm, 1, (float)samples / (float)max_i64(samples - 1, 1)));
  struct dense factors = {scratch_floats(recipe, dims[0]), channels};
  struct dense y = dense_output(recipe, Y);
  TRY(APPLY(OVER_DEVIATION, norm.epsilon, factors, {input_address(recipe, SCALE), channels},
            {output_address(recipe, USED_VARIANCE), channels}));
  TRY(APPLY(CENTRE_AND_SCALE, 0, y, dense_input(recipe, X), mean, factors));
  return APPLY(ADD, 0, y, y, {input_address(recipe, OFFSET), channels});
}
PLANNER(batch_norm)

static int32_t has_float_statistics(const tfp_attrs *attrs, const void *data) {
  (void)data;
  return attr_int(attrs, "U") == TFP_FLOAT;
}

static const tfp_kernel kernels[] = {
    {FLOAT_KERNEL("FusedBatchNorm", plan_batch_norm)},
    {FLOAT_KERNEL("FusedBatchNormV2", plan_batch_norm)},
    {FLOAT_KERNEL("FusedBatchNormV3", plan_batch_norm), .fits = has_float_statistics},
    {FLOAT_KERNEL("LogSoftmax", plan_log_softmax)},
    {FLOAT_KERNEL("Softmax", plan_softmax)},
    {FLOAT_KERNEL("_LayerNorm", plan_layer_norm)},
};

const struct kernel_rows norm_rows = {kernels, COUNT_OF(kernels)};
