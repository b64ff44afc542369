#include "gradients/tuples.h"

static bool is_known(struct tuple tuple) {
  bool known = tuple.count >= 0;
  for (int32_t i = 0; known && i < tuple.count; i++) {
    known = tuple_value(tuple, i) != TFP_UNKNOWN_INT;
  }
  return known;
}

static struct tuple computed_by(term vector) {
  const tfp_tensor *description = describe(vector);
  return (struct tuple){description->rank == 1 ? (int32_t)description->dims[0] : TFP_UNKNOWN_SIZE,
                        NULL, vector};
}

/* Room for the values. NULL, and a tuple that is all unknown, if `count` is or memory ran out. */
static int64_t *start_tuple(const struct site *at, int64_t count, struct tuple *tuple) {
  int64_t *values = count < 0 ? NULL : allocate(at, count, sizeof *values);
  *tuple = (struct tuple){values == NULL ? TFP_UNKNOWN_SIZE : (int32_t)count, values};
  return values;
}

struct tuple tuple_from(const struct site *at, const int64_t *values, int32_t count) {
  struct tuple result;
  int64_t *copy = start_tuple(at, count, &result);
  for (int32_t i = 0; copy != NULL && i < count; i++) {
    copy[i] = values[i];
  }
  return result;
}

static term flatten(const struct site *at, term value) {
  return describe(value)->rank == 1 ? value
                                    : OP(at, "Reshape", value, as_vector(at, TUPLE(at, -1)));
}

struct tuple elements_of(const struct site *at, term integers) {
  bool is_index = (TFP_TYPE_BIT(type_of(integers)) & INDEX_TYPES) != 0;
  const int64_t *values = is_index ? host->gradient->ints(at->call, integers) : NULL;
  int64_t count = describe(integers)->count;
  if ((values != NULL || count == 0) && count <= INT32_MAX) {
    return (struct tuple){(int32_t)count, values};
  }
  return computed_by(cast(at, flatten(at, integers), TFP_INT32));
}

struct tuple dims_of(const struct site *at, term value) {
  bool is_variable = type_of(value) == TFP_RESOURCE;
  const tfp_tensor *description = is_variable ? host->gradient->content(value) : describe(value);
  struct tuple dims;
  int64_t *values = start_tuple(at, description == NULL ? -1 : description->rank, &dims);
  for (int32_t i = 0; values != NULL && description != NULL && i < dims.count; i++) {
    values[i] = description->dims[i] < 0 ? TFP_UNKNOWN_INT : description->dims[i];
  }
  if (!is_known(dims)) {
    dims.computed = OP(at, is_variable ? "VariableShape" : "Shape", value);
  }
  return dims;
}

struct tuple length_of(const struct site *at, struct tuple tuple) {
  return tuple.count >= 0 ? TUPLE(at, tuple.count) : computed_by(OP(at, "Shape", tuple.computed));
}

struct tuple rank_of(const struct site *at, term value) {
  int32_t rank = describe(value)->rank;
  return rank >= 0 ? TUPLE(at, rank) : length_of(at, dims_of(at, value));
}

static int64_t single_value(struct tuple single) {
  return single.count == 1 ? tuple_value(single, 0) : TFP_UNKNOWN_INT;
}

struct tuple tuple_range(const struct site *at, struct tuple count) {
  struct tuple result;
  int64_t *values = start_tuple(at, single_value(count), &result);
  if (values == NULL) {
    return computed_by(
        OP(at, "Range", scalar(at, TFP_INT32, 0), as_scalar(at, count), scalar(at, TFP_INT32, 1)));
  }
  for (int32_t i = 0; i < result.count; i++) {
    values[i] = i;
  }
  return result;
}

struct tuple tuple_repeat(const struct site *at, int64_t value, struct tuple count) {
  struct tuple result;
  int64_t *values = start_tuple(at, single_value(count), &result);
  if (values == NULL) {
    return computed_by(OP(at, "Fill", as_vector(at, count), scalar(at, TFP_INT32, (double)value)));
  }
  for (int32_t i = 0; i < result.count; i++) {
    values[i] = value;
  }
  return result;
}

