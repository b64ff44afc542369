/* What tfplug.h tells about the job that this process is part of. */
#include "api/internal.h"
#include "host/host.h"
#include "loader/job.h"

#include <tfplug.h>

static const tfp_job *join(TF_Status *status) {
  tfp_status *own = api_status(status);
  const tfp_job *job = NULL;
  return host_start(own) == TFP_OK && job_join(&job, own) == TFP_OK ? job : NULL;
}

int32_t tfp_rank(TF_Status *status) {
  const tfp_job *job = join(status);
  return job == NULL ? -1 : job->rank;
}

int32_t tfp_rank_count(TF_Status *status) {
  const tfp_job *job = join(status);
  return job == NULL ? -1 : job->rank_count;
}
