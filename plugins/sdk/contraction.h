/* Matrix products and Einsum as one thing: a sum of products over a set of strided axes. */
#ifndef PLUGINS_SDK_CONTRACTION_H
#define PLUGINS_SDK_CONTRACTION_H

#include "sdk/sdk.h"

/* The `data` of a product's op and kernel. */
struct contraction_form {
  /* The attributes that transpose the two operands. NULL for an op that has an `equation`. */
  const char *transposes[2];
  bool is_batched; /* and so a transpose also conjugates */
  bool broadcasts;
  /* Inputs after the operands, which a fused op may have. */
  int32_t extra_inputs;
  /* A label that is a digit counts as part of the ellipsis, wherever it stands. */
  bool digits_broadcast;
};

enum { CONTRACTION_LEFT, CONTRACTION_RIGHT, CONTRACTION_RESULT, CONTRACTION_TENSORS };

struct contraction_axis {
  int64_t size;
  /* In elements; 0 where a tensor lacks the axis or is broadcast along it. Valid for a tensor
   * whose shape is known. */
  int64_t strides[CONTRACTION_TENSORS];
  /* Whether each tensor's subscripts name it. */
  bool named[CONTRACTION_TENSORS];
  bool in_ellipsis;
};

/* Each element of the result is the sum, over the axes that it lacks, of the operands' product.
 * The named axes, and their order, depend on the attributes alone: first those of the result, in
 * its order. */
struct contraction {
  int32_t operands; /* 1 or 2 */
  bool conjugates[2];
  /* The result repeats a label, and is zero off that diagonal. */
  bool is_diagonal;
  int32_t axis_count;
  struct contraction_axis *axes;
  int32_t result_rank; /* may be unknown, like any size */
  int64_t *result_dims;
};

/* The equation of a node of this form. Borrowed from the attributes, or static. */
const char *contraction_equation(const struct contraction_form *form, const tfp_attrs *attrs);
/* Any phase. The arrays come from the call's `allocate`. */
tfp_code contraction_resolve(tfp_call *call, struct contraction *contraction);
tfp_code infer_contraction(tfp_call *call);

#endif
