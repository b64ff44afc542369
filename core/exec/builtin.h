/* The ops that give a graph its structure. The core registers them like a plugin's. */
#ifndef CORE_EXEC_BUILTIN_H
#define CORE_EXEC_BUILTIN_H

#include "op/call.h"

#include <tf_plugin/plugin.h>

extern const tfp_plugin builtin_plugin;

/* What the compiler makes of an op. */
enum role {
  ROLE_KERNEL, /* nothing special, as with all of the plugins' ops */
  ROLE_CONSTANT,
  ROLE_PLACEHOLDER,
  ROLE_IDENTITY, /* its outputs, if any, are its inputs */
  ROLE_CALL,
  ROLE_IF,
  ROLE_CASE,
  ROLE_WHILE,
  ROLE_VARIABLE,
  ROLE_READ,
  ROLE_ASSIGN,
  ROLE_RESOURCE, /* any other use of a variable */
  ROLE_COUNT
};
enum role role_of(const struct op_def *def);

/* The handle of a node with ROLE_VARIABLE. An anonymous one is a new variable every time. */
bool variable_is_anonymous(const tfp_attrs *attrs);
tfp_code variable_handle(const struct op_use *use, const tfp_device *device,
                         struct resources *resources, struct tensor *handle, tfp_status *status);

/* For the files that hold the tables. An op that only the compiler can run has no kernel. */
struct builtin {
  tfp_op op;
  tfp_kernel kernel;
};
struct builtin_table {
  const struct builtin *rows;
  size_t count;
};
extern const struct builtin_table builtin_flow, builtin_values, builtin_variables;
extern const char role_tags[ROLE_COUNT];

#define BUILTIN_OP(op_name, role, op_inputs, op_outputs, op_attrs)                                 \
  .op.struct_size = TFP_OP_SIZE, .op.name = (op_name), .op.data = &role_tags[role],                \
  .op.inputs = (op_inputs), .op.outputs = (op_outputs), .op.attrs = (op_attrs),                    \
  .kernel.struct_size = TFP_KERNEL_SIZE, .kernel.op = (op_name),                                   \
  .kernel.device_type = HOST_DEVICE_TYPE

#endif
