/* Executors decide when ops run: at once, or in order on a thread of the executor's own. They are
 * counted, and safe from any thread. */
#ifndef CORE_EAGER_EXECUTOR_H
#define CORE_EAGER_EXECUTOR_H

#include "base/status.h"

#include <stdbool.h>

struct executor;

struct job {
  /* Not called for a job that an earlier failure discards. */
  tfp_code (*run)(struct job *job, tfp_status *status);
  /* Gets the job's outcome, or that earlier failure, and frees the job. */
  void (*finish)(struct job *job, const tfp_status *outcome);
  struct job *next;
};

/* A limit of 0 is none. NULL if memory ran out. */
struct executor *executor_create(bool is_async, int32_t in_flight_limit);
struct executor *executor_ref(struct executor *executor);
/* The last reference waits for the jobs that are left. Accepts NULL. */
void executor_unref(struct executor *executor);

bool executor_is_async(const struct executor *executor);

/* Queues a job on an asynchronous executor, first waiting while the limit is reached. If a failure
 * stands, it returns that and the job stays the caller's. */
tfp_code executor_submit(struct executor *executor, struct job *job, tfp_status *status);
/* Waits for the jobs submitted so far, and returns the failure that stands, if any. */
tfp_code executor_wait(struct executor *executor, tfp_status *status);
void executor_clear_failure(struct executor *executor);

#endif
