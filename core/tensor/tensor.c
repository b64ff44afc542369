#include "tensor/tensor.h"

#include "tensor/arrays.h"
#include "tensor/object.h"
#include "tensor/stream.h"
#include "tensor/string.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* `shape` may point into the header itself. */
static tfp_code set_header(struct tensor *tensor, tfp_dtype dtype, tfp_shape shape, int64_t count,
                           tfp_status *status) {
  int64_t *long_dims = NULL;
  if (shape.rank > TENSOR_INLINE_RANK) {
    long_dims = malloc((size_t)shape.rank * sizeof *long_dims);
    if (long_dims == NULL) {
      return status_no_memory(status);
    }
  }
  int64_t *dims = long_dims == NULL ? tensor->inline_dims : long_dims;
  for (int32_t i = 0; i < shape.rank; i++) {
    dims[i] = shape.dims == NULL ? TFP_UNKNOWN_SIZE : shape.dims[i];
  }
  tensor_drop_elements(tensor);
  if (tensor->long_dims != NULL) {
    free(tensor->long_dims);
  }
  tensor->long_dims = long_dims;
  tensor->view = (tfp_tensor){TFP_TENSOR_SIZE, dtype, shape.rank, dims, count};
  return TFP_OK;
}

tfp_code tensor_describe(struct tensor *tensor, tfp_dtype dtype, tfp_shape shape,
                         tfp_status *status) {
  int64_t count = 0;
  TRY(shape_count(shape, &count, status));
  return set_header(tensor, dtype, shape, count, status);
}

tfp_code tensor_describe_like(struct tensor *tensor, const struct tensor *model,
                              tfp_status *status) {
  return set_header(tensor, model->view.dtype, shape_of(&model->view), model->view.count, status);
}

void tensor_attach(struct tensor *tensor, struct buffer *buffer) {
  tensor_drop_elements(tensor);
  tensor->buffer = buffer;
  tensor->view.device = buffer->device;
  tensor->view.offset = 0;
  *(buffer->device == NULL ? &tensor->view.data : &tensor->view.memory) = buffer->data;
}

tfp_code tensor_allocate(struct tensor *tensor, tfp_status *status) {
  const tfp_tensor *view = &tensor->view;
  uint64_t element_size = dtype_size(view->dtype);
  if (element_size == 0) {
    return FAIL(status, TFP_UNIMPLEMENTED, "tensors of type %d are not supported", view->dtype);
  }
  if (view->count == TFP_UNKNOWN_SIZE) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "shape %s has a negative or unknown dimension",
                shape_text(shape_of(view)).text);
  }
  uint64_t size = (uint64_t)view->count * element_size;
  struct buffer *buffer = size > SIZE_MAX ? NULL : buffer_create(view->dtype, (size_t)size);
  if (buffer == NULL) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED,
                "cannot allocate %" PRIu64 " bytes for a %s tensor of shape %s", size,
                dtype_name(view->dtype), shape_text(shape_of(view)).text);
  }
  tensor_attach(tensor, buffer);
  return TFP_OK;
}

tfp_code tensor_allocate_at(struct tensor *tensor, tfp_device *home, tfp_status *status) {
  if (home == NULL || tensor->view.count == TFP_UNKNOWN_SIZE) {
    return tensor_allocate(tensor, status);
  }
  struct buffer *buffer = NULL;
  TRY(buffer_on_device(home, tensor_bytes(tensor), &buffer, status));
  tensor_attach(tensor, buffer);
  return TFP_OK;
}

tfp_code tensor_create(struct tensor *tensor, tfp_dtype dtype, tfp_shape shape,
                       tfp_status *status) {
  TRY(tensor_describe(tensor, dtype, shape, status));
  return tensor_allocate(tensor, status);
}

/* Gives a described header its own copy of the elements of `from` that start at byte `offset`. */
static tfp_code copy_from(struct tensor *to, const struct tensor *from, size_t offset,
                          tfp_device *home, tfp_status *status) {
  if (device_has_arrays(home)) {
    return array_from(to, from, home, status);
  }
  TRY(tensor_allocate_at(to, home, status));
  if (to->view.count == 0) {
    return TFP_OK;
  }
  if (home != NULL || from->view.device != NULL) {
    return device_copy(to, from, offset, status);
  }
  const char *source = (const char *)from->view.data + offset;
  return elements_copy(to->view.dtype, to->view.data, source, to->view.count, status);
}

tfp_code tensor_keep_elements(struct tensor *to, const struct tensor *from, size_t offset,
                              tfp_status *status) {
  if (from->buffer == NULL) {
    return copy_from(to, from, offset, from->view.device, status);
  }
  tensor_point_at(to, from, offset);
  return TFP_OK;
}

tfp_code tensor_keep(struct tensor *to, const struct tensor *from, tfp_status *status) {
  TRY(tensor_describe_like(to, from, status));
  return tensor_keep_elements(to, from, 0, status);
}

