/* Lists of devices. */
#include "api/internal.h"

#include <stdlib.h>
#include <string.h>

/* Devices last as long as the process, so it may outlive its session. */
struct TF_DeviceList {
  int count;
  const tfp_device *devices[];
};

TF_DeviceList *TF_SessionListDevices(TF_Session *session, TF_Status *status) {
  tfp_status *own = api_status(status);
  const struct device_set *set = session_devices(api_session(session));
  TF_DeviceList *list = malloc(sizeof *list + set->count * sizeof *set->devices);
  if (list == NULL) {
    status_no_memory(own);
    return NULL;
  }
  list->count = (int)set->count;
  memcpy(list->devices, set->devices, set->count * sizeof *set->devices);
  return list;
}

void TF_DeleteDeviceList(TF_DeviceList *list) {
  free(list);
}

int TF_DeviceListCount(const TF_DeviceList *list) {
  return list->count;
}

static const tfp_device *device_at(const TF_DeviceList *list, int index, TF_Status *status) {
  tfp_status *own = api_status(status);
  if (list == NULL || index < 0 || index >= list->count) {
    status_format(own, TFP_INVALID_ARGUMENT, "the list has no device %d", index);
    return NULL;
  }
  return list->devices[index];
}

const char *TF_DeviceListName(const TF_DeviceList *list, int index, TF_Status *status) {
  const tfp_device *device = device_at(list, index, status);
  return device == NULL ? NULL : device->name;
}

const char *TF_DeviceListType(const TF_DeviceList *list, int index, TF_Status *status) {
  const tfp_device *device = device_at(list, index, status);
  return device == NULL ? NULL : device->driver->type;
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList *list, int index, TF_Status *status) {
  const tfp_device *device = device_at(list, index, status);
  return device == NULL ? -1 : (int64_t)device->info.memory_bytes;
}

uint64_t TF_DeviceListIncarnation(const TF_DeviceList *list, int index, TF_Status *status) {
  const tfp_device *device = device_at(list, index, status);
  return device == NULL ? 0 : device->incarnation;
}
