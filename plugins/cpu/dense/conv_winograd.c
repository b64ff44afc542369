/* A 3x3 convolution of stride 1 as 36 matrix products between transformed patches and filters. A
 * block of patches goes through all three steps while it is in the cache. */
#include "cpu/dense/conv.h"
#include "cpu/dense/gemm.h"
#include "cpu/dense/machine.h"
#include "cpu/dense/winograd.h"

enum {
  FEWEST_CHANNELS = 16,
  /* The transformed filter is four times as large, and each block has to read all of it. */
  FEWEST_PATCHES = 16,
  MOST_BLOCK_PATCHES = 48,
  /* Limits on the product of the channel counts: for each patch of the image, and where the size
   * of the image is not known. */
  CHANNEL_PAIRS_PER_PATCH = 4096,
  CHANNEL_PAIRS_FOR_ANY_IMAGE = 128 * 128
};

/* The packed filter has, for each panel of results, a matrix for each point. */
struct winograd_layout {
  int64_t sources;
  int64_t results;
  int64_t panel_width;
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
  /* In a worker's scratch: the floats from patch to patch and from point to point. */
  int64_t block_patches;
  int64_t source_patch_step;
  int64_t source_step;
  int64_t result_step;
  int64_t pointers_offset;
  int64_t sources_offset;
  int64_t results_offset;
  int64_t worker_scratch;
};

bool conv_winograd_pays(const struct convolution *conv) {
  const struct window_axis *axes = conv->window.axes;
  bool fits = !conv->transposed && conv->window.rank == 4 && conv->groups == 1 &&
              min_i64(conv->group_sources, conv->group_results) >= FEWEST_CHANNELS &&
              conv->group_sources <= GEMM_MAX_RUN;
  for (int32_t i = 1; i < WINDOW_AXES; i++) {
    fits = fits && axes[i].size == WINOGRAD_TAPS && axes[i].stride == 1 && axes[i].dilation == 1;
  }
  if (!fits) {
    return false;
  }
  double pairs = (double)conv->group_sources * (double)conv->group_results;
  if (axes[1].output == TFP_UNKNOWN_SIZE || axes[2].output == TFP_UNKNOWN_SIZE) {
    return pairs <= CHANNEL_PAIRS_FOR_ANY_IMAGE;
  }
  double patches = (double)divide_up(axes[1].output, WINOGRAD_RESULTS) *
                   (double)divide_up(axes[2].output, WINOGRAD_RESULTS);
  double pixels = (double)axes[1].output * (double)axes[2].output;
  bool is_half_full = 2 * pixels >= patches * WINOGRAD_RESULTS * WINOGRAD_RESULTS;
  return patches >= FEWEST_PATCHES && pairs <= patches * CHANNEL_PAIRS_PER_PATCH && is_half_full;
}

static const void *lay_out(tfp_call *call, const struct convolution *conv, int64_t *packed_floats) {
  struct winograd_layout *layout = call_zeroed(call, sizeof *layout);
  if (layout != NULL) {
    *layout = (struct winograd_layout){conv->group_sources, conv->group_results,
                                       gemm_panel_width(conv->group_results)};
    *packed_floats = gemm_packed_size(WINOGRAD_POINTS * layout->sources, layout->results);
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
  int64_t columns = min_i64(layout->panel_width, layout->results - column);
  int64_t width = gemm_packed_size(1, columns);
  float *packed = work->packed + column * WINOGRAD_POINTS * layout->sources;
  for (int64_t source = 0; source < layout->sources; source++) {
    SIMD_PICK(winograd_kernels)
        ->filter(packed + source * width, layout->sources * width,
                 work->filter + source * layout->results + column,
                 layout->sources * layout->results,
                 work->scale == NULL ? NULL : work->scale + column, columns);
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
  most = min_i64(MOST_BLOCK_PATCHES, max_i64(FEWEST_PATCHES, most));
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
  plan->tasks = task_count(plan->row_blocks * plan->column_blocks, useful);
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
  int64_t patches = made->block_patches;
  made->source_patch_step = round_up(made->layout.sources, CACHE_LINE_FLOATS);
  made->source_step = gemm_patch_stride(patches * made->source_patch_step);
  made->result_step = gemm_patch_stride(patches * made->layout.panel_width);
  int64_t *total = &made->worker_scratch;
  scratch_add_array(total, patches, sizeof(int64_t));
  made->pointers_offset = scratch_add_array(total, WINOGRAD_POINTS * patches, sizeof(float *));
  /* A spare point each, since the transforms step once past the last. */
  made->sources_offset = scratch_add_floats(total, (WINOGRAD_POINTS + 1) * made->source_step);
  made->results_offset = scratch_add_floats(total, (WINOGRAD_POINTS + 1) * made->result_step);
  *scratch_bytes = *total * (made->tasks == 1 ? 1 : call->threads);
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
  for (int64_t i = 0; i < block->count; i++, next_corner(plan, &corner)) {
    struct corner start = {corner.image, corner.y - plan->down.before,
                           corner.x - plan->across.before};
    struct winograd_patch patch =
        patch_at(start, plan->down.input, plan->across.input, plan->layout.sources, WINOGRAD_SPAN);
    kernels->source(block->sources + i * plan->source_patch_step, plan->source_step,
                    run->operands->source, &patch);
  }
}

static void multiply_points(const struct winograd_run *run, const struct block *block,
                            int64_t column, int64_t columns) {
  const struct winograd_plan *plan = run->plan;
  const struct winograd_layout *layout = &plan->layout;
  int64_t width = gemm_packed_size(1, columns);
  int64_t size = layout->sources * width;
  struct strip strip = {
      .segments = 1,
      .run = layout->sources,
      .panel = run->operands->packed + column * WINOGRAD_POINTS * layout->sources,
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
    block.row_offsets[i] = i * plan->layout.panel_width;
    for (int64_t point = 0; point < WINOGRAD_POINTS; point++) {
      block.pointers[point * plan->block_patches + i] =
          block.sources + point * plan->source_step + i * plan->source_patch_step;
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
    int64_t first = share_start(plan->patches, plan->row_blocks, row_block);
    int64_t line = first / plan->patches_across;
    block.count = share_start(plan->patches, plan->row_blocks, row_block + 1) - first;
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
