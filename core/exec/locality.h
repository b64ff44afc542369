/* Takes back to the CPU the nodes that are not worth their copies, once shapes are known,
 * and settles where the arguments of branches and loops live. */
#ifndef CORE_EXEC_LOCALITY_H
#define CORE_EXEC_LOCALITY_H

#include "exec/ir.h"

tfp_code weigh_copies(tfp_graph *graph, tfp_status *status);

#endif
