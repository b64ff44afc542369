#include "tensor/arrays.h"

#include "tensor/stream.h"

static tfp_code name_device(const tfp_device *device, tfp_code code, tfp_status *status) {
  return code == TFP_OK
             ? TFP_OK
             : status_format(status, code, "%s: %s", device->name, status_message(status));
}

static tfp_code upload(struct tensor *to, const struct tensor *from, tfp_device *home,
                       bool may_keep, tfp_status *status) {
  void *memory = NULL;
  device_enter(home);
  tfp_code code = home->driver->array_create(home->handle, home->stream, &from->view, may_keep,
                                             &memory, status);
  device_leave(home);
  TRY(name_device(home, code, status));
  struct buffer *buffer = buffer_adopt(home, memory, tensor_bytes(from));
  if (buffer == NULL) {
    return status_no_memory(status);
  }
  buffer->read_only = may_keep;
  buffer->foreign = may_keep && from->buffer->foreign;
  tensor_attach(to, buffer);
  return TFP_OK;
}

tfp_code array_over(struct tensor *to, const struct tensor *from, tfp_device *home,
                    tfp_status *status) {
  return upload(to, from, home, from->buffer != NULL, status);
}

tfp_code array_from(struct tensor *to, const struct tensor *from, tfp_device *home,
                    tfp_status *status) {
  struct tensor staged = {0};
  tfp_code code = TFP_OK;
  if (from->view.device != NULL) {
    code = tensor_transfer(&staged, from, NULL, status);
    from = &staged;
  }
  if (code == TFP_OK) {
    code = upload(to, from, home, from->buffer != NULL && !from->buffer->foreign, status);
  }
  tensor_clear(&staged);
  return code;
}

static void unmap(void *data, size_t size, void *context) {
  (void)data;
  (void)size;
  struct buffer *array = context;
  device_enter(array->device);
  array->device->driver->array_unmap(array->device->handle, array->data);
  device_leave(array->device);
  buffer_unref(array);
}

static tfp_code attach_mapping(struct tensor *to, struct buffer *array, void *data, bool writable,
                               tfp_status *status) {
  struct buffer *mapping = buffer_wrap(data, array->size, unmap, buffer_ref(array));
  if (mapping == NULL) {
    unmap(data, array->size, array);
    return status_no_memory(status);
  }
  mapping->foreign = array->foreign;
  mapping->read_only = !writable;
  tensor_attach(to, mapping);
  return TFP_OK;
}

tfp_code array_to_host(struct tensor *to, const struct tensor *from, bool is_last_use,
                       tfp_status *status) {
  tfp_device *device = from->view.device;
  void *data = NULL;
  if (device->driver->array_map != NULL && from->view.count > 0) {
    /* Queued work may still be reading what the host is about to write. */
    TRY(is_last_use ? device_finish(device, device_mark(device), status) : TFP_OK);
    device_enter(device);
    data = device->driver->array_map(device->handle, from->view.memory);
    device_leave(device);
  }
  if (data != NULL) {
    return attach_mapping(to, from->buffer, data, is_last_use, status);
  }
  TRY(tensor_allocate(to, status));
  return to->view.count == 0 ? TFP_OK : device_copy(to, from, 0, status);
}

tfp_code array_describe(struct tensor *tensor, tfp_device *device, void *memory,
                        tfp_status *status) {
  if (!device_has_arrays(device)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%s holds bytes, and no typed arrays", device->name);
  }
  tfp_dtype dtype = TFP_NO_TYPE;
  tfp_shape shape = {0};
  device_enter(device);
  tfp_code code = device->driver->array_describe(device->handle, memory, &dtype, &shape, status);
  device_leave(device);
  TRY(name_device(device, code, status));
  return tensor_describe(tensor, dtype, shape, status);
}

tfp_code array_adopt(struct tensor *tensor, tfp_device *device, void *memory, tfp_status *status) {
  tfp_code code = array_describe(tensor, device, memory, status);
  if (code != TFP_OK) {
    device_deallocate(device, device_has_arrays(device) ? memory : NULL, 0);
    return code;
  }
  struct buffer *buffer = buffer_adopt(device, memory, tensor_bytes(tensor));
  if (buffer == NULL) {
    return status_no_memory(status);
  }
  tensor_attach(tensor, buffer);
  return TFP_OK;
}

tfp_code array_check_view(const tfp_tensor *array, const tfp_tensor *view, tfp_status *status) {
  if (array->dtype == view->dtype && shape_equal(shape_of(array), shape_of(view))) {
    return TFP_OK;
  }
  return FAIL(status, TFP_UNIMPLEMENTED,
              "a device's %s array of shape %s cannot be viewed as %s %s; copy it to the CPU first",
              dtype_name(array->dtype), shape_text(shape_of(array)).text, dtype_name(view->dtype),
              shape_text(shape_of(view)).text);
}
