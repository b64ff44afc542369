/* Op definitions in parsed form, and what they make of a node's attributes. */
#ifndef CORE_OP_DEFINITION_H
#define CORE_OP_DEFINITION_H

#include "op/attrs.h"

#include <tf_plugin/kernel.h>

/* The most inputs, or outputs, that one node may have. */
enum { MAX_NODE_PORTS = 1 << 20 };

/* One of `dtype`, `type_attr` and `type_list_attr` is set. */
struct arg_def {
  const char *name;
  tfp_dtype dtype;
  const char *type_attr;
  const char *type_list_attr;
  const char *number_attr;
  bool is_ref;
};

static inline bool arg_is_list(const struct arg_def *arg) {
  return arg->number_attr != NULL || arg->type_list_attr != NULL;
}

struct attr_def {
  const char *name;
  tfp_attr_kind kind;
  bool is_list;
  bool has_minimum;
  int64_t minimum;
  const struct attr *default_value; /* or NULL */
  const struct attr *allowed;       /* a list of types or strings, or NULL */
};

/* A function's signature is one of these too, with `op` NULL. */
struct op_def {
  const char *name;
  const tfp_op *op;
  uint32_t flags;
  int32_t input_count;
  int32_t output_count;
  int32_t attr_count;
  const struct arg_def *inputs;
  const struct arg_def *outputs;
  const struct attr_def *attrs;
};

/* Parses the definition at first use; it lasts as long as the process. Safe from any thread. Fails
 * like registry_op, or with INVALID_ARGUMENT for a malformed definition. */
tfp_code op_def_find(const char *name, const struct op_def **def, tfp_status *status);

const struct attr_def *op_def_attr(const struct op_def *def, const char *name);

/* INVALID_ARGUMENT unless each argument's attributes are declared with the right kinds, and each
 * default is allowed. */
tfp_code op_def_check(const struct op_def *def, tfp_status *status);

/* Sets the type and count attributes that `attrs` lacks and that one input argument, given as
 * `count` tensors of these types, determines. */
tfp_code attrs_infer_from_arg(tfp_attrs *attrs, const struct arg_def *arg, const tfp_dtype *types,
                              int32_t count, tfp_status *status);

/* Adds the defaults, then checks that each declared attribute is present and allowed. Undeclared
 * ones stay. INVALID_ARGUMENT. */
tfp_code attrs_settle(tfp_attrs *attrs, const struct op_def *def, tfp_status *status);

/* The same, but an attribute that decides no argument's type or length may be a placeholder. */
tfp_code attrs_settle_generic(tfp_attrs *attrs, const struct op_def *def, bool *is_generic,
                              tfp_status *status);

/* The rest need settled attributes. */

/* How many tensors the argument stands for, and the type of each. */
int32_t arg_length(const struct arg_def *arg, const tfp_attrs *attrs);
tfp_dtype arg_dtype(const struct arg_def *arg, const tfp_attrs *attrs, int32_t index);

/* The flattened types of a node's inputs or outputs. */
struct port_types {
  int32_t count;
  const tfp_dtype *types;
};
tfp_code port_types_of(const struct arg_def *args, int32_t arg_count, const tfp_attrs *attrs,
                       struct arena *arena, struct port_types *ports, tfp_status *status);

#endif
