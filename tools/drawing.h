/* A plan in Graphviz's DOT language. */
#ifndef TOOLS_DRAWING_H
#define TOOLS_DRAWING_H

#include <tfplug_steps.h>

/* What a step does, in a word. */
const char *step_title(const tfp_step *step);

/* To standard output. */
void draw_plan(const tfp_step *const *steps);

#endif
