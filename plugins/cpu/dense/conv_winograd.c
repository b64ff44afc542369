/* A 3x3 convolution of stride 1 as 36 matrix products between transformed patches and filters. A
 * block of patches goes through all three steps while it is in the cache. */
#include "cpu/dense/conv.h"
#include "cpu/dense/gemm.h"
#include "cpu/dense/machine.h"
#include "cpu/dense/winograd.h"

enum {
  FILTER_TAPS = WINOGRAD_TAPS * WINOGRAD_TAPS,
  FEWEST_CHANNELS = 16,
  FEWEST_PATCHES = 4,
  /* Each block reads the whole filter. */
  FEWEST_BLOCK_PATCHES = 16,
  MOST_BLOCK_PATCHES = 48,
  /* The transformed filter is four times as large. It is kept only up to these products of the
   * channel counts: for each patch of the image, and where the size of the image is not known. */
  KEPT_PAIRS_PER_PATCH = 1024,
  KEPT_PAIRS_FOR_ANY_IMAGE = 128 * 128
};

/* For each panel of results, the packed filter has a matrix for each point. Or else a panel is one
 * vector wide and keeps its taps, since transforming them at each use is quicker than reading four
 * times as much from memory. */
struct winograd_layout {
  int64_t sources;
  int64_t results;
  int64_t panel_width;
  bool is_transformed;
};

struct winograd_plan {
  struct winograd_layout layout;
  struct window_axis down;
  struct window_axis across;
  int64_t patches_down;
  int64_t patches_across;
  int64_t patches;
  int64_t row_blocks;
  int64_t column_blocks;
  int64_t tasks;
  int64_t block_patches;
  /* Steps in a worker's scratch, in floats. The transformed sources come in groups of patches. */
  int64_t group_patches;
  int64_t group_step;
  int64_t source_patch_step;
  int64_t source_spread;
  int64_t source_step;
  int64_t result_patch_step;
  int64_t result_step;
  int64_t pointers_offset;
  int64_t sources_offset;
  int64_t results_offset;
  int64_t worker_scratch;
};

/* In one image. 0 if that is not known yet. */
static double count_patches(const struct convolution *conv) {
  const struct window_axis *axes = conv->window.axes;
  return (double)divide_up(max_i64(0, axes[1].output), WINOGRAD_RESULTS) *
         (double)divide_up(max_i64(0, axes[2].output), WINOGRAD_RESULTS);
}

bool conv_winograd_pays(const struct convolution *conv) {
  const struct window_axis *axes = conv->window.axes;
  bool fits = !conv->transposed && conv->window.rank == 4 && conv->groups == 1 &&
              min_i64(conv->group_sources, conv->group_results) >= FEWEST_CHANNELS;
  for (int32_t i = 1; i < WINDOW_AXES; i++) {
    fits = fits && axes[i].size == WINOGRAD_TAPS && axes[i].stride == 1 && axes[i].dilation == 1;
  }
  double patches = count_patches(conv);
  double pixels = (double)axes[1].output * (double)axes[2].output;
  bool is_half_full = 2 * pixels >= patches * WINOGRAD_RESULTS * WINOGRAD_RESULTS;
  return fits && (patches == 0 || (patches >= FEWEST_PATCHES && is_half_full));
}

/* The floats that the packed filter has for each of its columns. */
static int64_t packed_depth(const struct winograd_layout *layout) {
  return layout->sources * (layout->is_transformed ? WINOGRAD_POINTS : FILTER_TAPS);
}

static const void *lay_out(tfp_call *call, const struct convolution *conv, int64_t *packed_floats) {
  struct winograd_layout *layout = call_zeroed(call, sizeof *layout);
  if (layout != NULL) {
    double patches = count_patches(conv);
    double kept = patches == 0 ? KEPT_PAIRS_FOR_ANY_IMAGE : patches * KEPT_PAIRS_PER_PATCH;
    layout->sources = conv->group_sources;
    layout->results = conv->group_results;
    layout->is_transformed = (double)layout->sources * (double)layout->results <= kept;
    layout->panel_width = gemm_panel_width(layout->is_transformed ? layout->results : 1);
    *packed_floats = gemm_packed_size(packed_depth(layout), layout->results);
  }
  return layout;
}

struct filter_work {
  const struct winograd_layout *layout;
  const float *filter;
  const float *scale;
  float *packed;
};

