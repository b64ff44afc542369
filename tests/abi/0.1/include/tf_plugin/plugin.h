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
  /* Bit 31 is the host's own. */
};

typedef int32_t tfp_option_kind;
enum { TFP_OPTION_TEXT = 0, TFP_OPTION_BOOL = 1, TFP_OPTION_INT = 2, TFP_OPTION_CHOICE = 3 };

enum {
  /* A password or the like, which the host never shows. */
  TFP_OPTION_SECRET = 1 << 0
};

/* A key that the plugin reads from its sections of the config. No string holds a line end. */
typedef struct tfp_option {
  uint32_t struct_size;
  const char *key;      /* mandatory: lower-case letters, digits, '-', '_' and '.' */
  const char *help;     /* mandatory: one short sentence */
  const char *fallback; /* for people: what applies without the key. The plugin applies it. */
  tfp_option_kind kind;
  uint32_t flags;
  const char *choices; /* of a CHOICE: lower-case words between spaces, matched in any case */
  int64_t lowest;      /* of an INT, and below `highest` */
  int64_t highest;
} tfp_option;
#define TFP_OPTION_SIZE TFP_SIZE_THROUGH(tfp_option, highest)

/* Static, like all that it points to: a plugin is never unloaded. */
typedef struct tfp_plugin {
  uint32_t struct_size;
  uint32_t abi_major; /* TFP_ABI_MAJOR. These first three fields are the same in every ABI. */
  uint32_t abi_minor;
  const char *name;    /* mandatory: lower-case letters, digits, '-' and '_' */
  const char *version; /* mandatory */
  uint32_t flags;
  /* For a bridge to a library that the operator chooses: what to install, in a few words on one
   * line. Its section then has the keys `library` and `library_sha256`; see `open_library`. */
  const char *library;

  /* Both optional. The host calls `probe` and then `init`, on one thread, after all else that could
   * keep the plugin out, and uses nothing that it offers unless both succeed. Neither may ask the
   * host for an op, a device or a file. Nothing is called at exit, when other threads may still be
   * at work. Each is called once, but both again at the next need after RESOURCE_EXHAUSTED.
   *
   * `probe` says whether the plugin can work on this machine, and leaves nothing behind. Any other
   * failure is the reason why the plugin is skipped: a mistake in the config if that is
   * INVALID_ARGUMENT, and otherwise a lack of the machine's. A failed `init` cleans up after
   * itself. */
  tfp_code (*probe)(const tfp_host *host, const tfp_options *options, tfp_status *status);
  tfp_code (*init)(const tfp_host *host, const tfp_options *options, tfp_status *status);

  /* The rest are optional too. They return the table at `index`, and NULL past the last. They work
   * without `init` and always give the same answers, so that a manifest can be generated from them
   * on any machine. */

  /* The host refuses to load the plugin while the config gives it another key, or a value of the
   * wrong kind. If this slot is NULL, any key reaches it. */
  const tfp_option *(*option_at)(uint32_t index);

  const struct tfp_op *(*op_at)(uint32_t index);                 /* kernel.h */
  const struct tfp_kernel *(*kernel_at)(uint32_t index);         /* kernel.h */
  const struct tfp_gradient *(*gradient_at)(uint32_t index);     /* gradient.h */
  const struct tfp_fusion *(*fusion_at)(uint32_t index);         /* fusion.h */
  const struct tfp_pass *(*pass_at)(uint32_t index);             /* pass.h */
  const struct tfp_device_driver *(*driver_at)(uint32_t index);  /* device.h */
  const struct tfp_wrapper *(*wrapper_at)(uint32_t index);       /* wrapper.h */
  const struct tfp_filesystem *(*filesystem_at)(uint32_t index); /* filesystem.h */
  const struct tfp_transport *(*transport_at)(uint32_t index);   /* transport.h */
} tfp_plugin;
#define TFP_PLUGIN_SIZE TFP_SIZE_THROUGH(tfp_plugin, transport_at)

/* Every plugin defines this. It has no side effects. */
TFP_EXPORT const tfp_plugin *tfp_plugin_descriptor(void);
#define TFP_PLUGIN_ENTRY "tfp_plugin_descriptor"

#ifdef __cplusplus
}
#endif

#endif
