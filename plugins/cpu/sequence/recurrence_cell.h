/* Translates the values of a loop's body into the terms of a recurrence. */
#ifndef PLUGINS_CPU_SEQUENCE_RECURRENCE_CELL_H
#define PLUGINS_CPU_SEQUENCE_RECURRENCE_CELL_H

#include "cpu/sequence/recurrence.h"

enum { MOST_VARIABLES = 64, NO_TERM = -1 };

struct value_list {
  tfp_value *items[MOST_TERMS];
  int32_t count;
};

struct cell {
  /* The caller sets these. */
  tfp_graph *graph;
  const tfp_node *loop;
  tfp_graph *body;
  uint64_t counters; /* a bit for each variable that counts the steps from 0 */

  struct value_list inputs[INPUT_LISTS];
  int32_t term_count;
  struct term terms[MOST_TERMS];
  float parameters[MOST_TERMS];
  /* What each term stands for, and a bit for each variable that it depends on. */
  const tfp_value *values[MOST_TERMS];
  uint64_t sources[MOST_TERMS];
  int32_t depth;
};

/* Which of the loop's variables the value is in this region, or -1. */
int32_t cell_variable(const struct cell *cell, const tfp_graph *region, const tfp_value *value);
bool cell_counts(const struct cell *cell, const tfp_graph *region, const tfp_value *value);
/* The term for a value of the body, which is added if it is new. NO_TERM if there can be none. */
int32_t cell_term(struct cell *cell, tfp_value *value);

#endif
