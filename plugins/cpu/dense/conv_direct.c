/* A convolution as one pass of the GEMM. */
#include "cpu/dense/conv_pass.h"

#include <string.h>

struct direct_layout {
  struct gemm_matrix matrix;
  int64_t groups;
  const int64_t *group_offsets;
};

static const void *lay_out(tfp_call *call, const struct convolution *conv, int64_t *packed_floats) {
  struct direct_layout *layout = call_zeroed(call, sizeof *layout);
  if (layout == NULL) {
    return NULL;
  }
  static const int64_t start = 0;
  const struct window_axis *last = &conv->window.axes[2];
  layout->matrix = (struct gemm_matrix){
      .segments = 1,
      .segment_offsets = &start,
      .run = window_taps(&conv->window) * conv->group_sources,
      .run_stride = conv->groups * conv->group_results,
      .columns = conv->group_results,
      .column_offsets = gemm_even_offsets(call, conv->group_results, 1),
      .format = conv_pass_format(conv, window_taps(&conv->window), last->size, last->dilation),
  };
  layout->groups = conv->groups;
  layout->group_offsets = gemm_even_offsets(call, conv->groups, conv->group_results);
  *packed_floats = conv->groups *
                   gemm_format_size(layout->matrix.format, layout->matrix.run, conv->group_results);
  return layout->matrix.column_offsets == NULL || layout->group_offsets == NULL ? NULL : layout;
}

static void pack(const void *opaque, const float *filter, const float *scale, float *packed,
                 tfp_pool *pool) {
  const struct direct_layout *layout = opaque;
  struct gemm_packing packing = {
      .matrix = &layout->matrix,
      .count = layout->groups,
      .offsets = layout->group_offsets,
      .data = filter,
      .scale = scale,
      .scale_stride = layout->matrix.columns,
      .packed = packed,
  };
  gemm_pack(&packing, pool);
}

static const void *plan(tfp_call *call, const void *layout, const struct convolution *conv,
                        struct conv_gating gating, int64_t *scratch_bytes) {
  struct conv_pass *pass = call_zeroed(call, sizeof *pass);
  if (pass == NULL) {
    return NULL;
  }
  pass->format = ((const struct direct_layout *)layout)->matrix.format;
  memcpy(pass->axes, conv->window.axes, sizeof pass->axes);
  int64_t step = conv->result.channels;
  for (int32_t i = WINDOW_AXES - 1; i >= 0; i--) {
    pass->steps[i] = step;
    step *= conv->result.extent[i];
  }
  *scratch_bytes = conv_pass_plan(pass, conv, gating, call->threads);
  return pass;
}

static void run(const void *pass, const struct conv_operands *operands) {
  conv_pass_run(pass, operands, operands->packed);
}

const struct conv_method conv_direct = {
    lay_out, pack, plan, run, .overwrites_residual = true, .reads_parts = conv_pass_reads_parts};
