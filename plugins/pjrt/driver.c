#include "pjrt/driver.h"

#include "pjrt/buffers.h"
#include "pjrt/streams.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tfp_code count_devices(int32_t requested, int32_t *count, tfp_status *status) {
  (void)status;
  int32_t present = (int32_t)min_i64((int64_t)library.device_count, INT32_MAX);
  *count = requested >= 0 && requested < present ? requested : present;
  return TFP_OK;
}

/* All zero if the library keeps none. */
static struct pjrt_memory_stats memory_stats(const struct device *device) {
  struct pjrt_memory_stats stats = {
      PJRT_HEAD(pjrt_memory_stats, statistics[PJRT_STATISTIC_COUNT - 1].is_set), device->native};
  return pjrt_call(PJRT_DEVICE_MEMORY_STATS, &stats, NULL) == TFP_OK
             ? stats
             : (struct pjrt_memory_stats){0};
}

static uint64_t statistic(const struct pjrt_memory_stats *stats, enum pjrt_statistic which) {
  return stats->statistics[which].is_set ? (uint64_t)stats->statistics[which].value : 0;
}

static void memory_statistics(void *device, tfp_memory_statistics *statistics) {
  struct pjrt_memory_stats stats = memory_stats(device);
  statistics->used_bytes = (uint64_t)stats.used_bytes;
  statistics->peak_bytes = statistic(&stats, PJRT_PEAK_BYTES);
  statistics->reserved_bytes = statistic(&stats, PJRT_POOL_BYTES);
}

static tfp_code describe_device(struct device *device, tfp_status *status) {
  void *description = NULL;
  struct pjrt_list_query kind;
  TRY(ask_pointer(PJRT_DEVICE_GET_DESCRIPTION, device->native, &description, status));
  TRY(ask_int(PJRT_DESCRIPTION_ID, description, &device->id, status));
  TRY(ask_list(PJRT_DESCRIPTION_KIND, description, &kind, status));
  int size = asprintf(&device->description, "%.*s (platform %s, PJRT %d.%d)", (int)kind.count,
                      (const char *)kind.items, library.platform, library.api->version.major,
                      library.api->version.minor);
  return size < 0 ? no_memory(status) : TFP_OK;
}

static tfp_code open_device(int32_t ordinal, void **handle, tfp_device_info *info,
                            tfp_status *status) {
  if (ordinal < 0 || (size_t)ordinal >= library.device_count) {
    return FAIL(status, TFP_NOT_FOUND, "%s has %zu devices", library.path, library.device_count);
  }
  struct device *device = calloc(1, sizeof *device);
  if (device == NULL) {
    return no_memory(status);
  }
  device->native = library.devices[ordinal];
  tfp_code code = describe_device(device, status);
  if (code != TFP_OK) {
    free(device);
    return code;
  }
  info->description = device->description;
  if (TFP_HAS_FIELD(tfp_device_info, info, memory_bytes)) {
    struct pjrt_memory_stats stats = memory_stats(device);
    info->memory_bytes = statistic(&stats, PJRT_LIMIT_BYTES);
  }
  *handle = device;
  return TFP_OK;
}

static void close_device(void *handle) {
  struct device *device = handle;
  free(device->description);
  free(device);
}

static void *native_object(void *handle, const char *name) {
  const struct device *device = handle;
  const struct {
    const char *name;
    void *object;
  } objects[] = {{"PJRT_Api", (void *)library.api},
                 {"PJRT_Client", library.client},
                 {"PJRT_Device", device->native}};
  for (size_t i = 0; i < COUNT_OF(objects); i++) {
    if (strcmp(name, objects[i].name) == 0) {
      return objects[i].object;
    }
  }
  return NULL;
}

const tfp_device_driver driver = {
    .struct_size = TFP_DEVICE_DRIVER_SIZE,
    .type = DEVICE_TYPE,
    .flags = TFP_DEVICE_ARRAYS,
    .threading = TFP_THREADING_CONCURRENT,
    .count = count_devices,
    .open = open_device,
    .close = close_device,
    .deallocate = buffer_destroy,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_synchronize = stream_synchronize,
    .stream_wait = stream_wait,
    .event_record = event_record,
    .event_query = event_query,
    .event_synchronize = event_synchronize,
    .event_destroy = stream_destroy,
    .memory_statistics = memory_statistics,
    .array_create = buffer_create,
    .array_read = buffer_read,
    .array_describe = buffer_describe,
    .array_map = buffer_map,
    .array_unmap = buffer_unmap,
    .native_object = native_object,
};
