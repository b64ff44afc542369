/* The op Skeleton, which multiplies by an attribute, and its kernel for float32 on the CPU.
 *
 * A kernel for an op that exists already needs no tfp_op: name that op, and give the plugin a
 * `priority` in the config. tf_plugin/kernel.h has the contract. */
#include <tf_plugin/kernel.h>
#include <tf_plugin/plugin.h>

static const tfp_host *host;

/* The rank, or any dimension, may still be unknown. */
static tfp_code infer(tfp_call *call) {
  const tfp_tensor *x = call->inputs[0];
  return host->call->set_shape(call, 0, x->rank, x->dims);
}

/* Once for each node, so that `run` need not look attributes up. */
static tfp_code create(tfp_call *call) {
  float *factor = host->call->allocate(call, sizeof *factor);
  if (factor == NULL) {
    return TFP_RESOURCE_EXHAUSTED;
  }
  *factor = host->call->attr(call->attrs, "factor")->floats[0];
  call->state = factor;
  return TFP_OK;
}

/* Once for each set of shapes. */
static tfp_code plan(tfp_call *call) {
  host->call->allow_in_place(call, 0, 0);
  return TFP_OK;
}

static tfp_code run(tfp_call *call) {
  float factor = *(const float *)call->state;
  const float *x = call->inputs[0]->data;
  float *y = call->outputs[0]->data;
  for (int64_t i = 0; i < call->outputs[0]->count; i++) {
    y[i] = factor * x[i];
  }
  return TFP_OK;
}

static const tfp_op *op_at(uint32_t index) {
  static const tfp_op op = {
      .struct_size = TFP_OP_SIZE,
      .name = "Skeleton",
      .inputs = "x: T",
      .outputs = "y: T",
      .attrs = "T: {float}; factor: float = 2",
      .infer = infer,
  };
  return index == 0 ? &op : NULL;
}

static const tfp_kernel *kernel_at(uint32_t index) {
  static const tfp_kernel kernel = {
      .struct_size = TFP_KERNEL_SIZE,
      .op = "Skeleton",
      .device_type = "CPU",
      .types = TFP_TYPE_BIT(TFP_FLOAT),
      .create = create,
      .plan = plan,
      .run = run,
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
      .name = "skeleton",
      .version = "0.1",
      .init = init,
      .op_at = op_at,
      .kernel_at = kernel_at,
  };
  return &descriptor;
}
