/* TensorProto. */
#ifndef CORE_GRAPH_TENSOR_PROTO_H
#define CORE_GRAPH_TENSOR_PROTO_H

#include "graph/wire.h"
#include "tensor/tensor.h"

/* Copies the elements into a new tensor of at most 2 GiB, as much as a protobuf can spell out.
 * INVALID_ARGUMENT; UNIMPLEMENTED for resources and variants. */
tfp_code tensor_decode(tfp_bytes proto, struct tensor *tensor, tfp_status *status);
/* A short list of values stands for a tensor in which the last one repeats. This adds to `total`
 * the bytes that the message so expands to. RESOURCE_EXHAUSTED once they are too many. */
tfp_code tensor_count_expansion(tfp_bytes proto, uint64_t *total, tfp_status *status);

/* Appends the message's fields. The tensor is in host memory and holds no objects. */
void tensor_encode(const tfp_tensor *tensor, struct text *out);

#endif
