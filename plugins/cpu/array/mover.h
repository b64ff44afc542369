/* Ops whose outputs are boxes cut from their inputs.
 *
 * Such an op is one function, which checks its arguments, states each output's shape and, if
 * mover_wants_regions, the regions that make it up. That function serves as the shape function,
 * which also carries the elements of small integer tensors along, and as the plan, which aliases
 * an output that is one contiguous region. A run only replays the prepared copies. */
#ifndef PLUGINS_CPU_ARRAY_MOVER_H
#define PLUGINS_CPU_ARRAY_MOVER_H

#include "cpu/array/copy.h"
#include "sdk/arguments.h"

struct mover {
  tfp_call *call;
  const tfp_tensor *const *inputs;
  tfp_dtype dtype; /* of the elements that regions move */

  /* The rest is private. */
  bool planning;
  bool may_alias;
  bool exact;
  bool has_elements;
  struct move **last_move;
  int64_t (*ints)[SHAPE_ARITHMETIC_LIMIT]; /* of each output, in a shape function */
};

/* The element type is the attribute T, or else dtype. */
struct mover_op {
  tfp_code (*describe)(struct mover *mover);
};

#define MOVER_OP(function)                                                                         \
  .op.infer = mover_infer, .op.data = &(const struct mover_op){function},                          \
  .kernel.plan = mover_plan, .kernel.run = mover_run, .kernel.data = &(const struct mover_op) {    \
    function                                                                                       \
  }

tfp_code mover_infer(tfp_call *call);
tfp_code mover_plan(tfp_call *call);
/* The same with no aliases, for a run that goes on to change its output. */
tfp_code mover_plan_copy(tfp_call *call);
tfp_code mover_run(tfp_call *call);

/* read_ints and read_int, for the arguments that regions depend on. */
tfp_code mover_ints(struct mover *mover, int32_t input, struct ints *ints);
tfp_code mover_int(struct mover *mover, int32_t input, const char *what, int64_t *value);

tfp_code mover_shape(struct mover *mover, int32_t output, tfp_shape shape);

/* After mover_shape. If true, every shape and argument is known and some output has elements. */
static inline bool mover_wants_regions(const struct mover *mover) {
  return mover->exact && mover->has_elements;
}

/* Regions are copied in the order given, and may be empty. The source is an input, a static
 * element, or what earlier regions wrote to the same output. */
tfp_code move_from_input(struct mover *mover, int32_t output, int32_t input, struct region *region);
tfp_code move_from_constant(struct mover *mover, const void *element, struct region *region);
tfp_code move_within_output(struct mover *mover, struct region *region);

/* States that output 0 is input 0 in another shape. */
tfp_code mover_reshape(struct mover *mover, tfp_shape shape);
/* States that output 0 has this shape, and reads input 0 from element `first` with these strides
 * if regions are wanted. */
tfp_code mover_view(struct mover *mover, tfp_shape shape, int64_t first, const int64_t *strides);

#endif
