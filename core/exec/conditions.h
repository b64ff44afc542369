/* In a TensorFlow 1 graph a Switch leaves one of its outputs dead, and so all that follows from it
 * up to a Merge. A condition says when a port is alive. */
#ifndef CORE_EXEC_CONDITIONS_H
#define CORE_EXEC_CONDITIONS_H

#include "exec/scope.h"

/* It holds if `outer` does and `predicate` is `wanted`. NULL always holds. Equal ones are the same
 * object. */
struct condition {
  struct condition_key {
    tfp_graph *graph;
    struct condition *outer;
    tfp_value *predicate; /* alive wherever `outer` holds */
    intptr_t wanted;
  } key;
  int32_t depth;
  const char *name; /* of a node, for messages */
  tfp_value *value; /* once a node needs it */
};

extern struct condition *const condition_never;

/* Each of these narrows or widens `*condition`. */
tfp_code condition_require(struct scope *scope, struct condition **condition, tfp_value *predicate,
                           bool wanted, const char *name, tfp_status *status);
tfp_code condition_and(struct scope *scope, struct condition **condition, struct condition *other,
                       tfp_status *status);
tfp_code condition_or(struct scope *scope, struct condition **condition, struct condition *other,
                      tfp_status *status);

/* A bool scalar that is always alive. */
tfp_code condition_value(struct scope *scope, struct condition *condition, tfp_value **value,
                         tfp_status *status);

#endif
