#include "eager/handle.h"

#include "base/text.h"
#include "eager/spares.h"
#include "eager/tag.h"
#include "eager/wrapper.h"
#include "tensor/stream.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Beyond this many bytes, an op's own work outweighs allocating its output. */
enum { LARGEST_SPARE_BUFFER = 4096 };

const char *target_name(struct target target) {
  return target.wrapper != NULL ? target.wrapper->name : target.device->name;
}

tfp_handle *handle_create(tfp_dtype dtype, tfp_device *device) {
  /* Not calloc: zeroing the tensor would cost as much as the allocation. */
  tfp_handle *handle = malloc(sizeof *handle);
  if (handle != NULL) {
    atomic_init(&handle->references, 1);
    atomic_init(&handle->state, HANDLE_READY);
    atomic_init(&handle->settled, 0);
    atomic_init(&handle->tag, NULL);
    handle->dtype = dtype;
    handle->target = (struct target){device};
    handle->failure = (tfp_status){0};
    handle->tensor.view = (tfp_tensor){0};
    handle->tensor.buffer = NULL;
    handle->tensor.long_dims = NULL;
  }
  return handle;
}

static bool is_shaped_like(const tfp_tensor *view, const tfp_tensor *model) {
  if (view->dtype != model->dtype || view->rank != model->rank) {
    return false;
  }
  for (int32_t axis = 0; axis < view->rank; axis++) {
    if (view->dims[axis] != model->dims[axis]) {
      return false;
    }
  }
  return true;
}

static tfp_handle *allocate_anew(const struct tensor *model, tfp_device *device) {
  tfp_handle *handle = handle_create(model->view.dtype, device);
  tfp_status status = {0};
  if (handle != NULL && (tensor_describe_like(&handle->tensor, model, &status) != TFP_OK ||
                         tensor_allocate(&handle->tensor, &status) != TFP_OK)) {
    status_clear(&status);
    handle_free(handle);
    return NULL;
  }
  return handle;
}

tfp_handle *handle_allocate(const struct tensor *model, tfp_device *device) {
  struct spares *spares = own_spares();
  for (int32_t i = spares->handle_count - 1; i >= 0; i--) {
    tfp_handle *handle = spares->handles[i];
    if (is_shaped_like(&handle->tensor.view, &model->view)) {
      spares->handles[i] = spares->handles[--spares->handle_count];
      handle->target.device = device;
      return handle;
    }
  }
  if (spares->handle_count == MOST_SPARE_HANDLES) {
    /* Make room for the shapes that are in use now. */
    handle_free(spares->handles[0]);
    spares->handles[0] = spares->handles[--spares->handle_count];
  }
  return allocate_anew(model, device);
}

