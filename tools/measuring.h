/* What bench and profile share. */
#ifndef TOOLS_MEASURING_H
#define TOOLS_MEASURING_H

#include "call.h"

/* Unless more are asked for. */
enum { MOST_RUNS = 100000 };

double now_ms(void);
/* `wanted` is that of --runs, or 0. */
bool wants_another_run(int wanted, int done, double start_ms);

/* Makes up the inputs that were not given, and prints a line for each input. */
bool complete_inputs(struct call *call, TF_Status *status);

#endif
