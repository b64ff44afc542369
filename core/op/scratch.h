/* Growable scratch for kernels whose needs no arena was planned for. One thread at a time. */
#ifndef CORE_OP_SCRATCH_H
#define CORE_OP_SCRATCH_H

#include "tensor/device.h"

/* Zero is empty. */
struct scratch {
  void *data;
  uint64_t size;
  tfp_device *device;
  uint64_t serial; /* tells this allocation from any other, even at the same address */
  struct charge charge;
};

/* Makes `data` at least `size` undefined bytes on the device. */
tfp_code scratch_reserve(struct scratch *scratch, tfp_device *device, uint64_t size,
                         tfp_status *status);
void scratch_free(struct scratch *scratch);

#endif
