/* A convolution's constant filter, in the form that the device wants. */
#ifndef PLUGINS_SDK_ACCELERATOR_FILTERS_H
#define PLUGINS_SDK_ACCELERATOR_FILTERS_H

#include "sdk/accelerator/launch.h"

static inline bool wants_turned_filter(enum convolution_kind kind) {
  return (accelerator_turned_filters >> kind & 1) != 0;
}

/* The matrix that turning transposes has this many columns. */
int64_t filter_columns(enum convolution_kind kind, const tfp_tensor *filter);

/* A kernel's `create` and `destroy`. If there is a state, it is a struct resident that holds the
 * filter, turned if that is wanted, and times the epilogue's scale. */
tfp_code create_filter(tfp_call *call);
void destroy_filter(void *state);

#endif
