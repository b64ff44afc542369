/* Lists of devices. */
#include "api/eager.h"
#include "eager/wrapper.h"

#include <stdlib.h>

struct entry {
  const char *name;
  const char *type;
  uint64_t memory_bytes;
  uint64_t incarnation;
  tfp_wrapper_device *wrapper; /* a reference that keeps the names alive, or NULL */
};

/* It may outlive its session or context. */
struct TF_DeviceList {
  int count;
  struct entry entries[];
};

/* Wrappers come the latest first, and are listed the other way round. */
static TF_DeviceList *list_devices(const struct device_set *set, tfp_wrapper_device *wrappers,
                                   tfp_status *status) {
  size_t count = set->count;
  for (const tfp_wrapper_device *wrapper = wrappers; wrapper != NULL; wrapper = wrapper->next) {
    count += wrapper->custom == NULL;
  }
  TF_DeviceList *list = malloc(sizeof *list + count * sizeof *list->entries);
  if (list == NULL) {
    status_no_memory(status);
    return NULL;
  }
  list->count = (int)count;
  for (size_t i = 0; i < set->count; i++) {
    const tfp_device *device = set->devices[i];
    list->entries[i] = (struct entry){device->name, device->driver->type, device->info.memory_bytes,
                                      device->incarnation};
  }
  for (tfp_wrapper_device *wrapper = wrappers; wrapper != NULL; wrapper = wrapper->next) {
    if (wrapper->custom == NULL) {
      list->entries[--count] =
          (struct entry){wrapper->name, wrapper->type, 0, (uintptr_t)wrapper, wrapper_ref(wrapper)};
    }
  }
  return list;
}

TF_DeviceList *TF_SessionListDevices(TF_Session *session, TF_Status *status) {
  return list_devices(session_devices(api_session(session)), NULL, api_status(status));
}

TF_DeviceList *TFE_ContextListDevices(TFE_Context *context, TF_Status *status) {
  if (api_enter(context, "context", status) != TFP_OK) {
    return NULL;
  }
  return list_devices(context_devices(api_context(context)), api_context(context)->wrappers,
                      own_status(status));
}

void TF_DeleteDeviceList(TF_DeviceList *list) {
  for (int i = 0; list != NULL && i < list->count; i++) {
    if (list->entries[i].wrapper != NULL) {
      wrapper_unref(list->entries[i].wrapper);
    }
  }
  free(list);
}

int TF_DeviceListCount(const TF_DeviceList *list) {
  return list->count;
}

static const struct entry *device_at(const TF_DeviceList *list, int index, TF_Status *status) {
  tfp_status *own = api_status(status);
  if (list == NULL || index < 0 || index >= list->count) {
    status_format(own, TFP_INVALID_ARGUMENT, "the list has no device %d", index);
    return NULL;
  }
  return &list->entries[index];
}

const char *TF_DeviceListName(const TF_DeviceList *list, int index, TF_Status *status) {
  const struct entry *device = device_at(list, index, status);
  return device == NULL ? NULL : device->name;
}

const char *TF_DeviceListType(const TF_DeviceList *list, int index, TF_Status *status) {
  const struct entry *device = device_at(list, index, status);
  return device == NULL ? NULL : device->type;
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList *list, int index, TF_Status *status) {
  const struct entry *device = device_at(list, index, status);
  return device == NULL ? -1 : (int64_t)device->memory_bytes;
}

uint64_t TF_DeviceListIncarnation(const TF_DeviceList *list, int index, TF_Status *status) {
  const struct entry *device = device_at(list, index, status);
  return device == NULL ? 0 : device->incarnation;
}
