/* Streams and events over PJRT's events. A stream is the set of those that it has not waited for,
 * and an event is a copy of that set. Neither has to order anything: the library starts work when
 * its buffers are ready, and a buffer never changes. */
#ifndef PLUGINS_PJRT_STREAMS_H
#define PLUGINS_PJRT_STREAMS_H

#include "pjrt/library.h"

/* Takes over the event, which may be NULL. It waits for it at once if the stream is NULL. */
tfp_code stream_add(void *stream, pjrt_event *event, tfp_status *status);

/* The slots of tfp_device_driver. stream_destroy serves events too. */
tfp_code stream_create(void *device, void **stream, tfp_status *status);
void stream_destroy(void *device, void *stream);
tfp_code stream_synchronize(void *device, void *stream, tfp_status *status);
tfp_code stream_wait(void *device, void *stream, void *event, tfp_status *status);
tfp_code event_record(void *device, void *stream, void **event, tfp_status *status);
tfp_code event_query(void *device, void *event, int32_t *happened, tfp_status *status);
tfp_code event_synchronize(void *device, void *event, tfp_status *status);

#endif
