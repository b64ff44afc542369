/* Moving terms between shapes. None of these adds an op that is known to change nothing. */
#ifndef PLUGINS_GRADIENTS_SHAPES_H
#define PLUGINS_GRADIENTS_SHAPES_H

#include "gradients/tuples.h"

term reshape(const struct site *at, term value, struct tuple dims);
term broadcast(const struct site *at, term value, struct tuple dims);
term transpose(const struct site *at, term value, struct tuple order);
term expand_dims(const struct site *at, term value, int64_t axis);
term filled(const struct site *at, tfp_dtype dtype, struct tuple dims, double value);
term filled_like(const struct site *at, term like, double value);
/* A tensor of 0, 1, 2, ... */
term counting(const struct site *at, struct tuple dims);

term sum_over(const struct site *at, term value, struct tuple axes, bool keeps_dims);
/* Undoes a broadcast from `dims`. */
term sum_to(const struct site *at, term value, struct tuple dims);
/* The same for the current input of an op that broadcasts all its inputs against each other. */
term unbroadcast(const struct site *at, term value);

#endif
