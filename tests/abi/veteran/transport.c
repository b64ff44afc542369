/* Rank 1 of 3, which talks only to itself, one message at a time. */
#include "veteran.h"

static tfp_tensor *waiting;

static tfp_code open_job(int32_t *rank, int32_t *rank_count, tfp_status *status) {
  (void)status;
  *rank = 1;
  *rank_count = 3;
  return TFP_OK;
}

static tfp_code send_message(int32_t rank, tfp_bytes key, const tfp_tensor *message,
                             tfp_status *status) {
  (void)rank;
  (void)key;
  TRY(host->tensor->create(TFP_UINT8, 1, &message->count, &waiting, status));
  return host->tensor->copy_elements(TFP_UINT8, waiting->data, message->data, message->count,
                                     status);
}

static tfp_code receive(int32_t rank, tfp_bytes key, double timeout, tfp_tensor **message,
                        tfp_status *status) {
  (void)key;
  (void)timeout;
  *message = waiting;
  waiting = NULL;
  return *message == NULL ? host->fail(status, TFP_UNAVAILABLE, "rank %d is silent", rank) : TFP_OK;
}

static void abort_job(const char *reason) {
  host->log(TFP_LOG_ERROR, "%s", reason);
}

const tfp_transport *transport_at(uint32_t index) {
  static const tfp_transport transport = {TFP_TRANSPORT_SIZE, "veteran", open_job,
                                          send_message,       receive,   abort_job};
  return index == 0 ? &transport : NULL;
}
