/* Tensors on a device with TFP_DEVICE_ARRAYS. They are made whole, and never written or cut.
 * `to` is a described header without elements. */
#ifndef CORE_TENSOR_ARRAYS_H
#define CORE_TENSOR_ARRAYS_H

#include "tensor/device.h"
#include "tensor/tensor.h"

/* An array with the value that `from`, which may be anywhere, has now. */
tfp_code array_from(struct tensor *to, const struct tensor *from, tfp_device *home,
                    tfp_status *status);
/* The same from host memory, but it may share even elements that a client can change. */
tfp_code array_over(struct tensor *to, const struct tensor *from, tfp_device *home,
                    tfp_status *status);
/* The array's elements in host memory, shared if the driver allows it. They may be written if
 * `from` is exclusive and this is its last use. */
tfp_code array_to_host(struct tensor *to, const struct tensor *from, bool is_last_use,
                       tfp_status *status);

/* Gives a header the type and shape of one of the driver's arrays. */
tfp_code array_describe(struct tensor *tensor, tfp_device *device, void *memory,
                        tfp_status *status);
/* Also attaches the array, which it takes over even if it fails. */
tfp_code array_adopt(struct tensor *tensor, tfp_device *device, void *memory, tfp_status *status);

/* UNIMPLEMENTED unless a view has the type and shape of the array. */
tfp_code array_check_view(const tfp_tensor *array, const tfp_tensor *view, tfp_status *status);

#endif
