#include "pjrt/buffers.h"

#include "pjrt/streams.h"
#include "pjrt/types.h"

#include <pthread.h>

/* XLA keeps a buffer's outside references in a list that it does not lock. */
static pthread_mutex_t references_lock = PTHREAD_MUTEX_INITIALIZER;

static tfp_code send(const struct device *device, tfp_dtype dtype, tfp_shape shape,
                     const void *data, enum pjrt_host_use use, struct pjrt_from_host *sent,
                     tfp_status *status) {
  static const _Alignas(64) char nothing[1];
  const struct element_type *type = NULL;
  TRY(type_from_dtype(dtype, &type, status));
  *sent = (struct pjrt_from_host){PJRT_HEAD(pjrt_from_host, buffer),
                                  .client = library.client,
                                  .data = data == NULL ? nothing : data,
                                  .type = type->in_buffers,
                                  .dims = shape.dims,
                                  .rank = (size_t)shape.rank,
                                  .use = use,
                                  .device = device->native};
  return pjrt_call(PJRT_CLIENT_BUFFER_FROM_HOST, sent, status);
}

tfp_code buffer_from_bytes(const struct device *device, tfp_dtype dtype, tfp_shape shape,
                           const void *data, pjrt_buffer **buffer, tfp_status *status) {
  struct pjrt_from_host sent;
  TRY(send(device, dtype, shape, data, PJRT_READS_DURING_CALL, &sent, status));
  destroy(PJRT_EVENT_DESTROY, sent.done_with_data);
  *buffer = sent.buffer;
  return TFP_OK;
}

static void release_source(pjrt_error *error, void *kept) {
  take_error(error, NULL);
  host->tensor->release(kept);
}

/* On a CPU the library uses the elements in place, until the buffer and the work on it are gone.
 * Elsewhere it copies them in the background. */
static tfp_code share(const struct device *device, const tfp_tensor *from, pjrt_buffer **buffer,
                      tfp_status *status) {
  tfp_tensor *kept = NULL;
  TRY(host->tensor->keep(from, &kept, status));
  struct pjrt_from_host sent;
  tfp_code code =
      send(device, kept->dtype, shape_of(kept), kept->data, PJRT_MAY_SHARE, &sent, status);
  if (code != TFP_OK) {
    host->tensor->release(kept);
    return code;
  }
  struct pjrt_on_ready notice = {PJRT_HEAD(pjrt_on_ready, context), sent.done_with_data,
                                 release_source, kept};
  code = pjrt_call(PJRT_EVENT_ON_READY, &notice, status);
  if (code != TFP_OK) {
    destroy(PJRT_BUFFER_DESTROY, sent.buffer);
    act(PJRT_EVENT_AWAIT, sent.done_with_data, NULL);
    host->tensor->release(kept);
  }
  destroy(PJRT_EVENT_DESTROY, sent.done_with_data);
  *buffer = sent.buffer;
  return code;
}

tfp_code buffer_create(void *device, void *stream, const tfp_tensor *from, int32_t may_keep,
                       void **memory, tfp_status *status) {
  pjrt_buffer *buffer = NULL;
  TRY(may_keep
          ? share(device, from, &buffer, status)
          : buffer_from_bytes(device, from->dtype, shape_of(from), from->data, &buffer, status));
  pjrt_event *ready = NULL;
  tfp_code code = ask_pointer(PJRT_BUFFER_READY_EVENT, buffer, &ready, status);
  if (code == TFP_OK) {
    code = stream_add(stream, ready, status);
  }
  if (code != TFP_OK) {
    destroy(PJRT_BUFFER_DESTROY, buffer);
    return code;
  }
  *memory = buffer;
  return TFP_OK;
}

/* The library keeps the memory for the work that still uses it. */
void buffer_destroy(void *device, void *stream, void *memory, uint64_t size) {
  (void)device;
  (void)stream;
  (void)size;
  destroy(PJRT_BUFFER_DESTROY, memory);
}

