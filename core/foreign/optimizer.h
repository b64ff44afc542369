/* A graph optimiser that TF_InitGraph describes, as a pass. A TF_GrapplerItem is its
 * tfp_pass_call. */
#ifndef CORE_FOREIGN_OPTIMIZER_H
#define CORE_FOREIGN_OPTIMIZER_H

#include "base/status.h"

/* `entry` is the library's TF_InitGraph, and `name` its plugin's, which lasts. */
tfp_code foreign_start_optimizer(void (*entry)(void), const char *name, tfp_status *status);

#endif
