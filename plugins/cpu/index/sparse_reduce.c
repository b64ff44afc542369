/* Reductions and softmax over the entries of a sparse tensor. Absent ones take no part. */
#include "cpu/index/families.h"
#include "cpu/index/fold.h"
#include "cpu/index/sparse.h"

#include <math.h>

static tfp_code infer_reduce(tfp_call *call) {
  struct sparse_size size = ANY_SPARSE_SIZE;
  TRY(expect_sparse(call, 0, &size));
  TRY(expect_rank(call, 3, "reduction_axes", 0, 1));
  int64_t rank = attr_int(call->attrs, "keep_dims") ? size.rank : TFP_UNKNOWN_SIZE;
  return call->output_count > 1 ? set_sparse_shapes(call, TFP_UNKNOWN_SIZE, rank)
                                : host->call->set_shape(call, 0, (int32_t)rank, NULL);
}

/* Where each entry lands. `shape` is room for the result's dimensions. */
static tfp_code reduce_indices(tfp_call *call, struct partial_shape *shape, struct sparse *result) {
  struct sparse input;
  TRY(read_sparse(call, 0, &input));
  TRY(check_sparse_bounds(call, &input));
  bool is_reduced[TFP_MAX_RANK] = {false};
  for (int64_t i = 0; i < call->inputs[3]->count; i++) {
    int32_t axis;
    TRY(resolve_axis(call, index_at(call->inputs[3], i), input.rank, &axis));
    is_reduced[axis] = true;
  }
  bool keeps_dims = attr_int(call->attrs, "keep_dims");
  int32_t axes[TFP_MAX_RANK];
  int32_t rank = 0;
  for (int32_t axis = 0; axis < input.rank; axis++) {
    if (keeps_dims || !is_reduced[axis]) {
      axes[rank] = axis;
      shape->dims[rank++] = is_reduced[axis] ? 1 : input.dims[axis];
    }
  }
  int64_t *indices;
  TRY(new_ints(call, input.count * rank, &indices));
  for (int64_t entry = 0; entry < input.count; entry++) {
    for (int32_t i = 0; i < rank; i++) {
      indices[entry * rank + i] = is_reduced[axes[i]] ? 0 : sparse_index(&input, entry)[axes[i]];
    }
  }
  *result = (struct sparse){input.count, rank, indices, input.values, shape->dims};
  return TFP_OK;
}

static tfp_code run_to_dense(tfp_call *call) {
  struct partial_shape shape;
  struct sparse landed;
  const tfp_tensor *output;
  int64_t strides[TFP_MAX_RANK];
  int64_t *offsets;
  TRY(reduce_indices(call, &shape, &landed));
  TRY(new_output(call, 0, sparse_shape(&landed), &output));
  dense_strides(landed.rank, landed.dims, strides);
  TRY(sparse_offsets(call, &landed, strides, &offsets));
  return fold_segments(call, call->data, &(struct segments){landed.count, 1, offsets},
                       landed.values, output);
}

static tfp_code run_to_sparse(tfp_call *call) {
  struct partial_shape shape;
  struct sparse landed;
  struct tuple_groups groups;
  const tfp_tensor *values;
  TRY(reduce_indices(call, &shape, &landed));
  TRY(group_tuples(call, landed.indices, landed.count, landed.rank, &groups));
  TRY(output_ints(call, 0, MATRIX_OF(groups.count, landed.rank), groups.tuples));
  TRY(new_output(call, 1, VECTOR_OF(groups.count), &values));
  TRY(output_ints(call, 2, VECTOR_OF(landed.rank), landed.dims));
  return fold_segments(call, call->data, &(struct segments){landed.count, 1, groups.ids},
                       landed.values, values);
}

static tfp_code infer_softmax(tfp_call *call) {
  struct sparse_size size = ANY_SPARSE_SIZE;
  TRY(expect_sparse(call, 0, &size));
  if (size.rank == 0 || size.rank == 1) {
    return INVALID(call, "the sparse tensor must have rank at least 2, not %" PRId64, size.rank);
  }
  return set_shape(call, 0, VECTOR_OF(size.count));
}

/* The results come in the order of the sorted indices. */
static tfp_code run_softmax(tfp_call *call) {
  struct sparse sparse;
  int64_t *order;
  void *room;
  TRY(read_sparse(call, 0, &sparse));
  TRY(sort_tuples(call, sparse.indices, sparse.count, sparse.rank, &order));
  TRY(new_room(call, sparse.count, sizeof(double), &room));
  double *values = room;
  for (int64_t first = 0, end = 0; first < sparse.count; first = end) {
    const int64_t *row = sparse_index(&sparse, order[first]);
    double largest = -INFINITY;
    for (; end < sparse.count &&
           compare_tuples(row, sparse_index(&sparse, order[end]), sparse.rank - 1) == 0;
         end++) {
      values[end] = real_at(sparse.values, order[end]);
      largest = fmax(largest, values[end]);
    }
    double sum = 0;
    for (int64_t i = first; i < end; i++) {
      values[i] = exp(values[i] - largest);
      sum += values[i];
    }
    for (int64_t i = first; i < end; i++) {
      set_real(call->outputs[0], i, values[i] / sum);
    }
  }
  return TFP_OK;
}

static const struct reduction sum = {&add_function};
static const struct reduction maximum = {&maximum_function, FROM_MEMBER};

#define REDUCE(name, outputs, type_names, reduction, run_function)                                 \
  CPU_OP(name, SPARSE("input_") "; reduction_axes: int32", outputs,                                \
         "keep_dims: bool = false; T: " type_names),                                               \
      .kernel.types = NUMBER_TYPES, .kernel.data = &(reduction),                                   \
      SIZED_BY_RUN(infer_reduce, run_function)

static const struct cpu_op ops[] = {
    {REDUCE("SparseReduceSum", "output: T", "numbertype", sum, run_to_dense)},
    {REDUCE("SparseReduceMax", "output: T", "realnumbertype", maximum, run_to_dense)},
    {REDUCE("SparseReduceSumSparse", SPARSE("output_"), "numbertype", sum, run_to_sparse)},
    {REDUCE("SparseReduceMaxSparse", SPARSE("output_"), "realnumbertype", maximum, run_to_sparse)},
    {CPU_OP("SparseSoftmax", SPARSE("sp_"), "output: T", "T: {half, float, double}"),
     .op.infer = infer_softmax, .kernel.run = run_softmax},
};

const struct cpu_family sparse_reduce_family = {CPU_OPS(ops)};
