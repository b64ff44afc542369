/* Answers for tfp_op.row_inputs. The host's own checks rule out much: an op that moves, pads or
 * reduces the first axis changes the shapes in other ways than a slice does. */
#ifndef PLUGINS_SDK_BATCHES_H
#define PLUGINS_SDK_BATCHES_H

#include "sdk/sdk.h"

#define INPUT_BIT(index) (UINT64_C(1) << (index))

uint64_t rows_of_first_input(tfp_call *call);
/* The same, for an op that works along the last axis. */
uint64_t rows_of_lines(tfp_call *call);
/* The inputs with the rank and the first dimension of output 0: for ops that broadcast, join or
 * divide, and never reorder rows. */
uint64_t rows_that_match(tfp_call *call);

#endif
