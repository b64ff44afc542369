#include "graph/shape_proto.h"

#include "graph/fields.h"
#include "graph/leaves.pb-c.h"

static tfp_code shape_from_message(const Pb__TensorShapeProto *message, struct arena *arena,
                                   tfp_shape *shape, tfp_status *status) {
  if (message->unknown_rank) {
    *shape = (tfp_shape){TFP_UNKNOWN_SIZE, NULL};
    return message->n_dim == 0
               ? TFP_OK
               : FAIL(status, TFP_INVALID_ARGUMENT, "a shape of unknown rank has dimensions");
  }
  if (message->n_dim > TFP_MAX_RANK) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a shape has %zu dimensions; the limit is %d",
                message->n_dim, TFP_MAX_RANK);
  }
  int64_t *dims = arena_zeroed(arena, message->n_dim, sizeof *dims);
  if (dims == NULL) {
    return status_no_memory(status);
  }
  for (size_t i = 0; i < message->n_dim; i++) {
    dims[i] = message->dim[i]->size;
    if (dims[i] < TFP_UNKNOWN_SIZE) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "a shape has the dimension %lld",
                  (long long)dims[i]);
    }
  }
  *shape = (tfp_shape){(int32_t)message->n_dim, dims};
  return TFP_OK;
}

tfp_code shape_decode(tfp_bytes proto, struct arena *arena, tfp_shape *shape, tfp_status *status) {
  struct arena scratch = {0};
  const Pb__TensorShapeProto *message =
      wire_unpack(&pb__tensor_shape_proto__descriptor, proto, &scratch, status);
  tfp_code code =
      message == NULL ? status->code : shape_from_message(message, arena, shape, status);
  arena_free(&scratch);
  return code;
}

void shape_encode(tfp_shape shape, struct text *out) {
  if (shape.rank < 0) {
    wire_put_int(out, SHAPE_UNKNOWN_RANK, 1);
  }
  for (int32_t i = 0; i < shape.rank; i++) {
    size_t mark = wire_begin(out, SHAPE_DIM);
    if (shape.dims[i] != 0) {
      wire_put_int(out, DIM_SIZE, shape.dims[i]);
    }
    wire_end(out, mark);
  }
}
