/* Which ops a serialized graph uses. None of them needs to exist. */
#ifndef CORE_GRAPH_USAGE_H
#define CORE_GRAPH_USAGE_H

#include "graph/function.h"

struct op_count {
  const char *op;
  /* Nodes. Those of a function count once, however often it is called. */
  size_t count;
};

/* Zero is empty. */
struct op_usage {
  ARRAY_OF(struct op_count) ops; /* sorted by name; calls by a function's name are left out */
  struct arena arena;
};

/* The ops of the nodes that `roots` depend on, and of the functions that those reach. A root is
 * "node" or "node:index"; NULL means every node. INVALID_ARGUMENT for malformed bytes or a root
 * that the graph lacks. Free `usage` after a failure too. */
tfp_code op_usage_list(tfp_bytes graph_def, const char *const *roots, size_t root_count,
                       struct op_usage *usage, tfp_status *status);
/* What an import into a graph with this library needs: the ops of every node, and of the functions
 * that `roots` reach. */
tfp_code op_usage_of_import(tfp_bytes graph_def, struct library *library, const char *const *roots,
                            size_t root_count, struct op_usage *usage, tfp_status *status);
/* The ops of a function and of those that it reaches. */
tfp_code op_usage_of_function(struct function *function, struct op_usage *usage,
                              tfp_status *status);
void op_usage_free(struct op_usage *usage);

#endif
