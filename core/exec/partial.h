/* Partial runs: one computation whose feeds and fetches come in several steps. Each step is an
 * ordinary run that also fetches what later steps need, so that no node runs twice. Safe from any
 * thread. */
#ifndef CORE_EXEC_PARTIAL_H
#define CORE_EXEC_PARTIAL_H

#include "exec/session.h"

/* Those of a session that are under way. */
struct partial_runs {
  pthread_mutex_t lock;
  pthread_cond_t step_ended;
  struct map by_handle;
  uint64_t count_so_far;
};

void partial_runs_init(struct partial_runs *runs);
void partial_runs_free(struct partial_runs *runs);

/* `whole` lists all that the steps will feed, fetch and run, without values. The handle is to be
 * freed. The run ends when all has been fed and fetched, when a node fails, or with its session. */
tfp_code partial_begin(struct session *session, const struct run_request *whole, char **handle,
                       tfp_status *status);
/* Like session_run. A target runs in the first step that has all of its feeds. INVALID_ARGUMENT,
 * after which the run can go on, if a tensor was not announced, comes a second time or needs a feed
 * that is still to come. */
tfp_code partial_step(struct session *session, const char *handle, const struct run_request *step,
                      struct tensor *const *results, tfp_status *status);

#endif
