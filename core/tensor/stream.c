#include "tensor/stream.h"

tfp_code device_allocate(tfp_device *device, uint64_t size, void **memory, tfp_status *status) {
  if (device_has_arrays(device)) {
    *memory = NULL;
    return FAIL(status, TFP_INTERNAL,
                "%s holds only arrays, so its kernels must supply them with adopt_output",
                device->name);
  }
  device_enter(device);
  tfp_code code = device->driver->allocate(device->handle, device->stream, size, memory, status);
  device_leave(device);
  if (code != TFP_OK) {
    *memory = NULL;
    status_format(status, code, "%s: %s", device->name, status_message(status));
  }
  return code;
}

void device_deallocate(tfp_device *device, void *memory, uint64_t size) {
  if (memory != NULL) {
    device_enter(device);
    device->driver->deallocate(device->handle, device->stream, memory, size);
    device_leave(device);
  }
}

tfp_memory_statistics device_memory_statistics(tfp_device *device) {
  tfp_memory_statistics statistics = {TFP_MEMORY_STATISTICS_SIZE};
  if (device->driver->memory_statistics != NULL) {
    device_enter(device);
    device->driver->memory_statistics(device->handle, &statistics);
    device_leave(device);
  }
  return statistics;
}

uint64_t device_mark(const tfp_device *device) {
  return atomic_load(&device->failure_count);
}

tfp_code device_finish(tfp_device *device, uint64_t mark, tfp_status *status) {
  if (device->stream == NULL) {
    return TFP_OK;
  }
  tfp_status outcome = {0};
  device_enter(device);
  pthread_mutex_lock(&device->finishing);
  tfp_code code = device->driver->stream_synchronize(device->handle, device->stream, &outcome);
  if (code != TFP_OK) {
    status_format(&device->last_failure, code, "%s: %s", device->name, status_message(&outcome));
    atomic_fetch_add(&device->failure_count, 1);
  }
  code = device_mark(device) == mark ? TFP_OK : status_copy(status, &device->last_failure);
  pthread_mutex_unlock(&device->finishing);
  device_leave(device);
  status_clear(&outcome);
  return code;
}

/* Between two places of which neither is on a third device. */
static tfp_code queue_copy(tfp_device *device, const tfp_tensor *to, const tfp_tensor *from,
                           size_t offset, size_t size, tfp_status *status) {
  const tfp_device_driver *driver = device->driver;
  if (device_has_arrays(device)) {
    return to->device == NULL
               ? driver->array_read(device->handle, device->stream, from->memory, to, status)
               : FAIL(status, TFP_INTERNAL, "an array cannot be written");
  }
  if (from->device == NULL) {
    return driver->copy_to_device(device->handle, device->stream, to->memory, to->offset,
                                  (const char *)from->data + offset, size, status);
  }
  if (to->device == NULL) {
    return driver->copy_to_host(device->handle, device->stream, to->data, from->memory,
                                from->offset + offset, size, status);
  }
  return driver->copy_within(device->handle, device->stream, to->memory, to->offset, from->memory,
                             from->offset + offset, size, status);
}

static tfp_code copy_through_host(const struct tensor *to, const struct tensor *from, size_t offset,
                                  tfp_status *status) {
  struct tensor staged = {0};
  tfp_code code = tensor_create(&staged, to->view.dtype, shape_of(&to->view), status);
  if (code == TFP_OK) {
    code = device_copy(&staged, from, offset, status);
  }
  if (code == TFP_OK) {
    code = device_copy(to, &staged, 0, status);
  }
  tensor_clear(&staged);
  return code;
}

tfp_code device_copy(const struct tensor *to, const struct tensor *from, size_t offset,
                     tfp_status *status) {
  tfp_device *source = from->view.device;
  tfp_device *target = to->view.device;
  if (source != NULL && target != NULL && source != target) {
    return copy_through_host(to, from, offset, status);
  }
  tfp_device *device = source != NULL ? source : target;
  uint64_t mark = device_mark(device);
  device_enter(device);
  tfp_code code = queue_copy(device, &to->view, &from->view, offset, tensor_bytes(to), status);
  device_leave(device);
  if (code != TFP_OK) {
    return status_format(status, code, "%s: %s", device->name, status_message(status));
  }
  bool is_staged = source == NULL && (device->driver->flags & TFP_DEVICE_STAGES_UPLOADS) != 0;
  return source == target || is_staged ? TFP_OK : device_finish(device, mark, status);
}
