/* Times the steps of a run. */
#ifndef CORE_EXEC_TIMING_H
#define CORE_EXEC_TIMING_H

#include "exec/frame.h"

struct step_time {
  int64_t start_ns;
  int64_t duration_ns;
  int64_t own_ns; /* without the steps in its regions */
};

struct step_timer {
  /* Called on the thread that ran the step, and so perhaps on several at once. The step's outputs
   * still exist. A failure ends the run. */
  tfp_code (*record)(struct step_timer *timer, const struct frame_step *ready,
                     const struct step_time *time, tfp_status *status);
};

/* frame_run_step, for an environment that has a timer. */
tfp_code run_step_timed(const struct frame *frame, struct frame_step *ready,
                        const struct environment *environment, struct scratch *scratch,
                        tfp_status *status);

#endif
