/* A plan is a compiled computation: a program, and the variables that it took for constants. */
#ifndef CORE_EXEC_PLAN_H
#define CORE_EXEC_PLAN_H

#include "exec/program.h"
#include "graph/function.h"

/* What a run gives, wants back, and wants done. */
struct subgraph {
  const struct port *feeds;
  int32_t feed_count;
  const struct port *fetches;
  int32_t fetch_count;
  struct node *const *targets;
  int32_t target_count;
  /* Nodes that a control edge need not wait for, since they have run. */
  struct node *const *finished;
  int32_t finished_count;
};

struct plan_options {
  struct library *library;
  const struct device_set *devices;
  const char *device; /* for the nodes that name none; "" for no wish */
  /* If not NULL, the variables among those are this device's: the parts of a batch share them. */
  const char *variable_device;
  bool soft_placement;
  const struct environment *environment;
  /* Whether to freeze variables and to fuse, which pays only if the plan runs again. */
  bool optimise;
};

struct guard {
  tfp_object *object; /* one reference, which keeps `variable` alive */
  struct variable *variable;
  uint64_t generation;
  bool of_shape; /* the plan relies on that alone, and not on the elements */
};

/* Counted, and safe from any thread. The nodes and functions that it came from must outlive it. */
struct plan {
  atomic_int references;
  struct program *program;
  ARRAY_OF(struct guard) guards;
  atomic_uint_least64_t checked_epoch;
  /* The attributes of the nodes that fusion made. */
  struct arena arena;
  ARRAY_OF(tfp_attrs *) attrs;
  /* What plugins' passes made of the computation, or NULL. */
  struct graph *rewritten;
  /* The program's own string constants that a loaded model's nodes take. They count as fed. */
  ARRAY_OF(const struct tensor *) given_strings;
};

/* `args` has a fact for each feed or argument, which every run must agree with. One that has a
 * value is compiled in as a constant. */
tfp_code plan_subgraph(const struct subgraph *subgraph, const struct fact *args,
                       const struct plan_options *options, struct plan **plan, tfp_status *status);
tfp_code plan_function(const struct function_body *body, const struct fact *args,
                       const struct plan_options *options, struct plan **plan, tfp_status *status);

/* As program_run. */
tfp_code plan_run(const struct plan *plan, const struct environment *environment,
                  struct tensor *const *args, const bool *donated, struct tensor *const *results,
                  tfp_status *status);

struct plan *plan_ref(struct plan *plan);
/* Accepts NULL. */
void plan_unref(struct plan *plan);

/* Whether a variable that it took for a constant has been written since, or one whose shape it
 * relies on has another. */
bool plan_is_stale(struct plan *plan);

/* An empty set that lasts as long as the plan. */
tfp_code plan_new_attrs(struct plan *plan, tfp_attrs **attrs, tfp_status *status);

#endif
