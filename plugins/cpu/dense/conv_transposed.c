/* A transposed convolution as several ordinary ones. Pixels of the result that lie a stride apart
 * use the same taps, so each such phase is a convolution of stride 1 with a part of the filter,
 * reversed. No product with an inserted zero is ever computed. */
#include "cpu/dense/conv_pass.h"

struct phase {
  /* Along each axis, the phase's taps are `count`, from `last` backwards. */
  int64_t last[WINDOW_AXES];
  int64_t count[WINDOW_AXES];
  struct gemm_matrix matrix;
  int64_t packed_offset;
};

struct transposed_layout {
  int64_t groups;
  const int64_t *group_offsets;
  /* Along each axis, the distance between the taps of a phase, and the number of phases. */
  int64_t tap_steps[WINDOW_AXES];
  int64_t phases_along[WINDOW_AXES];
  int64_t phase_count;
  struct phase *phases;
};

struct phase_pass {
  struct conv_pass pass;
  int64_t packed_offset;
};

struct transposed_plan {
  int64_t count;
  struct phase_pass passes[];
};

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
  return b == 0 ? a : greatest_common_divisor(b, a % b);
}

/* Fills `offsets` with where each of the phase's taps starts in the filter. */
static void lay_out_phase(const struct transposed_layout *layout, const struct convolution *conv,
                          int64_t index, int64_t *offsets) {
  struct phase *phase = &layout->phases[index];
  const struct window_axis *axes = conv->window.axes;
  int64_t sources = conv->groups * conv->group_sources;
  phase->matrix.segments = 1;
  for (int32_t i = WINDOW_AXES - 1; i >= 0; i--) {
    int64_t first = index % layout->phases_along[i];
    index /= layout->phases_along[i];
    phase->count[i] = divide_up(axes[i].size - first, layout->tap_steps[i]);
    phase->last[i] = first + (phase->count[i] - 1) * layout->tap_steps[i];
    phase->matrix.segments *= phase->count[i];
  }
  for (int64_t segment = 0; segment < phase->matrix.segments; segment++) {
    int64_t rest = segment;
    int64_t stride = conv->group_results * sources;
    offsets[segment] = 0;
    for (int32_t i = WINDOW_AXES - 1; i >= 0; i--) {
      offsets[segment] += (phase->last[i] - rest % phase->count[i] * layout->tap_steps[i]) * stride;
      rest /= phase->count[i];
      stride *= axes[i].size;
    }
  }
  phase->matrix.segment_offsets = offsets;
  phase->matrix.run = conv->group_sources;
  phase->matrix.run_stride = 1;
  phase->matrix.columns = conv->group_results;
  phase->matrix.format = conv_pass_format(conv, phase->matrix.segments, phase->count[2],
                                          layout->tap_steps[2] * axes[2].dilation / axes[2].stride);
}

static const void *lay_out(tfp_call *call, const struct convolution *conv, int64_t *packed_floats) {
  struct transposed_layout *layout = call_zeroed(call, sizeof *layout);
  *packed_floats = 0;
  if (layout == NULL || conv->group_sources == 0) {
    return layout;
  }
  layout->phase_count = 1;
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    const struct window_axis *axis = &conv->window.axes[i];
    layout->tap_steps[i] = axis->stride / greatest_common_divisor(axis->stride, axis->dilation);
    layout->phases_along[i] = min_i64(axis->size, layout->tap_steps[i]);
    layout->phase_count *= layout->phases_along[i];
  }
  layout->groups = conv->groups;
  layout->group_offsets = gemm_even_offsets(call, conv->groups, conv->group_sources);
  layout->phases = call_zeroed(call, (uint64_t)layout->phase_count * sizeof *layout->phases);
  int64_t *offsets = call_zeroed(call, (uint64_t)window_taps(&conv->window) * sizeof *offsets);
  const int64_t *column_offsets =
      gemm_even_offsets(call, conv->group_results, conv->groups * conv->group_sources);
  if (layout->group_offsets == NULL || layout->phases == NULL || offsets == NULL ||
      column_offsets == NULL) {
    return NULL;
  }
  for (int64_t i = 0; i < layout->phase_count; i++) {
    struct phase *phase = &layout->phases[i];
    lay_out_phase(layout, conv, i, offsets);
    offsets += phase->matrix.segments;
    phase->matrix.column_offsets = column_offsets;
    phase->packed_offset = *packed_floats;
    *packed_floats += conv->groups * gemm_format_size(phase->matrix.format,
                                                      phase->matrix.segments * conv->group_sources,
                                                      conv->group_results);
  }
  return layout;
}

