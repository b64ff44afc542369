/* Checking, showing and editing tfplug's config, as `tfplug config` and `tfplug plugins` do. The
 * conventions are those of tfplug.h, and each result is for tfp_list_free. A config that cannot be
 * parsed is an error of the call, with its file and line. */
#ifndef TFPLUG_CONFIG_H
#define TFPLUG_CONFIG_H

#include <tfplug.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tfp_finding {
  int32_t level;      /* TFP_LEVEL_ERROR, _WARNING or _INFO */
  const char *plugin; /* or "" */
  const char *message;
} tfp_finding;

typedef struct tfp_setting {
  const char *plugin;  /* "" under [core] */
  const char *section; /* "plugin.cpu" */
  const char *key;
  const char *value; /* "" if it is withheld */
  const char *file;  /* that sets it, or "" for a default */
  int32_t line;
  int32_t is_withheld; /* it is a secret, or its key is unknown */
} tfp_setting;

/* These two are about the config as this process read it. They open the enabled plugins. */

/* Unknown keys and plugins, wrong values, plugins that do not load, and ties. */
TF_CAPI_EXPORT const tfp_finding *const *tfp_config_check(TF_Status *status);
/* Section by section: the core's keys, defaults included, and the options that are set. */
TF_CAPI_EXPORT const tfp_setting *const *tfp_config_settings(TF_Status *status);

/* These two read the config afresh and run no code of any plugin. `plugins` holds `count` names;
 * one that is unknown is NOT_FOUND. */

/* A finding for each plugin, or for all if `count` is 0: an error unless it agrees with its pin. */
TF_CAPI_EXPORT const tfp_finding *const *tfp_config_verify(const char *const *plugins,
                                                           int32_t count, TF_Status *status);

typedef int32_t tfp_edit;
enum { TFP_EDIT_ENABLE = 0, TFP_EDIT_DISABLE = 1, TFP_EDIT_PIN = 2, TFP_EDIT_UNPIN = 3 };

/* Changes `file`, or if that is NULL the main config file, for processes that start afterwards. It
 * waits for other editors, replaces the file atomically, and keeps all else in it, its mode and its
 * owner. A failed call changes nothing. Otherwise there is a finding for each plugin, which is an
 * error if another file overrides the edit. */
TF_CAPI_EXPORT const tfp_finding *const *tfp_config_edit(tfp_edit edit, const char *const *plugins,
                                                         int32_t count, const char *file,
                                                         TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
