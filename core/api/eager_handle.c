/* TFE_TensorHandle. */
#include "api/eager.h"
#include "autodiff/transfers.h"
#include "eager/wrapper.h"
#include "host/host.h"
#include "tensor/stream.h"

#include <stdlib.h>

TFE_TensorHandle *TFE_NewTensorHandle(const TF_Tensor *tensor, TF_Status *status) {
  tfp_status *own = own_status(status);
  tfp_device *host = NULL;
  tfp_handle *handle = NULL;
  if (api_enter(tensor, "tensor", status) == TFP_OK && host_start(own) == TFP_OK &&
      device_host(&host, own) == TFP_OK) {
    handle_from_tensor(api_tensor(tensor), host, &handle, own);
  }
  return client_handle(handle);
}

TFE_TensorHandle *TFE_NewTensorHandleFromTensor(TFE_Context *context, TF_Tensor *tensor,
                                                TF_Status *status) {
  (void)context;
  return TFE_NewTensorHandle(tensor, status);
}

tfp_code api_count_elements(tfp_dtype dtype, tfp_shape shape, int64_t *count, tfp_status *status) {
  if (dtype_size(dtype) == 0 || dtype_holds_objects(dtype)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a client cannot make a tensor of type %d", dtype);
  }
  TRY(api_check_shape(shape, status));
  TRY(shape_count(shape, count, status));
  return *count >= 0 ? TFP_OK
                     : FAIL(status, TFP_INVALID_ARGUMENT,
                            "a tensor's rank and dimensions must not be negative");
}

TF_Tensor *TFE_AllocateHostTensor(TFE_Context *context, TF_DataType type, const int64_t *dims,
                                  int num_dims, TF_Status *status) {
  (void)context;
  tfp_status *own = api_status(status);
  tfp_shape shape = {num_dims, dims};
  int64_t count = 0;
  if (api_count_elements(type, shape, &count, own) != TFP_OK) {
    return NULL;
  }
  TF_Tensor *tensor = TF_AllocateTensor(type, dims, num_dims, (size_t)count * dtype_size(type));
  if (tensor == NULL) {
    status_no_memory(own);
  }
  return tensor;
}

tfp_code api_check_handles(TFE_TensorHandle *const *handles, int count, const char *noun,
                           tfp_status *status) {
  if (count < 0 || count > MAX_NODE_PORTS || (count > 0 && handles == NULL)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the array of %ss is NULL, or %d is no count of them",
                noun, count);
  }
  for (int i = 0; i < count; i++) {
    if (handles[i] == NULL) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "%s %d is NULL; did making it fail?", noun, i);
    }
  }
  return TFP_OK;
}

static tfp_code create_scalar(tfp_dtype dtype, const void *data, size_t size, tfp_handle **handle,
                              tfp_status *status) {
  if (dtype_size(dtype) == 0 || !dtype_is_plain(dtype) || data == NULL ||
      size != dtype_size(dtype)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%zu bytes are not one number of type %s", size,
                dtype_name(dtype));
  }
  TRY(host_start(status));
  return handle_from_scalar(dtype, data, handle, status);
}

TFE_TensorHandle *TFE_NewTensorHandleFromScalar(TF_DataType type, void *data, size_t length,
                                                TF_Status *status) {
  tfp_handle *handle = NULL;
  create_scalar(type, data, length, &handle, api_status(status));
  return client_handle(handle);
}

static tfp_code describe_memory(struct tensor *tensor, tfp_dtype dtype, tfp_shape shape,
                                const void *data, size_t size, tfp_status *status) {
  int64_t count = 0;
  TRY(api_count_elements(dtype, shape, &count, status));
  TRY(tensor_describe(tensor, dtype, shape, status));
  uint64_t element_size = dtype_size(dtype);
  if (!dtype_is_plain(dtype)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "only numbers can be shared, and not %s",
                dtype_name(dtype));
  }
  if ((uint64_t)count > (data == NULL ? 0 : size) / element_size) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the memory is too small for %s %s",
                dtype_name(dtype), shape_text(shape).text);
  }
  if ((uintptr_t)data % element_size != 0) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "the %s elements are not aligned to their size; copy them", dtype_name(dtype));
  }
  return TFP_OK;
}

