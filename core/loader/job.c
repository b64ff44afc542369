#include "loader/job.h"

#include "loader/registry.h"

#include <pthread.h>
#include <stdatomic.h>

static tfp_job the_job = {TFP_JOB_SIZE, .rank_count = 1};
static tfp_status outcome;
static _Atomic bool has_tried;
/* Not the loader's, which other threads need while this one waits for the other ranks. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static tfp_code open_transport(tfp_job *job, tfp_status *status) {
  const tfp_transport *transport = job->transport;
  tfp_code code = transport->open(&job->rank, &job->rank_count, status);
  if (code != TFP_OK) {
    return status_format(status, code, "transport \"%s\" cannot join the job: %s", transport->name,
                         status_message(status));
  }
  if (job->rank < 0 || job->rank >= job->rank_count) {
    return FAIL(
        status, TFP_INTERNAL,
        "transport \"%s\" says that this is rank %d of %d; ask its author for a fixed build",
        transport->name, job->rank, job->rank_count);
  }
  status_clear(status);
  return TFP_OK;
}

static tfp_code join_once(tfp_status *status) {
  const tfp_transport *transport = NULL;
  TRY(registry_transport(&transport, status));
  pthread_mutex_lock(&lock);
  if (!has_tried) {
    the_job.transport = transport;
    if (transport != NULL) {
      open_transport(&the_job, &outcome);
    }
    has_tried = true;
  }
  pthread_mutex_unlock(&lock);
  return TFP_OK;
}

tfp_code job_join(const tfp_job **job, tfp_status *status) {
  TRY(has_tried ? TFP_OK : join_once(status));
  TRY(outcome.code == TFP_OK ? TFP_OK : status_copy(status, &outcome));
  *job = &the_job;
  return TFP_OK;
}
