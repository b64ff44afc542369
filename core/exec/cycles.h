/* Finds the loops that a TensorFlow 1 graph draws with Enter, Merge, Switch, NextIteration and
 * Exit, and orders a scope's tasks so that each loop is one of them. */
#ifndef CORE_EXEC_CYCLES_H
#define CORE_EXEC_CYCLES_H

#include "exec/scope.h"

/* What TensorFlow calls a frame. An Enter runs outside it and an Exit inside. */
struct cycle {
  struct task task; /* stands for all of it in the cycle around it */
  const char *name;
  struct map inner; /* name -> struct cycle */
  task_list order;  /* each after its prerequisites */
  task_list enters;
  task_list merges; /* those that carry a value from one iteration to the next */
  task_list exits;
  struct task *test; /* the LoopCond */
  bool has_effects;
};

/* Leaves in the scope's order only the tasks outside all cycles. INVALID_ARGUMENT for a graph that
 * TensorFlow would not run, and UNIMPLEMENTED for a cycle that is no while loop. */
tfp_code find_cycles(struct scope *scope, const struct subgraph *wanted, tfp_status *status);
void cycle_free(struct cycle *cycle);

/* The tasks of the same cycle that must come first. Any of them may be NULL. */
int32_t prerequisite_count(const struct task *task);
struct task *prerequisite_at(const struct scope *scope, const struct task *task, int32_t index);

/* Of one of `merges`: the input that starts it, and the one that feeds it back. */
struct port carried_input(const struct node *merge, enum role source);

bool task_has_effects(const struct task *task);

#endif