tfp_code api_handle_over(tfp_device *device, tfp_dtype dtype, tfp_shape shape, void *data,
                         size_t size, buffer_deallocator deallocate, void *context,
                         tfp_handle **handle, tfp_status *status) {
  if (device_home(device) != NULL) {
    return FAIL(
        status, TFP_UNIMPLEMENTED,
        "only its plugin can allocate the memory of %s; make the handle on a CPU, and copy it",
        device->name);
  }
  tfp_handle *made = handle_create(dtype, device);
  if (made == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = describe_memory(&made->tensor, dtype, shape, data, size, status);
  struct buffer *buffer = code == TFP_OK ? buffer_wrap(data, size, deallocate, context) : NULL;
  if (buffer == NULL) {
    handle_unref(made);
    return code != TFP_OK ? code : status_no_memory(status);
  }
  tensor_attach(&made->tensor, buffer);
  *handle = made;
  return TFP_OK;
}

tfp_code api_refuse_wrapper(const tfp_wrapper_device *wrapper, tfp_status *status) {
  return wrapper == NULL
             ? TFP_OK
             : FAIL(status, TFP_INVALID_ARGUMENT,
                    "%s has no memory of its own; use a device that it wraps", wrapper->name);
}

TFE_TensorHandle *
TFE_NewTensorHandleFromDeviceMemory(TFE_Context *context, const char *device_name, TF_DataType type,
                                    const int64_t *dims, int num_dims, void *data, size_t length,
                                    void (*deallocator)(void *data, size_t length, void *argument),
                                    void *argument, TF_Status *status) {
  tfp_status *own = own_status(status);
  struct target target;
  tfp_handle *handle = NULL;
  if (api_enter(context, "context", status) == TFP_OK &&
      context_need_target(api_context(context), device_name, &target, own) == TFP_OK &&
      api_refuse_wrapper(target.wrapper, own) == TFP_OK) {
    api_handle_over(target.device, type, (tfp_shape){num_dims, dims}, data, length, deallocator,
                    argument, &handle, own);
  }
  if (handle == NULL && deallocator != NULL) {
    deallocator(data, length, argument);
  }
  return client_handle(handle);
}

void TFE_DeleteTensorHandle(TFE_TensorHandle *handle) {
  handle_unref(api_handle(handle));
}

TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle *handle) {
  return (TF_DataType)api_handle(handle)->dtype;
}

static bool is_custom(const TFE_TensorHandle *handle) {
  const tfp_wrapper_device *wrapper = handle == NULL ? NULL : api_handle(handle)->target.wrapper;
  return wrapper != NULL && wrapper->custom != NULL;
}

static tfp_code shape_for_client(TFE_TensorHandle *handle, tfp_shape *shape, TF_Status *status) {
  TRY(api_enter(handle, "handle", status));
  return handle_shape(api_handle(handle), shape, own_status(status));
}

static tfp_code check_shared(tfp_shape shape, int64_t size, TF_Status *status) {
  if (size == TFP_UNKNOWN_SIZE) {
    return FAIL(own_status(status), TFP_UNIMPLEMENTED,
                "the tensor's components share only the shape %s; unpack it and ask each",
                shape_text(shape).text);
  }
  return TFP_OK;
}

/* A custom device may know part of a shape and not the rest, so it is asked only what is needed. */

int TFE_TensorHandleNumDims(TFE_TensorHandle *handle, TF_Status *status) {
  if (is_custom(handle)) {
    const tfp_status *own = api_status(status);
    int rank = api_custom_methods(api_handle(handle))
                   ->num_dims(api_custom_data(api_handle(handle)), status);
    return own->code == TFP_OK ? rank : -1;
  }
  tfp_shape shape;
  return shape_for_client(handle, &shape, status) == TFP_OK ? shape.rank : -1;
}

