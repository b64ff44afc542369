/* The plugins that the manifests and the config name, for people to look at. */
#ifndef CORE_LOADER_INVENTORY_H
#define CORE_LOADER_INVENTORY_H

#include "base/status.h"
#include "loader/declaration.h"

#include <stdbool.h>

enum plugin_state {
  PLUGIN_DISABLED,
  PLUGIN_ENABLED, /* and not needed so far */
  PLUGIN_LOADED,
  PLUGIN_FAILED
};

struct name_list {
  const char *const *names;
  size_t count;
};

/* No string is NULL, and all that it points to lasts as long as the process. */
struct inventory_entry {
  const char *name;
  const char *version; /* "" if unknown */
  const char *path;
  enum plugin_state state;
  const char *reason;     /* why it is disabled or failed, with the remedy; otherwise "" */
  const char *decided_by; /* the config's "FILE:LINE", or else the manifest */
  /* What it provides. Among the schemes, "" stands for plain paths. */
  struct name_list devices;
  struct name_list wrappers;
  struct name_list transports;
  struct name_list schemes;
  struct name_list ops;     /* that it defines */
  struct name_list kernels; /* the ops that it has kernels for */
  const char *tie;          /* the first thing that another plugin claims equally, or "" */
  const char *pin;          /* or "" */
  int32_t priority;
  struct declaration declaration;
};

/* "disabled", "enabled", "loaded" or "failed". */
const char *inventory_state_name(enum plugin_state state);

/* A snapshot in name order, to be freed. With `open_enabled`, it first opens each enabled plugin,
 * so that those which cannot load show as failed. Call registry_start first: this works even if a
 * required plugin failed that, but repeats its failure to read the config. */
tfp_code inventory_list(bool open_enabled, struct inventory_entry **entries, size_t *count,
                        tfp_status *status);

#endif