tfp_code buffer_read(void *device, void *stream, void *memory, const tfp_tensor *to,
                     tfp_status *status) {
  (void)device;
  if (to->count == 0) {
    return TFP_OK;
  }
  /* Without a layout, the elements would come in the device's own order. */
  int64_t minor_to_major[TFP_MAX_RANK];
  for (int32_t i = 0; i < to->rank; i++) {
    minor_to_major[i] = to->rank - 1 - i;
  }
  struct pjrt_layout row_major = {
      PJRT_HEAD(pjrt_layout, kind),
      {PJRT_HEAD(pjrt_tiled, tile_count), minor_to_major, (size_t)to->rank},
      PJRT_TILED};
  struct pjrt_to_host copy = {PJRT_HEAD(pjrt_to_host, done), memory, &row_major, to->data,
                              (size_t)(to->count * element_size(to))};
  TRY(pjrt_call(PJRT_BUFFER_TO_HOST, &copy, status));
  return stream_add(stream, copy.done, status);
}

static tfp_code check_fixed_shape(pjrt_buffer *buffer, size_t rank, tfp_status *status) {
  struct pjrt_list_query dynamic;
  bool is_dynamic = ask_list(PJRT_BUFFER_DYNAMIC_DIMENSIONS, buffer, &dynamic, NULL) == TFP_OK &&
                    dynamic.count > 0;
  if (is_dynamic || rank > TFP_MAX_RANK) {
    return FAIL(status, TFP_UNIMPLEMENTED,
                "a tensor cannot be a buffer with a dynamic dimension, or more than %d",
                TFP_MAX_RANK);
  }
  return TFP_OK;
}

tfp_code buffer_describe(void *device, void *memory, tfp_dtype *dtype, tfp_shape *shape,
                         tfp_status *status) {
  pjrt_device *owner = NULL;
  TRY(ask_pointer(PJRT_BUFFER_DEVICE, memory, &owner, status));
  if (owner != ((const struct device *)device)->native) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "the buffer is on another device, or from another client");
  }
  int number = 0;
  const struct element_type *type = NULL;
  struct pjrt_list_query dims;
  TRY(ask_int(PJRT_BUFFER_ELEMENT_TYPE, memory, &number, status));
  TRY(type_from_buffer(number, &type, status));
  TRY(ask_list(PJRT_BUFFER_DIMENSIONS, memory, &dims, status));
  TRY(check_fixed_shape(memory, dims.count, status));
  *dtype = type->dtype;
  *shape = (tfp_shape){(int32_t)dims.count, dims.items};
  return TFP_OK;
}

static bool is_row_major(pjrt_buffer *buffer) {
  struct pjrt_layout_query query = {PJRT_HEAD(pjrt_layout_query, result), buffer};
  const struct pjrt_tiled *layout = &query.result.tiled;
  if (pjrt_call(PJRT_BUFFER_GET_LAYOUT, &query, NULL) != TFP_OK ||
      query.result.kind != PJRT_TILED || layout->tile_count != 0) {
    return false;
  }
  for (size_t i = 0; i < layout->rank; i++) {
    if (layout->minor_to_major[i] != (int64_t)(layout->rank - 1 - i)) {
      return false;
    }
  }
  return true;
}

static bool becomes_ready(pjrt_buffer *buffer) {
  pjrt_event *ready = NULL;
  return ask_pointer(PJRT_BUFFER_READY_EVENT, buffer, &ready, NULL) == TFP_OK &&
         stream_add(NULL, ready, NULL) == TFP_OK;
}

/* Whatever fails here is reported by the read that follows. */
void *buffer_map(void *device, void *memory) {
  (void)device;
  if (!ask_bool(PJRT_BUFFER_IS_ON_CPU, memory) || !becomes_ready(memory) || !is_row_major(memory)) {
    return NULL;
  }
  void *data = NULL;
  pthread_mutex_lock(&references_lock);
  if (act(PJRT_BUFFER_INCREASE_REFERENCES, memory, NULL) == TFP_OK &&
      ask_pointer(PJRT_BUFFER_DATA_POINTER, memory, &data, NULL) != TFP_OK) {
    act(PJRT_BUFFER_DECREASE_REFERENCES, memory, NULL);
  }
  pthread_mutex_unlock(&references_lock);
  return data;
}

void buffer_unmap(void *device, void *memory) {
  (void)device;
  pthread_mutex_lock(&references_lock);
  act(PJRT_BUFFER_DECREASE_REFERENCES, memory, NULL);
  pthread_mutex_unlock(&references_lock);
}
