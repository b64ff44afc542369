/* Runs a case, and its derivatives, on the tape or in a graph. */
#ifndef TESTS_GRADIENTS_EVALUATE_H
#define TESTS_GRADIENTS_EVALUATE_H

#include "gradients/case.h"

enum way {
  ON_TAPE,
  WITH_EXACT_SHAPES,
  WITH_ANY_BATCH,
  WITH_ANY_SIZES,
  WITH_NOTHING_KNOWN, /* neither ranks nor the values of integers */
  WAY_COUNT
};

struct tensors {
  TF_Tensor *at[MOST_VALUES];
  int count;
};

/* Order 0 takes the case's sources, and gives its outputs. Each higher order takes the arguments of
 * the one below and then a weight for each of its results, and gives the gradients of those
 * arguments. The results of any order end with its arguments, so that each has a gradient. */
struct tensors evaluate(const struct gradient_case *parsed, enum way way, int order,
                        const struct tensors *arguments);

void append(struct tensors *tensors, TF_Tensor *tensor);

#endif
