/* Statuses that go to a plugin written for TensorFlow. A TF_Status is a tfp_status. */
#ifndef CORE_FOREIGN_CLIENT_H
#define CORE_FOREIGN_CLIENT_H

#include "base/status.h"

#include <tensorflow/c/tf_status.h>

static inline TF_Status *client_status(tfp_status *status) {
  status_clear(status);
  return (TF_Status *)status;
}

/* Calls a function whose last argument is a TF_Status, and gives the code that it left there. */
#define CLIENT_CALL(status, function, ...)                                                         \
  ((function)(__VA_ARGS__, client_status(status)), (status)->code)

#endif
