/* Relu for float32. The host has checked the input and allocated the output. */
#include "plugin.h"

static tfp_code plan(tfp_call *call) {
  host->call->allow_in_place(call, 0, 0);
  return TFP_OK;
}

static tfp_code run(tfp_call *call) {
  const float *x = device_address(call->inputs[0]);
  float *y = device_address(call->outputs[0]);
  for (int64_t i = 0; i < call->outputs[0]->count; i++) {
    /* NaN passes through. */
    y[i] = x[i] < 0 ? 0 : x[i];
  }
  return TFP_OK;
}

const tfp_kernel relu_kernel = {
    .struct_size = TFP_KERNEL_SIZE,
    .op = "Relu",
    .device_type = DEVICE_TYPE,
    .types = TFP_TYPE_BIT(TFP_FLOAT),
    .plan = plan,
    .run = run,
};
