/* Elementwise arithmetic of a sparse tensor with another or with a dense one. Each kernel's `data`
 * is its function. */
#include "cpu/array/combine.h"
#include "cpu/index/families.h"
#include "cpu/index/sparse.h"

#include <math.h>
#include <string.h>

static tfp_code infer_pair(tfp_call *call) {
  struct sparse_size size = ANY_SPARSE_SIZE;
  TRY(expect_sparse(call, 0, &size));
  TRY(expect_sparse(call, 3, &size));
  TRY(call->input_count > 6 ? expect_rank(call, 6, "thresh", 0, 0) : TFP_OK);
  return set_sparse_shapes(call, TFP_UNKNOWN_SIZE, size.rank);
}

/* The union of two ordered lists of indices, with each side's entry or NO_ROW. */
struct merged {
  int64_t count;
  int64_t *indices;
  int64_t *entries[2];
};

static tfp_code merge_indices(tfp_call *call, const struct sparse *a, const struct sparse *b,
                              struct merged *merged) {
  int64_t most = a->count + b->count;
  TRY(new_ints(call, most * a->rank, &merged->indices));
  TRY(new_ints(call, most, &merged->entries[0]));
  TRY(new_ints(call, most, &merged->entries[1]));
  int64_t count = 0;
  for (int64_t i = 0, j = 0; i < a->count || j < b->count; count++) {
    int order = (i == a->count) - (j == b->count);
    if (order == 0) {
      order = compare_tuples(sparse_index(a, i), sparse_index(b, j), a->rank);
    }
    memcpy(merged->indices + count * a->rank, order <= 0 ? sparse_index(a, i) : sparse_index(b, j),
           (size_t)a->rank * sizeof(int64_t));
    merged->entries[0][count] = order <= 0 ? i++ : NO_ROW;
    merged->entries[1][count] = order >= 0 ? j++ : NO_ROW;
  }
  merged->count = count;
  return TFP_OK;
}

/* to[i] = function(to[i], table[picked[i]]) */
static tfp_code combine_picked(tfp_call *call, const tfp_tensor *to, const tfp_tensor *table,
                               const int64_t *picked) {
  struct indexed layout = {table->dtype, 1, 1, table->count, to->count, 1};
  struct combiner combiner = combiner_for(call->data, table->dtype);
  void *operands;
  TRY(new_room(call, to->count, element_size(table), &operands));
  TRY(gather_rows(call, &layout, picked, operands, table->data));
  return to->count == 0 ? TFP_OK : combine(&combiner, to->data, operands, to->count, call->status);
}

static double magnitude_at(const tfp_tensor *tensor, int64_t index) {
  return is_complex(tensor) ? hypot(real_at(tensor, 2 * index), real_at(tensor, 2 * index + 1))
                            : fabs(real_at(tensor, index));
}

/* With a threshold, the sum of two entries is dropped unless it is at least that large. */
static tfp_code output_pair(tfp_call *call, const struct sparse *a, const struct sparse *b,
                            const struct merged *merged, const tfp_tensor *results) {
  struct indexed layout = {results->dtype, 1, 1, a->count, merged->count, 1};
  int64_t *kept;
  TRY(gather_rows(call, &layout, merged->entries[0], results->data, a->values->data));
  TRY(combine_picked(call, results, b->values, merged->entries[1]));
  TRY(new_ints(call, merged->count, &kept));
  bool has_threshold = call->input_count > 6;
  double threshold = has_threshold ? real_at(call->inputs[6], 0) : 0;
  int64_t count = 0;
  for (int64_t i = 0; i < merged->count; i++) {
    kept[count] = i;
    count += !has_threshold || merged->entries[0][i] == NO_ROW || merged->entries[1][i] == NO_ROW ||
             threshold <= magnitude_at(results, i);
  }
  TRY(output_indices(call, 0, &(struct sparse){merged->count, a->rank, merged->indices}, kept,
                     count));
  TRY(output_rows(call, 1, results, kept, count));
  return call->output_count > 2 ? host->call->set_output(call, 2, call->inputs[2]) : TFP_OK;
}

static tfp_code expect_same_shape(tfp_call *call, tfp_shape a, tfp_shape b) {
  if (!same_shape(a, b)) {
    return INVALID(call, "the operands have shapes %s and %s, which must be the same",
                   view_text(a).text, view_text(b).text);
  }
  return TFP_OK;
}

