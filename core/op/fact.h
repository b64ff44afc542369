/* What is known of a value before it exists. */
#ifndef CORE_OP_FACT_H
#define CORE_OP_FACT_H

#include "op/definition.h"
#include "tensor/tensor.h"

/* Zero is empty; fact_clear ends one. It does not move, since its tensor does not. */
struct fact {
  /* The type, a partial shape and, if `has_value`, the elements. */
  struct tensor tensor;
  bool has_value;
  /* Elements of an integer tensor, some of them TFP_UNKNOWN_INT. Or NULL. */
  int64_t *ints;
  /* The type and shape of what a resource or variant holds. Or NULL. */
  struct tensor *content;
  /* For a constant that is computed on demand: sets `has_value`, or fails. Or NULL. */
  tfp_code (*resolve)(struct fact *fact, tfp_status *status);
};

/* Only a type and a partial shape are known. */
tfp_code fact_describe(struct fact *fact, tfp_dtype dtype, tfp_shape shape, tfp_status *status);
/* The value is known. */
tfp_code fact_set_value(struct fact *fact, const struct tensor *value, tfp_status *status);
/* Of an integer tensor whose shape is known. If every element is known, so is the value. */
tfp_code fact_set_ints(struct fact *fact, const int64_t *ints, tfp_status *status);
tfp_code fact_set_content(struct fact *fact, tfp_dtype dtype, tfp_shape shape, tfp_status *status);
/* All but `resolve`. */
tfp_code fact_copy(struct fact *to, const struct fact *from, tfp_status *status);
void fact_clear(struct fact *fact);

/* An op with settled attributes, as messages name it. */
struct op_use {
  const struct op_def *def;
  const tfp_attrs *attrs;
  const char *name; /* the node's, or NULL */
  int32_t input_count;
  int32_t output_count;
  const struct node *source; /* what it was compiled from, or NULL */
  bool is_trusted;           /* the program made it, and no loaded model calls it */
};

/* Runs the op's shape function. The outputs arrive described with their types and unknown rank. */
tfp_code facts_infer(const struct op_use *use, struct fact *const *inputs,
                     struct fact *const *outputs, tfp_status *status);

/* After facts_infer: if the op is pure, its inputs are known and its outputs are small integer
 * tensors, computes them, since later shapes may depend on them. A failure only leaves them
 * unknown. */
void facts_fold_small(const struct op_use *use, struct fact *const *inputs,
                      struct fact *const *outputs);

#endif
