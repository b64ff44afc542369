/* Which of the model's ops a node stands for after fusion. */
#ifndef CORE_EXEC_LINEAGE_H
#define CORE_EXEC_LINEAGE_H

#include "exec/ir.h"

/* After a rewrite that added the graph's nodes from `first_new` on, and removed `replaced` and
 * those before it: makes one of the former the heir of the latter. */
tfp_code lineage_pass_on(tfp_graph *graph, size_t first_new, tfp_node *replaced,
                         tfp_status *status);

/* Fills in the step's `origin`, in the program's arena. */
tfp_code lineage_record(struct program *program, const tfp_node *node, struct step *step,
                        tfp_status *status);

#endif
