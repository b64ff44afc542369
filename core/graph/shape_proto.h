/* TensorShapeProto. */
#ifndef CORE_GRAPH_SHAPE_PROTO_H
#define CORE_GRAPH_SHAPE_PROTO_H

#include "graph/wire.h"

#include <tf_plugin/tensor.h>

/* The dimensions live in `arena`. INVALID_ARGUMENT for malformed bytes or an impossible shape. */
tfp_code shape_decode(tfp_bytes proto, struct arena *arena, tfp_shape *shape, tfp_status *status);
/* Appends the message's fields. */
void shape_encode(tfp_shape shape, struct text *out);

#endif
