/* A wrapper whose payloads are tensors in host memory. It runs ops of one input and one output. */
#include "veteran.h"

#include <stdio.h>
#include <stdlib.h>

struct device {
  tfp_wrapper_device *self;
  tfp_child *child;
};

static tfp_code create(const tfp_wrapper_setup *setup, void **state, tfp_status *status) {
  struct device *device = *state = malloc(sizeof *device);
  if (device == NULL) {
    return host->fail(status, TFP_RESOURCE_EXHAUSTED, "out of memory");
  }
  *device = (struct device){setup->self, setup->children[0]};
  return TFP_OK;
}

static tfp_code copy_on(void *state, tfp_handle *handle, tfp_handle **copy, tfp_status *status) {
  const struct device *device = state;
  tfp_tensor *tensor = NULL;
  TRY(host->handle->to_tensor(handle, &tensor, status));
  return host->handle->wrap(device->self, tensor->dtype, tensor, copy, status);
}

static tfp_code copy_off(void *state, tfp_handle *handle, const char *target, tfp_handle **copy,
                         tfp_status *status) {
  (void)target;
  const struct device *device = state;
  return host->handle->from_tensor(host->handle->payload(handle, device->self), copy, status);
}

static tfp_code execute(void *state, const tfp_operation *operation, tfp_handle **outputs,
                        tfp_status *status) {
  const struct device *device = state;
  if (operation->input_count != 1 || operation->output_count != 1) {
    return host->fail(status, TFP_UNIMPLEMENTED, "%s is too much for me", operation->name);
  }
  tfp_handle *result = NULL;
  TRY(host->handle->forward(device->child, operation, operation->inputs, operation->cancellation,
                            &result, status));
  tfp_code code = copy_on(state, result, outputs, status);
  host->handle->unref(result);
  return code;
}

static void release(void *payload) {
  host->tensor->release(payload);
}

static tfp_code shape_of(void *payload, tfp_shape *shape, tfp_status *status) {
  (void)status;
  const tfp_tensor *tensor = payload;
  *shape = (tfp_shape){tensor->rank, tensor->dims};
  return TFP_OK;
}

static tfp_code summarize(void *payload, char *text, uint64_t capacity, tfp_status *status) {
  (void)status;
  const tfp_tensor *tensor = payload;
  snprintf(text, capacity, "some %s", host->tensor->dtype_name(tensor->dtype));
  return TFP_OK;
}

const tfp_wrapper *wrapper_at(uint32_t index) {
  static const tfp_wrapper wrapper = {
      .struct_size = TFP_WRAPPER_SIZE,
      .type = "CLOAK",
      .create = create,
      .destroy = free,
      .execute = execute,
      .copy_on = copy_on,
      .copy_off = copy_off,
      .release = release,
      .shape = shape_of,
      .summarize = summarize,
  };
  return index == 0 ? &wrapper : NULL;
}
