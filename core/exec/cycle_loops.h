/* Makes a While of a cycle. */
#ifndef CORE_EXEC_CYCLE_LOOPS_H
#define CORE_EXEC_CYCLE_LOOPS_H

#include "exec/cycles.h"

typedef tfp_code (*task_inliner)(struct scope *scope, struct task *task, tfp_status *status);

/* Binds the cycle's exits. Its enters are bound already. */
tfp_code inline_cycle(struct scope *scope, struct cycle *cycle, task_inliner inline_task,
                      tfp_status *status);

#endif
