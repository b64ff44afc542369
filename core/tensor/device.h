/* Open devices, and the sets of them that sessions use. */
#ifndef CORE_TENSOR_DEVICE_H
#define CORE_TENSOR_DEVICE_H

#include "base/status.h"
#include "base/text.h"
#include "tensor/gpu_options.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <tf_plugin/device.h>

/* The type of the device whose memory is the host's own. */
#define HOST_DEVICE_TYPE "CPU"

/* Opened once, shared, and alive until the process ends. */
struct tfp_device {
  const tfp_device_driver *driver;
  void *handle;
  int32_t ordinal;
  int32_t driver_ordinal; /* differs only under GPUOptions.visible_device_list */
  const char *name;       /* "/job:localhost/replica:0/task:0/device:CPU:0" */
  uint64_t incarnation;
  tfp_device_info info;
  /* Held around calls into the driver and its kernels. NULL if they may be concurrent. */
  pthread_mutex_t *lock;

  /* See stream.h. The stream is NULL if the device has none, or uses host memory. */
  void *stream;
  pthread_mutex_t finishing; /* guards last_failure */
  atomic_uint_least64_t failure_count;
  tfp_status last_failure;
};

/* A client's wish for a number of devices of one type. */
struct device_request {
  const char *type;
  int32_t count;
};

/* The first is the host device. */
struct device_set {
  tfp_device **devices;
  size_t count;
  size_t capacity;
};

/* The first CPU. If no plugin provides it, the status says which one should and why it does not. */
tfp_code device_host(tfp_device **device, tfp_status *status);

/* `gpu` may be NULL. */
tfp_code device_set_open(struct device_set *set, const struct device_request *requests,
                         size_t request_count, const struct gpu_options *gpu, tfp_status *status);
void device_set_free(struct device_set *set);

/* Finds the first device that a whole or partial name such as "/cpu:0", "CPU:1" or "" matches;
 * `*device` is NULL if none does. INVALID_ARGUMENT if it is no device name. */
tfp_code device_set_find(const struct device_set *set, const char *name, tfp_device **device,
                         tfp_status *status);

/* Continues a message about a missing device with the plugin that has its type, if that is off or
 * has failed. Returns whether the type is that of a wrapper whose plugin works. */
bool device_describe_absent_plugin(const char *name, struct text *text);

static inline void device_enter(tfp_device *device) {
  if (device->lock != NULL) {
    pthread_mutex_lock(device->lock);
  }
}

static inline void device_leave(tfp_device *device) {
  if (device->lock != NULL) {
    pthread_mutex_unlock(device->lock);
  }
}

#endif
