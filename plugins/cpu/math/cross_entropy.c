/* Softmax cross-entropy and its gradient, for dense and for sparse labels. */
#include "elementwise.h"
#include "families.h"
#include "layout.h"
#include "rows.h"
#include "tasks.h"

#include <inttypes.h>
#include <math.h>

/* Short rows are taken several at a time, up to about this many elements. */
enum { BLOCK = 2048 };

struct plan {
  bool sparse;
  int64_t classes;
  int64_t rows_at_once;
  tfp_dtype wide;
  int32_t size;
  int32_t wide_size;
  element_loop widen;
  element_loop narrow;
  /* A worker's scratch is three of these. */
  int64_t block_bytes;
  struct division rows;
};

static double wide_at(const struct plan *plan, const void *values, int64_t index) {
  return plan->wide == TFP_FLOAT ? ((const float *)values)[index] : ((const double *)values)[index];
}

static void set_wide(const struct plan *plan, void *values, int64_t index, double value) {
  if (plan->wide == TFP_FLOAT) {
    ((float *)values)[index] = (float)value;
  } else {
    ((double *)values)[index] = value;
  }
}

/* Rows of an input that broadcasts to [batch, classes], in the wide type: in `room`, if need be. */
static const void *read_rows(const struct plan *plan, const tfp_tensor *input, int64_t first,
                             int64_t count, char *room) {
  int64_t width = input->rank == 0 ? 1 : dim_of(input, -1);
  int64_t stride = input->count == width ? 0 : width * plan->size;
  const char *from = (const char *)input->data + first * stride;
  if (plan->widen == NULL && stride == plan->classes * plan->size) {
    return from;
  }
  for (int64_t row = 0; row < count; row++) {
    char *to = room + row * plan->classes * plan->wide_size;
    convert_elements(plan->widen, plan->size, to, from + row * stride, width);
    repeat_bytes(to, to, width * plan->wide_size, plan->classes / width);
  }
  return room;
}

static void apply(const struct plan *plan, const struct function *function, void *out,
                  const void *x, const void *y, int64_t count) {
  function_loop(function, plan->wide)(&(struct span){out, {x, y}, count});
}

static void sum_rows(const struct plan *plan, void *sums, const void *terms, int64_t count) {
  if (plan->wide == TFP_FLOAT) {
    SIMD_PICK(row_kernels)->fold_rows[FOLD_SUM](sums, terms, count, plan->classes);
    return;
  }
  for (int64_t row = 0; row < count; row++) {
    double sum = 0;
    for (int64_t i = 0; i < plan->classes; i++) {
      sum += wide_at(plan, terms, row * plan->classes + i);
    }
    set_wide(plan, sums, row, sum);
  }
}

static void compute_block(const tfp_call *call, int64_t first, int64_t count, char *scratch) {
  const struct plan *plan = call->plan;
  int64_t elements = count * plan->classes;
  char *logs = scratch;
  char *losses = scratch + plan->block_bytes;
  char *result = (char *)call->outputs[1]->data + first * plan->classes * plan->size;
  char *gradient = plan->narrow == NULL ? result : scratch + 2 * plan->block_bytes;
  softmax_rows(plan->wide, true, logs, read_rows(plan, call->inputs[0], first, count, logs), count,
               plan->classes);
  apply(plan, &exp_function, gradient, logs, NULL, elements);
  if (plan->sparse) {
    for (int64_t row = 0; row < count; row++) {
      int64_t at = row * plan->classes + index_at(call->inputs[1], first + row);
      set_wide(plan, losses, row, wide_at(plan, logs, at));
      set_wide(plan, gradient, at, wide_at(plan, gradient, at) - 1);
    }
  } else {
    const void *labels = read_rows(plan, call->inputs[1], first, count, losses);
    apply(plan, &subtract_function, gradient, gradient, labels, elements);
    apply(plan, &multiply_function, logs, logs, labels, elements);
    sum_rows(plan, losses, logs, count);
  }
  for (int64_t row = 0; row < count; row++) {
    set_wide(plan, losses, row, 0 - wide_at(plan, losses, row));
  }
  convert_elements(plan->narrow, plan->size, result, gradient, elements);
  convert_elements(plan->narrow, plan->size, (char *)call->outputs[0]->data + first * plan->size,
                   losses, count);
}

