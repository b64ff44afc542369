#include "sdk/batches.h"

uint64_t rows_of_first_input(tfp_call *call) {
  (void)call;
  return INPUT_BIT(0);
}

uint64_t rows_of_lines(tfp_call *call) {
  return call->inputs[0]->rank > 1 ? INPUT_BIT(0) : 0;
}

uint64_t rows_that_match(tfp_call *call) {
  enum { LAST_BIT = 63 };
  const tfp_tensor *output = call->outputs[0];
  uint64_t others = 0;
  for (int32_t i = 0; i < call->input_count; i++) {
    const tfp_tensor *input = call->inputs[i];
    if (output->rank < 1 || input->rank != output->rank || input->dims[0] != output->dims[0]) {
      others |= INPUT_BIT(min_i64(i, LAST_BIT));
    }
  }
  return ~others;
}
