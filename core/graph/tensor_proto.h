/* TensorProto. */
#ifndef CORE_GRAPH_TENSOR_PROTO_H
#define CORE_GRAPH_TENSOR_PROTO_H

#include "graph/wire.h"
#include "tensor/tensor.h"

/* Copies the elements into a new tensor of at most 2 GiB, as much as a protobuf can spell out.
 * INVALID_ARGUMENT; UNIMPLEMENTED for resources and variants. */
tfp_code tensor_decode(tfp_bytes proto, struct tensor *tensor, tfp_status *status);
/* Appends the message's fields. The tensor is in host memory and holds no objects. */
void tensor_encode(const tfp_tensor *tensor, struct text *out);

#endif
