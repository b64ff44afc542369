/* Ops that count how often each value occurs, in a vector or in each row of a dense, sparse or
 * ragged matrix. */
#include "cpu/index/families.h"
#include "cpu/index/fold.h"
#include "cpu/index/ragged.h"
#include "cpu/index/sparse.h"

#include <math.h>

/* Where the values are. The weights are the last input, and a size is the one before. */
enum source { ANY_AS_VECTOR, DENSE, SPARSE_ROWS, RAGGED_ROWS };

struct counted {
  int64_t count;
  const int64_t *values;
  bool has_rows;
  int64_t rows;
  int64_t *row_ids;
  const tfp_tensor *weights;
};

static enum source source_of(const tfp_call *call) {
  return *(const enum source *)call->data;
}

static const tfp_tensor *values_of(const tfp_call *call) {
  return call->inputs[source_of(call) == SPARSE_ROWS || source_of(call) == RAGGED_ROWS];
}

/* The result's rank, which is 1 or 2 if known, and its rows if those are. */
static tfp_code infer_rows(tfp_call *call, int64_t *rank, int64_t *rows) {
  const tfp_tensor *first = call->inputs[0];
  struct sparse_size size = ANY_SPARSE_SIZE;
  *rank = 1;
  *rows = TFP_UNKNOWN_SIZE;
  if (source_of(call) == DENSE) {
    TRY(expect_rank(call, 0, "input", 0, 2));
    *rank = first->rank == 0 ? 1 : first->rank;
    *rows = first->rank == 2 ? first->dims[0] : TFP_UNKNOWN_SIZE;
  } else if (source_of(call) == SPARSE_ROWS) {
    TRY(expect_sparse(call, 0, &size));
    *rank = min_i64(size.rank, 2);
  } else if (source_of(call) == RAGGED_ROWS) {
    TRY(expect_rank(call, 0, "splits", 1, 1));
    *rank = 2;
    *rows = first->count > 0 ? first->count - 1 : TFP_UNKNOWN_SIZE;
  }
  if (*rank == 0) {
    return INVALID(call, "dense_shape must not be empty");
  }
  int32_t weights = call->input_count - 1;
  return call->inputs[weights]->count > 0
             ? expect_shape(call, weights, "weights, unless empty,", shape_of(values_of(call)))
             : TFP_OK;
}

static tfp_code find_sparse_rows(tfp_call *call, struct counted *counted) {
  struct sparse sparse;
  TRY(read_sparse(call, 0, &sparse));
  counted->has_rows = sparse.rank > 1;
  counted->rows = counted->has_rows ? sparse.dims[0] : 1;
  for (int64_t i = 0; counted->has_rows && i < sparse.count; i++) {
    counted->row_ids[i] = sparse_index(&sparse, i)[0];
  }
  return check_range(call, "the row of indices", counted->row_ids, sparse.count, counted->rows);
}

static tfp_code find_ragged_rows(tfp_call *call, struct counted *counted) {
  struct level level;
  TRY(read_level(call, call->inputs[0], &level));
  TRY(check_level_end(call, &level, counted->count));
  counted->has_rows = true;
  counted->rows = level.rows;
  for (int64_t row = 0; row < level.rows; row++) {
    for (int64_t i = level.splits[row]; i < level.splits[row + 1]; i++) {
      counted->row_ids[i] = row;
    }
  }
  return TFP_OK;
}

static tfp_code read_counted(tfp_call *call, struct counted *counted) {
  const tfp_tensor *values = values_of(call);
  *counted =
      (struct counted){values->count, .rows = 1, .weights = call->inputs[call->input_count - 1]};
  TRY(ints_of(call, values, &counted->values));
  TRY(check_range(call, "values", counted->values, values->count, INT64_MAX));
  TRY(new_ints(call, values->count, &counted->row_ids));
  if (source_of(call) == SPARSE_ROWS) {
    return find_sparse_rows(call, counted);
  }
  if (source_of(call) == RAGGED_ROWS) {
    return find_ragged_rows(call, counted);
  }
  if (source_of(call) == DENSE && values->rank == 2) {
    counted->has_rows = true;
    counted->rows = values->dims[0];
    for (int64_t i = 0; i < values->count; i++) {
      counted->row_ids[i] = i / values->dims[1];
    }
  }
  return TFP_OK;
}

