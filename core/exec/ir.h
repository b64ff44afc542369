/* The compiler's working form of a computation: one flat graph, with a region (a further graph)
 * for each branch and for each loop's condition and body. Fusion patterns see it through
 * tfp_graph_services. It lives only while one thread compiles one plan. */
#ifndef CORE_EXEC_IR_H
#define CORE_EXEC_IR_H

#include "base/array.h"
#include "exec/builtin.h"
#include "exec/plan.h"

#include <tf_plugin/fusion.h>

struct compilation {
  const struct plan_options *options;
  struct plan *plan; /* what outlives the compilation goes here */
  struct arena arena;
  ARRAY_OF(tfp_graph *) graphs; /* the outermost first */
  ARRAY_OF(tfp_node *) nodes;   /* all that were ever made */
  ARRAY_OF(tfp_value *) values;
  /* Kernels are being created: a constant's elements are freed when its last use goes. */
  bool draining;
  /* Graphs record their `precedence`, because a kernel waits. */
  bool records_precedence;
  uint32_t walk; /* the mark of the latest walk over the nodes */
  tfp_node *last_removed;
  uint64_t folded_growth; /* by how many bytes constants outgrow what they are computed from */
  bool without_fusion;    /* a plugin's pass asked for that */
};

/* One use of a value: an input of `user`, or a graph's result if that is NULL. */
struct edge {
  tfp_value *value;
  tfp_node *user;
  tfp_device *result_home; /* of a result: where it is wanted */
  struct edge *previous;
  struct edge *next;
};

struct tfp_value {
  struct fact fact;
  struct compilation *compilation;
  /* NULL for an argument, and for a constant that needs no computing. */
  tfp_node *producer;
  struct edge *uses;
  int32_t use_count;
  /* A constant belongs to no graph, and any graph may use it. */
  bool constant;
  /* Of a constant: the node that stated it, or NULL. */
  const struct node *source;
  /* Of a constant that has not been read yet. */
  struct tensor *stored;
  /* In a loop's body: no iteration changes it. Before lowering, only arguments are marked. */
  bool invariant;
  /* Of a region's argument that is a constant of the enclosing graph. */
  tfp_value *outer;
  /* The device whose own memory holds it, or NULL; and its copies in other places. */
  tfp_device *home;
  tfp_value *next_copy;
  bool from_device; /* for locality.c: it will be there, whatever becomes of index work */
  int32_t slot;
};

struct tfp_node {
  struct op_use use;
  enum role role;
  tfp_graph *graph;
  const char *requested_device;
  bool soft_placement;
  tfp_device *device;
  bool placed_freely;    /* it names no type of device */
  bool lacks_its_device; /* it names one that there is not */
  bool fell_back; /* it is on the host for want of a kernel, or of the device that it asked for */
  const tfp_kernel *kernel;
  struct edge **inputs;
  tfp_value **outputs;
  /* A branch passes its inputs after the first to one region. A loop passes all of them; its body's
   * results and its own outputs are for the arguments that are not `invariant`. */
  tfp_graph **regions;
  int32_t region_count;

  /* Until nodes are enclosed: it runs only if this is true. NULL for always. */
  tfp_value *runs_if;
  /* Of the branch that encloses them. Its outputs' shapes hold only if it is taken. */
  bool outputs_may_be_dead;

  bool pure;        /* its outputs follow from its inputs */
  bool has_effects; /* it runs even if its outputs are unused */
  bool constant;
  bool removed;
  /* It is known to fail, and will do so when a run reaches it. */
  tfp_status failure;
  int32_t event; /* in its graph's `precedence` */
  uint32_t walk;
  /* During a fusion pattern's sweep: its index in the graph's nodes and, once it is removed, the
   * stateful node that takes its place in their order. */
  size_t position;
  tfp_node *successor;
  tfp_node *next_to_remove;
  /* See lineage.h. */
  tfp_node *removed_before;
  struct ancestor *first_ancestor;
  struct ancestor *last_ancestor;
};

