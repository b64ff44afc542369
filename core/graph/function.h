/* Functions, decoded when they are first called. Safe from any thread. */
#ifndef CORE_GRAPH_FUNCTION_H
#define CORE_GRAPH_FUNCTION_H

#include "graph/graph.h"

/* What has been worked out about a body and all that it calls. Zero is not known. */
struct body_notes {
  _Atomic int32_t inlined_size;
  _Atomic bool has_no_effect;
};

/* A function for particular attribute values. Immutable; it lasts as long as its library. */
struct function_body {
  const char *name;
  /* Inputs before their users, back edges aside, with `id` the index here. The first `arg_count`
   * have the op "_Arg", no definition and one output, and stand for the flattened arguments. */
  struct node *const *nodes;
  int32_t node_count;
  int32_t arg_count;
  const struct port *results;
  int32_t result_count;
  /* Nodes that run in every call, whether or not a result needs them: those that the function
   * names, and all that have an effect. In the order of `nodes`. */
  struct node *const *control_results;
  int32_t control_result_count;
  struct body_notes *notes;
};

/* NULL if the library has none of that name. */
struct function *library_find(struct library *library, const char *name);

/* Lasts as long as the library. INVALID_ARGUMENT if it is malformed. */
tfp_code function_signature(struct function *function, const struct op_def **signature,
                            tfp_status *status);

/* `attrs` supplies the function's own attributes, and may be NULL. If ops are missing, the status
 * lists all of them, those of the functions that this one uses too. */
tfp_code function_instantiate(struct function *function, const tfp_attrs *attrs,
                              const struct function_body **body, tfp_status *status);

#endif
