/* ArgMax, ArgMin and TopK. The lowest index wins a tie, and NaN ranks with the worst number. */
#include "along.h"
#include "convert.h"
#include "elementwise.h"
#include "families.h"
#include "rows.h"
#include "tasks.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { BLOCK = 256 };

struct plan {
  struct lines lines;
  bool smallest;
  int64_t k;
  tfp_dtype wide;
  int32_t size;
  int32_t index_size;
  element_loop widen;
  element_loop narrow_index;
  int64_t strips;
  struct division units;
};

static int64_t real_key(double x) {
  double size = isnan(x) ? INFINITY : fabs(x);
  int64_t bits;
  memcpy(&bits, &size, sizeof bits);
  return x > 0 ? bits : -bits;
}

/* Up to BLOCK integers that are larger the better the elements rank, whatever their type. */
static void make_keys(const struct plan *plan, int64_t *keys, const char *elements, int64_t count) {
  union {
    float singles[BLOCK];
    double reals[BLOCK];
    int64_t integers[BLOCK];
  } wide;
  convert_elements(plan->widen, plan->size, &wide, elements, count);
  double sign = plan->smallest ? -1 : 1;
  int64_t flipped = (plan->smallest ? -1 : 0) ^ (plan->wide == TFP_UINT64 ? INT64_MIN : 0);
  for (int64_t i = 0; i < count; i++) {
    if (plan->wide == TFP_FLOAT) {
      keys[i] = real_key(sign * wide.singles[i]);
    } else if (plan->wide == TFP_DOUBLE) {
      keys[i] = real_key(sign * wide.reals[i]);
    } else {
      keys[i] = wide.integers[i] ^ flipped;
    }
  }
}

static void store_indices(const struct plan *plan, const tfp_tensor *output, int64_t at,
                          const int64_t *indices, int64_t count) {
  convert_elements(plan->narrow_index, sizeof *indices,
                   (char *)output->data + at * plan->index_size, indices, count);
}

/* A heap with the worst of the best elements so far at its top. */
struct candidate {
  int64_t key;
  int64_t index;
};

static bool is_worse(struct candidate a, struct candidate b) {
  return a.key < b.key || (a.key == b.key && a.index > b.index);
}

