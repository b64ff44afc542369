/* The loader's state, which the registry and the inventory share, and the loading of one plugin. */
#ifndef CORE_LOADER_LOADER_H
#define CORE_LOADER_LOADER_H

#include "loader/catalog.h"

/* Part of a plugin's `reason`, by which `tfplug conform` tells a fault from an unfit machine. */
#define LOADER_NO_REASON "it gave no reason"

/* A manifest's word that its plugin has a table under some key. */
struct promise {
  struct promise *next;
  struct plugin *plugin;
};

/* A table of a loaded plugin. */
struct offer {
  struct offer *next;
  struct topic *topic;
  const struct plugin *plugin;
  const void *table;
};

/* The table's own, which counts between plugins of equal priority. */
int32_t offer_priority(enum table_kind kind, const struct offer *offer);

/* An answer that was handed out, and so is never changed or freed. */
struct table_list {
  const void **tables; /* NULL until it is asked for, and again when a plugin adds to it */
  size_t count;
};

/* All that is known about one key of one kind of table. */
struct topic {
  struct promise *promises;
  struct offer *offers; /* best first */
  struct table_list list;
};

struct loader {
  const tfp_host *host;
  struct catalog catalog;
  bool has_catalog;
  tfp_status outcome; /* of loader_start */
  struct plugin builtin;
  struct plugin program; /* the tables that it registers itself */
  struct map topics[TABLE_KIND_COUNT];
  struct arena topic_memory;
  struct table_list everything[TABLE_KIND_COUNT];
  struct table_list wrapper_definitions;
};

/* The process's loader, locked. NULL, with the status set, if this thread holds it already: a
 * plugin that is being loaded has called back. */
struct loader *loader_lock(tfp_status *status);
/* The same, for a look at all the plugins, which works even if a required one failed. The manifest
 * of each that is loaded then says what the plugin itself does. */
struct loader *loader_lock_for_survey(bool open_enabled, tfp_status *status);
void loader_unlock(void);
/* NULL unless this thread has it locked. */
struct loader *loader_held(void);

/* After a passing failure it may be called again. */
tfp_code loader_start(struct loader *loader, const tfp_host *host, const tfp_plugin *builtin,
                      tfp_status *status);

/* Checks the tables of the plugin's descriptor, starts it, and shows them: all or none. */
tfp_code loader_register(struct loader *loader, struct plugin *plugin, tfp_status *status);

/* Takes a plugin that is PLUGIN_ENABLED, or may recover, to PLUGIN_LOADED or PLUGIN_FAILED. Leaves
 * others alone. Only a passing failure is the caller's, who must not go on as if there were no such
 * plugin. */
tfp_code loader_open(struct loader *loader, struct plugin *plugin, tfp_status *status);

#endif