struct tfp_graph {
  struct compilation *compilation;
  /* Producers before users, and stateful nodes in the order in which they run. */
  ARRAY_OF(tfp_node *) nodes;
  tfp_value **args;
  int32_t arg_count;
  struct edge **results;
  int32_t result_count;
  struct precedence precedence;
  /* While a fusion pattern runs: the device type whose nodes it may see. */
  const char *fusing_for;
  bool fusing_state;
  bool fusing_loops;
};

static inline tfp_dtype value_dtype(const tfp_value *value) {
  return value->fact.tensor.view.dtype;
}

/* The input of a branch or loop that is its regions' first argument. */
static inline int32_t first_region_input(const tfp_node *node) {
  return node->role == ROLE_WHILE ? 0 : 1;
}

/* Whether the regions' argument is the node's input itself, and no value that a loop carries. */
static inline bool region_arg_is_fixed(const tfp_node *node, int32_t arg) {
  return node->role != ROLE_WHILE || node->regions[LOOP_BODY]->args[arg]->invariant;
}

/* Zeroed memory that lasts as long as the compilation. NULL if memory ran out. */
static inline void *ir_allocate(struct compilation *compilation, int32_t count, size_t size) {
  return arena_zeroed(&compilation->arena, (size_t)count, size);
}

/* A graph whose arguments have these types and unknown shapes. */
tfp_code ir_graph(struct compilation *compilation, const tfp_dtype *types, int32_t arg_count,
                  tfp_graph **graph, tfp_status *status);
tfp_code ir_set_results(tfp_graph *graph, tfp_value *const *values, int32_t count,
                        tfp_status *status);
/* A value of unknown shape that nothing produces. */
tfp_code ir_value(struct compilation *compilation, tfp_dtype dtype, tfp_value **value,
                  tfp_status *status);
/* Appends a node. */
tfp_code ir_node(tfp_graph *graph, const struct op_use *use, tfp_value *const *inputs,
                 const tfp_dtype *output_types, tfp_node **added, tfp_status *status);

/* The same for one of the core's ops that reads no attribute. */
tfp_code ir_builtin(tfp_graph *graph, const char *op, const char *name, tfp_value *const *inputs,
                    int32_t input_count, const tfp_dtype *output_types, int32_t output_count,
                    tfp_node **node, tfp_status *status);

/* Makes room for a node's regions. Once they are filled, it inherits their effects. */
tfp_code ir_add_regions(tfp_node *node, int32_t count, tfp_status *status);
void ir_inherit_effects(tfp_node *node);
/* A variable that the body only passes on is no result of the loop. `outputs` gets the final value
 * of every variable, which for those is the input. */
tfp_code ir_separate_invariants(tfp_node *loop, tfp_value ***outputs, tfp_status *status);

/* Ends one use. A producer that this leaves unused is removed, and so on up the graph. */
void ir_unlink(struct edge *edge);
/* Removes a node, whether or not it is used, and so ends its uses of its inputs. */
void ir_remove(tfp_node *node);
void ir_remove_if_unused(tfp_node *node);
/* Moves one use. */
void ir_redirect(struct edge *edge, tfp_value *value);
/* Moves every use, and removes what that leaves unused. */
void ir_replace(tfp_value *old_value, tfp_value *new_value);
/* Has the node's regions, if it has any, use its constant inputs in place of their arguments. */
void ir_pass_constants_in(const tfp_node *node);

/* Restores the order of `nodes` after a rewrite, and leaves out removed and constant ones. */
tfp_code ir_sort(tfp_graph *graph, tfp_status *status);

/* The facts of a node's inputs, then of its outputs, for free(). NULL if memory ran out. */
struct fact **ir_facts(const tfp_node *node);

/* Whether the same work would fail in the same way again. Such a failure belongs to the run that
 * reaches the node, which an untaken branch never does; any other ends the compilation. */
bool failure_is_permanent(tfp_code code);

/* After placement. */
bool ir_any_kernel_waits(const struct compilation *compilation);

void compilation_free(struct compilation *compilation);

#endif
