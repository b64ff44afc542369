/* Makes constants of the variables that a plan reads and does not write. */
#ifndef CORE_EXEC_FREEZE_H
#define CORE_EXEC_FREEZE_H

#include "exec/ir.h"

/* Adds a guard to the plan for each, and for each other variable whose shape it relies on. */
tfp_code freeze_variables(struct compilation *compilation, tfp_status *status);

#endif
