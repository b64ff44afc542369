#include "cpu/dense/pool.h"

#include "cpu/dense/channels_last.h"
#include "cpu/dense/machine.h"
#include "cpu/dense/pool_lines.h"
#include "cpu/dense/wide.h"
#include "sdk/pooling.h"

#include <float.h>

struct pool_plan {
  struct window_axis axes[WINDOW_AXES];
  int64_t channels;
  int64_t lines;
  int64_t tasks;
  struct channels_last layout;
  /* NULL for float32. Other types are pooled as wide copies. */
  const struct arithmetic *wide;
  int64_t wide_source_offset;
  int64_t wide_result_offset;
  int64_t element_size;
  bool averages;
  /* Where a wide maximum starts. */
  bool is_integer;
  double lowest;
};

struct pool_run {
  const struct pool_plan *plan;
  const char *source;
  char *result;
};

static double lowest_of(tfp_dtype dtype) {
  static const double lowest[] = {
      [TFP_HALF] = -65504,     [TFP_BFLOAT16] = -0x1.FEp127,
      [TFP_DOUBLE] = -DBL_MAX, [TFP_INT8] = INT8_MIN,
      [TFP_INT16] = INT16_MIN, [TFP_INT32] = INT32_MIN,
      [TFP_INT64] = -0x1p63,   [TFP_UINT8] = 0,
      [TFP_UINT16] = 0,
  };
  return lowest[dtype];
}

static void pool_wide_element(const struct pool_plan *plan, const struct pool_line *line,
                              int64_t from, int64_t width, int64_t to) {
  int64_t count = line->planes * line->rows * width;
  double real = plan->averages ? 0 : plan->lowest;
  int64_t integer = plan->is_integer ? (int64_t)plan->lowest : 0;
  for (int64_t i = 0; i < count; i++) {
    int64_t at = from + i / width / line->rows * line->plane_step +
                 i / width % line->rows * line->row_step + i % width * line->channels;
    if (plan->is_integer) {
      integer = max_i64(integer, ((const int64_t *)line->source)[at]);
    } else {
      double next = ((const double *)line->source)[at];
      real = plan->averages ? real + next : next > real ? next : real;
    }
  }
  if (plan->is_integer) {
    ((int64_t *)line->result)[to] = integer;
  } else {
    ((double *)line->result)[to] = plan->averages ? real / (double)count : real;
  }
}

static void pool_wide_line(const struct pool_plan *plan, const struct pool_line *line) {
  for (int64_t x = 0; x < line->across->output; x++) {
    struct pool_span span = pool_span_of(line->across, x);
    for (int64_t channel = 0; channel < line->channels; channel++) {
      pool_wide_element(plan, line, span.first * line->channels + channel, span.count,
                        x * line->channels + channel);
    }
  }
}

static void pool_task(void *context, int64_t task, int32_t worker) {
  (void)worker;
  const struct pool_run *run = context;
  const struct pool_plan *plan = run->plan;
  const struct window_axis *axes = plan->axes;
  const struct pool_kernels *kernels = SIMD_PICK(pool_kernels);
  struct pool_line line = {&axes[2], plan->channels, .row_step = axes[2].input * plan->channels};
  line.plane_step = axes[1].input * line.row_step;
  int64_t end = share_start(plan->lines, plan->tasks, task + 1);
  for (int64_t index = share_start(plan->lines, plan->tasks, task); index < end; index++) {
    int64_t plane = index / axes[1].output;
    struct pool_span planes = pool_span_of(&axes[0], plane % axes[0].output);
    struct pool_span rows = pool_span_of(&axes[1], index % axes[1].output);
    int64_t start = (plane / axes[0].output * axes[0].input + planes.first) * line.plane_step +
                    rows.first * line.row_step;
    line.planes = planes.count;
    line.rows = rows.count;
    line.source = run->source + start * plan->element_size;
    line.result = run->result + index * axes[2].output * plan->channels * plan->element_size;
    if (plan->wide != NULL) {
      pool_wide_line(plan, &line);
    } else {
      (plan->averages ? kernels->average : kernels->maximum)(&line);
    }
  }
}

static void set_axes(struct pool_plan *plan, const struct pooling *pooling) {
  const struct image *result = &pooling->result;
  plan->channels = result->channels;
  plan->lines = result->batch * result->extent[0] * result->extent[1];
  for (int32_t i = 0; i < WINDOW_AXES; i++) {
    plan->axes[i] = pooling->window.axes[i];
  }
  if (pooling->channel_window != 1) {
    /* Each pixel becomes a line of pixels that have one channel. */
    int64_t size = pooling->channel_window;
    plan->axes[0] = (struct window_axis){1, 1, 1, 1, 1};
    plan->axes[1] = plan->axes[0];
    plan->axes[2] = (struct window_axis){pooling->source.channels, result->channels, size, size, 1};
    plan->channels = 1;
    plan->lines *= result->extent[2];
  }
}

