/* Walks a sliding window pixel by pixel, for ops that need no more speed than plain loops give. */
#ifndef PLUGINS_CPU_VISION_TAPS_H
#define PLUGINS_CPU_VISION_TAPS_H

#include "sdk/window.h"

/* A tap of the window that lies inside the input, and its pixel, counted through the batch. */
struct tap {
  int64_t index;
  int64_t pixel;
};

/* One pixel of the output, counted through the batch, and its taps in order. */
struct place {
  int64_t pixel;
  int64_t tap_count;
  const struct tap *taps;
};

typedef void (*place_visitor)(const void *context, const struct place *place);

/* Which places threads may visit at once. */
enum walk_sharing { WALK_ALONE, WALK_BY_IMAGES, WALK_BY_PIXELS };

/* In `run`. Visits each place of `batch` images. A tap takes about `tap_cost` steps; if that is 0,
 * there is nothing to visit. */
tfp_code walk_window(tfp_call *call, const struct window *window, int64_t batch, int64_t tap_cost,
                     enum walk_sharing sharing, place_visitor visit, const void *context);

/* Reads an attribute that has a positive number for each dimension of the image, and 1 for the
 * batch and the channels. All are 1 if the op lacks it. */
tfp_code window_steps(tfp_call *call, const struct window *window, const char *name,
                      struct image *steps);
/* Sets the window's sizes and, from `strides` and `rates`, its steps. Then slides it. */
tfp_code window_slide_sized(tfp_call *call, struct window *window, const struct image *sizes,
                            const struct image *input);

#endif
