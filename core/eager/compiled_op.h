/* Runs a function call, a branch or a loop as a plan of that one node. Safe from any thread. */
#ifndef CORE_EAGER_COMPILED_OP_H
#define CORE_EAGER_COMPILED_OP_H

#include "eager/form.h"
#include "eager/handle.h"

bool op_needs_compiling(const struct op_def *def);

/* For a form whose types are settled. `callee` is the function that it calls by name, or NULL. */
tfp_code compiled_op_create(struct form *form, struct function *callee,
                            struct compiled_op **compiled, tfp_status *status);
/* Accepts NULL. */
void compiled_op_destroy(struct compiled_op *compiled);

/* Fills the outputs' tensors from inputs in host memory. Those that `last_uses` marks, which may
 * be NULL, lose their elements. A NULL `device` leaves placement to the compiler. */
tfp_code compiled_op_run(const struct form *form, const struct device_set *devices,
                         tfp_device *device, const struct environment *environment,
                         tfp_handle *const *inputs, const bool *last_uses,
                         tfp_handle *const *outputs, tfp_status *status);

#endif
