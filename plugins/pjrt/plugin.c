/* The pjrt plugin's descriptor and options. */
#include "pjrt/cache.h"
#include "pjrt/call_module.h"

enum { DEFAULT_CACHE_SIZE = 128, LARGEST_CACHE_SIZE = 100000 };

static const tfp_option *option_at(uint32_t index) {
  static const tfp_option options[] = {
      {TFP_OPTION_SIZE, "create_options", "NAME=VALUE items for the library, between commas",
       "none"},
      {TFP_OPTION_SIZE, "platform", "The platform that modules must have been exported for",
       "the library's own"},
      {TFP_OPTION_SIZE, "cache_size", "How many compiled modules to keep", "128", TFP_OPTION_INT,
       .lowest = 1, .highest = LARGEST_CACHE_SIZE},
  };
  return index < COUNT_OF(options) ? &options[index] : NULL;
}

/* With no library named, open_library loads nothing, and its failure says what to install. */
static tfp_code probe(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  void *unused = NULL;
  return services->option(options, "library") != NULL
             ? TFP_OK
             : services->open_library(options, PJRT_ENTRY, &unused, status);
}

static tfp_code init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  host = services;
  int64_t cache_size = DEFAULT_CACHE_SIZE;
  TRY(host->option_int(options, "cache_size", 1, LARGEST_CACHE_SIZE, &cache_size, status));
  cache_set_capacity((size_t)cache_size);
  return library_start(options, status);
}

static const tfp_op *op_at(uint32_t index) {
  return index == 0 ? &call_module_op : NULL;
}

static const tfp_kernel *kernel_at(uint32_t index) {
  return index == 0 ? &call_module_kernel : NULL;
}

static const tfp_device_driver *driver_at(uint32_t index) {
  return index == 0 ? &driver : NULL;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("pjrt"), .probe = probe,
      .init = init,           .op_at = op_at,
      .kernel_at = kernel_at, .driver_at = driver_at,
      .option_at = option_at, .library = "a PJRT library (for the CPU: pip install xla-cpu-pjrt)",
  };
  return &descriptor;
}
