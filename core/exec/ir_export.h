/* Writes a computation as a GraphDef for plugins' passes: inlined and placed if it can, and
 * otherwise with the nodes that it was inlined from. */
#ifndef CORE_EXEC_IR_EXPORT_H
#define CORE_EXEC_IR_EXPORT_H

#include "base/text.h"
#include "exec/ir.h"
#include "graph/import.h"

/* What a computation was inlined from: `subgraph` or, if that is NULL, `body`. */
struct boundary {
  const struct subgraph *subgraph;
  const struct function_body *body;
  const struct fact *args;
};

/* Zero is empty. It refers to nothing of the compilation. */
struct exported {
  struct text graph_def;
  /* The feeds, then the fetches, then the targets, whose index is CONTROL_INDEX. */
  ARRAY_OF(struct port_name) ports;
  int32_t feed_count;
  int32_t fetch_count;
  /* No GraphDef can spell a constant that holds objects, such as a variable's handle. Each is a
   * feed that follows those of the arguments. */
  ARRAY_OF(struct tensor *) handles;
  /* The nodes that the program built, by their names here. */
  ARRAY_OF(struct trusted_node {
    const char *name;
    const struct op_def *def;
  })
  trusted;
  struct arena arena;
};

/* Call exported_free whatever the outcome. */
tfp_code ir_export(const tfp_graph *graph, const struct boundary *boundary,
                   struct exported *exported, tfp_status *status);
void exported_free(struct exported *exported);

#endif
