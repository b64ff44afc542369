/* The CPU's side of sdk/lists. */
#ifndef PLUGINS_CPU_ARRAY_LIST_H
#define PLUGINS_CPU_ARRAY_LIST_H

#include "sdk/lists/runs.h"

/* For every op of the family: they share their outputs or size them at run time. */
#define LIST_OP(infer_function, run_function)                                                      \
  .op.infer = (infer_function), .kernel.flags = TFP_KERNEL_SETS_OUTPUTS,                           \
  .kernel.run = (run_function)

#define ELEMENT_DTYPE "element_dtype: type"
#define SHAPE_TYPE "shape_type: {int32, int64}"

/* ZerosLike, for variants. */
tfp_code lists_zeros_like(tfp_call *call);
/* AddN, for variants. An unset item counts as zeros. */
tfp_code lists_add(tfp_call *call);

#endif
