/* Runs the plugins' fusion patterns over an analysed graph. */
#ifndef CORE_EXEC_FUSION_H
#define CORE_EXEC_FUSION_H

#include "exec/ir.h"

/* Of a node that the present sweep added. */
#define FUSION_NO_POSITION SIZE_MAX

extern const tfp_graph_services graph_services;

/* Regions too. */
tfp_code fuse_graph(tfp_graph *graph, tfp_status *status);

/* Whether the pattern that is running may see the node. Accepts NULL. */
bool fusion_can_see(const tfp_graph *graph, const tfp_node *node);

#endif
