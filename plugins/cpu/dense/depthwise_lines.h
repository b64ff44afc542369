/* The microkernels of the float32 depthwise convolution. */
#ifndef PLUGINS_CPU_DENSE_DEPTHWISE_LINES_H
#define PLUGINS_CPU_DENSE_DEPTHWISE_LINES_H

#include "cpu/dense/activation.h"
#include "sdk/window.h"

/* One line of the result. */
struct depthwise_line {
  const struct window_axis *across;
  int64_t channels;
  /* The source's line under the first row of taps that is not in the padding, the floats from it
   * to the next, and the number of such rows. */
  const float *source;
  int64_t source_step;
  int64_t tap_rows;
  /* Where the lines are kept in a ring, the rows from this one on lie `ring_size` floats back. */
  int64_t wrapped_row;
  int64_t ring_size;
  /* That first row's weights. Each vector of channels has a vector for every tap, and the next
   * one's are `weights_step` floats on. */
  const float *weights;
  int64_t weights_step;
  const float *bias;     /* or NULL */
  const float *residual; /* or NULL */
  float *result;
  const struct activation *activation;
};

typedef void (*depthwise_kernel)(const struct depthwise_line *line);

struct depthwise_kernels {
  int64_t lanes;
  depthwise_kernel (*choose)(const struct window_axis *across);
};
SIMD_DECLARE(struct depthwise_kernels, depthwise_kernels);

#endif
