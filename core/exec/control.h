/* Runs the steps that hold programs of their own. */
#ifndef CORE_EXEC_CONTROL_H
#define CORE_EXEC_CONTROL_H

#include "exec/frame.h"

tfp_code run_branch(const struct frame_step *ready, const struct environment *environment,
                    tfp_status *status);
tfp_code run_loop(const struct frame_step *ready, const struct environment *environment,
                  tfp_status *status);

/* Gives a loop's step what its runs need, from the frame's arena. */
tfp_code prepare_loop(struct frame_step *ready, struct arena *arena, tfp_status *status);

#endif
