/* Assembles the table of host services and starts the loader with it. */
#ifndef CORE_HOST_HOST_H
#define CORE_HOST_HOST_H

#include "base/status.h"

/* Every entry point that needs an op, a device or a file calls this first. It is cheap after the
 * first time, and safe from any thread. */
tfp_code host_start(tfp_status *status);

/* What host_start gives to plugins. */
const struct tfp_host *host_table(void);

#endif
