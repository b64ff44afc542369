/* Adds formulas and reductions over strided tensors to a recipe. Empty results add nothing. */
#ifndef PLUGINS_SDK_ACCELERATOR_MAPS_H
#define PLUGINS_SDK_ACCELERATOR_MAPS_H

#include "sdk/accelerator/recipe.h"

/* Only axes longer than 1 are stored, so no tensor has more. */
enum { MOST_AXES = 64 };

/* Strides are in elements: the result's, then the operands'. */
struct axis {
  int64_t size;
  int64_t strides[MAP_TENSORS];
};

/* The positions that some tensors are visited at. Start from `(struct axes){.count = 1}`. */
struct axes {
  int64_t count;
  int32_t rank;
  struct axis at[MOST_AXES];
};

/* Adds an axis inside those so far, and joins it to the last if it can. */
void axes_add(struct axes *axes, struct axis axis);

/* `tensors` has the result, then the formula's operands. An operand may be the result itself. */
tfp_code add_map(struct recipe *recipe, enum formula formula, float alpha, const struct axes *axes,
                 const struct address *tensors);
/* The same for dense operands that broadcast to the dense result. */
tfp_code add_broadcast(struct recipe *recipe, enum formula formula, float alpha,
                       const struct dense *tensors);
tfp_code add_fill(struct recipe *recipe, struct address result, int64_t count, float value);
/* Floats, from [batch, rows, columns] to [batch, columns, rows]. */
tfp_code add_transposition(struct recipe *recipe, struct address result, struct address source,
                           int64_t batch, int64_t rows, int64_t columns);

/* The result is dense over `kept`. The first stride of each axis is the source's. */
tfp_code add_reduction(tfp_call *call, struct recipe *recipe, enum reducer reducer,
                       const struct axes *kept, const struct axes *reduced, struct address result,
                       struct address source);
/* The same over the flagged axes of a dense source. */
tfp_code add_dense_reduction(tfp_call *call, struct recipe *recipe, enum reducer reducer,
                             const bool *folded, struct address result, struct dense source);

#endif
