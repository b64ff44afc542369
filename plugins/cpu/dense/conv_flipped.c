#include "cpu/dense/conv_training.h"

#include "cpu/dense/gemm.h"
#include "cpu/dense/machine.h"

#include <string.h>

struct flipped_layout {
  struct convolution forward;
  const void *winograd;
  /* The flipped filter follows the packed one. */
  int64_t packed_floats;
  const int64_t *result_offsets;
};

bool conv_repays_transform(const struct convolution *conv) {
  enum { FEWEST_PIXELS = 512 };
  return conv->result.batch * image_pixels(&conv->result) >= FEWEST_PIXELS;
}

static struct convolution as_forward(const struct convolution *conv) {
  struct convolution forward = *conv;
  forward.transposed = false;
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    const struct window_axis *axis = &conv->window.axes[i];
    int64_t reach = (axis->size - 1) * axis->dilation;
    forward.window.axes[i] =
        (struct window_axis){axis->output,   axis->input,          axis->size,         1,
                             axis->dilation, reach - axis->before, reach - axis->after};
  }
  return forward;
}

bool conv_flipped_pays(const struct convolution *conv) {
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    if (conv->window.axes[i].stride != 1) {
      return false;
    }
  }
  struct convolution forward = as_forward(conv);
  return conv_repays_transform(conv) && conv_winograd_pays(&forward);
}

static const void *lay_out(tfp_call *call, const struct convolution *conv, int64_t *packed_floats) {
  struct flipped_layout *layout = call_zeroed(call, sizeof *layout);
  if (layout == NULL) {
    return NULL;
  }
  layout->forward = as_forward(conv);
  layout->winograd = conv_winograd.lay_out(call, &layout->forward, &layout->packed_floats);
  layout->result_offsets = gemm_even_offsets(call, conv->group_results, conv->group_sources);
  *packed_floats = layout->packed_floats +
                   window_taps(&conv->window) * conv->group_sources * conv->group_results;
  return layout->winograd == NULL || layout->result_offsets == NULL ? NULL : layout;
}

struct flipping {
  const struct flipped_layout *layout;
  const float *filter;
  float *flipped;
};

/* Transposes one tap, a piece at a time, into the place of the opposite one. */
static void flip_tap(void *context, int64_t tap, int32_t worker) {
  (void)worker;
  enum { PIECE = 32 };
  const struct flipping *work = context;
  const struct convolution *conv = &work->layout->forward;
  int64_t sources = conv->group_sources;
  int64_t results = conv->group_results;
  float *to = work->flipped + (window_taps(&conv->window) - 1 - tap) * sources * results;
  float piece[PIECE * TILE_MAX_COLUMNS];
  for (int64_t source = 0; source < sources; source += PIECE) {
    for (int64_t result = 0; result < results; result += TILE_MAX_COLUMNS) {
      struct panel_source part = {
          work->filter + tap * sources * results + source, min_i64(PIECE, sources - source), 1,
          min_i64(TILE_MAX_COLUMNS, results - result), work->layout->result_offsets + result};
      SIMD_PICK(pack_kernels)->pack(piece, &part);
      for (int64_t i = 0; i < part.depth; i++) {
        memcpy(to + (source + i) * results + result, piece + gemm_packed_size(i, part.columns),
               (size_t)part.columns * sizeof *to);
      }
    }
  }
}

static void pack(const void *opaque, const float *filter, const float *scale, float *packed,
                 tfp_pool *pool) {
  const struct flipped_layout *layout = opaque;
  struct flipping work = {layout, filter, packed + layout->packed_floats};
  run_tasks(pool, window_taps(&layout->forward.window), flip_tap, &work);
  conv_winograd.pack(layout->winograd, work.flipped, scale, packed, pool);
}

static const void *plan(tfp_call *call, const void *opaque, const struct convolution *conv,
                        struct conv_gating gating, int64_t *scratch_bytes) {
  (void)conv;
  const struct flipped_layout *layout = opaque;
  return conv_winograd.plan(call, layout->winograd, &layout->forward, gating, scratch_bytes);
}

static void run(const void *winograd_plan, const struct conv_operands *operands) {
  conv_winograd.run(winograd_plan, operands);
}

const struct conv_method conv_flipped = {lay_out, pack, plan, run, .overwrites_residual = true};
