#include "tensor/device.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/forks.h"
#include "base/map.h"
#include "loader/passing.h"
#include "loader/registry.h"
#include "tensor/device_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct open_device {
  tfp_device device;
  pthread_mutex_t own_lock;
  struct open_device *next;
};

/* Guards the list, and serialises each driver's `count` and `open`. */
static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static struct open_device *open_devices;
static _Atomic(tfp_device *) host_device;

/* Any ordinal if it is negative. */
static tfp_device *find_open(const tfp_device_driver *driver, int32_t ordinal) {
  for (struct open_device *entry = open_devices; entry != NULL; entry = entry->next) {
    if (entry->device.driver == driver && (ordinal < 0 || entry->device.ordinal == ordinal)) {
      return &entry->device;
    }
  }
  return NULL;
}

/* Tells this opening of a device from any other, in any process. Never 0. */
static uint64_t new_incarnation(const tfp_device *device) {
  int64_t parts[] = {clock_ns(CLOCK_REALTIME), getpid()};
  return hash_bytes(parts, sizeof parts, (uintptr_t)device) | 1;
}

static void choose_lock(struct open_device *entry) {
  tfp_device *device = &entry->device;
  const tfp_device *sibling = find_open(device->driver, -1);
  if (device->driver->threading == TFP_THREADING_CONCURRENT) {
    device->lock = NULL;
  } else if (device->driver->threading != TFP_THREADING_PER_DEVICE && sibling != NULL) {
    device->lock = sibling->lock;
  } else {
    /* Recursive, because a kernel's calls to the host may lead back into its driver. */
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&entry->own_lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    device->lock = &entry->own_lock;
  }
}

static tfp_code start_device(tfp_device *device, tfp_status *status) {
  const tfp_device_driver *driver = device->driver;
  TRY(driver->open(device->driver_ordinal, &device->handle, &device->info, status));
  if (driver->stream_create == NULL || (driver->flags & TFP_DEVICE_HOST_MEMORY) != 0) {
    return TFP_OK;
  }
  tfp_code code = driver->stream_create(device->handle, &device->stream, status);
  if (code != TFP_OK && driver->close != NULL) {
    driver->close(device->handle);
  }
  return code;
}

static tfp_code open_new(const tfp_device_driver *driver, int32_t ordinal, int32_t driver_ordinal,
                         tfp_device **opened, tfp_status *status) {
  struct open_device *entry = calloc(1, sizeof *entry);
  char *name = NULL;
  if (entry == NULL || asprintf(&name, LOCAL_DEVICE_PREFIX "%s:%d", driver->type, ordinal) < 0) {
    free(entry);
    return status_no_memory(status);
  }
  tfp_device *device = &entry->device;
  *device = (tfp_device){
      .driver = driver, .ordinal = ordinal, .driver_ordinal = driver_ordinal, .name = name};
  device->info.struct_size = TFP_DEVICE_INFO_SIZE;
  device->incarnation = new_incarnation(device);
  pthread_mutex_init(&device->finishing, NULL);
  choose_lock(entry);
  device_enter(device);
  tfp_code code = start_device(device, status);
  device_leave(device);
  if (code != TFP_OK) {
    status_add_context(status, "cannot open %s", name);
    free(name);
    free(entry);
    return code;
  }
  entry->next = open_devices;
  open_devices = entry;
  *opened = device;
  return TFP_OK;
}

/* A name stands for one device for as long as the process lives, and a device has one name. */
static tfp_code check_naming(const tfp_device_driver *driver, int32_t ordinal,
                             int32_t driver_ordinal, tfp_status *status) {
  for (struct open_device *entry = open_devices; entry != NULL; entry = entry->next) {
    const tfp_device *device = &entry->device;
    if (device->driver == driver &&
        (device->ordinal == ordinal) != (device->driver_ordinal == driver_ordinal)) {
      return FAIL(
          status, TFP_ALREADY_EXISTS,
          "%s:%d cannot be the machine's device %d, since this process has opened device %d "
          "as %s:%d; give every session the same GPUOptions.visible_device_list",
          driver->type, ordinal, driver_ordinal, device->driver_ordinal, driver->type,
          device->ordinal);
    }
  }
  return TFP_OK;
}

