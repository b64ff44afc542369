/* The gradient of any convolution's filter, and that of a depthwise one's input. */
#include "cpu/dense/multiplier.h"
#include "cpu/vision/families.h"
#include "cpu/vision/taps.h"
#include "cpu/vision/views.h"
#include "sdk/convolution.h"

#include <string.h>

enum { INPUT, FILTER, GRADIENT };
/* How many pixels one product sums over. */
enum { CHUNK = 256 };

/* The `data` of an op and its kernel. */
struct variant {
  struct convolution_form form; /* of the forward convolution */
  int32_t wanted;               /* INPUT or FILTER */
  bool takes_sizes;             /* in place of the wanted operand */
};

struct gradient_job {
  struct convolution conv;
  int64_t wanted_dims[IMAGE_MAX_RANK];
  struct views views;
};

static tfp_code resolve(tfp_call *call, struct gradient_job *job) {
  const struct variant *variant = call->data;
  int32_t rank = variant->form.rank;
  tfp_tensor operands[] = {*call->inputs[INPUT], *call->inputs[FILTER]};
  tfp_tensor *wanted = &operands[variant->wanted];
  if (variant->takes_sizes) {
    TRY(read_sizes(call, variant->wanted, variant->wanted == INPUT ? "input_sizes" : "filter_sizes",
                   rank, 0, job->wanted_dims));
    wanted->rank = rank;
    wanted->dims = job->wanted_dims;
  }
  TRY(variant->takes_sizes && variant->wanted == INPUT
          ? TFP_OK
          : expect_rank(call, INPUT, "input", rank, rank));
  TRY(variant->takes_sizes && variant->wanted == FILTER
          ? TFP_OK
          : expect_rank(call, FILTER, "the filter", rank, rank));
  TRY(convolution_resolve_forward(call, &operands[INPUT], &operands[FILTER], &job->conv));
  for (int32_t i = 0; i < rank; i++) {
    job->wanted_dims[i] = dim_of(wanted, i);
  }
  int64_t dims[IMAGE_MAX_RANK];
  image_to_dims(&job->conv.window, &job->conv.result, dims);
  return expect_dims(call, GRADIENT, "out_backprop", rank, dims);
}

static tfp_code infer_gradient(tfp_call *call) {
  struct gradient_job job;
  TRY(resolve(call, &job));
  return host->call->set_shape(call, 0, job.conv.window.rank, job.wanted_dims);
}

/* Some elements of a view. */
struct line {
  int64_t first;
  int64_t stride;
};

/* output += operand * gradient, over `count` elements of each. */
static void add_products(const struct views *views, struct line output, int32_t input,
                         struct line operand, struct line gradient, int64_t count) {
  if (views->dtype == TFP_DOUBLE) {
    for (int64_t i = 0; i < count; i++) {
      ((double *)views->out[0])[output.first + i * output.stride] +=
          ((const double *)views->in[input])[operand.first + i * operand.stride] *
          ((const double *)views->in[GRADIENT])[gradient.first + i * gradient.stride];
    }
    return;
  }
  float *to = (float *)views->out[0] + output.first;
  const float *a = (const float *)views->in[input] + operand.first;
  const float *b = (const float *)views->in[GRADIENT] + gradient.first;
  int64_t i = 0;
  if (output.stride == 1 && operand.stride == 1 && gradient.stride == 1) {
    for (; i + 4 <= count; i += 4) {
      *(four_floats *)(to + i) += *(const four_floats *)(a + i) * *(const four_floats *)(b + i);
    }
  }
  for (; i < count; i++) {
    to[i * output.stride] += a[i * operand.stride] * b[i * gradient.stride];
  }
}

