/* The short way through the commonest case: an op that this thread has last run on inputs of the
 * same shapes, with one output, on the CPU that all of its inputs are on. */
#ifndef CORE_EAGER_REPEAT_H
#define CORE_EAGER_REPEAT_H

#include "eager/thread.h"

/* False, with nothing done, for any other case. Otherwise it has run the op now, and `status` has
 * the outcome. The inputs stay the caller's. */
bool repeat_run(struct eager_thread *thread, struct site *site, tfp_device *device,
                const struct environment *environment, tfp_handle *const *inputs,
                tfp_handle **output, tfp_status *status);

#endif
