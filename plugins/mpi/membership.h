/* Joining the job, and leaving it when the process exits. */
#ifndef PLUGINS_MPI_MEMBERSHIP_H
#define PLUGINS_MPI_MEMBERSHIP_H

#include "sdk/sdk.h"

/* Opens the post, unless no launcher started the process. A timeout of 0 is none. */
tfp_code membership_begin(double timeout, tfp_status *status);

#endif
