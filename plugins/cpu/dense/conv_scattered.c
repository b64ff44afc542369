/* A transposed convolution with few result channels, which would leave most lanes of a gathering
 * product empty. Each source pixel is multiplied by all taps at once, and the products are added to
 * the pixels of the result that they belong to. */
#include "cpu/dense/conv_training.h"
#include "cpu/dense/gemm.h"
#include "cpu/dense/machine.h"
#include "cpu/math/loop.h"

#include <string.h>

enum { BLOCK_PIXELS = 24 };

struct scattered_plan {
  struct convolution conv;
  int64_t width; /* of one pixel's products */
  int64_t tasks;
  int64_t row_offsets[BLOCK_PIXELS];
};

bool conv_scattered_pays(const struct convolution *conv) {
  enum { MOST_COLUMNS = 512, FEWEST_TAPS_ACROSS = 3 };
  const struct window_axis *across = &conv->window.axes[2];
  return conv->groups == 1 && conv->group_sources > 0 && conv->group_sources <= GEMM_MAX_RUN &&
         conv->group_results < 2 * SIMD_PICK(tile_kernels)->lanes && across->dilation == 1 &&
         across->size >= FEWEST_TAPS_ACROSS && conv->result.batch > 1 &&
         window_taps(&conv->window) * conv->group_results <= MOST_COLUMNS;
}

static const void *lay_out(tfp_call *call, const struct convolution *conv, int64_t *packed_floats) {
  static const int64_t start = 0;
  int64_t columns = window_taps(&conv->window) * conv->group_results;
  struct gemm_matrix *matrix = call_zeroed(call, sizeof *matrix);
  const int64_t *offsets = gemm_even_offsets(call, columns, conv->group_sources);
  if (matrix == NULL || offsets == NULL) {
    return NULL;
  }
  *matrix = (struct gemm_matrix){1, &start, conv->group_sources, 1, columns, offsets};
  *packed_floats = gemm_packed_size(conv->group_sources, columns);
  return matrix;
}

static void pack(const void *matrix, const float *filter, const float *scale, float *packed,
                 tfp_pool *pool) {
  (void)scale;
  gemm_pack(&(struct gemm_packing){matrix, 1, &(const int64_t){0}, filter, .packed = packed}, pool);
}

static const void *plan(tfp_call *call, const void *layout, const struct convolution *conv,
                        struct conv_gating gating, int64_t *scratch_bytes) {
  (void)gating;
  struct scattered_plan *made = call_zeroed(call, sizeof *made);
  if (made == NULL) {
    return NULL;
  }
  made->conv = *conv;
  made->width = gemm_patch_stride(((const struct gemm_matrix *)layout)->columns);
  for (int64_t i = 0; i < BLOCK_PIXELS; i++) {
    made->row_offsets[i] = i * made->width;
  }
  double operations = (double)conv->source.batch * (double)image_pixels(&conv->source) *
                      gemm_row_cost(GEMM_PANELS, conv->group_sources, 1, made->width);
  made->tasks = task_count(conv->result.batch, useful_threads(operations, call->threads));
  scratch_add_floats(scratch_bytes, made->width * BLOCK_PIXELS * call->threads);
  return made;
}

struct scattered_run {
  const struct scattered_plan *plan;
  const struct conv_operands *operands;
};

static void multiply_pixels(const struct scattered_run *run, int64_t first, int64_t count,
                            float *products) {
  const struct convolution *conv = &run->plan->conv;
  int64_t columns = gemm_packed_size(1, window_taps(&conv->window) * conv->group_results);
  int64_t panel_width = gemm_panel_width(columns);
  const float *rows[BLOCK_PIXELS];
  for (int64_t i = 0; i < count; i++) {
    rows[i] = run->operands->source + (first + i) * conv->group_sources;
  }
  struct strip strip = {.left = rows,
                        .segments = 1,
                        .run = conv->group_sources,
                        .row_offsets = run->plan->row_offsets};
  for (int64_t column = 0; column < columns; column += panel_width) {
    strip.panel = run->operands->packed + column * conv->group_sources;
    strip.columns = strip.panel_stride = min_i64(panel_width, columns - column);
    strip.result = products + column;
    gemm_strip(SIMD_PICK(tile_kernels), &strip, count, NULL, 0);
  }
}

/* The taps along the last axis reach adjacent pixels, so they make one run. */
static void scatter_pixel(const struct convolution *conv, const int64_t at[WINDOW_AXES],
                          const float *products, float *image) {
  const struct window_axis *axes = conv->window.axes;
  element_loop add = vector_loop(VECTOR_ADD);
  int64_t channels = conv->group_results;
  int64_t x = window_source(&axes[2], at[2], 0);
  int64_t first = max_i64(0, -x);
  struct span span = {.count = (min_i64(axes[2].size, axes[2].input - x) - first) * channels};
  for (int64_t tap_z = 0; span.count > 0 && tap_z < axes[0].size; tap_z++) {
    int64_t z = window_source(&axes[0], at[0], tap_z);
    for (int64_t tap_y = 0; window_inside(&axes[0], z) && tap_y < axes[1].size; tap_y++) {
      int64_t y = window_source(&axes[1], at[1], tap_y);
      if (window_inside(&axes[1], y)) {
        span.out = image + ((z * axes[1].input + y) * axes[2].input + x + first) * channels;
        span.in[0] = span.out;
        span.in[1] = products + ((tap_z * axes[1].size + tap_y) * axes[2].size + first) * channels;
        add(&span);
      }
    }
  }
}

static void next_pixel(const struct image *image, int64_t at[WINDOW_AXES]) {
  for (int32_t axis = WINDOW_AXES - 1; axis >= 0 && ++at[axis] == image->extent[axis]; axis--) {
    at[axis] = 0;
  }
}

static void scatter_images(void *context, int64_t task, int32_t worker) {
  const struct scattered_run *run = context;
  const struct scattered_plan *plan = run->plan;
  const struct convolution *conv = &plan->conv;
  float *products = (float *)run->operands->scratch + plan->width * BLOCK_PIXELS * worker;
  int64_t pixels = image_pixels(&conv->source);
  int64_t size = image_pixels(&conv->result) * conv->group_results;
  int64_t end = share_start(conv->result.batch, plan->tasks, task + 1);
  for (int64_t image = share_start(conv->result.batch, plan->tasks, task); image < end; image++) {
    float *result = run->operands->target.result + image * size;
    memset(result, 0, (size_t)size * sizeof *result);
    int64_t at[WINDOW_AXES] = {0};
    for (int64_t first = 0; first < pixels; first += BLOCK_PIXELS) {
      int64_t count = min_i64(BLOCK_PIXELS, pixels - first);
      multiply_pixels(run, image * pixels + first, count, products);
      for (int64_t i = 0; i < count; i++, next_pixel(&conv->source, at)) {
        scatter_pixel(conv, at, products + i * plan->width, result);
      }
    }
  }
}

static void run(const void *opaque, const struct conv_operands *operands) {
  struct scattered_run work = {opaque, operands};
  run_tasks(operands->pool, work.plan->tasks, scatter_images, &work);
}

const struct conv_method conv_scattered = {lay_out, pack, plan, run};
