/* Where kernels meet, and how they wait for each other. */
#ifndef PLUGINS_COLLECTIVE_HUB_H
#define PLUGINS_COLLECTIVE_HUB_H

#include "sdk/sdk.h"

#include <pthread.h>
#include <tf_plugin/transport.h>
#include <time.h>

struct hub {
  pthread_mutex_t lock;
  struct member *members; /* of groups that are not complete yet */
  void *channels;         /* a tsearch tree */
};

/* In rendezvous.c. */
void channels_free(void *channels);

/* How a kernel finds its hub. Parties that are all in one graph meet in a hub of each run's own,
 * so concurrent runs do not mix and a failed one leaves nothing behind. Others meet in the
 * session's. */
struct venue {
  tfp_object *session_hub;
  tfp_object *census; /* of this graph; NULL if the topic is not known before the run */
};

/* In `create`. `topic` may be NULL, and `parties` TFP_UNKNOWN_INT. Several nodes that are the same
 * `party` count once. */
tfp_code venue_open(tfp_call *call, struct venue *venue, const char *topic, const char *party,
                    int64_t parties);
/* tfp_kernel.destroy, for a state that starts with a venue. */
void venue_close(void *state);
/* In `run`. The hub lasts until the phase ends. */
tfp_code venue_hub(tfp_call *call, const struct venue *venue, int64_t parties, struct hub **hub);

/* A thread that sleeps in a hub until another signals `woken`. */
struct waiter {
  struct hub *hub;
  pthread_cond_t woken;
  tfp_cancellation *token;
  bool cancelled;
  /* Set while it depends on other ranks. Only the failure of the whole job can end such a wait. */
  const tfp_transport *transport;
  double timeout; /* in seconds; 0 is none */
  struct timespec deadline;
};

enum { LONGEST_TIMEOUT = 1000 * 1000 * 1000 };
tfp_code waiter_configure(const tfp_options *options, tfp_status *status);

/* Locks the hub, unless it fails. A timeout that is not positive stands for the configured one. */
tfp_code waiter_enter(struct waiter *waiter, tfp_call *call, struct hub *hub, double timeout);
/* May return early. CANCELLED or DEADLINE_EXCEEDED, with no status, once it should give up. */
tfp_code waiter_sleep(struct waiter *waiter);
/* From now on, cancelling it fails the job; so does having been cancelled. NULL ends that. */
void waiter_depend_on(struct waiter *waiter, const tfp_transport *transport);
void waiter_leave(struct waiter *waiter);

/* Ends the `run` of a kernel that has done its own waiting. */
static inline tfp_code complete(tfp_call *call, tfp_code code) {
  host->call->complete(call, code);
  return TFP_OK;
}

#endif
