#include "loader/by_call.h"

#include "loader/ascii.h"
#include "loader/library.h"
#include "loader/loader.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_STEM = 64 };

/* Of several sections for one file, the one that forbids the most. */
static struct plugin *find_by_file(const struct catalog *catalog, const char *path) {
  struct plugin *found = NULL;
  for (size_t i = 0; i < catalog->plugins.count; i++) {
    struct plugin *plugin = catalog->plugins.items[i];
    bool is_stricter = found == NULL || plugin->state == PLUGIN_DISABLED ||
                       (found->state != PLUGIN_DISABLED && plugin->state == PLUGIN_FAILED);
    if (is_stricter && library_is_same_file(plugin->path, path)) {
      found = plugin;
    }
  }
  return found;
}

/* "libmy_ops" for /opt/libMy_Ops.so.1, with a number if that is taken. NULL if memory ran out. */
static const char *invent_name(struct catalog *catalog, const char *path) {
  const char *file = strrchr(path, '/') + 1;
  char name[LONGEST_STEM + sizeof "-4294967295"] = "library";
  size_t size = ascii_span(file, "-_");
  size = size < LONGEST_STEM ? size : LONGEST_STEM;
  for (size_t i = 0; i < size; i++) {
    name[i] = ascii_lower(file[i]);
    name[i + 1] = '\0';
  }
  size = strlen(name);
  for (unsigned number = 2; catalog_find(catalog, name) != NULL; number++) {
    snprintf(name + size, sizeof name - size, "-%u", number);
  }
  return arena_string(&catalog->arena, name, strlen(name));
}

static struct plugin *add_plugin(struct catalog *catalog, const char *path) {
  const char *name = invent_name(catalog, path);
  const char *kept_path = arena_string(&catalog->arena, path, strlen(path));
  struct plugin *plugin = name == NULL || kept_path == NULL ? NULL : catalog_plugin(catalog, name);
  if (plugin == NULL) {
    return NULL;
  }
  plugin->path = kept_path;
  plugin->decided_by = "a call of the program's";
  plugin->enabled = true;
  plugin->by_call = true;
  struct plugin **items = catalog->plugins.items;
  for (size_t i = catalog->plugins.count - 1; i > 0 && strcmp(items[i - 1]->name, name) > 0; i--) {
    items[i] = items[i - 1];
    items[i - 1] = plugin;
  }
  return plugin;
}

static tfp_code open_locked(struct loader *loader, const char *path, struct called_plugin *result,
                            tfp_status *status) {
  struct plugin *plugin = find_by_file(&loader->catalog, path);
  if (plugin == NULL) {
    plugin = add_plugin(&loader->catalog, path);
  }
  if (plugin == NULL) {
    return status_no_memory(status);
  }
  /* The program may have mended what was wrong. */
  if (plugin->by_call && plugin->state != PLUGIN_LOADED) {
    status_clear(&plugin->reason);
    plugin->state = PLUGIN_ENABLED;
  }
  TRY(loader_open(loader, plugin, status));
  if (plugin->state != PLUGIN_LOADED) {
    return status_format(status, plugin->reason.code, "plugin \"%s\" %s: %s", plugin->name,
                         plugin->state == PLUGIN_DISABLED ? "is disabled" : "did not load",
                         status_message(&plugin->reason));
  }
  *result = (struct called_plugin){plugin->manifest.provides[TABLE_OP],
                                   plugin->manifest.provides[TABLE_FILESYSTEM]};
  return TFP_OK;
}

tfp_code loader_open_file(const char *path, struct called_plugin *plugin, tfp_status *status) {
  struct loader *loader = loader_lock(status);
  if (loader == NULL) {
    return status->code;
  }
  tfp_code code = open_locked(loader, path, plugin, status);
  loader_unlock();
  return code;
}

tfp_code loader_add_tables(const tfp_plugin *descriptor, tfp_status *status) {
  struct loader *loader = loader_lock(status);
  if (loader == NULL) {
    return status->code;
  }
  struct plugin *program = &loader->program;
  program->name = "(the program)";
  program->state = PLUGIN_LOADED;
  program->descriptor = *descriptor;
  tfp_code code = loader_register(loader, program, status);
  loader_unlock();
  return code;
}
