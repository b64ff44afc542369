/* A device whose memory is on the heap. */
#include "veteran.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64, MEMORY_BYTES = 1 << 20 };

static _Atomic uint32_t used_bytes;

static tfp_code count_devices(int32_t requested, int32_t *count, tfp_status *status) {
  (void)status;
  *count = requested != 0;
  return TFP_OK;
}

static tfp_code open_device(int32_t ordinal, void **device, tfp_device_info *info,
                            tfp_status *status) {
  (void)ordinal;
  (void)status;
  *device = NULL;
  info->description = "old hardware";
  info->memory_bytes = MEMORY_BYTES;
  return TFP_OK;
}

static tfp_code allocate(void *device, void *stream, uint64_t size, void **memory,
                         tfp_status *status) {
  (void)device;
  (void)stream;
  *memory =
      size > MEMORY_BYTES ? NULL : aligned_alloc(ALIGNMENT, (size / ALIGNMENT + 1) * ALIGNMENT);
  if (*memory == NULL) {
    return host->fail(status, TFP_RESOURCE_EXHAUSTED, "out of memory");
  }
  used_bytes += (uint32_t)size;
  return TFP_OK;
}

static void deallocate(void *device, void *stream, void *memory, uint64_t size) {
  (void)device;
  (void)stream;
  used_bytes -= (uint32_t)size;
  free(memory);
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

static tfp_code copy_to_device(void *device, void *stream, void *memory, uint64_t offset,
                               const void *from, uint64_t size, tfp_status *status) {
  return copy_within(device, stream, memory, offset, (void *)from, 0, size, status);
}

static tfp_code copy_to_host(void *device, void *stream, void *to, void *memory, uint64_t offset,
                             uint64_t size, tfp_status *status) {
  return copy_within(device, stream, to, 0, memory, offset, size, status);
}

static void memory_statistics(void *device, tfp_memory_statistics *statistics) {
  (void)device;
  statistics->used_bytes = used_bytes;
}

const tfp_device_driver *driver_at(uint32_t index) {
  static const tfp_device_driver driver = {
      .struct_size = TFP_DEVICE_DRIVER_SIZE,
      .type = "VETERAN",
      .threading = TFP_THREADING_SERIAL,
      .count = count_devices,
      .open = open_device,
      .allocate = allocate,
      .deallocate = deallocate,
      .copy_to_device = copy_to_device,
      .copy_to_host = copy_to_host,
      .copy_within = copy_within,
      .memory_statistics = memory_statistics,
  };
  return index == 0 ? &driver : NULL;
}
