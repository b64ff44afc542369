/* The inliner's record of one graph, or of one call of a function: the values that its nodes have
 * become. */
#ifndef CORE_EXEC_SCOPE_H
#define CORE_EXEC_SCOPE_H

#include "exec/ir.h"

/* What a port has become. */
struct binding {
  tfp_value *value;
  /* When the port has a value at all. NULL for always. */
  struct condition *condition;
  /* If not NULL, `value` is the handle of the reference variable that this node declares, and the
   * port stands for what that holds. */
  const struct node *variable;
};

/* A node or, in the schedule of the loop around it, a whole loop. */
struct task {
  const struct node *node; /* NULL if it is not needed */
  struct cycle *cycle;     /* in place of `node` */
  struct binding *outputs; /* from when it is fed or inlined */
  struct condition *condition;
  int32_t end; /* while precedence is recorded: the event at which it ends */
  /* Only in a scope with cycles: the one that it runs in, and the one that its outputs go to. */
  struct cycle *place;
  struct cycle *destination;
  int32_t next_prerequisite;
  enum { TASK_UNSEEN, TASK_OPEN, TASK_SCHEDULED } state;
  bool has_run; /* in an earlier step of a partial run */
  bool wanted;
  bool in_test;
};

typedef ARRAY_OF(struct task *) task_list;

/* What all scopes of a compilation share. */
struct inlining {
  int64_t node_count;
  bool has_looked_ahead;
  struct map conditions;
};

struct scope {
  struct inlining *inlining;
  tfp_graph *graph;   /* where nodes go */
  const char *device; /* for the nodes that name none */
  int32_t depth;
  /* When the scope runs, and when its latest node does. */
  struct condition *base;
  struct condition *condition;
  /* While precedence is recorded: the events at which the scope and its latest node start. */
  int32_t start;
  int32_t node_start;
  bool is_confined; /* a loaded model's node calls it */

  struct task *tasks; /* by node id */
  task_list order;
  ARRAY_OF(struct cycle *) cycles;
};

/* The scope arrives with the fields above `tasks`. Close it even if this fails. */
tfp_code scope_open(struct scope *scope, size_t id_limit, tfp_status *status);
void scope_close(struct scope *scope);
/* Fills `order` with all that the ports and nodes depend on, by id. It stops at bound ports. */
tfp_code scope_prune(struct scope *scope, const struct subgraph *wanted, tfp_status *status);
/* Fails once the compilation has too many nodes. */
tfp_code scope_count_nodes(const struct scope *scope, size_t count, tfp_status *status);

static inline struct task *task_of(const struct scope *scope, const struct node *node) {
  return &scope->tasks[node->id];
}

static inline enum role node_role(const struct node *node) {
  return node->callee != NULL ? ROLE_CALL : role_of(node->def);
}

static inline const char *device_of(const struct scope *scope, const struct node *node) {
  return node->device[0] == '\0' ? scope->device : node->device;
}

/* Its `value` is NULL if the port is not bound. */
struct binding binding_at(const struct scope *scope, struct port port);
/* A port keeps the first value that it gets, so a feed outranks what its node computes. */
tfp_code scope_bind(struct scope *scope, const struct node *node, int32_t index,
                    struct binding binding, tfp_status *status);

/* Adds the node, with the scope's present condition. */
tfp_code scope_add(struct scope *scope, const struct op_use *use, const char *device,
                   tfp_value *const *inputs, const tfp_dtype *output_types, tfp_node **added,
                   tfp_status *status);

#endif
