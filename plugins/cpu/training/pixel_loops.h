/* Vector loops across the channels of a run of pixels, for gradients that need no product. */
#ifndef PLUGINS_CPU_TRAINING_PIXEL_LOOPS_H
#define PLUGINS_CPU_TRAINING_PIXEL_LOOPS_H

#include "cpu/simd/dispatch.h"

/* A float counts them. */
enum { PIXEL_MOST_TAPS = 1 << 24 };

/* Adjacent pixels of a gradient, and as many of a source, which are `source_step` floats apart. */
struct pixel_run {
  const float *gradient;
  int64_t count;
  int64_t channels;
  int64_t source_step;
};

/* For each channel. */
struct deviation_terms {
  const float *mean;
  const float *gain;
  const float *offset;
  const float *slope;
};

struct pixel_loops {
  /* source += weights * gradient */
  void (*spread)(const struct pixel_run *run, const float *weights, float *source);
  /* weights += the sum of source * gradient */
  void (*correlate)(const struct pixel_run *run, const float *source, float *weights);
  /* Adds the gradient to `to` where `source`, of the same layout, has the first maximum among the
   * offsets `taps`. */
  void (*route)(const struct pixel_run *run, const float *source, const int64_t *taps,
                int64_t tap_count, float *to);
  /* sums = the sum of the gradient, products = that of gradient * (source - mean) */
  void (*weigh_deviations)(const struct pixel_run *run, const float *source, const float *mean,
                           float *sums, float *products);
  /* to = gain * (gradient - offset - slope * (source - mean)) */
  void (*remove_deviations)(const struct pixel_run *run, const float *source,
                            const struct deviation_terms *terms, float *to);
};
SIMD_DECLARE(struct pixel_loops, pixel_loops);

#endif
