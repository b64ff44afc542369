/* The device and its memory. The C library stands in for your hardware's: replace aligned_alloc,
 * free and memcpy. tf_plugin/device.h has the contract, and the slots for streams and events. */
#include "plugin.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 };
static const uint64_t memory_bytes = UINT64_C(4) << 30;

struct device {
  uint64_t bytes_in_use;
};

void *device_address(const tfp_tensor *tensor) {
  return tensor->memory == NULL ? NULL : (char *)tensor->memory + tensor->offset;
}

static tfp_code count_devices(int32_t requested, int32_t *count, tfp_status *status) {
  (void)status;
  *count = requested == 0 ? 0 : 1;
  return TFP_OK;
}

static tfp_code open_device(int32_t ordinal, void **device, tfp_device_info *info,
                            tfp_status *status) {
  *device = calloc(1, sizeof(struct device));
  if (*device == NULL) {
    return host->fail(status, TFP_RESOURCE_EXHAUSTED, "no memory to open device %d", ordinal);
  }
  info->description = "a device whose memory is on the heap";
  if (TFP_HAS_FIELD(tfp_device_info, info, memory_bytes)) {
    info->memory_bytes = memory_bytes;
  }
  return TFP_OK;
}

static tfp_code allocate(void *handle, void *stream, uint64_t size, void **memory,
                         tfp_status *status) {
  (void)stream;
  struct device *device = handle;
  *memory = NULL;
  if (size <= memory_bytes - device->bytes_in_use) {
    *memory = aligned_alloc(ALIGNMENT, (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
  }
  if (*memory == NULL) {
    return host->fail(status, TFP_RESOURCE_EXHAUSTED,
                      "cannot allocate %" PRIu64 " bytes, with %" PRIu64 " of %" PRIu64 " in use",
                      size, device->bytes_in_use, memory_bytes);
  }
  device->bytes_in_use += size;
  return TFP_OK;
}

static void deallocate(void *handle, void *stream, void *memory, uint64_t size) {
  (void)stream;
  struct device *device = handle;
  device->bytes_in_use -= size;
  free(memory);
}

static tfp_code copy_to_device(void *device, void *stream, void *memory, uint64_t offset,
                               const void *from, uint64_t size, tfp_status *status) {
  (void)device;
  (void)stream;
  (void)status;
  memcpy((char *)memory + offset, from, size);
  return TFP_OK;
}

static tfp_code copy_to_host(void *device, void *stream, void *to, void *memory, uint64_t offset,
                             uint64_t size, tfp_status *status) {
  (void)device;
  (void)stream;
  (void)status;
  memcpy(to, (char *)memory + offset, size);
  return TFP_OK;
}

static tfp_code copy_within(void *device, void *stream, void *to_memory, uint64_t to_offset,
                            void *from_memory, uint64_t from_offset, uint64_t size,
                            tfp_status *status) {
  (void)device;
  (void)stream;
  (void)status;
  memcpy((char *)to_memory + to_offset, (char *)from_memory + from_offset, size);
  return TFP_OK;
}

const tfp_device_driver driver = {
    .struct_size = TFP_DEVICE_DRIVER_SIZE,
    .type = DEVICE_TYPE,
    /* The host makes one call at a time on a device, so nothing here needs a lock. */
    .threading = TFP_THREADING_PER_DEVICE,
    .count = count_devices,
    .open = open_device,
    .close = free,
    .allocate = allocate,
    .deallocate = deallocate,
    .copy_to_device = copy_to_device,
    .copy_to_host = copy_to_host,
    .copy_within = copy_within,
};
