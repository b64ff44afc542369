/* Turns an analysed graph into a program: creates the kernels and numbers the values. */
#ifndef CORE_EXEC_LOWER_H
#define CORE_EXEC_LOWER_H

#include "exec/ir.h"
#include "exec/program.h"

/* Uses the graph up. `*program` is the caller's to destroy, whatever the outcome. */
tfp_code lower_graph(tfp_graph *graph, struct program **lowered, tfp_status *status);

#endif
