/* Ragged tensors as sparse and as dense ones. */
#include "cpu/index/families.h"
#include "cpu/index/ragged.h"
#include "cpu/index/sparse.h"

#include <string.h>

static int64_t longest_row(const struct level *level) {
  int64_t longest = 0;
  for (int64_t row = 0; row < level->rows; row++) {
    longest = max_i64(longest, level->splits[row + 1] - level->splits[row]);
  }
  return longest;
}

static tfp_code bounding_shape(tfp_call *call, const struct ragged *ragged,
                               struct partial_shape *shape) {
  shape_assign(shape, VECTOR_OF(ragged->levels[0].rows));
  for (int32_t i = 0; i < ragged->depth; i++) {
    TRY(shape_append(call, shape, VECTOR_OF(longest_row(&ragged->levels[i]))));
  }
  return shape_append(call, shape, shape_tail(shape_of(ragged->values), 1));
}

static tfp_code infer_to_sparse(tfp_call *call) {
  int32_t depth = call->input_count - 1;
  const tfp_tensor *values = call->inputs[depth];
  TRY(expect_ragged(call, depth));
  return set_sparse_shapes(call, values->count,
                           values->rank == TFP_UNKNOWN_SIZE ? TFP_UNKNOWN_SIZE
                                                            : depth + values->rank);
}

static void list_indices(const struct ragged *ragged, tfp_shape shape, int64_t *indices) {
  int32_t depth = ragged->depth;
  int64_t rows[TFP_MAX_RANK + 1] = {0}; /* at each level, the one that holds the value */
  int64_t index[TFP_MAX_RANK] = {0};
  int64_t width = row_width(ragged->values);
  for (; width > 0 && rows[depth] < ragged->values->dims[0]; rows[depth]++) {
    for (int32_t i = depth - 1; i >= 0; i--) {
      const int64_t *splits = ragged->levels[i].splits;
      while (splits[rows[i] + 1] <= rows[i + 1]) {
        rows[i]++;
      }
      index[i + 1] = rows[i + 1] - splits[rows[i]];
    }
    index[0] = rows[0];
    for (int64_t i = 0; i < width; i++, indices += shape.rank) {
      memcpy(indices, index, (size_t)shape.rank * sizeof *index);
      for (int32_t axis = shape.rank - 1; axis > depth && ++index[axis] == shape.dims[axis];
           axis--) {
        index[axis] = 0;
      }
    }
  }
}

static tfp_code run_to_sparse(tfp_call *call) {
  struct ragged ragged;
  struct partial_shape shape;
  TRY(read_ragged(call, call->input_count - 1, &ragged));
  TRY(bounding_shape(call, &ragged, &shape));
  list_indices(&ragged, shape_view(&shape), call->outputs[0]->data);
  memcpy(call->outputs[2]->data, shape.dims, (size_t)shape.rank * sizeof *shape.dims);
  return copy_tensor(call, call->outputs[1]->data, ragged.values);
}

enum { SHAPE, VALUES, DEFAULT_VALUE, PARTITIONS };

static bool partition_is(const tfp_call *call, int32_t index, const char *kind) {
  return strcmp(attr_of(call->attrs, "row_partition_types")->strings[index].data, kind) == 0;
}

/* Row ids do not say how many rows there are, so the outermost come after a FIRST_DIM_SIZE. */
static tfp_code count_levels(tfp_call *call, int32_t *depth) {
  const tfp_attr *kinds = attr_of(call->attrs, "row_partition_types");
  if (kinds->count != call->input_count - PARTITIONS) {
    return INVALID(call, "there are %d row_partition_types for %d tensors", kinds->count,
                   call->input_count - PARTITIONS);
  }
  int32_t first = partition_is(call, 0, "FIRST_DIM_SIZE");
  *depth = kinds->count - first;
  if (*depth < 1 || *depth >= TFP_MAX_RANK) {
    return INVALID(call, "ragged rank %d is outside [1, %d)", *depth, TFP_MAX_RANK);
  }
  for (int32_t i = first; i < kinds->count; i++) {
    if (!partition_is(call, i, "ROW_SPLITS") &&
        (i == 0 || !partition_is(call, i, "VALUE_ROWIDS"))) {
      return INVALID(call, "row_partition_types[%d] cannot be '%s'", i, kinds->strings[i].data);
    }
    TRY(expect_rank(call, PARTITIONS + i, "each row partition", 1, 1));
  }
  return first == 1 ? expect_rank(call, PARTITIONS, "the FIRST_DIM_SIZE", 0, 0) : TFP_OK;
}

