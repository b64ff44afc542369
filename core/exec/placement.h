/* Decides each node's device and kernel. */
#ifndef CORE_EXEC_PLACEMENT_H
#define CORE_EXEC_PLACEMENT_H

#include "exec/ir.h"

/* The device for a node that asks for `requested`. If it cannot have that one: the host device
 * with `soft`, and otherwise an error. */
tfp_code device_for(const struct plan_options *options, const struct op_use *use,
                    const char *requested, bool soft, tfp_device **device, tfp_status *status);

/* INVALID_ARGUMENT lists every kernel that is missing. */
tfp_code place_nodes(struct compilation *compilation, tfp_status *status);

/* For an op that is about to fall back to the CPU: FAILED_PRECONDITION if the config forbids it. */
tfp_code check_fallback(const struct op_use *use, tfp_status *status);
/* The same for every node that did, once the constants are known. */
tfp_code refuse_fallbacks(const struct compilation *compilation, tfp_status *status);

#endif
