/* CheckNumerics passes a tensor on, unless it holds NaN or an infinity. */
#include "convert.h"
#include "families.h"

#include <math.h>
#include <string.h>

enum { BLOCK = 4096 };

/* No element before this one needs a closer look. */
static int64_t first_suspect(const tfp_tensor *tensor) {
  int64_t first = 0;
  for (; tensor->dtype == TFP_FLOAT && first < tensor->count; first += BLOCK) {
    uint8_t finite[BLOCK];
    int64_t count = min_i64(BLOCK, tensor->count - first);
    convert_elements(vector_loop(VECTOR_IS_FINITE), 0, finite, (float *)tensor->data + first,
                     count);
    if (memchr(finite, 0, (size_t)count) != NULL) {
      break;
    }
  }
  return first;
}

static tfp_code run_check(tfp_call *call) {
  const tfp_tensor *tensor = call->inputs[0];
  int found = 0;
  for (int64_t i = first_suspect(tensor); i < tensor->count; i++) {
    double x = real_at(tensor, i);
    found |= (x == -INFINITY) | (x == INFINITY) << 1 | (isnan(x) != 0) << 2;
  }
  if (found != 0) {
    const char *const *words = call->data;
    return INVALID(call, "%s : Tensor had %s values", attr_string(call->attrs, "message"),
                   words[found]);
  }
  return host->call->set_output(call, 0, tensor);
}

static const char *const kinds[] = {"",    "Inf",         "Inf",         "Inf",
                                    "NaN", "Inf and NaN", "Inf and NaN", "Inf and NaN"};
static const char *const signed_kinds[] = {
    "",    "-Inf",         "+Inf",         "-Inf and +Inf",
    "NaN", "-Inf and NaN", "+Inf and NaN", "-Inf, +Inf, and NaN"};

#define CHECK(name, words)                                                                         \
  CPU_OP(name, "tensor: T", "output: T", "T: {bfloat16, half, float, double}; message: string"),   \
      .op.flags = TFP_OP_STATEFUL, .op.infer = infer_like_input, .kernel.types = FLOAT_TYPES,      \
      .kernel.flags = TFP_KERNEL_SETS_OUTPUTS, .kernel.data = (words), .kernel.run = run_check

static const struct cpu_op ops[] = {
    {CHECK("CheckNumerics", kinds)},
    {CHECK("CheckNumericsV2", signed_kinds)},
};

const struct cpu_family check_numerics_family = {CPU_OPS(ops)};
