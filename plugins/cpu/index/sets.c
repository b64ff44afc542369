/* Ops on the sets, or sequences, that lie along the last axis of dense and sparse tensors. */
#include "cpu/index/families.h"
#include "cpu/index/keys.h"
#include "cpu/index/sparse.h"

/* One operand: its elements, and for each the number of its set in the shape of the sets. */
struct sets {
  tfp_shape shape;
  const tfp_tensor *values;
  struct keys keys;
  int64_t *ids;
};

static tfp_code expect_set_rank(tfp_call *call, int64_t rank) {
  if (rank == 0 || rank == 1) {
    return INVALID(call, "each operand must have rank at least 2, not %" PRId64, rank);
  }
  return TFP_OK;
}

static tfp_code read_dense_sets(tfp_call *call, int32_t input, struct sets *sets) {
  const tfp_tensor *values = call->inputs[input];
  *sets = (struct sets){{values->rank - 1, values->dims}, values};
  TRY(new_ints(call, values->count, &sets->ids));
  for (int64_t i = 0; i < values->count; i++) {
    sets->ids[i] = i / dim_of(values, -1);
  }
  return keys_of(call, values, &sets->keys);
}

/* Numbers the sets within `shape`, which is at least as large as their own. */
static tfp_code number_sets(tfp_call *call, const struct sparse *sparse, tfp_shape shape,
                            struct sets *sets) {
  if (shape_count(shape) == INT64_MAX) {
    return INVALID(call, "shape %s has too many elements", view_text(shape).text);
  }
  int64_t strides[TFP_MAX_RANK] = {0};
  dense_strides(shape.rank, shape.dims, strides);
  *sets = (struct sets){shape, sparse->values};
  TRY(sparse_offsets(call, sparse, strides, &sets->ids));
  TRY(attr_int_or(call->attrs, "validate_indices", false) ? check_sparse_order(call, sparse)
                                                          : TFP_OK);
  return keys_of(call, sparse->values, &sets->keys);
}

static tfp_code read_sparse_sets(tfp_call *call, int32_t first, struct sets *sets) {
  struct sparse sparse;
  TRY(read_sparse(call, first, &sparse));
  return number_sets(call, &sparse, (tfp_shape){sparse.rank - 1, sparse.dims}, sets);
}

/* The elements of two operands are numbered one after the other. */
static const struct sets *side_of(const struct sets *pair, int64_t *element) {
  if (*element < pair[0].values->count) {
    return &pair[0];
  }
  *element -= pair[0].values->count;
  return &pair[1];
}

static int compare_members(const void *context, int64_t i, int64_t j) {
  const struct sets *a = side_of(context, &i);
  const struct sets *b = side_of(context, &j);
  int order = compare_tuples(&a->ids[i], &b->ids[j], 1);
  return order != 0 ? order : compare_keys(&a->keys, i, &b->keys, j);
}

/* Bit n: the result has what is in the first operand only (1), the second only (2) or both (3). */
static tfp_code read_operation(tfp_call *call, unsigned *kept) {
  static const struct {
    const char *name;
    unsigned kept;
  } operations[] = {{"a-b", 0x2}, {"b-a", 0x4}, {"intersection", 0x8}, {"union", 0xe}};
  const char *name = attr_string(call->attrs, "set_operation");
  for (size_t i = 0; i < COUNT_OF(operations); i++) {
    if (same_word(name, operations[i].name)) {
      *kept = operations[i].kept;
      return TFP_OK;
    }
  }
  return INVALID(call, "set_operation is '%s', not a-b, b-a, intersection or union", name);
}

/* A dense operand is one input, and comes before a sparse one. */
static bool is_sparse(const tfp_call *call, int32_t side) {
  return call->input_count >= (side == 0 ? 6 : 4);
}

static int32_t first_input(const tfp_call *call, int32_t side) {
  return side * (is_sparse(call, 0) ? 3 : 1);
}

