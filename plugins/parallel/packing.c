/* How tensors get on and off a parallel device. As in TensorFlow, that is never implicit: only the
 * client knows whether a value is to be repeated, split, or summed on the way back. */
#include "parallel/device.h"

#include <stdlib.h>

tfp_code parallel_copy_on(void *state, tfp_handle *handle, tfp_handle **copy, tfp_status *status) {
  const struct device *device = state;
  (void)copy;
  return FAIL(status, TFP_UNIMPLEMENTED,
              "cannot copy a tensor from %s on to the parallel device %s; " HOW_TO_PACK,
              short_name(host->handle->device_name(handle)), device->name);
}

tfp_code parallel_copy_off(void *state, tfp_handle *handle, const char *target, tfp_handle **copy,
                           tfp_status *status) {
  const struct device *device = state;
  if (device->count == 1) {
    return parallel_unpack(state, handle, copy, 1, status);
  }
  /* A failure in the background matters more. */
  TRY(value_wait(value_of(device, handle), status));
  return FAIL(status, TFP_UNIMPLEMENTED,
              "cannot copy a tensor out of the parallel device %s to %s, since it has %d "
              "components; " HOW_TO_UNPACK,
              device->name, short_name(target), device->count);
}

static tfp_code check_count(const struct device *device, const char *action, int32_t count,
                            tfp_status *status) {
  if (count != device->count) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "the parallel device %s has %d components, so it cannot %s %d tensors",
                device->name, device->count, action, count);
  }
  return TFP_OK;
}

static tfp_code check_components(const struct device *device, tfp_handle *const *components,
                                 tfp_status *status) {
  tfp_dtype first = host->handle->dtype(components[0]);
  for (int32_t i = 0; i < device->count; i++) {
    if (value_of(device, components[i]) != NULL) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "tensor %d is on the parallel device %s already; pack non-parallel tensors", i,
                  device->name);
    }
    /* A parallel tensor is good on all components or on none. */
    TRY(host->handle->wait(components[i], status));
    tfp_dtype dtype = host->handle->dtype(components[i]);
    if (dtype != first) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "tensor 0 is %s, but tensor %d is %s; cast them to one type before packing",
                  host->tensor->dtype_name(first), i, host->tensor->dtype_name(dtype));
    }
  }
  return TFP_OK;
}

/* A child that has components of its own, and takes no copy, gets the value on each of them. */
static tfp_code place(tfp_child *child, tfp_handle *handle, tfp_handle **placed,
                      tfp_status *status) {
  tfp_code code = host->handle->copy_to(child, handle, placed, status);
  int32_t count = code == TFP_UNIMPLEMENTED ? host->handle->component_count(child) : 0;
  if (count == 0) {
    return code;
  }
  forget_failure(status);
  tfp_handle **repeats = calloc((size_t)count, sizeof *repeats);
  if (repeats == NULL) {
    return no_memory(status);
  }
  for (int32_t i = 0; i < count; i++) {
    repeats[i] = handle;
  }
  code = host->handle->pack(child, repeats, count, placed, status);
  free(repeats);
  return code;
}

tfp_code parallel_pack(void *state, tfp_handle *const *components, int32_t count,
                       tfp_handle **packed, tfp_status *status) {
  const struct device *device = state;
  TRY(check_count(device, "pack", count, status));
  TRY(check_components(device, components, status));
  tfp_handle *handle = NULL;
  TRY(value_create(device->self, host->handle->dtype(components[0]), count, NULL, &handle, status));
  struct value *value = value_of(device, handle);
  for (int32_t i = 0; i < count; i++) {
    tfp_code code = place(device->components[i], components[i], &value->components[i], status);
    if (code != TFP_OK) {
      host->handle->unref(handle);
      return code;
    }
  }
  *packed = handle;
  return TFP_OK;
}

tfp_code parallel_unpack(void *state, tfp_handle *packed, tfp_handle **components, int32_t count,
                         tfp_status *status) {
  const struct device *device = state;
  TRY(check_count(device, "unpack into", count, status));
  struct value *value = value_of(device, packed);
  if (value == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "the tensor is on %s; only one on the parallel device %s can be unpacked there",
                short_name(host->handle->device_name(packed)), device->name);
  }
  TRY(value_wait(value, status));
  for (int32_t i = 0; i < count; i++) {
    components[i] = host->handle->ref(value->components[i]);
  }
  return TFP_OK;
}
