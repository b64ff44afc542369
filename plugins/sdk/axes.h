/* The axes that a node works along. */
#ifndef PLUGINS_SDK_AXES_H
#define PLUGINS_SDK_AXES_H

#include "sdk/arguments.h"

struct gather_axes {
  int32_t batch_count;
  int32_t axis; /* or TFP_UNKNOWN_SIZE */
};

/* For known ranks. Without an axis input, the axis is the first after the batch. */
tfp_code find_gather_axes(tfp_call *call, tfp_shape params, struct gather_axes *axes);

/* Flags the axes that input 1 names. `*known` is false if some are not known yet. */
tfp_code read_reduced_axes(tfp_call *call, bool *folded, bool *known);

/* The shape with which a vector broadcasts along `axis` of `whole`. `dims` is room for it. */
tfp_shape shape_along_axis(const tfp_tensor *whole, int32_t axis, int64_t *dims);

/* The axis of input 0 along which BiasAdd and its gradient have their channels. */
int32_t bias_axis(const tfp_call *call);

#endif