static tfp_code plan_pool(tfp_call *call) {
  const tfp_tensor *result = call->outputs[0];
  if (result->count == 0) {
    return TFP_OK;
  }
  struct pooling pooling;
  TRY(pooling_resolve(call, &pooling));
  struct pool_plan *plan = call_zeroed(call, sizeof *plan);
  if (plan == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  set_axes(plan, &pooling);
  int64_t scratch = 0;
  plan->layout =
      channels_last_plan(call, &pooling.window, &pooling.source, &pooling.result, &scratch);
  plan->averages = ((const struct pooling_form *)call->data)->averages;
  plan->element_size = sizeof(float);
  if (result->dtype != TFP_FLOAT) {
    plan->wide = arithmetic_for(result->dtype);
    plan->element_size = plan->wide->size;
    plan->is_integer = (TFP_TYPE_BIT(result->dtype) & INTEGER_TYPES) != 0;
    plan->lowest = lowest_of(result->dtype);
    plan->wide_source_offset =
        scratch_add_array(&scratch, call->inputs[0]->count, plan->wide->size);
    plan->wide_result_offset = scratch_add_array(&scratch, result->count, plan->wide->size);
  }
  /* Memory sets the pace: about one operation for every four elements moved. */
  double operations = ((double)call->inputs[0]->count + (double)result->count) / 4;
  plan->tasks = task_count(plan->lines, useful_threads(operations, call->threads));
  host->call->reserve_scratch(call, (uint64_t)scratch);
  call->plan = plan;
  return TFP_OK;
}

static tfp_code run_pool(tfp_call *call) {
  if (call->outputs[0]->count == 0) {
    return TFP_OK;
  }
  const struct pool_plan *plan = call->plan;
  tfp_tensor source = *call->inputs[0];
  tfp_tensor result = *call->outputs[0];
  channels_last_begin(&plan->layout, call->scratch, &source, &result);
  struct pool_run run = {plan, source.data, result.data};
  if (plan->wide != NULL) {
    void *copy = scratch_at(call->scratch, plan->wide_source_offset);
    widen(plan->wide, copy, &source, false);
    run = (struct pool_run){plan, copy, scratch_at(call->scratch, plan->wide_result_offset)};
  }
  run_tasks(call->pool, plan->tasks, pool_task, &run);
  if (plan->wide != NULL) {
    narrow(plan->wide, &result, run.result);
  }
  channels_last_end(&plan->layout, call->scratch, call->outputs[0]);
  return TFP_OK;
}

static const struct pooling_form maximum_2d = {4, false};
static const struct pooling_form maximum_3d = {5, false};
static const struct pooling_form average_2d = {4, true};
static const struct pooling_form average_3d = {5, true};

#define POOL(form)                                                                                 \
  .op.data = &(form), .op.infer = infer_pooling, .op.row_inputs = rows_of_first_input,             \
  .kernel.data = &(form), .kernel.plan = plan_pool, .kernel.run = run_pool,                        \
  .kernel.types = REAL_TYPES
#define MAXIMUM_TYPES                                                                              \
  "T: {half, bfloat16, float, double, int32, int64, uint8, int16, int8, uint16, qint8} = "         \
  "DT_FLOAT; "
#define MAXIMUM_FORMAT "data_format: {'NHWC', 'NCHW', 'NCHW_VECT_C'} = 'NHWC'"
#define WINDOW_2D "ksize: list(int) >= 4; strides: list(int) >= 4; "
#define WINDOW_3D                                                                                  \
  "ksize: list(int) >= 5; strides: list(int) >= 5; padding: {'SAME', 'VALID'}; "                   \
  "data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'; "

static const struct cpu_op ops[] = {
    {CPU_OP("MaxPool", "input: T", "output: T",
            MAXIMUM_TYPES WINDOW_2D "padding: {'SAME', 'VALID', 'EXPLICIT'}; "
                                    "explicit_paddings: list(int) = []; " MAXIMUM_FORMAT),
     POOL(maximum_2d)},
    {CPU_OP("MaxPoolV2", "input: T; ksize: int32; strides: int32", "output: T",
            MAXIMUM_TYPES "padding: {'SAME', 'VALID'}; " MAXIMUM_FORMAT),
     POOL(maximum_2d)},
    {CPU_OP("AvgPool", "value: T", "output: T",
            WINDOW_2D "padding: {'SAME', 'VALID'}; data_format: {'NHWC', 'NCHW'} = 'NHWC'; "
                      "T: {half, bfloat16, float, double}"),
     POOL(average_2d)},
    {CPU_OP("MaxPool3D", "input: T", "output: T", WINDOW_3D "T: {half, bfloat16, float}"),
     POOL(maximum_3d)},
    {CPU_OP("AvgPool3D", "input: T", "output: T", WINDOW_3D "T: {half, bfloat16, float, double}"),
     POOL(average_3d)},
};

const struct cpu_family cpu_pool_family = {CPU_OPS(ops)};
