/* Ops that make the rows of a ragged tensor: from ranges, or from those of another. */
#include "cpu/index/families.h"
#include "cpu/index/ragged.h"

#include <math.h>

/* Scalars stand for every row. */
static tfp_code count_ranges(tfp_call *call, int64_t *rows) {
  bool all_scalars = true;
  *rows = TFP_UNKNOWN_SIZE;
  for (int32_t i = 0; i < call->input_count; i++) {
    TRY(expect_rank(call, i, "each of starts, limits and deltas", 0, 1));
    all_scalars = all_scalars && call->inputs[i]->rank == 0;
    if (call->inputs[i]->rank == 1) {
      TRY(expect_shape(call, i, "each vector of starts, limits or deltas", VECTOR_OF(*rows)));
      *rows = max_i64(*rows, call->inputs[i]->count);
    }
  }
  *rows = all_scalars ? 1 : *rows;
  return TFP_OK;
}

static tfp_code infer_range(tfp_call *call) {
  int64_t rows;
  TRY(count_ranges(call, &rows));
  TRY(dim_add(call, &rows, 1));
  TRY(set_shape(call, 0, VECTOR_OF(rows)));
  return set_shape(call, 1, VECTOR_OF(TFP_UNKNOWN_SIZE));
}

enum { START, LIMIT, DELTA };

static int64_t whole_bound(const tfp_call *call, int32_t input, int64_t row) {
  return index_at(call->inputs[input], call->inputs[input]->rank == 0 ? 0 : row);
}

static double real_bound(const tfp_call *call, int32_t input, int64_t row) {
  return real_at(call->inputs[input], call->inputs[input]->rank == 0 ? 0 : row);
}

/* To the precision of the arithmetic of a floating-point type. */
static double rounded(tfp_dtype dtype, double value) {
  return dtype == TFP_DOUBLE ? value : (float)value;
}

/* Negative for a delta of zero, or for too many steps to count. */
static int64_t range_length(const tfp_call *call, int64_t row) {
  tfp_dtype dtype = call->inputs[START]->dtype;
  if (is_index_type(dtype)) {
    int64_t delta = whole_bound(call, DELTA, row);
    int64_t low = whole_bound(call, delta > 0 ? START : LIMIT, row);
    int64_t high = whole_bound(call, delta > 0 ? LIMIT : START, row);
    uint64_t step = delta > 0 ? (uint64_t)delta : 0 - (uint64_t)delta;
    if (step == 0) {
      return -1;
    }
    return high <= low ? 0 : (int64_t)(((uint64_t)high - (uint64_t)low - 1) / step + 1);
  }
  double delta = real_bound(call, DELTA, row);
  double distance = rounded(dtype, real_bound(call, LIMIT, row) - real_bound(call, START, row));
  double steps = ceil(rounded(dtype, distance / delta));
  return delta != 0 && steps < 0x1p62 ? (int64_t)fmax(steps, 0) : -1;
}

/* Each element is the one before it plus the delta. */
static void fill_range(const tfp_call *call, int64_t row, const tfp_tensor *values, int64_t first,
                       int64_t end) {
  if (is_index_type(values->dtype)) {
    uint64_t value = (uint64_t)whole_bound(call, START, row);
    uint64_t delta = (uint64_t)whole_bound(call, DELTA, row);
    for (int64_t i = first; i < end; i++, value += delta) {
      index_set(values, i, (int64_t)value);
    }
    return;
  }
  double value = real_bound(call, START, row);
  double delta = real_bound(call, DELTA, row);
  for (int64_t i = first; i < end; i++) {
    set_real(values, i, value);
    value = real_at(values, i) + delta;
  }
}

