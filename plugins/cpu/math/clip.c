/* ClipByValue. Where the bounds cross, the lower one wins; a bound that is NaN is ignored. */
#include "complex_literals.h"
#include "elementwise.h"
#include "families.h"

static double clip(double x, double low, double high) {
  double capped = x > high ? high : x;
  return capped < low ? low : capped;
}

static uint64_t clip_bits(uint64_t x, uint64_t low, uint64_t high) {
  uint64_t capped = x > high ? high : x;
  return capped < low ? low : capped;
}

TERNARY(clip_real, double, clip(x, y, z))
TERNARY(clip_integer, int64_t, max_i64(min_i64(x, z), y))
TERNARY(clip_unsigned, uint64_t, clip_bits(x, y, z))
TERNARY(clip_complex, complex128,
        CMPLX(clip(creal(x), creal(y), creal(z)), clip(cimag(x), cimag(y), cimag(z))))

static tfp_code infer_clip(tfp_call *call) {
  int64_t dims[TFP_MAX_RANK];
  int32_t rank = TFP_UNKNOWN_SIZE;
  for (int32_t i = 0; i < call->input_count; i++) {
    const tfp_tensor *input = call->inputs[i];
    if ((i == 0 || input->rank != 0) && !merge_shape(&rank, dims, input)) {
      return INVALID(call, "a bound must be a scalar or have shape %s, but has shape %s",
                     dims_text(rank, dims).text, shape_text(input).text);
    }
  }
  return host->call->set_shape(call, 0, rank, dims);
}

static const struct cpu_op ops[] = {
    {CPU_OP("ClipByValue", "t: T; clip_value_min: T; clip_value_max: T", "output: T",
            "T: numbertype"),
     ELEMENTWISE_WITH(
         infer_clip, plan_elementwise, run_elementwise, NUMBER_TYPES,
         FUNCTION(3, VECTOR_CLIP, clip_real, clip_integer, clip_unsigned, clip_complex))},
};

const struct cpu_family clip_family = {CPU_OPS(ops)};
