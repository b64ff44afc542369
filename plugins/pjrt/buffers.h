/* PJRT buffers as a driver's arrays. */
#ifndef PLUGINS_PJRT_BUFFERS_H
#define PLUGINS_PJRT_BUFFERS_H

#include "pjrt/driver.h"

/* A buffer with a copy of the elements. The caller destroys it. */
tfp_code buffer_from_bytes(const struct device *device, tfp_dtype dtype, tfp_shape shape,
                           const void *data, pjrt_buffer **buffer, tfp_status *status);

/* The slots of tfp_device_driver. */
tfp_code buffer_create(void *device, void *stream, const tfp_tensor *from, int32_t may_keep,
                       void **memory, tfp_status *status);
void buffer_destroy(void *device, void *stream, void *memory, uint64_t size);
tfp_code buffer_read(void *device, void *stream, void *memory, const tfp_tensor *to,
                     tfp_status *status);
tfp_code buffer_describe(void *device, void *memory, tfp_dtype *dtype, tfp_shape *shape,
                         tfp_status *status);
void *buffer_map(void *device, void *memory);
void buffer_unmap(void *device, void *memory);

#endif
