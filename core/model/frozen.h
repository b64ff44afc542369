/* A bare GraphDef as a model, with one signature that follows from its shape. */
#ifndef CORE_MODEL_FROZEN_H
#define CORE_MODEL_FROZEN_H

#include "graph/graph.h"
#include "model/meta_graph.h"

/* Reads the file at the model's origin: in the text format if its name ends with ".pbtxt". The
 * inputs are the placeholders, and the outputs what nothing else uses. Their types are unknown. */
tfp_code frozen_read(struct meta_graph *meta, tfp_status *status);
/* Gives the signature the types and shapes that the imported graph has. */
void frozen_describe(struct meta_graph *meta, struct graph *graph);

#endif
