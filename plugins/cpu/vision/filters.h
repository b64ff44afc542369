/* The weights with which each way of resizing makes a row or column from the original's. */
#ifndef PLUGINS_CPU_VISION_FILTERS_H
#define PLUGINS_CPU_VISION_FILTERS_H

#include "cpu/cpu.h"

/* Resized pixel `i` blends `counts[i]` neighbours from `firsts[i]` on. Its weights start at
 * `weights[i * width]`. */
struct filter {
  int64_t original;
  int64_t resized;
  int64_t width;
  int64_t *firsts;
  int64_t *counts;
  float *weights;
};

/* In `run`. Fills in a filter that has its two sizes, both positive. `axis` is 0 for the rows and 1
 * for the columns. */
typedef tfp_code (*filter_maker)(tfp_call *call, int32_t axis, struct filter *filter);

tfp_code nearest_filter(tfp_call *call, int32_t axis, struct filter *filter);
tfp_code bilinear_filter(tfp_call *call, int32_t axis, struct filter *filter);
tfp_code bicubic_filter(tfp_call *call, int32_t axis, struct filter *filter);
tfp_code area_filter(tfp_call *call, int32_t axis, struct filter *filter);
/* From `kernel_type` and `antialias`, and the scale and translation in inputs 2 and 3. */
tfp_code translating_filter(tfp_call *call, int32_t axis, struct filter *filter);

#endif
