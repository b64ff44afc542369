/* A parallel device. Its functions are the tfp_wrapper slots of the same names. */
#ifndef PLUGINS_PARALLEL_DEVICE_H
#define PLUGINS_PARALLEL_DEVICE_H

#include "parallel/crew.h"
#include "parallel/value.h"

#define PACK_OP "TPUReplicatedInput"
#define UNPACK_OP "TPUReplicatedOutput"
#define HOW_TO_PACK "pack one tensor for each component with tfp_pack or " PACK_OP
#define HOW_TO_UNPACK "unpack it with tfp_unpack or " UNPACK_OP

struct device {
  const char *name;
  tfp_wrapper_device *self;
  int32_t count;
  tfp_child *const *components;
  int32_t async;
  struct crew *crew;
};

/* NULL if the handle is on another device. */
static inline struct value *value_of(const struct device *device, const tfp_handle *handle) {
  return host->handle->payload(handle, device->self);
}

tfp_code parallel_execute(void *state, const tfp_operation *operation, tfp_handle **outputs,
                          tfp_status *status);
int32_t parallel_is_cheap(void *state, const tfp_operation *operation);

tfp_code parallel_copy_on(void *state, tfp_handle *handle, tfp_handle **copy, tfp_status *status);
tfp_code parallel_copy_off(void *state, tfp_handle *handle, const char *target, tfp_handle **copy,
                           tfp_status *status);
tfp_code parallel_pack(void *state, tfp_handle *const *components, int32_t count,
                       tfp_handle **packed, tfp_status *status);
tfp_code parallel_unpack(void *state, tfp_handle *packed, tfp_handle **components, int32_t count,
                         tfp_status *status);

#endif
