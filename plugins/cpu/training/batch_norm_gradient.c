/* FusedBatchNormGrad: one pass sums each channel, and another gives the input's gradient. */
#include "cpu/training/families.h"
#include "cpu/training/pixel_loops.h"
#include "cpu/vision/views.h"

#include <string.h>

enum { Y_GRADIENT, X, SCALE, MEAN, VARIANCE };
enum { X_GRADIENT, SCALE_GRADIENT, OFFSET_GRADIENT };

static tfp_code infer_batch_gradient(tfp_call *call) {
  static const char *const names[] = {"y_backprop", "x", "scale", "reserve_space_1",
                                      "reserve_space_2"};
  const char *format = attr_string(call->attrs, "data_format");
  struct partial_shape shape;
  TRY(shape_of_rank(call, &shape, (int64_t)strlen(format)));
  int64_t *channels = &shape.dims[strcspn(format, "C")];
  for (int32_t i = Y_GRADIENT; i <= X; i++) {
    TRY(expect_shape(call, i, names[i], shape_view(&shape)));
    shape_merge(&shape, shape_of(call->inputs[i]));
  }
  for (int32_t i = SCALE; i <= VARIANCE; i++) {
    TRY(expect_dims(call, i, names[i], 1, channels));
    merge_dim(channels, dim_of(call->inputs[i], 0));
  }
  for (int32_t i = SCALE_GRADIENT; i < call->output_count; i++) {
    TRY(set_dims(call, i, DIMS(i <= OFFSET_GRADIENT ? *channels : 0)));
  }
  return set_shape(call, X_GRADIENT, shape_view(&shape));
}

/* A block of pixels stays in the first cache, unless it would be too few. */
enum { BLOCK_FLOATS = 2048, FEWEST_BLOCK_PIXELS = 32 };

struct gradient_job {
  struct views views;
  int64_t pixels;
  int64_t channels;
  int64_t block_pixels;
  int64_t blocks;
  /* For each block, those of the gradient, and then those of its products with the deviations. */
  float *sums;
  struct deviation_terms terms;
};

static struct pixel_run block_at(const struct gradient_job *job, int64_t block, int64_t *offset) {
  int64_t first = block * job->block_pixels;
  *offset = first * job->channels;
  return (struct pixel_run){(const float *)job->views.in[Y_GRADIENT] + *offset,
                            min_i64(job->block_pixels, job->pixels - first), job->channels,
                            job->channels};
}

static void sum_blocks(void *context, int64_t first, int64_t end, int32_t worker) {
  (void)worker;
  const struct gradient_job *job = context;
  const struct pixel_loops *loops = SIMD_PICK(pixel_loops);
  for (int64_t block = first, offset = 0; block < end; block++) {
    struct pixel_run run = block_at(job, block, &offset);
    float *sums = job->sums + 2 * block * job->channels;
    loops->weigh_deviations(&run, (const float *)job->views.in[X] + offset, job->terms.mean, sums,
                            sums + job->channels);
  }
}

static void finish_blocks(void *context, int64_t first, int64_t end, int32_t worker) {
  (void)worker;
  const struct gradient_job *job = context;
  const struct pixel_loops *loops = SIMD_PICK(pixel_loops);
  for (int64_t block = first, offset = 0; block < end; block++) {
    struct pixel_run run = block_at(job, block, &offset);
    loops->remove_deviations(&run, (const float *)job->views.in[X] + offset, &job->terms,
                             (float *)job->views.out[X_GRADIENT] + offset);
  }
}

