#include "loader/audit.h"

#include "loader/review.h"
#include "loader/settings.h"
#include "loader/ties.h"

#include <stdlib.h>
#include <string.h>

static void check_lines(const struct plugin *plugin, const tfp_options *options,
                        struct findings *findings) {
  for (size_t i = 0; i < options->lines.count; i++) {
    const struct ini_line *line = options->lines.items[i];
    tfp_status status = {0};
    if (review_line(plugin, line, &status) != TFP_OK) {
      findings_take(findings, plugin->name, &status);
    } else if (!plugin->manifest.declaration.exists) {
      findings_add(findings, TFP_LOG_WARNING, plugin->name,
                   "%s:%d: \"%.200s\" is not checked, since plugin \"%s\" declares no options",
                   line->path, line->number, line->key, plugin->name);
    }
  }
}

static void check_sections(const struct plugin *plugin, struct findings *findings) {
  check_lines(plugin, &plugin->options, findings);
  bool is_described = plugin->manifest.version[0] != '\0';
  for (const struct device_section *section = plugin->sections; section != NULL;
       section = section->next) {
    check_lines(plugin, &section->options, findings);
    if (is_described && plugin->manifest.provides[TABLE_WRAPPER].count == 0) {
      findings_add(findings, TFP_LOG_ERROR, plugin->name,
                   "%s:%d: plugin \"%s\" has no wrapper devices; put these keys under [plugin.%s]",
                   section->heading->path, section->heading->number, plugin->name, plugin->name);
    }
  }
}

/* Whether a finding from `first` on says this already. */
static bool is_reported(const struct findings *findings, size_t first, const char *message) {
  for (size_t i = first; i < findings->list.count; i++) {
    if (strcmp(findings->list.items[i].message, message) == 0) {
      return true;
    }
  }
  return false;
}

static void check_plugin(const struct loader *loader, const struct plugin *plugin,
                         struct findings *findings) {
  tfp_status status = {0};
  if (plugin->is_unknown) {
    review_reject_name(&loader->catalog, plugin->name, &status);
    status_add_context(&status, "%s:%d", plugin->heading->path, plugin->heading->number);
    findings_take(findings, plugin->name, &status);
    return;
  }
  size_t first = findings->list.count;
  check_sections(plugin, findings);
  const char *reason = status_message(&plugin->reason);
  if (plugin->state == PLUGIN_FAILED && !is_reported(findings, first, reason)) {
    /* One config may serve machines with and without some piece of hardware. */
    findings_add(findings, plugin->is_unfit && !plugin->required ? TFP_LOG_WARNING : TFP_LOG_ERROR,
                 plugin->name, "plugin \"%s\" does not load: %s", plugin->name, reason);
  }
  if (plugin->state == PLUGIN_LOADED && ties_check_plugin(loader, plugin, &status) != TFP_OK &&
      !is_reported(findings, 0, status_message(&status))) {
    findings_take(findings, plugin->name, &status);
  }
  status_clear(&status);
}

tfp_code audit_check(struct findings *findings, tfp_status *status) {
  struct loader *loader = loader_lock_for_survey(true, status);
  if (loader == NULL) {
    return status->code;
  }
  const struct catalog *catalog = &loader->catalog;
  for (size_t i = 0; i < catalog->files.count; i++) {
    findings_add(findings, TFP_LOG_INFO, "", "read %s", catalog->files.items[i]);
  }
  if (catalog->files.count == 0) {
    findings_add(findings, catalog->is_named_by_environment ? TFP_LOG_WARNING : TFP_LOG_INFO, "",
                 "%s does not exist, so the defaults apply", catalog->config_path);
  }
  for (size_t i = 0; i < catalog->plugins.count; i++) {
    check_plugin(loader, catalog->plugins.items[i], findings);
  }
  loader_unlock();
  return TFP_OK;
}

/* The settings of one section. */
struct listing {
  struct settings *settings;
  const struct catalog *catalog;
  const char *plugin;
  const char *section;
  bool failed;
};

static const struct ini_line *line_of(const struct listing *listing, const char *key) {
  return settings_line(listing->catalog, listing->section, key);
}

/* `value` is NULL for a secret. */
static void add(struct listing *listing, const char *key, const char *value) {
  const struct ini_line *line = line_of(listing, key);
  struct setting setting = {
      .plugin = listing->plugin,
      .section = listing->section,
      .key = key,
      .value = value != NULL ? value : "",
      .is_secret = value == NULL,
      .path = line != NULL ? line->path : "",
      .line = line != NULL ? line->number : 0,
  };
  listing->failed |= !ARRAY_PUSH(&listing->settings->list, setting);
}

/* The value of an unknown key is withheld too, in case it is a secret's, misspelt. */
static void add_options(struct listing *listing, const struct plugin *plugin,
                        const tfp_options *options) {
  for (size_t i = 0; i < options->lines.count; i++) {
    const struct ini_line *line = options->lines.items[i];
    if (line_of(listing, line->key) == line) {
      add(listing, line->key, review_may_show(plugin, line) ? line->value : NULL);
    }
  }
}

static void add_plugin(struct listing *listing, const struct plugin *plugin) {
  struct text text = {0};
  text_format(&text, "plugin.%s", plugin->name);
  listing->plugin = plugin->name;
  listing->section = text_keep(&text, &listing->settings->arena);
  text_format(&text, "%lld", (long long)plugin->priority);
  const char *priority = text_keep(&text, &listing->settings->arena);
  if (listing->section == NULL || priority == NULL) {
    listing->failed = true;
    return;
  }
  add(listing, "enabled", plugin->enabled ? "yes" : "no");
  add(listing, "path", plugin->path);
  add(listing, "required", plugin->required ? "yes" : "no");
  add(listing, "priority", priority);
  if (plugin->pin != NULL) {
    add(listing, "sha256", plugin->pin->value);
  }
  if (plugin->pin != NULL || !plugin->sealed) {
    add(listing, "sealed", plugin->sealed ? "yes" : "no");
  }
  add_options(listing, plugin, &plugin->options);
  for (const struct device_section *section = plugin->sections; section != NULL;
       section = section->next) {
    listing->section = section->heading->section;
    add_options(listing, plugin, &section->options);
  }
}

static void add_as_written(struct listing *listing, const char *key, const char *otherwise) {
  const struct ini_line *line = line_of(listing, key);
  add(listing, key, line != NULL ? line->value : otherwise);
}

tfp_code audit_settings(struct settings *settings, tfp_status *status) {
  struct loader *loader = loader_lock_for_survey(true, status);
  if (loader == NULL) {
    return status->code;
  }
  const struct catalog *catalog = &loader->catalog;
  struct listing listing = {settings, catalog, "", "core"};
  add(&listing, "verify", settings_verify_names[catalog->verify]);
  add(&listing, "plugin_dir", catalog->layout.plugin_dir);
  add(&listing, "manifest_dir", catalog->layout.manifest_dir);
  add(&listing, "strict_placement", catalog->strict_placement ? "yes" : "no");
  add_as_written(&listing, "model_read_paths", "");
  add_as_written(&listing, "model_write_paths", "");
  add_as_written(&listing, "session_memory_mb", "0");
  add_as_written(&listing, "run_timeout", "0");
  if (catalog->checksums != NULL) {
    add(&listing, "checksums", catalog->checksums);
  }
  for (size_t i = 0; i < catalog->plugins.count; i++) {
    add_plugin(&listing, catalog->plugins.items[i]);
  }
  loader_unlock();
  return listing.failed ? status_no_memory(status) : TFP_OK;
}
