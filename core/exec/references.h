/* TensorFlow 1's reference variables become resource variables. A Ref port stands for the handle,
 * and is read when a node needs its value. */
#ifndef CORE_EXEC_REFERENCES_H
#define CORE_EXEC_REFERENCES_H

#include "exec/scope.h"

/* The value of a binding, at this point of the order. */
tfp_code read_binding(struct scope *scope, struct binding binding, tfp_value **value,
                      tfp_status *status);
/* The same for each input, except those that the op takes as variables. */
tfp_code read_inputs(struct scope *scope, const struct node *node, tfp_value ***inputs,
                     tfp_status *status);

/* Each of these binds the outputs of a node: one that only passes its inputs on, and one whose op
 * has TFP_OP_TAKES_VARIABLES. */
tfp_code pass_inputs_on(struct scope *scope, const struct node *node, tfp_status *status);
tfp_code inline_variable_user(struct scope *scope, const struct node *node, tfp_status *status);

#endif
