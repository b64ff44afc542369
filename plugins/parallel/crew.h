/* A thread for each component. Every thread takes the same jobs in the same order, so collectives
 * line up however many clients there are. The threads start with the first job, and sleep while
 * there is none. Safe from any thread. */
#ifndef PLUGINS_PARALLEL_CREW_H
#define PLUGINS_PARALLEL_CREW_H

#include "sdk/sdk.h"

#include <tf_plugin/wrapper.h>

struct crew;

/* No more than `job_limit` jobs are unfinished at once, unless that is 0. */
tfp_code crew_create(int32_t size, int64_t job_limit, struct crew **crew, tfp_status *status);
/* Finishes its jobs first. Accepts NULL. */
void crew_destroy(struct crew *crew);

/* tfp_wrapper.for_each_child. */
tfp_code crew_run(struct crew *crew, tfp_child_task task, void *context,
                  tfp_cancellation *cancellation, tfp_status *status);

/* The same in the background. Unless it fails, one of the threads calls `finish` at the end. */
typedef void (*job_finisher)(void *context, const tfp_status *outcome);
tfp_code crew_start(struct crew *crew, tfp_child_task task, job_finisher finish, void *context,
                    tfp_cancellation *cancellation, tfp_status *status);

/* Waits for the jobs so far, and returns the first failure in the background since the last call.
 */
tfp_code crew_drain(struct crew *crew, tfp_status *status);

#endif
