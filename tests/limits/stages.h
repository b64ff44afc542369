/* Takes a large graph through all that can be done with one. A failure or a wrong result ends the
 * process. */
#ifndef TESTS_LIMITS_STAGES_H
#define TESTS_LIMITS_STAGES_H

#include "limits/shapes.h"

/* Called as each stage ends. */
typedef void (*stage_listener)(const char *stage);

/* Building, export, import, a run, loading as a SavedModel, making and calling a function,
 * gradients, and deletion. */
void take_through_stages(const struct shape *shape, int size, stage_listener done);
/* Saves a checkpoint of size / 4 variables, and loads and runs a SavedModel that restores them. */
void restore_many_variables(int size, stage_listener done);
/* Records and differentiates that many eager ops: a chain in which one value is used all along. */
void record_many_ops(int size, stage_listener done);

#endif
