/* The names that imported nodes take in a graph. */
#ifndef CORE_GRAPH_RENAME_H
#define CORE_GRAPH_RENAME_H

#include "graph/import.h"
#include "graph/source.h"

/* One name for each source, in the list's arena. INVALID_ARGUMENT if a name or the prefix is not
 * valid, or the graph has the name already. The caller holds the graph's lock. */
tfp_code choose_names(const struct graph *graph, struct source_list *sources,
                      const struct import_options *options, const tfp_bytes **names,
                      tfp_status *status);

/* The node that one entry of "_class" names. Its `data` is NULL if it names none. */
tfp_bytes colocated_name(tfp_bytes group);

/* Makes the node's "_class" attribute, which names the nodes to stay with, follow those names. */
tfp_code rename_colocations(struct node *node, struct source_list *sources, const tfp_bytes *names,
                            tfp_status *status);

/* Gives an Enter's frame the prefix that its node got, so that two imports share no loop. */
tfp_code rename_frame(struct node *node, const struct source *source, struct source_list *sources,
                      tfp_status *status);

#endif
