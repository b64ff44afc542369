/* A kernel's plan as a list of launches. Planning works with addresses that only name an input, an
 * output or scratch; a run puts the real ones in, and queues the launches. */
#ifndef PLUGINS_SDK_ACCELERATOR_RECIPE_H
#define PLUGINS_SDK_ACCELERATOR_RECIPE_H

#include "sdk/accelerator/launch.h"
#include "sdk/arguments.h"

struct recipe;

/* Memory of a kernel's own, which its `create` may leave in `state`. */
struct resident {
  void *device;
  void *stream;
  void *memory;
  uint64_t size;
};

/* Calls `write` unless every output is empty. */
tfp_code plan_recipe(tfp_call *call, tfp_code (*write)(tfp_call *call, struct recipe *recipe));
tfp_code run_recipe(tfp_call *call);

struct address input_address(const struct recipe *recipe, int32_t input);
struct address output_address(const struct recipe *recipe, int32_t output);
struct address resident_address(const struct recipe *recipe);
struct address scratch_bytes(struct recipe *recipe, uint64_t size);

static inline struct address scratch_floats(struct recipe *recipe, int64_t count) {
  return scratch_bytes(recipe, (uint64_t)count * sizeof(float));
}

static inline struct address address_plus(struct address address, int64_t bytes) {
  return (struct address){address.memory, address.offset + (uint64_t)bytes};
}

tfp_code add_dispatch(struct recipe *recipe, const struct dispatch *dispatch);
tfp_code add_product(struct recipe *recipe, const struct product *product);
/* Lets the device plan it. */
tfp_code add_convolution(struct recipe *recipe, const struct convolution_launch *launch);

/* A dense tensor. */
struct dense {
  struct address start;
  tfp_shape shape;
};
struct dense dense_input(const struct recipe *recipe, int32_t input);
struct dense dense_output(const struct recipe *recipe, int32_t output);

/* The rows of one source file. */
struct kernel_rows {
  const tfp_kernel *rows;
  size_t count;
};
extern const struct kernel_rows window_rows, elementwise_rows, list_rows, moving_rows, norm_rows,
    product_rows, reduction_rows;

#define KERNEL_WITH(more_flags, name, planner)                                                     \
  .struct_size = TFP_KERNEL_SIZE, .op = (name), .device_type = accelerator_type,                   \
  .flags = TFP_KERNEL_CAPTURABLE | (more_flags), .plan = (planner), .run = run_recipe
/* For products and convolutions. */
#define HEAVY_KERNEL(name, planner) KERNEL_WITH(0, name, planner)
#define ANY_KERNEL(name, planner) KERNEL_WITH(TFP_KERNEL_LIGHT, name, planner)
#define FLOAT_KERNEL(name, planner) ANY_KERNEL(name, planner), .types = TYPE(FLOAT)
#define ARGUMENT(index) (UINT64_C(1) << (index))

/* Defines plan_NAME from write_NAME. */
#define PLANNER(name)                                                                              \
  static tfp_code plan_##name(tfp_call *call) {                                                    \
    return plan_recipe(call, write_##name);                                                        \
  }

#endif
