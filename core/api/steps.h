/* A plan's steps as tfplug_steps.h shows them. */
#ifndef CORE_API_STEPS_H
#define CORE_API_STEPS_H

#include "base/text.h"
#include "exec/program.h"

#include <tfplug_steps.h>

/* These two return NULL if memory ran out. The results last as long as the arena. */

/* One that has only a kind and a name. */
tfp_step *api_step_new(tfp_step_kind kind, const char *name, struct arena *arena);
/* All but its place in a list. It frees `outputs`, which api_step_add_output has written. */
tfp_step *api_step_describe(const struct step *step, const struct device_set *devices,
                            struct text *outputs, struct arena *arena);

void api_step_add_output(struct text *outputs, const tfp_tensor *output);

#endif
