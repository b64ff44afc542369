/* Keyed messages over MPI, and the state of the job. Thread-safe: one thread at a time is in MPI.
 * Until post_open, this process is rank 0 of 1 and MPI is not called. */
#ifndef PLUGINS_MPI_POST_H
#define PLUGINS_MPI_POST_H

#include "sdk/sdk.h"

/* Waits for all ranks. post_check_open tells how it went. */
void post_open(void);
tfp_code post_check_open(tfp_status *status);
void post_identify(int32_t *rank, int32_t *rank_count);

/* The slots of tfp_transport, except that a timeout of 0 is none. */
tfp_code post_send(int32_t rank, tfp_bytes key, const tfp_tensor *message, tfp_status *status);
tfp_code post_receive(int32_t rank, tfp_bytes key, double timeout, tfp_tensor **message,
                      tfp_status *status);
void post_abort(const char *reason);

/* Moves messages along, and shows the ranks that wait to exit that this one lives. True if some
 * messages are still on their way. */
bool post_tend(void);

/* Says goodbye and waits for the others to, but only briefly if the job has failed. It fails once
 * they have all been silent for `timeout`, unless that is 0. True if they all said goodbye, so that
 * MPI can be finalized. */
bool post_close(double timeout);

#endif
