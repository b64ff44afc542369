/* Runs of steps that a device records once and then replays with one call.
 *
 * A stretch is a row of planned steps on one device whose kernels can be captured and whose tensors
 * are where they were in the last run: in the device's arena, or constant. */
#ifndef CORE_EXEC_STRETCHES_H
#define CORE_EXEC_STRETCHES_H

#include "exec/frame.h"

struct stretch {
  struct frame_step *steps;
  int32_t step_count;
  uint64_t scratch_size;
  /* The first run is an ordinary one: the shapes may never return, and libraries finish their
   * set-up in it. */
  bool has_run;
  bool refused;
  struct recording *recordings; /* one for each workspace that it has met */
};

/* For a frame that is laid out. Sets `stretch` in the first step of each. */
tfp_code find_stretches(struct frame *frame, tfp_status *status);
/* Accepts NULL. */
void stretch_free(struct stretch *stretch);

/* Queues the work of all of its steps, whose outputs have their places already. */
tfp_code stretch_run(struct frame *frame, struct stretch *stretch,
                     const struct environment *environment, tfp_status *status);

#endif
