#include "loader/registry.h"

#include "loader/loader.h"
#include "loader/options.h"
#include "loader/passing.h"
#include "loader/review.h"
#include "loader/ties.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static _Atomic bool has_started_well;

tfp_code registry_start(const tfp_host *host, const tfp_plugin *builtin, tfp_status *status) {
  if (atomic_load_explicit(&has_started_well, memory_order_acquire)) {
    return TFP_OK;
  }
  struct loader *loader = loader_lock(status);
  if (loader == NULL) {
    return status->code;
  }
  bool is_due = loader->host == NULL || is_passing(loader->outcome.code);
  if (is_due && loader_start(loader, host, builtin, &loader->outcome) == TFP_OK) {
    atomic_store_explicit(&has_started_well, true, memory_order_release);
  }
  tfp_code code = loader->outcome.code == TFP_OK ? TFP_OK : status_copy(status, &loader->outcome);
  loader_unlock();
  return code;
}

/* The loader, locked, if it has started well. Otherwise NULL, with the status set. */
static struct loader *enter(tfp_status *status) {
  struct loader *loader = loader_lock(status);
  if (loader == NULL || atomic_load_explicit(&has_started_well, memory_order_relaxed)) {
    return loader;
  }
  if (loader->host == NULL) {
    status_format(status, TFP_INTERNAL, "the plugin loader has not been started");
  } else {
    status_copy(status, &loader->outcome);
  }
  loader_unlock();
  return NULL;
}

static struct topic *find_topic(const struct loader *loader, enum table_kind kind,
                                const char *key) {
  return map_find(&loader->topics[kind], key, strlen(key));
}

/* Opens all who promise the key, so that the answer does not depend on what was asked before. */
static tfp_code consult(struct loader *loader, enum table_kind kind, const char *key,
                        struct topic **topic, tfp_status *status) {
  *topic = find_topic(loader, kind, key);
  for (struct promise *promise = *topic == NULL ? NULL : (*topic)->promises; promise != NULL;
       promise = promise->next) {
    TRY(loader_open(loader, promise->plugin, status));
  }
  return TFP_OK;
}

static void describe_key(struct text *text, enum table_kind kind, const char *key) {
  if (kind == TABLE_FILESYSTEM && key[0] == '\0') {
    text_format(text, "access to local files");
  } else {
    text_format(text, "%s \"%.200s\"", table_types[kind].noun, key);
  }
}

static void describe_trouble(struct text *text, const struct plugin *plugin) {
  text_format(text, "plugin \"%s\"", plugin->name);
  if (plugin->state == PLUGIN_LOADED) {
    text_format(text, " according to %s, but %s does not have it; reinstall the plugin",
                plugin->manifest_path, plugin->path);
  } else {
    text_format(text, ", which %s: %s",
                plugin->state == PLUGIN_DISABLED ? "is disabled" : "did not load",
                status_message(&plugin->reason));
  }
}

/* Nobody promised the key. These are the ways in which a provider could have gone unnoticed. */
static void describe_blind_spots(struct text *text, const struct catalog *catalog) {
  bool any_manifest = false;
  for (size_t i = 0; i < catalog->plugins.count; i++) {
    const struct plugin *plugin = catalog->plugins.items[i];
    any_manifest |= plugin->manifest_path != NULL;
    if (plugin->state != PLUGIN_LOADED && plugin->manifest.version[0] == '\0') {
      text_format(text, ", unless it is ");
      describe_trouble(text, plugin);
    }
  }
  if (!any_manifest) {
    text_format(text, "; %s holds no plugin manifests, so the installation is incomplete",
                catalog->layout.manifest_dir);
  }
}