static void pack_panel(void *context, int64_t panel, int32_t worker) {
  (void)worker;
  const struct filter_work *work = context;
  const struct winograd_layout *layout = work->layout;
  int64_t column = panel * layout->panel_width;
  int64_t offsets[TILE_MAX_COLUMNS];
  struct panel_source taps = {
      .depth = FILTER_TAPS,
      .depth_stride = layout->sources * layout->results,
      .columns = min_i64(layout->panel_width, layout->results - column),
      .column_offsets = offsets,
      .scale = work->scale == NULL ? NULL : work->scale + column,
  };
  for (int64_t i = 0; i < taps.columns; i++) {
    offsets[i] = column + i;
  }
  int64_t width = gemm_packed_size(1, taps.columns);
  float *packed = work->packed + column * packed_depth(layout);
  for (int64_t source = 0; source < layout->sources; source++) {
    float lines[FILTER_TAPS * TILE_MAX_COLUMNS];
    taps.data = work->filter + source * layout->results;
    SIMD_PICK(pack_kernels)
        ->pack(layout->is_transformed ? lines : packed + source * FILTER_TAPS * width, &taps);
    if (layout->is_transformed) {
      SIMD_PICK(winograd_kernels)
          ->filter(packed + source * width, layout->sources * width, lines, width);
    }
  }
}

static void pack(const void *opaque, const float *filter, const float *scale, float *packed,
                 tfp_pool *pool) {
  const struct winograd_layout *layout = opaque;
  struct filter_work work = {layout, filter, scale, packed};
  run_tasks(pool, divide_up(layout->results, layout->panel_width), pack_panel, &work);
}

static void choose_blocks(struct winograd_plan *plan, int32_t threads) {
  const struct winograd_layout *layout = &plan->layout;
  int64_t per_patch = WINOGRAD_POINTS * (layout->sources + layout->panel_width);
  int64_t most = machine_caches().second * 3 / 4 / per_patch;
  most = min_i64(MOST_BLOCK_PATCHES, max_i64(FEWEST_BLOCK_PATCHES, most));
  double operations = (double)plan->patches * WINOGRAD_POINTS * (double)layout->sources *
                      (double)divide_up(layout->results, SIMD_PICK(tile_kernels)->lanes);
  int64_t useful = useful_threads(operations, threads);
  int64_t panels = divide_up(layout->results, layout->panel_width);
  plan->row_blocks = divide_up(plan->patches, most);
  /* Threads that share patches each transform them, but read only their part of the filter. */
  plan->column_blocks = min_i64(panels, max_i64(1, useful / plan->row_blocks));
  plan->row_blocks =
      min_i64(plan->patches, round_up(plan->row_blocks, divide_up(useful, plan->column_blocks)));
  plan->block_patches = divide_up(plan->patches, plan->row_blocks);
  if (!layout->is_transformed) {
    plan->block_patches = round_up(plan->block_patches, SIMD_PICK(winograd_kernels)->group_patches);
  }
  plan->row_blocks = divide_up(plan->patches, plan->block_patches);
  plan->tasks = task_count(plan->row_blocks * plan->column_blocks, useful);
}

static void lay_out_scratch(struct winograd_plan *plan) {
  int64_t patches = plan->block_patches;
  int64_t width = plan->layout.panel_width;
  int64_t channels = round_up(plan->layout.sources, CACHE_LINE_FLOATS);
  if (plan->layout.is_transformed) {
    plan->group_patches = patches;
    plan->source_patch_step = channels;
    plan->source_spread = 1;
    plan->source_step = gemm_patch_stride(patches * channels);
    plan->group_step = WINOGRAD_POINTS * plan->source_step;
    plan->result_patch_step = width;
    plan->result_step = gemm_patch_stride(patches * width);
  } else {
    plan->group_patches = SIMD_PICK(winograd_kernels)->group_patches;
    plan->source_patch_step = width;
    plan->source_spread = WINOGRAD_POINTS * plan->group_patches;
    plan->source_step = plan->group_patches * width;
    plan->group_step = channels * plan->source_spread;
    plan->result_patch_step = WINOGRAD_POINTS * width;
    plan->result_step = width;
  }
  int64_t *total = &plan->worker_scratch;
  scratch_add_array(total, patches, sizeof(int64_t));
  plan->pointers_offset = scratch_add_array(total, WINOGRAD_POINTS * patches, sizeof(float *));
  plan->sources_offset =
      scratch_add_floats(total, patches / plan->group_patches * plan->group_step);
  /* A spare point, since the transforms step once past the last. */
  plan->results_offset =
      scratch_add_floats(total, (WINOGRAD_POINTS + 1) * gemm_patch_stride(patches * width));
}

