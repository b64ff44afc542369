/* Ops that give each empty row of a sparse or ragged tensor one entry, and their gradients. */
#include "cpu/index/families.h"
#include "cpu/index/fold.h"
#include "cpu/index/sparse.h"

static tfp_code set_filled_shapes(tfp_call *call, tfp_shape indices, int64_t count) {
  TRY(expect_rank(call, 3, "default_value", 0, 0));
  TRY(set_shape(call, 0, indices));
  TRY(set_shape(call, 1, VECTOR_OF(TFP_UNKNOWN_SIZE)));
  TRY(set_shape(call, 2, VECTOR_OF(TFP_UNKNOWN_SIZE)));
  return set_shape(call, 3, VECTOR_OF(count));
}

static tfp_code infer_sparse(tfp_call *call) {
  struct sparse_size size = ANY_SPARSE_SIZE;
  TRY(expect_sparse(call, 0, &size));
  if (size.rank == 0) {
    return INVALID(call, "dense_shape must not be empty");
  }
  return set_filled_shapes(call, MATRIX_OF(TFP_UNKNOWN_SIZE, size.rank), size.count);
}

static tfp_code infer_ragged(tfp_call *call) {
  TRY(expect_rank(call, 0, "value_rowids", 1, 1));
  TRY(expect_shape(call, 1, "values", VECTOR_OF(call->inputs[0]->count)));
  TRY(expect_rank(call, 2, "nrows", 0, 0));
  return set_filled_shapes(call, VECTOR_OF(TFP_UNKNOWN_SIZE), call->inputs[0]->count);
}

static tfp_code sort_into_rows(tfp_call *call, int64_t rows, struct buckets *buckets) {
  const tfp_tensor *indices = call->inputs[0];
  int64_t count = indices->dims[0];
  int64_t width = row_width(indices);
  int64_t *ids;
  if (rows < 0) {
    return INVALID(call, "the number of rows, %" PRId64 ", must not be negative", rows);
  }
  TRY(new_ints(call, count, &ids));
  for (int64_t i = 0; i < count; i++) {
    ids[i] = ((const int64_t *)indices->data)[i * width];
  }
  TRY(check_range(call, "the row of indices", ids, count, rows));
  return fill_buckets(call, ids, count, rows, buckets);
}

/* Entries come out by row, and within one as they came in. */
static tfp_code run_fill(tfp_call *call) {
  int64_t count = call->inputs[1]->count;
  int64_t rows = index_at(call->inputs[2], 0);
  struct buckets buckets;
  const tfp_tensor *is_empty;
  const tfp_tensor *places;
  int64_t *picked;
  TRY(sort_into_rows(call, rows, &buckets));
  TRY(new_output(call, 2, VECTOR_OF(rows), &is_empty));
  TRY(new_output(call, 3, VECTOR_OF(count), &places));
  TRY(new_ints(call, count + rows, &picked));
  int64_t total = 0;
  for (int64_t row = 0; row < rows; row++) {
    bool lacks_entries = buckets.starts[row] == buckets.starts[row + 1];
    ((uint8_t *)is_empty->data)[row] = lacks_entries;
    if (lacks_entries) {
      picked[total++] = NO_ROW;
    }
    for (int64_t i = buckets.starts[row]; i < buckets.starts[row + 1]; i++) {
      ((int64_t *)places->data)[buckets.order[i]] = total;
      picked[total++] = buckets.order[i];
    }
  }
  TRY(output_rows(call, 0, call->inputs[0], picked, total));
  TRY(output_rows(call, 1, call->inputs[1], picked, total));
  const tfp_tensor *values = call->outputs[1];
  int64_t width = row_width(call->inputs[0]);
  for (int64_t row = 0, added = 0; added < total - count; row++) {
    if (((uint8_t *)is_empty->data)[row]) {
      int64_t at = buckets.starts[row] + added++;
      index_set(call->outputs[0], at * width, row);
      TRY(host->tensor->copy_elements(values->dtype, element_at(values, at), call->inputs[3]->data,
                                      1, call->status));
    }
  }
  return TFP_OK;
}

static tfp_code infer_gradient(tfp_call *call) {
  TRY(expect_rank(call, 0, "reverse_index_map", 1, 1));
  TRY(expect_rank(call, 1, "grad_values", 1, 1));
  TRY(set_shape(call, 0, VECTOR_OF(call->inputs[0]->count)));
  return set_shape(call, 1, (tfp_shape){0});
}

static tfp_code run_gradient(tfp_call *call) {
  static const struct reduction sum = {&add_function};
  const tfp_tensor *gradients = call->inputs[1];
  int64_t count = call->inputs[0]->count;
  const int64_t *places;
  int64_t *ids;
  const tfp_tensor *rest;
  TRY(ints_of(call, call->inputs[0], &places));
  TRY(check_range(call, "reverse_index_map", places, count, gradients->count));
  TRY(output_rows(call, 0, gradients, places, count));
  TRY(new_ints(call, gradients->count, &ids));
  for (int64_t i = 0; i < count; i++) {
    ids[places[i]] = NO_ROW;
  }
  TRY(new_output(call, 1, (tfp_shape){0}, &rest));
  return fold_segments(call, &sum, &(struct segments){gradients->count, 1, ids}, gradients, rest);
}

#define FILLED "output_values: T; empty_row_indicator: bool; reverse_index_map: int64"
#define GRADIENT(name)                                                                             \
  CPU_OP(name, "reverse_index_map: int64; grad_values: T", "d_values: T; d_default_value: T",      \
         "T: type"),                                                                               \
      .kernel.types = NUMBER_TYPES, SIZED_BY_RUN(infer_gradient, run_gradient)

static const struct cpu_op ops[] = {
    {CPU_OP("SparseFillEmptyRows",
            "indices: int64; values: T; dense_shape: int64; default_value: T",
            "output_indices: int64; " FILLED, "T: type"),
     SIZED_BY_RUN(infer_sparse, run_fill)},
    {CPU_OP("RaggedFillEmptyRows", "value_rowids: int64; values: T; nrows: int64; default_value: T",
            "output_value_rowids: int64; " FILLED, "T: type"),
     SIZED_BY_RUN(infer_ragged, run_fill)},
    {GRADIENT("SparseFillEmptyRowsGrad")},
    {GRADIENT("RaggedFillEmptyRowsGrad")},
};

const struct cpu_family empty_rows_family = {CPU_OPS(ops)};
