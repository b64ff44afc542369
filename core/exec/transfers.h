/* Adds the copies between host memory and devices that a placed graph needs. The plan's own
 * arguments and results, and the results of branches, are in host memory. */
#ifndef CORE_EXEC_TRANSFERS_H
#define CORE_EXEC_TRANSFERS_H

#include "exec/ir.h"

/* Sets every value's `home`. Constants need no node: lowering sends them where they are used. */
tfp_code add_transfers(struct compilation *compilation, tfp_status *status);

/* Where the node wants that input. */
tfp_device *node_input_home(const tfp_node *node, int32_t input);
/* The same for any use. */
tfp_device *edge_home(const struct edge *use);
/* Gives each argument of a branch or loop the place where it is read, once the nodes inside have
 * theirs. What a loop carries stays there from one iteration to the next. */
void place_arguments(const tfp_node *node);

#endif
