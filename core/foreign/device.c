#include "foreign/device.h"

#include "foreign/client.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_SPARE_BLOCKS = 256 };

struct device {
  SP_Device theirs;
  const struct platform *platform;
  const SP_StreamExecutor *executor;
};

/* The plugin frees memory at once, while queued work may still use it. So freed blocks stay with
 * their stream, whose later work can have them, and go back only after a wait. */
struct stream {
  SP_Stream theirs;
  pthread_mutex_t lock; /* guards the rest */
  SP_DeviceMemoryBase spare[MOST_SPARE_BLOCKS];
  size_t spare_count;
};

tfp_code foreign_device_open(const struct platform *platform, int32_t ordinal, void **opened,
                             tfp_device_info *info, tfp_status *status) {
  struct device *device = malloc(sizeof *device);
  if (device == NULL) {
    return status_no_memory(status);
  }
  *device =
      (struct device){{SP_DEVICE_STRUCT_SIZE, .ordinal = ordinal}, platform, &platform->executor};
  SE_CreateDeviceParams params = {SE_CREATE_DEVICE_PARAMS_STRUCT_SIZE, NULL, ordinal,
                                  &device->theirs};
  if (CLIENT_CALL(status, platform->functions.create_device, &platform->description, &params) !=
      TFP_OK) {
    free(device);
    return status->code;
  }
  int64_t unused = 0;
  int64_t total = 0;
  if (device->executor->device_memory_usage != NULL &&
      device->executor->device_memory_usage(&device->theirs, &unused, &total) && total > 0) {
    info->memory_bytes = (uint64_t)total;
  }
  info->description = device->theirs.hardware_name != NULL ? device->theirs.hardware_name
                                                           : platform->description.name;
  *opened = device;
  return TFP_OK;
}

static void close_device(void *handle) {
  struct device *device = handle;
  device->platform->functions.destroy_device(&device->platform->description, &device->theirs);
  free(device);
}

static SP_Stream their_stream(void *stream) {
  return ((struct stream *)stream)->theirs;
}

static void event_destroy(void *handle, void *event) {
  const struct device *device = handle;
  device->executor->destroy_event(&device->theirs, event);
}

static tfp_code event_record(void *handle, void *stream, void **event, tfp_status *status) {
  const struct device *device = handle;
  SP_Event created = NULL;
  TRY(CLIENT_CALL(status, device->executor->create_event, &device->theirs, &created));
  if (CLIENT_CALL(status, device->executor->record_event, &device->theirs, their_stream(stream),
                  created) != TFP_OK) {
    event_destroy(handle, created);
    return status->code;
  }
  *event = created;
  return TFP_OK;
}

static tfp_code event_query(void *handle, void *event, int32_t *happened, tfp_status *status) {
  const struct device *device = handle;
  SE_EventStatus state = device->executor->get_event_status(&device->theirs, event);
  if (state != SE_EVENT_COMPLETE && state != SE_EVENT_PENDING) {
    return FAIL(status, TFP_INTERNAL, "the device reports that an event has failed");
  }
  *happened = state == SE_EVENT_COMPLETE;
  return TFP_OK;
}

static tfp_code event_synchronize(void *handle, void *event, tfp_status *status) {
  const struct device *device = handle;
  return CLIENT_CALL(status, device->executor->block_host_for_event, &device->theirs, event);
}

static tfp_code stream_wait(void *handle, void *stream, void *event, tfp_status *status) {
  const struct device *device = handle;
  return CLIENT_CALL(status, device->executor->wait_for_event, &device->theirs,
                     their_stream(stream), event);
}

static tfp_code wait_by_event(struct device *device, void *stream, tfp_status *status) {
  void *event = NULL;
  TRY(event_record(device, stream, &event, status));
  tfp_code code = event_synchronize(device, event, status);
  event_destroy(device, event);
  return code;
}

static tfp_code stream_synchronize(void *handle, void *stream, tfp_status *status) {
  struct device *device = handle;
  const SP_StreamExecutor *executor = device->executor;
  TRY(executor->block_host_until_done == NULL ? wait_by_event(device, stream, status)
                                              : CLIENT_CALL(status, executor->block_host_until_done,
                                                            &device->theirs, their_stream(stream)));
  return executor->get_stream_status == NULL ? TFP_OK
                                             : CLIENT_CALL(status, executor->get_stream_status,
                                                           &device->theirs, their_stream(stream));
}

/* Needs the stream's lock. */
static void free_spare_blocks(struct device *device, struct stream *stream) {
  /* A stream that has failed reads nothing more, and says so again when it is synchronised. */
  tfp_status ignored = {0};
  wait_by_event(device, stream, &ignored);
  status_clear(&ignored);
  while (stream->spare_count > 0) {
    device->executor->deallocate(&device->theirs, &stream->spare[--stream->spare_count]);
  }
}

static tfp_code stream_create(void *handle, void **created, tfp_status *status) {
  const struct device *device = handle;
  struct stream *stream = calloc(1, sizeof *stream);
  if (stream == NULL) {
    return status_no_memory(status);
  }
  if (CLIENT_CALL(status, device->executor->create_stream, &device->theirs, &stream->theirs) !=
      TFP_OK) {
    free(stream);
    return status->code;
  }
  pthread_mutex_init(&stream->lock, NULL);
  *created = stream;
  return TFP_OK;
}

