#include "loader/catalog.h"

#include "base/log.h"
#include "loader/advice.h"
#include "loader/bridge.h"
#include "loader/passing.h"
#include "loader/review.h"
#include "loader/settings.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SUFFIX ".conf"

struct plugin *catalog_find(const struct catalog *catalog, const char *name) {
  return map_find(&catalog->by_name, name, strlen(name));
}

struct plugin *catalog_plugin(struct catalog *catalog, const char *name) {
  struct plugin *plugin = catalog_find(catalog, name);
  if (plugin != NULL) {
    return plugin;
  }
  plugin = arena_zeroed(&catalog->arena, 1, sizeof *plugin);
  if (plugin == NULL || !map_put(&catalog->by_name, name, strlen(name), plugin) ||
      !ARRAY_PUSH(&catalog->plugins, plugin)) {
    return NULL;
  }
  plugin->name = name;
  plugin->sealed = true;
  plugin->manifest.version = "";
  return plugin;
}

static int is_conf_file(const struct dirent *entry) {
  const char *dot = strrchr(entry->d_name, '.');
  return entry->d_name[0] != '.' && dot != NULL && strcmp(dot, SUFFIX) == 0;
}

/* Not alphasort, whose order depends on the locale. */
static int compare_entries(const struct dirent **a, const struct dirent **b) {
  return strcmp((*a)->d_name, (*b)->d_name);
}

typedef tfp_code (*file_reader)(struct catalog *catalog, const char *path, tfp_status *status);

/* In name order. The directory need not exist. */
static tfp_code read_conf_files(struct catalog *catalog, const char *directory,
                                file_reader read_file, tfp_status *status) {
  struct dirent **entries = NULL;
  int count = scandir(directory, &entries, is_conf_file, compare_entries);
  if (count < 0) {
    return errno == ENOENT ? TFP_OK
                           : status_format(status, code_of_errno(errno), "cannot list %s: %s",
                                           directory, strerror(errno));
  }
  tfp_code code = TFP_OK;
  for (int i = 0; i < count; i++) {
    if (code == TFP_OK) {
      const char *path = layout_resolve(&catalog->arena, directory, entries[i]->d_name);
      code = path == NULL ? status_no_memory(status) : read_file(catalog, path, status);
    }
    free(entries[i]);
  }
  free(entries);
  return code;
}

static tfp_code read_config_file(struct catalog *catalog, const char *path, tfp_status *status) {
  struct ini_file file;
  TRY(ini_read(&catalog->arena, path, &file, status));
  log_message(TFP_LOG_INFO, file.text == NULL ? "there is no config %s" : "read the config %s",
              path);
  if (file.text != NULL && !ARRAY_PUSH(&catalog->files, file.path)) {
    return status_no_memory(status);
  }
  return settings_apply(catalog, &file, status);
}

static tfp_code read_named_config(struct catalog *catalog, const char *name, tfp_status *status) {
  char directory[PATH_MAX] = "";
  if (name[0] != '/' && getcwd(directory, sizeof directory) == NULL) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "cannot resolve TFPLUG_CONFIG=%s: %s; give an absolute path", name,
                strerror(errno));
  }
  const char *copy = arena_string(&catalog->arena, name, strlen(name));
  catalog->config_path = copy == NULL ? NULL : layout_resolve(&catalog->arena, directory, copy);
  if (catalog->config_path == NULL) {
    return status_no_memory(status);
  }
  return read_config_file(catalog, catalog->config_path, status);
}

static tfp_code read_config(struct catalog *catalog, tfp_status *status) {
  const char *name = secure_getenv("TFPLUG_CONFIG");
  if (name != NULL && name[0] != '\0') {
    catalog->is_named_by_environment = true;
    return read_named_config(catalog, name, status);
  }
  catalog->config_path = layout_resolve(&catalog->arena, catalog->layout.config_dir, "tfplug.conf");
  const char *extras = layout_resolve(&catalog->arena, catalog->layout.config_dir, "conf.d");
  if (catalog->config_path == NULL || extras == NULL) {
    return status_no_memory(status);
  }
  TRY(read_config_file(catalog, catalog->config_path, status));
  return read_conf_files(catalog, extras, read_config_file, status);
}

static tfp_code read_manifest(struct catalog *catalog, const char *path, tfp_status *status) {
  const char *file_name = strrchr(path, '/') + 1;
  const char *name = arena_string(&catalog->arena, file_name, strlen(file_name) - strlen(SUFFIX));
  if (name != NULL && !is_plugin_name(name)) {
    log_message(TFP_LOG_WARNING, "ignored %s, which is not named after a plugin", path);
    return TFP_OK;
  }
  struct plugin *plugin = name == NULL ? NULL : catalog_plugin(catalog, name);
  if (plugin == NULL) {
    return status_no_memory(status);
  }
  plugin->manifest_path = path;
  tfp_code code = manifest_read(&catalog->arena, path, &plugin->manifest, &plugin->reason);
  if (is_passing(code)) {
    return status_copy(status, &plugin->reason);
  }
  if (code != TFP_OK) {
    status_format(&plugin->reason, TFP_FAILED_PRECONDITION,
                  "its manifest is damaged: %s; reinstall the plugin",
                  status_message(&plugin->reason));
  }
  return TFP_OK;
}

