/* Which variable a handle stands for, on any device. */
#ifndef CORE_AUTODIFF_IDENTITY_H
#define CORE_AUTODIFF_IDENTITY_H

#include "eager/handle.h"

struct variable_identity {
  uint64_t serial;    /* 0 if the handle is no variable's */
  struct target home; /* where its gradient belongs */
};

/* It touches `failure` only if memory ran out, when the handle may be a variable's after all. */
struct variable_identity identify_variable(tfp_handle *handle, tfp_status *failure);

#endif
