/* Runs a frame in which some steps wait, perhaps for each other: a Recv for its Send, or the
 * members of one collective.
 *
 * Steps keep their order up to the first that waits. From there on each runs when its inputs and
 * control inputs are ready, so their outputs have buffers of their own and no place in the arena.
 * A step that waits gets a thread, unless there is nothing else for the caller to do. */
#ifndef CORE_EXEC_OVERLAP_H
#define CORE_EXEC_OVERLAP_H

#include "exec/frame.h"

/* After a failure it cancels the steps that wait, and returns when they have ended. */
tfp_code run_overlapped(const struct frame *frame, const struct environment *environment,
                        tfp_status *status);

#endif
