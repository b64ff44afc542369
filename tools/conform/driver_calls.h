/* Calls on a driver's slots, made as the host would. A failure fails the check. */
#ifndef TOOLS_CONFORM_DRIVER_CALLS_H
#define TOOLS_CONFORM_DRIVER_CALLS_H

#include "check.h"

#include <pthread.h>
#include <stdbool.h>
#include <tf_plugin/device.h>

/* Copies of BIG take long enough for a missing wait to show. */
enum { MOST_DEVICES = 2, BIG = 1 << 20, ROUNDS = 4 };

struct device {
  const tfp_device_driver *driver;
  void *handle;
  pthread_mutex_t *lock; /* as the threading model asks; NULL for none */
};

/* A driver's first devices, opened once in a process. */
extern struct opened_devices {
  int32_t count;
  struct device devices[MOST_DEVICES];
} opened;

/* Evaluates a call on a slot as the host would make it. */
#define LOCKED(device, statement)                                                                  \
  do {                                                                                             \
    if ((device)->lock != NULL) {                                                                  \
      pthread_mutex_lock((device)->lock);                                                          \
    }                                                                                              \
    (statement);                                                                                   \
    if ((device)->lock != NULL) {                                                                  \
      pthread_mutex_unlock((device)->lock);                                                        \
    }                                                                                              \
  } while (0)
#define CALL(device, slot, ...)                                                                    \
  LOCKED(device, MUST((device)->driver->slot((device)->handle, __VA_ARGS__, check_status()), #slot))

int32_t count_devices(const tfp_device_driver *driver, int32_t requested);
/* The first device. NULL, with the check skipped, if there is none. */
const struct device *first_device(const tfp_device_driver *driver);
const struct device *open_with(const tfp_device_driver *driver, uint32_t info_size);
/* Also NULL unless there is work that a stream could put out of order. */
const struct device *device_with_streams(const tfp_device_driver *driver);

/* The stream is NULL if the device has none. */
void *new_stream(const struct device *device);
void finish(const struct device *device, void *stream);
void end_stream(const struct device *device, void *stream);
void deallocate(const struct device *device, void *stream, void *memory, uint64_t size);

void *record(const struct device *device, void *stream);
bool has_happened(const struct device *device, void *event);
void end_event(const struct device *device, void *event);

/* Bytes from malloc that a seed determines, and the test for them. */
char *patterned(uint64_t seed, size_t size);
bool holds(const char *bytes, uint64_t seed, size_t size);

#endif
