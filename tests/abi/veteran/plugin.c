#include "veteran.h"

const tfp_host *host;
int64_t factor = 2;

static const tfp_option *option_at(uint32_t index) {
  static const tfp_option option = {
      .struct_size = TFP_OPTION_SIZE,
      .key = "factor",
      .help = "What VeteranScale multiplies by",
      .fallback = "2",
      .kind = TFP_OPTION_INT,
      .lowest = 1,
      .highest = 9,
  };
  return index == 0 ? &option : NULL;
}

static tfp_code probe(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  (void)options;
  if (services->abi_major != TFP_ABI_MAJOR || services->struct_size < TFP_HOST_SIZE) {
    return services->fail(status, TFP_FAILED_PRECONDITION, "the host's table has shrunk");
  }
  return TFP_OK;
}

static tfp_code init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  host = services;
  return host->option_int(options, "factor", 1, 9, &factor, status);
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      .struct_size = TFP_PLUGIN_SIZE,
      .abi_major = TFP_ABI_MAJOR,
      .abi_minor = TFP_ABI_MINOR,
      .name = "veteran",
      .version = "1.0",
      .probe = probe,
      .init = init,
      .option_at = option_at,
      .op_at = op_at,
      .kernel_at = kernel_at,
      .gradient_at = gradient_at,
      .fusion_at = fusion_at,
      .pass_at = pass_at,
      .driver_at = driver_at,
      .wrapper_at = wrapper_at,
      .filesystem_at = filesystem_at,
      .transport_at = transport_at,
  };
  return &descriptor;
}