static void stream_destroy(void *handle, void *own) {
  struct device *device = handle;
  struct stream *stream = own;
  free_spare_blocks(device, stream);
  device->executor->destroy_stream(&device->theirs, stream->theirs);
  pthread_mutex_destroy(&stream->lock);
  free(stream);
}

static SP_DeviceMemoryBase region(void *memory, uint64_t offset, uint64_t size) {
  return (SP_DeviceMemoryBase){SP_DEVICE_MEMORY_BASE_STRUCT_SIZE, NULL, (char *)memory + offset,
                               size};
}

static void *allocate_new(const struct device *device, uint64_t size) {
  SP_DeviceMemoryBase block = {SP_DEVICE_MEMORY_BASE_STRUCT_SIZE};
  device->executor->allocate(&device->theirs, size, 0, &block);
  return block.opaque;
}

static void *take_spare(struct stream *stream, uint64_t size) {
  for (size_t i = stream->spare_count; i > 0; i--) {
    if (stream->spare[i - 1].size == size) {
      void *memory = stream->spare[i - 1].opaque;
      stream->spare[i - 1] = stream->spare[--stream->spare_count];
      return memory;
    }
  }
  return NULL;
}

static tfp_code allocate(void *handle, void *own, uint64_t size, void **memory,
                         tfp_status *status) {
  struct stream *stream = own;
  pthread_mutex_lock(&stream->lock);
  *memory = take_spare(stream, size);
  if (*memory == NULL) {
    *memory = allocate_new(handle, size);
  }
  if (*memory == NULL && stream->spare_count > 0) {
    free_spare_blocks(handle, stream);
    *memory = allocate_new(handle, size);
  }
  pthread_mutex_unlock(&stream->lock);
  return *memory != NULL ? TFP_OK
                         : FAIL(status, TFP_RESOURCE_EXHAUSTED,
                                "the device has no room for %" PRIu64 " more bytes", size);
}

static void deallocate(void *handle, void *own, void *memory, uint64_t size) {
  struct device *device = handle;
  struct stream *stream = own;
  pthread_mutex_lock(&stream->lock);
  stream->spare[stream->spare_count++] = region(memory, 0, size);
  if (stream->spare_count == MOST_SPARE_BLOCKS ||
      !device->platform->description.use_bfc_allocator) {
    free_spare_blocks(device, stream);
  }
  pthread_mutex_unlock(&stream->lock);
}

static tfp_code copy_to_device(void *handle, void *stream, void *memory, uint64_t offset,
                               const void *from, uint64_t size, tfp_status *status) {
  const struct device *device = handle;
  SP_DeviceMemoryBase to = region(memory, offset, size);
  return CLIENT_CALL(status, device->executor->memcpy_htod, &device->theirs, their_stream(stream),
                     &to, from, size);
}

static tfp_code copy_to_host(void *handle, void *stream, void *to, void *memory, uint64_t offset,
                             uint64_t size, tfp_status *status) {
  const struct device *device = handle;
  SP_DeviceMemoryBase from = region(memory, offset, size);
  return CLIENT_CALL(status, device->executor->memcpy_dtoh, &device->theirs, their_stream(stream),
                     to, &from, size);
}

static tfp_code copy_through_host(void *handle, void *stream, SP_DeviceMemoryBase to,
                                  SP_DeviceMemoryBase from, tfp_status *status) {
  void *staged = malloc(from.size);
  tfp_code code = staged == NULL
                      ? status_no_memory(status)
                      : copy_to_host(handle, stream, staged, from.opaque, 0, from.size, status);
  if (code == TFP_OK) {
    code = copy_to_device(handle, stream, to.opaque, 0, staged, from.size, status);
  }
  tfp_status waited = {0};
  if (wait_by_event(handle, stream, &waited) != TFP_OK && code == TFP_OK) {
    code = status_copy(status, &waited);
  }
  status_clear(&waited);
  free(staged);
  return code;
}

static tfp_code copy_within(void *handle, void *stream, void *to_memory, uint64_t to_offset,
                            void *from_memory, uint64_t from_offset, uint64_t size,
                            tfp_status *status) {
  const struct device *device = handle;
  SP_DeviceMemoryBase to = region(to_memory, to_offset, size);
  SP_DeviceMemoryBase from = region(from_memory, from_offset, size);
  if (device->executor->memcpy_dtod == NULL) {
    return copy_through_host(handle, stream, to, from, status);
  }
  return CLIENT_CALL(status, device->executor->memcpy_dtod, &device->theirs, their_stream(stream),
                     &to, &from, size);
}

const tfp_device_driver foreign_driver = {
    .struct_size = TFP_DEVICE_DRIVER_SIZE,
    .threading = TFP_THREADING_CONCURRENT,
    .close = close_device,
    .allocate = allocate,
    .deallocate = deallocate,
    .copy_to_device = copy_to_device,
    .copy_to_host = copy_to_host,
    .copy_within = copy_within,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_synchronize = stream_synchronize,
    .stream_wait = stream_wait,
    .event_record = event_record,
    .event_query = event_query,
    .event_synchronize = event_synchronize,
    .event_destroy = event_destroy,
};

tfp_code foreign_device_stream(const tfp_device *device, SP_Stream *stream, tfp_status *status) {
  if (device->driver->stream_create != stream_create) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "%s has no stream of TensorFlow's kind: only a device from SE_InitPlugin does",
                device->name);
  }
  *stream = their_stream(device->stream);
  return TFP_OK;
}
