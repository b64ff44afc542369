/* What the plugin's files share. */
#ifndef PLUGIN_H
#define PLUGIN_H

#include <tf_plugin/device.h>
#include <tf_plugin/kernel.h>
#include <tf_plugin/plugin.h>

#define DEVICE_TYPE "SKELETON"

/* The host's services. `init` sets it. */
extern const tfp_host *host;

extern const tfp_device_driver driver;
const tfp_kernel *kernel_at(uint32_t index);

/* Where a kernel finds a tensor in the device's memory. */
void *device_address(const tfp_tensor *tensor);

#endif
