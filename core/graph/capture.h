/* Makes a function of part of a graph. */
#ifndef CORE_GRAPH_CAPTURE_H
#define CORE_GRAPH_CAPTURE_H

#include "base/text.h"
#include "graph/graph.h"

struct capture_request {
  const char *name;
  bool append_hash;
  const char *description; /* or NULL */
  /* A count of -1 means every node but those of the inputs. */
  struct node *const *body;
  int32_t body_count;
  const struct port *inputs;
  int32_t input_count;
  /* Either array of names may be NULL. */
  const struct port *outputs;
  const char *const *output_names;
  int32_t output_count;
  struct node *const *control_outputs;
  const char *const *control_output_names;
  int32_t control_output_count;
  bool *is_trusted; /* NULL, or cleared if a node of the body is not */
};

/* Appends the fields of a FunctionDef. Takes the lock. INVALID_ARGUMENT if an edge enters the body
 * other than from an input; OUT_OF_RANGE for an output that a node lacks. */
tfp_code graph_capture(struct graph *graph, const struct capture_request *request, struct text *out,
                       tfp_status *status);

#endif
