/* Greyscale dilation, the largest sum of a pixel and its tap, and its gradients. */
#include "cpu/array/numbers.h"
#include "cpu/vision/families.h"
#include "cpu/vision/taps.h"
#include "cpu/vision/views.h"

enum { INPUT, FILTER, GRADIENT, NO_OPERAND };

struct dilation {
  struct window window;
  struct image source;
  int32_t wanted; /* the operand whose gradient is the output */
  double lowest;
  struct views views;
};

static tfp_code resolve(tfp_call *call, struct dilation *job, int64_t *dims) {
  const tfp_tensor *filter = call->inputs[FILTER];
  job->wanted = *(const int32_t *)call->data;
  TRY(window_start(call, 4, &job->window));
  TRY(image_from_input(call, &job->window, INPUT, "the input", &job->source));
  TRY(expect_dims(call, FILTER, "the filter", DIMS(ANY, ANY, job->source.channels)));
  struct image sizes = {.extent = {1, dim_of(filter, 0), dim_of(filter, 1)}};
  if (sizes.extent[1] == 0 || sizes.extent[2] == 0) {
    return INVALID(call, "the filter %s has an empty window", shape_text(filter).text);
  }
  TRY(window_slide_sized(call, &job->window, &sizes, &job->source));
  struct image result = window_output(&job->window, job->source.batch,
                                      max_i64(job->source.channels, dim_of(filter, 2)));
  image_to_dims(&job->window, &result, dims);
  return TFP_OK;
}

static tfp_code infer_dilation(tfp_call *call) {
  struct dilation job;
  int64_t dims[4];
  TRY(resolve(call, &job, dims));
  if (job.wanted == NO_OPERAND) {
    return host->call->set_shape(call, 0, 4, dims);
  }
  TRY(expect_dims(call, GRADIENT, "out_backprop", 4, dims));
  return set_shape(call, 0, shape_of(call->inputs[job.wanted]));
}

static void dilate(const void *context, const struct place *place) {
  const struct dilation *job = context;
  const double *input = job->views.in[INPUT];
  const double *filter = job->views.in[FILTER];
  const double *gradient = job->views.in[GRADIENT];
  double *output = job->views.out[0];
  int64_t channels = job->source.channels;
  for (int64_t channel = 0; channel < channels; channel++) {
    double best = job->lowest;
    const struct tap *winner = place->taps;
    for (const struct tap *tap = place->taps; tap < place->taps + place->tap_count; tap++) {
      double sum = input[tap->pixel * channels + channel] + filter[tap->index * channels + channel];
      winner = sum > best ? tap : winner;
      best = sum > best ? sum : best;
    }
    int64_t at = place->pixel * channels + channel;
    if (job->wanted == NO_OPERAND) {
      output[at] = best;
    } else if (place->tap_count != 0) {
      output[(job->wanted == INPUT ? winner->pixel : winner->index) * channels + channel] +=
          gradient[at];
    }
  }
}

static double lowest_of(tfp_dtype dtype) {
  union wide_number extreme = extreme_of(dtype, false);
  double lowest;
  convert_numbers(&lowest, TFP_DOUBLE, &extreme, wide_type(dtype), 1);
  return lowest;
}

static tfp_code run_dilation(tfp_call *call) {
  static const enum walk_sharing sharing[] = {
      [INPUT] = WALK_BY_IMAGES, [FILTER] = WALK_ALONE, [NO_OPERAND] = WALK_BY_PIXELS};
  struct dilation job = {.lowest = lowest_of(call->outputs[0]->dtype),
                         .views = {TFP_DOUBLE, FIRST(3), FIRST(1), .starts_at_zero = true}};
  int64_t dims[4];
  TRY(resolve(call, &job, dims));
  TRY(views_open(call, &job.views));
  TRY(walk_window(call, &job.window, job.source.batch, job.source.channels, sharing[job.wanted],
                  dilate, &job));
  return views_close(call, &job.views);
}

static const int32_t operands[] = {INPUT, FILTER, GRADIENT, NO_OPERAND};

#define DILATION(name, more_inputs, output, wanted)                                                \
  CPU_OP(name, "input: T; filter: T" more_inputs, output,                                          \
         "T: realnumbertype; strides: list(int) >= 4; rates: list(int) >= 4; "                     \
         "padding: {'SAME', 'VALID'}"),                                                            \
      .op.data = &operands[wanted], .op.infer = infer_dilation, .kernel.data = &operands[wanted],  \
      .kernel.run = run_dilation

static const struct cpu_op ops[] = {
    {DILATION("Dilation2D", "", "output: T", NO_OPERAND)},
    {DILATION("Dilation2DBackpropInput", "; out_backprop: T", "in_backprop: T", INPUT)},
    {DILATION("Dilation2DBackpropFilter", "; out_backprop: T", "filter_backprop: T", FILTER)},
};

const struct cpu_family dilation_family = {CPU_OPS(ops)};
