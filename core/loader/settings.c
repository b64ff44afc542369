#include "loader/settings.h"

#include "loader/ascii.h"
#include "loader/pin.h"

#include <string.h>

#define PLUGIN_PREFIX "plugin."

static tfp_code read_verify(const struct ini_line *line, enum verify_mode *mode,
                            tfp_status *status) {
  static const char *const names[] = {
      [VERIFY_OFF] = "off", [VERIFY_PINNED] = "pinned", [VERIFY_REQUIRED] = "required"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    if (ascii_matches(line->value, names[i])) {
      *mode = (enum verify_mode)i;
      return TFP_OK;
    }
  }
  return ini_reject(line, "off, pinned or required", status);
}

/* Relative to the config file, never to the working directory. */
static tfp_code read_directory(struct arena *arena, const struct ini_line *line,
                               const char **directory, tfp_status *status) {
  if (line->value[0] == '\0') {
    return ini_reject(line, "a directory", status);
  }
  const char *base =
      arena_string(arena, line->path, (size_t)(strrchr(line->path, '/') - line->path));
  *directory = base == NULL ? NULL : layout_resolve(arena, base, line->value);
  return *directory == NULL ? status_no_memory(status) : TFP_OK;
}

static tfp_code apply_core_key(struct catalog *catalog, const struct ini_line *line,
                               tfp_status *status) {
  if (strcmp(line->key, "verify") == 0) {
    return read_verify(line, &catalog->verify, status);
  }
  if (strcmp(line->key, "plugin_dir") == 0) {
    return read_directory(&catalog->arena, line, &catalog->layout.plugin_dir, status);
  }
  if (strcmp(line->key, "manifest_dir") == 0) {
    return read_directory(&catalog->arena, line, &catalog->layout.manifest_dir, status);
  }
  return FAIL(status, TFP_INVALID_ARGUMENT,
              "%s:%d: [core] has no key \"%.200s\"; it has verify, plugin_dir and manifest_dir",
              line->path, line->number, line->key);
}

static bool is_digest(const char *text) {
  return strspn(text, "0123456789abcdefABCDEF") == PIN_DIGITS && text[PIN_DIGITS] == '\0';
}

static tfp_code apply_plugin_key(struct plugin *plugin, const struct ini_line *line,
                                 tfp_status *status) {
  if (strcmp(line->key, "enabled") == 0) {
    plugin->enabled_line = line;
    return ini_bool(line, &plugin->enabled, status);
  }
  if (strcmp(line->key, "required") == 0) {
    return ini_bool(line, &plugin->required, status);
  }
  if (strcmp(line->key, "sealed") == 0) {
    return ini_bool(line, &plugin->sealed, status);
  }
  if (strcmp(line->key, "priority") == 0) {
    return ini_int(line, INT32_MIN, INT32_MAX, &plugin->priority, status);
  }
  if (strcmp(line->key, "path") == 0) {
    plugin->path = line->value;
    return line->value[0] != '\0' ? TFP_OK : ini_reject(line, "the plugin's file", status);
  }
  if (strcmp(line->key, "sha256") == 0) {
    plugin->pin = line;
    return is_digest(line->value) ? TFP_OK
                                  : ini_reject(line, "the 64 hex digits from sha256sum", status);
  }
  return ARRAY_PUSH(&plugin->options.lines, line) ? TFP_OK : status_no_memory(status);
}

/* `*plugin` is NULL for [core]. */
static tfp_code enter_section(struct catalog *catalog, const struct ini_line *line,
                              struct plugin **plugin, tfp_status *status) {
  *plugin = NULL;
  if (strcmp(line->section, "core") == 0) {
    return TFP_OK;
  }
  size_t prefix = strlen(PLUGIN_PREFIX);
  if (strncmp(line->section, PLUGIN_PREFIX, prefix) != 0 ||
      !is_plugin_name(line->section + prefix)) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "%s:%d: there is no section [%.200s]; use [core] or [plugin.NAME]", line->path,
                line->number, line->section);
  }
  *plugin = catalog_plugin(catalog, line->section + prefix);
  if (*plugin == NULL) {
    return status_no_memory(status);
  }
  if ((*plugin)->heading == NULL) {
    (*plugin)->heading = line;
  }
  return TFP_OK;
}

tfp_code settings_apply(struct catalog *catalog, const struct ini_file *file, tfp_status *status) {
  struct plugin *plugin = NULL;
  for (const struct ini_line *line = file->lines; line != NULL; line = line->next) {
    if (line->key == NULL) {
      TRY(enter_section(catalog, line, &plugin, status));
    } else if (plugin == NULL) {
      TRY(apply_core_key(catalog, line, status));
    } else {
      TRY(apply_plugin_key(plugin, line, status));
    }
  }
  return TFP_OK;
}
