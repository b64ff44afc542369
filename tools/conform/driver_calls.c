#include "driver_calls.h"

#include "pattern.h"

#include <stdlib.h>

enum { TAIL = 64 };

struct opened_devices opened;

void *new_stream(const struct device *device) {
  void *stream = NULL;
  if (device->driver->stream_create != NULL) {
    CALL(device, stream_create, &stream);
    EXPECT(stream != NULL, "stream_create gave NULL, which means no stream");
  }
  return stream;
}

void finish(const struct device *device, void *stream) {
  if (stream != NULL) {
    CALL(device, stream_synchronize, stream);
  }
}

void end_stream(const struct device *device, void *stream) {
  finish(device, stream);
  if (stream != NULL) {
    LOCKED(device, device->driver->stream_destroy(device->handle, stream));
  }
}

void deallocate(const struct device *device, void *stream, void *memory, uint64_t size) {
  LOCKED(device, device->driver->deallocate(device->handle, stream, memory, size));
}

void *record(const struct device *device, void *stream) {
  void *event = NULL;
  CALL(device, event_record, stream, &event);
  return event;
}

bool has_happened(const struct device *device, void *event) {
  int32_t happened = -1;
  CALL(device, event_query, event, &happened);
  EXPECT(happened == 0 || happened == 1, "event_query set %d instead of 0 or 1", happened);
  return happened == 1;
}

void end_event(const struct device *device, void *event) {
  LOCKED(device, device->driver->event_destroy(device->handle, event));
}

char *patterned(uint64_t seed, size_t size) {
  char *bytes = malloc(size);
  EXPECT(bytes != NULL, "out of memory");
  pattern_fill(bytes, seed, 0, size);
  return bytes;
}

/* From the end, which a copy in progress reaches last. */
bool holds(const char *bytes, uint64_t seed, size_t size) {
  size_t tail = size < TAIL ? size : TAIL;
  return pattern_mismatch(bytes + size - tail, seed, size - tail, tail) == tail &&
         pattern_mismatch(bytes, seed, 0, size) == size;
}

int32_t count_devices(const tfp_device_driver *driver, int32_t requested) {
  int32_t count = -1;
  MUST(driver->count(requested, &count, check_status()), "count");
  EXPECT(count >= 0, "count gave %d devices", count);
  return count;
}

static void open_device(const tfp_device_driver *driver, int32_t ordinal, uint32_t info_size) {
  static pthread_mutex_t locks[MOST_DEVICES] = {PTHREAD_MUTEX_INITIALIZER,
                                                PTHREAD_MUTEX_INITIALIZER};
  struct device *device = &opened.devices[ordinal];
  *device = (struct device){.driver = driver};
  if (driver->threading != TFP_THREADING_CONCURRENT) {
    device->lock = &locks[driver->threading == TFP_THREADING_PER_DEVICE ? ordinal : 0];
  }
  tfp_device_info *info = sized_struct(info_size);
  MUST(driver->open(ordinal, &device->handle, info, check_status()), "open");
  expect_within_size(info, info_size, "open");
  check_note("%s", info->description != NULL ? info->description : "");
}

const struct device *open_with(const tfp_device_driver *driver, uint32_t info_size) {
  if (opened.count == 0) {
    int32_t count = count_devices(driver, -1);
    for (; opened.count < count && opened.count < MOST_DEVICES; opened.count++) {
      open_device(driver, opened.count, info_size);
    }
  }
  if (opened.count == 0) {
    check_skip("it finds no device on this machine");
  }
  return opened.count == 0 ? NULL : &opened.devices[0];
}

const struct device *first_device(const tfp_device_driver *driver) {
  return open_with(driver, TFP_DEVICE_INFO_SIZE + 32);
}

const struct device *device_with_streams(const tfp_device_driver *driver) {
  if (driver->stream_create == NULL) {
    check_skip("it has no streams");
    return NULL;
  }
  return first_device(driver);
}
