#include "loader/loader.h"

#include "base/float_mode.h"
#include "base/forks.h"
#include "base/log.h"
#include "loader/library.h"
#include "loader/passing.h"
#include "loader/review.h"

#include <pthread.h>
#include <string.h>
#include <tf_plugin/kernel.h>

static struct loader the_loader;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_lock;

struct loader *loader_lock(tfp_status *status) {
  if (holds_lock) {
    status_format(status, TFP_FAILED_PRECONDITION,
                  "a plugin may not ask for an op, a device or a file while it is being loaded");
    return NULL;
  }
  mutex_lock(&lock);
  holds_lock = true;
  return &the_loader;
}

void loader_unlock(void) {
  holds_lock = false;
  mutex_unlock(&lock);
}

struct loader *loader_held(void) {
  return holds_lock ? &the_loader : NULL;
}

/* Finds or adds it. NULL if memory ran out. An empty topic is as good as none. */
static struct topic *topic_of(struct loader *loader, enum table_kind kind, const char *key) {
  size_t size = strlen(key);
  struct topic *topic = map_find(&loader->topics[kind], key, size);
  if (topic != NULL) {
    return topic;
  }
  topic = arena_zeroed(&loader->topic_memory, 1, sizeof *topic + size);
  if (topic == NULL) {
    return NULL;
  }
  /* It outlives the manifest or the refused table that first named it. */
  const char *own_key = memcpy(topic + 1, key, size);
  return map_put(&loader->topics[kind], own_key, size, topic) ? topic : NULL;
}

static bool record_promises(struct loader *loader, struct plugin *plugin, enum table_kind kind) {
  const struct name_list *list = &plugin->manifest.provides[kind];
  struct promise *promises = arena_zeroed(&loader->catalog.arena, list->count, sizeof *promises);
  if (promises == NULL || !map_reserve(&loader->topics[kind], list->count)) {
    return false;
  }
  for (size_t i = 0; i < list->count; i++) {
    struct topic *topic = topic_of(loader, kind, list->names[i]);
    if (topic == NULL) {
      return false;
    }
    promises[i] = (struct promise){topic->promises, plugin};
    topic->promises = &promises[i];
  }
  return true;
}

/* Checks and copies the tables, and does all else that could fail, without showing them yet. The
 * list comes out last table first. */
static tfp_code stage(struct loader *loader, struct plugin *plugin, enum table_kind kind,
                      struct offer **staged, tfp_status *status) {
  for (uint32_t index = 0;; index++) {
    const void *table = NULL;
    TRY(tables_copy(&plugin->tables, &plugin->descriptor, kind, index, &table, status));
    if (table == NULL) {
      return TFP_OK;
    }
    struct offer offer = {*staged, topic_of(loader, kind, table_key(kind, table)), plugin, table};
    *staged = arena_copy(&plugin->tables, &offer, sizeof offer);
    if (*staged == NULL || offer.topic == NULL) {
      return status_no_memory(status);
    }
  }
}

static bool is_adapted(const struct plugin *plugin) {
  return (plugin->descriptor.flags & PLUGIN_ADAPTED) != 0;
}

int32_t offer_priority(enum table_kind kind, const struct offer *offer) {
  return kind == TABLE_KERNEL ? ((const tfp_kernel *)offer->table)->priority : 0;
}

/* Names break a tie, so that the order of loading does not matter. */
static bool outranks(enum table_kind kind, const struct offer *held, const struct offer *added) {
  /* As in TensorFlow, such a library cannot redefine an op. */
  if (kind == TABLE_OP && (is_adapted(held->plugin) || is_adapted(added->plugin))) {
    return is_adapted(added->plugin);
  }
  if (held->plugin->priority != added->plugin->priority) {
    return held->plugin->priority > added->plugin->priority;
  }
  if (offer_priority(kind, held) != offer_priority(kind, added)) {
    return offer_priority(kind, held) > offer_priority(kind, added);
  }
  return strcmp(held->plugin->name, added->plugin->name) < 0;
}

/* A tie would take the scheme or device type away from a program that has been using it. */
static tfp_code check_unclaimed(enum table_kind kind, const struct offer *staged,
                                tfp_status *status) {
  for (; staged != NULL && table_types[kind].exclusive; staged = staged->next) {
    const struct topic *topic = staged->topic;
    const struct plugin *owner = topic->offers == NULL ? NULL : topic->offers->plugin;
    for (const struct promise *promise = topic->promises; promise != NULL;
         promise = promise->next) {
      owner = promise->plugin->state == PLUGIN_ENABLED ? promise->plugin : owner;
    }
    if (owner != NULL) {
      return FAIL(status, TFP_ALREADY_EXISTS,
                  "plugin \"%s\" provides %s \"%s\" already; disable that, or name this one in "
                  "the config with a higher priority",
                  owner->name, table_types[kind].noun, table_key(kind, staged->table));
    }
  }
  return TFP_OK;
}

