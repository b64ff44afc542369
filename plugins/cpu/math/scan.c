/* Cumsum, Cumprod and CumulativeLogsumexp. */
#include "along.h"
#include "elementwise.h"
#include "families.h"
#include "layout.h"
#include "tasks.h"

#include <string.h>

enum { BLOCK = 256, SHORTEST_VECTOR_ROW = 8 };

struct plan {
  struct lines lines;
  bool exclusive;
  bool reverse;
  int32_t size;
  int32_t wide_size;
  element_loop widen;
  element_loop narrow;
  element_loop combine;
  complex128 identity;
  /* How many rows one call of `combine` scans, by reading what it has just written. */
  int64_t rows_at_once;
  /* TensorFlow rounds each running total of a 16-bit float. */
  bool rounds;
  int64_t strips;
  struct division units;
};

static void reverse_rows(char *rows, int64_t count, int64_t row_bytes) {
  complex128 kept[BLOCK];
  for (int64_t low = 0, high = count - 1; low < high; low++, high--) {
    memcpy(kept, rows + low * row_bytes, (size_t)row_bytes);
    memcpy(rows + low * row_bytes, rows + high * row_bytes, (size_t)row_bytes);
    memcpy(rows + high * row_bytes, kept, (size_t)row_bytes);
  }
}

/* Several rows are taken at once only if the strip is whole rows, and so dense. */
static void scan_strip(const struct plan *plan, char *out, const char *in, int64_t width) {
  /* The totals before the present rows, and then those after each. */
  complex128 buffer[2 * BLOCK];
  char *before = (char *)buffer;
  int64_t row_bytes = width * plan->wide_size;
  char *after = before + row_bytes;
  char *results = plan->exclusive ? before : after;
  repeat_bytes(before, &plan->identity, plan->wide_size, width);
  for (int64_t done = 0; done < plan->lines.length; done += plan->rows_at_once) {
    int64_t rows = min_i64(plan->rows_at_once, plan->lines.length - done);
    int64_t offset =
        (plan->reverse ? plan->lines.length - done - rows : done) * plan->lines.inner * plan->size;
    convert_elements(plan->widen, plan->size, after, in + offset, rows * width);
    reverse_rows(after, plan->reverse ? rows : 0, row_bytes);
    plan->combine(&(struct span){after, {before, after}, rows * width});
    complex128 carried[BLOCK];
    memcpy(carried, before + rows * row_bytes, (size_t)row_bytes);
    reverse_rows(results, plan->reverse ? rows : 0, row_bytes);
    convert_elements(plan->narrow, plan->size, out + offset, results, rows * width);
    if (plan->rounds) {
      convert_elements(plan->narrow, 0, after, carried, width);
      convert_elements(plan->widen, 0, carried, after, width);
    }
    memcpy(before, carried, (size_t)row_bytes);
  }
}

static void scan_units(void *context, int64_t first, int64_t end, int32_t worker) {
  (void)worker;
  const tfp_call *call = context;
  const struct plan *plan = call->plan;
  for (int64_t unit = first; unit < end; unit++) {
    int64_t column = unit % plan->strips * BLOCK;
    int64_t offset =
        (unit / plan->strips * plan->lines.length * plan->lines.inner + column) * plan->size;
    scan_strip(plan, (char *)call->outputs[0]->data + offset,
               (const char *)call->inputs[0]->data + offset,
               min_i64(BLOCK, plan->lines.inner - column));
  }
}

static tfp_code infer_scan(tfp_call *call) {
  int32_t axis = 0;
  TRY(read_axis(call, &axis));
  return infer_like_input(call);
}

static double log_sum_exp(double x, double y) {
  double larger = x > y ? x : y;
  return larger == -INFINITY && x == y ? larger : larger + log1p(exp(-fabs(x - y)));
}
BINARY(log_sum_exp_float, float, log_sum_exp(x, y))
BINARY(log_sum_exp_real, double, log_sum_exp(x, y))
static const struct function log_sum_exp_function = {2, .real = log_sum_exp_real};

static void choose_arithmetic(struct plan *plan, const struct function *function, tfp_dtype dtype) {
  /* A vector loop cannot read what it has just written, so narrow rows of floats use doubles. */
  bool lacks_vectors = function->vector == VECTOR_NONE || plan->lines.inner < SHORTEST_VECTOR_ROW;
  tfp_dtype wide = dtype == TFP_FLOAT && lacks_vectors ? TFP_DOUBLE : wide_type(dtype);
  plan->size = type_size(dtype);
  plan->wide_size = type_size(wide);
  plan->widen = conversion_loop(dtype, wide);
  plan->narrow = conversion_loop(wide, dtype);
  plan->combine = function_loop(function, wide);
  plan->rounds = wide == TFP_FLOAT && dtype != TFP_FLOAT;
  plan->rows_at_once = wide == TFP_FLOAT ? 1 : max_i64(BLOCK / max_i64(plan->lines.inner, 1), 1);
  int64_t identity = function == &multiply_function;
  /* A complex number starts with its real part, and the rest is zero already. */
  convert_elements(conversion_loop(TFP_INT64, wide == TFP_COMPLEX128 ? TFP_DOUBLE : wide),
                   sizeof identity, &plan->identity, &identity, 1);
  if (function == &log_sum_exp_function) {
    plan->combine = wide == TFP_FLOAT ? log_sum_exp_float : plan->combine;
    convert_numbers(&plan->identity, wide, &(const double){-INFINITY}, TFP_DOUBLE, 1);
  }
}

static tfp_code plan_scan(tfp_call *call) {
  int32_t axis = 0;
  TRY(read_axis(call, &axis));
  if (axis == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  struct plan *plan = call->plan = call_zeroed(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  plan->lines = lines_along(call->inputs[0], axis);
  plan->exclusive = attr_int(call->attrs, "exclusive");
  plan->reverse = attr_int(call->attrs, "reverse");
  choose_arithmetic(plan, call->data, call->inputs[0]->dtype);
  plan->strips = divide_up(plan->lines.inner, BLOCK);
  plan->units = divide_work(call, plan->lines.outer * plan->strips,
                            plan->lines.length * min_i64(plan->lines.inner, BLOCK), COST_SCALAR);
  host->call->allow_in_place(call, 0, 0);
  return TFP_OK;
}

static tfp_code run_scan(tfp_call *call) {
  const struct plan *plan = call->plan;
  run_divided(call, &plan->units, scan_units, call);
  return TFP_OK;
}

#define SCAN(name, function)                                                                       \
  CPU_OP(name, "x: T; axis: Tidx", "out: T",                                                       \
         "exclusive: bool = false; reverse: bool = false; T: numbertype; "                         \
         "Tidx: {int32, int64} = DT_INT32"),                                                       \
      ELEMENTWISE_WITH(infer_scan, plan_scan, run_scan, NUMBER_TYPES, function)

static const struct cpu_op ops[] = {
    {SCAN("Cumprod", &multiply_function)},
    {SCAN("Cumsum", &add_function)},
    {CPU_OP("CumulativeLogsumexp", "x: T; axis: Tidx", "out: T",
            "exclusive: bool = false; reverse: bool = false; " FLOAT_T
            "; Tidx: {int32, int64} = DT_INT32"),
     ELEMENTWISE_WITH(infer_scan, plan_scan, run_scan, FLOAT_TYPES, &log_sum_exp_function)},
};

const struct cpu_family scan_family = {CPU_OPS(ops)};
