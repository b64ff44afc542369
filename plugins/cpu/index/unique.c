/* Unique in its four forms, and ListDiff. Each keeps the order in which things first appear. */
#include "cpu/index/families.h"
#include "cpu/index/keys.h"

/* The slices along the middle axis of keys of shape [outer, count, inner]. */
struct slices {
  struct keys keys;
  int64_t outer;
  int64_t count;
  int64_t inner;
};

/* Open addressing. A slot has a slice's number plus one, or zero. */
struct slice_table {
  const struct slices *slices;
  int64_t *slots;
  uint64_t mask;
};

static inline uint64_t mix(uint64_t hash, uint64_t more) {
  hash = (hash ^ more) * UINT64_C(0x9e3779b97f4a7c15);
  return hash ^ hash >> 32;
}

static inline uint64_t hash_key(uint64_t hash, const struct keys *keys, int64_t at) {
  if (keys->numbers != NULL) {
    /* Each NaN is new, so they must not pile up in one place. */
    return mix(hash, (uint64_t)(key_is_nan(keys, at) ? ~at : keys->numbers[at]));
  }
  for (uint64_t i = 0; i < keys->strings[at].size; i++) {
    hash = mix(hash + 1, (unsigned char)keys->strings[at].data[i]);
  }
  return hash;
}

static inline int64_t key_position(const struct slices *slices, int64_t outer, int64_t slice) {
  return (outer * slices->count + slice) * slices->inner;
}

static inline bool slices_equal(const struct slices *a, int64_t i, const struct slices *b,
                                int64_t j) {
  for (int64_t outer = 0; outer < a->outer; outer++) {
    for (int64_t inner = 0; inner < a->inner; inner++) {
      if (!keys_equal(&a->keys, key_position(a, outer, i) + inner, &b->keys,
                      key_position(b, outer, j) + inner)) {
        return false;
      }
    }
  }
  return true;
}

/* The slot that has an equal slice, or the empty one where it belongs. */
static inline int64_t *find_slot(const struct slice_table *table, const struct slices *slices,
                                 int64_t slice) {
  uint64_t hash = 0;
  for (int64_t outer = 0; outer < slices->outer; outer++) {
    for (int64_t inner = 0; inner < slices->inner; inner++) {
      hash = hash_key(hash, &slices->keys, key_position(slices, outer, slice) + inner);
    }
  }
  for (hash = mix(hash, 0);; hash++) {
    int64_t *slot = &table->slots[hash & table->mask];
    if (*slot == 0 || slices_equal(table->slices, *slot - 1, slices, slice)) {
      return slot;
    }
  }
}

static tfp_code new_table(tfp_call *call, const struct slices *slices, struct slice_table *table) {
  if (slices->count > INT32_MAX) {
    return INVALID(call, "%" PRId64 " elements are above the limit of %d", slices->count,
                   INT32_MAX);
  }
  int64_t size = 2;
  while (size < 2 * slices->count) {
    size *= 2;
  }
  *table = (struct slice_table){slices, .mask = (uint64_t)size - 1};
  return new_ints(call, size, &table->slots);
}

static tfp_code slices_along(tfp_call *call, const tfp_tensor *tensor, int32_t axis,
                             struct slices *slices) {
  slices->outer = tensor->count == 0 ? 0 : dims_product(tensor->dims, 0, axis);
  slices->count = tensor->dims[axis];
  slices->inner = dims_product(tensor->dims, axis + 1, tensor->rank);
  return keys_of(call, tensor, &slices->keys);
}