static const void *plan(tfp_call *call, const void *layout, const struct convolution *conv,
                        struct conv_gating gating, int64_t *scratch_bytes) {
  (void)gating;
  struct winograd_plan *made = call_zeroed(call, sizeof *made);
  if (made == NULL) {
    return NULL;
  }
  made->layout = *(const struct winograd_layout *)layout;
  made->down = conv->window.axes[1];
  made->across = conv->window.axes[2];
  made->patches_down = divide_up(made->down.output, WINOGRAD_RESULTS);
  made->patches_across = divide_up(made->across.output, WINOGRAD_RESULTS);
  made->patches = conv->result.batch * made->patches_down * made->patches_across;
  choose_blocks(made, call->threads);
  lay_out_scratch(made);
  *scratch_bytes = made->worker_scratch * (made->tasks == 1 ? 1 : call->threads);
  return made;
}

struct winograd_run {
  const struct winograd_plan *plan;
  const struct conv_operands *operands;
};

/* The corner of a patch in the result. */
struct corner {
  int64_t image;
  int64_t y;
  int64_t x;
};

/* A worker's patches, and their transforms. */
struct block {
  struct corner first;
  int64_t count;
  int64_t *row_offsets;
  const float **pointers;
  float *sources;
  float *results;
};

static void next_corner(const struct winograd_plan *plan, struct corner *corner) {
  corner->x += WINOGRAD_RESULTS;
  if (corner->x >= plan->across.output) {
    corner->x = 0;
    corner->y += WINOGRAD_RESULTS;
  }
  if (corner->y >= plan->down.output) {
    corner->y = 0;
    corner->image++;
  }
}

static int32_t within_span(int64_t position, int64_t span) {
  return (int32_t)min_i64(span, max_i64(0, position));
}

static struct winograd_patch patch_at(struct corner corner, int64_t height, int64_t width,
                                      int64_t channels, int64_t span) {
  return (struct winograd_patch){
      .offset = ((corner.image * height + corner.y) * width + corner.x) * channels,
      .line_step = width * channels,
      .pixel_step = channels,
      .channels = channels,
      .top = within_span(-corner.y, span),
      .bottom = within_span(height - corner.y, span),
      .left = within_span(-corner.x, span),
      .right = within_span(width - corner.x, span),
  };
}

static void transform_sources(const struct winograd_run *run, const struct block *block) {
  const struct winograd_plan *plan = run->plan;
  const struct winograd_kernels *kernels = SIMD_PICK(winograd_kernels);
  struct corner corner = block->first;
  for (int64_t first = 0; first < block->count; first += plan->group_patches) {
    float *group = block->sources + first / plan->group_patches * plan->group_step;
    int64_t count = min_i64(plan->group_patches, block->count - first);
    for (int64_t i = 0; i < count; i++, next_corner(plan, &corner)) {
      struct corner start = {corner.image, corner.y - plan->down.before,
                             corner.x - plan->across.before};
      struct winograd_patch patch = patch_at(start, plan->down.input, plan->across.input,
                                             plan->layout.sources, WINOGRAD_SPAN);
      kernels->source(group + i * plan->source_patch_step, plan->source_step, plan->source_spread,
                      run->operands->source, &patch);
    }
    /* The product works on whole half groups, and stray bits could be slow subnormal numbers. */
    int64_t filled = plan->layout.is_transformed ? 0 : round_up(count, plan->group_patches / 2);
    for (int64_t i = count; i < filled; i++) {
      kernels->source(group + i * plan->source_patch_step, plan->source_step, plan->source_spread,
                      NULL, &(struct winograd_patch){.channels = plan->layout.sources});
    }
  }
}

static void multiply_points(const struct winograd_run *run, const struct block *block,
                            int64_t column, int64_t columns) {
  const struct winograd_plan *plan = run->plan;
  const struct winograd_layout *layout = &plan->layout;
  const float *packed = run->operands->packed + column * packed_depth(layout);
  if (!layout->is_transformed) {
    struct winograd_product product = {block->sources, plan->group_step, layout->sources,
                                       block->count,   packed,           block->results};
    SIMD_PICK(winograd_kernels)->product(&product);
    return;
  }
  int64_t width = gemm_packed_size(1, columns);
  int64_t size = layout->sources * width;
  struct strip strip = {
      .segments = 1,
      .run = layout->sources,
      .panel = packed,
      .panel_stride = width,
      .columns = width,
      .row_offsets = block->row_offsets,
  };
  for (int64_t point = 0; point < WINOGRAD_POINTS; point++, strip.panel += size) {
    strip.left = block->pointers + point * plan->block_patches;
    strip.result = block->results + point * plan->result_step;
    gemm_strip(SIMD_PICK(tile_kernels), &strip, block->count, strip.panel + size, size);
  }
}

