/* ToBool: a scalar is true unless it is zero or the empty string, and any other tensor if it has
 * elements. */
#include "convert.h"
#include "families.h"

#include <string.h>

static tfp_code run_to_bool(tfp_call *call) {
  const tfp_tensor *input = call->inputs[0];
  uint8_t *truth = call->outputs[0]->data;
  if (input->rank > 0) {
    *truth = input->count > 0;
  } else if (input->dtype == TFP_STRING) {
    *truth = host->tensor->string_view(input->data).size > 0;
  } else if (type_among(input->dtype, FLOAT_TYPES)) {
    *truth = real_at(input, 0) != 0;
  } else if (input->dtype == TFP_COMPLEX64) {
    *truth = *(const float _Complex *)input->data != 0;
  } else if (input->dtype == TFP_COMPLEX128) {
    *truth = *(const complex128 *)input->data != 0;
  } else if (type_among(input->dtype, INTEGER_TYPES | TYPE(BOOL))) {
    *truth = memcmp(input->data, &(uint64_t){0}, (size_t)element_size(input)) != 0;
  } else {
    return FAIL(call->status, TFP_UNIMPLEMENTED, "a scalar of type %s is neither true nor false",
                host->tensor->dtype_name(input->dtype));
  }
  return TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP("ToBool", "input: T", "output: bool", "T: type"), .op.infer = infer_scalars,
     .kernel.run = run_to_bool},
};

const struct cpu_family truth_family = {CPU_OPS(ops)};
