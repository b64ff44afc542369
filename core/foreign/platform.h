/* A type of device that SE_InitPlugin describes, as a driver. */
#ifndef CORE_FOREIGN_PLATFORM_H
#define CORE_FOREIGN_PLATFORM_H

#include "base/status.h"

/* `entry` is the library's SE_InitPlugin. */
tfp_code foreign_start_platform(void (*entry)(void), const char *name, tfp_status *status);

#endif
