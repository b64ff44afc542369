/* The backward pass, over a tape's ops or a graph's nodes. */
#ifndef CORE_AUTODIFF_BACKWARD_H
#define CORE_AUTODIFF_BACKWARD_H

#include "autodiff/builder.h"

/* By which a node asks for a gradient that its author wrote in Python. */
#define CUSTOM_GRADIENT_ATTR "_gradient_op_type"

/* Whether a copy of a node needs the attribute. Such notes as `_output_shapes` do not hold for it,
 * and would make an eager form of each node. */
bool attr_goes_with_copies(const char *name);

/* Where the gradient of one forward value adds up. */
struct cell {
  struct target target; /* where the value is */
  bool is_source;
  bool is_active; /* it is a source, or was computed from one */
  tfp_term *dense;
  ARRAY_OF(tfp_term *) rows;
};

/* One forward op. */
struct op_record {
  const char *op;
  const char *name; /* the node's, or NULL */
  const tfp_attrs *attrs;
  const tfp_gradient *gradient; /* NULL if no plugin has one */
  struct target target;
  int32_t input_count;
  int32_t output_count;
  /* Both have the inputs, then the outputs. A value that no gradient flows to has no cell. */
  struct cell **cells;
  tfp_term **terms;
};

/* The table for an op, or NULL. */
const tfp_gradient *gradient_of_op(const char *op, const tfp_attrs *attrs);

static inline bool gradient_stops(const tfp_gradient *gradient) {
  return gradient != NULL && (gradient->flags & TFP_GRADIENT_NONE) != 0;
}

void record_drop_terms(struct op_record *record);

/* Adds a client's gradient for `value`, or ones if that is NULL. */
void cell_seed(struct builder *builder, struct cell *cell, tfp_term *value, tfp_term *gradient);
/* The gradient so far, borrowed from the builder. NULL if there is none. */
tfp_term *cell_gradient(struct builder *builder, struct cell *cell);
/* Makes it as it was before a pass. */
void cell_reset(struct cell *cell);

/* Takes the gradients from the seeded cells to the sources, which must be active. The records are
 * in the order in which the ops ran. With `consumes`, each drops its terms when it is done. */
void backward_run(struct builder *builder, struct op_record *const *records, size_t count,
                  bool consumes);

#endif
