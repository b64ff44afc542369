/* The NodeDefs of a GraphDef or a FunctionDef, as slices of its bytes. */
#ifndef CORE_GRAPH_SOURCE_H
#define CORE_GRAPH_SOURCE_H

#include "base/array.h"
#include "base/map.h"
#include "graph/wire.h"

/* The most nodes in one GraphDef or FunctionDef, and the most outputs of them all. */
enum { MAX_MESSAGE_NODES = 4 * 1000 * 1000 };

/* "^node", "node" or "node:suffix". */
struct input_name {
  tfp_bytes node;
  tfp_bytes suffix;
  bool is_control;
};

struct source_input {
  struct input_name name;
  /* The node of the list that it names, or NULL. */
  struct source *from;
  /* It leads from a NextIteration to a Merge, and so is no reason for `from` to come first. */
  bool is_back_edge;
};

struct source {
  tfp_bytes name;
  tfp_bytes op;
  tfp_bytes device;
  tfp_bytes attrs; /* the NodeDef from its first attribute on */
  struct source_input *inputs;
  size_t input_count;
  /* For whoever walks the list. They start as zero. */
  struct node *node;
  size_t next_input;
  enum { SOURCE_UNSEEN, SOURCE_OPEN, SOURCE_DONE } state;
};

/* Zero is empty. */
struct source_list {
  struct source *items;
  size_t count;
  struct map by_name;
  struct arena arena;
};

enum source_kind { SOURCES_OF_GRAPH, SOURCES_OF_FUNCTION };

/* INVALID_ARGUMENT for malformed bytes, and for missing or duplicate names. */
tfp_code source_list_read(struct source_list *list, tfp_bytes message, enum source_kind kind,
                          tfp_status *status);
/* All `count` nodes, each after those that it uses and otherwise as they were written. The array
 * lives as long as the list. INVALID_ARGUMENT for a cycle without a back edge. */
tfp_code source_list_sort(struct source_list *list, struct source ***order, tfp_status *status);
void source_list_free(struct source_list *list);

static inline struct source *source_find(const struct source_list *list, tfp_bytes name) {
  return map_find(&list->by_name, name.data, name.size);
}

struct input_name input_name_parse(tfp_bytes text);
/* Reads decimal digits. -1 if it is anything else, or empty. */
int32_t parse_port_index(tfp_bytes text);

#endif
