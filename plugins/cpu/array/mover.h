/* The CPU's side of sdk/movers. The shape function also carries the elements of small integer
 * tensors along, and the plan aliases an output that is one contiguous region. A run only replays
 * the prepared copies. */
#ifndef PLUGINS_CPU_ARRAY_MOVER_H
#define PLUGINS_CPU_ARRAY_MOVER_H

#include "cpu/array/copy.h"
#include "sdk/movers/ops.h"

#define MOVER_OP(function)                                                                         \
  .op.infer = mover_infer, .op.data = &(const struct mover_op){function},                          \
  .kernel.plan = mover_plan, .kernel.run = mover_run, .kernel.data = &(const struct mover_op) {    \
    function                                                                                       \
  }

tfp_code mover_infer(tfp_call *call);
tfp_code mover_plan(tfp_call *call);
/* The same with no aliases, for a run that goes on to change its output. */
tfp_code mover_plan_copy(tfp_call *call);
tfp_code mover_run(tfp_call *call);

#endif