static term join_at_run_time(const struct site *at, const struct tuple *parts, int32_t count) {
  term *inputs = allocate(at, count + 1, sizeof(term));
  if (inputs == NULL || count == 1) {
    return parts[0].computed;
  }
  for (int32_t i = 0; i < count; i++) {
    inputs[i] = as_vector_of(at, parts[i], TFP_INT32);
  }
  inputs[count] = scalar(at, TFP_INT32, 0);
  return first_of(add_op(at, "ConcatV2", inputs, count + 1, NO_ATTRS, 0));
}

struct tuple tuple_join(const struct site *at, const struct tuple *parts, int32_t count) {
  int64_t total = 0;
  for (int32_t i = 0; i < count && total >= 0; i++) {
    total = parts[i].count < 0 ? TFP_UNKNOWN_SIZE : total + parts[i].count;
  }
  struct tuple result;
  int64_t *values = start_tuple(at, total, &result);
  for (int32_t i = 0; values != NULL && i < count; i++) {
    for (int32_t j = 0; j < parts[i].count; j++) {
      *values++ = tuple_value(parts[i], j);
    }
  }
  result.computed = is_known(result) ? NULL : join_at_run_time(at, parts, count);
  return result;
}

static int64_t clamp_position(int64_t position, int32_t count) {
  return position < 0 ? max_i64(position + count, 0) : min_i64(position, count);
}

static struct tuple slice(const struct site *at, struct tuple tuple, struct tuple begin,
                          struct tuple end, int64_t step) {
  struct tuple result = {TFP_UNKNOWN_SIZE};
  if (tuple.count >= 0 && is_known(begin) && is_known(end)) {
    int64_t first = clamp_position(single_value(begin), tuple.count);
    int64_t last = max_i64(clamp_position(single_value(end), tuple.count), first);
    int64_t *values = start_tuple(at, divide_up(last - first, step), &result);
    for (int32_t i = 0; values != NULL && i < result.count; i++) {
      values[i] = tuple_value(tuple, (int32_t)(first + i * step));
    }
  }
  if (!is_known(result)) {
    result.computed = OP(at, "StridedSlice", as_vector_of(at, tuple, TFP_INT32),
                         as_vector(at, begin), as_vector(at, end), as_vector(at, TUPLE(at, step)));
  }
  return result;
}

struct tuple tuple_span(const struct site *at, struct tuple tuple, struct tuple begin,
                        struct tuple end) {
  return slice(at, tuple, begin, end, 1);
}

struct tuple tuple_part(const struct site *at, struct tuple tuple, int64_t begin, int64_t end) {
  return slice(at, tuple, TUPLE(at, begin), TUPLE(at, end), 1);
}

struct tuple tuple_every(const struct site *at, struct tuple tuple, int64_t begin, int64_t step) {
  return slice(at, tuple, TUPLE(at, begin), TUPLE(at, END), step);
}

/* Any others are left to an op, which reports them. */
static bool are_positions_in(struct tuple positions, struct tuple tuple) {
  bool valid = positions.count >= 0 && tuple.count >= 0;
  for (int32_t i = 0; valid && i < positions.count; i++) {
    valid = tuple_value(positions, i) >= 0 && tuple_value(positions, i) < tuple.count;
  }
  return valid;
}

struct tuple tuple_take(const struct site *at, struct tuple tuple, struct tuple positions) {
  struct tuple result = {positions.count};
  int64_t *values =
      are_positions_in(positions, tuple) ? start_tuple(at, positions.count, &result) : NULL;
  for (int32_t i = 0; values != NULL && i < result.count; i++) {
    values[i] = tuple_value(tuple, (int32_t)tuple_value(positions, i));
  }
  if (!is_known(result)) {
    result.computed = OP(at, "GatherV2", as_vector_of(at, tuple, TFP_INT32),
                         as_vector(at, positions), scalar(at, TFP_INT32, 0));
  }
  return result;
}