int64_t TFE_TensorHandleDim(TFE_TensorHandle *handle, int index, TF_Status *status) {
  int rank = TFE_TensorHandleNumDims(handle, status);
  if (rank < 0) {
    return -1;
  }
  if (index < 0 || index >= rank) {
    status_format(own_status(status), TFP_INVALID_ARGUMENT,
                  "a tensor of rank %d has no dimension %d", rank, index);
    return -1;
  }
  if (is_custom(handle)) {
    int64_t size = api_custom_methods(api_handle(handle))
                       ->dim(api_custom_data(api_handle(handle)), index, status);
    return own_status(status)->code == TFP_OK ? size : -1;
  }
  tfp_shape shape;
  bool known = shape_for_client(handle, &shape, status) == TFP_OK &&
               check_shared(shape, shape.dims[index], status) == TFP_OK;
  return known ? shape.dims[index] : -1;
}

int64_t TFE_TensorHandleNumElements(TFE_TensorHandle *handle, TF_Status *status) {
  tfp_shape shape;
  int64_t count = 0;
  bool known = shape_for_client(handle, &shape, status) == TFP_OK &&
               shape_count(shape, &count, own_status(status)) == TFP_OK &&
               check_shared(shape, count, status) == TFP_OK;
  return known ? count : -1;
}

const char *TFE_TensorHandleDeviceName(TFE_TensorHandle *handle, TF_Status *status) {
  return api_enter(handle, "handle", status) == TFP_OK ? target_name(api_handle(handle)->target)
                                                       : NULL;
}

const char *TFE_TensorHandleBackingDeviceName(TFE_TensorHandle *handle, TF_Status *status) {
  const char *name = TFE_TensorHandleDeviceName(handle, status);
  tfp_handle *own = api_handle(handle);
  if (name == NULL || own->target.device == NULL || device_home(own->target.device) == NULL) {
    return name;
  }
  tfp_device *host = NULL;
  if (handle_wait(own, own_status(status)) != TFP_OK ||
      device_host(&host, own_status(status)) != TFP_OK) {
    return NULL;
  }
  return own->tensor.view.device != NULL ? name : host->name;
}

const char *TFE_TensorHandleDeviceType(TFE_TensorHandle *handle, TF_Status *status) {
  if (api_enter(handle, "handle", status) != TFP_OK) {
    return NULL;
  }
  struct target target = api_handle(handle)->target;
  return target.wrapper != NULL ? target.wrapper->type : target.device->driver->type;
}

int TFE_TensorHandleDeviceID(TFE_TensorHandle *handle, TF_Status *status) {
  if (api_enter(handle, "handle", status) != TFP_OK) {
    return -1;
  }
  struct target target = api_handle(handle)->target;
  return target.wrapper != NULL ? target.wrapper->ordinal : target.device->ordinal;
}

void TFE_TensorHandleGetStatus(TFE_TensorHandle *handle, TF_Status *status) {
  if (api_enter(handle, "handle", status) == TFP_OK) {
    handle_wait(api_handle(handle), own_status(status));
  }
}

TFE_TensorHandle *TFE_TensorHandleCopySharingTensor(TFE_TensorHandle *handle, TF_Status *status) {
  return api_enter(handle, "handle", status) == TFP_OK
             ? client_handle(handle_ref(api_handle(handle)))
             : NULL;
}

/* Clients write to results and free their strings, so elements that a variable or a plan may hold
 * are copied. */
static tfp_code hand_over(const struct tensor *tensor, TF_Tensor **result, tfp_status *status) {
  if (!dtype_is_plain(tensor->view.dtype) ||
      (!tensor->buffer->foreign && !tensor_is_exclusive(tensor))) {
    return client_tensor_copy(tensor, result, status);
  }
  struct tensor *shared = tensor_new();
  tfp_code code = shared == NULL ? status_no_memory(status) : tensor_keep(shared, tensor, status);
  if (code != TFP_OK) {
    tensor_delete(shared);
    return code;
  }
  *result = (TF_Tensor *)shared;
  return TFP_OK;
}

