/* The filesystems that TF_InitPlugin describes. */
#ifndef CORE_FOREIGN_FILESYSTEM_H
#define CORE_FOREIGN_FILESYSTEM_H

#include "base/status.h"

/* `entry` is the library's TF_InitPlugin. */
tfp_code foreign_start_filesystems(void (*entry)(void), const char *name, tfp_status *status);

#endif
