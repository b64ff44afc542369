/* The parallel plugin's descriptor: a device that runs each op on all of its components at once. */
#include "parallel/device.h"

#include <stdlib.h>

static tfp_code create(const tfp_wrapper_setup *setup, void **state, tfp_status *status) {
  int32_t async = false;
  int64_t in_flight_limit = 0;
  TRY(host->option_bool(setup->options, "async", &async, status));
  TRY(host->option_int(setup->options, "in_flight_limit", 0, INT32_MAX, &in_flight_limit, status));
  struct device *device = malloc(sizeof *device);
  if (device == NULL) {
    return no_memory(status);
  }
  *device = (struct device){setup->name, setup->self, setup->child_count, setup->children, async};
  tfp_code code = crew_create(device->count, in_flight_limit, &device->crew, status);
  if (code != TFP_OK) {
    free(device);
    return code;
  }
  *state = device;
  return TFP_OK;
}

static void destroy(void *state) {
  struct device *device = state;
  crew_destroy(device->crew);
  free(device);
}

static int32_t component_count(void *state) {
  return ((struct device *)state)->count;
}

static tfp_code for_each_child(void *state, tfp_child_task task, void *context,
                               tfp_cancellation *cancellation, tfp_status *status) {
  return crew_run(((struct device *)state)->crew, task, context, cancellation, status);
}

static tfp_code synchronize(void *state, tfp_status *status) {
  return crew_drain(((struct device *)state)->crew, status);
}

static const tfp_wrapper *wrapper_at(uint32_t index) {
  static const tfp_wrapper wrapper = {
      .struct_size = TFP_WRAPPER_SIZE,
      .type = "PARALLEL",
      .flags = TFP_WRAPPER_CONCURRENT_CHILDREN,
      .create = create,
      .destroy = destroy,
      .execute = parallel_execute,
      .is_cheap = parallel_is_cheap,
      .copy_on = parallel_copy_on,
      .copy_off = parallel_copy_off,
      .component_count = component_count,
      .pack = parallel_pack,
      .unpack = parallel_unpack,
      .for_each_child = for_each_child,
      .synchronize = synchronize,
      .release = value_release,
      .shape = value_shape,
      .wait = value_wait,
      .summarize = value_summarize,
  };
  return index == 0 ? &wrapper : NULL;
}

/* They have no kernels: the device itself answers them. */
static const tfp_op *op_at(uint32_t index) {
  static const tfp_op ops[] = {
      {TFP_OP_SIZE, PACK_OP, "inputs: N * T", "output: T",
       "N: int >= 1; T: type; is_mirrored_variable: bool = false; index: int = -1; "
       "is_packed: bool = false"},
      {TFP_OP_SIZE, UNPACK_OP, "input: T", "outputs: num_replicas * T",
       "num_replicas: int >= 1; T: type"},
  };
  return index < COUNT_OF(ops) ? &ops[index] : NULL;
}

static const tfp_option *option_at(uint32_t index) {
  static const tfp_option options[] = {
      {TFP_OPTION_SIZE, "devices", "The components, such as CPU:0, CPU:1"},
      {TFP_OPTION_SIZE, "async", "Whether an op returns before its components have run it", "no",
       TFP_OPTION_BOOL},
      {TFP_OPTION_SIZE, "in_flight_limit", "The most ops that may be unfinished; 0 is no limit",
       "0", TFP_OPTION_INT, .highest = INT32_MAX},
  };
  return index < COUNT_OF(options) ? &options[index] : NULL;
}

const tfp_plugin *tfp_plugin_descriptor(void) {
  static const tfp_plugin descriptor = {
      BUNDLED_PLUGIN("parallel"), .init = keep_host,      .op_at = op_at,
      .wrapper_at = wrapper_at,   .option_at = option_at,
  };
  return &descriptor;
}
