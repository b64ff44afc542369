/* FakeQuantWithMinMax*: rounds to the levels of a range, moved so that zero is one of them. */
#include "elementwise.h"
#include "families.h"
#include "grid.h"

#include <inttypes.h>
#include <math.h>

enum range_kind { RANGE_IN_ATTRS, RANGE_IN_INPUTS, RANGE_PER_CHANNEL };

struct variant {
  enum range_kind range;
  /* The input with the values: 1 for a gradient. */
  int32_t values;
};

static int32_t channel_axis(const tfp_call *call) {
  const struct variant *variant = call->data;
  int32_t rank = call->inputs[variant->values]->rank;
  /* Any axis will do while the rank is unknown. */
  return variant->range == RANGE_PER_CHANNEL ? (int32_t)max_i64(rank - 1, 0) : NO_AXIS;
}

static tfp_code infer_fake_quant(tfp_call *call) {
  const struct variant *variant = call->data;
  int64_t bits = attr_int(call->attrs, "num_bits");
  if (bits < 2 || bits > 16) {
    return INVALID(call, "num_bits must be from 2 to 16, but is %" PRId64, bits);
  }
  int64_t channels = 1;
  if (variant->range != RANGE_IN_ATTRS) {
    TRY(check_ranges(call, variant->values, channel_axis(call), &channels));
  } else if (!(attr_float(call->attrs, "min") < attr_float(call->attrs, "max"))) {
    return INVALID(call, "min %g must be below max %g", attr_float(call->attrs, "min"),
                   attr_float(call->attrs, "max"));
  }
  for (int32_t i = 1; i < call->output_count; i++) {
    TRY(host->call->set_shape(call, i, variant->range == RANGE_PER_CHANNEL, &channels));
  }
  return infer_like_leading_inputs(call, variant->values + 1);
}

/* In float32 throughout, since a last bit here can move a value by a whole level. */
static struct grid grid_of(const tfp_call *call, int64_t channel) {
  const struct variant *variant = call->data;
  const tfp_tensor *const *range = call->inputs + variant->values + 1;
  bool in_attrs = variant->range == RANGE_IN_ATTRS;
  float min = in_attrs ? attr_float(call->attrs, "min") : (float)real_at(range[0], channel);
  float max = in_attrs ? attr_float(call->attrs, "max") : (float)real_at(range[1], channel);
  if (min == 0 && max == 0) {
    return (struct grid){0};
  }
  float first = (float)attr_int(call->attrs, "narrow_range");
  float last = (float)((1 << attr_int(call->attrs, "num_bits")) - 1);
  float step = (max - min) / (last - first);
  float density = (last - first) / (max - min);
  float zero_level = roundf(fminf(fmaxf(first - min / step, first), last));
  float low = (first - zero_level) * step;
  return (struct grid){low,     (last - zero_level) * step,   low,
                       density, floorf(0.5F - low * density), step};
}

static tfp_code plan_fake_quant(tfp_call *call) {
  return plan_grids(call, channel_axis(call), false);
}

static tfp_code run_fake_quant(tfp_call *call) {
  int64_t channels = channel_lines(call->inputs[0], channel_axis(call)).length;
  for (int64_t channel = 0; channel < channels; channel++) {
    set_grid(call, channel, grid_of(call, channel));
  }
  return run_grids(call);
}

/* The gradient goes to the value where that is in range, and otherwise to the end that it passed.
 */
static tfp_code run_gradient(tfp_call *call) {
  const float *gradients = call->inputs[0]->data;
  const float *values = call->inputs[1]->data;
  float *passed = call->outputs[0]->data;
  int64_t channels = channel_lines(call->inputs[1], channel_axis(call)).length;
  for (int64_t channel = 0; channel < channels; channel++) {
    struct grid grid = grid_of(call, channel);
    bool is_unset = grid.step == 0 && grid.density == 0;
    double low = is_unset ? -INFINITY : grid.low;
    double high = is_unset ? INFINITY : grid.high;
    double ends[2] = {0, 0};
    for (int64_t i = channel; i < call->inputs[1]->count; i += channels) {
      passed[i] = gradients[i] * (float)(values[i] >= low && values[i] <= high);
      ends[0] += values[i] < low ? gradients[i] : 0;
      ends[1] += values[i] > high ? gradients[i] : 0;
    }
    if (call->output_count > 1) {
      set_real(call->outputs[1], channel, ends[0]);
      set_real(call->outputs[2], channel, ends[1]);
    }
  }
  return TFP_OK;
}

#define VARIANT(...)                                                                               \
  .op.infer = infer_fake_quant, .op.data = &(const struct variant){__VA_ARGS__},                   \
  .kernel.data = (&(const struct variant){__VA_ARGS__})
#define FORWARD(range)                                                                             \
  VARIANT(range, 0), .kernel.plan = plan_fake_quant, .kernel.run = run_fake_quant
#define GRADIENT(range) VARIANT(range, 1), .kernel.run = run_gradient
#define LEVELS "num_bits: int = 8; narrow_range: bool = false"
#define RANGE_ATTRS "min: float = -6; max: float = 6; " LEVELS
#define WITH_RANGE "inputs: float; min: float; max: float"
#define BACKPROPS "backprops_wrt_input: float; backprop_wrt_min: float; backprop_wrt_max: float"

static const struct cpu_op ops[] = {
    {CPU_OP("FakeQuantWithMinMaxArgs", "inputs: float", "outputs: float", RANGE_ATTRS),
     FORWARD(RANGE_IN_ATTRS)},
    {CPU_OP("FakeQuantWithMinMaxArgsGradient", "gradients: float; inputs: float",
            "backprops: float", RANGE_ATTRS),
     GRADIENT(RANGE_IN_ATTRS)},
    {CPU_OP("FakeQuantWithMinMaxVars", WITH_RANGE, "outputs: float", LEVELS),
     FORWARD(RANGE_IN_INPUTS)},
    {CPU_OP("FakeQuantWithMinMaxVarsGradient", "gradients: float; " WITH_RANGE, BACKPROPS, LEVELS),
     GRADIENT(RANGE_IN_INPUTS)},
    {CPU_OP("FakeQuantWithMinMaxVarsPerChannel", WITH_RANGE, "outputs: float", LEVELS),
     FORWARD(RANGE_PER_CHANNEL)},
    {CPU_OP("FakeQuantWithMinMaxVarsPerChannelGradient", "gradients: float; " WITH_RANGE, BACKPROPS,
            LEVELS),
     GRADIENT(RANGE_PER_CHANNEL)},
};

const struct cpu_family fake_quant_family = {CPU_OPS(ops)};
