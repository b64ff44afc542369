/* A lazily bound plugin that calls a function which nothing defines. */
#include <tf_plugin/plugin.h>

__attribute__((visibility("default"))) const tfp_plugin *vendor_runtime_descriptor(void);

const tfp_plugin *tfp_plugin_descriptor(void) {
  return vendor_runtime_descriptor();
}
