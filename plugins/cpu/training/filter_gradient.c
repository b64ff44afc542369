/* A filter's gradient as a sum of outer products, one for each pixel of the result: its patch of
 * the source, which is never copied, times its gradient. */
#include "cpu/dense/machine.h"
#include "cpu/dense/tiles.h"
#include "cpu/math/loop.h"
#include "cpu/training/backward.h"
#include "cpu/training/outer.h"

#include <string.h>

/* A panel of this many pixels leaves most of the first cache to their patches. */
enum { BLOCK_PIXELS = 128 };

struct direct_plan {
  struct convolution conv;
  /* Of the source with its padding. If there is any, a copy in the scratch has it. */
  int64_t extent[WINDOW_AXES];
  bool pads;
  int64_t pixels;
  /* A group's sums have a row for each tap and source channel, and lie panel after panel. */
  int64_t rows;
  int64_t width;
  int64_t *row_offsets;
  /* The tasks. Each part of the pixels has its own sums. */
  int64_t pixel_parts;
  int64_t row_parts;
  int64_t padded_offset;
};

static int64_t padded_extent(const struct window_axis *axis) {
  return max_i64(axis->before + axis->input,
                 (axis->output - 1) * axis->stride + (axis->size - 1) * axis->dilation + 1);
}

/* Not with so much padding that a copy of it would dwarf the operands. */
static bool suits(const struct convolution *conv) {
  enum { MOST_GROWTH = 32 };
  double padded = 1;
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    padded *= (double)padded_extent(&conv->window.axes[i]);
  }
  return padded <= MOST_GROWTH * (double)(image_pixels(&conv->source) + window_taps(&conv->window));
}

static int64_t offset_in_source(const struct direct_plan *plan, int64_t image, int64_t z, int64_t y,
                                int64_t x) {
  const int64_t *extent = plan->extent;
  return (((image * extent[0] + z) * extent[1] + y) * extent[2] + x) * plan->conv.source.channels;
}

static void list_rows(const struct direct_plan *plan) {
  const struct window_axis *axes = plan->conv.window.axes;
  int64_t sources = plan->conv.group_sources;
  for (int64_t row = 0; row < plan->rows; row++) {
    int64_t tap = row / sources;
    int64_t z = tap / axes[2].size / axes[1].size * axes[0].dilation;
    int64_t y = tap / axes[2].size % axes[1].size * axes[1].dilation;
    int64_t x = tap % axes[2].size * axes[2].dilation;
    plan->row_offsets[row] = offset_in_source(plan, 0, z, y, x) + row % sources;
  }
}

static const void *plan(tfp_call *call, const struct convolution *conv, int64_t *scratch_bytes) {
  int64_t lanes = SIMD_PICK(outer_kernels)->lanes;
  int64_t rows = window_taps(&conv->window) * conv->group_sources;
  struct direct_plan *made = call_zeroed(call, sizeof *made);
  int64_t *row_offsets = call_zeroed(call, (uint64_t)rows * sizeof *row_offsets);
  if (made == NULL || row_offsets == NULL) {
    return NULL;
  }
  *made = (struct direct_plan){.conv = *conv,
                               .pixels = conv->result.batch * image_pixels(&conv->result),
                               .rows = rows,
                               .width = round_up(conv->group_results, lanes),
                               .row_offsets = row_offsets};
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    made->extent[i] = padded_extent(&conv->window.axes[i]);
    made->pads |= made->extent[i] != conv->source.extent[i];
  }
  list_rows(made);
  int64_t sums = conv->groups * rows * made->width;
  int64_t threads =
      useful_threads((double)made->pixels * (double)sums / (double)lanes, call->threads);
  made->pixel_parts = made->pixels > rows ? min_i64(threads, made->pixels) : 1;
  made->row_parts = made->pixels > rows ? 1 : min_i64(threads, rows);
  scratch_add_floats(scratch_bytes, made->pixel_parts * sums);
  made->padded_offset = scratch_add_floats(
      scratch_bytes, made->pads ? offset_in_source(made, conv->source.batch, 0, 0, 0) : 0);
  return made;
}

struct direct_run {
  const struct direct_plan *plan;
  const struct backward_operands *operands;
  const float *source;
  int64_t tasks;
};

static void pad_images(void *context, int64_t task, int32_t worker) {
  (void)worker;
  const struct direct_run *run = context;
  const struct direct_plan *plan = run->plan;
  const struct window_axis *axes = plan->conv.window.axes;
  float *padded = scratch_at(run->operands->scratch, plan->padded_offset);
  int64_t line = axes[2].input * plan->conv.source.channels;
  int64_t lines = axes[0].input * axes[1].input;
  int64_t image_size = offset_in_source(plan, 1, 0, 0, 0);
  int64_t end = share_start(plan->conv.source.batch, run->tasks, task + 1);
  for (int64_t image = share_start(plan->conv.source.batch, run->tasks, task); image < end;
       image++) {
    memset(padded + image * image_size, 0, (size_t)image_size * sizeof *padded);
    for (int64_t i = 0; i < lines; i++) {
      int64_t to = offset_in_source(plan, image, i / axes[1].input + axes[0].before,
                                    i % axes[1].input + axes[1].before, axes[2].before);
      memcpy(padded + to, run->operands->known + (image * lines + i) * line,
             (size_t)line * sizeof *padded);
    }
  }
}

