/* The attributes of an op that a plugin asks for, with its inputs in one flat list. */
#ifndef CORE_OP_REQUEST_H
#define CORE_OP_REQUEST_H

#include "op/definition.h"

/* Adds what the inputs imply, then borrows from `origin`, which may be NULL, what the op declares
 * and still lacks. Then it settles the attributes and checks the inputs against them. */
tfp_code attrs_settle_for_inputs(tfp_attrs *attrs, const struct op_def *def,
                                 struct port_types inputs, const tfp_attrs *origin,
                                 tfp_status *status);

#endif
