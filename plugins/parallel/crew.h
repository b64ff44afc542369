/* A thread for each component. Every thread takes the same jobs in the same order, so collectives
 * line up however many clients there are. The threads start with the first job, and sleep soon
 * after the last. Safe from any thread. */
#ifndef PLUGINS_PARALLEL_CREW_H
#define PLUGINS_PARALLEL_CREW_H

#include "sdk/sdk.h"

#include <tf_plugin/wrapper.h>

struct crew;

/* No more than `job_limit` jobs are unfinished at once, unless that is 0. */
tfp_code crew_create(int32_t size, int64_t job_limit, struct crew **created, tfp_status *status);
/* Finishes its jobs first. Accepts NULL. */
void crew_destroy(struct crew *crew);

/* tfp_wrapper.for_each_child. If the crew is idle, the caller does the first task itself. */
tfp_code crew_run(struct crew *crew, tfp_child_task task, void *context,
                  tfp_cancellation *cancellation, tfp_status *status);

/* The same for tasks that are brief and wait for nothing. If the crew is idle, the caller does them
 * itself, and holds other jobs back meanwhile. */
tfp_code crew_run_brief(struct crew *crew, tfp_child_task task, void *context,
                        tfp_cancellation *cancellation, tfp_status *status);
/* The caller does the tasks at once, whatever the crew is doing. */
tfp_code crew_bypass(const struct crew *crew, tfp_child_task task, void *context,
                     tfp_cancellation *cancellation, tfp_status *status);

/* crew_run in the background. Unless it fails, one of the threads calls `finish` at the end. */
typedef void (*job_finisher)(void *context, const tfp_status *outcome);
tfp_code crew_start(struct crew *crew, tfp_child_task task, job_finisher finish, void *context,
                    tfp_cancellation *cancellation, tfp_status *status);

/* Waits for the jobs so far. Returns the first failure in the background since the last call. */
tfp_code crew_drain(struct crew *crew, tfp_status *status);

#endif
