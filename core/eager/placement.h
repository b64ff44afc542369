/* Which device an op runs on, and whose kernel does the work. Safe from any thread. */
#ifndef CORE_EAGER_PLACEMENT_H
#define CORE_EAGER_PLACEMENT_H

#include "eager/run.h"

/* These set a run's devices, from its form and its inputs. */

/* For an op that names no device: as in a graph, the first accelerator that has a kernel for it. */
tfp_code place_anywhere(const struct context *context, struct run *run, tfp_status *status);

/* What becomes of an op that its device has no kernel for. */
enum fallback { FALLBACK_NONE, FALLBACK_MOVE_TO_HOST, FALLBACK_HOST_STANDS_IN };

/* The host always stands in for ops on resources and for those that meet other devices. */
tfp_code place_on(const struct context *context, tfp_device *device, enum fallback fallback,
                  struct run *run, tfp_status *status);

#endif
