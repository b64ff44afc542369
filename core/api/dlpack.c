/* DLPack. The structs have the layout of its DLManagedTensor. */
#include "api/eager.h"
#include "tensor/stream.h"

#include <inttypes.h>
#include <stdlib.h>
#include <tensorflow/c/eager/dlpack.h>

enum { DL_CPU = 1 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6 };

struct dl_tensor {
  void *data;
  int32_t device_type;
  int32_t device_id;
  int32_t rank;
  uint8_t type_code;
  uint8_t bits;
  uint16_t lanes;
  int64_t *dims;
  int64_t *strides; /* in elements; NULL for row-major order */
  uint64_t byte_offset;
  void *owner;
  void (*deleter)(struct dl_tensor *self);
};

static const struct {
  tfp_dtype dtype;
  uint8_t code;
} type_codes[] = {
    {TFP_INT8, DL_INT},          {TFP_INT16, DL_INT},          {TFP_INT32, DL_INT},
    {TFP_INT64, DL_INT},         {TFP_UINT8, DL_UINT},         {TFP_UINT16, DL_UINT},
    {TFP_UINT32, DL_UINT},       {TFP_UINT64, DL_UINT},        {TFP_HALF, DL_FLOAT},
    {TFP_FLOAT, DL_FLOAT},       {TFP_DOUBLE, DL_FLOAT},       {TFP_BFLOAT16, DL_BFLOAT},
    {TFP_COMPLEX64, DL_COMPLEX}, {TFP_COMPLEX128, DL_COMPLEX}, {TFP_BOOL, DL_BOOL},
};

static uint8_t bits_of(tfp_dtype dtype) {
  return (uint8_t)(dtype_size(dtype) * CHAR_BIT);
}

/* Its `owner` is a reference to the buffer. */
struct exported {
  struct dl_tensor tensor;
  int64_t numbers[]; /* the dimensions, then the strides */
};

static void delete_exported(struct dl_tensor *tensor) {
  buffer_unref(tensor->owner);
  free(tensor);
}

static tfp_code code_of(tfp_dtype dtype, uint8_t *code, tfp_status *status) {
  for (size_t i = 0; i < COUNT_OF(type_codes); i++) {
    if (type_codes[i].dtype == dtype) {
      *code = type_codes[i].code;
      return TFP_OK;
    }
  }
  return FAIL(status, TFP_INVALID_ARGUMENT, "DLPack has no type %s", dtype_name(dtype));
}

static tfp_code export_handle(tfp_handle *handle, struct dl_tensor **result, tfp_status *status) {
  tfp_device *device = handle->target.device;
  if (device == NULL || (device_home(device) != NULL && device->driver->dlpack_type == 0)) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "DLPack has no device %s; unpack the handle or copy it to a CPU",
                target_name(handle->target));
  }
  uint8_t code = 0;
  TRY(code_of(handle->dtype, &code, status));
  TRY(handle_wait(handle, status));
  const tfp_tensor *view = &handle->tensor.view;
  if (view->device != NULL) {
    /* DLPack has no streams, so the elements must be there. */
    TRY(device_finish(view->device, device_mark(view->device), status));
  }
  struct exported *exported = malloc(sizeof *exported + 2 * (size_t)view->rank * sizeof(int64_t));
  if (exported == NULL) {
    return status_no_memory(status);
  }
  exported->tensor = (struct dl_tensor){
      .data = view->data,
      .device_type = DL_CPU,
      .device_id = strcmp(device->driver->type, HOST_DEVICE_TYPE) == 0 ? device->ordinal : 0,
      .rank = view->rank,
      .type_code = code,
      .bits = bits_of(view->dtype),
      .lanes = 1,
      .dims = exported->numbers,
      .strides = exported->numbers + view->rank,
      .owner = buffer_ref(handle->tensor.buffer),
      .deleter = delete_exported,
  };
  if (view->device != NULL) {
    exported->tensor.data = view->memory;
    exported->tensor.byte_offset = view->offset;
    exported->tensor.device_type = view->device->driver->dlpack_type;
    exported->tensor.device_id = view->device->driver_ordinal;
  }
  int64_t stride = 1;
  for (int32_t axis = view->rank - 1; axis >= 0; axis--) {
    exported->tensor.dims[axis] = view->dims[axis];
    exported->tensor.strides[axis] = stride;
    stride *= view->count > 0 ? view->dims[axis] : 1;
  }
  *result = &exported->tensor;
  return TFP_OK;
}

void *TFE_HandleToDLPack(TFE_TensorHandle *handle, TF_Status *status) {
  struct dl_tensor *tensor = NULL;
  if (api_enter(handle, "handle", status) == TFP_OK) {
    export_handle(api_handle(handle), &tensor, own_status(status));
  }
  return tensor;
}

void TFE_CallDLManagedTensorDeleter(void *managed) {
  struct dl_tensor *tensor = managed;
  if (tensor != NULL && tensor->deleter != NULL) {
    tensor->deleter(tensor);
  }
}

static void release_imported(void *data, size_t size, void *managed) {
  (void)data;
  (void)size;
  TFE_CallDLManagedTensorDeleter(managed);
}