/* TFP_UNKNOWN_SIZE if it is not known yet. With no axis, x is a vector. */
static tfp_code find_axis(tfp_call *call, int32_t *axis) {
  struct ints given = {.all_known = true};
  if (call->input_count > 1) {
    TRY(expect_rank(call, 1, "axis", 1, 1));
    TRY(read_ints(call, 1, &given));
  }
  if (given.count > 1) {
    return INVALID(call, "axis must have at most one element, but has %" PRId64, given.count);
  }
  *axis = given.count == 0 ? 0 : TFP_UNKNOWN_SIZE;
  TRY(expect_rank(call, 0, "x", 1, given.count == 0 ? 1 : TFP_MAX_RANK));
  if (given.count == 0 || !given.all_known || call->inputs[0]->rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  return resolve_axis(call, int_at(&given, 0), call->inputs[0]->rank, axis);
}

static tfp_code infer_unique(tfp_call *call) {
  const tfp_tensor *x = call->inputs[0];
  int32_t axis;
  struct partial_shape shape;
  TRY(find_axis(call, &axis));
  if (axis == TFP_UNKNOWN_SIZE) {
    TRY(shape_of_rank(call, &shape, x->rank));
  } else {
    shape_assign(&shape, x->rank == TFP_UNKNOWN_SIZE ? VECTOR_OF(0) : shape_of(x));
    shape.dims[axis] = TFP_UNKNOWN_SIZE;
  }
  TRY(set_shape(call, 0, shape_view(&shape)));
  TRY(set_shape(call, 1, VECTOR_OF(axis == TFP_UNKNOWN_SIZE ? TFP_UNKNOWN_SIZE : dim_of(x, axis))));
  return call->output_count > 2 ? set_shape(call, 2, VECTOR_OF(TFP_UNKNOWN_SIZE)) : TFP_OK;
}

static tfp_code output_counts(tfp_call *call, const int64_t *ids, int64_t count, int64_t distinct) {
  int64_t *counts;
  TRY(new_ints(call, distinct, &counts));
  for (int64_t i = 0; i < count; i++) {
    counts[ids[i]]++;
  }
  return output_ints(call, 2, VECTOR_OF(distinct), counts);
}

static tfp_code run_unique(tfp_call *call) {
  const tfp_tensor *x = call->inputs[0];
  int32_t axis;
  struct slices slices;
  struct slice_table table;
  int64_t *ids;
  int64_t *firsts;
  TRY(find_axis(call, &axis));
  axis = (int32_t)max_i64(axis, 0);
  TRY(slices_along(call, x, axis, &slices));
  TRY(new_table(call, &slices, &table));
  TRY(new_ints(call, slices.count, &ids));
  TRY(new_ints(call, slices.count, &firsts));
  int64_t distinct = 0;
  for (int64_t i = 0; i < slices.count; i++) {
    int64_t *slot = find_slot(&table, &slices, i);
    if (*slot == 0) {
      *slot = i + 1;
      ids[i] = distinct;
      firsts[distinct++] = i;
    } else {
      ids[i] = ids[*slot - 1];
    }
  }
  struct partial_shape shape;
  const tfp_tensor *y;
  shape_assign(&shape, shape_of(x));
  shape.dims[axis] = distinct;
  struct indexed layout = {x->dtype, 1, slices.outer, slices.count, distinct, slices.inner};
  TRY(new_output(call, 0, shape_view(&shape), &y));
  TRY(gather_rows(call, &layout, firsts, y->data, x->data));
  TRY(output_ints(call, 1, VECTOR_OF(slices.count), ids));
  return call->output_count > 2 ? output_counts(call, ids, slices.count, distinct) : TFP_OK;
}

static tfp_code infer_list_diff(tfp_call *call) {
  TRY(expect_rank(call, 0, "x", 1, 1));
  TRY(expect_rank(call, 1, "y", 1, 1));
  TRY(set_shape(call, 0, VECTOR_OF(TFP_UNKNOWN_SIZE)));
  return set_shape(call, 1, VECTOR_OF(TFP_UNKNOWN_SIZE));
}

static tfp_code run_list_diff(tfp_call *call) {
  struct slices x;
  struct slices y;
  struct slice_table table;
  int64_t *kept;
  TRY(slices_along(call, call->inputs[0], 0, &x));
  TRY(slices_along(call, call->inputs[1], 0, &y));
  TRY(new_table(call, &y, &table));
  TRY(new_ints(call, x.count, &kept));
  for (int64_t i = 0; i < y.count; i++) {
    *find_slot(&table, &y, i) = i + 1;
  }
  int64_t count = 0;
  for (int64_t i = 0; i < x.count; i++) {
    if (*find_slot(&table, &x, i) == 0) {
      kept[count++] = i;
    }
  }
  TRY(output_rows(call, 0, call->inputs[0], kept, count));
  return output_ints(call, 1, VECTOR_OF(count), kept);
}

#define OUT_IDX "; out_idx: " INDEX_NAMES " = DT_INT32"
#define ALONG_AXIS "T: type; Taxis: " INDEX_NAMES " = DT_INT64" OUT_IDX
#define UNIQUE .kernel.types = KEY_TYPES, SIZED_BY_RUN(infer_unique, run_unique)

static const struct cpu_op ops[] = {
    {CPU_OP("Unique", "x: T", "y: T; idx: out_idx", "T: type" OUT_IDX), UNIQUE},
    {CPU_OP("UniqueV2", "x: T; axis: Taxis", "y: T; idx: out_idx", ALONG_AXIS), UNIQUE},
    {CPU_OP("UniqueWithCounts", "x: T", "y: T; idx: out_idx; count: out_idx", "T: type" OUT_IDX),
     UNIQUE},
    {CPU_OP("UniqueWithCountsV2", "x: T; axis: Taxis", "y: T; idx: out_idx; count: out_idx",
            ALONG_AXIS),
     UNIQUE},
    {CPU_OP("ListDiff", "x: T; y: T", "out: T; idx: out_idx", "T: type" OUT_IDX),
     .kernel.types = KEY_TYPES, SIZED_BY_RUN(infer_list_diff, run_list_diff)},
};

const struct cpu_family unique_family = {CPU_OPS(ops)};
