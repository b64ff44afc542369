/* Ops that rearrange a sparse tensor's entries, whatever their type. */
#include "cpu/index/families.h"
#include "cpu/index/sparse.h"

#include <string.h>

/* Indices may also be one number, or a vector of them, for a dense vector. */
static tfp_code infer_to_dense(tfp_call *call) {
  const tfp_tensor *indices = call->inputs[0];
  TRY(expect_rank(call, 0, "sparse_indices", 0, 2));
  TRY(expect_rank(call, 1, "output_shape", 1, 1));
  TRY(expect_rank(call, 2, "sparse_values", 0, 1));
  TRY(expect_rank(call, 3, "default_value", 0, 0));
  if (indices->rank != TFP_UNKNOWN_SIZE) {
    TRY(expect_shape(call, 1, "output_shape",
                     VECTOR_OF(indices->rank == 2 ? indices->dims[1] : 1)));
  }
  if (call->inputs[2]->rank == 1) {
    TRY(expect_shape(call, 2, "sparse_values",
                     VECTOR_OF(indices->rank == 0 ? 1 : dim_of(indices, 0))));
  }
  struct ints sizes;
  struct partial_shape shape;
  TRY(read_ints(call, 1, &sizes));
  TRY(shape_from_ints(call, &shape, &sizes));
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code run_to_dense(tfp_call *call) {
  const tfp_tensor *indices = call->inputs[0];
  const tfp_tensor *dense = call->outputs[0];
  struct sparse sparse = {indices->rank == 0 ? 1 : indices->dims[0], dense->rank,
                          .dims = dense->dims};
  int64_t strides[TFP_MAX_RANK];
  int64_t *offsets;
  dense_strides(dense->rank, dense->dims, strides);
  TRY(ints_of(call, indices, &sparse.indices));
  TRY(sparse_offsets(call, &sparse, strides, &offsets));
  TRY(attr_int(call->attrs, "validate_indices") ? check_sparse_order(call, &sparse) : TFP_OK);
  TRY(fill_tensor(call, dense, call->inputs[3]->data));
  struct scattering job = {NULL, dense->dtype, sparse.count,
                           1,    offsets,      .repeats = call->inputs[2]->rank == 0};
  return scatter_rows(&job, dense->data, call->inputs[2]->data, call->status);
}

static tfp_code infer_reorder(tfp_call *call) {
  struct sparse_size size = ANY_SPARSE_SIZE;
  TRY(expect_sparse(call, 0, &size));
  return set_sparse_shapes(call, size.count, size.rank);
}

static tfp_code run_reorder(tfp_call *call) {
  struct sparse sparse;
  int64_t *order;
  TRY(read_sparse(call, 0, &sparse));
  TRY(sort_tuples(call, sparse.indices, sparse.count, sparse.rank, &order));
  TRY(output_indices(call, 0, &sparse, order, sparse.count));
  return output_rows(call, 1, sparse.values, order, sparse.count);
}

static tfp_code infer_reshape(tfp_call *call) {
  TRY(expect_rank(call, 0, "input_indices", 2, 2));
  TRY(expect_shape(call, 1, "input_shape", VECTOR_OF(dim_of(call->inputs[0], 1))));
  TRY(expect_rank(call, 2, "new_shape", 1, 1));
  int64_t rank = call->inputs[2]->count;
  TRY(set_shape(call, 0, MATRIX_OF(dim_of(call->inputs[0], 0), rank)));
  return set_shape(call, 1, VECTOR_OF(rank));
}

/* The product of the sizes. If `open` is given, one of them may be -1, and it learns which. */
static tfp_code count_elements(tfp_call *call, const tfp_tensor *sizes, int64_t *count,
                               int64_t *open) {
  *count = 1;
  for (int64_t i = 0; i < sizes->count; i++) {
    int64_t size = index_at(sizes, i);
    if (size == -1 && open != NULL && *open < 0) {
      *open = i;
    } else if (size < 0) {
      return INVALID(call, "size %" PRId64 " of dimension %" PRId64 " must not be negative", size,
                     i);
    } else {
      TRY(dim_multiply(call, count, size));
    }
  }
  return TFP_OK;
}

static tfp_code resolve_new_shape(tfp_call *call) {
  int64_t count;
  int64_t stated;
  int64_t open = -1;
  TRY(count_elements(call, call->inputs[1], &count, NULL));
  TRY(count_elements(call, call->inputs[2], &stated, &open));
  if ((open < 0 ? stated != count : stated == 0 || count % stated != 0) ||
      (count == 0 && call->inputs[0]->dims[0] > 0)) {
    return INVALID(call, "a sparse tensor of %" PRId64 " elements cannot take shape %s", count,
                   dims_text((int32_t)call->inputs[2]->count, call->inputs[2]->data).text);
  }
  TRY(copy_tensor(call, call->outputs[1]->data, call->inputs[2]));
  if (open >= 0) {
    index_set(call->outputs[1], open, count / stated);
  }
  return TFP_OK;
}

static tfp_code run_reshape(tfp_call *call) {
  TRY(resolve_new_shape(call));
  const int64_t *old_index = call->inputs[0]->data;
  const int64_t *old_dims = call->inputs[1]->data;
  const int64_t *dims = call->outputs[1]->data;
  int64_t rank = call->outputs[1]->count;
  int64_t *indices = call->outputs[0]->data;
  for (int64_t first = 0; first < call->outputs[0]->count; first += rank) {
    uint64_t flat = 0; /* indices that are out of range stay so */
    for (int64_t axis = 0; axis < call->inputs[1]->count; axis++) {
      flat = flat * (uint64_t)old_dims[axis] + (uint64_t)*old_index++;
    }
    int64_t rest = (int64_t)flat;
    for (int64_t axis = rank - 1; axis > 0; axis--) {
      indices[first + axis] = rest % dims[axis];
      rest /= dims[axis];
    }
    indices[first] = rest;
  }
  return TFP_OK;
}

/* Supplies three outputs, `step` apart: these entries, seen from the corner of a box. */
static tfp_code output_box(tfp_call *call, int32_t first, int32_t step, const struct sparse *sparse,
                           const int64_t *picked, int64_t count, const int64_t *corner,
                           const int64_t *dims) {
  TRY(output_indices(call, first, sparse, picked, count));
  int64_t *index = call->outputs[first]->data;
  for (int64_t entry = 0; entry < count; entry++) {
    for (int32_t axis = 0; axis < sparse->rank; axis++) {
      *index++ -= corner[axis];
    }
  }
  TRY(output_rows(call, first + step, sparse->values, picked, count));
  return output_ints(call, first + 2 * step, VECTOR_OF(sparse->rank), dims);
}

static tfp_code infer_slice(tfp_call *call) {
  struct sparse_size size = ANY_SPARSE_SIZE;
  TRY(expect_sparse(call, 0, &size));
  TRY(expect_shape(call, 3, "start", VECTOR_OF(size.rank)));
  TRY(expect_shape(call, 4, "size", VECTOR_OF(size.rank)));
  return set_sparse_shapes(call, TFP_UNKNOWN_SIZE, size.rank);
}

static tfp_code run_slice(tfp_call *call) {
  const int64_t *start = call->inputs[3]->data;
  const int64_t *size = call->inputs[4]->data;
  struct sparse sparse;
  int64_t *picked;
  int64_t dims[TFP_MAX_RANK];
  TRY(read_sparse(call, 0, &sparse));
  TRY(new_ints(call, sparse.count, &picked));
  for (int32_t axis = 0; axis < sparse.rank; axis++) {
    if (start[axis] < 0 || size[axis] < 0) {
      return INVALID(call, "start %" PRId64 " and size %" PRId64 " must not be negative",
                     start[axis], size[axis]);
    }
    dims[axis] = max_i64(min_i64(size[axis], sparse.dims[axis] - start[axis]), 0);
  }
  int64_t count = 0;
  for (int64_t entry = 0; entry < sparse.count; entry++) {
    const int64_t *index = sparse_index(&sparse, entry);
    bool is_inside = true;
    for (int32_t axis = 0; is_inside && axis < sparse.rank; axis++) {
      is_inside = index[axis] >= start[axis] && index[axis] - start[axis] < size[axis];
    }
    picked[count] = entry;
    count += is_inside;
  }
  return output_box(call, 0, 1, &sparse, picked, count, start, dims);
}

static tfp_code infer_split(tfp_call *call) {
  struct sparse_size size = ANY_SPARSE_SIZE;
  TRY(expect_rank(call, 0, "split_dim", 0, 0));
  TRY(expect_sparse(call, 1, &size));
  int32_t parts = call->output_count / 3;
  for (int32_t i = 0; i < parts; i++) {
    TRY(set_shape(call, i, MATRIX_OF(TFP_UNKNOWN_SIZE, size.rank)));
    TRY(set_shape(call, parts + i, VECTOR_OF(TFP_UNKNOWN_SIZE)));
    TRY(set_shape(call, 2 * parts + i, VECTOR_OF(size.rank)));
  }
  return TFP_OK;
}

/* The first parts are longer by one if the size does not divide. */
static tfp_code run_split(tfp_call *call) {
  int32_t parts = call->output_count / 3;
  struct sparse sparse;
  int32_t axis;
  TRY(read_sparse(call, 1, &sparse));
  TRY(check_sparse_bounds(call, &sparse));
  TRY(resolve_axis(call, index_at(call->inputs[0], 0), sparse.rank, &axis));
  int64_t size = sparse.dims[axis];
  if (parts > size) {
    return INVALID(call, "a size of %" PRId64 " cannot be split in %d", size, parts);
  }
  int64_t *ids;
  TRY(new_ints(call, sparse.count, &ids));
  int64_t longer = size % parts;
  for (int64_t entry = 0; entry < sparse.count; entry++) {
    int64_t index = sparse_index(&sparse, entry)[axis];
    ids[entry] = index < part_start(size, parts, longer) ? index / (size / parts + 1)
                                                         : (index - longer) / (size / parts);
  }
  struct buckets buckets;
  TRY(fill_buckets(call, ids, sparse.count, parts, &buckets));
  int64_t corner[TFP_MAX_RANK] = {0};
  struct partial_shape shape;
  shape_assign(&shape, sparse_shape(&sparse));
  for (int32_t i = 0; i < parts; i++) {
    corner[axis] = part_start(size, parts, i);
    shape.dims[axis] = part_start(size, parts, i + 1) - corner[axis];
    TRY(output_box(call, i, parts, &sparse, buckets.order + buckets.starts[i],
                   buckets.starts[i + 1] - buckets.starts[i], corner, shape.dims));
  }
  return TFP_OK;
}

static tfp_code measure_concat(tfp_call *call, struct sparse_size *total) {
  int32_t parts = call->input_count / 3;
  struct sparse_size size = ANY_SPARSE_SIZE;
  total->count = 0;
  for (int32_t i = 0; i < parts; i++) {
    TRY(expect_spread_sparse(call, i, parts, &size));
    TRY(dim_add(call, &total->count, size.count));
  }
  total->rank = size.rank;
  return TFP_OK;
}

static tfp_code infer_concat(tfp_call *call) {
  struct sparse_size total;
  TRY(measure_concat(call, &total));
  return set_sparse_shapes(call, total.count, total.rank);
}

/* Lists the indices of all parts, each moved along the axis past those before it. */
static tfp_code join_indices(tfp_call *call, int32_t axis, int64_t *indices,
                             struct partial_shape *shape) {
  int32_t parts = call->input_count / 3;
  int64_t offset = 0;
  for (int32_t i = 0; i < parts; i++) {
    struct sparse part;
    TRY(read_spread_sparse(call, i, parts, &part));
    TRY(check_sparse_bounds(call, &part));
    shape->dims[axis] = TFP_UNKNOWN_SIZE;
    if (!shape_merge(shape, sparse_shape(&part))) {
      return INVALID(call, "input %d has shape %s, which does not match %s", i,
                     view_text(sparse_shape(&part)).text, view_text(shape_view(shape)).text);
    }
    TRY(dim_add(call, &shape->dims[axis], offset));
    memcpy(indices, part.indices, (size_t)(part.count * part.rank) * sizeof *indices);
    for (int64_t entry = 0; entry < part.count; entry++, indices += part.rank) {
      indices[axis] += offset;
    }
    offset = shape->dims[axis];
  }
  return TFP_OK;
}

static tfp_code run_concat(tfp_call *call) {
  struct sparse_size total;
  struct partial_shape shape;
  int32_t axis;
  int64_t *indices;
  int64_t *order;
  int64_t *places;
  TRY(measure_concat(call, &total));
  TRY(shape_of_rank(call, &shape, total.rank));
  TRY(resolve_axis(call, attr_int(call->attrs, "concat_dim"), shape.rank, &axis));
  TRY(new_ints(call, total.count * total.rank, &indices));
  TRY(join_indices(call, axis, indices, &shape));
  TRY(sort_tuples(call, indices, total.count, total.rank, &order));
  TRY(output_indices(call, 0, &(struct sparse){total.count, shape.rank, indices}, order,
                     total.count));
  TRY(new_ints(call, total.count, &places));
  for (int64_t i = 0; i < total.count; i++) {
    places[order[i]] = i;
  }
  const tfp_tensor *values;
  TRY(new_output(call, 1, VECTOR_OF(total.count), &values));
  for (int32_t parts = call->input_count / 3, i = 0; i < parts; i++) {
    const tfp_tensor *part = call->inputs[parts + i];
    struct scattering job = {NULL, part->dtype, part->count, 1, places};
    TRY(scatter_rows(&job, values->data, part->data, call->status));
    places += part->count;
  }
  return output_ints(call, 2, VECTOR_OF(shape.rank), shape.dims);
}

static const struct cpu_op ops[] = {
    {CPU_OP("SparseToDense",
            "sparse_indices: Tindices; output_shape: Tindices; sparse_values: T; default_value: T",
            "dense: T", "validate_indices: bool = true; T: type; Tindices: " INDEX_NAMES),
     .op.infer = infer_to_dense, .kernel.run = run_to_dense},
    {CPU_OP("SparseReorder", SPARSE("input_"), "output_indices: int64; output_values: T",
            "T: type"),
     SIZED_BY_RUN(infer_reorder, run_reorder)},
    {CPU_OP("SparseReshape", "input_indices: int64; input_shape: int64; new_shape: int64",
            "output_indices: int64; output_shape: int64", NULL),
     .op.infer = infer_reshape, .kernel.run = run_reshape},
    {CPU_OP("SparseSlice", SPARSE("") "; start: int64; size: int64", SPARSE("output_"), "T: type"),
     SIZED_BY_RUN(infer_slice, run_slice)},
    {CPU_OP("SparseSplit", "split_dim: int64; " SPARSE(""),
            "output_indices: num_split * int64; output_values: num_split * T; "
            "output_shape: num_split * int64",
            "num_split: int >= 1; T: type"),
     SIZED_BY_RUN(infer_split, run_split)},
    {CPU_OP("SparseConcat", "indices: N * int64; values: N * T; shapes: N * int64",
            SPARSE("output_"), "concat_dim: int; N: int >= 2; T: type"),
     SIZED_BY_RUN(infer_concat, run_concat)},
};

const struct cpu_family sparse_layout_family = {CPU_OPS(ops)};
