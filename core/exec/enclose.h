/* Moves the nodes that have a `runs_if` into branches. Neighbours with the same one share a branch,
 * whose other side gives dead values. */
#ifndef CORE_EXEC_ENCLOSE_H
#define CORE_EXEC_ENCLOSE_H

#include "exec/ir.h"

tfp_code enclose_conditional_nodes(struct compilation *compilation, tfp_status *status);

#endif
