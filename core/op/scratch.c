#include "op/scratch.h"

#include "tensor/stream.h"

static atomic_uint_least64_t last_serial;

tfp_code scratch_reserve(struct scratch *scratch, tfp_device *device, uint64_t size,
                         tfp_status *status) {
  if (size == 0 || (size <= scratch->size && device_home(device) == device_home(scratch->device))) {
    return TFP_OK;
  }
  scratch_free(scratch);
  TRY(device_allocate(device, size, &scratch->data, status));
  scratch->size = size;
  scratch->device = device;
  scratch->serial = atomic_fetch_add_explicit(&last_serial, 1, memory_order_relaxed) + 1;
  return TFP_OK;
}

void scratch_free(struct scratch *scratch) {
  device_deallocate(scratch->device, scratch->data, scratch->size);
  *scratch = (struct scratch){0};
}
