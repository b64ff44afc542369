/* Adds the nodes and functions of a serialized GraphDef to a graph. */
#ifndef CORE_GRAPH_IMPORT_H
#define CORE_GRAPH_IMPORT_H

#include "graph/graph.h"

/* An output of a node of the GraphDef, by its name there. */
struct port_name {
  const char *node;
  int32_t index;
};

/* What the GraphDef calls `from` is to be `to`, which the graph has already. */
struct input_mapping {
  struct port_name from;
  struct port to;
};

/* Zero is the default of each. All of it is borrowed. */
struct import_options {
  /* A buffer that holds the GraphDef's bytes and never changes. The graph may take a reference to
   * it, so that functions stay undecoded slices. Without one it copies them. */
  struct buffer *storage;
  /* The nodes that the caller means to run, as for op_usage_list. If the import fails for missing
   * ops, the status also lists those of the functions that these reach. NULL means every node. */
  const char *const *roots;
  size_t root_count;
  /* An OpList, whose definitions stand in for ops that are unavailable. */
  tfp_bytes described_ops;

  const char *prefix;
  const char *default_device;
  bool uniquify_names;
  bool uniquify_prefix;
  /* Refuse a node that is to share a device with one that the GraphDef lacks. */
  bool checks_colocations;
  /* An input may name a node that the graph has already. */
  bool extends_graph;
  const struct input_mapping *mappings;
  size_t mapping_count;
  /* Every imported node will run after these. */
  struct node *const *control_dependencies;
  size_t control_dependency_count;

  /* Each of `wanted` is looked up into `found`. CONTROL_INDEX asks for the node itself. */
  const struct port_name *wanted;
  struct port *found;
  size_t wanted_count;
  /* NULL, or one for each mapping: set if the GraphDef neither has nor uses its source. */
  bool *mapping_is_missing;
};

/* Takes the graph's lock. `options` may be NULL. On failure the graph is as it was: malformed
 * input is INVALID_ARGUMENT, and missing ops, all listed at once, fail like op_def_find. */
tfp_code graph_import(struct graph *graph, tfp_bytes graph_def,
                      const struct import_options *options, tfp_status *status);

#endif