/* Adds each weight, or 1, to its bin. A binary output only notes which bins have any. */
static tfp_code tally(tfp_call *call, const tfp_tensor *bins, const int64_t *ids, int64_t count,
                      const tfp_tensor *weights) {
  bool is_binary = attr_int_or(call->attrs, "binary_output", false);
  union wide_number one = one_of(bins->dtype);
  struct scattering job = {is_binary ? NULL : &add_function,
                           bins->dtype,
                           count,
                           1,
                           ids,
                           .repeats = is_binary || weights == NULL || weights->count == 0};
  return scatter_rows(&job, bins->data, job.repeats ? &one : weights->data, call->status);
}

static tfp_code infer_bins(tfp_call *call) {
  int64_t rank;
  int64_t dims[2];
  TRY(infer_rows(call, &rank, &dims[0]));
  TRY(read_size(call, call->input_count - 2, "size", &dims[1]));
  return set_shape(call, 0, (tfp_shape){(int32_t)rank, rank == 1 ? dims + 1 : dims});
}

/* Values from the size up are not counted. */
static tfp_code run_bins(tfp_call *call) {
  int64_t size = index_at(call->inputs[call->input_count - 2], 0);
  struct counted counted;
  const tfp_tensor *bins;
  TRY(read_counted(call, &counted));
  TRY(output_zeros(call, 0, counted.has_rows ? MATRIX_OF(counted.rows, size) : VECTOR_OF(size),
                   &bins));
  int64_t *ids = counted.row_ids;
  for (int64_t i = 0; i < counted.count; i++) {
    ids[i] = counted.values[i] < size ? ids[i] * size + counted.values[i] : NO_ROW;
  }
  return tally(call, bins, ids, counted.count, counted.weights);
}

static tfp_code infer_sparse_bins(tfp_call *call) {
  int64_t rank;
  int64_t rows;
  TRY(infer_rows(call, &rank, &rows));
  return set_sparse_shapes(call, TFP_UNKNOWN_SIZE, rank);
}

static tfp_code run_sparse_bins(tfp_call *call) {
  int64_t limit = attr_int(call->attrs, "maxlength");
  struct counted counted;
  int64_t *tuples;
  TRY(read_counted(call, &counted));
  TRY(new_ints(call, 2 * counted.count, &tuples));
  int32_t rank = counted.has_rows ? 2 : 1;
  int64_t size = limit >= 0 ? limit : max_i64(attr_int(call->attrs, "minlength"), 1);
  int64_t *ids = counted.row_ids;
  int64_t kept = 0;
  for (int64_t i = 0; i < counted.count; i++) {
    if (limit >= 0 && counted.values[i] >= limit) {
      ids[i] = NO_ROW;
      continue;
    }
    size = max_i64(size, counted.values[i] + 1);
    tuples[kept * rank] = counted.row_ids[i];
    tuples[kept * rank + rank - 1] = counted.values[i];
    ids[i] = kept++;
  }
  struct tuple_groups groups;
  const tfp_tensor *bins;
  TRY(group_tuples(call, tuples, kept, rank, &groups));
  for (int64_t i = 0; i < counted.count; i++) {
    ids[i] = ids[i] == NO_ROW ? NO_ROW : groups.ids[ids[i]];
  }
  int64_t dims[] = {counted.rows, size};
  TRY(output_ints(call, 0, MATRIX_OF(groups.count, rank), groups.tuples));
  TRY(output_zeros(call, 1, VECTOR_OF(groups.count), &bins));
  TRY(output_ints(call, 2, VECTOR_OF(rank), dims + 2 - rank));
  return tally(call, bins, ids, counted.count, counted.weights);
}

