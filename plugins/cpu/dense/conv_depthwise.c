/* A 2-D convolution whose groups each read one channel: vectors run across the channels. */
#include "cpu/dense/conv_depthwise.h"

#include "cpu/dense/machine.h"

struct depthwise_layout {
  int64_t taps;
  int64_t channels;
};

struct depthwise_plan {
  struct depthwise_sweep sweep;
  /* Above 1, each channel of the source is first repeated this many times, into scratch. */
  int64_t multiplier;
  int64_t source_count;
  int64_t lines;
  int64_t tasks;
};

struct depthwise_run {
  const struct depthwise_plan *plan;
  const struct conv_operands *operands;
  const float *source;
};

static const void *lay_out(tfp_call *call, const struct convolution *conv, int64_t *packed_floats) {
  struct depthwise_layout *layout = call_zeroed(call, sizeof *layout);
  if (layout != NULL) {
    *layout = (struct depthwise_layout){window_taps(&conv->window), conv->result.channels};
    *packed_floats = layout->taps * round_up(layout->channels, SIMD_PICK(depthwise_kernels)->lanes);
  }
  return layout;
}

static void pack(const void *opaque, const float *filter, const float *scale, float *packed,
                 tfp_pool *pool) {
  (void)pool;
  const struct depthwise_layout *layout = opaque;
  int64_t lanes = SIMD_PICK(depthwise_kernels)->lanes;
  for (int64_t first = 0; first < layout->channels; first += lanes) {
    for (int64_t tap = 0; tap < layout->taps; tap++) {
      for (int64_t channel = first; channel < first + lanes; channel++) {
        bool exists = channel < layout->channels;
        float weight = exists ? filter[tap * layout->channels + channel] : 0;
        *packed++ = exists && scale != NULL ? weight * scale[channel] : weight;
      }
    }
  }
}

struct depthwise_sweep depthwise_sweep_of(const struct convolution *conv) {
  const struct window_axis *axes = conv->window.axes;
  return (struct depthwise_sweep){axes[1], axes[2], conv->result.channels,
                                  SIMD_PICK(depthwise_kernels)->choose(&axes[2])};
}

static const void *plan(tfp_call *call, const void *layout, const struct convolution *conv,
                        struct conv_gating gating, int64_t *scratch_bytes) {
  (void)layout;
  (void)gating;
  struct depthwise_plan *result = call_zeroed(call, sizeof *result);
  if (result == NULL) {
    return NULL;
  }
  const struct depthwise_kernels *kernels = SIMD_PICK(depthwise_kernels);
  *result = (struct depthwise_plan){
      .sweep = depthwise_sweep_of(conv),
      .multiplier = conv->group_results,
      .source_count = image_count(&conv->source),
      .lines = conv->result.batch * conv->result.extent[1],
  };
  double operations = (double)call->outputs[0]->count / (double)kernels->lanes *
                      (double)(window_taps(&conv->window) + 8);
  result->tasks = task_count(result->lines, useful_threads(operations, call->threads));
  if (result->multiplier > 1) {
    scratch_add_array(scratch_bytes, result->source_count,
                      result->multiplier * (int64_t)sizeof(float));
  }
  return result;
}

void depthwise_run_line(const struct depthwise_sweep *sweep, const float *packed,
                        struct line_ring source, int64_t y, const struct epilogue_target *target) {
  const struct window_axis *down = &sweep->down;
  int64_t row_weights = sweep->across.size * SIMD_PICK(depthwise_kernels)->lanes;
  int64_t source_line = sweep->across.input * sweep->channels;
  int64_t top = window_source(down, y, 0);
  int64_t first_tap = divide_up(max_i64(0, -top), down->dilation);
  int64_t end_tap = min_i64(down->size, divide_up(max_i64(0, down->input - top), down->dilation));
  struct depthwise_line line = {
      .across = &sweep->across,
      .channels = sweep->channels,
      .source_step = source_line * min_i64(down->dilation, down->input),
      .tap_rows = source_line == 0 ? 0 : max_i64(0, end_tap - first_tap),
      .ring_size = source.count * source_line,
      .weights = packed,
      .weights_step = down->size * row_weights,
      .bias = target->bias,
      .residual = target->residual,
      .result = target->result,
      .activation = target->activation,
  };
  if (line.tap_rows != 0) {
    int64_t first = (top + first_tap * down->dilation) % source.count;
    line.source = source.lines + first * source_line;
    line.wrapped_row = divide_up(source.count - first, down->dilation);
    line.weights += first_tap * row_weights;
  }
  sweep->kernel(&line);
}

static void run_lines(void *context, int64_t task, int32_t worker) {
  (void)worker;
  const struct depthwise_run *run = context;
  const struct depthwise_plan *plan = run->plan;
  const struct depthwise_sweep *sweep = &plan->sweep;
  int64_t source_image = sweep->down.input * sweep->across.input * sweep->channels;
  int64_t end = share_start(plan->lines, plan->tasks, task + 1);
  for (int64_t index = share_start(plan->lines, plan->tasks, task); index < end; index++) {
    struct line_ring source = {run->source, sweep->down.input};
    if (source_image != 0) {
      source.lines += index / sweep->down.output * source_image;
    }
    struct epilogue_target target =
        epilogue_from(&run->operands->target, index * sweep->across.output * sweep->channels);
    depthwise_run_line(sweep, run->operands->packed, source, index % sweep->down.output, &target);
  }
}

static void run(const void *opaque, const struct conv_operands *operands) {
  const struct depthwise_plan *plan = opaque;
  struct depthwise_run work = {plan, operands, operands->source};
  if (plan->multiplier > 1) {
    float *repeated = operands->scratch;
    work.source = repeated;
    for (int64_t i = 0; i < plan->source_count; i++) {
      for (int64_t copy = 0; copy < plan->multiplier; copy++) {
        *repeated++ = operands->source[i];
      }
    }
  }
  run_tasks(operands->pool, plan->tasks, run_lines, &work);
}

const struct conv_method conv_depthwise = {lay_out, pack, plan, run};