static void pack(const void *opaque, const float *filter, const float *scale, float *packed,
                 tfp_pool *pool) {
  const struct transposed_layout *layout = opaque;
  for (int64_t i = 0; i < layout->phase_count; i++) {
    const struct phase *phase = &layout->phases[i];
    struct gemm_packing packing = {
        .matrix = &phase->matrix,
        .count = layout->groups,
        .offsets = layout->group_offsets,
        .data = filter,
        .scale = scale,
        .scale_stride = phase->matrix.columns,
        .packed = packed + phase->packed_offset,
    };
    gemm_pack(&packing, pool);
  }
}

/* Sets the pass's geometry. With no phase, it has no taps and covers the whole result. False if it
 * has no pixels. */
static bool place_pass(const struct transposed_layout *layout, const struct phase *phase,
                       const struct convolution *conv, struct conv_pass *pass) {
  int64_t step = conv->result.channels;
  *pass = (struct conv_pass){.format = phase == NULL ? GEMM_PANELS : phase->matrix.format};
  for (int32_t i = WINDOW_AXES - 1; i >= 0; i--) {
    const struct window_axis *axis = &conv->window.axes[i];
    pass->axes[i] = (struct window_axis){axis->output, axis->input, 0, 1, 1};
    pass->steps[i] = step;
    if (phase != NULL) {
      int64_t reach = phase->last[i] * axis->dilation - axis->before;
      int64_t first = (reach % axis->stride + axis->stride) % axis->stride;
      if (first >= axis->input) {
        return false;
      }
      pass->axes[i].output = divide_up(axis->input - first, axis->stride);
      pass->axes[i].size = phase->count[i];
      pass->axes[i].dilation = layout->tap_steps[i] * axis->dilation / axis->stride;
      pass->axes[i].before = (reach - first) / axis->stride;
      pass->steps[i] *= min_i64(axis->stride, axis->input);
      pass->origin += first * step;
    }
    step *= axis->input;
  }
  return true;
}

static const void *plan(tfp_call *call, const void *opaque, const struct convolution *conv,
                        struct conv_gating gating, int64_t *scratch_bytes) {
  const struct transposed_layout *layout = opaque;
  struct transposed_plan *passes = call_zeroed(
      call, sizeof *passes + (uint64_t)(layout->phase_count + 1) * sizeof(struct phase_pass));
  if (passes == NULL) {
    return NULL;
  }
  /* Pixels that no tap reaches still get the epilogue, from a first pass over them all. */
  bool has_gaps = false;
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    has_gaps |= layout->phases_along[i] < conv->window.axes[i].stride;
  }
  for (int64_t i = has_gaps ? -1 : 0; i < layout->phase_count; i++) {
    const struct phase *phase = i < 0 ? NULL : &layout->phases[i];
    struct phase_pass *next = &passes->passes[passes->count];
    if (place_pass(layout, phase, conv, &next->pass)) {
      next->packed_offset = phase == NULL ? 0 : phase->packed_offset;
      int64_t bytes = conv_pass_plan(&next->pass, conv, gating, call->threads);
      *scratch_bytes = max_i64(*scratch_bytes, bytes);
      passes->count++;
    }
  }
  return passes;
}

static void run(const void *opaque, const struct conv_operands *operands) {
  const struct transposed_plan *passes = opaque;
  for (int64_t i = 0; i < passes->count; i++) {
    const struct phase_pass *phase = &passes->passes[i];
    conv_pass_run(&phase->pass, operands, operands->packed + phase->packed_offset);
  }
}

const struct conv_method conv_transposed = {lay_out, pack, plan, run};
