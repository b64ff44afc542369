/* TensorFlow's device names, whole or partial. */
#ifndef CORE_TENSOR_DEVICE_NAME_H
#define CORE_TENSOR_DEVICE_NAME_H

#include "base/status.h"

#include <stdbool.h>

/* What comes before "TYPE:N" in the full name of every local device. */
#define LOCAL_DEVICE_PREFIX "/job:localhost/replica:0/task:0/device:"

struct device_name {
  bool remote;     /* it names another job, replica or task */
  tfp_bytes type;  /* empty for any; points into the text */
  int32_t ordinal; /* -1 for any */
};

/* Reads "", "CPU:1", "/cpu:0", "/device:GPU:*" and the like. INVALID_ARGUMENT. */
tfp_code device_name_parse(const char *text, struct device_name *name, tfp_status *status);
bool device_name_matches(const struct device_name *name, const char *type, int32_t ordinal);
/* How many devices of the type it takes for each of the names to match one. */
int32_t device_names_need(const char *const *names, size_t count, const char *type);

#endif
