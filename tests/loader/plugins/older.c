/* Built as if against headers in which each struct ended sooner. What lies beyond would crash a
 * host that took it for a slot. */
#include <string.h>
#include <tf_plugin/kernel.h>
#include <tf_plugin/plugin.h>

static void end_at(void *table, size_t full_size, uint32_t size) {
  memset((char *)table + size, 0xa5, full_size - size);
  memcpy(table, &size, sizeof size);
}

static tfp_code run(tfp_call *call) {
  (void)call;
  return TFP_ABORTED;
}

static const tfp_op *op_at(uint32_t index) {
  static tfp_op op = {.name = "Old", .inputs = "x: float"};
  end_at(&op, sizeof op, TFP_SIZE_THROUGH(tfp_op, flags));
  return index == 0 ? &op : NULL;
}

static const tfp_kernel *kernel_at(uint32_t index) {
  static tfp_kernel kernel = {.op = "Old", .device_type = "CPU", .run = run};
  end_at(&kernel, sizeof kernel, TFP_SIZE_THROUGH(tfp_kernel, run));
  return index == 0 ? &kernel : NULL;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static tfp_plugin descriptor = {.abi_major = TFP_ABI_MAJOR,
                                  .name = "older",
                                  .version = "0.1",
                                  .op_at = op_at,
                                  .kernel_at = kernel_at};
  end_at(&descriptor, sizeof descriptor, TFP_SIZE_THROUGH(tfp_plugin, kernel_at));
  return &descriptor;
}
