/* A convolution as a matrix product for each point of Winograd's transform. A block of patches goes
 * through all three steps while it is in the cache. */
#include "cpu/dense/gemm.h"
#include "cpu/dense/machine.h"
#include "cpu/dense/winograd_filter.h"

/* Each block reads the whole filter. */
enum { FEWEST_BLOCK_PATCHES = 16, MOST_BLOCK_PATCHES = 48 };

/* One axis of the source or of the result. */
struct extent {
  int64_t size;
  int64_t step; /* in floats */
  int32_t span; /* the pixels of a patch */
  int64_t dilation;
};

struct side {
  struct extent axes[WINDOW_AXES];
  int64_t image_step;
  int64_t channels;
};

struct winograd_plan {
  struct winograd_layout layout;
  struct window_axis axes[WINDOW_AXES];
  struct side source;
  struct side result;
  int64_t patches_along[WINDOW_AXES];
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

static void choose_blocks(struct winograd_plan *plan, int32_t threads) {
  const struct winograd_layout *layout = &plan->layout;
  int64_t per_patch = layout->points * (layout->sources + layout->panel_width);
  int64_t most = machine_caches().second * 3 / 4 / per_patch;
  most = min_i64(MOST_BLOCK_PATCHES, max_i64(FEWEST_BLOCK_PATCHES, most));
  double operations = (double)plan->patches * (double)layout->points * (double)layout->sources *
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
    plan->group_step = plan->layout.points * plan->source_step;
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
  plan->pointers_offset = scratch_add_array(total, plan->layout.points * patches, sizeof(float *));
  plan->sources_offset =
      scratch_add_floats(total, patches / plan->group_patches * plan->group_step);
  /* A spare point, since the transforms step once past the last. */
  plan->results_offset =
      scratch_add_floats(total, (plan->layout.points + 1) * gemm_patch_stride(patches * width));
}

static struct side side_of(const struct winograd_plan *plan, const struct image *image,
                           int32_t span) {
  struct side side = {.image_step = image_pixels(image) * image->channels, image->channels};
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    int32_t axis = plan->layout.order[i];
    side.axes[i] =
        (struct extent){image->extent[axis], image->channels,
                        winograd_spans(&plan->layout, i) ? span : 1, plan->axes[i].dilation};
    while (++axis < WINDOW_AXES) {
      side.axes[i].step *= image->extent[axis];
    }
  }
  return side;
}

static const void *plan(tfp_call *call, const void *layout, const struct convolution *conv,
                        struct conv_gating gating, int64_t *scratch_bytes) {
  (void)gating;
  struct winograd_plan *made = call_zeroed(call, sizeof *made);
  if (made == NULL) {
    return NULL;
  }
  made->layout = *(const struct winograd_layout *)layout;
  made->patches = conv->result.batch;
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    made->axes[i] = conv->window.axes[made->layout.order[i]];
    made->patches_along[i] =
        winograd_patches_along(&made->axes[i], winograd_spans(&made->layout, i));
    made->patches *= made->patches_along[i];
  }
  made->source = side_of(made, &conv->source, WINOGRAD_SPAN);
  made->result = side_of(made, &conv->result, WINOGRAD_RESULTS);
  choose_blocks(made, call->threads);
  lay_out_scratch(made);
  *scratch_bytes = made->worker_scratch * (made->tasks == 1 ? 1 : call->threads);
  return made;
}

struct winograd_run {
  const struct winograd_plan *plan;
  const struct conv_operands *operands;
};

