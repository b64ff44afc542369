/* The gradient of a 3x3 filter through Winograd's F(4x4, 3x3): each of the 36 points sums the outer
 * products of the transformed patches, and only those sums are transformed back. */
#include "cpu/dense/gemm.h"
#include "cpu/dense/machine.h"
#include "cpu/dense/winograd.h"
#include "cpu/math/loop.h"
#include "cpu/training/backward.h"
#include "cpu/training/outer.h"

enum {
  BLOCK_PATCHES = 32,
  FEWEST_CHANNELS = 16,
  /* Fewer do not repay the transform of the sums. */
  FEWEST_PATCHES = 64,
  /* Of the two channel counts. Each thread has 36 times as many sums. */
  MOST_PAIRS = 256 * 256
};

struct winograd_plan {
  struct convolution conv;
  int64_t across;
  int64_t down;
  int64_t patches;
  int64_t tasks;
  const int64_t *channels; /* 0, 1, 2 and so on */
  int64_t steps[BLOCK_PATCHES];
  /* In floats: from one patch of a point to the next, and from point to point. */
  int64_t source_stride;
  int64_t gradient_stride;
  int64_t source_step;
  int64_t gradient_step;
  int64_t sums_step;
  /* A task's scratch starts with its sums, panel after panel for each point. */
  int64_t sources_offset;
  int64_t gradients_offset;
  int64_t task_scratch;
};

static int64_t patches_along(const struct convolution *conv, int32_t axis) {
  return divide_up(conv->result.extent[axis], WINOGRAD_RESULTS);
}

static bool is_plain(const struct window_axis *axis) {
  return axis->size == WINOGRAD_TAPS && axis->stride == 1 && axis->dilation == 1;
}

static bool suits(const struct convolution *conv) {
  const struct window_axis *axes = conv->window.axes;
  int64_t patches = patches_along(conv, 1) * patches_along(conv, 2);
  return conv->window.rank == 4 && conv->groups == 1 && is_plain(&axes[1]) && is_plain(&axes[2]) &&
         min_i64(conv->group_sources, conv->group_results) >= FEWEST_CHANNELS &&
         conv->group_sources * conv->group_results <= MOST_PAIRS &&
         conv->result.batch * patches >= FEWEST_PATCHES &&
         2 * patches * WINOGRAD_POINTS <= window_taps(&conv->window) * image_pixels(&conv->result);
}

static const void *plan(tfp_call *call, const struct convolution *conv, int64_t *scratch_bytes) {
  struct winograd_plan *made = call_zeroed(call, sizeof *made);
  const int64_t *channels = gemm_even_offsets(call, conv->group_sources, 1);
  if (made == NULL || channels == NULL) {
    return NULL;
  }
  *made = (struct winograd_plan){*conv, patches_along(conv, 2), patches_along(conv, 1),
                                 .channels = channels};
  made->patches = conv->result.batch * made->across * made->down;
  made->tasks = min_i64(call->threads, made->patches / BLOCK_PATCHES);
  made->source_stride = gemm_patch_stride(conv->group_sources);
  made->gradient_stride = gemm_patch_stride(conv->group_results);
  made->source_step = gemm_patch_stride(BLOCK_PATCHES * made->source_stride);
  made->gradient_step = gemm_patch_stride(BLOCK_PATCHES * made->gradient_stride);
  made->sums_step = gemm_patch_stride(gemm_packed_size(conv->group_sources, conv->group_results));
  for (int64_t i = 0; i < BLOCK_PATCHES; i++) {
    made->steps[i] = i * made->source_stride;
  }
  /* A spare point each, since the transforms step once past the last. */
  int64_t *total = &made->task_scratch;
  scratch_add_floats(total, WINOGRAD_POINTS * made->sums_step);
  made->sources_offset = scratch_add_floats(total, (WINOGRAD_POINTS + 1) * made->source_step);
  made->gradients_offset = scratch_add_floats(total, (WINOGRAD_POINTS + 1) * made->gradient_step);
  scratch_add_array(scratch_bytes, made->tasks, *total);
  return made;
}

struct winograd_run {
  const struct winograd_plan *plan;
  const struct backward_operands *operands;
};

static int32_t within(int64_t pixels, int32_t span) {
  return (int32_t)max_i64(0, min_i64(span, pixels));
}

static struct winograd_patch patch_at(const struct image *images, int64_t image, int64_t y,
                                      int64_t x, int32_t span) {
  int64_t height = images->extent[1];
  int64_t width = images->extent[2];
  return (struct winograd_patch){
      .offset = ((image * height + y) * width + x) * images->channels,
      .line_step = width * images->channels,
      .pixel_step = images->channels,
      .channels = images->channels,
      .top = within(-y, span),
      .bottom = within(height - y, span),
      .left = within(-x, span),
      .right = within(width - x, span),
  };
}

