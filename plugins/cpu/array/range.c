/* Range. */
#include "cpu/array/families.h"
#include "cpu/array/numbers.h"
#include "sdk/arguments.h"

#include <math.h>

static double real_of(const tfp_tensor *scalar) {
  union wide_number number = number_at(scalar, 0);
  return scalar->dtype == TFP_DOUBLE ? number.parts[0] : number.single;
}

/* Every step of the arithmetic is done in the op's type, which decides the length. */
static double rounded(tfp_dtype dtype, double value) {
  if (dtype == TFP_DOUBLE) {
    return value;
  }
  float wide = (float)value;
  float narrow;
  narrow_elements(dtype, &narrow, &wide, 1);
  widen_elements(dtype, &wide, &narrow, 1);
  return wide;
}

static tfp_code count_integers(tfp_call *call, const tfp_tensor *const *values, int64_t *count) {
  int64_t start = index_at(values[0], 0);
  int64_t limit = index_at(values[1], 0);
  int64_t delta = index_at(values[2], 0);
  if (delta == 0 || (delta > 0 ? start > limit : start < limit)) {
    return INVALID(call, "steps of %" PRId64 " do not lead from %" PRId64 " to %" PRId64, delta,
                   start, limit);
  }
  uint64_t distance = (uint64_t)max_i64(start, limit) - (uint64_t)min_i64(start, limit);
  uint64_t step = delta > 0 ? (uint64_t)delta : 0 - (uint64_t)delta;
  uint64_t steps = distance / step + (distance % step != 0);
  *count = steps > INT64_MAX ? INT64_MAX : (int64_t)steps;
  return TFP_OK;
}

static tfp_code count_reals(tfp_call *call, const tfp_tensor *const *values, int64_t *count) {
  tfp_dtype dtype = values[0]->dtype;
  double start = real_of(values[0]);
  double limit = real_of(values[1]);
  double delta = real_of(values[2]);
  double steps = ceil(fabs(rounded(dtype, rounded(dtype, limit - start) / delta)));
  if (!(steps < 0x1p63) || (delta > 0 ? start > limit : start < limit)) {
    return INVALID(call, "steps of %g do not lead from %g to %g", delta, start, limit);
  }
  *count = (int64_t)steps;
  return TFP_OK;
}

static tfp_code infer_range(tfp_call *call) {
  const tfp_tensor *values[3];
  for (int32_t i = 0; i < 3; i++) {
    TRY(expect_rank(call, i, "each of start, limit and delta", 0, 0));
    values[i] = host->call->input_value(call, i);
  }
  int64_t count = TFP_UNKNOWN_SIZE;
  tfp_dtype dtype = call->inputs[0]->dtype;
  if (values[0] != NULL && values[1] != NULL && values[2] != NULL) {
    TRY(type_among(dtype, FLOAT_TYPES) ? count_reals(call, values, &count)
                                       : count_integers(call, values, &count));
  }
  return host->call->set_shape(call, 0, 1, &count);
}

static tfp_code run_integers(tfp_call *call) {
  uint64_t value = (uint64_t)index_at(call->inputs[0], 0);
  uint64_t delta = (uint64_t)index_at(call->inputs[2], 0);
  for (int64_t i = 0; i < call->outputs[0]->count; i++, value += delta) {
    index_set(call->outputs[0], i, (int64_t)value);
  }
  return TFP_OK;
}

static tfp_code run_range(tfp_call *call) {
  const tfp_tensor *output = call->outputs[0];
  tfp_dtype dtype = output->dtype;
  if (is_index_type(dtype)) {
    return run_integers(call);
  }
  double start = real_of(call->inputs[0]);
  double delta = real_of(call->inputs[2]);
  for (int64_t i = 0; i < output->count; i++) {
    if (dtype == TFP_DOUBLE) {
      ((double *)output->data)[i] = fma((double)i, delta, start);
    } else if (dtype == TFP_FLOAT) {
      ((float *)output->data)[i] = (float)(start + (double)(float)i * delta);
    } else {
      float value = (float)(start + rounded(dtype, rounded(dtype, (double)i) * delta));
      narrow_elements(dtype, (uint16_t *)output->data + i, &value, 1);
    }
  }
  return TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP("Range", "start: Tidx; limit: Tidx; delta: Tidx", "output: Tidx",
            "Tidx: {bfloat16, half, float, double, int8, int16, int32, int64, uint16, uint32} = "
            "DT_INT32"),
     .op.infer = infer_range, .kernel.type_attr = "Tidx", .kernel.types = FLOAT_TYPES | INDEX_TYPES,
     .kernel.run = run_range},
};

const struct cpu_family range_family = {CPU_OPS(ops)};