static tfp_code run_range(tfp_call *call) {
  int64_t rows;
  int64_t *splits;
  TRY(count_ranges(call, &rows));
  TRY(new_ints(call, rows + 1, &splits));
  for (int64_t row = 0; row < rows; row++) {
    splits[row + 1] = range_length(call, row);
    if (splits[row + 1] < 0) {
      return INVALID(call, "the range from %g to %g by %g has no end that can be counted",
                     real_bound(call, START, row), real_bound(call, LIMIT, row),
                     real_bound(call, DELTA, row));
    }
    TRY(dim_add(call, &splits[row + 1], splits[row]));
  }
  const tfp_tensor *values;
  TRY(output_ints(call, 0, VECTOR_OF(rows + 1), splits));
  TRY(new_output(call, 1, VECTOR_OF(splits[rows]), &values));
  for (int64_t row = 0; row < rows; row++) {
    fill_range(call, row, values, splits[row], splits[row + 1]);
  }
  return TFP_OK;
}

static tfp_code infer_gather(tfp_call *call) {
  int32_t depth = call->input_count - 2;
  int32_t rank = call->output_count - depth;
  TRY(expect_ragged(call, depth));
  if (rank < 0) {
    return INVALID(call, "OUTPUT_RAGGED_RANK must be at least %d", depth - 1);
  }
  TRY(expect_rank(call, depth + 1, "indices", rank, rank));
  return set_ragged_shapes(call, shape_of(call->inputs[depth]));
}

/* Replaces rows of a level by what they hold, and supplies their splits unless `output` is -1. */
static tfp_code descend(tfp_call *call, const struct level *level, int32_t output,
                        const int64_t **picked, int64_t *count) {
  const int64_t *rows = *picked;
  int64_t *splits;
  int64_t *children;
  TRY(new_ints(call, *count + 1, &splits));
  for (int64_t i = 0; i < *count; i++) {
    splits[i + 1] = level->splits[rows[i] + 1] - level->splits[rows[i]];
    TRY(dim_add(call, &splits[i + 1], splits[i]));
  }
  TRY(output < 0 ? TFP_OK : output_ints(call, output, VECTOR_OF(*count + 1), splits));
  TRY(new_ints(call, splits[*count], &children));
  for (int64_t i = 0; i < *count; i++) {
    for (int64_t at = splits[i]; at < splits[i + 1]; at++) {
      children[at] = level->splits[rows[i]] + at - splits[i];
    }
  }
  *picked = children;
  *count = splits[*count];
  return TFP_OK;
}

static tfp_code run_gather(tfp_call *call) {
  const tfp_tensor *indices = call->inputs[call->input_count - 1];
  struct ragged params;
  const int64_t *picked;
  int64_t count = indices->count;
  TRY(read_ragged(call, call->input_count - 2, &params));
  TRY(ints_of(call, indices, &picked));
  TRY(check_range(call, "indices", picked, count, params.levels[0].rows));
  TRY(output_uniform_splits(call, shape_of(indices)));
  for (int32_t i = 0; i < params.depth; i++) {
    TRY(descend(call, &params.levels[i], indices->rank - 1 + i, &picked, &count));
  }
  return output_rows(call, call->output_count - 1, params.values, picked, count);
}

static const struct cpu_op ops[] = {
    {CPU_OP("RaggedRange", "starts: T; limits: T; deltas: T",
            "rt_nested_splits: Tsplits; rt_dense_values: T",
            "T: {bfloat16, float, double, int32, int64} = DT_INT32; " SPLITS_TYPE),
     SIZED_BY_RUN(infer_range, run_range)},
    {CPU_OP("RaggedGather",
            "params_nested_splits: PARAMS_RAGGED_RANK * Tsplits; params_dense_values: Tvalues; "
            "indices: Tindices",
            "output_nested_splits: OUTPUT_RAGGED_RANK * Tsplits; output_dense_values: Tvalues",
            "Tvalues: type; Tindices: " INDEX_NAMES "; " SPLITS_TYPE
            "; PARAMS_RAGGED_RANK: int >= 1; OUTPUT_RAGGED_RANK: int >= 0"),
     SIZED_BY_RUN(infer_gather, run_gather)},
};

const struct cpu_family ragged_rows_family = {CPU_OPS(ops)};
