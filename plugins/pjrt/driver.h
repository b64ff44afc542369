/* The library's devices, as devices of arrays. A `memory` is a PJRT buffer. */
#ifndef PLUGINS_PJRT_DRIVER_H
#define PLUGINS_PJRT_DRIVER_H

#include "pjrt/library.h"

#include <tf_plugin/device.h>

#define DEVICE_TYPE "PJRT"

struct device {
  pjrt_device *native;
  int id; /* among all of the client's devices, addressable or not */
  char *description;
};

extern const tfp_device_driver driver;

#endif
