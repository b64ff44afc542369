/* Tapes, and gradients in the test's graph. */
#ifndef TESTS_AUTODIFF_TAPES_H
#define TESTS_AUTODIFF_TAPES_H

#include "parallel/ops.h"

#include <tfplug_tape.h>

#define HANDLES(...) COUNTED(const handle, __VA_ARGS__)

/* One that is deleted when the test ends. */
tfp_tape *new_tape(uint32_t flags);
handle watch(tfp_tape *tape, handle value);
int64_t op_count(tfp_tape *tape);

/* `out` has a gradient for each source. */
struct execution *try_gradients(tfp_tape *tape, handle target, const handle *sources, int count);
#define GRADIENTS(tape, target, ...)                                                               \
  AT_THIS_LINE(all_accepted(try_gradients(tape, target, HANDLES(__VA_ARGS__))))
#define GRADIENT(tape, target, source) (GRADIENTS(tape, target, source)[0])
handle *all_accepted(struct execution *execution);

/* The result of an op with one input, which the test deletes itself. */
handle loose_op(const char *type, handle input);

/* TF_AddGradients for one y and one x. A failure goes to `status` or, if that is NULL, fails the
 * test. */
TF_Output try_add_gradient(TF_Output y, TF_Output x, TF_Status *status);
#define ADD_GRADIENT(y, x) AT_THIS_LINE(try_add_gradient(y, x, NULL))

#endif