/* A negative `driver_ordinal` accepts the device that has the name already. */
static tfp_code open_once(const tfp_device_driver *driver, int32_t ordinal, int32_t driver_ordinal,
                          tfp_device **device, tfp_status *status) {
  mutex_lock(&open_lock);
  *device = find_open(driver, ordinal);
  if (driver_ordinal < 0) {
    driver_ordinal = *device != NULL ? (*device)->driver_ordinal : ordinal;
  }
  tfp_code code = check_naming(driver, ordinal, driver_ordinal, status);
  if (code == TFP_OK && *device == NULL) {
    code = open_new(driver, ordinal, driver_ordinal, device, status);
  }
  mutex_unlock(&open_lock);
  return code;
}

tfp_code device_host(tfp_device **device, tfp_status *status) {
  *device = host_device;
  if (*device != NULL) {
    return TFP_OK;
  }
  const tfp_device_driver *driver = NULL;
  TRY(registry_driver(HOST_DEVICE_TYPE, &driver, status));
  if ((driver->flags & TFP_DEVICE_HOST_MEMORY) == 0) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "the plugin that provides device type " HOST_DEVICE_TYPE
                " does not use host memory; disable it");
  }
  TRY(open_once(driver, 0, 0, device, status));
  host_device = *device;
  return TFP_OK;
}

static tfp_code count_devices(const tfp_device_driver *driver, int32_t requested, int32_t *count,
                              tfp_status *status) {
  mutex_lock(&open_lock);
  tfp_device *sibling = find_open(driver, -1);
  if (sibling != NULL) {
    device_enter(sibling);
  }
  tfp_code code = driver->count(requested, count, status);
  if (sibling != NULL) {
    device_leave(sibling);
  }
  mutex_unlock(&open_lock);
  return code;
}

/* How many devices of the type there must be for the config's wrappers to find their children.
 * Whoever opens a wrapper reports what is wrong with it. */
static tfp_code count_wrapped(const char *type, int32_t *needed, tfp_status *status) {
  const struct wrapper_definition *const *definitions = NULL;
  size_t count = 0;
  if (is_passing(registry_wrapper_definitions(&definitions, &count, status))) {
    return status->code;
  }
  status_clear(status);
  for (size_t i = 0; i < count; i++) {
    struct name_list children = definitions[i]->children;
    int32_t own = device_names_need(children.names, children.count, type);
    *needed = own > *needed ? own : *needed;
  }
  return TFP_OK;
}

/* Once a list has renamed a driver's devices, a client without one sees those that are open. */
static int32_t count_unlisted(const tfp_device_driver *driver, int32_t count) {
  int32_t open = 0;
  bool renamed = false;
  mutex_lock(&open_lock);
  for (struct open_device *entry = open_devices; entry != NULL; entry = entry->next) {
    if (entry->device.driver == driver) {
      open++;
      renamed = renamed || entry->device.ordinal != entry->device.driver_ordinal;
    }
  }
  mutex_unlock(&open_lock);
  return renamed && open < count ? open : count;
}

static tfp_code limit_memory(tfp_device *device, const struct gpu_options *gpu,
                             tfp_status *status) {
  device_enter(device);
  tfp_code code =
      device->driver->limit_memory(device->handle, gpu->memory_fraction, gpu->allow_growth, status);
  device_leave(device);
  if (code != TFP_OK) {
    status_add_context(status, "cannot apply GPUOptions to %s", device->name);
  }
  return code;
}

static tfp_code open_some(struct device_set *set, const tfp_device_driver *driver, int32_t count,
                          const struct gpu_options *gpu, tfp_status *status) {
  struct visible_devices visible = {0};
  bool obeys = gpu != NULL && driver->limit_memory != NULL && count > 0;
  if (obeys) {
    int32_t present = 0;
    TRY(count_devices(driver, -1, &present, status));
    TRY(gpu_options_read(gpu, driver->type, present, &visible, status));
  }
  int32_t most = visible.count > 0 ? visible.count : count_unlisted(driver, count);
  for (int32_t ordinal = 0; ordinal < count && ordinal < most; ordinal++) {
    if (!array_reserve(&set->devices, &set->capacity, set->count + 1, sizeof *set->devices)) {
      return status_no_memory(status);
    }
    tfp_device **device = &set->devices[set->count];
    TRY(open_once(driver, ordinal, visible.count > 0 ? visible.ordinals[ordinal] : -1, device,
                  status));
    set->count++;
    TRY(obeys && gpu->memory_fraction > 0 ? limit_memory(*device, gpu, status) : TFP_OK);
  }
  return TFP_OK;
}

