#include "sdk/arguments.h"

#include <string.h>

static bool has_unknown(const int64_t *values, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    if (values[i] == TFP_UNKNOWN_INT) {
      return true;
    }
  }
  return false;
}

tfp_code read_ints(tfp_call *call, int32_t input, struct ints *ints) {
  const tfp_tensor *tensor = call->inputs[input];
  *ints = (struct ints){.count = tensor->count, .all_known = tensor->count == 0};
  if (ints->all_known) {
    return TFP_OK;
  }
  if (is_index_type(tensor->dtype)) {
    ints->values = host->call->input_ints(call, input);
    ints->all_known = ints->values != NULL && !has_unknown(ints->values, ints->count);
    if (ints->values == NULL || ints->all_known) {
      return TFP_OK;
    }
  }
  const tfp_tensor *value = host->call->input_value(call, input);
  if (value == NULL) {
    return TFP_OK;
  }
  int64_t *wide = host->call->allocate(call, (uint64_t)value->count * sizeof *wide);
  if (wide == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  for (int64_t i = 0; i < value->count; i++) {
    wide[i] = max_i64(index_at(value, i), INT64_MIN + 1);
  }
  *ints = (struct ints){value->count, true, wide};
  return TFP_OK;
}

tfp_code read_int(tfp_call *call, int32_t input, const char *what, int64_t *value) {
  const tfp_tensor *tensor = call->inputs[input];
  if (tensor->count != TFP_UNKNOWN_SIZE && tensor->count != 1) {
    return INVALID(call, "%s must be a single value, but has shape %s", what,
                   shape_text(tensor).text);
  }
  struct ints ints;
  TRY(read_ints(call, input, &ints));
  *value = int_at(&ints, 0);
  return TFP_OK;
}

bool suits_shape_arithmetic(tfp_shape shape) {
  int64_t count = shape_count(shape);
  return shape.rank <= 2 && count != TFP_UNKNOWN_SIZE && count <= SHAPE_ARITHMETIC_LIMIT;
}

tfp_shape shape_tail(tfp_shape shape, int32_t first) {
  if (shape.rank == TFP_UNKNOWN_SIZE || first == 0) {
    return shape;
  }
  return (tfp_shape){shape.rank - first, shape.dims + first};
}

int64_t shape_count(tfp_shape shape) {
  int64_t count = shape.rank == TFP_UNKNOWN_SIZE ? TFP_UNKNOWN_SIZE : 1;
  for (int32_t i = 0; i < shape.rank; i++) {
    if (shape.dims[i] == TFP_UNKNOWN_SIZE) {
      return TFP_UNKNOWN_SIZE;
    }
    if (__builtin_mul_overflow(count, shape.dims[i], &count)) {
      count = INT64_MAX;
    }
  }
  return count;
}

bool shapes_agree(tfp_shape a, tfp_shape b) {
  if (a.rank != b.rank) {
    return a.rank == TFP_UNKNOWN_SIZE || b.rank == TFP_UNKNOWN_SIZE;
  }
  for (int32_t i = 0; i < a.rank; i++) {
    if (a.dims[i] != b.dims[i] && a.dims[i] != TFP_UNKNOWN_SIZE && b.dims[i] != TFP_UNKNOWN_SIZE) {
      return false;
    }
  }
  return true;
}

tfp_code expect_shape(tfp_call *call, int32_t input, const char *what, tfp_shape expected) {
  if (!shapes_agree(expected, shape_of(call->inputs[input]))) {
    return INVALID(call, "%s must have shape %s, but has shape %s", what, view_text(expected).text,
                   shape_text(call->inputs[input]).text);
  }
  return TFP_OK;
}

void shape_assign(struct partial_shape *shape, tfp_shape from) {
  shape->rank = from.rank;
  for (int32_t i = 0; i < from.rank; i++) {
    shape->dims[i] = from.dims[i];
  }
}

bool shape_merge(struct partial_shape *shape, tfp_shape other) {
  if (shape->rank == TFP_UNKNOWN_SIZE) {
    shape_assign(shape, other);
    return true;
  }
  if (!shapes_agree(shape_view(shape), other)) {
    return false;
  }
  for (int32_t i = 0; i < other.rank; i++) {
    shape->dims[i] = max_i64(shape->dims[i], other.dims[i]);
  }
  return true;
}

static tfp_code check_rank(tfp_call *call, int64_t rank) {
  if (rank > TFP_MAX_RANK) {
    return INVALID(call, "rank %" PRId64 " is above the limit of %d", rank, TFP_MAX_RANK);
  }
  return TFP_OK;
}

tfp_code shape_append(tfp_call *call, struct partial_shape *shape, tfp_shape more) {
  if (shape->rank == TFP_UNKNOWN_SIZE || more.rank == TFP_UNKNOWN_SIZE) {
    shape->rank = TFP_UNKNOWN_SIZE;
    return TFP_OK;
  }
  TRY(check_rank(call, shape->rank + more.rank));
  for (int32_t i = 0; i < more.rank; i++) {
    shape->dims[shape->rank++] = more.dims[i];
  }
  return TFP_OK;
}

tfp_code shape_insert(tfp_call *call, struct partial_shape *shape, int32_t axis, int64_t dim) {
  if (shape->rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  TRY(check_rank(call, shape->rank + 1));
  memmove(shape->dims + axis + 1, shape->dims + axis, (size_t)(shape->rank - axis) * sizeof dim);
  shape->dims[axis] = dim;
  shape->rank++;
  return TFP_OK;
}

tfp_code shape_of_rank(tfp_call *call, struct partial_shape *shape, int64_t rank) {
  TRY(check_rank(call, rank));
  shape->rank = (int32_t)rank;
  for (int32_t i = 0; i < shape->rank; i++) {
    shape->dims[i] = TFP_UNKNOWN_SIZE;
  }
  return TFP_OK;
}

tfp_code shape_from_ints(tfp_call *call, struct partial_shape *shape, const struct ints *sizes) {
  TRY(shape_of_rank(call, shape, sizes->count));
  for (int32_t i = 0; i < shape->rank; i++) {
    int64_t size = int_at(sizes, i);
    if (size >= 0) {
      shape->dims[i] = size;
    } else if (size != TFP_UNKNOWN_INT) {
      return INVALID(call, "size %" PRId64 " of dimension %d must not be negative", size, i);
    }
  }
  return TFP_OK;
}

tfp_code dim_add(tfp_call *call, int64_t *dim, int64_t more) {
  if (*dim < 0 || more < 0) {
    *dim = TFP_UNKNOWN_SIZE;
  } else if (*dim > INT64_MAX - more) {
    return INVALID(call, "size %" PRId64 " + %" PRId64 " overflows", *dim, more);
  } else {
    *dim += more;
  }
  return TFP_OK;
}

tfp_code dim_multiply(tfp_call *call, int64_t *dim, int64_t factor) {
  int64_t product = TFP_UNKNOWN_SIZE;
  if (*dim >= 0 && factor >= 0 && __builtin_mul_overflow(*dim, factor, &product)) {
    return INVALID(call, "size %" PRId64 " * %" PRId64 " overflows", *dim, factor);
  }
  *dim = product;
  return TFP_OK;
}

tfp_code expect_variable_type(tfp_call *call, const tfp_tensor *value, tfp_dtype dtype) {
  if (value->dtype != dtype) {
    return INVALID(call, "the variable holds %s, not %s", host->tensor->dtype_name(value->dtype),
                   host->tensor->dtype_name(dtype));
  }
  return TFP_OK;
}

tfp_code infer_variable_change(tfp_call *call) {
  return call->output_count == 0 ? TFP_OK : infer_like_input(call);
}

tfp_code make_output(tfp_call *call, int32_t output, int32_t rank, const int64_t *dims) {
  const tfp_tensor *tensor = call->outputs[output];
  if (tensor->data != NULL && same_shape(shape_of(tensor), (tfp_shape){rank, dims})) {
    return TFP_OK;
  }
  if (host->call->allocate_output(call, output, rank, dims) != NULL) {
    return TFP_OK;
  }
  tfp_code code = host->status_code(call->status);
  return code == TFP_OK ? TFP_INTERNAL : code;
}

tfp_code make_vector(tfp_call *call, int32_t output, int64_t length) {
  return make_output(call, output, 1, &length);
}

tfp_code new_output(tfp_call *call, int32_t output, tfp_shape shape, const tfp_tensor **tensor) {
  *tensor = call->outputs[output];
  return make_output(call, output, shape.rank, shape.dims);
}

void *call_table(tfp_call *call, int64_t rows, int64_t columns, int64_t size) {
  int64_t bytes = 0;
  if (__builtin_mul_overflow(rows, columns, &bytes) ||
      __builtin_mul_overflow(bytes, size, &bytes)) {
    (void)no_memory(call->status);
    return NULL;
  }
  return call_zeroed(call, (uint64_t)max_i64(bytes, 1));
}

tfp_code new_room(tfp_call *call, int64_t count, int64_t size, void **room) {
  *room = zeroed_array(call, count, size);
  return *room == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

tfp_code new_ints(tfp_call *call, int64_t count, int64_t **ints) {
  void *room;
  TRY(new_room(call, count, sizeof **ints, &room));
  *ints = room;
  return TFP_OK;
}

tfp_code read_sizes(tfp_call *call, int32_t input, const char *what, int32_t count, int64_t lowest,
                    int64_t *sizes) {
  struct ints ints;
  TRY(expect_dims(call, input, what, DIMS(count)));
  TRY(read_ints(call, input, &ints));
  for (int32_t i = 0; i < count; i++) {
    int64_t size = int_at(&ints, i);
    if (size != TFP_UNKNOWN_INT && size < lowest) {
      return INVALID(call, "%s must be at least %" PRId64 ", but has %" PRId64, what, lowest, size);
    }
    sizes[i] = size == TFP_UNKNOWN_INT ? ANY : size;
  }
  return TFP_OK;
}
