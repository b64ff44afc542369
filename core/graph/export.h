/* Writes graphs and their parts as protobufs. Each appends the fields of one message. */
#ifndef CORE_GRAPH_EXPORT_H
#define CORE_GRAPH_EXPORT_H

#include "base/text.h"
#include "graph/graph.h"

/* GraphDef and VersionDef. They take the lock. */
void graph_encode(struct graph *graph, struct text *out);
void graph_encode_versions(struct graph *graph, struct text *out);
/* NodeDef. */
void node_encode(const struct node *node, struct text *out);
/* OpDef, and its AttrDef. */
void attr_def_encode(const struct attr_def *attr, struct text *out);
void op_def_encode(const struct op_def *def, struct text *out);

#endif
