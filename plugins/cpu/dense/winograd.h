/* The transforms of Winograd's F(4x4, 3x3): a patch of 4x4 results from 36 products, not 144.
 * And those of F(4, 3), for a line of 4 results from 6 products, not 12. */
#ifndef PLUGINS_CPU_DENSE_WINOGRAD_H
#define PLUGINS_CPU_DENSE_WINOGRAD_H

#include "cpu/dense/activation.h"

enum { WINOGRAD_TAPS = 3, WINOGRAD_RESULTS = 4, WINOGRAD_SPAN = 6, WINOGRAD_POINTS = 36 };

enum winograd_form { WINOGRAD_SQUARE, WINOGRAD_LINE, WINOGRAD_FORMS };

/* A square or line of pixels, of which only rows [top, bottom) and columns [left, right) exist. */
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

/* The 36 products for one vector of results, with a filter that is transformed in registers. The
 * patches come in groups. A group has, for each vector of source channels, a vector for each point
 * and each of its patches. */
struct winograd_product {
  const float *sources;
  int64_t group_step;
  int64_t channels;
  /* The last group is filled up, and the sums have room for that. */
  int64_t patches;
  /* For each source channel, a vector for each of the 9 taps. What follows them is prefetched. */
  const float *taps;
  float *sums; /* for each patch, a vector for each point */
};

/* For each tap of one source channel, a line with all results, or NULL for zeros. */
struct winograd_taps {
  const float *const *rows;
  int64_t count;
  const float *scale; /* for each result, or NULL */
};

/* Transformed values are a run of channels for each point, `step` floats apart and padded to whole
 * vectors. */
struct winograd_transforms {
  /* `taps` has a line of `width` results for each tap of one source channel. */
  void (*filter)(float *points, int64_t step, const float *taps, int64_t width);
  /* The vector that starts at channel c goes to `points + c * spread`. */
  void (*source)(float *points, int64_t step, int64_t spread, const float *image,
                 const struct winograd_patch *patch);
  /* Clamps, but leaves any curve to the caller. */
  void (*result)(const float *points, int64_t step, const struct winograd_output *output,
                 const struct winograd_patch *patch);
};

/* The adjoints of a square's `result` and `filter`, which give a filter's gradient. */
struct winograd_adjoints {
  void (*result)(float *points, int64_t step, const float *image,
                 const struct winograd_patch *patch);
  /* Makes `count` results of each tap, `tap_step` floats apart. */
  void (*filter)(float *taps, int64_t tap_step, const float *points, int64_t step, int64_t count);
};

struct winograd_kernels {
  int64_t group_patches;
  void (*product)(const struct winograd_product *product);
  /* Makes those lines from some of the results. */
  void (*copy_taps)(float *to, const struct winograd_taps *taps, int64_t first, int64_t count);
  struct winograd_transforms forms[WINOGRAD_FORMS];
  struct winograd_adjoints adjoints;
};
SIMD_DECLARE(struct winograd_kernels, winograd_kernels);

#endif