/* What the shape input, in which -1 leaves a size or the rank open, and the values say. */
static tfp_code stated_shape(tfp_call *call, int32_t depth, struct partial_shape *shape) {
  TRY(expect_rank(call, SHAPE, "shape", 0, 1));
  TRY(expect_rank(call, VALUES, "values", 1, TFP_MAX_RANK));
  TRY(shape_of_rank(call, shape, depth + 1));
  TRY(shape_append(call, shape, shape_tail(shape_of(call->inputs[VALUES]), 1)));
  if (call->inputs[SHAPE]->rank != 1) {
    return TFP_OK;
  }
  struct ints sizes;
  struct partial_shape given;
  TRY(read_ints(call, SHAPE, &sizes));
  TRY(shape_of_rank(call, &given, sizes.count));
  for (int32_t i = 0; i < given.rank; i++) {
    int64_t size = int_at(&sizes, i);
    if (size < -1 && size != TFP_UNKNOWN_INT) {
      return INVALID(call, "shape[%d] = %" PRId64 " must be at least -1", i, size);
    }
    given.dims[i] = max_i64(size, TFP_UNKNOWN_SIZE);
  }
  if (!shape_merge(shape, shape_view(&given))) {
    return INVALID(call, "shape %s does not fit a ragged tensor of shape %s",
                   view_text(shape_view(&given)).text, view_text(shape_view(shape)).text);
  }
  return TFP_OK;
}