static tfp_code conclude_channels(tfp_call *call, struct gradient_job *job) {
  const struct views *views = &job->views;
  int64_t channels = job->channels;
  double *totals = call_table(call, 2, channels, sizeof *totals);
  float *terms = call_table(call, 3, channels, sizeof *terms);
  if (totals == NULL || terms == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  for (int64_t block = 0; block < job->blocks; block++) {
    for (int64_t i = 0; i < 2 * channels; i++) {
      totals[i] += job->sums[2 * block * channels + i];
    }
  }
  double epsilon = attr_float(call->attrs, "epsilon");
  bool is_training = attr_int(call->attrs, "is_training") != 0;
  for (int64_t i = 0; i < channels; i++) {
    double variance = ((const float *)views->in[VARIANCE])[i] + epsilon;
    ((float *)views->out[SCALE_GRADIENT])[i] = (float)(totals[channels + i] / sqrt(variance));
    ((float *)views->out[OFFSET_GRADIENT])[i] = (float)totals[i];
    terms[i] = (float)(((const float *)views->in[SCALE])[i] / sqrt(variance));
    if (is_training) {
      terms[channels + i] = (float)(totals[i] / (double)job->pixels);
      terms[2 * channels + i] = (float)(totals[channels + i] / (double)job->pixels / variance);
    }
  }
  job->terms =
      (struct deviation_terms){job->terms.mean, terms, terms + channels, terms + 2 * channels};
  return TFP_OK;
}

static tfp_code run_batch_gradient(tfp_call *call) {
  bool channels_first = attr_string(call->attrs, "data_format")[1] == 'C';
  struct gradient_job job = {{TFP_FLOAT, FIRST(VARIANCE + 1), FIRST(OFFSET_GRADIENT + 1),
                              channels_first ? FIRST(X + 1) : 0,
                              channels_first ? ONLY(X_GRADIENT) : 0},
                             .channels = call->inputs[SCALE]->count};
  if (job.channels == 0) {
    return TFP_OK;
  }
  TRY(views_open(call, &job.views));
  job.pixels = call->inputs[X]->count / job.channels;
  job.block_pixels = max_i64(FEWEST_BLOCK_PIXELS, BLOCK_FLOATS / job.channels);
  job.blocks = divide_up(job.pixels, job.block_pixels);
  job.terms.mean = job.views.in[MEAN];
  job.sums = call_table(call, job.blocks, 2 * job.channels, sizeof *job.sums);
  if (job.sums == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  struct division blocks =
      divide_work(call, job.blocks, job.block_pixels * job.channels, COST_CHEAP);
  run_divided(call, &blocks, sum_blocks, &job);
  TRY(conclude_channels(call, &job));
  run_divided(call, &blocks, finish_blocks, &job);
  return views_close(call, &job.views);
}

#define BATCH_GRADIENT(name, inputs, U, spares, types, more_formats)                               \
  CPU_OP(name, "y_backprop: T; x: T; " inputs,                                                     \
         "x_backprop: T; scale_backprop: " U "; offset_backprop: " U "; " spares,                  \
         types "; epsilon: float = 0.0001; data_format: {'NHWC', 'NCHW'" more_formats              \
               "} = 'NHWC'; is_training: bool = true"),                                            \
      .op.infer = infer_batch_gradient, .kernel.run = run_batch_gradient
#define STATISTICS "scale: float; reserve_space_1: U; reserve_space_2: U"
#define MIXED_TYPES "T: {half, bfloat16, float}; U: {float}"

static const struct cpu_op ops[] = {
    {BATCH_GRADIENT("FusedBatchNormGrad", "scale: T; reserve_space_1: T; reserve_space_2: T", "T",
                    "reserve_space_3: T; reserve_space_4: T", "T: {float}", "")},
    {BATCH_GRADIENT("FusedBatchNormGradV2", STATISTICS, "U",
                    "reserve_space_3: U; reserve_space_4: U", MIXED_TYPES, "")},
    {BATCH_GRADIENT("FusedBatchNormGradV3", STATISTICS "; reserve_space_3: U", "U",
                    "reserve_space_4: U; reserve_space_5: U", MIXED_TYPES, ", 'NDHWC', 'NCDHW'")},
};

const struct cpu_family batch_norm_gradient_family = {CPU_OPS(ops)};
