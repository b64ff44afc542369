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
  ROLE_SNAPSHOT, /* the same, but it reads a reference variable there and then */
  ROLE_CALL,
  ROLE_GRADIENT, /* a call of the gradient of a function */
  ROLE_IF,
  ROLE_CASE,
  ROLE_WHILE,
  ROLE_SWITCH,
  ROLE_MERGE,
  ROLE_ENTER,
  ROLE_EXIT,
  ROLE_NEXT_ITERATION,
  ROLE_LOOP_TEST,
  ROLE_TRIGGER,
  ROLE_LIVENESS,
  ROLE_VARIABLE,
  ROLE_REFERENCE, /* it declares a reference variable */
  ROLE_TEMPORARY, /* one that is new in each run */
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

/* On an assignment to a reference variable: the shape that its first value must fit. */
#define DECLARED_SHAPE_ATTR "_declared_shape"

/* For the files that hold the tables. An op that only the compiler can run has no kernel. */
struct builtin {
  tfp_op op;
  tfp_kernel kernel;
};
struct builtin_table {
  const struct builtin *rows;
  size_t count;
};
extern const struct builtin_table builtin_dataflow, builtin_flow, builtin_values, builtin_variables;
extern const char role_tags[ROLE_COUNT];

#define READS (TFP_OP_STATEFUL | TFP_OP_READS_ONLY)

#define BUILTIN_OP(op_name, role, op_inputs, op_outputs, op_attrs)                                 \
  .op.struct_size = TFP_OP_SIZE, .op.name = (op_name), .op.data = &role_tags[role],                \
  .op.inputs = (op_inputs), .op.outputs = (op_outputs), .op.attrs = (op_attrs),                    \
  .kernel.struct_size = TFP_KERNEL_SIZE, .kernel.op = (op_name),                                   \
  .kernel.device_type = HOST_DEVICE_TYPE

#endif
