/* The engine of the segment reductions: folds rows into the rows of an output that ids name. */
#ifndef PLUGINS_CPU_INDEX_FOLD_H
#define PLUGINS_CPU_INDEX_FOLD_H

#include "cpu/array/numbers.h"
#include "cpu/index/picks.h"
#include "cpu/math/elementwise.h"

struct reduction {
  const struct function *function;
  /* What each segment starts as. With FROM_MEMBER an empty one is zero. */
  enum { FROM_ZERO, FROM_ONE, FROM_LOWEST, FROM_HIGHEST, FROM_MEMBER } start;
  enum divisor { UNDIVIDED, BY_COUNT, BY_ROOT_OF_COUNT } divisor;
};

struct segments {
  int64_t count;
  int64_t width;
  const int64_t *ids;  /* in range, or NO_ROW */
  const int64_t *rows; /* of the data; NULL takes one after another */
  /* For a gradient, whose divisors are how often each row of the data is used. */
  bool divides_data;
};

/* Fills the output. Narrow types are folded in their wide type. */
tfp_code fold_segments(tfp_call *call, const struct reduction *reduction,
                       const struct segments *segments, const tfp_tensor *data,
                       const tfp_tensor *output);

/* Numbers in their wide type: the same memory if they have it, unless `copies`. */
tfp_code widened(tfp_call *call, tfp_dtype dtype, void *elements, int64_t count, bool copies,
                 void **wide);
/* The number 1, at the start of the union, as an element of any numeric type. */
union wide_number one_of(tfp_dtype dtype);

#endif
