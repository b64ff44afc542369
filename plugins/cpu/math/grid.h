/* Rounds numbers to evenly spaced levels, as the ops that simulate quantisation do. Each channel
 * along one axis may have a grid of its own. */
#ifndef PLUGINS_CPU_MATH_GRID_H
#define PLUGINS_CPU_MATH_GRID_H

#include "along.h"

/* x becomes round((clip(x, low, high) - origin) * density - zero) * step. */
struct grid {
  double low;
  double high;
  double origin;
  double density;
  double zero;
  double step;
};

/* The axis of a tensor that has one grid, or one range, for all its elements. */
enum { NO_AXIS = -1 };

/* Like lines_along, for NO_AXIS too. `length` is the number of channels, even if it is empty. */
struct lines channel_lines(const tfp_tensor *tensor, int32_t axis);

/* For `infer`. Checks the axis against input `values`. */
tfp_code check_channel_axis(tfp_call *call, int32_t values, int64_t axis);
/* Also checks that the next two inputs have a number for each channel, and counts those. */
tfp_code check_ranges(tfp_call *call, int32_t values, int64_t axis, int64_t *channels);

/* These take input 0 to output 0. Ties round up unless `ties_to_even`. */
tfp_code plan_grids(tfp_call *call, int32_t axis, bool ties_to_even);
/* Set each channel's grid before running. */
void set_grid(const tfp_call *call, int64_t channel, struct grid grid);
tfp_code run_grids(tfp_call *call);

#endif
