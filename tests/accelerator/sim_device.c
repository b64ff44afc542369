/* Devices, their memory and copies. */
#include "accelerator/sim.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 8, ALIGNMENT = 64, POISON = 0xff, DLPACK_EXTENSION = 12 };

struct device {
  atomic_int_least64_t bytes_in_use;
  int64_t limit;
};

struct copy {
  void *to;
  const void *from;
  uint64_t size;
};

atomic_int_least64_t sim_counts[SIM_COUNTS];
static struct device devices[MOST_DEVICES];
static int64_t device_count = 1;
static int64_t memory_limit = INT64_C(256) << 20;

tfp_code sim_configure(const tfp_options *options, tfp_status *status) {
  TRY(host->option_int(options, "devices", 1, MOST_DEVICES, &device_count, status));
  TRY(host->option_int(options, "memory", 0, INT64_MAX / 2, &memory_limit, status));
  TRY(host->option_int(options, "longest_recording", 0, INT32_MAX, &sim_longest_recording, status));
  return host->option_int(options, "delay_us", 0, 100000, &sim_delay_us, status);
}

/* A `memory` is its address with the high bits flipped, where a process has nothing to read. */
static void *flip(void *address) {
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  return (void *)((uintptr_t)address ^ ~(uintptr_t)(ALIGNMENT - 1));
}

char *sim_bytes(void *memory, uint64_t offset) {
  return memory == NULL ? NULL : (char *)flip(memory) + offset;
}

static tfp_code count_devices(int32_t requested, int32_t *count, tfp_status *status) {
  (void)status;
  *count = (int32_t)(requested < 0 ? device_count : min_i64(requested, device_count));
  return TFP_OK;
}

static tfp_code open_device(int32_t ordinal, void **device, tfp_device_info *info,
                            tfp_status *status) {
  if (ordinal < 0 || ordinal >= device_count) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "there is no SIM:%d", ordinal);
  }
  *device = &devices[ordinal];
  devices[ordinal].limit = memory_limit;
  sim_counts[SIM_LAST_OPENED] = ordinal;
  if (info->struct_size >= TFP_DEVICE_INFO_SIZE) {
    info->description = "a simulated accelerator";
    info->memory_bytes = (uint64_t)memory_limit;
  }
  return TFP_OK;
}

static tfp_code allocate(void *handle, void *stream, uint64_t size, void **memory,
                         tfp_status *status) {
  (void)stream;
  struct device *device = handle;
  int64_t in_use = device->bytes_in_use;
  void *bytes = NULL;
  if (in_use > device->limit || size > (uint64_t)(device->limit - in_use) ||
      posix_memalign(&bytes, ALIGNMENT, size) != 0) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED,
                "out of memory: %" PRIu64 " bytes asked for, %" PRId64 " of %" PRId64 " in use",
                size, in_use, device->limit);
  }
  memset(bytes, POISON, size);
  device->bytes_in_use += (int64_t)size;
  sim_counts[SIM_BYTES_IN_USE] += (int64_t)size;
  sim_counts[SIM_ALLOCATIONS]++;
  *memory = flip(bytes);
  return TFP_OK;
}

static tfp_code limit_memory(void *handle, double fraction, int32_t grows, tfp_status *status) {
  (void)grows;
  (void)status;
  ((struct device *)handle)->limit = (int64_t)(fraction * (double)memory_limit);
  return TFP_OK;
}

static const char *free_bytes(void *context) {
  free(*(void **)context);
  return NULL;
}

static void deallocate(void *handle, void *stream, void *memory, uint64_t size) {
  struct device *device = handle;
  device->bytes_in_use -= (int64_t)size;
  sim_counts[SIM_BYTES_IN_USE] -= (int64_t)size;
  void *bytes = flip(memory);
  tfp_status *ignored = host->status_create();
  if (ignored != NULL) {
    sim_queue(stream, free_bytes, &bytes, sizeof bytes, ignored);
    host->status_destroy(ignored);
  }
}

static const char *copy_bytes(void *context) {
  const struct copy *copy = context;
  if (copy->size > 0) {
    memmove(copy->to, copy->from, copy->size);
  }
  return NULL;
}

static tfp_code copy_to_device(void *device, void *stream, void *memory, uint64_t offset,
                               const void *from, uint64_t size, tfp_status *status) {
  (void)device;
  sim_counts[SIM_UPLOADS]++;
  struct copy copy = {sim_bytes(memory, offset), from, size};
  return sim_queue(stream, copy_bytes, &copy, sizeof copy, status);
}

static tfp_code copy_to_host(void *device, void *stream, void *to, void *memory, uint64_t offset,
                             uint64_t size, tfp_status *status) {
  (void)device;
  sim_counts[SIM_DOWNLOADS]++;
  struct copy copy = {to, sim_bytes(memory, offset), size};
  return sim_queue(stream, copy_bytes, &copy, sizeof copy, status);
}

static tfp_code copy_within(void *device, void *stream, void *to_memory, uint64_t to_offset,
                            void *from_memory, uint64_t from_offset, uint64_t size,
                            tfp_status *status) {
  (void)device;
  struct copy copy = {sim_bytes(to_memory, to_offset), sim_bytes(from_memory, from_offset), size};
  return sim_queue(stream, copy_bytes, &copy, sizeof copy, status);
}

const tfp_device_driver sim_driver = {
    .struct_size = TFP_DEVICE_DRIVER_SIZE,
    .type = "SIM",
    .threading = TFP_THREADING_PER_DEVICE,
    .count = count_devices,
    .open = open_device,
    .allocate = allocate,
    .deallocate = deallocate,
    .copy_to_device = copy_to_device,
    .copy_to_host = copy_to_host,
    .copy_within = copy_within,
    .stream_create = sim_stream_create,
    .stream_destroy = sim_stream_destroy,
    .stream_synchronize = sim_stream_synchronize,
    .stream_wait = sim_stream_wait,
    .event_record = sim_event_record,
    .event_query = sim_event_query,
    .event_synchronize = sim_event_synchronize,
    .event_destroy = sim_event_destroy,
    .capture_begin = sim_capture_begin,
    .capture_end = sim_capture_end,
    .capture_launch = sim_capture_launch,
    .capture_destroy = sim_capture_destroy,
    .limit_memory = limit_memory,
    .dlpack_type = DLPACK_EXTENSION,
};
