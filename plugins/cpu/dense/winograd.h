/* The transforms of Winograd's F(4x4, 3x3): a patch of 4x4 results from 36 products, not 144. */
#ifndef PLUGINS_CPU_DENSE_WINOGRAD_H
#define PLUGINS_CPU_DENSE_WINOGRAD_H

#include "cpu/dense/activation.h"

enum { WINOGRAD_TAPS = 3, WINOGRAD_RESULTS = 4, WINOGRAD_SPAN = 6, WINOGRAD_POINTS = 36 };

/* A square of pixels, of which only rows [top, bottom) and columns [left, right) exist. */
struct winograd_patch {
  int64_t offset; /* of its corner from the image's first element; may be negative */
  int64_t line_step;
  int64_t pixel_step;
  int64_t channels;
  int32_t top;
  int32_t bottom;
  int32_t left;
  int32_t right;
};

struct winograd_output {
  float *result;
  const float *residual; /* may be NULL or `result` */
  const float *bias;     /* may be NULL */
  const struct activation *activation;
};

/* Transformed values are 36 runs of channels, `step` floats apart and padded to whole vectors. */
struct winograd_kernels {
  /* The 9 taps are `tap_step` apart. `scale` may be NULL. */
  void (*filter)(float *points, int64_t step, const float *taps, int64_t tap_step,
                 const float *scale, int64_t channels);
  void (*source)(float *points, int64_t step, const float *image,
                 const struct winograd_patch *patch);
  /* Clamps, but leaves any curve to the caller. */
  void (*result)(const float *points, int64_t step, const struct winograd_output *output,
                 const struct winograd_patch *patch);
};
SIMD_DECLARE(struct winograd_kernels, winograd_kernels);

#endif