struct tuple tuple_put(const struct site *at, struct tuple tuple, struct tuple positions,
                       struct tuple values) {
  struct tuple result = {tuple.count};
  bool fits = values.count == 1 || values.count == positions.count;
  int64_t *changed =
      fits && are_positions_in(positions, tuple) ? start_tuple(at, tuple.count, &result) : NULL;
  for (int32_t i = 0; changed != NULL && i < tuple.count; i++) {
    changed[i] = tuple_value(tuple, i);
  }
  for (int32_t i = 0; changed != NULL && i < positions.count; i++) {
    changed[tuple_value(positions, i)] = tuple_value(values, values.count == 1 ? 0 : i);
  }
  if (!is_known(result)) {
    term column = OP(at, "ExpandDims", as_vector(at, positions), scalar(at, TFP_INT32, 1));
    values = tuple_add(at, values, tuple_repeat(at, 0, length_of(at, positions)));
    result.computed = OP(at, "TensorScatterUpdate", as_vector_of(at, tuple, TFP_INT32), column,
                         as_vector_of(at, values, TFP_INT32));
  }
  return result;
}

static bool contains(struct tuple tuple, int64_t value) {
  for (int32_t i = 0; i < tuple.count; i++) {
    if (tuple_value(tuple, i) == value) {
      return true;
    }
  }
  return false;
}

struct tuple tuple_without(const struct site *at, struct tuple tuple, struct tuple unwanted) {
  struct tuple result;
  int64_t *values =
      start_tuple(at, is_known(tuple) && is_known(unwanted) ? tuple.count : -1, &result);
  if (values == NULL) {
    return computed_by(OP(at, "ListDiff", as_vector(at, tuple), as_vector(at, unwanted)));
  }
  result.count = 0;
  for (int32_t i = 0; i < tuple.count; i++) {
    if (!contains(unwanted, tuple_value(tuple, i))) {
      values[result.count++] = tuple_value(tuple, i);
    }
  }
  return result;
}

struct tuple tuple_interleave(const struct site *at, struct tuple a, struct tuple b) {
  struct tuple result;
  int64_t *values = start_tuple(at, a.count == b.count ? 2 * (int64_t)a.count : -1, &result);
  for (int32_t i = 0; values != NULL && i < result.count; i++) {
    values[i] = tuple_value(i % 2 == 0 ? a : b, i / 2);
  }
  if (!is_known(result)) {
    result.computed =
        flatten(at, OP_WITH(at, "Pack", ATTRS(INT_ATTR("axis", 1)), as_vector_of(at, a, TFP_INT32),
                            as_vector_of(at, b, TFP_INT32)));
  }
  return result;
}

static struct tuple combine(const struct site *at, const char *op,
                            int64_t (*function)(int64_t a, int64_t b), struct tuple a,
                            struct tuple b) {
  struct tuple result;
  bool fits = a.count == b.count || a.count == 1 || b.count == 1;
  int64_t *values = start_tuple(at, fits ? (a.count == 1 ? b : a).count : -1, &result);
  for (int32_t i = 0; values != NULL && i < result.count; i++) {
    int64_t left = tuple_value(a, a.count == 1 ? 0 : i);
    int64_t right = tuple_value(b, b.count == 1 ? 0 : i);
    bool known = left != TFP_UNKNOWN_INT && right != TFP_UNKNOWN_INT;
    values[i] = known ? function(left, right) : TFP_UNKNOWN_INT;
  }
  if (!is_known(result)) {
    result.computed = OP(at, op, as_vector_of(at, a, TFP_INT32), as_vector_of(at, b, TFP_INT32));
  }
  return result;
}

/* These wrap: a graph's constants may hold anything until its ops run. */
static int64_t wrapping_sum(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a + (uint64_t)b);
}

