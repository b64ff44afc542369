/* One message for all the ops that a graph needs and cannot have. */
#ifndef CORE_GRAPH_MISSING_H
#define CORE_GRAPH_MISSING_H

#include "graph/usage.h"

/* `status` holds the failure for one op. If several of `usage` are unavailable, replaces it with
 * one that lists them and gives each reason once. Frees `usage`, and returns the status's code. */
tfp_code report_missing_ops(struct op_usage *usage, tfp_status *status);

#endif
