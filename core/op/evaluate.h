/* Computing an op ahead of any run. */
#ifndef CORE_OP_EVALUATE_H
#define CORE_OP_EVALUATE_H

#include "op/call.h"

/* Runs a pure op once, on the host, on inputs that all have values, and gives each output its
 * value. NOT_FOUND if there is no kernel. A failure leaves the outputs as they were. */
tfp_code facts_evaluate(const struct op_use *use, struct fact *const *inputs,
                        struct fact *const *outputs, const struct environment *environment,
                        tfp_status *status);

#endif
