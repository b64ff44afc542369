#include "loader/edit.h"

#include "loader/advice.h"
#include "loader/ascii.h"
#include "loader/bridge.h"
#include "loader/ini_edit.h"
#include "loader/library.h"
#include "loader/locked_file.h"
#include "loader/review.h"

#include <unistd.h>

static const struct action {
  const char *verb;
  const char *done;
  const char *key;
  const char *word; /* NULL for a pin */
} actions[EDIT_ACTION_COUNT] = {
    [EDIT_ENABLE] = {"enable", "enabled", "enabled", "yes"},
    [EDIT_DISABLE] = {"disable", "disabled", "enabled", "no"},
    [EDIT_PIN] = {"pin", "pinned", "sha256"},
    [EDIT_UNPIN] = {"unpin", "unpinned", "sha256"},
};

/* What is to become of one plugin's key. */
struct change {
  const char *name;
  const char *word; /* NULL removes the key */
  char digest[PIN_DIGITS + 1];
  /* A bridge's library is pinned and unpinned with it. */
  bool has_library;
  char library_digest[PIN_DIGITS + 1];
};

struct edit {
  enum edit_action action;
  struct catalog before;
  struct change *changes;
  size_t count;
  const char *path;
};

static const char *in_lower_case(struct arena *arena, const char *name) {
  char *copy = arena_string(arena, name, strlen(name));
  for (size_t i = 0; copy != NULL && copy[i] != '\0'; i++) {
    copy[i] = ascii_lower(copy[i]);
  }
  return copy;
}

/* A file in the plugin directory that neither a manifest nor the config names. */
static bool is_stray(struct catalog *catalog, const char *name) {
  const char *path = is_plugin_name(name) ? catalog_default_path(catalog, name) : NULL;
  return path != NULL && access(path, F_OK) == 0;
}

static tfp_code prepare(struct edit *edit, const char *typed, struct change *change,
                        tfp_status *status) {
  struct catalog *catalog = &edit->before;
  const char *name = in_lower_case(&catalog->arena, typed);
  if (name == NULL) {
    return status_no_memory(status);
  }
  *change = (struct change){name, actions[edit->action].word};
  const struct plugin *plugin = catalog_find(catalog, name);
  if (plugin == NULL && is_stray(catalog, name)) {
    return change->word != NULL
               ? TFP_OK
               : FAIL(status, TFP_FAILED_PRECONDITION,
                      "plugin \"%s\" has no manifest, so a section for it would turn it on; "
                      "enable or disable it first",
                      name);
  }
  if (plugin == NULL || (plugin->is_unknown && edit->action == EDIT_ENABLE)) {
    return review_reject_name(catalog, name, status);
  }
  struct library_request library = bridge_request(plugin);
  change->has_library = edit->action == EDIT_PIN
                            ? library.path != NULL
                            : edit->action == EDIT_UNPIN && library.pin != NULL;
  if (edit->action == EDIT_PIN) {
    change->word = change->digest;
    if (library_digest(&(struct library_request){plugin->path}, change->digest, status) != TFP_OK ||
        (change->has_library &&
         library_digest(&library, change->library_digest, status) != TFP_OK)) {
      status_add_context(status, "cannot pin plugin \"%s\"", name);
      return status->code;
    }
  }
  return TFP_OK;
}

static tfp_code apply(struct edit *edit, const char *plugin, const char *key, const char *word,
                      struct ini_file *file, tfp_status *status) {
  struct text section = {0};
  struct text edited = {0};
  text_format(&section, "plugin.%s", plugin);
  ini_edit(file, text_string(&section), key, word, &edited);
  tfp_code code = section.failed || edited.failed
                      ? status_no_memory(status)
                      : ini_parse(&edit->before.arena, edit->path, text_string(&edited),
                                  edited.size, file, status);
  text_free(&section);
  text_free(&edited);
  return code;
}

