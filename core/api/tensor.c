/* tf_tensor.h and tf_datatype.h. */
#include "api/internal.h"
#include "base/log.h"
#include "graph/tensor_proto.h"

size_t TF_DataTypeSize(TF_DataType type) {
  return dtype_is_plain(type) ? dtype_size(type) : 0;
}

static tfp_code describe(struct tensor *tensor, tfp_dtype dtype, const int64_t *dims, int rank,
                         tfp_status *status) {
  bool known = rank == 0 || (rank > 0 && dims != NULL);
  for (int i = 0; known && i < rank; i++) {
    known = dims[i] >= 0;
  }
  if (!known) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "a tensor's rank and dimensions must not be negative");
  }
  if (dtype_size(dtype) == 0 || dtype_holds_objects(dtype)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a client cannot make a tensor of type %d", dtype);
  }
  return tensor_describe(tensor, dtype, (tfp_shape){rank, dims}, status);
}

/* A header that `length` bytes are enough for, or NULL. */
static struct tensor *new_header(tfp_dtype dtype, const int64_t *dims, int rank, size_t length) {
  struct tensor *tensor = tensor_new();
  tfp_status status = {0};
  if (tensor != NULL && (describe(tensor, dtype, dims, rank, &status) != TFP_OK ||
                         (uint64_t)tensor->view.count > length / dtype_size(dtype))) {
    tensor_delete(tensor);
    status_clear(&status);
    return NULL;
  }
  return tensor;
}

static TF_Tensor *with_buffer(struct tensor *tensor, struct buffer *buffer) {
  if (buffer == NULL) {
    tensor_delete(tensor);
    return NULL;
  }
  buffer->foreign = true;
  tensor_attach(tensor, buffer);
  return (TF_Tensor *)tensor;
}

TF_Tensor *TF_AllocateTensor(TF_DataType type, const int64_t *dims, int num_dims, size_t length) {
  struct tensor *tensor = new_header(type, dims, num_dims, length);
  return with_buffer(tensor, tensor == NULL ? NULL : buffer_create(type, length));
}

static bool is_aligned(const void *data) {
  return (uintptr_t)data % BUFFER_ALIGNMENT == 0;
}

TF_Tensor *TF_NewTensor(TF_DataType type, const int64_t *dims, int num_dims, void *data,
                        size_t length,
                        void (*deallocator)(void *data, size_t length, void *argument),
                        void *argument) {
  TF_Tensor *made = NULL;
  bool shares = type == TF_STRING || is_aligned(data);
  if (shares) {
    struct tensor *tensor = new_header(type, dims, num_dims, data == NULL ? 0 : length);
    made = with_buffer(tensor,
                       tensor == NULL ? NULL : buffer_wrap(data, length, deallocator, argument));
  } else {
    made = TF_AllocateTensor(type, dims, num_dims, length);
    if (made != NULL) {
      memcpy(TF_TensorData(made), data, length);
    }
  }
  if ((made == NULL || !shares) && deallocator != NULL) {
    deallocator(data, length, argument);
  }
  return made;
}

tfp_code client_tensor_copy(const struct tensor *tensor, TF_Tensor **copy, tfp_status *status) {
  struct tensor *clone = tensor_new();
  tfp_code code = clone == NULL ? status_no_memory(status) : tensor_clone(clone, tensor, status);
  if (code != TFP_OK) {
    tensor_delete(clone);
  }
  *copy = code == TFP_OK ? client_tensor(clone) : NULL;
  return code;
}

void TF_DeleteTensor(TF_Tensor *tensor) {
  tensor_delete(api_tensor(tensor));
}

TF_Tensor *TF_TensorMaybeMove(TF_Tensor *tensor) {
  const struct buffer *buffer = api_tensor(tensor)->buffer;
  /* A wrapped buffer has no type, and its bytes are the client's. */
  bool alone =
      buffer != NULL && buffer->dtype != TFP_NO_TYPE && atomic_load(&buffer->references) == 1;
  return alone ? tensor : NULL;
}

TF_DataType TF_TensorType(const TF_Tensor *tensor) {
  return (TF_DataType)api_tensor(tensor)->view.dtype;
}

int TF_NumDims(const TF_Tensor *tensor) {
  return api_tensor(tensor)->view.rank;
}

int64_t TF_Dim(const TF_Tensor *tensor, int index) {
  const tfp_tensor *view = &api_tensor(tensor)->view;
  return index >= 0 && index < view->rank ? view->dims[index] : -1;
}

void TF_SetShape(TF_Tensor *tensor, const int64_t *dims, int num_dims) {
  struct tensor *own = api_tensor(tensor);
  struct tensor shaped = {0};
  tfp_status status = {0};
  if (describe(&shaped, own->view.dtype, dims, num_dims, &status) == TFP_OK &&
      shaped.view.count <= own->view.count) {
    tensor_point_at(&shaped, own, 0);
    tensor_move(own, &shaped);
  } else {
    log_message(TFP_LOG_ERROR, "TF_SetShape left a tensor as %s: it is too small for that shape",
                shape_text(shape_of(&own->view)).text);
  }
  tensor_clear(&shaped);
  status_clear(&status);
}

int64_t TF_TensorElementCount(const TF_Tensor *tensor) {
  return api_tensor(tensor)->view.count;
}

size_t TF_TensorByteSize(const TF_Tensor *tensor) {
  return tensor_bytes(api_tensor(tensor));
}

void *TF_TensorData(const TF_Tensor *tensor) {
  const tfp_tensor *view = &api_tensor(tensor)->view;
  /* Only a kernel sees a tensor in a device's memory. */
  return view->memory != NULL ? (char *)view->memory + view->offset : view->data;
}

size_t TF_TensorDefaultAlignment(void) {
  return BUFFER_ALIGNMENT;
}

bool TF_TensorIsAligned(const TF_Tensor *tensor) {
  return is_aligned(TF_TensorData(tensor));
}

static tfp_code bitcast(const struct tensor *from, struct tensor *cast, tfp_status *status) {
  if (!dtype_is_plain(from->view.dtype) || !dtype_is_plain(cast->view.dtype)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a %s tensor cannot be bitcast to %s",
                dtype_name(from->view.dtype), dtype_name(cast->view.dtype));
  }
  size_t size = dtype_size(cast->view.dtype);
  if (tensor_bytes(from) % size != 0 || tensor_bytes(from) / size != (uint64_t)cast->view.count) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%zu bytes cannot be bitcast to %s %s",
                tensor_bytes(from), dtype_name(cast->view.dtype),
                shape_text(shape_of(&cast->view)).text);
  }
  tensor_point_at(cast, from, 0);
  return TFP_OK;
}

void TF_TensorBitcastFrom(const TF_Tensor *from, TF_DataType type, TF_Tensor *to,
                          const int64_t *dims, int num_dims, TF_Status *status) {
  tfp_status *own = api_status(status);
  struct tensor cast = {0};
  if (describe(&cast, type, dims, num_dims, own) == TFP_OK &&
      bitcast(api_tensor(from), &cast, own) == TFP_OK) {
    tensor_move(api_tensor(to), &cast);
  }
  tensor_clear(&cast);
}

void TF_TensorFromProto(const TF_Buffer *from, TF_Tensor *to, TF_Status *status) {
  struct tensor decoded = {0};
  if (tensor_decode(api_bytes(from), &decoded, api_status(status)) == TFP_OK) {
    tensor_move(api_tensor(to), &decoded);
    client_tensor(api_tensor(to));
  }
}
