/* Runs a program on operands that broadcast.
 *
 * The steps whose results have one shape make a pass, so a part of the expression that is smaller
 * than the whole is computed once. A pass goes block by block, and keeps what lies between its
 * steps in a few block-sized slots that stay in the cache. An operand that repeats within a block
 * is written out into a slot, and again only when the next block needs other elements. */
#ifndef PLUGINS_CPU_MATH_SCHEDULE_H
#define PLUGINS_CPU_MATH_SCHEDULE_H

#include "program.h"

struct schedule;

/* For `plan`. The shapes, one for each input, are known to broadcast. */
tfp_code schedule_plan(tfp_call *call, const struct program *program, const tfp_shape *shapes,
                       struct schedule **made);

int64_t schedule_scratch_size(const struct schedule *schedule);

/* `output` may be an input of its type and size. */
tfp_code schedule_run(tfp_call *call, const struct schedule *schedule, const void *const *inputs,
                      void *output, void *scratch);

#endif