/* Groups have one source each, so lines run across them. */
static void add_depthwise(const void *context, const struct place *place) {
  const struct gradient_job *job = context;
  int64_t groups = job->conv.groups;
  int64_t multiplier = job->conv.group_results;
  bool wants_input = job->views.inputs & ONLY(FILTER);
  for (const struct tap *tap = place->taps; tap < place->taps + place->tap_count; tap++) {
    for (int64_t i = 0; i < multiplier; i++) {
      struct line pixel = {tap->pixel * groups, 1};
      struct line weights = {tap->index * groups * multiplier + i, multiplier};
      add_products(&job->views, wants_input ? pixel : weights, wants_input ? FILTER : INPUT,
                   wants_input ? weights : pixel,
                   (struct line){place->pixel * groups * multiplier + i, multiplier}, groups);
    }
  }
}

static void add_to_filter(const void *context, const struct place *place) {
  const struct gradient_job *job = context;
  const struct convolution *conv = &job->conv;
  int64_t results = conv->result.channels;
  for (const struct tap *tap = place->taps; tap < place->taps + place->tap_count; tap++) {
    for (int64_t channel = 0; channel < conv->source.channels; channel++) {
      int64_t first = channel / conv->group_sources * conv->group_results;
      int64_t row = tap->index * conv->group_sources + channel % conv->group_sources;
      add_products(&job->views, (struct line){row * results + first, 1}, INPUT,
                   (struct line){tap->pixel * conv->source.channels + channel, 0},
                   (struct line){place->pixel * results + first, 1}, conv->group_results);
    }
  }
}

/* The filter's gradient, transposed, is the output's gradient, transposed, times the patches. */
struct chunked {
  const struct gradient_job *job;
  int64_t group;
  int64_t pixels;
  int64_t chunk;
  int64_t patch_size;
  float *patches;   /* [chunk, patch_size] */
  float *gradients; /* [group_results, chunk] */
  float *sums;      /* [group_results, patch_size] */
  struct multiplier multiplier;
};

static void add_to_chunk(const void *context, const struct place *place) {
  const struct chunked *work = context;
  const struct convolution *conv = &work->job->conv;
  int64_t slot = place->pixel % work->chunk;
  int64_t sources = conv->group_sources;
  float *patch = work->patches + slot * work->patch_size;
  const float *input = (const float *)work->job->views.in[INPUT] + work->group * sources;
  if (place->tap_count * sources < work->patch_size) {
    memset(patch, 0, (size_t)work->patch_size * sizeof *patch);
  }
  for (const struct tap *tap = place->taps; tap < place->taps + place->tap_count; tap++) {
    memcpy(patch + tap->index * sources, input + tap->pixel * conv->source.channels,
           (size_t)sources * sizeof *patch);
  }
  const float *gradient = (const float *)work->job->views.in[GRADIENT] +
                          place->pixel * conv->result.channels + work->group * conv->group_results;
  for (int64_t i = 0; i < conv->group_results; i++) {
    work->gradients[i * work->chunk + slot] = gradient[i];
  }
  if (slot + 1 < work->chunk && place->pixel + 1 < work->pixels) {
    return;
  }
  size_t spare = (size_t)(work->chunk - slot - 1) * sizeof(float);
  memset(patch + work->patch_size, 0, spare * (size_t)work->patch_size);
  for (int64_t i = 0; i < conv->group_results; i++) {
    memset(work->gradients + i * work->chunk + slot + 1, 0, spare);
  }
  matrix_pack(&work->multiplier.right, work->patches, work->patch_size, work->multiplier.pool);
  multiplier_add(&work->multiplier, work->gradients, work->chunk, work->sums, work->patch_size);
}

