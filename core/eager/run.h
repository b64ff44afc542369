/* Runs a form on a device that has kernels, on the calling thread. */
#ifndef CORE_EAGER_RUN_H
#define CORE_EAGER_RUN_H

#include "eager/thread.h"

struct run {
  struct form *form;
  struct environment environment;
  tfp_handle *const *inputs; /* none is a wrapper's */
  /* The caller will only drop them, so one that nothing else refers to may be used up. */
  bool owns_inputs;
  tfp_handle **outputs;
  tfp_device *device; /* of the outputs */
  /* Whose kernel runs. NULL for a function that may use any device. */
  tfp_device *worker;
};

/* Where the run needs an input's elements: in a device's own memory, or the host's (NULL). */
tfp_code run_input_home(const struct run *run, int32_t input, tfp_device **home,
                        tfp_status *status);

/* Makes the outputs, waits for the inputs and runs the kernel. `site` is the form's, or NULL to
 * look it up. After a failure the outputs are NULL. */
tfp_code run_now(struct eager_thread *thread, struct site *site, const struct run *run,
                 tfp_status *status);

/* Makes pending outputs, and has the executor run it. Whatever the outcome, it takes over the
 * references to the inputs. */
tfp_code run_later(struct context *context, struct executor *executor, const struct run *run,
                   tfp_status *status);

#endif