static tfp_code add_devices(struct device_set *set, const tfp_device_driver *driver,
                            const struct device_request *requests, size_t request_count,
                            const struct gpu_options *gpu, tfp_status *status) {
  int32_t requested = -1;
  for (size_t i = 0; i < request_count; i++) {
    if (strcmp(requests[i].type, driver->type) == 0) {
      requested = requests[i].count < 0 ? 0 : requests[i].count;
    }
  }
  int32_t count = 0;
  TRY(count_devices(driver, requested, &count, status));
  int32_t wrapped = 0;
  TRY(requested < 0 ? count_wrapped(driver->type, &wrapped, status) : TFP_OK);
  if (wrapped > count && count_devices(driver, wrapped, &wrapped, status) == TFP_OK) {
    count = wrapped;
  }
  status_clear(status);
  return open_some(set, driver, count, gpu, status);
}

static tfp_code fill_set(struct device_set *set, const struct device_request *requests,
                         size_t request_count, const struct gpu_options *gpu, tfp_status *status) {
  tfp_device *host = NULL;
  TRY(device_host(&host, status));
  TRY(add_devices(set, host->driver, requests, request_count, gpu, status));
  if (set->count == 0) {
    return FAIL(status, TFP_NOT_FOUND,
                "device_count asks for no " HOST_DEVICE_TYPE " device, but one is needed");
  }
  const tfp_device_driver *const *drivers = NULL;
  size_t driver_count = 0;
  TRY(registry_drivers(&drivers, &driver_count, status));
  for (size_t i = 0; i < driver_count; i++) {
    if (strcmp(drivers[i]->type, HOST_DEVICE_TYPE) != 0) {
      TRY(add_devices(set, drivers[i], requests, request_count, gpu, status));
    }
  }
  return TFP_OK;
}

tfp_code device_set_open(struct device_set *set, const struct device_request *requests,
                         size_t request_count, const struct gpu_options *gpu, tfp_status *status) {
  *set = (struct device_set){0};
  tfp_code code = fill_set(set, requests, request_count, gpu, status);
  if (code != TFP_OK) {
    device_set_free(set);
  }
  return code;
}

void device_set_free(struct device_set *set) {
  free(set->devices);
  *set = (struct device_set){0};
}

tfp_code device_set_find(const struct device_set *set, const char *name, tfp_device **device,
                         tfp_status *status) {
  struct device_name parsed;
  TRY(device_name_parse(name, &parsed, status));
  *device = NULL;
  for (size_t i = 0; i < set->count && *device == NULL; i++) {
    if (device_name_matches(&parsed, set->devices[i]->driver->type, set->devices[i]->ordinal)) {
      *device = set->devices[i];
    }
  }
  return TFP_OK;
}

bool device_describe_absent_plugin(const char *name, struct text *text) {
  tfp_status reason = {0};
  struct device_name parsed = {0};
  device_name_parse(name, &parsed, &reason);
  char *type = parsed.type.size == 0 ? NULL : strndup(parsed.type.data, parsed.type.size);
  for (char *letter = type; letter != NULL && *letter != '\0'; letter++) {
    *letter = (char)(*letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
  }
  const tfp_wrapper *wrapper = NULL;
  const tfp_device_driver *driver = NULL;
  tfp_code code = type == NULL ? TFP_OK : registry_wrapper(type, &wrapper, &reason);
  if (code == TFP_NOT_FOUND) {
    code = registry_driver(type, &driver, &reason);
  }
  if (code != TFP_OK) {
    text_format(text, "; %s", status_message(&reason));
  }
  status_clear(&reason);
  free(type);
  return wrapper != NULL;
}
