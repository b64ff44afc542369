/* Graphs and their function libraries.
 *
 * A graph only grows: a node that has been added stays at its address, unchanged, until the graph
 * goes. `lock` guards the node list, the name index and the library. */
#ifndef CORE_GRAPH_GRAPH_H
#define CORE_GRAPH_GRAPH_H

#include "base/array.h"
#include "base/map.h"
#include "op/fact.h"

#include <pthread.h>

struct port {
  struct node *node;
  int32_t index;
};

struct node {
  struct graph *graph;
  /* Its place in graph.nodes. It comes after its inputs and control inputs. */
  int32_t id;
  const char *name;
  const char *op;
  const char *device; /* as requested; "" for none */
  /* The op's definition or, for a direct call, the signature of `callee`. */
  const struct op_def *def;
  struct function *callee;
  tfp_attrs attrs; /* settled */

  int32_t input_count;
  int32_t control_count;
  int32_t output_count;
  struct port *inputs;
  struct node **controls;
  const tfp_dtype *output_types;
  /* Static shapes, one for each output. NULL in a function's body. */
  struct fact *facts;
};

/* Counted, so that a session outlives TF_DeleteGraph. */
struct graph {
  atomic_int references;
  pthread_mutex_t lock;
  struct arena arena;
  ARRAY_OF(struct node *) nodes;
  struct map nodes_by_name;
  struct library *library;
};

struct graph *graph_create(void);
struct graph *graph_ref(struct graph *graph);
void graph_unref(struct graph *graph);

/* NULL if there is none. Takes the lock. */
struct node *graph_node(struct graph *graph, const char *name, size_t size);

#endif
