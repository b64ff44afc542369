/* Inlines Switch and Merge. Each binds the node's outputs, given the scope's present condition. */
#ifndef CORE_EXEC_SWITCHES_H
#define CORE_EXEC_SWITCHES_H

#include "exec/scope.h"

tfp_code inline_switch(struct scope *scope, const struct node *node, tfp_status *status);
/* It also sets that condition, since a Merge needs only one of its inputs to be alive. */
tfp_code inline_merge(struct scope *scope, const struct node *node, tfp_status *status);

/* The port as a result of the scope, where a run fails if it is dead. A reference variable is read
 * unless `as_reference`. */
tfp_code result_at(struct scope *scope, struct port port, bool as_reference, tfp_value **value,
                   tfp_status *status);

#endif