static tfp_code dtype_of(const struct dl_tensor *tensor, tfp_dtype *dtype, tfp_status *status) {
  for (size_t i = 0; tensor->lanes == 1 && i < COUNT_OF(type_codes); i++) {
    if (type_codes[i].code == tensor->type_code && bits_of(type_codes[i].dtype) == tensor->bits) {
      *dtype = type_codes[i].dtype;
      return TFP_OK;
    }
  }
  return FAIL(status, TFP_INVALID_ARGUMENT,
              "DLPack's type of code %d, %d bits and %d lanes is not supported", tensor->type_code,
              tensor->bits, tensor->lanes);
}

static tfp_code device_of(const struct dl_tensor *tensor, const struct context *context,
                          tfp_device **device, tfp_status *status) {
  const struct device_set *set = context_devices(context);
  for (size_t i = 0; i < set->count; i++) {
    const tfp_device_driver *driver = set->devices[i]->driver;
    int32_t type = driver == context->host->driver ? DL_CPU : driver->dlpack_type;
    if (type != 0 && type == tensor->device_type &&
        set->devices[i]->driver_ordinal == tensor->device_id) {
      *device = set->devices[i];
      return TFP_OK;
    }
  }
  return FAIL(status, TFP_INVALID_ARGUMENT,
              "DLPack's device %d of type %d is none of the context's; copy the tensor to the CPU",
              tensor->device_id, tensor->device_type);
}

/* The stride of an axis with one element says nothing. */
static tfp_code check_dense(const struct dl_tensor *tensor, tfp_status *status) {
  int64_t expected = 1;
  for (int32_t axis = tensor->rank - 1; axis >= 0; axis--) {
    if (tensor->dims[axis] != 1 && tensor->strides[axis] != expected) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "axis %d has the stride %" PRId64 ", not %" PRId64
                  "; make the tensor contiguous and row-major",
                  axis, tensor->strides[axis], expected);
    }
    expected *= tensor->dims[axis];
  }
  return TFP_OK;
}

/* Another library's memory on a device. */
struct borrowed {
  tfp_device *device;
  struct dl_tensor *tensor;
};

/* The owner may reuse it at once, so the work that is queued on it must be done. A failure of that
 * work stays with the device, for the run that waits for it. */
static void release_borrowed(void *memory, size_t size, void *context) {
  struct borrowed *borrowed = context;
  tfp_status ignored = {0};
  device_finish(borrowed->device, device_mark(borrowed->device), &ignored);
  status_clear(&ignored);
  release_imported(memory, size, borrowed->tensor);
  free(borrowed);
}

static tfp_code borrow_memory(struct dl_tensor *tensor, tfp_device *device, struct tensor *header,
                              tfp_status *status) {
  if (tensor->data == NULL && header->view.count > 0) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the DLPack tensor has elements, but no data");
  }
  if (tensor->byte_offset % dtype_size(header->view.dtype) != 0) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "the %s elements are not aligned to their size; copy them",
                dtype_name(header->view.dtype));
  }
  struct borrowed *borrowed = malloc(sizeof *borrowed);
  struct buffer *buffer =
      borrowed == NULL ? NULL
                       : buffer_wrap(tensor->data, tensor->byte_offset + tensor_bytes(header),
                                     release_borrowed, borrowed);
  if (buffer == NULL) {
    free(borrowed);
    return status_no_memory(status);
  }
  *borrowed = (struct borrowed){device, tensor};
  buffer->device = device;
  tensor_attach(header, buffer);
  header->view.offset = tensor->byte_offset;
  return TFP_OK;
}

static tfp_code import_to_device(struct dl_tensor *tensor, tfp_device *device, tfp_dtype dtype,
                                 tfp_handle **handle, tfp_status *status) {
  tfp_handle *made = handle_create(dtype, device);
  if (made == NULL) {
    return status_no_memory(status);
  }
  tfp_code code =
      tensor_describe(&made->tensor, dtype, (tfp_shape){tensor->rank, tensor->dims}, status);
  if (code == TFP_OK) {
    code = borrow_memory(tensor, device, &made->tensor, status);
  }
  if (code != TFP_OK) {
    handle_unref(made);
    return code;
  }
  *handle = made;
  return TFP_OK;
}

static tfp_code import_tensor(struct dl_tensor *tensor, const struct context *context,
                              tfp_handle **handle, tfp_status *status) {
  tfp_dtype dtype = TFP_NO_TYPE;
  tfp_device *device = NULL;
  int64_t count = 0;
  tfp_shape shape = {tensor->rank, tensor->dims};
  TRY(dtype_of(tensor, &dtype, status));
  TRY(device_of(tensor, context, &device, status));
  TRY(api_count_elements(dtype, shape, &count, status));
  TRY(tensor->strides == NULL || count == 0 ? TFP_OK : check_dense(tensor, status));
  if (device_home(device) != NULL) {
    return import_to_device(tensor, device, dtype, handle, status);
  }
  char *data = tensor->data == NULL ? NULL : (char *)tensor->data + tensor->byte_offset;
  return api_handle_over(device, dtype, shape, data, (size_t)count * dtype_size(dtype),
                         release_imported, tensor, handle, status);
}

TFE_TensorHandle *TFE_HandleFromDLPack(void *managed, TF_Status *status, TFE_Context *context) {
  tfp_handle *handle = NULL;
  if (api_enter(managed, "DLPack tensor", status) == TFP_OK &&
      api_enter(context, "context", status) == TFP_OK) {
    import_tensor(managed, api_context(context), &handle, own_status(status));
  }
  return client_handle(handle);
}
