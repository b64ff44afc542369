/* A batch whose values would not fit in the cache goes through all steps a few rows at a time, if
 * every op says that its rows are independent. */
#ifndef CORE_EXEC_SLICES_H
#define CORE_EXEC_SLICES_H

#include "exec/frame.h"

/* For a new frame. If slices are right and worthwhile, it gets a `slice`, and that one's arena. */
tfp_code plan_slices(struct frame *frame, const struct environment *environment,
                     tfp_status *status);

/* Accepts a frame without one. */
void slice_destroy(struct frame *frame);

/* In place of the frame's steps. */
tfp_code run_slices(struct frame *frame, const struct environment *environment, tfp_status *status);

#endif