static void transform_patch(const struct winograd_run *run, int64_t index, float *sources,
                            float *gradients) {
  const struct winograd_plan *plan = run->plan;
  const struct winograd_kernels *kernels = SIMD_PICK(winograd_kernels);
  const struct window_axis *axes = plan->conv.window.axes;
  int64_t image = index / plan->across / plan->down;
  int64_t y = index / plan->across % plan->down * WINOGRAD_RESULTS;
  int64_t x = index % plan->across * WINOGRAD_RESULTS;
  struct winograd_patch patch =
      patch_at(&plan->conv.source, image, y - axes[1].before, x - axes[2].before, WINOGRAD_SPAN);
  kernels->forms[WINOGRAD_SQUARE].source(sources, plan->source_step, 1, run->operands->known,
                                         &patch);
  patch = patch_at(&plan->conv.result, image, y, x, WINOGRAD_RESULTS);
  kernels->adjoints.result(gradients, plan->gradient_step, run->operands->gradient, &patch);
}

static void add_points(const struct winograd_plan *plan, void *scratch, int64_t patches,
                       bool starts) {
  const struct outer_kernels *kernels = SIMD_PICK(outer_kernels);
  const float *sources = scratch_at(scratch, plan->sources_offset);
  const float *gradients = scratch_at(scratch, plan->gradients_offset);
  int64_t width = round_up(plan->conv.group_results, kernels->lanes);
  struct outer_strip strip = {.row_offsets = plan->channels,
                              .rows = plan->conv.group_sources,
                              .steps = plan->steps,
                              .depth = patches,
                              .panel_stride = plan->gradient_stride,
                              .starts = starts};
  for (int64_t point = 0; point < WINOGRAD_POINTS; point++) {
    strip.left = sources + point * plan->source_step;
    for (int64_t column = 0; column < width; column += kernels->most_width) {
      strip.panel = gradients + point * plan->gradient_step + column;
      strip.width = min_i64(kernels->most_width, width - column);
      strip.sums = (float *)scratch + point * plan->sums_step + column * strip.rows;
      kernels->add(&strip);
    }
  }
}

static void add_patches(void *context, int64_t task, int32_t worker) {
  (void)worker;
  const struct winograd_run *run = context;
  const struct winograd_plan *plan = run->plan;
  void *scratch = scratch_at(run->operands->scratch, task * plan->task_scratch);
  float *sources = scratch_at(scratch, plan->sources_offset);
  float *gradients = scratch_at(scratch, plan->gradients_offset);
  int64_t start = share_start(plan->patches, plan->tasks, task);
  int64_t end = share_start(plan->patches, plan->tasks, task + 1);
  for (int64_t first = start; first < end; first += BLOCK_PATCHES) {
    int64_t count = min_i64(BLOCK_PATCHES, end - first);
    for (int64_t i = 0; i < count; i++) {
      transform_patch(run, first + i, sources + i * plan->source_stride,
                      gradients + i * plan->gradient_stride);
    }
    add_points(plan, scratch, count, first == start);
  }
}

/* Adds the other tasks' sums to some of the first's, at every point. */
static void join_tasks(const struct winograd_plan *plan, float *sums, int64_t count) {
  for (int64_t point = 0; point < WINOGRAD_POINTS; point++) {
    float *own = sums + point * plan->sums_step;
    for (int64_t task = 1; task < plan->tasks; task++) {
      apply_loop(VECTOR_ADD, own, own, scratch_at(own, task * plan->task_scratch), count);
    }
  }
}

static void transform_sums(void *context, int64_t task, int32_t worker) {
  (void)worker;
  const struct winograd_run *run = context;
  const struct winograd_plan *plan = run->plan;
  const struct outer_kernels *kernels = SIMD_PICK(outer_kernels);
  const struct winograd_adjoints *adjoints = &SIMD_PICK(winograd_kernels)->adjoints;
  int64_t sources = plan->conv.group_sources;
  int64_t results = plan->conv.group_results;
  int64_t first = share_start(sources, plan->tasks, task);
  int64_t end = share_start(sources, plan->tasks, task + 1);
  for (int64_t column = 0; column < results; column += kernels->most_width) {
    int64_t columns = min_i64(kernels->most_width, results - column);
    int64_t width = round_up(columns, kernels->lanes);
    float *panel = (float *)run->operands->scratch + column * sources;
    join_tasks(plan, panel + first * width, (end - first) * width);
    for (int64_t source = first; source < end; source++) {
      adjoints->filter(run->operands->result + source * results + column, sources * results,
                       panel + source * width, plan->sums_step, columns);
    }
  }
}

static void run(const void *opaque, const struct backward_operands *operands) {
  struct winograd_run work = {opaque, operands};
  run_tasks(operands->pool, work.plan->tasks, add_patches, &work);
  run_tasks(operands->pool, work.plan->tasks, transform_sums, &work);
}

const struct backward_method filter_gradient_winograd = {suits, plan, run};