static void commit(struct loader *loader, enum table_kind kind, struct offer *staged) {
  while (staged != NULL) {
    struct offer *offer = staged;
    staged = offer->next;
    struct offer **place = &offer->topic->offers;
    while (*place != NULL && outranks(kind, *place, offer)) {
      place = &(*place)->next;
    }
    offer->next = *place;
    *place = offer;
    offer->topic->list.tables = NULL;
    loader->everything[kind].tables = NULL;
  }
}

static tfp_code call_hook(const struct loader *loader, struct plugin *plugin,
                          tfp_code (*hook)(const tfp_host *, const tfp_options *, tfp_status *),
                          const char *failure, tfp_status *status) {
  tfp_code code = hook == NULL ? TFP_OK : hook(loader->host, &plugin->options, status);
  if (code == TFP_OK) {
    status_clear(status);
    return TFP_OK;
  }
  return status_format(status, code, "%s: %s", failure,
                       status->code == TFP_OK ? LOADER_NO_REASON : status_message(status));
}

tfp_code loader_register(struct loader *loader, struct plugin *plugin, tfp_status *status) {
  struct offer *staged[TABLE_KIND_COUNT] = {0};
  for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
    TRY(stage(loader, plugin, kind, &staged[kind], status));
    TRY(plugin->by_call ? check_unclaimed(kind, staged[kind], status) : TFP_OK);
  }
  tfp_code code =
      call_hook(loader, plugin, plugin->descriptor.probe, "it cannot work on this machine", status);
  plugin->is_unfit = code != TFP_OK && code != TFP_INVALID_ARGUMENT;
  TRY(code);
  TRY(call_hook(loader, plugin, plugin->descriptor.init, "it could not start", status));
  for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
    commit(loader, kind, staged[kind]);
  }
  return TFP_OK;
}

/* A second name for a plugin's file shares the fate of the plugin, whose own section rules. */
static tfp_code follow_alias(struct loader *loader, const struct plugin *alias,
                             tfp_status *status) {
  const char *name = alias->descriptor.name;
  struct plugin *plugin = catalog_find(&loader->catalog, name);
  if (plugin == NULL || !library_is_same_file(plugin->path, alias->path)) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "its file %s holds the plugin \"%s\"; configure that under [plugin.%s]",
                alias->path, name, name);
  }
  TRY(loader_open(loader, plugin, status));
  if (plugin->state != PLUGIN_LOADED) {
    return FAIL(status, TFP_FAILED_PRECONDITION, "its file is that of plugin \"%s\", and %s", name,
                status_message(&plugin->reason));
  }
  return TFP_OK;
}

static tfp_code load(struct loader *loader, struct plugin *plugin, tfp_status *status) {
  struct catalog *catalog = &loader->catalog;
  TRY(catalog_check_pinned(catalog, plugin, status));
  const struct library_request request = {
      .path = plugin->path,
      .pin = catalog->verify == VERIFY_OFF ? NULL : plugin->pin,
      .pin_command = plugin->pin_command,
      .sealed = plugin->sealed,
      .name = plugin->name,
      .by_call = plugin->by_call,
  };
  const tfp_plugin *theirs = NULL;
  TRY(library_open(&request, &theirs, status));
  TRY(tables_copy_descriptor(theirs, &plugin->descriptor, status));
  if (strcmp(plugin->descriptor.name, plugin->name) != 0) {
    return follow_alias(loader, plugin, status);
  }
  if (is_adapted(plugin)) {
    TRY(manifest_describe(&loader->catalog.arena, &plugin->descriptor, &plugin->manifest, status));
  }
  /* Its manifest may be absent, or out of date. */
  TRY(declaration_describe(&catalog->arena, &plugin->descriptor, &plugin->manifest.declaration,
                           status));
  plugin->manifest.library = plugin->descriptor.library;
  TRY(review_options(plugin, status));
  return loader_register(loader, plugin, status);
}

static void log_failure(const struct plugin *plugin) {
  log_message(TFP_LOG_WARNING, "plugin \"%s\" did not load: %s", plugin->name,
              status_message(&plugin->reason));
}

