/* The CPU as a device. */
#include "cpu/cpu.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { ALIGNMENT = 64 };

static int64_t configured_count = 1;

tfp_code cpu_driver_configure(const tfp_options *options, tfp_status *status) {
  return host->option_int(options, "device_count", 1, CPU_MOST_DEVICES, &configured_count, status);
}

static tfp_code count_devices(int32_t requested, int32_t *count, tfp_status *status) {
  if (requested > CPU_MOST_DEVICES) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%d CPU devices were requested; the limit is %d",
                requested, CPU_MOST_DEVICES);
  }
  *count = requested < 0 ? (int32_t)configured_count : requested;
  return TFP_OK;
}

static tfp_code open_device(int32_t ordinal, void **device, tfp_device_info *info,
                            tfp_status *status) {
  (void)ordinal;
  (void)status;
  *device = NULL;
  info->description = cpu_level_name();
  long pages = sysconf(_SC_PHYS_PAGES);
  if (pages > 0 && TFP_HAS_FIELD(tfp_device_info, info, memory_bytes)) {
    info->memory_bytes = (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE);
  }
  return TFP_OK;
}

static tfp_code allocate(void *device, void *stream, uint64_t size, void **memory,
                         tfp_status *status) {
  (void)device;
  (void)stream;
  if (size > SIZE_MAX || posix_memalign(memory, ALIGNMENT, (size_t)size) != 0) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED, "cannot allocate %" PRIu64 " bytes of memory",
                size);
  }
  return TFP_OK;
}

static void deallocate(void *device, void *stream, void *memory, uint64_t size) {
  (void)device;
  (void)stream;
  (void)size;
  free(memory);
}

const tfp_device_driver cpu_driver = {
    .struct_size = TFP_DEVICE_DRIVER_SIZE,
    .type = CPU_DEVICE_TYPE,
    .flags = TFP_DEVICE_HOST_MEMORY,
    .threading = TFP_THREADING_CONCURRENT,
    .count = count_devices,
    .open = open_device,
    .allocate = allocate,
    .deallocate = deallocate,
};
