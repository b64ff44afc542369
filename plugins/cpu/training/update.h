/* _UpdateVariables: elementwise arithmetic that changes several float32 variables of one shape in
 * one pass, as an optimiser does that is written with plain ops and assignments.
 *
 * Its values are numbered: the variables, the operands, and then the `steps`, which name ops. An
 * operand has the variables' `shape`, or one element. For each step, `arguments` has two
 * values, and `targets` the variable that it overwrites, or NO_TARGET. */
#ifndef PLUGINS_CPU_TRAINING_UPDATE_H
#define PLUGINS_CPU_TRAINING_UPDATE_H

#include "cpu/cpu.h"

#define UPDATE_OP "_UpdateVariables"

enum {
  NO_TARGET = -1,
  STEP_ARGUMENTS = 2,
  UPDATE_MOST_VARIABLES = 5,
  UPDATE_MOST_OPERANDS = 32,
  UPDATE_MOST_STEPS = 40,
  UPDATE_MOST_VALUES = UPDATE_MOST_VARIABLES + UPDATE_MOST_OPERANDS + UPDATE_MOST_STEPS
};

bool update_has_step(const char *op);

#endif