static tfp_code infer_histogram(tfp_call *call) {
  int64_t bins;
  TRY(expect_shape(call, 1, "value_range", VECTOR_OF(2)));
  TRY(read_size(call, 2, "nbins", &bins));
  return bins == 0 ? INVALID(call, "nbins must be positive, not 0")
                   : set_shape(call, 0, VECTOR_OF(bins));
}

/* The first and the last bin take what lies beyond the range. */
static tfp_code run_histogram(tfp_call *call) {
  const tfp_tensor *values = call->inputs[0];
  const tfp_tensor *bins = call->outputs[0];
  double low = real_at(call->inputs[1], 0);
  double high = real_at(call->inputs[1], 1);
  double step = high / (double)bins->count - low / (double)bins->count;
  if (!(step > 0) || isinf(step)) {
    return INVALID(call, "value_range [%g, %g] must be finite and ascend", low, high);
  }
  if (isfinite(high - low)) {
    step = (high - low) / (double)bins->count;
  }
  int64_t *ids;
  TRY(new_ints(call, values->count, &ids));
  for (int64_t i = 0; i < values->count; i++) {
    double value = real_at(values, i);
    if (isnan(value)) {
      return INVALID(call, "values[%" PRId64 "] is NaN", i);
    }
    double offset = fmax(value, low) - low;
    offset = values->dtype == TFP_FLOAT ? (float)offset : offset;
    ids[i] = (int64_t)fmin(offset / step, (double)(bins->count - 1));
  }
  TRY(fill_tensor(call, bins, &zero_element));
  return tally(call, bins, ids, values->count, NULL);
}

#define COUNT_NAMES "{int32, int64, float, double}"
#define FROM(where)                                                                                \
  .op.data = &(const enum source){where}, .kernel.data = (&(const enum source){where})
#define BINS(name, inputs)                                                                         \
  CPU_OP(name, inputs "; size: Tidx; weights: T", "output: T",                                     \
         "Tidx: " INDEX_NAMES "; T: " COUNT_NAMES "; binary_output: bool = false"),                \
      SIZED_BY_RUN(infer_bins, run_bins)
#define SPARSE_BINS(name, inputs)                                                                  \
  CPU_OP(name, inputs "; weights: output_type",                                                    \
         "output_indices: int64; output_values: output_type; output_dense_shape: int64",           \
         "T: " INDEX_NAMES "; minlength: int >= -1 = -1; maxlength: int >= -1 = -1; "              \
         "binary_output: bool; output_type: " COUNT_NAMES),                                        \
      SIZED_BY_RUN(infer_sparse_bins, run_sparse_bins)

static const struct cpu_op ops[] = {
    {CPU_OP("Bincount", "arr: int32; size: int32; weights: T", "bins: T", "T: " COUNT_NAMES),
     SIZED_BY_RUN(infer_bins, run_bins), FROM(ANY_AS_VECTOR)},
    {BINS("DenseBincount", "input: Tidx"), FROM(DENSE)},
    {BINS("SparseBincount", "indices: int64; values: Tidx; dense_shape: int64"), FROM(SPARSE_ROWS)},
    {BINS("RaggedBincount", "splits: int64; values: Tidx"), FROM(RAGGED_ROWS)},
    {SPARSE_BINS("DenseCountSparseOutput", "values: T"), FROM(DENSE)},
    {SPARSE_BINS("SparseCountSparseOutput", "indices: int64; values: T; dense_shape: int64"),
     FROM(SPARSE_ROWS)},
    {SPARSE_BINS("RaggedCountSparseOutput", "splits: int64; values: T"), FROM(RAGGED_ROWS)},
    {CPU_OP("HistogramFixedWidth", "values: T; value_range: T; nbins: int32", "out: dtype",
            "T: " COUNT_NAMES "; dtype: " INDEX_NAMES " = DT_INT32"),
     .op.infer = infer_histogram, .kernel.run = run_histogram},
};

const struct cpu_family counting_family = {CPU_OPS(ops)};