static void apply_curve(const struct winograd_output *output, const struct winograd_patch *patch) {
  int64_t offsets[WINOGRAD_RESULTS * WINOGRAD_RESULTS];
  int64_t count = 0;
  for (int64_t y = 0; y < patch->bottom; y++) {
    for (int64_t x = 0; x < patch->right; x++) {
      offsets[count++] = patch->offset + y * patch->line_step + x * patch->pixel_step;
    }
  }
  const struct activation *activation = output->activation;
  activation->curve(output->result, offsets, count, patch->channels, activation->alpha);
}

static void transform_results(const struct winograd_run *run, const struct block *block,
                              int64_t column, int64_t columns) {
  const struct winograd_plan *plan = run->plan;
  const struct winograd_kernels *kernels = SIMD_PICK(winograd_kernels);
  const struct epilogue_target *target = &run->operands->target;
  struct winograd_output output = {
      .result = target->result + column,
      .residual = target->residual == NULL ? NULL : target->residual + column,
      .bias = target->bias == NULL ? NULL : target->bias + column,
      .activation = target->activation,
  };
  struct corner corner = block->first;
  for (int64_t i = 0; i < block->count; i++, next_corner(plan, &corner)) {
    struct winograd_patch patch = patch_at(corner, plan->down.output, plan->across.output,
                                           plan->layout.results, WINOGRAD_RESULTS);
    patch.channels = columns;
    kernels->result(block->results + block->row_offsets[i], plan->result_step, &output, &patch);
    if (target->activation->curve != NULL) {
      apply_curve(&output, &patch);
    }
  }
}

static struct block block_in(const struct winograd_plan *plan, void *scratch) {
  struct block block = {
      .row_offsets = scratch,
      .pointers = scratch_at(scratch, plan->pointers_offset),
      .sources = scratch_at(scratch, plan->sources_offset),
      .results = scratch_at(scratch, plan->results_offset),
  };
  for (int64_t i = 0; i < plan->block_patches; i++) {
    block.row_offsets[i] = i * plan->result_patch_step;
  }
  for (int64_t point = 0; plan->layout.is_transformed && point < WINOGRAD_POINTS; point++) {
    const float **pointers = block.pointers + point * plan->block_patches;
    const float *first = block.sources + point * plan->source_step;
    for (int64_t i = 0, count = plan->block_patches, step = plan->source_patch_step; i < count;
         i++) {
      pointers[i] = first + i * step;
    }
  }
  return block;
}

static void winograd_task(void *context, int64_t task, int32_t worker) {
  const struct winograd_run *run = context;
  const struct winograd_plan *plan = run->plan;
  const struct winograd_layout *layout = &plan->layout;
  struct block block =
      block_in(plan, scratch_at(run->operands->scratch, worker * plan->worker_scratch));
  int64_t panels = divide_up(layout->results, layout->panel_width);
  int64_t units = plan->row_blocks * plan->column_blocks;
  int64_t end = share_start(units, plan->tasks, task + 1);
  for (int64_t unit = share_start(units, plan->tasks, task); unit < end; unit++) {
    int64_t row_block = unit % plan->row_blocks;
    int64_t column_block = unit / plan->row_blocks;
    int64_t first = row_block * plan->block_patches;
    int64_t line = first / plan->patches_across;
    block.count = min_i64(plan->block_patches, plan->patches - first);
    block.first =
        (struct corner){line / plan->patches_down, line % plan->patches_down * WINOGRAD_RESULTS,
                        first % plan->patches_across * WINOGRAD_RESULTS};
    transform_sources(run, &block);
    int64_t end_panel = share_start(panels, plan->column_blocks, column_block + 1);
    for (int64_t panel = share_start(panels, plan->column_blocks, column_block); panel < end_panel;
         panel++) {
      int64_t column = panel * layout->panel_width;
      int64_t columns = min_i64(layout->panel_width, layout->results - column);
      multiply_points(run, &block, column, columns);
      transform_results(run, &block, column, columns);
    }
  }
}

static void run(const void *opaque, const struct conv_operands *operands) {
  struct winograd_run work = {opaque, operands};
  run_tasks(operands->pool, work.plan->tasks, winograd_task, &work);
}

const struct conv_method conv_winograd = {lay_out, pack, plan, run, .overwrites_residual = true};
