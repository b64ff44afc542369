#include "tensor/buffer.h"

#include "base/blocks.h"
#include "base/forks.h"
#include "tensor/dtype.h"
#include "tensor/object.h"
#include "tensor/stream.h"
#include "tensor/string.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Guards `loaded` in every stored buffer. It is never held while reading. */
static pthread_mutex_t loaded_lock = PTHREAD_MUTEX_INITIALIZER;

/* One malloc, aligned by hand, is several times quicker than posix_memalign. */
enum { OVERHEAD = sizeof(struct buffer) + BUFFER_ALIGNMENT };

struct buffer *buffer_create(tfp_dtype dtype, size_t size) {
  struct charge charge = {0};
  bool fits = size <= LARGEST_BLOCK && charge_add(&charge, OVERHEAD + size);
  struct buffer *buffer = fits ? block_take(OVERHEAD + size) : NULL;
  if (buffer == NULL) {
    charge_drop(&charge);
    return NULL;
  }
  char *data = (char *)(buffer + 1);
  data += -(uintptr_t)data & (BUFFER_ALIGNMENT - 1);
  block_forbid(data + size, (char *)buffer + OVERHEAD + size);
  *buffer = (struct buffer){.references = 1,
                            .dtype = dtype,
                            .data = data,
                            .size = size,
                            .block_size = OVERHEAD + size,
                            .charge = charge};
  if (!dtype_is_plain(dtype)) {
    memset(data, 0, size);
  }
  return buffer;
}

static struct buffer *bare_buffer(size_t size, void *context) {
  struct buffer *buffer = malloc(sizeof *buffer);
  if (buffer != NULL) {
    *buffer = (struct buffer){.references = 1, .size = size, .context = context};
  }
  return buffer;
}

struct buffer *buffer_wrap(void *data, size_t size, buffer_deallocator deallocate, void *context) {
  struct buffer *buffer = bare_buffer(size, context);
  if (buffer != NULL) {
    buffer->data = data;
    buffer->foreign = true;
    buffer->deallocate = deallocate;
  }
  return buffer;
}

struct buffer *buffer_stored(size_t size, const struct buffer_source *source, void *context) {
  struct buffer *buffer = bare_buffer(size, context);
  if (buffer != NULL) {
    buffer->source = source;
  }
  return buffer;
}

static void free_on_device(void *memory, size_t size, void *device) {
  device_deallocate(device, memory, size);
}

struct buffer *buffer_adopt(tfp_device *device, void *memory, size_t size) {
  struct buffer *buffer = bare_buffer(size, device);
  if (buffer == NULL) {
    device_deallocate(device, memory, size);
    return NULL;
  }
  buffer->data = memory;
  buffer->device = device;
  buffer->deallocate = free_on_device;
  return buffer;
}

tfp_code buffer_on_device(tfp_device *device, size_t size, struct buffer **created,
                          tfp_status *status) {
  void *memory = NULL;
  TRY(size == 0 ? TFP_OK : device_allocate(device, size, &memory, status));
  *created = buffer_adopt(device, memory, size);
  return *created == NULL ? status_no_memory(status) : TFP_OK;
}

/* A reference to the loaded elements, unless there are none or their last holder is leaving. */
static struct buffer *share_loaded(struct buffer *stored) {
  mutex_lock(&loaded_lock);
  struct buffer *loaded = stored->loaded;
  int count = loaded == NULL ? 0 : atomic_load(&loaded->references);
  while (count > 0 && !atomic_compare_exchange_weak(&loaded->references, &count, count + 1)) {
  }
  mutex_unlock(&loaded_lock);
  return count > 0 ? loaded : NULL;
}

tfp_code buffer_load(struct buffer *stored, tfp_pool *pool, struct buffer **loaded,
                     tfp_status *status) {
  *loaded = share_loaded(stored);
  if (*loaded != NULL) {
    return TFP_OK;
  }
  struct buffer *fresh = buffer_create(TFP_UINT8, stored->size);
  if (fresh == NULL) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED, "cannot allocate %zu bytes for a stored tensor",
                stored->size);
  }
  tfp_code code = stored->source->read(stored->context, fresh->data, fresh->size, pool, status);
  if (code != TFP_OK) {
    buffer_unref(fresh);
    return code;
  }
  fresh->origin = buffer_ref(stored);
  mutex_lock(&loaded_lock);
  stored->loaded = fresh;
  mutex_unlock(&loaded_lock);
  *loaded = fresh;
  return TFP_OK;
}

static void destroy_elements(struct buffer *buffer) {
  if (buffer->dtype == TFP_STRING) {
    strings_destroy(buffer->data, buffer->size / sizeof(tfp_string));
  } else if (dtype_holds_objects(buffer->dtype)) {
    tfp_object **objects = buffer->data;
    for (size_t i = 0; i < buffer->size / sizeof *objects; i++) {
      object_unref(objects[i]);
    }
  }
}

void buffer_discharge(struct buffer *buffer) {
  charge_drop(&buffer->charge);
  tfp_string *strings = buffer->data;
  for (size_t i = 0; buffer->dtype == TFP_STRING && i < buffer->size / sizeof *strings; i++) {
    string_discharge(&strings[i]);
  }
}

static void forget_loaded(struct buffer *loaded) {
  mutex_lock(&loaded_lock);
  if (loaded->origin->loaded == loaded) {
    loaded->origin->loaded = NULL;
  }
  mutex_unlock(&loaded_lock);
  buffer_unref(loaded->origin);
}

void buffer_unref(struct buffer *buffer) {
  if (buffer == NULL ||
      atomic_fetch_sub_explicit(&buffer->references, 1, memory_order_acq_rel) != 1) {
    return;
  }
  destroy_elements(buffer);
  if (buffer->deallocate != NULL) {
    buffer->deallocate(buffer->data, buffer->size, buffer->context);
  }
  if (buffer->source != NULL) {
    buffer->source->destroy(buffer->context);
  }
  if (buffer->origin != NULL) {
    forget_loaded(buffer);
  }
  charge_drop(&buffer->charge);
  /* Weights are read once. */
  block_give_back(buffer, buffer->origin == NULL ? buffer->block_size : 0);
}
