/* One sweep of a window over the source, as a GEMM: a row for each pixel that it yields, a batch
 * for each group, and a segment for each tap. No copy of the source is made. */
#ifndef PLUGINS_CPU_DENSE_CONV_PASS_H
#define PLUGINS_CPU_DENSE_CONV_PASS_H

#include "cpu/dense/conv.h"
#include "cpu/dense/gemm.h"

struct conv_pass {
  /* The caller sets these. `before` may be negative, and a size 0. */
  struct window_axis axes[WINDOW_AXES];
  /* Where the first pixel goes in the result, and the steps along each axis, in floats. */
  int64_t origin;
  int64_t steps[WINDOW_AXES];
  enum gemm_format format;

  int64_t source_channels;
  int64_t group_sources;
  int64_t source_image_step;
  int64_t result_image_step;
  int64_t gate_step;
  /* Taps along the last axis that make one segment, since their channels lie side by side. */
  int64_t joined_taps;
  int64_t packed_size;
  struct gemm gemm;
};

/* For a pass with so many taps, of which `across` lie along the last axis, `dilation` apart. */
enum gemm_format conv_pass_format(const struct convolution *conv, int64_t taps, int64_t across,
                                  int64_t dilation);
/* Of one pixel, as for gemm_row_cost. */
double conv_direct_cost(const struct convolution *conv);

bool conv_pass_reads_parts(const struct convolution *conv, const struct conv_parts *parts);

/* Fills in the rest, for at least one pixel. Returns the bytes of scratch that it needs. */
int64_t conv_pass_plan(struct conv_pass *pass, const struct convolution *conv,
                       struct conv_gating gating, int32_t threads);
/* `packed` holds a matrix for each group, whose depth is the taps, then the group's channels. */
void conv_pass_run(const struct conv_pass *pass, const struct conv_operands *operands,
                   const float *packed);

#endif
