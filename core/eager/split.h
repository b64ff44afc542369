/* Runs a session's requests on a wrapper device: the rows of a batch are divided among the devices
 * under it, which share the session's plans and variables. */
#ifndef CORE_EAGER_SPLIT_H
#define CORE_EAGER_SPLIT_H

#include "exec/session.h"

/* For session_options.open_spreader. */
tfp_code split_open(const struct session_options *options, struct spreader **spreader,
                    tfp_status *status);

#endif
