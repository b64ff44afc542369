/* Work on a device that has memory of its own. Safe from any thread.
 *
 * All of a device's work goes through its one stream: allocations, copies, kernels and frees. So
 * memory can be freed or reused while the work that reads it is still queued. */
#ifndef CORE_TENSOR_STREAM_H
#define CORE_TENSOR_STREAM_H

#include "tensor/device.h"
#include "tensor/tensor.h"

/* Where the tensors of a kernel on `device` live: the device, or NULL for host memory. */
static inline tfp_device *device_home(tfp_device *device) {
  return (device->driver->flags & TFP_DEVICE_HOST_MEMORY) != 0 ? NULL : device;
}

/* See arrays.h. Accepts NULL. */
static inline bool device_has_arrays(const tfp_device *device) {
  return device != NULL && (device->driver->flags & TFP_DEVICE_ARRAYS) != 0;
}

/* These two serve host-memory devices too. Freeing accepts NULL. */
tfp_code device_allocate(tfp_device *device, uint64_t size, void **memory, tfp_status *status);
void device_deallocate(tfp_device *device, void *memory, uint64_t size);

/* Zeros if the driver keeps none. */
tfp_memory_statistics device_memory_statistics(tfp_device *device);

/* Copies the plain elements that fill `to` from byte `offset` of `from`, of which at least one is
 * on a device. Host memory is no longer in use when it returns, but the copy may be pending. */
tfp_code device_copy(const struct tensor *to, const struct tensor *from, size_t offset,
                     tfp_status *status);

/* Take a mark before queueing work. device_finish then waits for the stream, and fails if any work
 * has failed since: threads share the stream, and another may have been the first to hear of it. */
uint64_t device_mark(const tfp_device *device);
tfp_code device_finish(tfp_device *device, uint64_t mark, tfp_status *status);

#endif
