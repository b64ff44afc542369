/* Finds what holds in every run: shapes, constants, and nodes that cannot work. */
#ifndef CORE_EXEC_ANALYSIS_H
#define CORE_EXEC_ANALYSIS_H

#include "exec/ir.h"

/* Analyses the graph and its regions from the facts of its arguments. Afterwards constants have
 * left the graphs' node lists, and regions use outer ones directly. */
tfp_code analyse_graph(tfp_graph *graph, tfp_status *status);

/* For one node without regions whose inputs have been analysed. */
tfp_code analyse_op(tfp_node *node, tfp_status *status);

#endif
