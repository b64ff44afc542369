#include "cpu/index/ragged.h"

tfp_code read_level(tfp_call *call, const tfp_tensor *splits, struct level *level) {
  if (splits->rank != 1 || splits->count == 0) {
    return INVALID(call, "row splits must be a vector with elements, but have shape %s",
                   shape_text(splits).text);
  }
  level->rows = splits->count - 1;
  TRY(ints_of(call, splits, &level->splits));
  if (level->splits[0] != 0) {
    return INVALID(call, "row splits must start with 0, not %" PRId64, level->splits[0]);
  }
  for (int64_t i = 0; i < level->rows; i++) {
    if (level->splits[i + 1] < level->splits[i]) {
      return INVALID(call, "row splits must be sorted, but %" PRId64 " follows %" PRId64,
                     level->splits[i + 1], level->splits[i]);
    }
  }
  return TFP_OK;
}

tfp_code check_level_end(tfp_call *call, const struct level *level, int64_t count) {
  if (level->splits[level->rows] != count) {
    return INVALID(call, "row splits end with %" PRId64 ", but there are %" PRId64 " to split",
                   level->splits[level->rows], count);
  }
  return TFP_OK;
}

tfp_code expect_ragged(tfp_call *call, int32_t depth) {
  if (depth >= TFP_MAX_RANK) {
    return INVALID(call, "ragged rank %d is above the limit of %d", depth, TFP_MAX_RANK - 1);
  }
  for (int32_t i = 0; i < depth; i++) {
    TRY(expect_rank(call, i, "each of the nested splits", 1, 1));
  }
  return expect_rank(call, depth, "the dense values", depth > 0, TFP_MAX_RANK);
}

tfp_code read_ragged(tfp_call *call, int32_t depth, struct ragged *ragged) {
  ragged->depth = depth;
  ragged->values = call->inputs[depth];
  for (int32_t i = depth - 1; i >= 0; i--) {
    struct level *level = &ragged->levels[i];
    TRY(read_level(call, call->inputs[i], level));
    TRY(check_level_end(call, level, i == depth - 1 ? ragged->values->dims[0] : level[1].rows));
  }
  return TFP_OK;
}

tfp_code set_ragged_shapes(tfp_call *call, tfp_shape values) {
  int32_t depth = call->output_count - 1;
  for (int32_t i = 0; i < depth; i++) {
    TRY(set_shape(call, i, VECTOR_OF(TFP_UNKNOWN_SIZE)));
  }
  struct partial_shape shape;
  TRY(shape_with_rows(call, TFP_UNKNOWN_SIZE, values, 1, &shape));
  return set_shape(call, depth, shape_view(&shape));
}

tfp_code output_uniform_splits(tfp_call *call, tfp_shape shape) {
  for (int32_t axis = 1; axis < shape.rank; axis++) {
    int64_t count = dims_product(shape.dims, 0, axis);
    int64_t *splits;
    TRY(dim_add(call, &count, 1));
    TRY(new_ints(call, count, &splits));
    for (int64_t i = 1; i < count; i++) {
      splits[i] = splits[i - 1];
      TRY(dim_add(call, &splits[i], shape.dims[axis]));
    }
    TRY(output_ints(call, axis - 1, VECTOR_OF(count), splits));
  }
  return TFP_OK;
}