static tfp_code create_at(const struct tensor *tensor, tfp_device *device, tfp_device *home,
                          tfp_handle **handle, tfp_status *status) {
  tfp_handle *made = handle_create(tensor->view.dtype, device);
  if (made == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = tensor_transfer(&made->tensor, tensor, home, status);
  if (code != TFP_OK) {
    handle_unref(made);
    return code;
  }
  *handle = made;
  return TFP_OK;
}

tfp_code handle_from_tensor(const struct tensor *tensor, tfp_device *device, tfp_handle **handle,
                            tfp_status *status) {
  return create_at(tensor, device, device_home(device), handle, status);
}

tfp_code handle_transfer(const tfp_handle *from, tfp_device *device, tfp_device *home,
                         tfp_handle **handle, tfp_status *status) {
  return create_at(&from->tensor, device, home, handle, status);
}

tfp_code handle_from_scalar(tfp_dtype dtype, const void *element, tfp_handle **handle,
                            tfp_status *status) {
  tfp_device *host = NULL;
  TRY(device_host(&host, status));
  tfp_handle *made = handle_create(dtype, host);
  tfp_code code = made == NULL ? status_no_memory(status)
                               : tensor_create(&made->tensor, dtype, (tfp_shape){0}, status);
  if (made == NULL || code != TFP_OK) {
    handle_unref(made);
    return code;
  }
  memcpy(made->tensor.view.data, element, dtype_size(dtype));
  *handle = made;
  return TFP_OK;
}

tfp_code handle_wrap(tfp_wrapper_device *wrapper, tfp_dtype dtype, void *payload,
                     tfp_handle **handle, tfp_status *status) {
  if (dtype_size(dtype) == 0) {
    wrapper->table->release(payload);
    return FAIL(status, TFP_INVALID_ARGUMENT, "a handle cannot have the type number %d", dtype);
  }
  tfp_handle *made = handle_create(dtype, NULL);
  if (made == NULL) {
    wrapper->table->release(payload);
    return status_no_memory(status);
  }
  made->target.wrapper = wrapper_ref(wrapper);
  made->payload = payload;
  *handle = made;
  return TFP_OK;
}

void handle_settle(tfp_handle *handle, const tfp_status *outcome) {
  if (outcome->code != TFP_OK) {
    status_copy(&handle->failure, outcome);
  }
  atomic_store(&handle->state, outcome->code == TFP_OK ? HANDLE_READY : HANDLE_FAILED);
  event_notify(&handle->settled);
}

static bool is_worth_sparing(const tfp_handle *handle) {
  const struct tensor *tensor = &handle->tensor;
  return tensor_is_exclusive(tensor) && tensor->buffer->size <= LARGEST_SPARE_BUFFER &&
         tensor->view.data == tensor->buffer->data && tensor->buffer->deallocate == NULL &&
         dtype_is_plain(handle->dtype) && handle->failure.code == TFP_OK;
}

void handle_discard(tfp_handle *handle) {
  if (atomic_load_explicit(&handle->tag, memory_order_relaxed) != NULL) {
    handle_drop_tag(handle);
  }
  struct spares *spares = is_worth_sparing(handle) ? spares_to_fill() : NULL;
  if (spares == NULL || spares->handle_count == MOST_SPARE_HANDLES) {
    handle_free(handle);
    return;
  }
  atomic_store_explicit(&handle->references, 1, memory_order_relaxed);
  spares->handles[spares->handle_count++] = handle;
}

void handle_free(tfp_handle *handle) {
  if (handle->target.wrapper != NULL) {
    handle->target.wrapper->table->release(handle->payload);
    wrapper_unref(handle->target.wrapper);
  }
  if (handle->failure.code != TFP_OK) {
    status_clear(&handle->failure);
  }
  tensor_clear(&handle->tensor);
  free(handle);
}

void handles_unref(tfp_handle **handles, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    handle_unref(handles[i]);
    handles[i] = NULL;
  }
}

tfp_code handle_wait(tfp_handle *handle, tfp_status *status) {
  const tfp_wrapper_device *wrapper = handle->target.wrapper;
  if (wrapper != NULL) {
    return wrapper->table->wait == NULL ? TFP_OK : wrapper->table->wait(handle->payload, status);
  }
  while (atomic_load(&handle->state) == HANDLE_PENDING) {
    uint32_t prepared = event_prepare(&handle->settled);
    if (atomic_load(&handle->state) == HANDLE_PENDING) {
      event_wait(&handle->settled, prepared);
    }
  }
  return handle->failure.code == TFP_OK ? TFP_OK : status_copy(status, &handle->failure);
}

tfp_code handle_shape(tfp_handle *handle, tfp_shape *shape, tfp_status *status) {
  if (handle->target.wrapper != NULL) {
    return handle->target.wrapper->table->shape(handle->payload, shape, status);
  }
  TRY(handle_wait(handle, status));
  *shape = shape_of(&handle->tensor.view);
  return TFP_OK;
}

/* Takes a handle off its wrapper, and off any under that. */
static tfp_code unwrap(tfp_handle *handle, const char *target, tfp_handle **plain,
                       tfp_status *status) {
  tfp_handle *current = handle_ref(handle);
  for (int32_t depth = 0; current->target.wrapper != NULL; depth++) {
    tfp_handle *inner = NULL;
    tfp_code code = depth < MAX_WRAPPER_DEPTH
                        ? wrapper_copy_off(current, target, &inner, status)
                        : FAIL(status, TFP_INTERNAL, "copying a handle off %s never ends",
                               target_name(handle->target));
    handle_unref(current);
    TRY(code);
    current = inner;
  }
  *plain = current;
  return TFP_OK;
}

