/* This process's place among those that a launcher started. */
#ifndef CORE_LOADER_JOB_H
#define CORE_LOADER_JOB_H

#include "base/status.h"

#include <tf_plugin/transport.h>

/* tfp_host.join_job. Call registry_start first. */
tfp_code job_join(const tfp_job **job, tfp_status *status);

#endif
