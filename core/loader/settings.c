#include "loader/settings.h"

#include "loader/ascii.h"
#include "loader/pin.h"
#include "loader/spelling.h"

#include <stdlib.h>
#include <string.h>

#define PLUGIN_PREFIX "plugin."

const char *const settings_plugin_keys[] = {"enabled", "path",   "required", "priority",
                                            "sha256",  "sealed", NULL};
const char *const settings_verify_names[] = {
    [VERIFY_OFF] = "off", [VERIFY_PINNED] = "pinned", [VERIFY_REQUIRED] = "required"};

static tfp_code read_verify(const struct ini_line *line, enum verify_mode *mode,
                            tfp_status *status) {
  for (size_t i = 0; i < COUNT_OF(settings_verify_names); i++) {
    if (ascii_matches(line->value, settings_verify_names[i])) {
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

static tfp_code read_checksums(const struct ini_line *line, const char **manifest,
                               tfp_status *status) {
  const char *value = line->value;
  bool is_anchored = value[0] == '/' || strchr(value, '/') == NULL || strstr(value, "://") != NULL;
  *manifest = value;
  return value[0] != '\0' && is_anchored
             ? TFP_OK
             : ini_reject(line, "the name of a file beside each model, an absolute path or a URI",
                          status);
}

/* A second path after a colon, a semicolon or a blank would silently be part of the first. */
static bool is_one_path(const char *path) {
  const char *marker = strstr(path, "://");
  if (path[0] != '/') {
    const char *blank = strpbrk(path, " \t;");
    return marker != NULL && marker == path + ascii_span(path, "+-.") &&
           (blank == NULL || (strstr(blank, "://") == NULL && strstr(blank, " /") == NULL));
  }
  return strstr(path, ":/") == NULL && strstr(path, ";/") == NULL && strstr(path, " /") == NULL &&
         strpbrk(path, "*\t") == NULL;
}

static tfp_code read_paths(struct arena *arena, const struct ini_line *line,
                           struct name_list *paths, tfp_status *status) {
  const char **names = arena_zeroed(arena, strlen(line->value) / 2 + 1, sizeof *names);
  *paths = (struct name_list){.names = names};
  const char *rest = line->value;
  while (*(rest += strspn(rest, ", \t")) != '\0') {
    size_t size = strcspn(rest, ",");
    while (rest[size - 1] == ' ' || rest[size - 1] == '\t') {
      size--;
    }
    const char *path = arena_string(arena, rest, size);
    if (names == NULL || path == NULL) {
      return status_no_memory(status);
    }
    if (!is_one_path(path)) {
      return ini_reject(line, "absolute paths or URIs, with commas between them and no wildcards",
                        status);
    }
    names[paths->count++] = path;
    rest += size;
  }
  return TFP_OK;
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
  if (strcmp(line->key, "checksums") == 0) {
    return read_checksums(line, &catalog->checksums, status);
  }
  if (strcmp(line->key, "strict_placement") == 0) {
    return ini_bool(line, &catalog->strict_placement, status);
  }
  if (strcmp(line->key, "model_read_paths") == 0) {
    return read_paths(&catalog->arena, line, &catalog->limits.read_paths, status);
  }
  if (strcmp(line->key, "model_write_paths") == 0) {
    return read_paths(&catalog->arena, line, &catalog->limits.write_paths, status);
  }
  if (strcmp(line->key, "session_memory_mb") == 0) {
    return ini_int(line, 0, INT32_MAX, &catalog->limits.session_memory_mb, status);
  }
  if (strcmp(line->key, "run_timeout") == 0) {
    return ini_int(line, 0, LONGEST_RUN_TIMEOUT, &catalog->limits.run_timeout, status);
  }
  struct spelling search = {line->key};
  spelling_consider(&search, "session_memory_mb");
  spelling_consider(&search, "run_timeout");
  spelling_consider(&search, "model_read_paths");
  spelling_consider(&search, "model_write_paths");
  spelling_consider(&search, "strict_placement");
  spelling_consider(&search, "checksums");
  spelling_consider(&search, "verify");
  spelling_consider(&search, "plugin_dir");
  spelling_consider(&search, "manifest_dir");
  return FAIL(status, TFP_INVALID_ARGUMENT,
              "%s:%d: [core] has no key \"%.200s\"; the nearest known key is \"%s\"", line->path,
              line->number, line->key, search.nearest);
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
    return pin_check_line(line, status);
  }
  return ARRAY_PUSH(&plugin->options.lines, line) ? TFP_OK : status_no_memory(status);
}

/* What the keys of a section apply to. Both are NULL for [core]. */
struct subject {
  struct plugin *plugin;
  struct device_section *device;
};

static tfp_code enter_device(struct catalog *catalog, const struct ini_line *line, int32_t ordinal,
                             struct subject *subject, tfp_status *status) {
  struct device_section **place = &subject->plugin->sections;
  while (*place != NULL && (*place)->ordinal < ordinal) {
    place = &(*place)->next;
  }
  if (*place == NULL || (*place)->ordinal != ordinal) {
    struct device_section section = {line, ordinal, .next = *place};
    subject->device = arena_copy(&catalog->arena, &section, sizeof section);
    if (subject->device == NULL) {
      return status_no_memory(status);
    }
    *place = subject->device;
  }
  subject->device = *place;
  return TFP_OK;
}

static bool is_ordinal(const char *text) {
  enum { MOST_DIGITS = 3 };
  size_t size = strspn(text, "0123456789");
  return size > 0 && size <= MOST_DIGITS && text[size] == '\0' && text[0] != '0';
}

static tfp_code reject_heading(const struct ini_line *line, tfp_status *status) {
  /* Perhaps [cpu], or [plugins.cpu]. */
  const char *dot = strchr(line->section, '.');
  const char *name = dot != NULL ? dot + 1 : line->section;
  struct spelling core = {line->section};
  spelling_consider(&core, "core");
  return FAIL(status, TFP_INVALID_ARGUMENT,
              "%s:%d: there is no section [%.200s]; use [core], [plugin.%.200s] or, for a further "
              "wrapper device, [plugin.NAME.N] with N from 1 to 999",
              line->path, line->number, line->section,
              is_plugin_name(name) && !spelling_is_slip(&core) ? name : "NAME");
}

static tfp_code enter_section(struct catalog *catalog, const struct ini_line *line,
                              struct subject *subject, tfp_status *status) {
  *subject = (struct subject){0};
  if (strcmp(line->section, "core") == 0) {
    return TFP_OK;
  }
  size_t prefix = strlen(PLUGIN_PREFIX);
  const char *rest =
      strncmp(line->section, PLUGIN_PREFIX, prefix) == 0 ? line->section + prefix : "";
  size_t size = strcspn(rest, ".");
  const char *name = arena_string(&catalog->arena, rest, size);
  if (name != NULL &&
      (!is_plugin_name(name) || (rest[size] == '.' && !is_ordinal(rest + size + 1)))) {
    return reject_heading(line, status);
  }
  subject->plugin = name == NULL ? NULL : catalog_plugin(catalog, name);
  if (subject->plugin == NULL) {
    return status_no_memory(status);
  }
  if (subject->plugin->heading == NULL) {
    subject->plugin->heading = line;
  }
  return rest[size] == '\0'
             ? TFP_OK
             : enter_device(catalog, line, (int32_t)strtol(rest + size + 1, NULL, 10), subject,
                            status);
}

/* One of the plugin's own keys here would look as if it took effect. */
static tfp_code apply_device_key(const struct subject *subject, const struct ini_line *line,
                                 tfp_status *status) {
  struct plugin trial = {0};
  tfp_code code = apply_plugin_key(&trial, line, status);
  bool is_option = trial.options.lines.count > 0;
  free(trial.options.lines.items);
  if (code == TFP_OK && !is_option) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "%s:%d: \"%s\" is for the whole plugin; put it under [plugin.%s]", line->path,
                line->number, line->key, subject->plugin->name);
  }
  TRY(code);
  return ARRAY_PUSH(&subject->device->options.lines, line) ? TFP_OK : status_no_memory(status);
}

