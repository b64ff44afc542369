/* Ops whose outputs are boxes cut from their inputs.
 *
 * Such an op is one function, which checks its arguments, states each output's shape and, if
 * mover_wants_regions, the regions that make it up. That function serves as the shape function,
 * and as the plan on every device. */
#ifndef PLUGINS_SDK_MOVERS_MOVER_H
#define PLUGINS_SDK_MOVERS_MOVER_H

#include "sdk/arguments.h"
#include "sdk/movers/region.h"

enum { FROM_CONSTANT = -1, FROM_OUTPUT = -2 };

struct move_ends {
  int32_t output;
  int32_t source; /* an input, or one of the above */
  const void *constant;
};

struct mover {
  tfp_call *call;
  const tfp_tensor *const *inputs;
  tfp_dtype dtype; /* of the elements that regions move */

  /* The rest is for whoever calls the op's function. `take` gets each region that is not empty,
   * and may use it up. */
  tfp_code (*take)(struct mover *mover, struct move_ends ends, struct region *region);
  void *context;
  bool planning;
  bool exact;
  bool has_elements;
};

/* The element type is the attribute T, or else dtype. */
struct mover_op {
  tfp_code (*describe)(struct mover *mover);
};

tfp_dtype mover_element_type(const tfp_call *call);
/* In the `plan` of a kernel whose data is a mover_op. */
tfp_code mover_list_regions(tfp_call *call,
                            tfp_code (*take)(struct mover *, struct move_ends, struct region *),
                            void *context);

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
