/* The text of op definitions, whose grammar is in tf_plugin/kernel.h. */
#ifndef CORE_OP_SPEC_H
#define CORE_OP_SPEC_H

#include "op/definition.h"

/* What `def` points to lives in `arena`, or is `op` itself. INVALID_ARGUMENT. */
tfp_code spec_parse(const tfp_op *op, struct arena *arena, struct op_def *def, tfp_status *status);

#endif
