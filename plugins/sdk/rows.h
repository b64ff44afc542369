/* Tables of ops with a kernel for the CPU device, and the descriptor of a plugin made of those. */
#ifndef PLUGINS_SDK_ROWS_H
#define PLUGINS_SDK_ROWS_H

#include "sdk/sdk.h"

#define CPU_DEVICE_TYPE "CPU"

/* An op and its kernel, as one table row:
 *
 *   {CPU_OP("Relu", "features: T", "activations: T", "T: realnumbertype"),
 *    .op.infer = infer_like_input, .kernel.types = REAL_TYPES, .kernel.run = run_relu}, */
struct cpu_op {
  tfp_op op;
  tfp_kernel kernel;
};

#define CPU_OP(op_name, op_inputs, op_outputs, op_attrs)                                           \
  .op.struct_size = TFP_OP_SIZE, .op.name = (op_name), .op.inputs = (op_inputs),                   \
  .op.outputs = (op_outputs), .op.attrs = (op_attrs), .kernel.struct_size = TFP_KERNEL_SIZE,       \
  .kernel.op = (op_name), .kernel.device_type = CPU_DEVICE_TYPE

/* The rows of one source file. */
struct op_rows {
  const struct cpu_op *rows;
  size_t count;
};

/* A plugin that links libsdk_rows defines this list, and ends it with NULL. */
extern const struct op_rows *const plugin_rows[];

const tfp_op *rows_op_at(uint32_t index);
const tfp_kernel *rows_kernel_at(uint32_t index);

#define ROWS_PLUGIN(plugin_name, plugin_init)                                                      \
  BUNDLED_PLUGIN(plugin_name), .flags = TFP_PLUGIN_ON_BY_DEFAULT, .init = (plugin_init),           \
                               .op_at = rows_op_at, .kernel_at = rows_kernel_at,                   \
                               .option_at = no_option_at

#endif
