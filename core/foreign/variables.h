/* The variables that a TensorFlow kernel changes in place. It keeps them to itself from its first
 * use of one until it is done. A device works on copies, since variables are in host memory. */
#ifndef CORE_FOREIGN_VARIABLES_H
#define CORE_FOREIGN_VARIABLES_H

#include "base/array.h"
#include "tensor/variable.h"

#include <tf_plugin/kernel.h>

struct claim {
  struct variable *variable;
  struct tensor *lent; /* what the kernel may have changed, or NULL */
};

/* Zero is none. */
struct claims {
  ARRAY_OF(struct claim) held;
};

/* Claims every variable among the inputs, unless that has been done. */
tfp_code claims_begin(struct claims *claims, const tfp_call *call, tfp_status *status);
/* Fills `value` with the elements of the variable that an input refers to. */
tfp_code claims_lend(struct claims *claims, tfp_call *call, int32_t input, struct tensor *value,
                     tfp_status *status);
/* Brings the copies back, and lets go of all even if that fails. */
tfp_code claims_end(struct claims *claims, tfp_status *status);

#endif
