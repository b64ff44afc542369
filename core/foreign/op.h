/* An op that was defined with tensorflow/c/ops.h. */
#ifndef CORE_FOREIGN_OP_H
#define CORE_FOREIGN_OP_H

#include "base/text.h"
#include "op/definition.h"

#include <tensorflow/c/ops.h>

/* A TF_ShapeInferenceContext is the tfp_call of `infer`. */
struct TF_OpDefinitionBuilder {
  tfp_op table;
  struct text name;
  struct text inputs;
  struct text outputs;
  struct text attrs;
  void (*infer)(TF_ShapeInferenceContext *context, TF_Status *status);
  /* Only for its OpDef. */
  bool is_aggregate;
  bool allows_uninitialized_input;
  int deprecated_since;
  struct text deprecation;
};

/* Takes the op, whatever the outcome. */
tfp_code foreign_op_register(TF_OpDefinitionBuilder *op, tfp_status *status);
void foreign_op_destroy(TF_OpDefinitionBuilder *op);

/* Like op_def_encode, with what only such an op can say of itself. It takes any definition. */
void foreign_op_encode(const struct op_def *def, struct text *out);

#endif
