/* Folds any set of axes of a tensor. The order of the terms depends on the shape alone, so the
 * number of threads never changes a result. */
#ifndef PLUGINS_CPU_MATH_REDUCTION_H
#define PLUGINS_CPU_MATH_REDUCTION_H

#include "program.h"
#include "rows.h"

struct reducer {
  enum fold fold;
  bool averages;
  /* Optional functions of each term and of each result. They need a loop for every wide type. */
  const struct function *before;
  const struct function *after;
};

struct reduction;

/* For `plan`. `folded` has a flag for each axis. The input has elements. */
tfp_code reduction_plan(tfp_call *call, struct reducer reducer, tfp_dtype dtype, tfp_shape shape,
                        const bool *folded, struct reduction **made);

int64_t reduction_scratch_size(const struct reduction *reduction);

void reduction_run(tfp_call *call, const struct reduction *reduction, const void *input,
                   void *output, void *scratch);

#endif
