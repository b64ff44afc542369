/* The driver's slots for copies, streams, events and CUDA graphs. */
#ifndef PLUGINS_CUDA_STREAMS_H
#define PLUGINS_CUDA_STREAMS_H

#include "cuda/gpu.h"
#include "sdk/accelerator/memory.h"

extern const struct staging_source pinned_memory;

tfp_code copy_to_device(void *device, void *stream, void *memory, uint64_t offset, const void *from,
                        uint64_t size, tfp_status *status);
tfp_code copy_to_host(void *device, void *stream, void *to, void *memory, uint64_t offset,
                      uint64_t size, tfp_status *status);
tfp_code copy_within(void *device, void *stream, void *to_memory, uint64_t to_offset,
                     void *from_memory, uint64_t from_offset, uint64_t size, tfp_status *status);

tfp_code stream_create(void *device, void **stream, tfp_status *status);
void stream_destroy(void *device, void *stream);
tfp_code stream_synchronize(void *device, void *stream, tfp_status *status);
tfp_code stream_wait(void *device, void *stream, void *event, tfp_status *status);

tfp_code event_record(void *device, void *stream, void **event, tfp_status *status);
tfp_code event_query(void *device, void *event, int32_t *happened, tfp_status *status);
tfp_code event_synchronize(void *device, void *event, tfp_status *status);
void event_destroy(void *device, void *event);

tfp_code capture_begin(void *device, void **recorder, tfp_status *status);
tfp_code capture_end(void *device, void *recorder, void **capture, tfp_status *status);
tfp_code capture_launch(void *device, void *stream, void *capture, tfp_status *status);
void capture_destroy(void *device, void *capture);

#endif