static tfp_code explain_absence(const struct loader *loader, enum table_kind kind, const char *key,
                                const struct promise *promises, tfp_status *status) {
  struct text text = {0};
  if (promises == NULL) {
    text_format(&text, "no installed plugin provides ");
    describe_key(&text, kind, key);
    describe_blind_spots(&text, &loader->catalog);
  } else {
    describe_key(&text, kind, key);
  }
  for (const struct promise *promise = promises; promise != NULL; promise = promise->next) {
    text_format(&text, promise == promises ? " comes from " : "; or from ");
    describe_trouble(&text, promise->plugin);
  }
  tfp_code code = promises == NULL ? TFP_NOT_FOUND : TFP_FAILED_PRECONDITION;
  code = text.failed ? status_no_memory(status) : FAIL(status, code, "%s", text_string(&text));
  text_free(&text);
  return code;
}

/* NULL, with the status set, if there is none. */
static const void *find_best(enum table_kind kind, const char *key, tfp_status *status) {
  struct loader *loader = enter(status);
  if (loader == NULL) {
    return NULL;
  }
  const void *table = NULL;
  struct topic *topic = NULL;
  tfp_code code = consult(loader, kind, key, &topic, status);
  if (code == TFP_OK && (topic == NULL || topic->offers == NULL)) {
    explain_absence(loader, kind, key, topic == NULL ? NULL : topic->promises, status);
  } else if (code == TFP_OK && ties_check_best(kind, topic->offers, status) == TFP_OK) {
    table = topic->offers->table;
  }
  loader_unlock();
  return table;
}

tfp_code registry_op(const char *name, const tfp_op **op, tfp_status *status) {
  *op = find_best(TABLE_OP, name, status);
  return *op == NULL ? status->code : TFP_OK;
}

tfp_code registry_gradient(const char *op, const tfp_gradient **gradient, tfp_status *status) {
  *gradient = find_best(TABLE_GRADIENT, op, status);
  return *gradient == NULL ? status->code : TFP_OK;
}

tfp_code registry_driver(const char *type, const tfp_device_driver **driver, tfp_status *status) {
  *driver = find_best(TABLE_DRIVER, type, status);
  return *driver == NULL ? status->code : TFP_OK;
}

tfp_code registry_filesystem(const char *scheme, const tfp_filesystem **filesystem,
                             tfp_status *status) {
  *filesystem = find_best(TABLE_FILESYSTEM, scheme, status);
  return *filesystem == NULL ? status->code : TFP_OK;
}

typedef ARRAY_OF(const void *) table_array;

/* Of an exclusive kind, only the best counts. */
static tfp_code gather(enum table_kind kind, const struct topic *topic, table_array *tables,
                       tfp_status *status) {
  for (const struct offer *offer = topic->offers; offer != NULL; offer = offer->next) {
    if (!ARRAY_PUSH(tables, offer->table)) {
      return status_no_memory(status);
    }
    if (table_types[kind].exclusive) {
      return ties_check_best(kind, offer, status);
    }
  }
  return TFP_OK;
}

/* Frees `tables`, and copies them to `list` unless `code` is a failure. */
static tfp_code publish(struct loader *loader, tfp_code code, table_array *tables,
                        struct table_list *list, tfp_status *status) {
  if (code == TFP_OK) {
    list->count = tables->count;
    list->tables = arena_copy(&loader->catalog.arena, tables->items, list->count * sizeof(void *));
    code = list->tables == NULL ? status_no_memory(status) : TFP_OK;
  }
  free(tables->items);
  return code;
}

tfp_code registry_kernels(const char *op, const tfp_kernel *const **kernels, size_t *count,
                          tfp_status *status) {
  struct loader *loader = enter(status);
  if (loader == NULL) {
    return status->code;
  }
  struct topic *topic = NULL;
  tfp_code code = consult(loader, TABLE_KERNEL, op, &topic, status);
  if (code == TFP_OK && topic != NULL && topic->list.tables == NULL) {
    table_array tables = {0};
    code = gather(TABLE_KERNEL, topic, &tables, status);
    code = publish(loader, code, &tables, &topic->list, status);
  }
  bool found = topic != NULL && code == TFP_OK;
  *kernels = found ? (const tfp_kernel *const *)topic->list.tables : NULL;
  *count = found ? topic->list.count : 0;
  loader_unlock();
  return code;
}

