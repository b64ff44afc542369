/* The gradients of calls, branches and loops in a graph. */
#ifndef CORE_AUTODIFF_FLOW_H
#define CORE_AUTODIFF_FLOW_H

#include "autodiff/replay.h"

/* The core's own table for such a node; otherwise as gradient_of_op. */
const tfp_gradient *flow_gradient_of(struct library *library, const struct node *node);

/* Adds a call, and gives its outputs as builder_add does. `attrs` are the function's, or NULL. */
tfp_term **flow_add_call(struct builder *builder, struct function *function, const tfp_attrs *attrs,
                         tfp_term *const *inputs, int32_t count);

/* The function that a SymbolicGradient op amounts to. It lasts as long as the library. */
tfp_code flow_expand_gradient(struct library *library, const struct op_use *use, int32_t depth,
                              const struct function_body **body, tfp_status *status);

#endif
