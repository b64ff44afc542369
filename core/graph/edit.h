/* Changes to nodes that are in a graph already. Nothing else may use the graph, or run a session of
 * it, meanwhile.
 *
 * A series of edits may pass through states that make no sense, such as a loop whose list of types
 * has grown before its inputs have. So whoever compiles or captures nodes calls graph_verify first.
 * An edit that fails changes nothing. */
#ifndef CORE_GRAPH_EDIT_H
#define CORE_GRAPH_EDIT_H

#include "graph/graph.h"

/* `to` names an input. OUT_OF_RANGE if a port does not exist; INVALID_ARGUMENT if the shapes of the
 * old and the new source disagree. */
tfp_code edit_set_input(struct graph *graph, struct port from, struct port to, tfp_status *status);
tfp_code edit_add_input(struct graph *graph, struct port from, struct node *to, tfp_status *status);
tfp_code edit_add_control(struct graph *graph, struct node *from, struct node *to,
                          tfp_status *status);
tfp_code edit_clear_controls(struct graph *graph, struct node *node, tfp_status *status);

/* `value` is an AttrValue, or NULL to remove the attribute. INVALID_ARGUMENT if the op does not
 * allow that, or the node would lose outputs. */
tfp_code edit_set_attr(struct graph *graph, struct node *node, const char *name,
                       const tfp_bytes *value, tfp_status *status);
tfp_code edit_set_device(struct graph *graph, struct node *node, const char *device,
                         tfp_status *status);
tfp_code edit_set_full_type(struct graph *graph, struct node *node, tfp_bytes type,
                            tfp_status *status);
/* INVALID_ARGUMENT if there is none. A node that calls it by its name keeps it. */
tfp_code edit_remove_function(struct graph *graph, const char *name, tfp_status *status);

/* Keeps a failure that its caller cannot be told of, for graph_verify to repeat. Clears `status`.
 */
void edit_defer_failure(struct graph *graph, tfp_status *status);

#endif