static tfp_code run_pair(tfp_call *call) {
  struct sparse a;
  struct sparse b;
  struct merged merged;
  tfp_tensor *results;
  TRY(read_sparse(call, 0, &a));
  TRY(read_sparse(call, 3, &b));
  TRY(expect_same_shape(call, sparse_shape(&a), sparse_shape(&b)));
  TRY(merge_indices(call, &a, &b, &merged));
  TRY(host->tensor->create(a.values->dtype, 1, &merged.count, &results, call->status));
  tfp_code code = output_pair(call, &a, &b, &merged, results);
  host->tensor->release(results);
  return code;
}

static tfp_code infer_at_entries(tfp_call *call) {
  struct sparse_size size = ANY_SPARSE_SIZE;
  TRY(expect_sparse(call, 0, &size));
  return set_shape(call, 0, VECTOR_OF(size.count));
}

/* Only the dense operand broadcasts. */
static tfp_code run_at_entries(tfp_call *call) {
  const tfp_tensor *dense = call->inputs[3];
  struct sparse sparse;
  TRY(read_sparse(call, 0, &sparse));
  int64_t strides[TFP_MAX_RANK] = {0};
  int32_t added = sparse.rank - dense->rank;
  bool fits = added >= 0;
  if (fits) {
    dense_strides(dense->rank, dense->dims, strides + added);
  }
  for (int32_t i = 0; fits && i < dense->rank; i++) {
    fits = dense->dims[i] == 1 || dense->dims[i] == sparse.dims[added + i];
    strides[added + i] = dense->dims[i] == 1 ? 0 : strides[added + i];
  }
  if (!fits) {
    return INVALID(call, "dense shape %s does not broadcast to sparse shape %s",
                   shape_text(dense).text, view_text(sparse_shape(&sparse)).text);
  }
  int64_t *offsets;
  TRY(sparse_offsets(call, &sparse, strides, &offsets));
  TRY(copy_tensor(call, call->outputs[0]->data, sparse.values));
  return combine_picked(call, call->outputs[0], dense, offsets);
}

static tfp_code infer_into_dense(tfp_call *call) {
  struct sparse_size size = {.rank = call->inputs[3]->rank};
  TRY(expect_sparse(call, 0, &size));
  return set_shape(call, 0, shape_of(call->inputs[3]));
}

static tfp_code run_into_dense(tfp_call *call) {
  const tfp_tensor *output = call->outputs[0];
  struct sparse sparse;
  int64_t strides[TFP_MAX_RANK];
  int64_t *offsets;
  TRY(read_sparse(call, 0, &sparse));
  TRY(expect_same_shape(call, sparse_shape(&sparse), shape_of(output)));
  dense_strides(output->rank, output->dims, strides);
  TRY(sparse_offsets(call, &sparse, strides, &offsets));
  TRY(copy_tensor(call, output->data, call->inputs[3]));
  struct scattering job = {call->data, output->dtype, sparse.count, 1, offsets};
  return scatter_rows(&job, output->data, sparse.values->data, call->status);
}

#define PAIR SPARSE("a_") "; " SPARSE("b_")
#define EXTREMUM(name, attrs, function)                                                            \
  CPU_OP(name, PAIR, "output_indices: int64; output_values: T", attrs),                            \
      .kernel.types = REAL_TYPES, .kernel.data = &(function), SIZED_BY_RUN(infer_pair, run_pair)
#define AT_ENTRIES(name, function)                                                                 \
  CPU_OP(name, SPARSE("sp_") "; dense: T", "output: T", "T: numbertype"),                          \
      .op.infer = infer_at_entries, .kernel.types = NUMBER_TYPES, .kernel.data = &(function),      \
      .kernel.run = run_at_entries

static const struct cpu_op ops[] = {
    {CPU_OP("SparseAdd", PAIR "; thresh: Treal", SPARSE("sum_"),
            "T: numbertype; Treal: realnumbertype"),
     .kernel.types = NUMBER_TYPES, .kernel.data = &add_function,
     SIZED_BY_RUN(infer_pair, run_pair)},
    {EXTREMUM("SparseSparseMaximum", "T: realnumbertype", maximum_function)},
    {EXTREMUM("SparseSparseMinimum", "T: numbertype", minimum_function)},
    {AT_ENTRIES("SparseDenseCwiseAdd", add_function)},
    {AT_ENTRIES("SparseDenseCwiseMul", multiply_function)},
    {AT_ENTRIES("SparseDenseCwiseDiv", divide_function)},
    {CPU_OP("SparseTensorDenseAdd", "a_indices: Tindices; a_values: T; a_shape: Tindices; b: T",
            "output: T", "T: numbertype; Tindices: " INDEX_NAMES),
     .op.infer = infer_into_dense, .kernel.types = NUMBER_TYPES, .kernel.data = &add_function,
     .kernel.run = run_into_dense},
};

const struct cpu_family sparse_arithmetic_family = {CPU_OPS(ops)};
