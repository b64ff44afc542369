/* The kernels, all for float32, and the descriptor. */
#include "accelerator/sim.h"

#include <math.h>

/* What a job needs of a call, which has ended by the time that it runs. */
struct launch {
  const struct formula *formula;
  sim_job job;
  const float *inputs[2];
  float *output;
  int32_t rank;
  int64_t count;
  int64_t dims[TFP_MAX_RANK];
  int64_t strides[2][TFP_MAX_RANK];
};

struct formula {
  float (*of)(float a, float b);
};

static float *floats(const tfp_tensor *tensor) {
  return (float *)(void *)sim_bytes(tensor->memory, tensor->offset);
}

static struct launch launch_of(const tfp_call *call) {
  const tfp_tensor *output = call->outputs[0];
  return (struct launch){call->data,
                         NULL,
                         {floats(call->inputs[0]), floats(call->inputs[call->input_count - 1])},
                         floats(output),
                         output->rank,
                         output->count};
}

static const char *count_and_work(void *context) {
  sim_counts[SIM_KERNELS]++;
  return ((const struct launch *)context)->job(context);
}

static tfp_code start(tfp_call *call, sim_job job, struct launch *launch) {
  launch->job = job;
  return sim_queue(call->stream, count_and_work, launch, sizeof *launch, call->status);
}

static const char *apply_formula(void *context) {
  const struct launch *launch = context;
  for (int64_t i = 0; i < launch->count; i++) {
    int64_t at[2] = {0};
    int64_t rest = i;
    for (int32_t axis = launch->rank - 1; axis >= 0; axis--) {
      at[0] += rest % launch->dims[axis] * launch->strides[0][axis];
      at[1] += rest % launch->dims[axis] * launch->strides[1][axis];
      rest /= launch->dims[axis];
    }
    launch->output[i] = launch->formula->of(launch->inputs[0][at[0]], launch->inputs[1][at[1]]);
  }
  return NULL;
}

static tfp_code plan_elementwise(tfp_call *call) {
  if (call->inputs[0]->count == call->outputs[0]->count) {
    host->call->allow_in_place(call, 0, 0);
  }
  return TFP_OK;
}

static tfp_code run_elementwise(tfp_call *call) {
  struct launch launch = launch_of(call);
  for (int32_t axis = 0; axis < launch.rank; axis++) {
    launch.dims[axis] = call->outputs[0]->dims[axis];
  }
  for (int32_t i = 0; launch.count > 0 && i < call->input_count; i++) {
    const tfp_tensor *input = call->inputs[i];
    int64_t stride = 1;
    for (int32_t axis = -1; axis >= -input->rank; axis--) {
      launch.strides[i][launch.rank + axis] = dim_of(input, axis) == 1 ? 0 : stride;
      stride *= dim_of(input, axis);
    }
  }
  return start(call, apply_formula, &launch);
}

enum { COLUMNS, DEPTH };

static const char *multiply_matrices(void *context) {
  const struct launch *launch = context;
  const int64_t *a = launch->strides[0];
  const int64_t *b = launch->strides[1];
  for (int64_t i = 0; i < launch->count; i++) {
    int64_t row = i / launch->dims[COLUMNS];
    int64_t column = i % launch->dims[COLUMNS];
    float sum = 0;
    for (int64_t k = 0; k < launch->dims[DEPTH]; k++) {
      sum += launch->inputs[0][row * a[0] + k * a[1]] * launch->inputs[1][k * b[0] + column * b[1]];
    }
    launch->output[i] = sum;
  }
  return NULL;
}

static tfp_code run_matmul(tfp_call *call) {
  struct launch launch = launch_of(call);
  const bool transposed[] = {attr_int(call->attrs, "transpose_a") != 0,
                             attr_int(call->attrs, "transpose_b") != 0};
  for (int32_t i = 0; i < 2; i++) {
    launch.strides[i][transposed[i]] = call->inputs[i]->dims[1];
    launch.strides[i][!transposed[i]] = 1;
  }
  launch.dims[COLUMNS] = call->outputs[0]->dims[1];
  launch.dims[DEPTH] = call->inputs[0]->dims[!transposed[0]];
  return start(call, multiply_matrices, &launch);
}

