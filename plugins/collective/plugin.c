/* The collective plugin's descriptor: collectives, Send and Recv between devices and ranks. */
#include "collective/ops.h"

static const struct cpu_op *row_at(uint32_t index) {
  if (index < COLLECTIVE_OP_COUNT) {
    return &collective_ops[index];
  }
  index -= COLLECTIVE_OP_COUNT;
  return index < RENDEZVOUS_OP_COUNT ? &rendezvous_ops[index] : NULL;
}

static const tfp_op *op_at(uint32_t index) {
  const struct cpu_op *row = row_at(index);
  return row == NULL ? NULL : &row->op;
}

static const tfp_kernel *kernel_at(uint32_t index) {
  const struct cpu_op *row = row_at(index);
  return row == NULL ? NULL : &row->kernel;
}

static const tfp_option *option_at(uint32_t index) {
  static const tfp_option timeout = {
      TFP_OPTION_SIZE, "timeout",      "Seconds that a Recv or a collective waits; 0 is for ever",
      "600",           TFP_OPTION_INT, .highest = LONGEST_TIMEOUT};
  return index == 0 ? &timeout : NULL;
}

static tfp_code init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  host = services;
  return waiter_configure(options, status);
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("collective"),
      .flags = TFP_PLUGIN_ON_BY_DEFAULT,
      .init = init,
      .op_at = op_at,
      .kernel_at = kernel_at,
      .option_at = option_at,
  };
  return &descriptor;
}