tfp_code loader_open(struct loader *loader, struct plugin *plugin, tfp_status *status) {
  if (plugin->state != PLUGIN_ENABLED && !plugin->may_recover) {
    return TFP_OK;
  }
  plugin->state = PLUGIN_FAILED;
  plugin->may_recover = false;
  plugin->descriptor = (tfp_plugin){0};
  status_clear(&plugin->reason);
  uint64_t mode = float_mode_enter();
  tfp_code code = load(loader, plugin, &plugin->reason);
  /* Loading a library that was built with -ffast-math changes the mode. */
  set_float_mode(mode);
  if (code == TFP_OK) {
    plugin->state = PLUGIN_LOADED;
    log_message(TFP_LOG_INFO, "loaded plugin \"%s\" from %s", plugin->name, plugin->path);
    return TFP_OK;
  }
  arena_free(&plugin->tables);
  log_failure(plugin);
  /* From the plugin itself, UNAVAILABLE means that its hardware or service is not there. */
  plugin->may_recover =
      plugin->descriptor.name == NULL ? is_passing(code) : code == TFP_RESOURCE_EXHAUSTED;
  return plugin->may_recover ? FAIL(status, code, "plugin \"%s\" did not load this time: %s",
                                    plugin->name, status_message(&plugin->reason))
                             : TFP_OK;
}

static tfp_code survey(struct loader *loader, bool open_enabled, tfp_status *status) {
  if (!loader->has_catalog) {
    return loader->host == NULL
               ? FAIL(status, TFP_INTERNAL, "the plugin loader has not been started")
               : status_copy(status, &loader->outcome);
  }
  struct catalog *catalog = &loader->catalog;
  for (size_t i = 0; open_enabled && i < catalog->plugins.count; i++) {
    /* The survey shows each failure. */
    loader_open(loader, catalog->plugins.items[i], status);
    status_clear(status);
  }
  for (size_t i = 0; i < catalog->plugins.count; i++) {
    struct plugin *plugin = catalog->plugins.items[i];
    if (plugin->state == PLUGIN_LOADED && plugin->manifest.version != plugin->descriptor.version) {
      TRY(manifest_describe(&catalog->arena, &plugin->descriptor, &plugin->manifest, status));
    }
  }
  return TFP_OK;
}

struct loader *loader_lock_for_survey(bool open_enabled, tfp_status *status) {
  struct loader *loader = loader_lock(status);
  if (loader != NULL && survey(loader, open_enabled, status) != TFP_OK) {
    loader_unlock();
    return NULL;
  }
  return loader;
}

static tfp_code register_builtin(struct loader *loader, const tfp_plugin *descriptor,
                                 tfp_status *status) {
  struct plugin *builtin = &loader->builtin;
  /* Above any priority that a config can give. */
  *builtin = (struct plugin){.name = "core", .priority = INT64_MAX, .state = PLUGIN_LOADED};
  if (tables_copy_descriptor(descriptor, &builtin->descriptor, status) != TFP_OK ||
      loader_register(loader, builtin, status) != TFP_OK) {
    status_add_context(status, "cannot register the core's own ops");
    return status->code;
  }
  return TFP_OK;
}

static tfp_code take_stock(struct loader *loader, const tfp_plugin *builtin, tfp_status *status) {
  struct catalog *catalog = &loader->catalog;
  TRY(catalog_read(catalog, status));
  for (size_t i = catalog->plugins.count; i > 0; i--) {
    for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
      if (!record_promises(loader, catalog->plugins.items[i - 1], kind)) {
        return status_no_memory(status);
      }
    }
  }
  TRY(builtin != NULL ? register_builtin(loader, builtin, status) : TFP_OK);
  loader->has_catalog = true;
  return TFP_OK;
}

/* Undoes a take_stock that failed. The topics stay, with the tables that the program has added. */
static void drop_stock(struct loader *loader) {
  for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
    const struct map *topics = &loader->topics[kind];
    for (size_t i = 0; i < topics->capacity; i++) {
      struct topic *topic = topics->entries[i].value;
      if (topic != NULL) {
        topic->promises = NULL;
      }
    }
  }
  arena_free(&loader->builtin.tables);
  catalog_free(&loader->catalog);
}

tfp_code loader_start(struct loader *loader, const tfp_host *host, const tfp_plugin *builtin,
                      tfp_status *status) {
  struct catalog *catalog = &loader->catalog;
  loader->host = host;
  status_clear(status);
  if (!loader->has_catalog) {
    drop_stock(loader);
    TRY(take_stock(loader, builtin, status));
  }
  for (size_t i = 0; i < catalog->plugins.count; i++) {
    struct plugin *plugin = catalog->plugins.items[i];
    if (plugin->state == PLUGIN_FAILED) {
      log_failure(plugin);
    }
    if (plugin->required || plugin->manifest_path == NULL) {
      TRY(loader_open(loader, plugin, status));
    }
    if (plugin->required && plugin->state == PLUGIN_FAILED) {
      return FAIL(status, TFP_FAILED_PRECONDITION,
                  "the config requires plugin \"%s\", which did not load: %s", plugin->name,
                  status_message(&plugin->reason));
    }
  }
  return TFP_OK;
}
