/* The descriptor, which is all that a plugin exports. Start with base.h for the conventions. */
#ifndef TF_PLUGIN_PLUGIN_H
#define TF_PLUGIN_PLUGIN_H

#include "host.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  /* On unless a config turns it off. Only for a plugin that touches nothing but this machine's CPU
   * and files. It takes effect through the manifest. */
  TFP_PLUGIN_ON_BY_DEFAULT = 1 << 0
};

/* Static, like all that it points to: a plugin is never unloaded. */
typedef struct tfp_plugin {
  uint32_t struct_size;
  uint32_t abi_major; /* TFP_ABI_MAJOR. These first three fields are the same in every ABI. */
  uint32_t abi_minor;
  const char *name;    /* mandatory: lower-case letters, digits, '-' and '_' */
  const char *version; /* mandatory */
  uint32_t flags;

  /* All optional. The host calls `probe` and then `init` at most once, on one thread, and uses
   * nothing that the plugin offers unless both succeed. Neither may ask the host for an op, a
   * device or a file.
   *
   * `probe` says whether the plugin can work on this machine, and leaves nothing behind. Its
   * failure is the reason why the plugin is skipped. A failed `init` cleans up after itself.
   * `fini` undoes a successful `init` if the host then cannot register the plugin; it does not
   * run at exit, when other threads may still be at work. */
  tfp_code (*probe)(const tfp_host *host, const tfp_options *options, tfp_status *status);
  tfp_code (*init)(const tfp_host *host, const tfp_options *options, tfp_status *status);
  void (*fini)(void);

  /* What it offers; each is optional. They return the table at `index`, and NULL past the last.
   * They work without `init` and always give the same answers, so that a manifest can be generated
   * from them on any machine. */
  const struct tfp_op *(*op_at)(uint32_t index);                 /* kernel.h */
  const struct tfp_kernel *(*kernel_at)(uint32_t index);         /* kernel.h */
  const struct tfp_fusion *(*fusion_at)(uint32_t index);         /* fusion.h */
  const struct tfp_device_driver *(*driver_at)(uint32_t index);  /* device.h */
  const struct tfp_filesystem *(*filesystem_at)(uint32_t index); /* filesystem.h */
  const struct tfp_wrapper *(*wrapper_at)(uint32_t index);       /* wrapper.h */
} tfp_plugin;
#define TFP_PLUGIN_SIZE TFP_SIZE_THROUGH(tfp_plugin, wrapper_at)

/* Every plugin defines this. It has no side effects. */
TFP_EXPORT const tfp_plugin *tfp_plugin_descriptor(void);
#define TFP_PLUGIN_ENTRY "tfp_plugin_descriptor"

#ifdef __cplusplus
}
#endif

#endif
