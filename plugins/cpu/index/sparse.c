#include "cpu/index/sparse.h"

tfp_code expect_spread_sparse(tfp_call *call, int32_t first, int32_t step,
                              struct sparse_size *size) {
  const tfp_tensor *indices = call->inputs[first];
  TRY(expect_shape(call, first, "indices", MATRIX_OF(TFP_UNKNOWN_SIZE, size->rank)));
  size->rank = max_i64(size->rank, dim_of(indices, 1));
  TRY(expect_shape(call, first + step, "values", VECTOR_OF(dim_of(indices, 0))));
  TRY(expect_shape(call, first + 2 * step, "the dense shape", VECTOR_OF(size->rank)));
  size->count = max_i64(dim_of(indices, 0), call->inputs[first + step]->count);
  size->rank = max_i64(size->rank, call->inputs[first + 2 * step]->count);
  if (size->rank > TFP_MAX_RANK) {
    return INVALID(call, "rank %" PRId64 " is above the limit of %d", size->rank, TFP_MAX_RANK);
  }
  return TFP_OK;
}

tfp_code expect_sparse(tfp_call *call, int32_t first, struct sparse_size *size) {
  return expect_spread_sparse(call, first, 1, size);
}

tfp_code set_sparse_shapes(tfp_call *call, int64_t count, int64_t rank) {
  TRY(set_shape(call, 0, MATRIX_OF(count, rank)));
  TRY(set_shape(call, 1, VECTOR_OF(count)));
  return call->output_count > 2 ? set_shape(call, 2, VECTOR_OF(rank)) : TFP_OK;
}

tfp_code read_spread_sparse(tfp_call *call, int32_t first, int32_t step, struct sparse *sparse) {
  const tfp_tensor *indices = call->inputs[first];
  *sparse = (struct sparse){indices->dims[0], (int32_t)indices->dims[1],
                            .values = call->inputs[first + step]};
  TRY(ints_of(call, indices, &sparse->indices));
  TRY(ints_of(call, call->inputs[first + 2 * step], &sparse->dims));
  for (int32_t i = 0; i < sparse->rank; i++) {
    if (sparse->dims[i] < 0) {
      return INVALID(call, "size %" PRId64 " of dimension %d must not be negative", sparse->dims[i],
                     i);
    }
  }
  return TFP_OK;
}

tfp_code read_sparse(tfp_call *call, int32_t first, struct sparse *sparse) {
  return read_spread_sparse(call, first, 1, sparse);
}

tfp_code check_sparse_bounds(tfp_call *call, const struct sparse *sparse) {
  for (int64_t entry = 0; entry < sparse->count; entry++) {
    const int64_t *index = sparse_index(sparse, entry);
    for (int32_t axis = 0; axis < sparse->rank; axis++) {
      if (index[axis] < 0 || index[axis] >= sparse->dims[axis]) {
        return INVALID(call, "indices[%" PRId64 "] has %" PRId64 ", outside dimension %d of %s",
                       entry, index[axis], axis, view_text(sparse_shape(sparse)).text);
      }
    }
  }
  return TFP_OK;
}

tfp_code check_sparse_order(tfp_call *call, const struct sparse *sparse) {
  for (int64_t entry = 1; entry < sparse->count; entry++) {
    const int64_t *index = sparse_index(sparse, entry);
    int order = compare_tuples(index - sparse->rank, index, sparse->rank);
    if (order >= 0) {
      return INVALID(call, "indices[%" PRId64 "] = %s is %s", entry,
                     dims_text(sparse->rank, index).text,
                     order == 0 ? "repeated" : "out of order; SparseReorder sorts them");
    }
  }
  return TFP_OK;
}

tfp_code sparse_offsets(tfp_call *call, const struct sparse *sparse, const int64_t *strides,
                        int64_t **offsets) {
  /* The room comes first: indices of rank 0 take no memory, however many there are. */
  TRY(new_ints(call, sparse->count, offsets));
  TRY(check_sparse_bounds(call, sparse));
  for (int64_t entry = 0; entry < sparse->count; entry++) {
    const int64_t *index = sparse_index(sparse, entry);
    for (int32_t axis = 0; axis < sparse->rank; axis++) {
      (*offsets)[entry] += index[axis] * strides[axis];
    }
  }
  return TFP_OK;
}

tfp_code output_indices(tfp_call *call, int32_t output, const struct sparse *sparse,
                        const int64_t *picked, int64_t count) {
  const tfp_tensor *indices;
  TRY(new_output(call, output, MATRIX_OF(count, sparse->rank), &indices));
  struct indexed layout = {TFP_INT64, 1, 1, sparse->count, count, sparse->rank};
  return gather_rows(call, &layout, picked, indices->data, sparse->indices);
}
