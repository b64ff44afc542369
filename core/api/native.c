/* A device's own objects and arrays. */
#include "api/eager.h"
#include "tensor/arrays.h"
#include "tensor/stream.h"

#include <tfplug.h>

static tfp_code find_device(TFE_Context *context, const char *name, tfp_device **device,
                            TF_Status *status) {
  struct target target;
  TRY(api_enter(context, "context", status));
  TRY(api_enter(name, "device", status));
  TRY(context_need_target(api_context(context), name, &target, own_status(status)));
  *device = target.device;
  return api_refuse_wrapper(target.wrapper, own_status(status));
}

void *tfp_device_object(TFE_Context *context, const char *device, const char *name,
                        TF_Status *status) {
  tfp_device *found = NULL;
  if (find_device(context, device, &found, status) != TFP_OK ||
      api_enter(name, "name", status) != TFP_OK) {
    return NULL;
  }
  void *object = NULL;
  if (found->driver->native_object != NULL) {
    device_enter(found);
    object = found->driver->native_object(found->handle, name);
    device_leave(found);
  }
  if (object == NULL) {
    status_format(own_status(status), TFP_NOT_FOUND,
                  "%s has no object named '%s'; its plugin's manual page lists them", found->name,
                  name);
  }
  return object;
}

void *tfp_handle_array(TFE_TensorHandle *handle, TF_Status *status) {
  tfp_handle *own = api_handle(handle);
  if (api_enter(handle, "handle", status) != TFP_OK ||
      api_refuse_wrapper(own->target.wrapper, own_status(status)) != TFP_OK ||
      handle_wait(own, own_status(status)) != TFP_OK) {
    return NULL;
  }
  if (!device_has_arrays(own->tensor.view.device)) {
    status_format(own_status(status), TFP_INVALID_ARGUMENT,
                  "the value is not in a device's array; TFE_TensorHandleCopyToDevice makes one");
    return NULL;
  }
  return own->tensor.view.memory;
}

/* Nothing fails once the array has a new owner. */
static tfp_code wrap_array(tfp_device *device, void *array, struct tensor *tensor,
                           tfp_handle **handle, tfp_status *status) {
  TRY(array_describe(tensor, device, array, status));
  tfp_handle *made = handle_create(tensor->view.dtype, device);
  struct buffer *buffer = made == NULL ? NULL : buffer_adopt(device, NULL, tensor_bytes(tensor));
  if (buffer == NULL) {
    handle_unref(made);
    return status_no_memory(status);
  }
  buffer->data = array;
  /* It may be a view of the client's own memory. */
  buffer->read_only = true;
  tensor_attach(tensor, buffer);
  tensor_move(&made->tensor, tensor);
  *handle = made;
  return TFP_OK;
}

TFE_TensorHandle *tfp_handle_from_array(TFE_Context *context, const char *device, void *array,
                                        TF_Status *status) {
  tfp_device *found = NULL;
  tfp_handle *handle = NULL;
  struct tensor tensor = {0};
  if (find_device(context, device, &found, status) == TFP_OK &&
      api_enter(array, "array", status) == TFP_OK) {
    wrap_array(found, array, &tensor, &handle, own_status(status));
  }
  tensor_clear(&tensor);
  return client_handle(handle);
}
