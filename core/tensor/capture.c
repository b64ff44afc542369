#include "tensor/capture.h"

#include "tensor/stream.h"

static tfp_code record(tfp_device *device, capture_work work, void *context, void **capture,
                       tfp_status *status) {
  const tfp_device_driver *driver = device->driver;
  void *recorder = NULL;
  TRY(driver->capture_begin(device->handle, &recorder, status));
  tfp_code code = work(context, recorder, status);
  if (code == TFP_OK) {
    return driver->capture_end(device->handle, recorder, capture, status);
  }
  tfp_status later = {0};
  void *part = NULL;
  if (driver->capture_end(device->handle, recorder, &part, &later) == TFP_OK) {
    capture_destroy(device, part);
  }
  status_clear(&later);
  return code;
}

tfp_code capture_create(tfp_device *device, capture_work work, void *context, void **capture,
                        tfp_status *status) {
  device_enter(device);
  tfp_code code = record(device, work, context, capture, status);
  device_leave(device);
  if (code != TFP_OK) {
    *capture = NULL;
  }
  return code;
}

tfp_code capture_launch(tfp_device *device, void *capture, tfp_status *status) {
  device_enter(device);
  tfp_code code = device->driver->capture_launch(device->handle, device->stream, capture, status);
  device_leave(device);
  return code == TFP_OK
             ? code
             : status_format(status, code, "%s: %s", device->name, status_message(status));
}

void capture_destroy(tfp_device *device, void *capture) {
  if (capture != NULL) {
    /* A loop's launches may be pending. Their run hears of a failure by its own mark. */
    tfp_status ignored = {0};
    device_finish(device, device_mark(device), &ignored);
    status_clear(&ignored);
    device_enter(device);
    device->driver->capture_destroy(device->handle, capture);
    device_leave(device);
  }
}
