/* The plugin's tables of ops. */
#ifndef PLUGINS_COLLECTIVE_OPS_H
#define PLUGINS_COLLECTIVE_OPS_H

#include "collective/hub.h"

/* An op and its kernel, whose state is a venue or starts with one. */
struct cpu_op {
  tfp_op op;
  tfp_kernel kernel;
};

#define CPU_OP(op_name, op_inputs, op_outputs, op_attrs)                                           \
  .op.struct_size = TFP_OP_SIZE, .op.name = (op_name), .op.inputs = (op_inputs),                   \
  .op.outputs = (op_outputs), .op.attrs = (op_attrs), .op.flags = TFP_OP_STATEFUL | TFP_OP_PUBLIC, \
  .kernel.struct_size = TFP_KERNEL_SIZE, .kernel.op = (op_name), .kernel.device_type = "CPU",      \
  .kernel.destroy = venue_close

enum { COLLECTIVE_OP_COUNT = 8, RENDEZVOUS_OP_COUNT = 6 };
extern const struct cpu_op collective_ops[COLLECTIVE_OP_COUNT];
extern const struct cpu_op rendezvous_ops[RENDEZVOUS_OP_COUNT];

#endif
