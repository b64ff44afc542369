/* What tfplug.h tells about the library itself: its version, log, plugins and devices. */
#include "loader/inventory.h"
#include "tensor/stream.h"

#include "api/internal.h"
#include "api/list.h"
#include "base/log.h"
#include "eager/wrapper_setup.h"
#include "host/host.h"
#include "loader/registry.h"

#include <stdlib.h>
#include <string.h>
#include <tfplug.h>

const char *tfp_version(void) {
  return PACKAGE_VERSION;
}

const char *tfp_type_name(TF_DataType dtype) {
  return dtype_name((tfp_dtype)dtype);
}

_Static_assert((int)TFP_LEVEL_ERROR == TFP_LOG_ERROR && (int)TFP_LEVEL_DEBUG == TFP_LOG_DEBUG,
               "clients and plugins number the levels alike");

void tfp_set_log_hook(tfp_log_hook hook, void *context, int32_t level) {
  log_set_hook(hook, context, level);
}

static const tfp_option_summary *const *summarize_options(const struct declaration *declaration,
                                                          struct arena *arena) {
  const tfp_option_summary **list = arena_zeroed(arena, declaration->count + 1, sizeof *list);
  for (size_t i = 0; list != NULL && i < declaration->count; i++) {
    const tfp_option *option = &declaration->options[i];
    struct text values = {0};
    option_describe_values(option, &values);
    const tfp_option_summary summary = {option->key, option->help, text_keep(&values, arena),
                                        option->fallback};
    list[i] = arena_copy(arena, &summary, sizeof summary);
    if (summary.values == NULL || list[i] == NULL) {
      return NULL;
    }
  }
  return list;
}

static const char *const *with_null(struct name_list names, struct arena *arena) {
  const char **copy = arena_zeroed(arena, names.count + 1, sizeof *copy);
  if (copy != NULL && names.count > 0) {
    memcpy(copy, names.names, names.count * sizeof *copy);
  }
  return copy;
}

static const tfp_plugin_summary *summarize(const struct inventory_entry *entry,
                                           struct arena *arena) {
  const tfp_plugin_summary summary = {
      .name = entry->name,
      .version = entry->version,
      .path = entry->path,
      .state = inventory_state_name(entry->state),
      .reason = entry->reason,
      .decided_by = entry->decided_by,
      .device_types = with_null(entry->devices, arena),
      .schemes = with_null(entry->schemes, arena),
      .kernels = with_null(entry->kernels, arena),
      .ops = with_null(entry->ops, arena),
      .wrapper_types = with_null(entry->wrappers, arena),
      .options = summarize_options(&entry->declaration, arena),
      .tie = entry->tie,
      .pin = entry->pin,
      .priority = entry->priority,
      .transports = with_null(entry->transports, arena),
  };
  if (summary.device_types == NULL || summary.schemes == NULL || summary.kernels == NULL ||
      summary.ops == NULL || summary.wrapper_types == NULL || summary.options == NULL ||
      summary.transports == NULL) {
    return NULL;
  }
  return arena_copy(arena, &summary, sizeof summary);
}

const tfp_plugin_summary *const *tfp_list_plugins(TF_Status *status) {
  tfp_status *own = api_status(status);
  /* If a required plugin stops the start, the list is how one finds out why. */
  host_start(own);
  status_clear(own);
  struct inventory_entry *entries;
  size_t count;
  if (inventory_list(true, &entries, &count, own) != TFP_OK) {
    return NULL;
  }
  struct api_list *list = api_list_new(count);
  for (size_t i = 0; list != NULL && i < count; i++) {
    list->items[i] = summarize(&entries[i], &list->arena);
  }
  free(entries);
  return api_list_finish(list, count, own);
}

static const tfp_device_summary *summarize_wrapper(const struct wrapper_definition *definition,
                                                   struct arena *arena) {
  struct text text = {0};
  for (size_t i = 0; i < definition->children.count; i++) {
    text_format(&text, "%s%s", i == 0 ? "wraps " : ", ", definition->children.names[i]);
  }
  const tfp_device_summary summary = {wrapper_full_name(definition, arena),
                                      definition->wrapper->type, text_keep(&text, arena)};
  return summary.name == NULL || summary.description == NULL
             ? NULL
             : arena_copy(arena, &summary, sizeof summary);
}

const tfp_device_summary *const *tfp_list_devices(TF_Status *status) {
  tfp_status *own = api_status(status);
  struct device_set set = {0};
  const struct wrapper_definition *const *wrappers = NULL;
  size_t wrapper_count = 0;
  if (host_start(own) != TFP_OK ||
      registry_wrapper_definitions(&wrappers, &wrapper_count, own) != TFP_OK ||
      device_set_open(&set, NULL, 0, NULL, own) != TFP_OK) {
    return NULL;
  }
  size_t count = set.count + wrapper_count;
  struct api_list *list = api_list_new(count);
  for (size_t i = 0; list != NULL && i < wrapper_count; i++) {
    list->items[set.count + i] = summarize_wrapper(wrappers[i], &list->arena);
  }
  for (size_t i = 0; list != NULL && i < set.count; i++) {
    tfp_device *device = set.devices[i];
    tfp_memory_statistics memory = device_memory_statistics(device);
    const char *description = device->info.description;
    const tfp_device_summary summary = {device->name,
                                        device->driver->type,
                                        description != NULL ? description : "",
                                        device->info.memory_bytes,
                                        memory.used_bytes,
                                        memory.peak_bytes,
                                        memory.reserved_bytes};
    list->items[i] = arena_copy(&list->arena, &summary, sizeof summary);
  }
  device_set_free(&set);
  return api_list_finish(list, count, own);
}
