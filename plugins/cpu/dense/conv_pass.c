#include "cpu/dense/conv_pass.h"

#include <string.h>

/* Below this many channels, a segment for each tap would be too short to run well. */
enum { FEW_CHANNELS = 48 };

/* What the padding reads. Never written, but not const, which would put it in the file. */
static _Alignas(64) float zeros[GEMM_MAX_RUN];

static bool is_pointwise(const struct window_axis *axis) {
  return axis->size == 1 && axis->stride == 1 && axis->before == 0 && axis->input == axis->output;
}

/* Makes the last axis as long as it can be, since rows are handled a line at a time. */
static void lengthen_lines(struct conv_pass *pass) {
  struct window_axis *axes = pass->axes;
  for (int32_t round = 1; round < WINDOW_AXES && is_pointwise(&axes[2]); round++) {
    if (axes[2].input == 1) {
      axes[2] = axes[1];
      pass->steps[2] = pass->steps[1];
    } else if (is_pointwise(&axes[1]) && pass->steps[1] == pass->steps[2] * axes[2].output) {
      axes[2].input *= axes[1].input;
      axes[2].output = axes[2].input;
    } else {
      return;
    }
    axes[1] = axes[0];
    pass->steps[1] = pass->steps[0];
    axes[0] = (struct window_axis){1, 1, 1, 1, 1};
  }
}

static int64_t taps_to_join(const struct convolution *conv, int64_t across, int64_t dilation) {
  return conv->groups == 1 && dilation == 1 && conv->group_sources < FEW_CHANNELS ? across : 1;
}

enum gemm_format conv_pass_format(const struct convolution *conv, int64_t taps, int64_t across,
                                  int64_t dilation) {
  int64_t sources = conv->group_sources;
  return gemm_choose_format(taps * sources, taps_to_join(conv, across, dilation) * sources, sources,
                            conv->group_results);
}

double conv_direct_cost(const struct convolution *conv) {
  const struct window_axis *last = &conv->window.axes[2];
  int64_t taps = window_taps(&conv->window);
  return gemm_row_cost(
      conv_pass_format(conv, taps, last->size, last->dilation), taps * conv->group_sources,
      taps_to_join(conv, last->size, last->dilation) * conv->group_sources, conv->group_results);
}

int64_t conv_pass_plan(struct conv_pass *pass, const struct convolution *conv,
                       struct conv_gating gating, int32_t threads) {
  lengthen_lines(pass);
  const struct window_axis *axes = pass->axes;
  int64_t channels = conv->source.channels;
  int64_t taps = axes[0].size * axes[1].size * axes[2].size;
  pass->source_channels = channels;
  pass->group_sources = conv->group_sources;
  pass->source_image_step = gating.source_batch == 1 ? 0 : image_pixels(&conv->source) * channels;
  pass->result_image_step = image_pixels(&conv->result) * conv->result.channels;
  pass->gate_step = gating.gate_batch == 1 ? 0 : channels;
  pass->joined_taps = taps > 0 ? taps_to_join(conv, axes[2].size, axes[2].dilation) : 1;
  pass->packed_size =
      gemm_format_size(pass->format, taps * conv->group_sources, conv->group_results);
  struct gemm_shape shape = {
      .batches = conv->groups,
      .rows = conv->result.batch * axes[0].output * axes[1].output * axes[2].output,
      .columns = conv->group_results,
      .segments = taps / pass->joined_taps,
      .run = conv->group_sources * pass->joined_taps,
      .needs_patch = pass->joined_taps > 1 || gating.gate_batch != 0 || gating.has_parts,
      .format = pass->format,
  };
  return gemm_plan(&pass->gemm, &shape, threads);
}

struct pass_run {
  const struct conv_pass *pass;
  const struct conv_operands *operands;
  const float *packed;
};

/* Goes through a block's rows, one stretch of a line of the result at a time. */
struct stretch {
  int64_t image;
  int64_t at[WINDOW_AXES];
  int64_t row; /* within the block */
  int64_t count;
};

static struct stretch first_stretch(const struct conv_pass *pass, const struct gemm_block *block) {
  struct stretch stretch = {.image = block->first_row};
  for (int32_t i = WINDOW_AXES - 1; i >= 0; i--) {
    stretch.at[i] = stretch.image % pass->axes[i].output;
    stretch.image /= pass->axes[i].output;
  }
  stretch.count = min_i64(block->rows, pass->axes[2].output - stretch.at[2]);
  return stretch;
}

static inline void next_stretch(const struct conv_pass *pass, const struct gemm_block *block,
                                struct stretch *stretch) {
  stretch->row += stretch->count;
  stretch->count = min_i64(block->rows - stretch->row, pass->axes[2].output);
  stretch->at[2] = 0;
  if (++stretch->at[1] == pass->axes[1].output) {
    stretch->at[1] = 0;
    if (++stretch->at[0] == pass->axes[0].output) {
      stretch->at[0] = 0;
      stretch->image++;
    }
  }
}

static void locate(const void *context, struct gemm_block *block) {
  const struct pass_run *run = context;
  const struct conv_pass *pass = run->pass;
  int64_t first_column = block->batch * pass->gemm.shape.columns;
  const float *bias = run->operands->target.bias;
  block->bias = bias == NULL ? NULL : bias + first_column;
  block->right = run->packed + block->batch * pass->packed_size;
  int64_t step = pass->steps[2];
  for (struct stretch s = first_stretch(pass, block); s.count > 0; next_stretch(pass, block, &s)) {
    int64_t offset = pass->origin + first_column + s.image * pass->result_image_step +
                     s.at[0] * pass->steps[0] + s.at[1] * pass->steps[1] + s.at[2] * step;
    for (int64_t i = 0; i < s.count; i++) {
      block->row_offsets[s.row + i] = offset + i * step;
    }
  }
}

