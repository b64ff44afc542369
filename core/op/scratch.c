#include "op/scratch.h"

#include "tensor/stream.h"

static atomic_uint_least64_t last_serial;

tfp_code scratch_reserve(struct scratch *scratch, tfp_device *device, uint64_t size,
                         tfp_status *status) {
  if (size == 0 || (size <= scratch->size && device_home(device) == device_home(scratch->device))) {
    return TFP_OK;
  }
  scratch_free(scratch);
  if (device_home(device) == NULL && !charge_add(&scratch->charge, size)) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED, "cannot allocate %llu bytes",
                (unsigned long long)size);
  }
  if (device_allocate(device, size, &scratch->data, status) != TFP_OK) {
    charge_drop(&scratch->charge);
    return status->code;
  }
  scratch->size = size;
  scratch->device = device;
  scratch->serial = atomic_fetch_add_explicit(&last_serial, 1, memory_order_relaxed) + 1;
  return TFP_OK;
}

void scratch_free(struct scratch *scratch) {
  device_deallocate(scratch->device, scratch->data, scratch->size);
  charge_drop(&scratch->charge);
  *scratch = (struct scratch){0};
}
