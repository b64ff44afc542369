/* Choosing a kernel for a node, and its `create` phase. */
#ifndef CORE_OP_KERNEL_H
#define CORE_OP_KERNEL_H

#include "op/call.h"
#include "tensor/device.h"

/* Immutable once created, and shared by concurrent runs. It does not move. */
struct kernel {
  struct op_use use;
  const tfp_kernel *table;
  tfp_device *device;
  void *state;
  struct arena memory;
  /* For each input: `create` took all that it needs of it. */
  bool *released_inputs;
};

/* Accepts NULL. */
static inline bool kernel_waits(const tfp_kernel *table) {
  return table != NULL && (table->flags & TFP_KERNEL_WAITS) != 0;
}

bool kernel_fits(const tfp_kernel *table, const tfp_attrs *attrs, const char *device_type);
/* The best kernel for the node on that type of device. `*table` is NULL if there is none. */
tfp_code kernel_find(const struct op_use *use, const char *device_type, const tfp_kernel **table,
                     tfp_status *status);
/* Sets NOT_FOUND with what is missing, for a kernel_find that found nothing. */
tfp_code kernel_explain_absence(const struct op_use *use, const char *device_type,
                                tfp_status *status);

/* Whether the argument is among the table's `host_arguments`. */
bool kernel_names_host_argument(const tfp_kernel *table, const struct arg_def *arg);
/* Where a kernel on `device` takes an input or gives an output: in that device's own memory, or in
 * the host's (NULL). */
tfp_device *kernel_input_home(const struct op_use *use, const tfp_kernel *table, tfp_device *device,
                              int32_t input);
tfp_device *kernel_output_home(const struct op_use *use, const tfp_kernel *table,
                               tfp_device *device, int32_t output);

/* `use->attrs` must outlive the kernel. Those of `inputs` that have a value are constants. Call
 * kernel_destroy whatever the outcome. */
tfp_code kernel_create(struct kernel *kernel, const struct op_use *use, const tfp_kernel *table,
                       tfp_device *device, struct fact *const *inputs, struct fact *const *outputs,
                       const struct environment *environment, tfp_status *status);
/* Accepts a zeroed kernel. */
void kernel_destroy(struct kernel *kernel);

#endif