/* One segment of a pixel at the edge, whose first tap is at `x` of the source's line. */
static const float *edge_piece(const struct conv_pass *pass, const struct gemm_block *block,
                               const float *line, int64_t x, int64_t piece) {
  int64_t start = x * pass->source_channels + block->first;
  int64_t from = max_i64(start, 0);
  int64_t to = min_i64(start + block->run, pass->axes[2].input * pass->source_channels);
  if (pass->joined_taps == 1 || from >= to) {
    return zeros;
  }
  float *patch = block->patch + piece * gemm_patch_stride(block->run);
  memset(patch, 0, (size_t)block->run * sizeof *patch);
  memcpy(patch + (from - start), line + from, (size_t)(to - from) * sizeof *patch);
  return patch;
}

/* `piece` is the stretch's first entry in the block's table, and `x` where its segment starts. */
static inline void gather_line(const struct conv_pass *pass, const struct gemm_block *block,
                               const float *line, int64_t x, int64_t piece, int64_t count) {
  const float **left = block->left + piece;
  int64_t stride = pass->axes[2].stride;
  int64_t last_inside = pass->axes[2].input - pass->joined_taps;
  int64_t first = 0;
  for (; first < count && x + first * stride < 0; first++) {
    left[first] = edge_piece(pass, block, line, x + first * stride, piece + first);
  }
  for (; count > first && x + (count - 1) * stride > last_inside; count--) {
    left[count - 1] = edge_piece(pass, block, line, x + (count - 1) * stride, piece + count - 1);
  }
  int64_t offset = x * pass->source_channels + block->first;
  int64_t step = stride * pass->source_channels;
  for (int64_t i = first; i < count; i++) {
    left[i] = line + (offset + i * step);
  }
}

static void apply_gate(const struct pass_run *run, const struct gemm_block *block) {
  const struct conv_pass *pass = run->pass;
  const struct pack_kernels *kernels = SIMD_PICK(pack_kernels);
  const float *gates = run->operands->gate + block->batch * pass->group_sources + block->first;
  for (struct stretch s = first_stretch(pass, block); s.count > 0; next_stretch(pass, block, &s)) {
    for (int64_t row = s.row; row < s.row + s.count; row++) {
      float *patch = block->patch + row * gemm_patch_stride(block->run);
      kernels->multiply(patch, block->left[row], gates + s.image * pass->gate_step, block->run);
      block->left[row] = patch;
    }
  }
}

static void gather(const void *context, const struct gemm_block *block) {
  const struct pass_run *run = context;
  const struct conv_pass *pass = run->pass;
  const struct window_axis *axes = pass->axes;
  const struct stretch first = first_stretch(pass, block);
  int64_t line_step = axes[2].input * pass->source_channels;
  for (int64_t segment = 0; segment < block->segments; segment++) {
    int64_t tap = (block->first_segment + segment) * pass->joined_taps;
    int64_t tap_x = tap % axes[2].size;
    int64_t tap_y = tap / axes[2].size % axes[1].size;
    int64_t tap_z = tap / axes[2].size / axes[1].size;
    for (struct stretch s = first; s.count > 0; next_stretch(pass, block, &s)) {
      int64_t z = window_source(&axes[0], s.at[0], tap_z);
      int64_t y = window_source(&axes[1], s.at[1], tap_y);
      int64_t piece = segment * block->rows + s.row;
      if (!window_inside(&axes[0], z) || !window_inside(&axes[1], y) || line_step == 0) {
        for (int64_t i = 0; i < s.count; i++) {
          block->left[piece + i] = zeros;
        }
        continue;
      }
      const float *line = run->operands->source + s.image * pass->source_image_step +
                          (z * axes[1].input + y) * line_step + block->batch * pass->group_sources;
      gather_line(pass, block, line, window_source(&axes[2], s.at[2], tap_x), piece, s.count);
    }
  }
  if (run->operands->gate != NULL) {
    apply_gate(run, block);
  }
}

bool conv_pass_reads_parts(const struct convolution *conv, const struct conv_parts *parts) {
  (void)parts;
  const struct window_axis *axes = conv->window.axes;
  return conv->groups == 1 && is_pointwise(&axes[0]) && is_pointwise(&axes[1]) &&
         is_pointwise(&axes[2]);
}

static void gather_parts(const void *context, const struct gemm_block *block) {
  const struct pass_run *run = context;
  int64_t stride = gemm_patch_stride(block->run);
  struct parts_region region = {block->first_row, block->rows, block->first, block->run};
  conv_parts_copy(run->operands->parts, region, block->patch, stride);
  for (int64_t row = 0; row < block->rows; row++) {
    block->left[row] = block->patch + row * stride;
  }
}

void conv_pass_run(const struct conv_pass *pass, const struct conv_operands *operands,
                   const float *packed) {
  struct pass_run run = {pass, operands, packed};
  struct gemm_job job = {
      .context = &run,
      .locate = locate,
      .gather = operands->parts == NULL ? gather : gather_parts,
      .result = operands->target.result,
      .residual = operands->target.residual,
      .activation = operands->target.activation,
      .scratch = operands->scratch,
  };
  gemm_run(&pass->gemm, &job, operands->pool);
}
