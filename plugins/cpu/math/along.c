#include "along.h"

#include "layout.h"
#include "sdk/arguments.h"

tfp_code read_scalar(tfp_call *call, int32_t input, const char *what, int64_t *value) {
  TRY(expect_rank(call, input, what, 0, 0));
  return read_int(call, input, what, value);
}

tfp_code read_axis(tfp_call *call, int32_t *axis) {
  *axis = TFP_UNKNOWN_SIZE;
  int64_t named = 0;
  TRY(read_scalar(call, 1, "the axis", &named));
  int32_t rank = call->inputs[0]->rank;
  bool known = named != TFP_UNKNOWN_INT && rank != TFP_UNKNOWN_SIZE;
  return known ? resolve_axis(call, named, rank, axis) : TFP_OK;
}

struct lines lines_along(const tfp_tensor *tensor, int32_t axis) {
  if (tensor->count == 0) {
    return (struct lines){0, 0, 0};
  }
  return (struct lines){dims_product(tensor->dims, 0, axis), tensor->dims[axis],
                        dims_product(tensor->dims, axis + 1, tensor->rank)};
}