static void compute_rows(void *context, int64_t first, int64_t end, int32_t worker) {
  const tfp_call *call = context;
  const struct plan *plan = call->plan;
  for (; first < end; first += plan->rows_at_once) {
    compute_block(call, first, min_i64(plan->rows_at_once, end - first),
                  (char *)call->scratch + 3 * plan->block_bytes * worker);
  }
}

static tfp_code set_shapes(tfp_call *call, const int64_t *dims) {
  TRY(host->call->set_shape(call, 0, 1, dims));
  return host->call->set_shape(call, 1, 2, dims);
}

static tfp_code infer_dense(tfp_call *call) {
  int64_t dims[TFP_MAX_RANK] = {TFP_UNKNOWN_SIZE, TFP_UNKNOWN_SIZE};
  int32_t rank = 0;
  TRY(broadcast_shapes(call, shape_of(call->inputs[0]), shape_of(call->inputs[1]), &rank, dims));
  if (rank != TFP_UNKNOWN_SIZE && rank != 2) {
    return INVALID(call, "logits and labels must broadcast to a matrix, but give shape %s",
                   dims_text(rank, dims).text);
  }
  return set_shapes(call, dims);
}

static tfp_code infer_sparse(tfp_call *call) {
  TRY(expect_rank(call, 0, "logits", 2, 2));
  TRY(expect_rank(call, 1, "labels", 1, 1));
  int64_t dims[] = {dim_of(call->inputs[0], 0), dim_of(call->inputs[0], 1)};
  if (!merge_dim(&dims[0], dim_of(call->inputs[1], 0)) || dims[1] == 0) {
    return INVALID(call, "logits of shape %s need a class, and a row for each label in shape %s",
                   shape_text(call->inputs[0]).text, shape_text(call->inputs[1]).text);
  }
  return set_shapes(call, dims);
}

static tfp_code plan_cross_entropy(tfp_call *call) {
  const tfp_tensor *gradient = call->outputs[1];
  if (gradient->count == 0) {
    return TFP_OK;
  }
  struct plan *plan = call->plan = call_zeroed(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  plan->sparse = call->inputs[1]->dtype != gradient->dtype;
  plan->classes = gradient->dims[1];
  plan->rows_at_once = min_i64(divide_up(BLOCK, plan->classes), gradient->dims[0]);
  plan->wide = wide_type(gradient->dtype);
  plan->size = type_size(gradient->dtype);
  plan->wide_size = type_size(plan->wide);
  plan->widen = conversion_loop(gradient->dtype, plan->wide);
  plan->narrow = conversion_loop(plan->wide, gradient->dtype);
  plan->block_bytes = round_up(plan->rows_at_once * plan->classes * plan->wide_size, 64);
  plan->rows = divide_work(call, gradient->dims[0], plan->classes, COST_SCALAR);
  host->call->reserve_scratch(
      call, (uint64_t)(3 * plan->block_bytes * division_workers(call, &plan->rows)));
  return TFP_OK;
}

static tfp_code run_cross_entropy(tfp_call *call) {
  const struct plan *plan = call->plan;
  const tfp_tensor *losses = call->outputs[0];
  if (plan == NULL) {
    repeat_bytes(losses->data, &(double){0}, element_size(losses), losses->count);
    return TFP_OK;
  }
  for (int64_t row = 0; plan->sparse && row < losses->count; row++) {
    int64_t label = index_at(call->inputs[1], row);
    if (label < 0 || label >= plan->classes) {
      return INVALID(call, "label %" PRId64 " of row %" PRId64 " is outside [0, %" PRId64 ")",
                     label, row, plan->classes);
    }
  }
  run_divided(call, &plan->rows, compute_rows, call);
  return TFP_OK;
}

#define LOGITS_T "T: {half, bfloat16, float, double}"
#define CROSS_ENTROPY(infer)                                                                       \
  ELEMENTWISE_WITH(infer, plan_cross_entropy, run_cross_entropy, FLOAT_TYPES, NULL)

static const struct cpu_op ops[] = {
    {CPU_OP("SoftmaxCrossEntropyWithLogits", "features: T; labels: T", "loss: T; backprop: T",
            LOGITS_T),
     CROSS_ENTROPY(infer_dense)},
    {CPU_OP("SparseSoftmaxCrossEntropyWithLogits", "features: T; labels: Tlabels",
            "loss: T; backprop: T", LOGITS_T "; Tlabels: {int32, int64} = DT_INT64"),
     CROSS_ENTROPY(infer_sparse)},
};

const struct cpu_family cross_entropy_family = {CPU_OPS(ops)};
