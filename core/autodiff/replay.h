/* Takes a builder through the nodes of a function, one by one, with its calls inlined. An eager
 * builder runs branches and loops too, so that a tape sees only plain ops. The calls fail and lend
 * their results as a builder's do. */
#ifndef CORE_AUTODIFF_REPLAY_H
#define CORE_AUTODIFF_REPLAY_H

#include "autodiff/builder.h"
#include "graph/function.h"

struct replay {
  struct builder *builder;
  struct library *library;
  int32_t depth;       /* of calls, branches and loops */
  struct graph *owner; /* of the library, for an eager builder. NULL for a context's. */
  bool is_confined;    /* a loaded model's node calls what is being replayed */
  int64_t due_ns;      /* when the config's timeout ends it, by CLOCK_MONOTONIC; 0 for never */
};

static inline bool replay_runs_at_once(struct replay replay) {
  return replay.builder->class->bring != NULL;
}

/* Part of a graph or of a function's body. */
struct fragment {
  const char *function; /* whose whole body it is, or NULL */
  /* By ascending id. They include those of the given ports. */
  struct node *const *nodes;
  size_t node_count;
  const struct port *given;
  tfp_term *const *given_terms;
  int32_t given_count;
  const struct port *results;
  int32_t result_count;
  struct node *const *targets;
  int32_t target_count;
};

/* Each returns the results. A given term that the builder computed may be spent. */
tfp_term **replay_fragment(struct replay replay, const struct fragment *fragment);
tfp_term **replay_body(struct replay replay, const struct function_body *body,
                       tfp_term *const *args, int32_t arg_count);
/* The same, but it spends no argument. */
tfp_term **replay_sparing(struct replay replay, const struct function_body *body,
                          tfp_term *const *args, int32_t arg_count);
/* `callee` is the function that the op is, or NULL. */
tfp_term **replay_op(struct replay replay, const struct op_use *use, struct function *callee,
                     tfp_term *const *inputs);

/* Accepts NULL for either. */
const struct function_body *replay_instantiate(struct replay replay, struct function *function,
                                               const tfp_attrs *attrs);
/* The function at `index` in an attribute, and its body. */
struct function *replay_function(struct replay replay, const tfp_attr *attr, int32_t index);
const struct function_body *replay_body_named(struct replay replay, const tfp_attr *attr,
                                              int32_t index);
/* How many branches an If or a Case has, and the body of each. */
int32_t branch_count(const struct op_use *use);
const struct function_body *replay_branch_body(struct replay replay, const struct op_use *use,
                                               int32_t index);
/* Whether a body's results are like the op's outputs. Fails the builder if not. */
bool replay_check_results(struct replay replay, const struct function_body *body,
                          const struct op_use *use);

static inline struct op_use node_use(const struct node *node) {
  return (struct op_use){node->def,          &node->attrs, node->name,      node->input_count,
                         node->output_count, node,         node->is_trusted};
}

#endif
