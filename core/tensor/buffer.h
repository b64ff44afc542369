/* Counted storage for the elements of tensors. */
#ifndef CORE_TENSOR_BUFFER_H
#define CORE_TENSOR_BUFFER_H

#include "base/budget.h"
#include "base/status.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <tf_plugin/kernel.h>

enum { BUFFER_ALIGNMENT = 64 };

/* Where the elements of a stored buffer come from. Usable from any thread. */
struct buffer_source {
  /* Fills `size` bytes, and may be asked again. DATA_LOSS if they are not what they were. */
  tfp_code (*read)(void *context, void *data, size_t size, tfp_pool *pool, tfp_status *status);
  void (*destroy)(void *context);
};

typedef void (*buffer_deallocator)(void *data, size_t size, void *context);

struct buffer {
  atomic_int references;
  tfp_dtype dtype;
  void *data; /* NULL in a stored buffer */
  /* If not NULL, `data` is no address but what this device's `allocate` gave. */
  tfp_device *device;
  size_t size;
  size_t block_size; /* of the struct with its elements, if they are one block */
  /* A client can reach the bytes and may change them, so whatever outlives a call copies them. */
  bool foreign;
  /* The elements belong to something else too, which only reads them. */
  bool read_only;
  buffer_deallocator deallocate;
  const struct buffer_source *source;
  void *context;
  /* Of a stored buffer whose source is slow to jump in: positive, and rising along the source. */
  uint64_t costly_place;
  /* Of a stored buffer: its elements while anyone holds them. Of those: the way back. */
  struct buffer *loaded;
  struct buffer *origin;
  struct charge charge;
};

/* Each returns one reference, or NULL if memory ran out. */

/* Numbers start undefined. Strings and objects start empty, and are destroyed with the buffer. */
struct buffer *buffer_create(tfp_dtype dtype, size_t size);
/* A foreign buffer over the caller's bytes. The last reference calls `deallocate`, which may be
 * NULL; it destroys no element. */
struct buffer *buffer_wrap(void *data, size_t size, buffer_deallocator deallocate, void *context);
/* Plain elements that are read on demand. It owns `context`, unless it returns NULL. */
struct buffer *buffer_stored(size_t size, const struct buffer_source *source, void *context);

/* Takes over what the device allocated, even if it returns NULL. */
struct buffer *buffer_adopt(tfp_device *device, void *memory, size_t size);

/* One reference to undefined bytes in a device's own memory. */
tfp_code buffer_on_device(tfp_device *device, size_t size, struct buffer **created,
                          tfp_status *status);

/* One reference to the elements of a stored buffer. All who hold them at once share one copy.
 * `pool` may be NULL. */
tfp_code buffer_load(struct buffer *stored, tfp_pool *pool, struct buffer **loaded,
                     tfp_status *status);

/* For one that goes to the client, and that nothing else refers to: it counts for no session. */
void buffer_discharge(struct buffer *buffer);

static inline struct buffer *buffer_ref(struct buffer *buffer) {
  atomic_fetch_add_explicit(&buffer->references, 1, memory_order_relaxed);
  return buffer;
}
/* Accepts NULL. */
void buffer_unref(struct buffer *buffer);

#endif
