#include "sdk/axes.h"

#include <string.h>

tfp_code find_gather_axes(tfp_call *call, tfp_shape params, struct gather_axes *axes) {
  int32_t index_rank = call->inputs[1]->rank;
  int64_t given = attr_int_or(call->attrs, "batch_dims", 0);
  int64_t batch_count = given < 0 ? given + index_rank : given;
  if (batch_count < 0 || batch_count > index_rank || batch_count >= params.rank) {
    return INVALID(call, "params %s and indices %s do not allow batch_dims = %" PRId64,
                   view_text(params).text, shape_text(call->inputs[1]).text, given);
  }
  *axes = (struct gather_axes){(int32_t)batch_count, (int32_t)batch_count};
  if (call->input_count < 3) {
    return TFP_OK;
  }
  TRY(read_int(call, 2, "axis", &given));
  if (given == TFP_UNKNOWN_INT) {
    axes->axis = TFP_UNKNOWN_SIZE;
    return TFP_OK;
  }
  TRY(resolve_axis(call, given, params.rank, &axes->axis));
  if (axes->axis < batch_count) {
    return INVALID(call, "axis %d is among the %" PRId64 " batch_dims", axes->axis, batch_count);
  }
  return TFP_OK;
}

tfp_code read_reduced_axes(tfp_call *call, bool *folded, bool *known) {
  struct ints axes;
  TRY(read_ints(call, 1, &axes));
  *known = axes.all_known;
  for (int64_t i = 0; axes.values != NULL && i < axes.count; i++) {
    if (axes.values[i] == TFP_UNKNOWN_INT) {
      continue;
    }
    int32_t axis = 0;
    TRY(resolve_axis(call, axes.values[i], call->inputs[0]->rank, &axis));
    if (folded[axis]) {
      return INVALID(call, "axis %d is listed twice", axis);
    }
    folded[axis] = true;
  }
  return TFP_OK;
}

tfp_shape shape_along_axis(const tfp_tensor *whole, int32_t axis, int64_t *dims) {
  for (int32_t i = axis; i < whole->rank; i++) {
    dims[i - axis] = i == axis ? whole->dims[axis] : 1;
  }
  return (tfp_shape){whole->rank - axis, dims};
}

int32_t bias_axis(const tfp_call *call) {
  bool channels_first = attr_of(call->attrs, "data_format") != NULL &&
                        strcmp(attr_string(call->attrs, "data_format"), "NCHW") == 0;
  return channels_first ? 1 : call->inputs[0]->rank - 1;
}