static int64_t wrapping_difference(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a - (uint64_t)b);
}

static int64_t axis_within(int64_t axis, int64_t rank) {
  return axis < 0 ? axis + rank : axis;
}

struct tuple tuple_add(const struct site *at, struct tuple a, struct tuple b) {
  return combine(at, "AddV2", wrapping_sum, a, b);
}

struct tuple tuple_sub(const struct site *at, struct tuple a, struct tuple b) {
  return combine(at, "Sub", wrapping_difference, a, b);
}

struct tuple tuple_product(const struct site *at, struct tuple tuple) {
  if (!is_known(tuple)) {
    return (struct tuple){1, NULL,
                          OP_WITH(at, "Prod", ATTRS(BOOL_ATTR("keep_dims", true)), tuple.computed,
                                  scalar(at, TFP_INT32, 0))};
  }
  uint64_t product = 1;
  for (int32_t i = 0; i < tuple.count; i++) {
    product *= (uint64_t)tuple_value(tuple, i);
  }
  return TUPLE(at, (int64_t)product);
}

struct tuple axes_from_front(const struct site *at, struct tuple axes, term value) {
  bool from_front = axes.count >= 0;
  for (int32_t i = 0; from_front && i < axes.count; i++) {
    from_front = tuple_value(axes, i) >= 0;
  }
  return from_front ? axes : combine(at, "FloorMod", axis_within, axes, rank_of(at, value));
}

static tfp_dtype narrowest_type(struct tuple tuple) {
  for (int32_t i = 0; tuple.computed == NULL && i < tuple.count; i++) {
    if (tuple_value(tuple, i) > INT32_MAX || tuple_value(tuple, i) < INT32_MIN) {
      return TFP_INT64;
    }
  }
  return TFP_INT32;
}

/* Of a known tuple. */
static term as_constant(const struct site *at, struct tuple tuple, tfp_dtype dtype,
                        tfp_shape shape) {
  if (dtype == TFP_INT64) {
    return constant(at, dtype, shape, tuple.values);
  }
  if (narrowest_type(tuple) != TFP_INT32) {
    return refuse(at, TFP_UNIMPLEMENTED, "the gradient needs sizes below 2^31");
  }
  int32_t *narrow = allocate(at, tuple.count, sizeof *narrow);
  for (int32_t i = 0; narrow != NULL && i < tuple.count; i++) {
    narrow[i] = (int32_t)tuple_value(tuple, i);
  }
  return constant(at, TFP_INT32, shape, narrow);
}

term as_vector_of(const struct site *at, struct tuple tuple, tfp_dtype dtype) {
  return is_known(tuple) ? as_constant(at, tuple, dtype, (tfp_shape){1, &(int64_t){tuple.count}})
                         : cast(at, tuple.computed, dtype);
}

term as_vector(const struct site *at, struct tuple tuple) {
  return as_vector_of(at, tuple, narrowest_type(tuple));
}

term as_scalar(const struct site *at, struct tuple single) {
  if (single_value(single) != TFP_UNKNOWN_INT) {
    return as_constant(at, single, narrowest_type(single), (tfp_shape){0});
  }
  return OP(at, "Reshape", as_vector(at, single), as_vector(at, (struct tuple){0}));
}

term as_pairs(const struct site *at, struct tuple left, struct tuple right) {
  struct tuple both = tuple_interleave(at, left, right);
  if (is_known(both)) {
    return as_constant(at, both, narrowest_type(both), (tfp_shape){2, (int64_t[]){left.count, 2}});
  }
  return OP(at, "Reshape", both.computed,
            as_vector(at, JOIN(at, length_of(at, left), TUPLE(at, 2))));
}

term as_number(const struct site *at, struct tuple single, term like) {
  return single_value(single) != TFP_UNKNOWN_INT ? number(at, like, (double)single_value(single))
                                                 : cast(at, as_scalar(at, single), type_of(like));
}