static const struct offer *offer_of(struct loader *loader, const tfp_kernel *kernel) {
  const struct topic *topic = find_topic(loader, TABLE_KERNEL, kernel->op);
  const struct offer *offer = topic == NULL ? NULL : topic->offers;
  while (offer != NULL && offer->table != kernel) {
    offer = offer->next;
  }
  return offer;
}

tfp_code registry_check_kernel_tie(const tfp_kernel *best, const tfp_kernel *rival,
                                   tfp_status *status) {
  struct loader *loader = enter(status);
  if (loader == NULL) {
    return status->code;
  }
  const struct offer *one = offer_of(loader, best);
  const struct offer *other = offer_of(loader, rival);
  tfp_code code =
      one == NULL || other == NULL ? TFP_OK : ties_check_pair(TABLE_KERNEL, one, other, status);
  loader_unlock();
  return code;
}

const char *registry_kernel_plugin(const tfp_kernel *kernel) {
  tfp_status status = {0};
  struct loader *loader = enter(&status);
  status_clear(&status);
  if (loader == NULL) {
    return "";
  }
  const struct offer *offer = offer_of(loader, kernel);
  loader_unlock();
  return offer == NULL ? "" : offer->plugin->name;
}

void registry_describe_absent_kernels(const char *op, struct text *text) {
  tfp_status status = {0};
  struct loader *loader = enter(&status);
  status_clear(&status);
  if (loader == NULL) {
    return;
  }
  struct topic *topic = NULL;
  consult(loader, TABLE_KERNEL, op, &topic, &status);
  status_clear(&status);
  for (const struct promise *promise = topic == NULL ? NULL : topic->promises; promise != NULL;
       promise = promise->next) {
    if (promise->plugin->state != PLUGIN_LOADED) {
      text_format(text, "; there is a kernel for %s in ", op);
      describe_trouble(text, promise->plugin);
    }
  }
  loader_unlock();
}

typedef bool (*table_order)(const void *one, const void *other);

/* Unlike qsort it keeps equals in their order. The lists are short. */
static void sort_stably(table_array *tables, table_order precedes) {
  for (size_t i = 1; i < tables->count; i++) {
    const void *table = tables->items[i];
    size_t place = i;
    for (; place > 0 && precedes(table, tables->items[place - 1]); place--) {
      tables->items[place] = tables->items[place - 1];
    }
    tables->items[place] = table;
  }
}

static tfp_code list_everything(enum table_kind kind, table_order precedes, struct table_list *list,
                                tfp_status *status) {
  struct loader *loader = enter(status);
  if (loader == NULL) {
    return status->code;
  }
  tfp_code code = TFP_OK;
  for (size_t i = 0; code == TFP_OK && i < loader->catalog.plugins.count; i++) {
    struct plugin *plugin = loader->catalog.plugins.items[i];
    if (plugin->manifest.provides[kind].count > 0) {
      code = loader_open(loader, plugin, status);
    }
  }
  if (code == TFP_OK && loader->everything[kind].tables == NULL) {
    table_array tables = {0};
    const struct map *topics = &loader->topics[kind];
    for (size_t i = 0; i < topics->capacity && code == TFP_OK; i++) {
      if (topics->entries[i].key != NULL) {
        code = gather(kind, topics->entries[i].value, &tables, status);
      }
    }
    sort_stably(&tables, precedes);
    code = publish(loader, code, &tables, &loader->everything[kind], status);
  }
  if (code == TFP_OK) {
    *list = loader->everything[kind];
  }
  loader_unlock();
  return code;
}

