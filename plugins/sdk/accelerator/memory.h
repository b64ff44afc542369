/* A pool of a device's memory, and pinned staging for uploads. Both are safe from any thread. */
#ifndef PLUGINS_SDK_ACCELERATOR_MEMORY_H
#define PLUGINS_SDK_ACCELERATOR_MEMORY_H

#include "sdk/sdk.h"

#include <tf_plugin/device.h>

struct memory_source {
  /* RESOURCE_EXHAUSTED makes the pool give back what it holds, and try once more. */
  tfp_code (*reserve)(void *device, uint64_t size, void **memory, tfp_status *status);
  /* Work that uses the memory may still be queued. */
  void (*release)(void *device, void *memory);
};

/* A freed block serves the next request of its size on the same stream, with no wait. */
struct memory_pool;

/* It never holds more than `limit` bytes. `source` is static. NULL if memory ran out. */
struct memory_pool *memory_pool_create(const struct memory_source *source, void *device,
                                       uint64_t limit);
void memory_pool_destroy(struct memory_pool *pool);
/* These three are the driver's slots of the same names. */
tfp_code memory_pool_allocate(struct memory_pool *pool, void *stream, uint64_t size, void **memory,
                              tfp_status *status);
void memory_pool_deallocate(struct memory_pool *pool, void *stream, void *memory, uint64_t size);
void memory_pool_statistics(struct memory_pool *pool, tfp_memory_statistics *statistics);
/* Before a stream is destroyed, with its work done: its blocks may then serve any stream. */
void memory_pool_forget_stream(struct memory_pool *pool, void *stream);

struct pinned {
  void *data;
  void *handle; /* the plugin's own */
};

struct staging_source {
  tfp_code (*pin)(void *device, uint64_t size, struct pinned *pinned, tfp_status *status);
  void (*unpin)(void *device, struct pinned pinned);
  /* Queues a copy from pinned memory. */
  tfp_code (*upload)(void *device, void *stream, void *memory, uint64_t offset, const void *from,
                     uint64_t size, tfp_status *status);
  /* For its events. */
  const tfp_device_driver *driver;
};

struct staging;

/* `source` is static. NULL if memory ran out. */
struct staging *staging_create(const struct staging_source *source, void *device);
void staging_destroy(struct staging *staging);
/* The `copy_to_device` of a driver with TFP_DEVICE_STAGES_UPLOADS, for a stream that is not NULL.
 * It waits only while 64 MiB of earlier uploads are under way. */
tfp_code staging_upload(struct staging *staging, void *stream, void *memory, uint64_t offset,
                        const void *from, uint64_t size, tfp_status *status);

#endif