static tfp_code infer_operation(tfp_call *call) {
  struct sparse_size size = ANY_SPARSE_SIZE;
  unsigned kept;
  TRY(read_operation(call, &kept));
  for (int32_t side = 0; side < 2; side++) {
    int32_t first = first_input(call, side);
    if (is_sparse(call, side)) {
      TRY(expect_sparse(call, first, &size));
    } else if (!merge_dim(&size.rank, call->inputs[first]->rank)) {
      return INVALID(call, "the operands have ranks %" PRId64 " and %d", size.rank,
                     call->inputs[first]->rank);
    }
  }
  TRY(expect_set_rank(call, size.rank));
  return set_sparse_shapes(call, TFP_UNKNOWN_SIZE, size.rank);
}

static tfp_code output_members(tfp_call *call, const struct sets *pair, const int64_t *members,
                               int64_t count) {
  struct partial_shape shape;
  const tfp_tensor *indices;
  const tfp_tensor *values;
  int32_t last = pair->shape.rank;
  shape_assign(&shape, pair->shape);
  TRY(shape_append(call, &shape, VECTOR_OF(0)));
  TRY(new_output(call, 0, MATRIX_OF(count, shape.rank), &indices));
  TRY(new_output(call, 1, VECTOR_OF(count), &values));
  for (int64_t i = 0, previous = -1, place = 0; i < count; i++) {
    int64_t element = members[i];
    const struct sets *side = side_of(pair, &element);
    int64_t id = side->ids[element];
    int64_t *index = element_at(indices, i * shape.rank);
    place = id == previous ? place + 1 : 0;
    previous = id;
    index[last] = place;
    shape.dims[last] = max_i64(shape.dims[last], place + 1);
    for (int32_t axis = last - 1; axis >= 0; axis--) {
      index[axis] = id % shape.dims[axis];
      id /= shape.dims[axis];
    }
    TRY(host->tensor->copy_elements(values->dtype, element_at(values, i),
                                    element_at(side->values, element), 1, call->status));
  }
  return output_ints(call, 2, VECTOR_OF(shape.rank), shape.dims);
}

static tfp_code run_operation(tfp_call *call) {
  struct sets pair[2];
  unsigned kept;
  TRY(read_operation(call, &kept));
  for (int32_t side = 0; side < 2; side++) {
    TRY(is_sparse(call, side) ? read_sparse_sets(call, first_input(call, side), &pair[side])
                              : read_dense_sets(call, first_input(call, side), &pair[side]));
  }
  if (!same_shape(pair[0].shape, pair[1].shape)) {
    return INVALID(call, "the operands have sets in shapes %s and %s, which must be the same",
                   view_text(pair[0].shape).text, view_text(pair[1].shape).text);
  }
  int64_t total = pair[0].values->count + pair[1].values->count;
  int64_t *order;
  TRY(sort_positions(call, total, compare_members, pair, &order));
  int64_t count = 0;
  for (int64_t first = 0, end = 0; first < total; first = end) {
    unsigned sides = 0;
    for (; end < total && compare_members(pair, order[first], order[end]) == 0; end++) {
      sides |= order[end] < pair[0].values->count ? 1 : 2;
    }
    order[count] = order[first];
    count += kept >> sides & 1;
  }
  return output_members(call, pair, order, count);
}

/* For ops with a result for each set of their sparse operands. */
static tfp_code infer_per_set(tfp_call *call) {
  struct sparse_size size = ANY_SPARSE_SIZE;
  for (int32_t first = 0; first < call->input_count; first += 3) {
    TRY(expect_sparse(call, first, &size));
  }
  TRY(expect_set_rank(call, size.rank));
  return host->call->set_shape(call, 0, (int32_t)max_i64(size.rank - 1, TFP_UNKNOWN_SIZE), NULL);
}

