/* Segment reductions: sorted, unsorted and over picked rows, and the gradients of the last. */
#include "cpu/index/families.h"
#include "cpu/index/fold.h"

/* Input `ids` has a number for each row of input 0, or for each index in the input before it.
 * Another input may follow, with the number of segments. */
static tfp_code infer_sorted_by(tfp_call *call, int32_t ids) {
  TRY(expect_rank(call, 0, "data", 1, TFP_MAX_RANK));
  TRY(ids == 1 ? TFP_OK : expect_rank(call, 1, "indices", 1, 1));
  TRY(expect_shape(call, ids, "segment_ids", VECTOR_OF(dim_of(call->inputs[ids - 1], 0))));
  int64_t rows = TFP_UNKNOWN_SIZE;
  if (call->input_count > ids + 1) {
    TRY(read_size(call, ids + 1, "the number of rows", &rows));
  }
  struct partial_shape shape;
  TRY(shape_with_rows(call, rows, shape_of(call->inputs[0]), 1, &shape));
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code infer_sorted(tfp_call *call) {
  return infer_sorted_by(call, 1);
}

static tfp_code infer_picked(tfp_call *call) {
  return infer_sorted_by(call, 2);
}

static tfp_code fold_into_output(tfp_call *call, struct segments *segments, int64_t rows) {
  const tfp_tensor *data = call->inputs[0];
  struct partial_shape shape;
  const tfp_tensor *output;
  TRY(shape_with_rows(call, rows, shape_of(data), 1, &shape));
  TRY(new_output(call, 0, shape_view(&shape), &output));
  segments->width = row_width(data);
  return fold_segments(call, call->data, segments, data, output);
}

static tfp_code fold_sorted(tfp_call *call, int32_t ids_input, const int64_t *picked) {
  struct segments segments = {call->inputs[ids_input]->count, .rows = picked};
  TRY(ints_of(call, call->inputs[ids_input], &segments.ids));
  const int64_t *ids = segments.ids;
  for (int64_t i = 1; i < segments.count; i++) {
    if (ids[i] < ids[i - 1]) {
      return INVALID(call, "segment_ids must be sorted, but %" PRId64 " follows %" PRId64, ids[i],
                     ids[i - 1]);
    }
  }
  bool is_given = call->input_count > ids_input + 1;
  int64_t rows = is_given ? index_at(call->inputs[ids_input + 1], 0) : INT64_MAX;
  TRY(check_range(call, "segment_ids", ids, segments.count, rows));
  if (!is_given) {
    rows = segments.count == 0 ? 0 : ids[segments.count - 1] + 1;
  }
  return fold_into_output(call, &segments, rows);
}

static tfp_code run_sorted(tfp_call *call) {
  return fold_sorted(call, 1, NULL);
}

static tfp_code run_picked(tfp_call *call) {
  const int64_t *picked;
  TRY(ints_of(call, call->inputs[1], &picked));
  TRY(check_range(call, "indices", picked, call->inputs[1]->count, call->inputs[0]->dims[0]));
  return fold_sorted(call, 2, picked);
}

static tfp_code infer_unsorted(tfp_call *call) {
  const tfp_tensor *data = call->inputs[0];
  const tfp_tensor *ids = call->inputs[1];
  int64_t rows;
  TRY(read_size(call, 2, "num_segments", &rows));
  if (data->rank == TFP_UNKNOWN_SIZE || ids->rank == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  TRY(expect_shape(call, 1, "segment_ids",
                   (tfp_shape){(int32_t)min_i64(ids->rank, data->rank), data->dims}));
  struct partial_shape shape;
  TRY(shape_with_rows(call, rows, shape_of(data), ids->rank, &shape));
  return set_shape(call, 0, shape_view(&shape));
}

/* A negative id drops its row. */
static tfp_code run_unsorted(tfp_call *call) {
  const tfp_tensor *output = call->outputs[0];
  struct segments segments = {call->inputs[1]->count, row_width(output)};
  int64_t *ids;
  TRY(new_ints(call, segments.count, &ids));
  for (int64_t i = 0; i < segments.count; i++) {
    ids[i] = max_i64(index_at(call->inputs[1], i), NO_ROW);
    if (ids[i] >= output->dims[0]) {
      return INVALID(call, "segment_ids[%" PRId64 "] = %" PRId64 " is outside [0, %" PRId64 ")", i,
                     ids[i], output->dims[0]);
    }
  }
  segments.ids = ids;
  return fold_segments(call, call->data, &segments, call->inputs[0], output);
}

static tfp_code infer_compact_gradient(tfp_call *call) {
  struct partial_shape shape;
  TRY(infer_picked(call));
  TRY(shape_with_rows(call, TFP_UNKNOWN_SIZE, shape_of(call->inputs[0]), 1, &shape));
  TRY(set_shape(call, 0, shape_view(&shape)));
  return set_shape(call, 1, VECTOR_OF(TFP_UNKNOWN_SIZE));
}

/* With a second output, the first has only the rows that the indices name. */
static tfp_code run_gradient(tfp_call *call) {
  struct segments segments = {call->inputs[1]->count, .divides_data = true};
  int64_t rows = index_at(call->inputs[3], 0);
  TRY(ints_of(call, call->inputs[1], &segments.ids));
  TRY(ints_of(call, call->inputs[2], &segments.rows));
  TRY(check_range(call, "indices", segments.ids, segments.count, rows));
  TRY(check_range(call, "segment_ids", segments.rows, segments.count, call->inputs[0]->dims[0]));
  if (call->output_count > 1) {
    struct tuple_groups groups;
    TRY(group_tuples(call, segments.ids, segments.count, 1, &groups));
    TRY(output_ints(call, 1, VECTOR_OF(groups.count), groups.tuples));
    segments.ids = groups.ids;
    rows = groups.count;
  }
  return fold_into_output(call, &segments, rows);
}

static const struct reduction sum = {&add_function};
static const struct reduction mean = {&add_function, .divisor = BY_COUNT};
static const struct reduction root_mean = {&add_function, .divisor = BY_ROOT_OF_COUNT};
static const struct reduction product = {&multiply_function, FROM_ONE};
static const struct reduction maximum = {&maximum_function, FROM_LOWEST};
static const struct reduction minimum = {&minimum_function, FROM_HIGHEST};
static const struct reduction maximum_or_zero = {&maximum_function, FROM_MEMBER};
static const struct reduction minimum_or_zero = {&minimum_function, FROM_MEMBER};

#define NUMBER_T "T: numbertype"
#define REAL_T "T: realnumbertype"
#define IDS "; Tindices: " INDEX_NAMES
#define COUNT "; Tnumsegments: " INDEX_NAMES " = DT_INT32"
#define PICKS "; Tidx: " INDEX_NAMES " = DT_INT32"
#define PICKED_IDS "; Tsegmentids: " INDEX_NAMES " = DT_INT32"
#define SPARSE_GRADIENT "; sparse_gradient: bool = false"
#define PICKED_INPUTS ": T; indices: Tidx; segment_ids: Tsegmentids"
#define COUNTED_INPUTS "data: T; segment_ids: Tindices; num_segments: Tnumsegments"

#define FOLDS(reduction) .kernel.types = NUMBER_TYPES, .kernel.data = &(reduction)
#define SORTED(name, types)                                                                        \
  CPU_OP(name, "data: T; segment_ids: Tindices", "output: T", types IDS),                          \
      SIZED_BY_RUN(infer_sorted, run_sorted)
#define SORTED_COUNTED(name, types)                                                                \
  CPU_OP(name, COUNTED_INPUTS, "output: T", types IDS COUNT), SIZED_BY_RUN(infer_sorted, run_sorted)
#define UNSORTED(name, attrs)                                                                      \
  CPU_OP(name, COUNTED_INPUTS, "output: T", attrs COUNT), .op.infer = infer_unsorted,              \
                                                          .kernel.run = run_unsorted
#define PICKED(name, types)                                                                        \
  CPU_OP(name, "data" PICKED_INPUTS, "output: T", types PICKS PICKED_IDS SPARSE_GRADIENT),         \
      SIZED_BY_RUN(infer_picked, run_picked)
#define PICKED_COUNTED(name, types)                                                                \
  CPU_OP(name, "data" PICKED_INPUTS "; num_segments: Tnumsegments", "output: T",                   \
         types PICKS COUNT PICKED_IDS SPARSE_GRADIENT),                                            \
      SIZED_BY_RUN(infer_picked, run_picked)
#define GRADIENT(name)                                                                             \
  CPU_OP(name, "grad" PICKED_INPUTS "; output_dim0: int32", "output: T",                           \
         FLOAT_T PICKS PICKED_IDS),                                                                \
      SIZED_BY_RUN(infer_picked, run_gradient)
#define COMPACT_GRADIENT(name)                                                                     \
  CPU_OP(name, "grad" PICKED_INPUTS "; dense_output_dim0: int32",                                  \
         "output: T; sorted_unique_indices: Tidx", FLOAT_T PICKS PICKED_IDS),                      \
      SIZED_BY_RUN(infer_compact_gradient, run_gradient)

static const struct cpu_op ops[] = {
    {SORTED("SegmentSum", NUMBER_T), FOLDS(sum)},
    {SORTED("SegmentMean", NUMBER_T), FOLDS(mean)},
    {SORTED("SegmentProd", NUMBER_T), FOLDS(product)},
    {SORTED("SegmentMax", REAL_T), FOLDS(maximum_or_zero)},
    {SORTED("SegmentMin", REAL_T), FOLDS(minimum_or_zero)},
    {SORTED_COUNTED("SegmentSumV2", NUMBER_T), FOLDS(sum)},
    {SORTED_COUNTED("SegmentProdV2", NUMBER_T), FOLDS(product)},
    {SORTED_COUNTED("SegmentMaxV2", REAL_T), FOLDS(maximum)},
    {SORTED_COUNTED("SegmentMinV2", REAL_T), FOLDS(minimum)},
    {UNSORTED("UnsortedSegmentSum", NUMBER_T "; Tindices: {int16, int32, int64}"), FOLDS(sum)},
    {UNSORTED("UnsortedSegmentProd", NUMBER_T IDS), FOLDS(product)},
    {UNSORTED("UnsortedSegmentMax", REAL_T IDS), FOLDS(maximum)},
    {UNSORTED("UnsortedSegmentMin", REAL_T IDS), FOLDS(minimum)},
    {PICKED("SparseSegmentSum", REAL_T), FOLDS(sum)},
    {PICKED("SparseSegmentMean", FLOAT_T), FOLDS(mean)},
    {PICKED("SparseSegmentSqrtN", FLOAT_T), FOLDS(root_mean)},
    {PICKED_COUNTED("SparseSegmentSumWithNumSegments", REAL_T), FOLDS(sum)},
    {PICKED_COUNTED("SparseSegmentMeanWithNumSegments", FLOAT_T), FOLDS(mean)},
    {PICKED_COUNTED("SparseSegmentSqrtNWithNumSegments", FLOAT_T), FOLDS(root_mean)},
    {GRADIENT("SparseSegmentSumGrad"), FOLDS(sum)},
    {GRADIENT("SparseSegmentMeanGrad"), FOLDS(mean)},
    {GRADIENT("SparseSegmentSqrtNGrad"), FOLDS(root_mean)},
    {COMPACT_GRADIENT("SparseSegmentSumGradV2"), FOLDS(sum)},
    {COMPACT_GRADIENT("SparseSegmentMeanGradV2"), FOLDS(mean)},
    {COMPACT_GRADIENT("SparseSegmentSqrtNGradV2"), FOLDS(root_mean)},
};

const struct cpu_family segment_family = {CPU_OPS(ops)};