const struct ini_line *settings_line(const struct catalog *catalog, const char *section,
                                     const char *key) {
  struct text name = {0};
  text_format(&name, "%s %s", section, key);
  const struct ini_line *line = map_find(&catalog->lines, text_string(&name), name.size);
  text_free(&name);
  return line;
}

static tfp_code remember(struct catalog *catalog, const struct ini_line *line, tfp_status *status) {
  struct text text = {0};
  text_format(&text, "%s %s", line->section, line->key);
  const char *name = text_keep(&text, &catalog->arena);
  return name != NULL && map_put(&catalog->lines, name, strlen(name), (void *)line)
             ? TFP_OK
             : status_no_memory(status);
}

tfp_code settings_apply(struct catalog *catalog, const struct ini_file *file, tfp_status *status) {
  struct subject subject = {0};
  for (const struct ini_line *line = file->lines; line != NULL; line = line->next) {
    TRY(line->key != NULL ? remember(catalog, line, status) : TFP_OK);
    if (line->key == NULL) {
      TRY(enter_section(catalog, line, &subject, status));
    } else if (subject.plugin == NULL) {
      TRY(apply_core_key(catalog, line, status));
    } else if (subject.device != NULL) {
      TRY(apply_device_key(&subject, line, status));
    } else {
      TRY(apply_plugin_key(subject.plugin, line, status));
    }
  }
  return TFP_OK;
}
