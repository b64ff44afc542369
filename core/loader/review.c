#include "loader/review.h"

#include "loader/bridge.h"
#include "loader/settings.h"
#include "loader/spelling.h"
#include "loader/wrapper_definition.h"

#include <string.h>

/* Keeps the time for a config in proportion to its size. */
enum { MOST_CANDIDATES = 200 };

static bool is_wrapper_key(const struct plugin *plugin, const char *key) {
  return strcmp(key, WRAPPER_CHILDREN_KEY) == 0 &&
         (plugin->manifest.provides[TABLE_WRAPPER].count > 0 ||
          plugin->descriptor.wrapper_at != NULL);
}

static struct spelling nearest_key(const struct plugin *plugin, const char *key) {
  struct spelling search = {key};
  const struct declaration *declared = &plugin->manifest.declaration;
  for (size_t i = 0; i < declared->count; i++) {
    spelling_consider(&search, declared->options[i].key);
  }
  if (is_wrapper_key(plugin, WRAPPER_CHILDREN_KEY)) {
    spelling_consider(&search, WRAPPER_CHILDREN_KEY);
  }
  if (plugin->manifest.library != NULL) {
    spelling_consider(&search, BRIDGE_PATH_KEY);
    spelling_consider(&search, BRIDGE_PIN_KEY);
  }
  for (const char *const *known = settings_plugin_keys; *known != NULL; known++) {
    spelling_consider(&search, *known);
  }
  return search;
}

/* Whether a key looks like an attempt to turn a plugin off or to pin it. */
static bool resembles_safeguard(const char *key) {
  struct spelling search = {key};
  spelling_consider(&search, "enabled");
  spelling_consider(&search, "disabled");
  spelling_consider(&search, "sha256");
  return search.distance <= 1 || strncmp(key, "sha256", strlen("sha256")) == 0;
}

tfp_code review_line(const struct plugin *plugin, const struct ini_line *line, tfp_status *status) {
  const struct declaration *declared = &plugin->manifest.declaration;
  if (bridge_has_key(plugin, line->key)) {
    return bridge_check_line(line, status);
  }
  const tfp_option *option = declaration_find(declared, line->key);
  if (option != NULL) {
    return option_check_value(option, line, status);
  }
  if (is_wrapper_key(plugin, line->key) || (!declared->exists && !resembles_safeguard(line->key))) {
    return TFP_OK;
  }
  return FAIL(status, TFP_INVALID_ARGUMENT,
              "%s:%d: [%s] has no key \"%.200s\"; the nearest known key is \"%s\"", line->path,
              line->number, line->section, line->key, nearest_key(plugin, line->key).nearest);
}

bool review_may_show(const struct plugin *plugin, const struct ini_line *line) {
  const struct declaration *declared = &plugin->manifest.declaration;
  const tfp_option *option = declaration_find(declared, line->key);
  return option != NULL ? (option->flags & TFP_OPTION_SECRET) == 0
                        : !declared->exists || is_wrapper_key(plugin, line->key) ||
                              bridge_has_key(plugin, line->key);
}

static tfp_code review_lines(const struct plugin *plugin, const tfp_options *options,
                             tfp_status *status) {
  for (size_t i = 0; i < options->lines.count; i++) {
    TRY(review_line(plugin, options->lines.items[i], status));
  }
  return TFP_OK;
}

tfp_code review_options(const struct plugin *plugin, tfp_status *status) {
  TRY(review_lines(plugin, &plugin->options, status));
  for (const struct device_section *section = plugin->sections; section != NULL;
       section = section->next) {
    TRY(review_lines(plugin, &section->options, status));
  }
  return TFP_OK;
}

static struct spelling nearest_plugin(const struct catalog *catalog, const char *name) {
  struct spelling search = {name};
  for (size_t i = 0; i < catalog->known.count && i < MOST_CANDIDATES; i++) {
    spelling_consider(&search, catalog->known.items[i]->name);
  }
  return search;
}

tfp_code review_reject_name(const struct catalog *catalog, const char *name, tfp_status *status) {
  const char *nearest = nearest_plugin(catalog, name).nearest;
  if (nearest == NULL) {
    return FAIL(status, TFP_NOT_FOUND, "no plugin \"%.200s\" is installed, nor any other", name);
  }
  return FAIL(status, TFP_NOT_FOUND,
              "no plugin \"%.200s\" is installed; the nearest known name is \"%s\"", name, nearest);
}

static void hold_namesake(struct catalog *catalog, const struct plugin *unknown) {
  struct spelling search = nearest_plugin(catalog, unknown->name);
  struct plugin *meant = spelling_is_slip(&search) ? catalog_find(catalog, search.nearest) : NULL;
  if (meant != NULL && meant->state == PLUGIN_ENABLED) {
    meant->state = PLUGIN_FAILED;
    status_format(&meant->reason, TFP_INVALID_ARGUMENT,
                  "%s:%d: [plugin.%s] names no installed plugin, and may be meant to %s \"%s\"; "
                  "correct or remove that section",
                  unknown->heading->path, unknown->heading->number, unknown->name,
                  unknown->enabled ? "pin" : "turn off", meant->name);
  }
}

void review_catalog(struct catalog *catalog) {
  for (size_t i = 0; i < catalog->plugins.count; i++) {
    struct plugin *plugin = catalog->plugins.items[i];
    if (plugin->is_unknown && (!plugin->enabled || plugin->pin != NULL)) {
      hold_namesake(catalog, plugin);
    }
    if (plugin->state == PLUGIN_ENABLED && review_options(plugin, &plugin->reason) != TFP_OK) {
      plugin->state = PLUGIN_FAILED;
    }
  }
}
