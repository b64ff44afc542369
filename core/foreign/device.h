/* The memory, streams and events of a device that was written to TensorFlow's StreamExecutor. */
#ifndef CORE_FOREIGN_DEVICE_H
#define CORE_FOREIGN_DEVICE_H

#include "tensor/device.h"

#include <tensorflow/c/experimental/stream_executor/stream_executor.h>

struct platform {
  SP_Platform description;
  SP_PlatformFns functions;
  SP_StreamExecutor executor;
  tfp_device_driver driver;
};

/* All but `type`, `count` and `open`. Its `memory` is the plugin's own pointer. */
extern const tfp_device_driver foreign_driver;
tfp_code foreign_device_open(const struct platform *platform, int32_t ordinal, void **opened,
                             tfp_device_info *info, tfp_status *status);

/* FAILED_PRECONDITION for any other kind of device. */
tfp_code foreign_device_stream(const tfp_device *device, SP_Stream *stream, tfp_status *status);

#endif
