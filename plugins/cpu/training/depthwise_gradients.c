/* Both gradients of a 2-D convolution with one source and one result in each group: a vector loop
 * for each line of the result and each tap. */
#include "cpu/dense/machine.h"
#include "cpu/math/loop.h"
#include "cpu/training/backward.h"
#include "cpu/training/pixel_loops.h"

#include <string.h>

struct depthwise_plan {
  struct convolution conv;
  int64_t tasks;
  int64_t filter_size;
};

static bool suits(const struct convolution *conv) {
  return conv->window.rank == 4 && conv->groups > 1 && conv->group_sources == 1 &&
         conv->group_results == 1;
}

static const void *plan_input(tfp_call *call, const struct convolution *conv,
                              int64_t *scratch_bytes) {
  struct depthwise_plan *made = call_zeroed(call, sizeof *made);
  *scratch_bytes = 0;
  if (made != NULL) {
    *made =
        (struct depthwise_plan){*conv, .filter_size = window_taps(&conv->window) * conv->groups};
    double products = (double)made->filter_size * (double)conv->result.batch *
                      (double)image_pixels(&conv->result);
    made->tasks = min_i64(conv->result.batch, useful_threads(products / 4, call->threads));
  }
  return made;
}

/* Each task sums into cache lines of its own. */
static int64_t sums_stride(const struct depthwise_plan *plan) {
  return round_up(plan->filter_size, 16);
}

static const void *plan_filter(tfp_call *call, const struct convolution *conv,
                               int64_t *scratch_bytes) {
  const struct depthwise_plan *made = plan_input(call, conv, scratch_bytes);
  if (made != NULL) {
    scratch_add_floats(scratch_bytes, made->tasks * sums_stride(made));
  }
  return made;
}

struct depthwise_run {
  const struct depthwise_plan *plan;
  const struct backward_operands *operands;
  bool wants_input;
};

/* Line `y` of the result of one image, against one row of taps. */
static void add_line(const struct depthwise_run *run, int64_t image, int64_t y, int64_t tap_y,
                     float *sums) {
  const struct pixel_loops *loops = SIMD_PICK(pixel_loops);
  const struct backward_operands *operands = run->operands;
  const struct window_axis *down = &run->plan->conv.window.axes[1];
  const struct window_axis *across = down + 1;
  int64_t channels = run->plan->conv.groups;
  int64_t source_line = (image * down->input + window_source(down, y, tap_y)) * across->input;
  int64_t result_line = (image * down->output + y) * across->output;
  for (int64_t tap_x = 0; tap_x < across->size; tap_x++) {
    int64_t origin = window_source(across, 0, tap_x);
    int64_t first = divide_up(max_i64(-origin, 0), across->stride);
    int64_t end =
        min_i64(across->output, divide_up(max_i64(across->input - origin, 0), across->stride));
    if (first >= end) {
      continue;
    }
    struct pixel_run pixels = {operands->gradient + (result_line + first) * channels, end - first,
                               channels, across->stride * channels};
    int64_t source = (source_line + origin + first * across->stride) * channels;
    int64_t tap = (tap_y * across->size + tap_x) * channels;
    if (run->wants_input) {
      loops->spread(&pixels, operands->known + tap, operands->result + source);
    } else {
      loops->correlate(&pixels, operands->known + source, sums + tap);
    }
  }
}

static void add_image(const struct depthwise_run *run, int64_t image, float *sums) {
  const struct window_axis *down = &run->plan->conv.window.axes[1];
  for (int64_t y = 0; y < down->output; y++) {
    for (int64_t tap_y = 0; tap_y < down->size; tap_y++) {
      if (window_inside(down, window_source(down, y, tap_y))) {
        add_line(run, image, y, tap_y, sums);
      }
    }
  }
}

static void spread_images(void *context, int64_t task, int32_t worker) {
  (void)worker;
  const struct depthwise_run *run = context;
  const struct image *source = &run->plan->conv.source;
  int64_t size = image_pixels(source) * source->channels;
  int64_t end = share_start(source->batch, run->plan->tasks, task + 1);
  for (int64_t image = share_start(source->batch, run->plan->tasks, task); image < end; image++) {
    memset(run->operands->result + image * size, 0, (size_t)size * sizeof(float));
    add_image(run, image, NULL);
  }
}

static void correlate_images(void *context, int64_t task, int32_t worker) {
  (void)worker;
  const struct depthwise_run *run = context;
  const struct depthwise_plan *plan = run->plan;
  int64_t batch = plan->conv.source.batch;
  float *sums = (float *)run->operands->scratch + task * sums_stride(plan);
  memset(sums, 0, (size_t)plan->filter_size * sizeof *sums);
  int64_t end = share_start(batch, plan->tasks, task + 1);
  for (int64_t image = share_start(batch, plan->tasks, task); image < end; image++) {
    add_image(run, image, sums);
  }
}

static void run_input(const void *plan, const struct backward_operands *operands) {
  struct depthwise_run work = {plan, operands, true};
  run_tasks(operands->pool, work.plan->tasks, spread_images, &work);
}

static void run_filter(const void *opaque, const struct backward_operands *operands) {
  const struct depthwise_plan *plan = opaque;
  struct depthwise_run work = {plan, operands, false};
  run_tasks(operands->pool, plan->tasks, correlate_images, &work);
  const float *sums = operands->scratch;
  memcpy(operands->result, sums, (size_t)plan->filter_size * sizeof *sums);
  for (int64_t task = 1; task < plan->tasks; task++) {
    apply_loop(VECTOR_ADD, operands->result, operands->result, sums + task * sums_stride(plan),
               plan->filter_size);
  }
}

const struct backward_method depthwise_filter_gradient = {suits, plan_filter, run_filter};
const struct backward_method depthwise_input_gradient = {suits, plan_input, run_input};
