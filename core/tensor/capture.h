/* Work that a device has recorded, to do it again with one call. Safe from any thread. */
#ifndef CORE_TENSOR_CAPTURE_H
#define CORE_TENSOR_CAPTURE_H

#include "tensor/device.h"

static inline bool device_captures(const tfp_device *device) {
  return device->stream != NULL && device->driver->capture_begin != NULL;
}

typedef tfp_code (*capture_work)(void *context, void *recorder, tfp_status *status);

/* Records what `work` queues on its recorder. None of it is done. */
tfp_code capture_create(tfp_device *device, capture_work work, void *context, void **capture,
                        tfp_status *status);
/* Queues it on the device's stream. */
tfp_code capture_launch(tfp_device *device, void *capture, tfp_status *status);
/* Accepts NULL. */
void capture_destroy(tfp_device *device, void *capture);

#endif
