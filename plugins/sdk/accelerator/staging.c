/* A ring of pinned slabs. Uploads fill one after another, and a slab is used again when the last
 * upload from it is done. */
#include "sdk/accelerator/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { SLAB_BYTES = 4 << 20, SLABS = 16, ALIGNMENT = 256 };

struct slab {
  struct pinned pinned;
  uint64_t used;
  /* Of its last upload. All of its uploads are on one stream. */
  void *stream;
  void *event;
};

struct staging {
  const struct staging_source *source;
  void *device;
  pthread_mutex_t lock;
  struct slab slabs[SLABS];
  size_t current;
};

struct staging *staging_create(const struct staging_source *source, void *device) {
  struct staging *staging = calloc(1, sizeof *staging);
  if (staging != NULL) {
    staging->source = source;
    staging->device = device;
    pthread_mutex_init(&staging->lock, NULL);
  }
  return staging;
}

static void forget_event(const struct staging *staging, struct slab *slab) {
  if (slab->event != NULL) {
    staging->source->driver->event_destroy(staging->device, slab->event);
    slab->event = NULL;
  }
}

void staging_destroy(struct staging *staging) {
  if (staging == NULL) {
    return;
  }
  for (size_t i = 0; i < SLABS; i++) {
    forget_event(staging, &staging->slabs[i]);
    if (staging->slabs[i].pinned.data != NULL) {
      staging->source->unpin(staging->device, staging->slabs[i].pinned);
    }
  }
  pthread_mutex_destroy(&staging->lock);
  free(staging);
}

/* Empties the slab if its uploads are done. */
static tfp_code reclaim(const struct staging *staging, struct slab *slab, bool waits,
                        tfp_status *status) {
  const tfp_device_driver *driver = staging->source->driver;
  int32_t happened = 1;
  tfp_code code = TFP_OK;
  if (slab->event != NULL) {
    code = waits ? driver->event_synchronize(staging->device, slab->event, status)
                 : driver->event_query(staging->device, slab->event, &happened, status);
  }
  if (happened || code != TFP_OK) {
    forget_event(staging, slab);
    slab->used = 0;
  }
  return code;
}

static tfp_code find_room(struct staging *staging, const void *stream, struct slab **found,
                          tfp_status *status) {
  struct slab *slab = &staging->slabs[staging->current];
  TRY(reclaim(staging, slab, false, status));
  if (slab->used > 0 && (slab->used == SLAB_BYTES || slab->stream != stream)) {
    staging->current = (staging->current + 1) % SLABS;
    slab = &staging->slabs[staging->current];
    TRY(reclaim(staging, slab, true, status));
  }
  *found = slab;
  return slab->pinned.data != NULL
             ? TFP_OK
             : staging->source->pin(staging->device, SLAB_BYTES, &slab->pinned, status);
}

/* Sends as much as the next slab has room for, and lowers `*size` to that. */
static tfp_code send_part(struct staging *staging, void *stream, void *memory, uint64_t offset,
                          const void *from, uint64_t *size, tfp_status *status) {
  struct slab *slab = NULL;
  TRY(find_room(staging, stream, &slab, status));
  *size = (uint64_t)min_i64((int64_t)*size, SLAB_BYTES - (int64_t)slab->used);
  const void *staged = memcpy((char *)slab->pinned.data + slab->used, from, *size);
  TRY(staging->source->upload(staging->device, stream, memory, offset, staged, *size, status));
  slab->used += (uint64_t)round_up((int64_t)*size, ALIGNMENT);
  slab->stream = stream;
  void *event = NULL;
  TRY(staging->source->driver->event_record(staging->device, stream, &event, status));
  forget_event(staging, slab);
  slab->event = event;
  return TFP_OK;
}

tfp_code staging_upload(struct staging *staging, void *stream, void *memory, uint64_t offset,
                        const void *from, uint64_t size, tfp_status *status) {
  tfp_code code = TFP_OK;
  pthread_mutex_lock(&staging->lock);
  for (uint64_t done = 0, part = 0; code == TFP_OK && done < size; done += part) {
    part = size - done;
    code =
        send_part(staging, stream, memory, offset + done, (const char *)from + done, &part, status);
  }
  pthread_mutex_unlock(&staging->lock);
  return code;
}
