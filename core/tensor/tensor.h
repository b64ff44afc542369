/* A tensor is a small header over a counted buffer. A header belongs to one owner; to share a
 * tensor, make another header over the same buffer. Buffers are safe from any thread. */
#ifndef CORE_TENSOR_TENSOR_H
#define CORE_TENSOR_TENSOR_H

#include "base/status.h"
#include "tensor/buffer.h"
#include "tensor/dtype.h"
#include "tensor/shape.h"

enum { TENSOR_INLINE_RANK = 6 };

/* Zero is a valid empty header. It points into itself, so it moves only through tensor_move. */
struct tensor {
  tfp_tensor view;
  /* NULL if there are no elements yet, or if they are borrowed from a run's arena. */
  struct buffer *buffer;
  int64_t *long_dims;
  int64_t inline_dims[TENSOR_INLINE_RANK];
};

/* Every tfp_tensor is the head of a struct tensor. */
static inline const struct tensor *tensor_of(const tfp_tensor *view) {
  return (const struct tensor *)view;
}

static inline size_t tensor_bytes(const struct tensor *tensor) {
  return (size_t)tensor->view.count * dtype_size(tensor->view.dtype);
}

/* The functions that fill a header first drop what it held. */

/* A type and a shape, perhaps partly unknown, with no elements. A shape without `dims` has unknown
 * dimensions. */
tfp_code tensor_describe(struct tensor *tensor, tfp_dtype dtype, tfp_shape shape,
                         tfp_status *status);
/* The same, from a header whose shape has been checked already. */
tfp_code tensor_describe_like(struct tensor *tensor, const struct tensor *model,
                              tfp_status *status);
/* Gives new elements to a header whose shape is known: numbers undefined, the rest empty. */
tfp_code tensor_allocate(struct tensor *tensor, tfp_status *status);
/* The same in the memory of `home`, which only plain types can be in. NULL is host memory. */
tfp_code tensor_allocate_at(struct tensor *tensor, tfp_device *home, tfp_status *status);
/* Describes and allocates. */
tfp_code tensor_create(struct tensor *tensor, tfp_dtype dtype, tfp_shape shape, tfp_status *status);
/* Gives `buffer`, and the caller's reference to it, to a described header. */
void tensor_attach(struct tensor *tensor, struct buffer *buffer);

/* The same elements, for as long as `to` lives: shared, or copied if `from` only borrows them. */
tfp_code tensor_keep(struct tensor *to, const struct tensor *from, tfp_status *status);
/* The same for the elements that start at `first` and fill `shape`. */
tfp_code tensor_keep_part(struct tensor *to, const struct tensor *from, int64_t first,
                          tfp_shape shape, tfp_status *status);
/* The same for a described header without elements, which get those from byte `offset` on. */
tfp_code tensor_keep_elements(struct tensor *to, const struct tensor *from, size_t offset,
                              tfp_status *status);
/* Like tensor_keep, but the elements end up at `home`: in that device's memory or, for NULL and
 * for types that are not plain, in the host's. `to` may be `from`. */
tfp_code tensor_transfer(struct tensor *to, const struct tensor *from, tfp_device *home,
                         tfp_status *status);
/* Elements of its own. */
tfp_code tensor_clone(struct tensor *to, const struct tensor *from, tfp_status *status);
/* Like tensor_keep, but it copies elements that a client could still change. */
tfp_code tensor_snapshot(struct tensor *to, const struct tensor *from, tfp_status *status);
/* Leaves `from` empty. */
void tensor_move(struct tensor *to, struct tensor *from);

/* Whether only this header refers to the elements, which the core itself allocated. */
static inline bool tensor_is_exclusive(const struct tensor *tensor) {
  const struct buffer *buffer = tensor->buffer;
  return buffer != NULL && !buffer->foreign && !buffer->read_only && buffer->origin == NULL &&
         buffer->source == NULL &&
         atomic_load_explicit(&buffer->references, memory_order_acquire) == 1;
}
/* Makes it so, by copying them if need be. */
tfp_code tensor_unshare(struct tensor *tensor, tfp_status *status);

/* Points a header that has no elements at those of `from`, from byte `offset` on. It shares their
 * buffer if they have one, and otherwise borrows them too. */
static inline void tensor_point_at(struct tensor *tensor, const struct tensor *from,
                                   size_t offset) {
  tensor->view.data = from->view.data == NULL ? NULL : (char *)from->view.data + offset;
  tensor->view.device = from->view.device;
  tensor->view.memory = from->view.memory;
  tensor->view.offset = from->view.device == NULL ? 0 : from->view.offset + offset;
  tensor->buffer = from->buffer == NULL ? NULL : buffer_ref(from->buffer);
}

/* Drops the elements and keeps the type and shape. */
static inline void tensor_drop_elements(struct tensor *tensor) {
  if (tensor->buffer != NULL) {
    buffer_unref(tensor->buffer);
    tensor->buffer = NULL;
  }
  tensor->view.data = NULL;
  tensor->view.device = NULL;
  tensor->view.memory = NULL;
}

/* Whether there is anything to read: an empty tensor always has all of its elements. */
static inline bool tensor_has_elements(const tfp_tensor *tensor) {
  return tensor->data != NULL || tensor->memory != NULL || tensor->count == 0;
}
/* Drops everything. The header is empty again. */
void tensor_clear(struct tensor *tensor);

/* An empty header on the heap, or NULL. */
struct tensor *tensor_new(void);
/* Accepts NULL. */
void tensor_delete(struct tensor *tensor);

/* tfp_tensor_services.copy_elements. */
tfp_code elements_copy(tfp_dtype dtype, void *to, const void *from, int64_t count,
                       tfp_status *status);

/* A stored tensor has a type and a shape, and a buffer from buffer_stored. */
static inline bool tensor_is_stored(const struct tensor *tensor) {
  return tensor->buffer != NULL && tensor->buffer->source != NULL;
}
/* Makes a stored tensor an ordinary one, and leaves any other alone. */
tfp_code tensor_load(struct tensor *tensor, tfp_status *status);

#endif