static bool has_earlier_stage(const void *one, const void *other) {
  return ((const tfp_fusion *)one)->stage < ((const tfp_fusion *)other)->stage;
}

tfp_code registry_fusions(const tfp_fusion *const **fusions, size_t *count, tfp_status *status) {
  struct table_list list = {0};
  tfp_code code = list_everything(TABLE_FUSION, has_earlier_stage, &list, status);
  *fusions = (const tfp_fusion *const *)list.tables;
  *count = list.count;
  return code;
}

static bool is_earlier_pass(const void *one, const void *other) {
  return strcmp(((const tfp_pass *)one)->name, ((const tfp_pass *)other)->name) < 0;
}

tfp_code registry_passes(const tfp_pass *const **passes, size_t *count, tfp_status *status) {
  struct table_list list = {0};
  tfp_code code = list_everything(TABLE_PASS, is_earlier_pass, &list, status);
  *passes = (const tfp_pass *const *)list.tables;
  *count = list.count;
  return code;
}

static bool is_earlier_op(const void *one, const void *other) {
  return strcmp(table_key(TABLE_OP, one), table_key(TABLE_OP, other)) < 0;
}

tfp_code registry_ops(const tfp_op *const **ops, size_t *count, tfp_status *status) {
  struct table_list list = {0};
  tfp_code code = list_everything(TABLE_OP, is_earlier_op, &list, status);
  *ops = (const tfp_op *const *)list.tables;
  *count = list.count;
  return code;
}

static bool has_earlier_type(const void *one, const void *other) {
  return strcmp(table_key(TABLE_DRIVER, one), table_key(TABLE_DRIVER, other)) < 0;
}

tfp_code registry_drivers(const tfp_device_driver *const **drivers, size_t *count,
                          tfp_status *status) {
  struct table_list list = {0};
  tfp_code code = list_everything(TABLE_DRIVER, has_earlier_type, &list, status);
  *drivers = (const tfp_device_driver *const *)list.tables;
  *count = list.count;
  return code;
}

tfp_code registry_wrapper(const char *type, const tfp_wrapper **wrapper, tfp_status *status) {
  *wrapper = find_best(TABLE_WRAPPER, type, status);
  return *wrapper == NULL ? status->code : TFP_OK;
}

tfp_code registry_review_wrapper(const struct wrapper_definition *definition, tfp_status *status) {
  struct loader *loader = enter(status);
  if (loader == NULL) {
    return status->code;
  }
  const struct topic *topic = find_topic(loader, TABLE_WRAPPER, definition->wrapper->type);
  tfp_code code = TFP_OK;
  for (size_t i = 0; code == TFP_OK && i < definition->options->lines.count; i++) {
    code = review_line(topic->offers->plugin, definition->options->lines.items[i], status);
  }
  loader_unlock();
  return code;
}

static bool has_earlier_wrapper_type(const void *one, const void *other) {
  return strcmp(table_key(TABLE_WRAPPER, one), table_key(TABLE_WRAPPER, other)) < 0;
}

static tfp_code define_wrapper(struct loader *loader, const tfp_wrapper *wrapper, int32_t ordinal,
                               const tfp_options *options, table_array *definitions,
                               tfp_status *status) {
  struct wrapper_definition *definition = NULL;
  TRY(wrapper_definition_read(&loader->catalog.arena, wrapper, ordinal, options, &definition,
                              status));
  return ARRAY_PUSH(definitions, definition) ? TFP_OK : status_no_memory(status);
}

static tfp_code define_wrappers(struct loader *loader, struct table_list wrappers,
                                table_array *definitions, tfp_status *status) {
  for (size_t i = 0; i < wrappers.count; i++) {
    const tfp_wrapper *wrapper = wrappers.tables[i];
    const struct plugin *plugin = find_topic(loader, TABLE_WRAPPER, wrapper->type)->offers->plugin;
    if (options_line(&plugin->options, WRAPPER_CHILDREN_KEY) != NULL) {
      TRY(define_wrapper(loader, wrapper, 0, &plugin->options, definitions, status));
    }
    for (const struct device_section *section = plugin->sections; section != NULL;
         section = section->next) {
      TRY(define_wrapper(loader, wrapper, section->ordinal, &section->options, definitions,
                         status));
    }
  }
  return TFP_OK;
}

