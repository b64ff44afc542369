/* The gradient of any convolution's filter, and that of a depthwise one's input. */
#include "cpu/training/backward.h"
#include "cpu/vision/families.h"
#include "cpu/vision/taps.h"
#include "cpu/vision/views.h"
#include "sdk/convolution.h"

enum { INPUT, FILTER, GRADIENT };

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

struct gradient_plan {
  const struct backward_method *method; /* NULL for the plain loops above */
  const void *method_plan;
};

static const struct backward_method *choose_method(const tfp_call *call,
                                                   const struct convolution *conv) {
  static const struct backward_method *const methods[][4] = {
      [INPUT] = {&depthwise_input_gradient},
      [FILTER] = {&depthwise_filter_gradient, &filter_gradient_winograd, &filter_gradient_direct},
  };
  if (call->outputs[0]->dtype == TFP_DOUBLE || call->outputs[0]->count == 0 ||
      call->inputs[GRADIENT]->count == 0 || image_pixels(&conv->source) == 0) {
    return NULL;
  }
  const struct backward_method *const *method =
      methods[((const struct variant *)call->data)->wanted];
  while (*method != NULL && !(*method)->suits(conv)) {
    method++;
  }
  return *method;
}

static tfp_code plan_gradient(tfp_call *call) {
  struct gradient_job job;
  TRY(resolve(call, &job));
  struct gradient_plan *plan = call->plan = call_zeroed(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  plan->method = choose_method(call, &job.conv);
  if (plan->method == NULL) {
    return TFP_OK;
  }
  int64_t scratch = 0;
  plan->method_plan = plan->method->plan(call, &job.conv, &scratch);
  host->call->reserve_scratch(call, (uint64_t)scratch);
  return plan->method_plan == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

static tfp_code run_gradient(tfp_call *call) {
  const struct gradient_plan *plan = call->plan;
  bool wants_input = ((const struct variant *)call->data)->wanted == INPUT;
  int32_t known = wants_input ? FILTER : INPUT;
  struct gradient_job job;
  TRY(resolve(call, &job));
  const struct convolution *conv = &job.conv;
  uint32_t moved = conv->window.channels_first ? ~ONLY(FILTER) : 0;
  job.views = (struct views){call->outputs[0]->dtype == TFP_DOUBLE ? TFP_DOUBLE : TFP_FLOAT,
                             ONLY(known) | ONLY(GRADIENT),
                             FIRST(1),
                             moved,
                             wants_input ? moved : 0,
                             plan->method == NULL};
  TRY(views_open(call, &job.views));
  if (plan->method != NULL) {
    struct backward_operands operands = {job.views.in[known], job.views.in[GRADIENT],
                                         job.views.out[0], call->scratch, call->pool};
    plan->method->run(plan->method_plan, &operands);
  } else if (call->outputs[0]->count != 0 && call->inputs[GRADIENT]->count != 0) {
    bool is_depthwise = wants_input || (conv->group_sources == 1 && conv->groups > 1);
    TRY(walk_window(call, &conv->window, conv->source.batch, conv->result.channels,
                    wants_input ? WALK_BY_IMAGES : WALK_ALONE,
                    is_depthwise ? add_depthwise : add_to_filter, &job));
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
      .kernel.plan = plan_gradient, .kernel.run = run_gradient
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