static tfp_code move_to_device(tfp_handle *plain, tfp_device *device, tfp_handle **copy,
                               tfp_status *status) {
  if (plain->target.device == device) {
    *copy = handle_ref(plain);
    return TFP_OK;
  }
  TRY(handle_wait(plain, status));
  /* Elements never change, so devices that use host memory share them. */
  return handle_from_tensor(&plain->tensor, device, copy, status);
}

tfp_code handle_copy(tfp_handle *handle, struct target target, tfp_handle **copy,
                     tfp_status *status) {
  if (target.wrapper != NULL) {
    return wrapper_copy_on(target.wrapper, handle, copy, status);
  }
  tfp_handle *plain = NULL;
  TRY(unwrap(handle, target.device->name, &plain, status));
  tfp_code code = move_to_device(plain, target.device, copy, status);
  handle_unref(plain);
  return code;
}

tfp_code handle_to_host(tfp_handle *handle, tfp_handle **on_host, tfp_status *status) {
  tfp_device *host = NULL;
  TRY(device_host(&host, status));
  tfp_handle *plain = NULL;
  TRY(unwrap(handle, host->name, &plain, status));
  tfp_code code = handle_wait(plain, status);
  if (code == TFP_OK && plain->tensor.view.device == NULL) {
    *on_host = plain;
    return TFP_OK;
  }
  if (code == TFP_OK) {
    code = handle_from_tensor(&plain->tensor, host, on_host, status);
  }
  handle_unref(plain);
  return code;
}

/* False for a type that has no short form. */
static bool describe_element(struct text *text, const tfp_tensor *tensor, int64_t index) {
  switch (tensor->dtype) {
  case TFP_FLOAT:
    text_format(text, "%g", ((const float *)tensor->data)[index]);
    return true;
  case TFP_DOUBLE:
    text_format(text, "%g", ((const double *)tensor->data)[index]);
    return true;
  case TFP_INT32:
    text_format(text, "%" PRId32, ((const int32_t *)tensor->data)[index]);
    return true;
  case TFP_INT64:
    text_format(text, "%" PRId64, ((const int64_t *)tensor->data)[index]);
    return true;
  case TFP_BOOL:
    text_format(text, "%s", ((const uint8_t *)tensor->data)[index] != 0 ? "true" : "false");
    return true;
  default:
    return false;
  }
}

static tfp_code summarize_tensor(const tfp_tensor *tensor, char *summary, uint64_t capacity,
                                 tfp_status *status) {
  enum { MOST_ELEMENTS = 6 };
  struct text text = {0};
  text_format(&text, "%s %s {", dtype_name(tensor->dtype), shape_text(shape_of(tensor)).text);
  for (int64_t i = 0; i < tensor->count; i++) {
    text_format(&text, "%s", i == 0 ? "" : ", ");
    if (i == MOST_ELEMENTS || !describe_element(&text, tensor, i)) {
      text_format(&text, "...");
      break;
    }
  }
  (void)snprintf(summary, capacity, "%s}", text_string(&text));
  bool failed = text.failed;
  text_free(&text);
  return failed ? status_no_memory(status) : TFP_OK;
}

tfp_code handle_summarize(tfp_handle *handle, char *text, uint64_t capacity, tfp_status *status) {
  const tfp_wrapper_device *wrapper = handle->target.wrapper;
  if (wrapper != NULL && wrapper->table->summarize != NULL) {
    tfp_code code = wrapper->table->summarize(handle->payload, text, capacity, status);
    if (code != TFP_UNIMPLEMENTED) {
      return code;
    }
    status_clear(status);
  }
  tfp_handle *on_host = NULL;
  TRY(handle_to_host(handle, &on_host, status));
  tfp_code code = summarize_tensor(&on_host->tensor.view, text, capacity, status);
  handle_unref(on_host);
  return code;
}
