/* Transports, which carry messages between the processes of one job, its ranks. Collectives, Send
 * and Recv are built on them, so a transport knows nothing of groups, types or arithmetic.
 *
 * Something else, such as mpirun, starts the processes. Each uses at most one transport: that of
 * the enabled plugin with the highest priority. Without one, it is rank 0 of 1.
 *
 * A job fails for good. Once a `receive` has failed or `abort` has been called, on any rank, every
 * `receive` that has to wait fails soon, on all ranks that can still be reached. Otherwise a late
 * message could be taken for the answer to a later question. */
#ifndef TF_PLUGIN_TRANSPORT_H
#define TF_PLUGIN_TRANSPORT_H

#include "tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* In bytes. Callers stay within these. */
#define TFP_MAX_MESSAGE_KEY_SIZE 1024
#define TFP_MAX_MESSAGE_SIZE INT32_MAX

/* Static. A plugin offers at most one. All slots are mandatory. */
typedef struct tfp_transport {
  uint32_t struct_size;
  const char *name; /* lower-case letters, digits, '-' and '_' */

  /* Called at most once, before the others, when a program first needs its rank. It may wait for
   * the other ranks, but gives DEADLINE_EXCEEDED after a time that the plugin's config sets. A
   * process that no launcher started is rank 0 of 1. The transport leaves the job by itself when
   * the process exits, after delivering what was sent. */
  tfp_code (*open)(int32_t *rank, int32_t *rank_count, tfp_status *status);

  /* Queues the bytes of `message` for a rank, which may be this one, and never waits for that rank.
   * The message is a dense tensor of numbers in host memory, perhaps empty. Nobody changes its
   * elements afterwards, so tfp_tensor_services.keep can stand in for a copy. A key is any bytes.
   * It fails once this rank knows that the job has. */
  tfp_code (*send)(int32_t rank, tfp_bytes key, const tfp_tensor *message, tfp_status *status);

  /* Waits for the oldest message from that rank under that key, and hands it over as a vector of
   * TFP_UINT8 that is aligned to 8 bytes, for the caller to change. Calls with other keys go on
   * meanwhile. DEADLINE_EXCEEDED after `timeout` seconds, for which 0 means the time that the
   * config sets; UNAVAILABLE if the rank is known to be gone; ABORTED, with the reason, if the job
   * failed. */
  tfp_code (*receive)(int32_t rank, tfp_bytes key, double timeout, tfp_tensor **message,
                      tfp_status *status);

  /* Fails the job, without waiting. The first reason stands. */
  void (*abort)(const char *reason);
} tfp_transport;
#define TFP_TRANSPORT_SIZE TFP_SIZE_THROUGH(tfp_transport, abort)

/* This process's place in its job. The host makes it, and it lasts as long as the process. */
typedef struct tfp_job {
  uint32_t struct_size;
  int32_t rank;
  int32_t rank_count;
  const tfp_transport *transport; /* open; NULL if no plugin that has one is enabled */
} tfp_job;
#define TFP_JOB_SIZE TFP_SIZE_THROUGH(tfp_job, transport)

#ifdef __cplusplus
}
#endif

#endif