static tfp_code run_size(tfp_call *call) {
  struct sets pair[2] = {0};
  int64_t *order;
  const tfp_tensor *sizes;
  TRY(read_sparse_sets(call, 0, pair));
  TRY(sort_positions(call, pair->values->count, compare_members, pair, &order));
  TRY(output_zeros(call, 0, pair->shape, &sizes));
  for (int64_t i = 0; i < pair->values->count; i++) {
    ((int32_t *)sizes->data)[pair->ids[order[i]]] +=
        i == 0 || compare_members(pair, order[i - 1], order[i]) != 0;
  }
  return TFP_OK;
}

struct sequence {
  const struct keys *keys;
  const int64_t *elements;
  int64_t length;
};

/* Levenshtein's. `costs` is room for one more than the length of `b`. */
static int64_t count_edits(struct sequence a, struct sequence b, int64_t *costs) {
  for (int64_t j = 0; j <= b.length; j++) {
    costs[j] = j;
  }
  for (int64_t i = 0; i < a.length; i++) {
    int64_t diagonal = costs[0]++;
    for (int64_t j = 0; j < b.length; j++) {
      int64_t replaced = diagonal + !keys_equal(a.keys, a.elements[i], b.keys, b.elements[j]);
      diagonal = costs[j + 1];
      costs[j + 1] = min_i64(replaced, min_i64(costs[j], diagonal) + 1);
    }
  }
  return costs[b.length];
}

static tfp_code run_edit_distance(tfp_call *call) {
  struct sparse operands[2];
  struct partial_shape shape;
  const tfp_tensor *distances;
  TRY(read_sparse(call, 0, &operands[0]));
  TRY(read_sparse(call, 3, &operands[1]));
  shape.rank = operands[0].rank - 1;
  for (int32_t i = 0; i < shape.rank; i++) {
    shape.dims[i] = max_i64(operands[0].dims[i], operands[1].dims[i]);
  }
  TRY(new_output(call, 0, shape_view(&shape), &distances));
  struct sets pair[2];
  struct buckets buckets[2];
  for (int32_t side = 0; side < 2; side++) {
    TRY(number_sets(call, &operands[side], shape_view(&shape), &pair[side]));
    TRY(fill_buckets(call, pair[side].ids, operands[side].count, distances->count, &buckets[side]));
  }
  int64_t *costs;
  TRY(new_ints(call, operands[1].count + 1, &costs));
  bool normalizes = attr_int(call->attrs, "normalize");
  for (int64_t i = 0; i < distances->count; i++) {
    struct sequence sequences[2];
    for (int32_t side = 0; side < 2; side++) {
      const int64_t *starts = buckets[side].starts + i;
      sequences[side] = (struct sequence){&pair[side].keys, buckets[side].order + starts[0],
                                          starts[1] - starts[0]};
    }
    float edits = (float)count_edits(sequences[0], sequences[1], costs);
    ((float *)distances->data)[i] =
        normalizes && edits > 0 ? edits / (float)sequences[1].length : edits;
  }
  return TFP_OK;
}

#define SET_ATTRS                                                                                  \
  "validate_indices: bool = true; T: {int8, int16, int32, int64, uint8, uint16, string}"
#define OPERATION(name, inputs)                                                                    \
  CPU_OP(name, inputs, SPARSE("result_"), "set_operation: string; " SET_ATTRS),                    \
      SIZED_BY_RUN(infer_operation, run_operation)

static const struct cpu_op ops[] = {
    {OPERATION("DenseToDenseSetOperation", "set1: T; set2: T")},
    {OPERATION("DenseToSparseSetOperation", "set1: T; " SPARSE("set2_"))},
    {OPERATION("SparseToSparseSetOperation", SPARSE("set1_") "; " SPARSE("set2_"))},
    {CPU_OP("SetSize", SPARSE("set_"), "size: int32", SET_ATTRS),
     SIZED_BY_RUN(infer_per_set, run_size)},
    {CPU_OP("EditDistance", SPARSE("hypothesis_") "; " SPARSE("truth_"), "output: float",
            "normalize: bool = true; T: type"),
     .kernel.types = KEY_TYPES, SIZED_BY_RUN(infer_per_set, run_edit_distance)},
};

const struct cpu_family sets_family = {CPU_OPS(ops)};
