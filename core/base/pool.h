/* Worker threads for data-parallel loops. */
#ifndef CORE_BASE_POOL_H
#define CORE_BASE_POOL_H

#include "base/status.h"

#include <tf_plugin/kernel.h>

/* The CPUs that this process may use, by its affinity mask and its cgroup quota. At least 1. */
int32_t pool_default_threads(void);

/* A pool in which `threads` threads work, the caller of pool_run among them. Workers start when
 * they are first needed, and use no CPU while idle. */
tfp_code pool_create(int32_t threads, tfp_pool **pool, tfp_status *status);
/* No pool_run may be in progress. Accepts NULL. */
void pool_destroy(tfp_pool *pool);
/* 1 for NULL. */
int32_t pool_threads(const tfp_pool *pool);

/* tfp_call_services.parallel_for. */
void pool_run(tfp_pool *pool, int64_t count, tfp_task task, void *context);

#endif