static tfp_code plan_reshape(tfp_call *call) {
  return host->call->alias_output(call, 0, 0, 0);
}

static const char *copy_unless_negative(void *context) {
  const struct launch *launch = context;
  for (int64_t i = 0; i < launch->count; i++) {
    if (launch->inputs[0][i] < 0) {
      return "a kernel met a negative number";
    }
    launch->output[i] = launch->inputs[0][i];
  }
  return NULL;
}

static tfp_code run_check(tfp_call *call) {
  struct launch launch = launch_of(call);
  return start(call, copy_unless_negative, &launch);
}

static tfp_code infer_counts(tfp_call *call) {
  return host->call->set_shape(call, 0, 1, (int64_t[]){SIM_COUNTS});
}

static tfp_code run_counts(tfp_call *call) {
  for (int32_t i = 0; i < SIM_COUNTS; i++) {
    ((int64_t *)call->outputs[0]->data)[i] = sim_counts[i];
  }
  return TFP_OK;
}

static float sum(float a, float b) {
  return a + b;
}

static float product(float a, float b) {
  return a * b;
}

static float rectified(float a, float b) {
  (void)b;
  return a < 0 ? 0 : a;
}

static float hyperbolic_tangent(float a, float b) {
  (void)b;
  return tanhf(a);
}

#define KERNEL(name) TFP_KERNEL_SIZE, (name), "SIM", .types = TYPE(FLOAT)
#define CAPTURABLE(name) KERNEL(name), .flags = TFP_KERNEL_CAPTURABLE
#define ELEMENTWISE(name, function)                                                                \
  CAPTURABLE(name), .data = &(const struct formula){function}, .plan = plan_elementwise,           \
                    .run = run_elementwise

static const tfp_kernel kernels[] = {
    {ELEMENTWISE("AddV2", sum)},
    {ELEMENTWISE("Mul", product)},
    {ELEMENTWISE("Relu", rectified)},
    /* It stands for the kernels that cannot be recorded. */
    {KERNEL("Tanh"), .data = &(const struct formula){hyperbolic_tangent}, .plan = plan_elementwise,
     .run = run_elementwise},
    {CAPTURABLE("MatMul"), .run = run_matmul},
    {KERNEL("Reshape"), .host_inputs = 1 << 1, .plan = plan_reshape},
    {CAPTURABLE("SimCheck"), .run = run_check},
    {TFP_KERNEL_SIZE, "SimCounts", "CPU", .run = run_counts},
};

static const tfp_op ops[] = {
    /* Passes its input on. A negative element makes it fail, after `run` has returned. */
    {TFP_OP_SIZE, "SimCheck", "x: T", "y: T", "T: {float}", .infer = infer_like_input},
    {TFP_OP_SIZE, "SimCounts", NULL, "counts: int64", .flags = TFP_OP_STATEFUL,
     .infer = infer_counts},
};

static const tfp_op *op_at(uint32_t index) {
  return index < COUNT_OF(ops) ? &ops[index] : NULL;
}

static const tfp_kernel *kernel_at(uint32_t index) {
  return index < COUNT_OF(kernels) ? &kernels[index] : NULL;
}

static const tfp_device_driver *driver_at(uint32_t index) {
  return index == 0 ? &sim_driver : NULL;
}

static tfp_code init(const tfp_host *services, const tfp_options *options, tfp_status *status) {
  host = services;
  return sim_configure(options, status);
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      .struct_size = TFP_PLUGIN_SIZE,
      .abi_major = TFP_ABI_MAJOR,
      .abi_minor = TFP_ABI_MINOR,
      .name = "sim",
      .version = "1.0",
      .init = init,
      .op_at = op_at,
      .kernel_at = kernel_at,
      .driver_at = driver_at,
  };
  return &descriptor;
}