TF_Tensor *TFE_TensorHandleResolve(TFE_TensorHandle *handle, TF_Status *status) {
  tfp_handle *on_host = NULL;
  TF_Tensor *result = NULL;
  if (api_enter(handle, "handle", status) == TFP_OK &&
      handle_to_host(api_handle(handle), &on_host, own_status(status)) == TFP_OK) {
    hand_over(&on_host->tensor, &result, own_status(status));
    handle_unref(on_host);
  }
  return result;
}

TFE_TensorHandle *TFE_TensorHandleCopyToDevice(TFE_TensorHandle *handle, TFE_Context *context,
                                               const char *device_name, TF_Status *status) {
  struct target target;
  tfp_handle *copy = NULL;
  if (api_enter(handle, "handle", status) == TFP_OK &&
      api_enter(context, "context", status) == TFP_OK &&
      context_need_target(api_context(context), device_name == NULL ? "" : device_name, &target,
                          own_status(status)) == TFP_OK) {
    transfer_copy(api_handle(handle), target, &copy, own_status(status));
  }
  return client_handle(copy);
}

/* NULL, with the status set, unless the handle has elements of its own. */
static const struct tensor *memory_of(TFE_TensorHandle *handle, TF_Status *status) {
  bool has_memory =
      api_enter(handle, "handle", status) == TFP_OK &&
      api_refuse_wrapper(api_handle(handle)->target.wrapper, own_status(status)) == TFP_OK &&
      handle_wait(api_handle(handle), own_status(status)) == TFP_OK;
  return has_memory ? &api_handle(handle)->tensor : NULL;
}

void *TFE_TensorHandleDevicePointer(TFE_TensorHandle *handle, TF_Status *status) {
  if (is_custom(handle)) {
    api_status(status);
    return api_custom_data(api_handle(handle));
  }
  const struct tensor *tensor = memory_of(handle, status);
  if (tensor == NULL || tensor->view.device == NULL) {
    return tensor == NULL ? NULL : tensor->view.data;
  }
  if (tensor->view.offset != 0) {
    status_format(own_status(status), TFP_UNIMPLEMENTED,
                  "the tensor starts inside a block of %s, which has no addresses; copy it",
                  tensor->view.device->name);
    return NULL;
  }
  return tensor->view.memory;
}

size_t TFE_TensorHandleDeviceMemorySize(TFE_TensorHandle *handle, TF_Status *status) {
  const struct tensor *tensor = memory_of(handle, status);
  return tensor == NULL ? 0 : tensor_bytes(tensor);
}

struct TFE_TensorDebugInfo {
  int rank;
  int64_t dims[];
};

TFE_TensorDebugInfo *TFE_TensorHandleTensorDebugInfo(TFE_TensorHandle *handle, TF_Status *status) {
  tfp_shape shape;
  if (shape_for_client(handle, &shape, status) != TFP_OK) {
    return NULL;
  }
  TFE_TensorDebugInfo *info = malloc(sizeof *info + (size_t)shape.rank * sizeof *info->dims);
  if (info == NULL) {
    status_no_memory(own_status(status));
    return NULL;
  }
  info->rank = shape.rank;
  for (int32_t i = 0; i < shape.rank; i++) {
    info->dims[i] = shape.dims[i];
  }
  return info;
}

void TFE_DeleteTensorDebugInfo(TFE_TensorDebugInfo *info) {
  free(info);
}

int TFE_TensorDebugInfoOnDeviceNumDims(TFE_TensorDebugInfo *info) {
  return info->rank;
}

int64_t TFE_TensorDebugInfoOnDeviceDim(TFE_TensorDebugInfo *info, int index) {
  return index >= 0 && index < info->rank ? info->dims[index] : -1;
}