tfp_code registry_wrapper_definitions(const struct wrapper_definition *const **definitions,
                                      size_t *count, tfp_status *status) {
  struct table_list wrappers = {0};
  TRY(list_everything(TABLE_WRAPPER, has_earlier_wrapper_type, &wrappers, status));
  struct loader *loader = enter(status);
  if (loader == NULL) {
    return status->code;
  }
  tfp_code code = TFP_OK;
  struct table_list *list = &loader->wrapper_definitions;
  if (list->tables == NULL) {
    table_array tables = {0};
    code =
        publish(loader, define_wrappers(loader, wrappers, &tables, status), &tables, list, status);
  }
  *definitions = (const struct wrapper_definition *const *)list->tables;
  *count = code == TFP_OK ? list->count : 0;
  loader_unlock();
  return code;
}

/* A plugin that failed counts too: without it, every rank would take itself for the whole job. */
static tfp_code choose_carrier(const struct catalog *catalog, const struct plugin **carrier,
                               tfp_status *status) {
  const struct plugin *best = NULL;
  const struct plugin *rival = NULL;
  for (size_t i = 0; i < catalog->plugins.count; i++) {
    const struct plugin *plugin = catalog->plugins.items[i];
    if (plugin->state == PLUGIN_DISABLED || plugin->manifest.provides[TABLE_TRANSPORT].count == 0) {
      continue;
    }
    if (best == NULL || plugin->priority > best->priority) {
      best = plugin;
      rival = NULL;
    } else if (plugin->priority == best->priority) {
      rival = plugin;
    }
  }
  *carrier = best;
  return rival == NULL ? TFP_OK
                       : FAIL(status, TFP_FAILED_PRECONDITION,
                              "plugins \"%s\" and \"%s\" both provide a transport; in the config, "
                              "disable one or give it a higher priority",
                              best->name, rival->name);
}

tfp_code registry_transport(const tfp_transport **transport, tfp_status *status) {
  struct loader *loader = loader_lock_for_survey(false, status);
  if (loader == NULL) {
    return status->code;
  }
  const struct plugin *carrier = NULL;
  tfp_code code = choose_carrier(&loader->catalog, &carrier, status);
  const char *name = carrier == NULL ? NULL : carrier->manifest.provides[TABLE_TRANSPORT].names[0];
  loader_unlock();
  *transport = NULL;
  if (code != TFP_OK || name == NULL) {
    return code;
  }
  *transport = find_best(TABLE_TRANSPORT, name, status);
  return *transport == NULL ? status->code : TFP_OK;
}

bool registry_strict_placement(void) {
  tfp_status ignored = {0};
  const struct loader *loader = loader_lock(&ignored);
  status_clear(&ignored);
  if (loader == NULL) {
    return false;
  }
  bool is_strict = loader->catalog.strict_placement;
  loader_unlock();
  return is_strict;
}

struct model_limits registry_model_limits(void) {
  tfp_status ignored = {0};
  const struct loader *loader = loader_lock(&ignored);
  status_clear(&ignored);
  if (loader == NULL) {
    return (struct model_limits){0};
  }
  struct model_limits limits = loader->catalog.limits;
  loader_unlock();
  return limits;
}

const char *registry_checksums(void) {
  tfp_status ignored = {0};
  const struct loader *loader = loader_lock(&ignored);
  status_clear(&ignored);
  if (loader == NULL) {
    return NULL;
  }
  const char *manifest = loader->catalog.checksums;
  loader_unlock();
  return manifest;
}
