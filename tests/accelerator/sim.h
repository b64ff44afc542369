/* A simulated accelerator, SIM. The host cannot read its memory, its streams are threads that lag
 * behind the caller, and it has only a few kernels.
 *
 * Options: `devices` (1), `memory` in bytes for each (256 MiB), `delay_us` before each job (0),
 * `longest_recording` in jobs (1000). */
#ifndef TESTS_ACCELERATOR_SIM_H
#define TESTS_ACCELERATOR_SIM_H

#include "accelerator/sim_counts.h"
#include "sdk/sdk.h"

#include <stdatomic.h>
#include <tf_plugin/device.h>

extern const tfp_device_driver sim_driver;
tfp_code sim_configure(const tfp_options *options, tfp_status *status);

extern atomic_int_least64_t sim_counts[SIM_COUNTS];

/* The bytes behind a `memory`. Only a job may touch them. */
char *sim_bytes(void *memory, uint64_t offset);

/* A job gives NULL, or the reason why it failed. */
typedef const char *(*sim_job)(void *context);

extern int64_t sim_delay_us;
tfp_code sim_stream_create(void *device, void **created, tfp_status *status);
void sim_stream_destroy(void *device, void *handle);
/* Copies `size` bytes of context. Without a stream, the job runs at once. */
tfp_code sim_queue(void *handle, sim_job job, const void *context, size_t size, tfp_status *status);
tfp_code sim_stream_synchronize(void *device, void *handle, tfp_status *status);
tfp_code sim_stream_wait(void *device, void *stream, void *event, tfp_status *status);
tfp_code sim_event_record(void *device, void *stream, void **recorded, tfp_status *status);
tfp_code sim_event_query(void *device, void *event, int32_t *happened, tfp_status *status);
tfp_code sim_event_synchronize(void *device, void *event, tfp_status *status);
void sim_event_destroy(void *device, void *handle);

extern int64_t sim_longest_recording;
tfp_code sim_capture_begin(void *device, void **recorder, tfp_status *status);
tfp_code sim_capture_end(void *device, void *recorder, void **capture, tfp_status *status);
tfp_code sim_capture_launch(void *device, void *stream, void *capture, tfp_status *status);
void sim_capture_destroy(void *device, void *capture);

#endif