const char *catalog_default_path(struct catalog *catalog, const char *name) {
  struct text text = {0};
  text_format(&text, "%s/%s.so", catalog->layout.plugin_dir, name);
  return text_keep(&text, &catalog->arena);
}

tfp_code catalog_check_pinned(struct catalog *catalog, const struct plugin *plugin,
                              tfp_status *status) {
  if (catalog->verify != VERIFY_REQUIRED || plugin->pin != NULL) {
    return bridge_check_pinned(catalog, plugin, status);
  }
  struct text first = {0};
  if (plugin->by_call) {
    text_format(&first, "put \"path = %s\" under [plugin.%s] in %s, and ", plugin->path,
                plugin->name, catalog->config_path);
  }
  status_format(status, TFP_FAILED_PRECONDITION,
                "it is not pinned, and the config says verify = required; %srun `%s`",
                text_string(&first), advice_command(catalog, "pin", plugin, NULL));
  text_free(&first);
  return TFP_FAILED_PRECONDITION;
}

static void decide_state(struct catalog *catalog, struct plugin *plugin) {
  const struct ini_line *line = plugin->enabled_line;
  if (line == NULL) {
    plugin->enabled = plugin->manifest_path == NULL || plugin->manifest.on_by_default;
  }
  if (plugin->reason.code != TFP_OK && (plugin->enabled || line == NULL)) {
    plugin->state = PLUGIN_FAILED;
  } else if (!plugin->enabled) {
    plugin->state = PLUGIN_DISABLED;
    status_format(&plugin->reason, TFP_FAILED_PRECONDITION, "%s %s; to enable it, run `%s`",
                  line != NULL ? plugin->decided_by : "it",
                  line != NULL ? "turns it off" : "is off by default",
                  advice_command(catalog, "enable", plugin, line));
    if (plugin->manifest.library != NULL && bridge_request(plugin).path == NULL) {
      status_format(&plugin->reason, TFP_FAILED_PRECONDITION, "%s, and " BRIDGE_ADVICE,
                    status_message(&plugin->reason), plugin->manifest.library, plugin->name);
    }
  } else {
    plugin->state = PLUGIN_ENABLED;
  }
}

static tfp_code settle(struct catalog *catalog, struct plugin *plugin, tfp_status *status) {
  struct arena *arena = &catalog->arena;
  struct text text = {0};
  if (plugin->path == NULL) {
    plugin->path = catalog_default_path(catalog, plugin->name);
    plugin->is_unknown =
        plugin->manifest_path == NULL && plugin->path != NULL && access(plugin->path, F_OK) != 0;
  } else {
    plugin->path = layout_resolve(arena, catalog->layout.plugin_dir, plugin->path);
  }
  if (plugin->enabled_line == NULL && plugin->manifest_path != NULL) {
    plugin->decided_by = plugin->manifest_path;
  } else {
    const struct ini_line *line = plugin->enabled_line ? plugin->enabled_line : plugin->heading;
    text_format(&text, "%s:%d", line->path, line->number);
    plugin->decided_by = text_keep(&text, arena);
  }
  if (plugin->path == NULL || plugin->decided_by == NULL ||
      (!plugin->is_unknown && !ARRAY_PUSH(&catalog->known, plugin))) {
    return status_no_memory(status);
  }
  if (plugin->pin != NULL) {
    plugin->pin_command = advice_command(catalog, "pin", plugin, plugin->pin);
  }
  decide_state(catalog, plugin);
  bool lacks_reason = plugin->reason.code != TFP_OK && plugin->reason.message == NULL;
  return lacks_reason ? status_no_memory(status) : TFP_OK;
}

static int compare_plugins(const void *a, const void *b) {
  return strcmp((*(struct plugin *const *)a)->name, (*(struct plugin *const *)b)->name);
}

tfp_code catalog_read(struct catalog *catalog, tfp_status *status) {
  catalog->verify = VERIFY_PINNED;
  TRY(layout_find(&catalog->arena, &catalog->layout, status));
  if (read_config(catalog, status) != TFP_OK) {
    status_add_context(status, is_passing(status->code)
                                   ? "the tfplug config was not read"
                                   : "no plugin loads until the tfplug config is corrected");
    return status->code;
  }
  TRY(read_conf_files(catalog, catalog->layout.manifest_dir, read_manifest, status));
  if (catalog->plugins.count > 1) {
    qsort(catalog->plugins.items, catalog->plugins.count, sizeof(struct plugin *), compare_plugins);
  }
  for (size_t i = 0; i < catalog->plugins.count; i++) {
    TRY(settle(catalog, catalog->plugins.items[i], status));
  }
  review_catalog(catalog);
  return TFP_OK;
}

void catalog_free(struct catalog *catalog) {
  for (size_t i = 0; i < catalog->plugins.count; i++) {
    struct plugin *plugin = catalog->plugins.items[i];
    free(plugin->options.lines.items);
    for (struct device_section *section = plugin->sections; section != NULL;
         section = section->next) {
      free(section->options.lines.items);
    }
    status_clear(&plugin->reason);
    arena_free(&plugin->tables);
  }
  free(catalog->plugins.items);
  free(catalog->known.items);
  free(catalog->files.items);
  map_free(&catalog->lines);
  map_free(&catalog->by_name);
  arena_free(&catalog->arena);
  *catalog = (struct catalog){0};
}
