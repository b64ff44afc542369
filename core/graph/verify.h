/* Makes an edited graph fit to compile. */
#ifndef CORE_GRAPH_VERIFY_H
#define CORE_GRAPH_VERIFY_H

#include "graph/graph.h"

/* Checks each node's inputs, and numbers the nodes again. INVALID_ARGUMENT, for a cycle too. It
 * takes the lock only if there have been edits since it last succeeded. */
tfp_code graph_verify(struct graph *graph, tfp_status *status);

#endif
