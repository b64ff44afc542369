/* Ops that find where a value stands among others. */
#include "cpu/index/families.h"
#include "cpu/index/keys.h"

#include <math.h>

static tfp_code infer_bound(tfp_call *call) {
  TRY(expect_rank(call, 0, "sorted_inputs", 2, 2));
  int64_t rows = dim_of(call->inputs[0], 0);
  TRY(expect_shape(call, 1, "values", MATRIX_OF(rows, TFP_UNKNOWN_SIZE)));
  return set_shape(
      call, 0, MATRIX_OF(max_i64(rows, dim_of(call->inputs[1], 0)), dim_of(call->inputs[1], 1)));
}

/* As for floats, no comparison with NaN holds. */
static inline bool is_less(const struct keys *a, int64_t i, const struct keys *b, int64_t j) {
  return a->numbers[i] < b->numbers[j] && !key_is_nan(b, j);
}

static tfp_code run_bound(tfp_call *call) {
  bool is_upper = *(const bool *)call->data;
  const tfp_tensor *output = call->outputs[0];
  int64_t length = call->inputs[0]->dims[1];
  if (output->dtype == TFP_INT32 && length > INT32_MAX) {
    return INVALID(call, "%" PRId64 " does not fit int32; ask for int64", length);
  }
  struct keys sorted;
  struct keys values;
  TRY(keys_of(call, call->inputs[0], &sorted));
  TRY(keys_of(call, call->inputs[1], &values));
  for (int64_t row = 0, at = 0; at < output->count; row += length) {
    for (int64_t end = at + output->dims[1]; at < end; at++) {
      int64_t first = row;
      for (int64_t rest = length; rest > 0;) {
        int64_t middle = first + rest / 2;
        bool is_after = is_upper ? !is_less(&values, at, &sorted, middle)
                                 : is_less(&sorted, middle, &values, at);
        first = is_after ? middle + 1 : first;
        rest = (rest - is_after) / 2;
      }
      index_set(output, at, first - row);
    }
  }
  return TFP_OK;
}

static tfp_code infer_bucketize(tfp_call *call) {
  const tfp_attr *boundaries = attr_of(call->attrs, "boundaries");
  for (int32_t i = 1; i < boundaries->count; i++) {
    if (boundaries->floats[i] < boundaries->floats[i - 1]) {
      return INVALID(call, "boundaries must be sorted, but %g follows %g", boundaries->floats[i],
                     boundaries->floats[i - 1]);
    }
  }
  return infer_like_input(call);
}

/* What C compares with a float: only a double keeps more digits. */
static double bucketed_value(const tfp_tensor *input, int64_t index) {
  if (is_index_type(input->dtype)) {
    return (float)index_at(input, index);
  }
  return input->dtype == TFP_FLOAT ? ((const float *)input->data)[index]
                                   : ((const double *)input->data)[index];
}

static tfp_code run_bucketize(tfp_call *call) {
  const tfp_attr *boundaries = attr_of(call->attrs, "boundaries");
  int32_t *buckets = call->outputs[0]->data;
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    double value = bucketed_value(call->inputs[0], i);
    int32_t first = 0;
    for (int32_t rest = boundaries->count; rest > 0;) {
      bool is_after = !(value < boundaries->floats[first + rest / 2]);
      first += is_after ? rest / 2 + 1 : 0;
      rest = (rest - is_after) / 2;
    }
    buckets[i] = first;
  }
  return TFP_OK;
}

static tfp_code infer_in_top_k(tfp_call *call) {
  TRY(expect_rank(call, 0, "predictions", 2, 2));
  int64_t rows = dim_of(call->inputs[0], 0);
  TRY(expect_shape(call, 1, "targets", VECTOR_OF(rows)));
  TRY(call->input_count > 2 ? expect_rank(call, 2, "k", 0, 0) : TFP_OK);
  return set_shape(call, 0, VECTOR_OF(max_i64(rows, call->inputs[1]->count)));
}

/* A tie counts as in. A row that is not all finite has no answer, which is false. */
static bool is_in_top(const float *row, int64_t length, int64_t target, int64_t k) {
  int64_t better = 0;
  for (int64_t i = 0; i < length && better < k; i++) {
    if (!isfinite(row[i])) {
      return false;
    }
    better += row[i] > row[target];
  }
  return better < k;
}

