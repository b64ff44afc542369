/* What a client's GPUOptions ask of the drivers that have `limit_memory`. */
#ifndef CORE_TENSOR_GPU_OPTIONS_H
#define CORE_TENSOR_GPU_OPTIONS_H

#include "base/status.h"

#include <stdbool.h>

enum { MOST_VISIBLE_DEVICES = 64 };

/* Zero asks for nothing. It is checked only when a driver obeys it, so that a config written for
 * GPUs also works on a machine without them. */
struct gpu_options {
  const char *visible_device_list; /* or NULL */
  double memory_fraction;
  bool allow_growth;
  bool has_virtual_devices;
};

/* The driver's ordinal for each device that the client sees. */
struct visible_devices {
  int32_t count; /* 0 without a list */
  int32_t ordinals[MOST_VISIBLE_DEVICES];
};

/* Checks all of the options, for a driver that has `present` devices of that type. */
tfp_code gpu_options_read(const struct gpu_options *options, const char *type, int32_t present,
                          struct visible_devices *visible, tfp_status *status);

#endif