static void sift_down(struct candidate *heap, int64_t count, int64_t hole, struct candidate moved) {
  for (int64_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
    child += child + 1 < count && is_worse(heap[child + 1], heap[child]);
    if (!is_worse(heap[child], moved)) {
      break;
    }
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = moved;
}

/* Leaves the k > 0 best of a dense row, the best first. */
static void rank_row(const struct plan *plan, const char *row, struct candidate *best, int64_t k) {
  for (int64_t i = 0; i < k; i++) {
    best[i] = (struct candidate){INT64_MIN, INT64_MAX};
  }
  for (int64_t first = 0; first < plan->lines.length; first += BLOCK) {
    int64_t keys[BLOCK];
    int64_t count = min_i64(BLOCK, plan->lines.length - first);
    make_keys(plan, keys, row + first * plan->size, count);
    for (int64_t i = 0; i < count; i++) {
      struct candidate next = {keys[i], first + i};
      if (is_worse(best[0], next)) {
        sift_down(best, k, 0, next);
      }
    }
  }
  for (int64_t last = k - 1; last > 0; last--) {
    struct candidate moved = best[last];
    best[last] = best[0];
    sift_down(best, last, 0, moved);
  }
}

static void find_in_columns(const struct plan *plan, const char *strip, int64_t width,
                            int64_t *indices) {
  int64_t best[BLOCK];
  make_keys(plan, best, strip, width);
  memset(indices, 0, (size_t)width * sizeof *indices);
  for (int64_t row = 1; row < plan->lines.length; row++) {
    int64_t keys[BLOCK];
    make_keys(plan, keys, strip + row * plan->lines.inner * plan->size, width);
    for (int64_t i = 0; i < width; i++) {
      indices[i] = keys[i] > best[i] ? row : indices[i];
      best[i] = max_i64(keys[i], best[i]);
    }
  }
}

static void find_extremes(void *context, int64_t first, int64_t end, int32_t worker) {
  (void)worker;
  const tfp_call *call = context;
  const struct plan *plan = call->plan;
  struct lines lines = plan->lines;
  for (int64_t unit = first; unit < end; unit++) {
    int64_t outer = unit / plan->strips;
    int64_t column = unit % plan->strips * BLOCK;
    int64_t width = min_i64(BLOCK, lines.inner - column);
    const void *strip = (const char *)call->inputs[0]->data +
                        (outer * lines.length * lines.inner + column) * plan->size;
    int64_t indices[BLOCK];
    if (lines.inner > 1) {
      find_in_columns(plan, strip, width, indices);
    } else if (call->inputs[0]->dtype == TFP_FLOAT) {
      indices[0] =
          SIMD_PICK(row_kernels)->find_largest(strip, lines.length, plan->smallest ? -1 : 1);
    } else {
      struct candidate best;
      rank_row(plan, strip, &best, 1);
      indices[0] = best.index;
    }
    store_indices(plan, call->outputs[0], outer * lines.inner + column, indices, width);
  }
}

static void find_top(void *context, int64_t first, int64_t end, int32_t worker) {
  const tfp_call *call = context;
  const struct plan *plan = call->plan;
  struct candidate *best = (struct candidate *)call->scratch + worker * plan->k;
  for (int64_t outer = first; outer < end; outer++) {
    const char *row = (const char *)call->inputs[0]->data + outer * plan->lines.length * plan->size;
    rank_row(plan, row, best, plan->k);
    for (int64_t i = 0; i < plan->k; i++) {
      int64_t at = outer * plan->k + i;
      memcpy((char *)call->outputs[0]->data + at * plan->size, row + best[i].index * plan->size,
             (size_t)plan->size);
      store_indices(plan, call->outputs[1], at, &best[i].index, 1);
    }
  }
}

static tfp_code infer_extreme(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  TRY(expect_rank(call, 0, "input", 1, TFP_MAX_RANK));
  int32_t axis = 0;
  TRY(read_axis(call, &axis));
  if (axis == TFP_UNKNOWN_SIZE) {
    return input->rank == TFP_UNKNOWN_SIZE ? TFP_OK
                                           : host->call->set_shape(call, 0, input->rank - 1, NULL);
  }
  if (input->dims[axis] == 0) {
    return INVALID(call, "axis %d of shape %s is empty, so it has no extreme", axis,
                   shape_text(input).text);
  }
  int64_t dims[TFP_MAX_RANK];
  for (int32_t i = 0; i < input->rank - 1; i++) {
    dims[i] = input->dims[i < axis ? i : i + 1];
  }
  return host->call->set_shape(call, 0, input->rank - 1, dims);
}

static tfp_code infer_top_k(tfp_call *call) {
  TRY(expect_rank(call, 0, "input", 1, TFP_MAX_RANK));
  int64_t k = attr_int_or(call->attrs, "k", 0);
  TRY(call->input_count > 1 ? read_scalar(call, 1, "k", &k) : TFP_OK);
  int64_t length = dim_of(call->inputs[0], -1);
  if (k != TFP_UNKNOWN_INT && (k < 0 || (length != TFP_UNKNOWN_SIZE && k > length))) {
    return INVALID(call, "k is %" PRId64 ", but must be between 0 and the last dimension of %s", k,
                   shape_text(call->inputs[0]).text);
  }
  int64_t dims[TFP_MAX_RANK];
  int32_t rank = TFP_UNKNOWN_SIZE;
  merge_shape(&rank, dims, call->inputs[0]);
  if (rank > 0) {
    dims[rank - 1] = k == TFP_UNKNOWN_INT ? TFP_UNKNOWN_SIZE : k;
  }
  TRY(host->call->set_shape(call, 0, rank, dims));
  return host->call->set_shape(call, 1, rank, dims);
}

static tfp_code plan_search(tfp_call *call, int32_t axis, const tfp_tensor *indices) {
  const tfp_tensor *input = call->inputs[0];
  int32_t index_bits = 8 * type_size(indices->dtype) - type_among(indices->dtype, SIGNED_TYPES);
  if (input->count > 0 && (input->dims[axis] - 1) >> index_bits != 0) {
    return INVALID(call, "%s cannot index axis %d of shape %s; ask for a wider type",
                   host->tensor->dtype_name(indices->dtype), axis, shape_text(input).text);
  }
  struct plan *plan = call->plan = call_zeroed(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  plan->lines = lines_along(input, axis);
  plan->smallest = *(const bool *)call->data;
  plan->wide = wide_type(input->dtype);
  plan->size = type_size(input->dtype);
  plan->index_size = type_size(indices->dtype);
  plan->widen = conversion_loop(input->dtype, plan->wide);
  plan->narrow_index = conversion_loop(TFP_INT64, indices->dtype);
  plan->strips = divide_up(plan->lines.inner, BLOCK);
  plan->units =
      divide_work(call, indices->count == 0 ? 0 : plan->lines.outer * plan->strips,
                  plan->lines.length * min_i64(plan->lines.inner, BLOCK), COST_TRANSCENDENTAL);
  return TFP_OK;
}

static tfp_code plan_extreme(tfp_call *call) {
  int32_t axis = 0;
  TRY(read_axis(call, &axis));
  return axis == TFP_UNKNOWN_SIZE ? TFP_OK : plan_search(call, axis, call->outputs[0]);
}

static tfp_code plan_top_k(tfp_call *call) {
  TRY(plan_search(call, call->inputs[0]->rank - 1, call->outputs[1]));
  struct plan *plan = call->plan;
  plan->k = call->outputs[0]->count > 0 ? dim_of(call->outputs[0], -1) : 0;
  int64_t candidates = plan->k * division_workers(call, &plan->units);
  host->call->reserve_scratch(call, (uint64_t)candidates * sizeof(struct candidate));
  return TFP_OK;
}

static tfp_code run_search(tfp_call *call) {
  const struct plan *plan = call->plan;
  run_divided(call, &plan->units, call->output_count == 1 ? find_extremes : find_top, call);
  return TFP_OK;
}

#define SEARCHES(kind, kernel_types, smallest)                                                     \
  ELEMENTWISE_WITH(infer_##kind, plan_##kind, run_search, kernel_types, &(const bool){smallest})

static const struct cpu_op ops[] = {
    {CPU_OP("ArgMax", "input: T; dimension: Tidx", "output: output_type",
            "T: {realnumbertype, quantizedtype, bool}; Tidx: {int16, int32, int64} = DT_INT32; "
            "output_type: {int16, uint16, int32, int64} = DT_INT64"),
     SEARCHES(extreme, REAL_TYPES | TYPE(BOOL), false)},
    {CPU_OP("ArgMin", "input: T; dimension: Tidx", "output: output_type",
            "T: {realnumbertype, quantizedtype, bool}; Tidx: {int32, int64} = DT_INT32; "
            "output_type: {int32, int64} = DT_INT64"),
     SEARCHES(extreme, REAL_TYPES | TYPE(BOOL), true)},
    {CPU_OP("TopK", "input: T", "values: T; indices: int32",
            "k: int >= 0; sorted: bool = true; T: realnumbertype"),
     SEARCHES(top_k, REAL_TYPES, false)},
    {CPU_OP("TopKV2", "input: T; k: Tk", "values: T; indices: index_type",
            "sorted: bool = true; T: realnumbertype; Tk: {int16, int32, int64} = DT_INT32; "
            "index_type: {int16, int32, int64} = DT_INT32"),
     SEARCHES(top_k, REAL_TYPES, false)},
};

const struct cpu_family order_family = {CPU_OPS(ops)};