static tfp_code rewrite(struct edit *edit, const struct locked_file *locked, tfp_status *status) {
  struct ini_file old;
  TRY(ini_read(&edit->before.arena, locked->path, &old, status));
  struct ini_file new = old;
  for (size_t i = 0; i < edit->count; i++) {
    const struct change *change = &edit->changes[i];
    TRY(apply(edit, change->name, actions[edit->action].key, change->word, &new, status));
    if (change->has_library) {
      const char *word = change->word == NULL ? NULL : change->library_digest;
      TRY(apply(edit, change->name, BRIDGE_PIN_KEY, word, &new, status));
    }
  }
  if (new.size == old.size && (old.size == 0 || memcmp(new.text, old.text, old.size) == 0)) {
    return TFP_OK;
  }
  if (new.size > INI_LARGEST_FILE) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "%s would grow beyond the %d MiB that a config may be; shorten it", edit->path,
                INI_LARGEST_FILE >> 20);
  }
  return locked_file_replace(locked, new.text, new.size, status);
}

static bool is_in_force(const struct catalog *catalog, const char *path) {
  for (size_t i = 0; i < catalog->files.count; i++) {
    if (library_is_same_file(catalog->files.items[i], path)) {
      return true;
    }
  }
  return false;
}

static bool has_effect(enum edit_action action, const struct change *change,
                       const struct plugin *plugin) {
  if (action == EDIT_PIN) {
    return plugin->pin != NULL && ascii_matches(plugin->pin->value, change->word);
  }
  return action == EDIT_UNPIN ? plugin->pin == NULL : plugin->enabled == (action == EDIT_ENABLE);
}

/* What still stands between the plugin and what the operator is after. */
static void report_obstacle(enum edit_action action, struct catalog *after, struct plugin *plugin,
                            struct findings *findings) {
  if (plugin->state == PLUGIN_FAILED ||
      (plugin->enabled && catalog_check_pinned(after, plugin, &plugin->reason) != TFP_OK)) {
    findings_add(findings, TFP_LOG_WARNING, plugin->name, "plugin \"%s\" will not load: %s",
                 plugin->name, status_message(&plugin->reason));
  }
  if (action == EDIT_PIN && after->verify == VERIFY_OFF) {
    findings_add(findings, TFP_LOG_WARNING, plugin->name,
                 "no pin is checked while [core] says verify = off");
  }
}

static void report(const struct edit *edit, const struct change *change, struct catalog *after,
                   struct findings *findings) {
  const struct action *action = &actions[edit->action];
  struct plugin *plugin = catalog_find(after, change->name);
  const struct ini_line *line = NULL;
  if (plugin != NULL) {
    line = action->word != NULL ? plugin->enabled_line : plugin->pin;
  }
  bool effective = plugin != NULL && has_effect(edit->action, change, plugin);
  if (!effective && line != NULL && (change->word == NULL || is_in_force(after, edit->path))) {
    findings_add(findings, TFP_LOG_ERROR, change->name,
                 "%s:%d overrides the edit of %s, so plugin \"%s\" is not %s; to change that "
                 "line, run `%s`",
                 line->path, line->number, edit->path, change->name, action->done,
                 advice_command(after, action->verb, plugin, line));
  } else if (!effective) {
    findings_add(findings, TFP_LOG_ERROR, change->name,
                 "%s is edited, but is no part of the config in force, %s", edit->path,
                 after->config_path);
  } else {
    findings_add(findings, TFP_LOG_INFO, change->name, "%s plugin \"%s\" in %s%s%s", action->done,
                 change->name, edit->path, edit->action == EDIT_PIN ? ": sha256 = " : "",
                 change->digest);
    report_obstacle(edit->action, after, plugin, findings);
  }
}

static tfp_code edit_locked(struct edit *edit, const struct locked_file *locked,
                            struct findings *findings, tfp_status *status) {
  TRY(rewrite(edit, locked, status));
  struct catalog after = {0};
  if (catalog_read(&after, status) != TFP_OK) {
    findings_take(findings, "", status);
  } else {
    for (size_t i = 0; i < edit->count; i++) {
      report(edit, &edit->changes[i], &after, findings);
    }
  }
  catalog_free(&after);
  return TFP_OK;
}

