/* Graphs and their function libraries.
 *
 * A node that has been added stays at its address until the graph goes. Apart from edit.h, only its
 * `facts` and `consumers` may still gain. `lock` guards those, the fields of the graph, and changes
 * to the library. */
#ifndef CORE_GRAPH_GRAPH_H
#define CORE_GRAPH_GRAPH_H

#include "base/array.h"
#include "base/map.h"
#include "op/fact.h"
#include "op/paths.h"

#include <pthread.h>

struct port {
  struct node *node;
  int32_t index;
};

/* The index that stands for a control edge. */
enum { CONTROL_INDEX = -1 };

/* The newest GraphDef version whose meaning is known here: that of TensorFlow 2.19. */
enum { GRAPH_DEF_VERSION = 2129 };

/* The attribute that lists the nodes to share a device with, each as "loc:@NAME". */
#define COLOCATION_ATTR "_class"
#define COLOCATION_LEAD "loc:@"

/* One use of a node. Both indices are CONTROL_INDEX for a control edge. */
struct consumer {
  int32_t output;
  struct port input;
  struct consumer *next;
};

struct node {
  struct graph *graph; /* NULL in a function's body */
  /* Below the number of nodes, and above those of its inputs and control inputs, back edges aside.
   */
  int32_t id;
  const char *name;
  const char *op;
  const char *device; /* as requested; "" for none */
  /* The op's definition or, for a direct call, the signature of `callee`. */
  const struct op_def *def;
  struct function *callee;
  tfp_attrs attrs; /* settled */

  /* It is a Merge with a back edge: an input from a NextIteration. */
  bool closes_loop;
  /* An attribute is a placeholder, so it can only become part of a function. */
  bool is_generic;
  /* The program built it. One that was read from bytes may use only some files. */
  bool is_trusted;
  int32_t input_count;
  int32_t control_count;
  int32_t output_count;
  struct port *inputs;
  struct node **controls;
  const tfp_dtype *output_types;
  /* Static shapes, one for each output. NULL in a function's body. */
  struct fact *facts;
  /* Latest first, and only as recent as graph_link_consumers. */
  struct consumer *consumers;
  tfp_bytes full_type; /* a FullTypeDef that a client set, only to be written out again */
};

static inline tfp_dtype port_dtype(struct port port) {
  return port.node->output_types[port.index];
}

/* Counted, so that a session outlives TF_DeleteGraph. */
struct graph {
  atomic_int references;
  pthread_mutex_t lock;
  struct arena arena;
  ARRAY_OF(struct node *) nodes;
  struct map nodes_by_name;
  struct library *library;
  struct node_store *stores;
  size_t linked_count;          /* the nodes that are among the consumers of their inputs */
  struct model_folders folders; /* set before its first session is made */
  int32_t producer;
  int32_t min_consumer;
  /* The number of edits so far, and what it was when the graph last passed graph_verify. */
  atomic_int version;
  atomic_int verified_version;
  tfp_status failed_edit; /* the first that had no status of its own to fail in */
};

/* NULL if memory ran out. */
struct graph *graph_create(void);
struct graph *graph_ref(struct graph *graph);
/* Accepts NULL. */
void graph_unref(struct graph *graph);

/* NULL if there is none. Takes the lock. */
struct node *graph_node(struct graph *graph, const char *name, size_t size);

/* INVALID_ARGUMENT if the node is NULL or another graph's; OUT_OF_RANGE if it has no such output.
 */
tfp_code graph_check_node(const struct graph *graph, const struct node *node, tfp_status *status);
tfp_code graph_check_port(const struct graph *graph, struct port port, tfp_status *status);

/* The caller of these holds the lock. */

/* Makes room, so that graph_adopt cannot fail for that many nodes. */
tfp_code graph_reserve(struct graph *graph, size_t node_count, tfp_status *status);
/* Takes a store of finished nodes, whose names are new and whose ids continue the graph's. */
void graph_adopt(struct graph *graph, struct node_store *store);
/* Makes `to` one of the consumers of `from`, in `record`. */
void graph_add_consumer(struct consumer *record, struct port from, struct port to);
/* Brings every node's `consumers` up to date. False if memory ran out. */
bool graph_link_consumers(struct graph *graph);

#endif
