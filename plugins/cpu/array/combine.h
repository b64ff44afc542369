/* Folds runs of elements into others, in their own type, with any elementwise function. */
#ifndef PLUGINS_CPU_ARRAY_COMBINE_H
#define PLUGINS_CPU_ARRAY_COMBINE_H

#include "cpu/math/elementwise.h"

struct combiner {
  tfp_dtype dtype;
  int64_t size;
  element_loop loop; /* NULL replaces the elements */
  element_loop widen;
  element_loop narrow;
};

/* A NULL function replaces, and takes any type. Others need a number or bool. */
struct combiner combiner_for(const struct function *function, tfp_dtype dtype);

/* to[i] = function(to[i], from[i]). Only strings and integer division can fail. */
tfp_code combine(const struct combiner *combiner, void *to, const void *from, int64_t count,
                 tfp_status *status);

#endif
