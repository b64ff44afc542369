/* Turns sources into nodes: the part that graphs and function bodies have in common. */
#ifndef CORE_GRAPH_READER_H
#define CORE_GRAPH_READER_H

#include "graph/library.h"
#include "graph/stand_in.h"

/* Zero, plus the first two fields, is ready for node_reader_open. */
struct node_reader {
  struct library *library;
  /* Functions that are about to join the library. Or NULL. */
  const struct function_batch *batch;
  /* Optional. */
  struct described_ops described;

  struct source_list sources;

  struct node_store *store;
  struct attr_decoder decoder;
  uint64_t earlier_expansion; /* the library's, at which that of the decoder began */
  int64_t port_count;
  struct map types;
  /* The edges of the next node, for the caller to collect. */
  ARRAY_OF(struct port) inputs;
  ARRAY_OF(struct node *) controls;
  ARRAY_OF(struct back_edge {
    struct source *from;
    struct node *merge; /* NULL until it is made */
    size_t input;
  })
  back_edges;
};

tfp_code node_reader_open(struct node_reader *reader, tfp_bytes message, enum source_kind kind,
                          tfp_status *status);
/* Looks up every op. Fails like op_def_find, for the first that is missing and not described. */
tfp_code node_reader_find_types(struct node_reader *reader, tfp_status *status);
/* After that: makes `source->node`, settled, and takes the collected edges. The attribute
 * "_output_shapes" is left out; it goes to `*output_shapes` unless that pointer is NULL. */
tfp_code node_reader_make(struct node_reader *reader, struct source *source, tfp_bytes name,
                          const struct attr **output_shapes, tfp_status *status);
/* Collects an input whose node is not made yet. Once all are, node_reader_join connects them. */
tfp_code node_reader_defer(struct node_reader *reader, struct source *from, tfp_status *status);
tfp_code node_reader_join(struct node_reader *reader, tfp_status *status);
/* Hands over the nodes. */
struct node_store *node_reader_take(struct node_reader *reader);
void node_reader_close(struct node_reader *reader);

/* Puts the node's name and op before the message of a failure, and returns `code`. */
tfp_code blame_source(const struct source *source, tfp_code code, tfp_status *status);

#endif
