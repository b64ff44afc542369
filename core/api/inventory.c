/* What tfplug.h tells about the library itself: its version, plugins and devices. */
#include "loader/inventory.h"

#include "api/internal.h"
#include "host/host.h"

#include <stdlib.h>
#include <string.h>
#include <tfplug.h>

const char *tfp_version(void) {
  return PACKAGE_VERSION;
}

const char *tfp_type_name(TF_DataType dtype) {
  return dtype_name((tfp_dtype)dtype);
}

/* A client sees only `items`. The strings that they lead to last as long as the process. */
struct list {
  struct arena arena;
  const void *items[];
};

static struct list *new_list(size_t count) {
  return calloc(1, sizeof(struct list) + (count + 1) * sizeof(void *));
}

void tfp_list_free(const void *list) {
  if (list != NULL) {
    struct list *whole = (struct list *)((const char *)list - offsetof(struct list, items));
    arena_free(&whole->arena);
    free(whole);
  }
}

/* The items, unless memory ran out before all `count` were made. */
static const void *finish_list(struct list *list, size_t count, tfp_status *status) {
  bool complete = list != NULL;
  for (size_t i = 0; complete && i < count; i++) {
    complete = list->items[i] != NULL;
  }
  if (!complete) {
    tfp_list_free(list != NULL ? list->items : NULL);
    status_no_memory(status);
    return NULL;
  }
  return list->items;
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
  };
  if (summary.device_types == NULL || summary.schemes == NULL || summary.kernels == NULL) {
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
  struct list *list = new_list(count);
  for (size_t i = 0; list != NULL && i < count; i++) {
    list->items[i] = summarize(&entries[i], &list->arena);
  }
  free(entries);
  return finish_list(list, count, own);
}

const tfp_device_summary *const *tfp_list_devices(TF_Status *status) {
  tfp_status *own = api_status(status);
  struct device_set set = {0};
  if (host_start(own) != TFP_OK || device_set_open(&set, NULL, 0, own) != TFP_OK) {
    return NULL;
  }
  size_t count = set.count;
  struct list *list = new_list(count);
  for (size_t i = 0; list != NULL && i < count; i++) {
    const tfp_device *device = set.devices[i];
    const char *description = device->info.description;
    const tfp_device_summary summary = {device->name, device->driver->type,
                                        description != NULL ? description : "",
                                        device->info.memory_bytes};
    list->items[i] = arena_copy(&list->arena, &summary, sizeof summary);
  }
  device_set_free(&set);
  return finish_list(list, count, own);
}
