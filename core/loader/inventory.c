#include "loader/inventory.h"

#include "loader/ties.h"

#include <stdlib.h>
#include <string.h>

const char *inventory_state_name(enum plugin_state state) {
  static const char *const names[] = {
      [PLUGIN_DISABLED] = "disabled",
      [PLUGIN_ENABLED] = "enabled",
      [PLUGIN_LOADED] = "loaded",
      [PLUGIN_FAILED] = "failed",
  };
  return names[state];
}

static tfp_code describe(struct loader *loader, struct plugin *plugin,
                         struct inventory_entry *entry, tfp_status *status) {
  const struct manifest *manifest = &plugin->manifest;
  const char *tie = "";
  if (plugin->state == PLUGIN_LOADED && ties_check_plugin(loader, plugin, status) != TFP_OK) {
    const char *message = status_message(status);
    tie = arena_string(&loader->catalog.arena, message, strlen(message));
    status_clear(status);
  }
  if (tie == NULL) {
    return status_no_memory(status);
  }
  *entry = (struct inventory_entry){
      .name = plugin->name,
      .version = manifest->version,
      .path = plugin->path,
      .state = plugin->state,
      .reason = status_message(&plugin->reason),
      .decided_by = plugin->decided_by,
      .devices = manifest->provides[TABLE_DRIVER],
      .wrappers = manifest->provides[TABLE_WRAPPER],
      .transports = manifest->provides[TABLE_TRANSPORT],
      .schemes = manifest->provides[TABLE_FILESYSTEM],
      .ops = manifest->provides[TABLE_OP],
      .kernels = manifest->provides[TABLE_KERNEL],
      .tie = tie,
      .pin = plugin->pin != NULL ? plugin->pin->value : "",
      .priority = (int32_t)plugin->priority,
      .declaration = manifest->declaration,
  };
  return TFP_OK;
}

static tfp_code list_locked(struct loader *loader, struct inventory_entry **entries, size_t *count,
                            tfp_status *status) {
  const struct catalog *catalog = &loader->catalog;
  struct inventory_entry *list = calloc(catalog->plugins.count + 1, sizeof *list);
  if (list == NULL) {
    return status_no_memory(status);
  }
  for (size_t i = 0; i < catalog->plugins.count; i++) {
    if (describe(loader, catalog->plugins.items[i], &list[i], status) != TFP_OK) {
      free(list);
      return status->code;
    }
  }
  *entries = list;
  *count = catalog->plugins.count;
  return TFP_OK;
}

tfp_code inventory_list(bool open_enabled, struct inventory_entry **entries, size_t *count,
                        tfp_status *status) {
  struct loader *loader = loader_lock_for_survey(open_enabled, status);
  if (loader == NULL) {
    return status->code;
  }
  tfp_code code = list_locked(loader, entries, count, status);
  loader_unlock();
  return code;
}
