/* The depthwise convolution, one line of its result at a time. */
#ifndef PLUGINS_CPU_DENSE_CONV_DEPTHWISE_H
#define PLUGINS_CPU_DENSE_CONV_DEPTHWISE_H

#include "cpu/dense/conv.h"
#include "cpu/dense/depthwise_lines.h"

struct depthwise_sweep {
  struct window_axis down;
  struct window_axis across;
  int64_t channels;
  depthwise_kernel kernel;
};
struct depthwise_sweep depthwise_sweep_of(const struct convolution *conv);

/* The source's line i is the (i % count)-th of `lines`. */
struct line_ring {
  const float *lines;
  int64_t count;
};

/* Computes line `y`, to which the target's result and residual point. */
void depthwise_run_line(const struct depthwise_sweep *sweep, const float *packed,
                        struct line_ring source, int64_t y, const struct epilogue_target *target);

#endif
