/* QuantizeAndDequantize*: rounds to multiples of the smallest step whose levels cover a range. */
#include "elementwise.h"
#include "families.h"
#include "grid.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static int64_t axis_of(const tfp_call *call) {
  return attr_int_or(call->attrs, "axis", NO_AXIS);
}

static tfp_code infer_round_trip(tfp_call *call) {
  int64_t channels = 0;
  if (call->input_count > 1 && attr_int(call->attrs, "range_given")) {
    TRY(check_ranges(call, 0, axis_of(call), &channels));
  }
  TRY(check_channel_axis(call, 0, axis_of(call)));
  if (call->input_count > 3) {
    TRY(expect_rank(call, 3, "num_bits", 0, 0));
  }
  return infer_like_input(call);
}

static tfp_code plan_round_trip(tfp_call *call) {
  const tfp_attr *mode = attr_of(call->attrs, "round_mode");
  bool ties_up = mode != NULL && strcmp(attr_string(call->attrs, "round_mode"), "HALF_UP") == 0;
  return plan_grids(call, (int32_t)axis_of(call), !ties_up);
}

static void find_range(const tfp_tensor *values, struct lines lines, int64_t channel,
                       double *range) {
  range[0] = INFINITY;
  range[1] = -INFINITY;
  for (int64_t outer = 0; outer < lines.outer; outer++) {
    for (int64_t i = 0; i < lines.inner; i++) {
      double x = real_at(values, (outer * lines.length + channel) * lines.inner + i);
      range[0] = x < range[0] ? x : range[0];
      range[1] = x > range[1] ? x : range[1];
    }
  }
}

static tfp_code read_range(tfp_call *call, int64_t channel, double *range) {
  bool in_attrs = call->input_count == 1;
  range[0] = in_attrs ? attr_float(call->attrs, "input_min") : real_at(call->inputs[1], channel);
  range[1] = in_attrs ? attr_float(call->attrs, "input_max") : real_at(call->inputs[2], channel);
  if (!(range[0] <= range[1])) {
    return INVALID(call, "input_min %g must not be above input_max %g", range[0], range[1]);
  }
  return TFP_OK;
}

/* TensorFlow works these numbers out in the tensor's own type. */
static double rounded_to(tfp_dtype dtype, double x) {
  double room = 0;
  tfp_tensor scalar = {.dtype = dtype, .data = &room};
  set_real(&scalar, 0, x);
  return real_at(&scalar, 0);
}

/* The end that needs the larger step decides, and the other moves out to its last level. */
static struct grid covering_grid(tfp_dtype dtype, const double *levels, const double *range) {
  double densities[2];
  for (int end = 0; end < 2; end++) {
    densities[end] =
        levels[end] * range[end] > 0 ? rounded_to(dtype, levels[end] / range[end]) : INFINITY;
  }
  int end = !(densities[0] < densities[1]);
  double step = rounded_to(dtype, range[end] / levels[end]);
  double moved = rounded_to(dtype, levels[!end] * step);
  return (struct grid){end ? moved : range[0], end ? range[1] : moved,
                       .density = fmin(densities[end], dtype == TFP_DOUBLE ? DBL_MAX : FLT_MAX),
                       .step = step};
}

static tfp_code run_round_trip(tfp_call *call) {
  const tfp_tensor *values = call->inputs[0];
  bool is_signed = attr_int(call->attrs, "signed_input");
  int64_t bits = call->input_count > 3 ? *(const int32_t *)call->inputs[3]->data
                                       : attr_int(call->attrs, "num_bits");
  if (bits < 1 || bits > 62 - is_signed) {
    return INVALID(call, "num_bits must be from 1 to %d, but is %" PRId64, 62 - is_signed, bits);
  }
  double count = ldexp(1, (int)bits - is_signed);
  double lowest = is_signed ? (double)attr_int_or(call->attrs, "narrow_range", 0) - count : 0;
  const double levels[] = {rounded_to(values->dtype, lowest), rounded_to(values->dtype, count - 1)};
  bool is_given = attr_int(call->attrs, "range_given");
  struct lines lines = channel_lines(values, (int32_t)axis_of(call));
  for (int64_t channel = 0; values->count > 0 && channel < lines.length; channel++) {
    double range[2];
    if (is_given) {
      TRY(read_range(call, channel, range));
    } else {
      find_range(values, lines, channel, range);
    }
    struct grid grid = covering_grid(values->dtype, levels, range);
    grid.low = is_given ? grid.low : -INFINITY;
    grid.high = is_given ? grid.high : INFINITY;
    set_grid(call, channel, grid);
  }
  return run_grids(call);
}

static tfp_code infer_gradient(tfp_call *call) {
  int64_t channels = 0;
  TRY(check_ranges(call, 1, axis_of(call), &channels));
  for (int32_t i = 1; i < call->output_count; i++) {
    TRY(host->call->set_shape(call, i, axis_of(call) != NO_AXIS, &channels));
  }
  return infer_like_leading_inputs(call, 2);
}

static tfp_code run_gradient(tfp_call *call) {
  const tfp_tensor *const *in = call->inputs;
  struct lines lines = channel_lines(in[1], (int32_t)axis_of(call));
  for (int64_t i = 0; i < in[1]->count; i++) {
    int64_t channel = i / lines.inner % lines.length;
    double x = real_at(in[1], i);
    bool is_inside = x >= real_at(in[2], channel) && x <= real_at(in[3], channel);
    set_real(call->outputs[0], i, real_at(in[0], i) * is_inside);
  }
  for (int64_t channel = 0; channel < lines.length; channel++) {
    set_real(call->outputs[1], channel, 0);
    set_real(call->outputs[2], channel, 0);
  }
  return TFP_OK;
}

#define ROUND_TRIP                                                                                 \
  ELEMENTWISE_WITH(infer_round_trip, plan_round_trip, run_round_trip, FLOAT_TYPES, NULL)
#define WITH_RANGE "input: T; input_min: T; input_max: T"
#define LEVELS "signed_input: bool = true; num_bits: int = 8; range_given: bool = false; "
#define CHANNELS "; narrow_range: bool = false; axis: int = -1"
#define WITH_MODE                                                                                  \
  LEVELS FLOAT_T "; round_mode: {'HALF_TO_EVEN', 'HALF_UP'} = 'HALF_TO_EVEN'" CHANNELS

static const struct cpu_op ops[] = {
    {CPU_OP("QuantizeAndDequantize", "input: T", "output: T",
            LEVELS "input_min: float = 0; input_max: float = 0; " FLOAT_T),
     ROUND_TRIP},
    {CPU_OP("QuantizeAndDequantizeV2", WITH_RANGE, "output: T", WITH_MODE), ROUND_TRIP},
    {CPU_OP("QuantizeAndDequantizeV3", WITH_RANGE "; num_bits: int32", "output: T",
            "signed_input: bool = true; range_given: bool = true; " FLOAT_T CHANNELS),
     ROUND_TRIP},
    {CPU_OP("QuantizeAndDequantizeV4", WITH_RANGE, "output: T", WITH_MODE), ROUND_TRIP},
    {CPU_OP("QuantizeAndDequantizeV4Grad", "gradients: T; " WITH_RANGE,
            "input_backprop: T; input_min_backprop: T; input_max_backprop: T",
            FLOAT_T "; axis: int = -1"),
     .op.infer = infer_gradient, .kernel.types = FLOAT_TYPES, .kernel.run = run_gradient},
};

const struct cpu_family round_trip_family = {CPU_OPS(ops)};