static tfp_code multiply_chunks(tfp_call *call, const struct gradient_job *job) {
  const struct convolution *conv = &job->conv;
  int64_t results = conv->group_results;
  struct chunked work = {job, .pixels = conv->result.batch * image_pixels(&conv->result),
                         .patch_size = window_taps(&conv->window) * conv->group_sources};
  work.chunk = divide_up(work.pixels, divide_up(work.pixels, CHUNK));
  work.patches = call_table(call, work.chunk, work.patch_size, sizeof(float));
  work.gradients = call_table(call, results, work.chunk, sizeof(float));
  work.sums = call_table(call, results, work.patch_size, sizeof(float));
  if (work.patches == NULL || work.gradients == NULL || work.sums == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  TRY(matrix_reserve(call, work.chunk, work.patch_size, 1, &work.multiplier.right));
  TRY(multiplier_prepare(call, results, &work.multiplier));
  for (; work.group < conv->groups; work.group++) {
    TRY(walk_window(call, &conv->window, conv->source.batch, 1, WALK_ALONE, add_to_chunk, &work));
    float *to = (float *)job->views.out[0] + work.group * results;
    for (int64_t row = 0; row < work.patch_size; row++, to += conv->result.channels) {
      for (int64_t i = 0; i < results; i++) {
        to[i] = work.sums[i * work.patch_size + row];
        work.sums[i * work.patch_size + row] = 0;
      }
    }
  }
  return TFP_OK;
}

static tfp_code run_gradient(tfp_call *call) {
  bool wants_input = ((const struct variant *)call->data)->wanted == INPUT;
  struct gradient_job job;
  TRY(resolve(call, &job));
  const struct convolution *conv = &job.conv;
  uint32_t moved = conv->window.channels_first ? ~ONLY(FILTER) : 0;
  job.views = (struct views){call->outputs[0]->dtype == TFP_DOUBLE ? TFP_DOUBLE : TFP_FLOAT,
                             ONLY(wants_input ? FILTER : INPUT) | ONLY(GRADIENT),
                             FIRST(1),
                             moved,
                             wants_input ? moved : 0,
                             true};
  TRY(views_open(call, &job.views));
  if (call->outputs[0]->count == 0 || call->inputs[GRADIENT]->count == 0) {
    return views_close(call, &job.views);
  }
  bool is_depthwise = wants_input || (conv->group_sources == 1 && conv->groups > 1);
  if (is_depthwise || job.views.dtype == TFP_DOUBLE) {
    TRY(walk_window(call, &conv->window, conv->source.batch, conv->result.channels,
                    wants_input ? WALK_BY_IMAGES : WALK_ALONE,
                    is_depthwise ? add_depthwise : add_to_filter, &job));
  } else {
    TRY(multiply_chunks(call, &job));
  }
  return views_close(call, &job.views);
}

static const struct variant filter_2d = {{CONVOLUTION_FORWARD, 4}, FILTER, true};
static const struct variant filter_3d = {{CONVOLUTION_FORWARD, 5}, FILTER, true};
static const struct variant like_filter_2d = {{CONVOLUTION_FORWARD, 4}, FILTER};
static const struct variant depthwise_filter = {{CONVOLUTION_DEPTHWISE, 4}, FILTER, true};
static const struct variant depthwise_input = {{CONVOLUTION_DEPTHWISE, 4}, INPUT, true};

#define GRADIENT_OP(name, operands, attrs, variant)                                                \
  CPU_OP(name, operands "; out_backprop: T", "output: T", attrs),                                  \
      .op.data = &(variant), .op.infer = infer_gradient, .kernel.data = &(variant),                \
      .kernel.run = run_gradient
#define SIZED "input: T; filter_sizes: int32"
#define STRIDED "T: {half, bfloat16, float, double}; strides: list(int); "
#define ATTRS_2D STRIDED "use_cudnn_on_gpu: bool = true; " CONVOLUTION_WINDOW_2D

static const struct cpu_op ops[] = {
    {GRADIENT_OP("Conv2DBackpropFilter", SIZED, ATTRS_2D, filter_2d)},
    {GRADIENT_OP("Conv2DBackpropFilterV2", "input: T; filter: T", ATTRS_2D, like_filter_2d)},
    {GRADIENT_OP("Conv3DBackpropFilterV2", SIZED, CONVOLUTION_ATTRS_3D, filter_3d)},
    {GRADIENT_OP("DepthwiseConv2dNativeBackpropFilter", SIZED, STRIDED CONVOLUTION_WINDOW_2D,
                 depthwise_filter)},
    {GRADIENT_OP("DepthwiseConv2dNativeBackpropInput", "input_sizes: int32; filter: T",
                 STRIDED CONVOLUTION_WINDOW_2D, depthwise_input)},
};

const struct cpu_family conv_gradients_family = {CPU_OPS(ops)};