/* The first result of a patch. `phases` count the patches before it that interleave with it. */
struct corner {
  int64_t image;
  int64_t at[WINDOW_AXES];
  int64_t phases[WINDOW_AXES];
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

static struct corner corner_of(const struct winograd_plan *plan, int64_t patch) {
  struct corner corner = {0};
  for (int32_t i = WINDOW_AXES - 1; i >= 0; i--) {
    const struct extent *axis = &plan->result.axes[i];
    int64_t along = patch % plan->patches_along[i];
    patch /= plan->patches_along[i];
    corner.phases[i] = along % axis->dilation;
    corner.at[i] = (along - corner.phases[i]) * axis->span + corner.phases[i];
  }
  corner.image = patch;
  return corner;
}

static inline void next_corner(const struct winograd_plan *plan, struct corner *corner) {
  for (int32_t i = WINDOW_AXES - 1; i >= 0; i--) {
    const struct extent *axis = &plan->result.axes[i];
    corner->at[i]++;
    if (++corner->phases[i] == axis->dilation) {
      corner->phases[i] = 0;
      corner->at[i] += (axis->span - 1) * axis->dilation;
    }
    if (corner->at[i] < axis->size) {
      return;
    }
    corner->at[i] = 0;
    corner->phases[i] = 0;
  }
  corner->image++;
}

/* How many of a patch's pixels are less than `distance` from its first. */
static inline int32_t pixels_within(const struct extent *axis, int64_t distance) {
  if (distance <= 0 || distance > (axis->span - 1) * axis->dilation) {
    return distance <= 0 ? 0 : axis->span;
  }
  return (int32_t)divide_up(distance, axis->dilation);
}

static inline struct winograd_patch patch_at(const struct side *side, int64_t image,
                                             const int64_t at[WINDOW_AXES]) {
  const struct extent *axes = side->axes;
  bool has_plane = at[DEEP] >= 0 && at[DEEP] < axes[DEEP].size;
  return (struct winograd_patch){
      .offset = image * side->image_step + at[DEEP] * axes[DEEP].step + at[DOWN] * axes[DOWN].step +
                at[ACROSS] * axes[ACROSS].step,
      .line_step = axes[DOWN].step * axes[DOWN].dilation,
      .pixel_step = axes[ACROSS].step * axes[ACROSS].dilation,
      .channels = side->channels,
      .top = pixels_within(&axes[DOWN], -at[DOWN]),
      .bottom = has_plane ? pixels_within(&axes[DOWN], axes[DOWN].size - at[DOWN]) : 0,
      .left = pixels_within(&axes[ACROSS], -at[ACROSS]),
      .right = pixels_within(&axes[ACROSS], axes[ACROSS].size - at[ACROSS]),
  };
}

/* Some of the source's channels, as an image of their own. */
struct source_part {
  const float *data;
  struct side side;
};

/* `reach` is from a corner, with the stride applied, to the piece's first pixel. */
static void transform_part(const struct winograd_plan *plan, const struct block *block,
                           const struct source_part *part, const int64_t reach[WINDOW_AXES],
                           float *group) {
  const struct winograd_transforms *form = &SIMD_PICK(winograd_kernels)->forms[plan->layout.form];
  struct corner corner = block->first;
  for (int64_t first = 0; first < block->count; first += plan->group_patches) {
    int64_t count = min_i64(plan->group_patches, block->count - first);
    for (int64_t i = 0; i < count; i++, next_corner(plan, &corner)) {
      const int64_t at[] = {corner.at[DEEP] * plan->axes[DEEP].stride + reach[DEEP],
                            corner.at[DOWN] * plan->axes[DOWN].stride + reach[DOWN],
                            corner.at[ACROSS] + reach[ACROSS]};
      struct winograd_patch patch = patch_at(&part->side, corner.image, at);
      form->source(group + i * plan->source_patch_step, plan->source_step, plan->source_spread,
                   part->data, &patch);
    }
    /* The product works on whole half groups, and stray bits could be slow subnormal numbers. */
    int64_t filled = plan->layout.is_transformed ? 0 : round_up(count, plan->group_patches / 2);
    for (int64_t i = count; i < filled; i++) {
      form->source(group + i * plan->source_patch_step, plan->source_step, plan->source_spread,
                   NULL, &(struct winograd_patch){.channels = part->side.channels});
    }
    group += plan->group_step;
  }
}

static struct side with_channels(struct side side, int64_t channels) {
  side.image_step = side.image_step / side.channels * channels;
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    side.axes[i].step = side.axes[i].step / side.channels * channels;
  }
  side.channels = channels;
  return side;
}

static void transform_piece(const struct winograd_run *run, const struct block *block,
                            const int64_t reach[WINDOW_AXES], float *group) {
  const struct winograd_plan *plan = run->plan;
  const struct conv_parts *parts = run->operands->parts;
  if (parts == NULL) {
    transform_part(plan, block, &(struct source_part){run->operands->source, plan->source}, reach,
                   group);
    return;
  }
  for (int32_t i = 0; i < parts->count; i++) {
    struct source_part part = {parts->data[i], with_channels(plan->source, parts->channels[i])};
    transform_part(plan, block, &part, reach, group);
    group += parts->channels[i] * plan->source_spread;
  }
}

/* Each part has to start a vector. */
static bool reads_parts(const struct convolution *conv, const struct conv_parts *parts) {
  (void)conv;
  for (int32_t i = 0; i + 1 < parts->count; i++) {
    if (parts->channels[i] % SIMD_PICK(tile_kernels)->lanes != 0) {
      return false;
    }
  }
  return !parts->is_adjusted;
}

static void transform_sources(const struct winograd_run *run, const struct block *block) {
  const struct winograd_plan *plan = run->plan;
  const struct winograd_layout *layout = &plan->layout;
  for (int64_t source = 0; source < layout->sources; source += layout->piece_sources) {
    int64_t piece = source / layout->piece_sources;
    int64_t reach[WINDOW_AXES];
    for (int32_t i = WINDOW_AXES - 1; i >= 0; i--) {
      int64_t tap = piece % layout->pieces[i] * (winograd_spans(layout, i) ? WINOGRAD_TAPS : 1);
      reach[i] = window_source(&plan->axes[i], 0, tap);
      piece /= layout->pieces[i];
    }
    transform_piece(run, block, reach, block->sources + source * plan->source_spread);
  }
}

static void multiply_points(const struct winograd_run *run, const struct block *block,
                            int64_t column, int64_t columns) {
  const struct winograd_plan *plan = run->plan;
  const struct winograd_layout *layout = &plan->layout;
  const float *packed = run->operands->packed + column * winograd_packed_depth(layout);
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
  for (int64_t point = 0; point < layout->points; point++, strip.panel += size) {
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
  const struct winograd_transforms *form = &SIMD_PICK(winograd_kernels)->forms[plan->layout.form];
  const struct epilogue_target *target = &run->operands->target;
  struct winograd_output output = {
      .result = target->result + column,
      .residual = target->residual == NULL ? NULL : target->residual + column,
      .bias = target->bias == NULL ? NULL : target->bias + column,
      .activation = target->activation,
  };
  struct corner corner = block->first;
  for (int64_t i = 0; i < block->count; i++, next_corner(plan, &corner)) {
    struct winograd_patch patch = patch_at(&plan->result, corner.image, corner.at);
    patch.channels = columns;
    form->result(block->results + block->row_offsets[i], plan->result_step, &output, &patch);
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
  for (int64_t point = 0; plan->layout.is_transformed && point < plan->layout.points; point++) {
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
    block.count = min_i64(plan->block_patches, plan->patches - first);
    block.first = corner_of(plan, first);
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

const struct conv_method conv_winograd = {
    winograd_lay_out,          winograd_pack, plan, run, .overwrites_residual = true,
    .reads_parts = reads_parts};