static tfp_code infer_to_dense(tfp_call *call) {
  int32_t depth;
  struct partial_shape shape;
  TRY(count_levels(call, &depth));
  TRY(stated_shape(call, depth, &shape));
  const tfp_tensor *values = call->inputs[VALUES];
  const tfp_tensor *fill = call->inputs[DEFAULT_VALUE];
  for (int32_t back = 1; values->rank != TFP_UNKNOWN_SIZE && back <= fill->rank; back++) {
    int64_t dim = dim_of(fill, -back);
    if (back >= values->rank || (dim != 1 && !merge_dim(&dim, dim_of(values, -back)))) {
      return INVALID(call, "default_value of shape %s does not broadcast to a row of %s",
                     shape_text(fill).text, shape_text(values).text);
    }
  }
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code level_from_row_ids(tfp_call *call, const tfp_tensor *row_ids, int64_t rows,
                                   struct level *level) {
  const int64_t *ids;
  struct buckets buckets;
  TRY(ints_of(call, row_ids, &ids));
  TRY(check_range(call, "value_rowids", ids, row_ids->count, rows));
  for (int64_t i = 1; i < row_ids->count; i++) {
    if (ids[i] < ids[i - 1]) {
      return INVALID(call, "value_rowids must be sorted, but %" PRId64 " follows %" PRId64, ids[i],
                     ids[i - 1]);
    }
  }
  TRY(fill_buckets(call, ids, row_ids->count, rows, &buckets));
  *level = (struct level){rows, buckets.starts};
  return TFP_OK;
}

static tfp_code read_partitions(tfp_call *call, struct ragged *ragged) {
  TRY(count_levels(call, &ragged->depth));
  ragged->values = call->inputs[VALUES];
  int32_t first = call->input_count - PARTITIONS - ragged->depth;
  int64_t rows = 0;
  TRY(first == 1 ? read_size(call, PARTITIONS, "the FIRST_DIM_SIZE", &rows) : TFP_OK);
  for (int32_t i = 0; i < ragged->depth; i++) {
    const tfp_tensor *partition = call->inputs[PARTITIONS + first + i];
    struct level *level = &ragged->levels[i];
    TRY(partition_is(call, first + i, "ROW_SPLITS")
            ? read_level(call, partition, level)
            : level_from_row_ids(call, partition, rows, level));
    TRY(i > 0 ? check_level_end(call, level - 1, level->rows) : TFP_OK);
    rows = level->splits[level->rows];
    TRY(i == ragged->depth - 1 ? check_level_end(call, level, ragged->values->dims[0]) : TFP_OK);
  }
  return TFP_OK;
}

static tfp_code fill_with_default(tfp_call *call, const tfp_tensor *dense) {
  const tfp_tensor *fill = call->inputs[DEFAULT_VALUE];
  struct region region;
  region_start(&region, 0, 0);
  for (int64_t back = 1, stride = 1; back <= dense->rank; back++) {
    int64_t dim = back <= fill->rank ? fill->dims[fill->rank - back] : 1;
    region_axis(&region, dense->dims[dense->rank - back], region.count, dim == 1 ? 0 : stride);
    stride *= dim;
  }
  return copy_region(call, &region, dense->dtype, dense->data, fill->data);
}

/* Copies what fits of some rows of a level to the dense tensor, from element `at` on. */
static tfp_code copy_rows(tfp_call *call, const struct ragged *ragged, const tfp_tensor *dense,
                          int32_t axis, int64_t first, int64_t end, int64_t at) {
  int64_t count = min_i64(end - first, dense->dims[axis]);
  int64_t stride = dims_product(dense->dims, axis + 1, dense->rank);
  if (axis == ragged->depth && count > 0) {
    return host->tensor->copy_elements(dense->dtype, element_at(dense, at),
                                       element_at(ragged->values, first * stride), count * stride,
                                       call->status);
  }
  for (int64_t i = 0; i < count; i++) {
    const int64_t *splits = ragged->levels[axis].splits + first + i;
    TRY(copy_rows(call, ragged, dense, axis + 1, splits[0], splits[1], at + i * stride));
  }
  return TFP_OK;
}

static tfp_code run_to_dense(tfp_call *call) {
  struct ragged ragged = {0};
  struct partial_shape shape;
  struct partial_shape bounds;
  const tfp_tensor *dense;
  TRY(read_partitions(call, &ragged));
  TRY(stated_shape(call, ragged.depth, &shape));
  TRY(bounding_shape(call, &ragged, &bounds));
  for (int32_t i = 0; i < shape.rank; i++) {
    shape.dims[i] = shape.dims[i] == TFP_UNKNOWN_SIZE ? bounds.dims[i] : shape.dims[i];
  }
  TRY(new_output(call, 0, shape_view(&shape), &dense));
  if (dense->count == 0) {
    return TFP_OK;
  }
  TRY(fill_with_default(call, dense));
  return copy_rows(call, &ragged, dense, 0, 0, ragged.levels[0].rows, 0);
}

static const struct cpu_op ops[] = {
    {CPU_OP("RaggedTensorToSparse", "rt_nested_splits: RAGGED_RANK * Tsplits; rt_dense_values: T",
            "sparse_indices: int64; sparse_values: T; sparse_dense_shape: int64",
            "RAGGED_RANK: int >= 1; T: type; " SPLITS_TYPE),
     .op.infer = infer_to_sparse, .kernel.run = run_to_sparse},
    {CPU_OP("RaggedTensorToTensor",
            "shape: Tshape; values: T; default_value: T; "
            "row_partition_tensors: num_row_partition_tensors * Tindex",
            "result: T",
            "T: type; Tindex: {int64, int32}; Tshape: {int64, int32}; "
            "num_row_partition_tensors: int >= 1; row_partition_types: list(string)"),
     SIZED_BY_RUN(infer_to_dense, run_to_dense)},
};

const struct cpu_family ragged_convert_family = {CPU_OPS(ops)};
