/* A whole plugin: the op Cube, and its kernel for float32 on the CPU. */
#include <tf_plugin/kernel.h>
#include <tf_plugin/plugin.h>

static const tfp_host *host;

static tfp_code infer_cube(tfp_call *call) {
  const tfp_tensor *x = call->inputs[0];
  return host->call->set_shape(call, 0, x->rank, x->dims);
}

static tfp_code plan_cube(tfp_call *call) {
  host->call->allow_in_place(call, 0, 0);
  return TFP_OK;
}

static tfp_code run_cube(tfp_call *call) {
  const float *x = call->inputs[0]->data;
  float *y = call->outputs[0]->data;
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    y[i] = x[i] * x[i] * x[i];
  }
  return TFP_OK;
}

static const tfp_op *op_at(uint32_t index) {
  static const tfp_op op = {
      .struct_size = TFP_OP_SIZE,
      .name = "Cube",
      .inputs = "x: T",
      .outputs = "y: T",
      .attrs = "T: realnumbertype",
      .infer = infer_cube,
  };
  return index == 0 ? &op : NULL;
}

static const tfp_kernel *kernel_at(uint32_t index) {
  static const tfp_kernel kernel = {
      .struct_size = TFP_KERNEL_SIZE,
      .op = "Cube",
      .device_type = "CPU",
      .types = TFP_TYPE_BIT(TFP_FLOAT),
      .plan = plan_cube,
      .run = run_cube,
  };
  return index == 0 ? &kernel : NULL;
}

static tfp_code init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  (void)options;
  (void)status;
  host = services;
  return TFP_OK;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      .struct_size = TFP_PLUGIN_SIZE,
      .abi_major = TFP_ABI_MAJOR,
      .abi_minor = TFP_ABI_MINOR,
      .name = "cube",
      .version = "1.0",
      .init = init,
      .op_at = op_at,
      .kernel_at = kernel_at,
  };
  return &descriptor;
}
