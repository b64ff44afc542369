/* The descriptor, which is all that the plugin exports. */
#include "plugin.h"

const tfp_host *host;

static const tfp_device_driver *driver_at(uint32_t index) {
  return index == 0 ? &driver : NULL;
}

static tfp_code init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  (void)options;
  (void)status;
  host = services;
  return TFP_OK;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      .struct_size = TFP_PLUGIN_SIZE,
      .abi_major = TFP_ABI_MAJOR,
      .abi_minor = TFP_ABI_MINOR,
      .name = "skeleton",
      .version = "0.1",
      .init = init,
      .kernel_at = kernel_at,
      .driver_at = driver_at,
  };
  return &descriptor;
}