static tfp_code run_in_top_k(tfp_call *call) {
  int64_t k = call->input_count > 2 ? index_at(call->inputs[2], 0) : attr_int(call->attrs, "k");
  int64_t length = call->inputs[0]->dims[1];
  uint8_t *answers = call->outputs[0]->data;
  for (int64_t i = 0; i < call->outputs[0]->count; i++) {
    int64_t target = index_at(call->inputs[1], i);
    answers[i] = target >= 0 && target < length &&
                 is_in_top(element_at(call->inputs[0], i * length), length, target, k);
  }
  return TFP_OK;
}

static tfp_code infer_nth(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  int64_t n;
  TRY(expect_rank(call, 0, "input", 1, TFP_MAX_RANK));
  TRY(read_size(call, 1, "n", &n));
  if (dim_of(input, -1) != TFP_UNKNOWN_SIZE && n >= dim_of(input, -1)) {
    return INVALID(call, "n = %" PRId64 " is outside the last dimension of %s", n,
                   shape_text(input).text);
  }
  return input->rank == TFP_UNKNOWN_SIZE
             ? TFP_OK
             : set_shape(call, 0, (tfp_shape){input->rank - 1, input->dims});
}

/* The position of the key that has `n` others before it, found a byte at a time from the top.
 * `candidates` is room for `count` positions. */
static int64_t select_key(const int64_t *keys, int64_t count, int64_t n, int64_t *candidates) {
  for (int64_t i = 0; i < count; i++) {
    candidates[i] = i;
  }
  for (int shift = 56; shift >= 0 && count > 1; shift -= 8) {
    int64_t tally[UINT8_MAX + 1] = {0};
    for (int64_t i = 0; i < count; i++) {
      tally[(uint8_t)((uint64_t)(keys[candidates[i]] ^ INT64_MIN) >> shift)]++;
    }
    uint8_t byte = 0;
    while (n >= tally[byte]) {
      n -= tally[byte++];
    }
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
      if ((uint8_t)((uint64_t)(keys[candidates[i]] ^ INT64_MIN) >> shift) == byte) {
        candidates[kept++] = candidates[i];
      }
    }
    count = kept;
  }
  return candidates[0];
}

static tfp_code run_nth(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  const tfp_tensor *output = call->outputs[0];
  int64_t length = dim_of(input, -1);
  int64_t n = index_at(call->inputs[1], 0);
  n = attr_int(call->attrs, "reverse") ? length - 1 - n : n;
  struct keys keys;
  int64_t *candidates;
  int64_t *picked;
  TRY(keys_of(call, input, &keys));
  TRY(new_ints(call, min_i64(length, input->count), &candidates));
  TRY(new_ints(call, output->count, &picked));
  for (int64_t row = 0; row < output->count; row++) {
    picked[row] = select_key(keys.numbers + row * length, length, n, candidates);
  }
  struct indexed layout = {input->dtype, output->count, 1, length, 1, 1};
  return gather_rows(call, &layout, picked, output->data, input->data);
}

#define BOUND(name, is_upper)                                                                      \
  CPU_OP(name, "sorted_inputs: T; values: T", "output: out_type",                                  \
         "T: type; out_type: " INDEX_NAMES " = DT_INT32"),                                         \
      .op.infer = infer_bound, .kernel.types = REAL_TYPES, .kernel.run = run_bound,                \
      .kernel.data = (&(const bool){is_upper})

static const struct cpu_op ops[] = {
    {BOUND("LowerBound", false)},
    {BOUND("UpperBound", true)},
    {CPU_OP("Bucketize", "input: T", "output: int32",
            "T: {int32, int64, float, double}; boundaries: list(float)"),
     .op.infer = infer_bucketize, .kernel.run = run_bucketize},
    {CPU_OP("InTopK", "predictions: float; targets: T", "precision: bool",
            "k: int; T: " INDEX_NAMES " = DT_INT32"),
     .op.infer = infer_in_top_k, .kernel.run = run_in_top_k},
    {CPU_OP("InTopKV2", "predictions: float; targets: T; k: T", "precision: bool",
            "T: " INDEX_NAMES " = DT_INT32"),
     .op.infer = infer_in_top_k, .kernel.run = run_in_top_k},
    {CPU_OP("NthElement", "input: T; n: int32", "values: T",
            "reverse: bool = false; T: realnumbertype"),
     .op.infer = infer_nth, .kernel.run = run_nth},
};

const struct cpu_family search_family = {CPU_OPS(ops)};