static tfp_code carry_out(struct edit *edit, struct name_list plugins, struct findings *findings,
                          tfp_status *status) {
  TRY(catalog_read(&edit->before, status));
  edit->path = edit->path != NULL ? edit->path : edit->before.config_path;
  edit->changes = arena_zeroed(&edit->before.arena, plugins.count, sizeof *edit->changes);
  if (edit->changes == NULL) {
    return status_no_memory(status);
  }
  for (; edit->count < plugins.count; edit->count++) {
    TRY(prepare(edit, plugins.names[edit->count], &edit->changes[edit->count], status));
  }
  struct locked_file locked;
  TRY(locked_file_open(&edit->before.arena, edit->path, &locked, status));
  tfp_code code = edit_locked(edit, &locked, findings, status);
  locked_file_close(&locked);
  return code;
}

tfp_code edit_config(enum edit_action action, struct name_list plugins, const char *path,
                     struct findings *findings, tfp_status *status) {
  struct edit edit = {action, .path = path};
  tfp_code code = carry_out(&edit, plugins, findings, status);
  catalog_free(&edit.before);
  return code;
}

static tfp_code verify_file(struct catalog *catalog, const struct plugin *plugin,
                            struct library_request file, tfp_status *status) {
  if (file.path == NULL || file.pin == NULL) {
    return TFP_OK;
  }
  char digest[PIN_DIGITS + 1];
  TRY(library_digest(&file, digest, status));
  return pin_compare(digest, file.path, file.pin, advice_command(catalog, "pin", plugin, file.pin),
                     status);
}

static tfp_code verify_plugin(struct catalog *catalog, const struct plugin *plugin,
                              tfp_status *status) {
  /* A pin may be lost under a misspelt key or heading. */
  if (plugin->state == PLUGIN_FAILED) {
    return status_copy(status, &plugin->reason);
  }
  TRY(plugin->enabled ? catalog_check_pinned(catalog, plugin, status) : TFP_OK);
  TRY(verify_file(catalog, plugin, (struct library_request){plugin->path, plugin->pin}, status));
  return verify_file(catalog, plugin, bridge_request(plugin), status);
}

static void report_pin(struct catalog *catalog, const struct plugin *plugin,
                       struct findings *findings) {
  tfp_status status = {0};
  if (verify_plugin(catalog, plugin, &status) != TFP_OK) {
    status_add_context(&status, "plugin \"%s\"", plugin->name);
    findings_take(findings, plugin->name, &status);
  } else {
    findings_add(findings, TFP_LOG_INFO, plugin->name, "%s: %s", plugin->name,
                 plugin->pin != NULL ? "OK" : "not pinned");
  }
}

static tfp_code verify_catalog(struct catalog *catalog, struct name_list plugins,
                               struct findings *findings, tfp_status *status) {
  TRY(catalog_read(catalog, status));
  for (size_t i = 0; plugins.count == 0 && i < catalog->plugins.count; i++) {
    report_pin(catalog, catalog->plugins.items[i], findings);
  }
  for (size_t i = 0; i < plugins.count; i++) {
    const char *name = in_lower_case(&catalog->arena, plugins.names[i]);
    if (name == NULL) {
      return status_no_memory(status);
    }
    const struct plugin *plugin = catalog_find(catalog, name);
    if (plugin == NULL) {
      return review_reject_name(catalog, name, status);
    }
    report_pin(catalog, plugin, findings);
  }
  if (catalog->verify == VERIFY_OFF) {
    findings_add(findings, TFP_LOG_WARNING, "",
                 "programs check no pin while [core] says verify = off");
  }
  return TFP_OK;
}

tfp_code verify_pins(struct name_list plugins, struct findings *findings, tfp_status *status) {
  struct catalog catalog = {0};
  tfp_code code = verify_catalog(&catalog, plugins, findings, status);
  catalog_free(&catalog);
  return code;
}