tfp_code tensor_keep_part(struct tensor *to, const struct tensor *from, int64_t first,
                          tfp_shape shape, tfp_status *status) {
  TRY(tensor_describe(to, from->view.dtype, shape, status));
  if (first < 0 || to->view.count < 0 || to->view.count > from->view.count - first) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "a part of shape %s at element %" PRId64 " lies outside a tensor of shape %s",
                shape_text(shape).text, first, shape_text(shape_of(&from->view)).text);
  }
  if (device_has_arrays(from->view.device)) {
    TRY(array_check_view(&from->view, &to->view, status));
  }
  return tensor_keep_elements(to, from, (size_t)first * dtype_size(from->view.dtype), status);
}

tfp_code tensor_clone(struct tensor *to, const struct tensor *from, tfp_status *status) {
  if (tensor_is_stored(from)) {
    TRY(tensor_create(to, from->view.dtype, shape_of(&from->view), status));
    const struct buffer *stored = from->buffer;
    return stored->source->read(stored->context, to->view.data, stored->size, NULL, status);
  }
  TRY(tensor_describe_like(to, from, status));
  return copy_from(to, from, 0, from->view.device, status);
}

tfp_code tensor_transfer(struct tensor *to, const struct tensor *from, tfp_device *home,
                         tfp_status *status) {
  if (from->view.device == home || !dtype_is_plain(from->view.dtype)) {
    return to == from ? TFP_OK : tensor_keep(to, from, status);
  }
  struct tensor moved = {0};
  tfp_code code = tensor_describe_like(&moved, from, status);
  if (code == TFP_OK) {
    code = home == NULL && device_has_arrays(from->view.device)
               ? array_to_host(&moved, from, false, status)
               : copy_from(&moved, from, 0, home, status);
  }
  if (code == TFP_OK) {
    tensor_move(to, &moved);
  }
  tensor_clear(&moved);
  return code;
}

tfp_code tensor_snapshot(struct tensor *to, const struct tensor *from, tfp_status *status) {
  bool foreign = from->buffer != NULL && from->buffer->foreign;
  return foreign ? tensor_clone(to, from, status) : tensor_keep(to, from, status);
}

void tensor_move(struct tensor *to, struct tensor *from) {
  tensor_clear(to);
  *to = *from;
  to->view.dims = to->long_dims == NULL ? to->inline_dims : to->long_dims;
  from->view = (tfp_tensor){0};
  from->buffer = NULL;
  from->long_dims = NULL;
}

tfp_code tensor_unshare(struct tensor *tensor, tfp_status *status) {
  if (tensor_is_exclusive(tensor)) {
    return TFP_OK;
  }
  struct tensor copy = {0};
  tfp_code code = tensor_clone(&copy, tensor, status);
  if (code == TFP_OK) {
    tensor_move(tensor, &copy);
  }
  tensor_clear(&copy);
  return code;
}

void tensor_clear(struct tensor *tensor) {
  tensor_drop_elements(tensor);
  if (tensor->long_dims != NULL) {
    free(tensor->long_dims);
    tensor->long_dims = NULL;
  }
  tensor->view = (tfp_tensor){0};
}

/* A list of many items is mostly headers. */
struct lone_header {
  struct tensor tensor;
  struct charge charge;
};

struct tensor *tensor_new(void) {
  /* Not calloc, which bypasses glibc's per-thread cache; the dimensions need no zeros. */
  struct lone_header *header = malloc(sizeof *header);
  if (header == NULL) {
    return NULL;
  }
  header->tensor.view = (tfp_tensor){0};
  header->tensor.buffer = NULL;
  header->tensor.long_dims = NULL;
  header->charge = (struct charge){0};
  if (!charge_add(&header->charge, sizeof *header)) {
    free(header);
    return NULL;
  }
  return &header->tensor;
}

void tensor_delete(struct tensor *tensor) {
  if (tensor != NULL) {
    tensor_clear(tensor);
    charge_drop(&((struct lone_header *)tensor)->charge);
    free(tensor);
  }
}

tfp_code tensor_load(struct tensor *tensor, tfp_status *status) {
  if (tensor_is_stored(tensor)) {
    struct buffer *loaded = NULL;
    TRY(buffer_load(tensor->buffer, NULL, &loaded, status));
    tensor_attach(tensor, loaded);
  }
  return TFP_OK;
}

static void copy_objects(tfp_object **to, tfp_object *const *from, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    tfp_object *old = to[i];
    to[i] = object_ref(from[i]);
    object_unref(old);
  }
}

tfp_code elements_copy(tfp_dtype dtype, void *to, const void *from, int64_t count,
                       tfp_status *status) {
  if (dtype == TFP_STRING) {
    return strings_copy(to, from, count) ? TFP_OK : status_no_memory(status);
  }
  if (dtype_holds_objects(dtype)) {
    copy_objects(to, from, count);
  } else if (count > 0) {
    memcpy(to, from, (size_t)count * dtype_size(dtype));
  }
  return TFP_OK;
}