/* Where the patches of `count` pixels start. */
static void list_steps(const struct direct_plan *plan, int64_t pixel, int64_t count,
                       int64_t *steps) {
  const struct window_axis *axes = plan->conv.window.axes;
  int64_t step = axes[2].stride * plan->conv.source.channels;
  int64_t x = pixel % axes[2].output;
  for (int64_t line = pixel / axes[2].output, done = 0; done < count; line++, x = 0) {
    int64_t plane = line / axes[1].output;
    int64_t start =
        offset_in_source(plan, plane / axes[0].output, plane % axes[0].output * axes[0].stride,
                         line % axes[1].output * axes[1].stride, 0);
    for (int64_t end = min_i64(axes[2].output, x + count - done); x < end; x++) {
      steps[done++] = start + x * step;
    }
  }
}

/* `strip` has the rows from `row` on, and the steps of the pixels from `pixel` on. */
static void add_block(const struct direct_run *run, struct outer_strip strip, int64_t row,
                      int64_t pixel, float *sums) {
  const struct convolution *conv = &run->plan->conv;
  const struct outer_kernels *kernels = SIMD_PICK(outer_kernels);
  _Alignas(64) float panel[BLOCK_PIXELS * TILE_MAX_COLUMNS];
  int64_t columns[TILE_MAX_COLUMNS];
  for (int64_t i = 0; i < kernels->most_width; i++) {
    columns[i] = i;
  }
  struct panel_source source = {NULL, strip.depth, conv->result.channels, 0, columns};
  strip.panel = panel;
  /* Each panel fetches its share of the next block's gradient. */
  strip.next = run->operands->gradient + (pixel + strip.depth) * conv->result.channels;
  int64_t next_pixels = min_i64(BLOCK_PIXELS, run->plan->pixels - pixel - strip.depth);
  for (int64_t group = 0; group < conv->groups; group++) {
    strip.left = run->source + group * conv->group_sources;
    for (int64_t column = 0; column < conv->group_results; column += kernels->most_width) {
      source.data = run->operands->gradient + pixel * conv->result.channels +
                    group * conv->group_results + column;
      source.columns = min_i64(kernels->most_width, conv->group_results - column);
      SIMD_PICK(pack_kernels)->pack(panel, &source);
      strip.width = strip.panel_stride = round_up(source.columns, kernels->lanes);
      strip.sums = sums + row * strip.width;
      strip.next_count = next_pixels * source.columns;
      kernels->add(&strip);
      strip.next += strip.next_count;
      sums += run->plan->rows * strip.width;
    }
  }
}

static void add_part(void *context, int64_t task, int32_t worker) {
  (void)worker;
  const struct direct_run *run = context;
  const struct direct_plan *plan = run->plan;
  int64_t part = task / plan->row_parts;
  int64_t row = share_start(plan->rows, plan->row_parts, task % plan->row_parts);
  int64_t end_row = share_start(plan->rows, plan->row_parts, task % plan->row_parts + 1);
  float *sums =
      (float *)run->operands->scratch + part * plan->conv.groups * plan->rows * plan->width;
  int64_t steps[BLOCK_PIXELS];
  struct outer_strip strip = {.row_offsets = plan->row_offsets + row,
                              .rows = end_row - row,
                              .steps = steps,
                              .starts = true};
  int64_t end = share_start(plan->pixels, plan->pixel_parts, part + 1);
  for (int64_t pixel = share_start(plan->pixels, plan->pixel_parts, part); pixel < end;
       pixel += BLOCK_PIXELS) {
    strip.depth = min_i64(BLOCK_PIXELS, end - pixel);
    list_steps(plan, pixel, strip.depth, steps);
    add_block(run, strip, row, pixel, sums);
    strip.starts = false;
  }
}

static void gather_sums(void *context, int64_t task, int32_t worker) {
  (void)worker;
  const struct direct_run *run = context;
  const struct direct_plan *plan = run->plan;
  const struct convolution *conv = &plan->conv;
  const struct outer_kernels *kernels = SIMD_PICK(outer_kernels);
  int64_t first = share_start(plan->rows, run->tasks, task);
  int64_t end = share_start(plan->rows, run->tasks, task + 1);
  float *sums = run->operands->scratch;
  for (int64_t group = 0; group < conv->groups; group++) {
    for (int64_t column = 0; column < conv->group_results; column += kernels->most_width) {
      int64_t columns = min_i64(kernels->most_width, conv->group_results - column);
      int64_t width = round_up(columns, kernels->lanes);
      float *own = sums + first * width;
      for (int64_t part = 1; part < plan->pixel_parts; part++) {
        apply_loop(VECTOR_ADD, own, own, own + part * conv->groups * plan->rows * plan->width,
                   (end - first) * width);
      }
      float *to = run->operands->result + group * conv->group_results + column;
      for (int64_t row = first; row < end; row++) {
        memcpy(to + row * conv->result.channels, sums + row * width, (size_t)columns * sizeof *to);
      }
      sums += plan->rows * width;
    }
  }
}

static void run(const void *opaque, const struct backward_operands *operands) {
  const struct direct_plan *plan = opaque;
  struct direct_run work = {plan, operands, operands->known, plan->pixel_parts * plan->row_parts};
  if (plan->pads) {
    run_tasks(operands->pool, work.tasks, pad_images, &work);
    work.source = scratch_at(operands->scratch, plan->padded_offset);
  }
  run_tasks(operands->pool, work.tasks, add_part, &work);
  run_tasks(operands->pool, work.tasks, gather_sums, &work);
}

const struct backward_method filter_gradient_direct = {suits, plan, run};
