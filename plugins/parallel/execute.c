/* Runs an operation on every component. */
#include "parallel/device.h"

#include <stdlib.h>
#include <string.h>

/* An operation with no more inputs and outputs than this needs no allocation. */
enum { FEW_HANDLES = 16 };

/* The one op whose input every component gets as it is: TensorFlow's way to make a constant. */
#define CONSTANT_OP "_EagerConst"

struct dispatch {
  const struct device *device;
  const tfp_operation *operation;
  tfp_handle *const *outputs;
};

/* A dispatch that outlives the call, with references of its own. */
struct background {
  struct dispatch dispatch;
  tfp_operation *operation;
  struct future *future;
  tfp_handle *outputs[];
};

static bool has_effects(const tfp_operation *operation) {
  return (operation->flags & TFP_OPERATION_STATEFUL) != 0;
}

static void unref_all(tfp_handle **handles, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    host->handle->unref(handles[i]);
    handles[i] = NULL;
  }
}

/* A component goes ahead as soon as its own inputs exist. But an effect waits for all of them, so
 * that no part of a failed value reaches a variable. */
static tfp_code gather_inputs(const struct dispatch *dispatch, int32_t component,
                              tfp_handle **inputs, tfp_status *status) {
  const tfp_operation *operation = dispatch->operation;
  for (int32_t i = 0; i < operation->input_count; i++) {
    struct value *value = value_of(dispatch->device, operation->inputs[i]);
    inputs[i] = value == NULL ? operation->inputs[i] : value->components[component];
    if (value != NULL && (inputs[i] == NULL || has_effects(operation))) {
      TRY(value_wait(value, status));
    }
  }
  return TFP_OK;
}

static tfp_code forward(const struct dispatch *dispatch, int32_t component,
                        tfp_cancellation *cancellation, tfp_handle **inputs, tfp_status *status) {
  const struct device *device = dispatch->device;
  const tfp_operation *operation = dispatch->operation;
  tfp_child *child = device->components[component];
  tfp_handle **outputs = inputs + operation->input_count;
  tfp_code code = host->handle->forward(child, operation, inputs, cancellation, outputs, status);
  int32_t output_count = code == TFP_OK ? operation->output_count : 0;
  /* The child may work in the background too. */
  for (int32_t i = 0; code == TFP_OK && i < output_count; i++) {
    code = host->handle->wait(outputs[i], status);
  }
  if (code != TFP_OK) {
    unref_all(outputs, output_count);
    return host->fail(status, code, "component %d (%s) of %s: %s", component,
                      short_name(host->handle->child_name(child)), short_name(device->name),
                      host->status_message(status));
  }
  for (int32_t i = 0; i < output_count; i++) {
    value_of(device, dispatch->outputs[i])->components[component] = outputs[i];
  }
  return TFP_OK;
}

static tfp_code run_component(void *context, int32_t component, tfp_cancellation *cancellation,
                              tfp_status *status) {
  const struct dispatch *dispatch = context;
  size_t count =
      (size_t)dispatch->operation->input_count + (size_t)dispatch->operation->output_count;
  tfp_handle *few[FEW_HANDLES];
  tfp_handle **handles = count <= FEW_HANDLES ? few : calloc(count, sizeof *handles);
  if (handles == NULL) {
    return no_memory(status);
  }
  tfp_code code = gather_inputs(dispatch, component, handles, status);
  if (code == TFP_OK) {
    code = forward(dispatch, component, cancellation, handles, status);
  }
  if (handles != few) {
    free(handles);
  }
  return code;
}

static bool is_cheap_on(const struct device *device, int32_t component,
                        const tfp_operation *operation) {
  tfp_handle *inputs[FEW_HANDLES];
  for (int32_t i = 0; i < operation->input_count; i++) {
    const struct value *value = value_of(device, operation->inputs[i]);
    if (value != NULL && !value_is_complete(value)) {
      return false;
    }
    inputs[i] = value == NULL ? operation->inputs[i] : value->components[component];
  }
  return host->handle->is_cheap(device->components[component], operation, inputs);
}

int32_t parallel_is_cheap(void *state, const tfp_operation *operation) {
  const struct device *device = state;
  bool must_queue = device->async && has_effects(operation);
  if (operation->input_count > FEW_HANDLES || must_queue) {
    return false;
  }
  for (int32_t i = 0; i < device->count; i++) {
    if (!is_cheap_on(device, i, operation)) {
      return false;
    }
  }
  return true;
}

static tfp_code create_outputs(const struct device *device, const tfp_operation *operation,
                               struct future *future, tfp_handle **outputs, tfp_status *status) {
  for (int32_t i = 0; i < operation->output_count; i++) {
    tfp_code code = value_create(device->self, operation->output_types[i], device->count, future,
                                 &outputs[i], status);
    if (code != TFP_OK) {
      unref_all(outputs, i);
      return code;
    }
  }
  return TFP_OK;
}

static tfp_code run_all(struct dispatch *dispatch, bool cheap, tfp_status *status) {
  struct crew *crew = dispatch->device->crew;
  tfp_cancellation *cancellation = dispatch->operation->cancellation;
  if (!cheap) {
    return crew_run(crew, run_component, dispatch, cancellation, status);
  }
  /* Effects need one order on all components, or two clients could make a variable's copies differ.
   */
  return has_effects(dispatch->operation)
             ? crew_run_brief(crew, run_component, dispatch, cancellation, status)
             : crew_bypass(crew, run_component, dispatch, cancellation, status);
}

static tfp_code run_now(const struct device *device, const tfp_operation *operation, bool cheap,
                        tfp_handle **outputs, tfp_status *status) {
  TRY(create_outputs(device, operation, NULL, outputs, status));
  struct dispatch dispatch = {device, operation, outputs};
  tfp_code code = run_all(&dispatch, cheap, status);
  if (code != TFP_OK) {
    unref_all(outputs, operation->output_count);
  }
  return code;
}

static void free_background(struct background *background) {
  if (background->operation != NULL) {
    unref_all(background->outputs, background->operation->output_count);
  }
  host->handle->operation_release(background->operation);
  future_unref(background->future);
  free(background);
}

static void finish_background(void *context, const tfp_status *outcome) {
  struct background *background = context;
  future_settle(background->future, outcome);
  free_background(background);
}

static tfp_code start_background(const struct device *device, const tfp_operation *operation,
                                 struct background *background, tfp_handle **outputs,
                                 tfp_status *status) {
  background->future = future_create();
  if (background->future == NULL) {
    return no_memory(status);
  }
  TRY(host->handle->operation_keep(operation, &background->operation, status));
  TRY(create_outputs(device, operation, background->future, outputs, status));
  for (int32_t i = 0; i < operation->output_count; i++) {
    background->outputs[i] = host->handle->ref(outputs[i]);
  }
  background->dispatch = (struct dispatch){device, background->operation, background->outputs};
  tfp_code code = crew_start(device->crew, run_component, finish_background, background,
                             background->operation->cancellation, status);
  if (code != TFP_OK) {
    unref_all(outputs, operation->output_count);
  }
  return code;
}

static tfp_code run_later(const struct device *device, const tfp_operation *operation,
                          tfp_handle **outputs, tfp_status *status) {
  struct background *background =
      calloc(1, sizeof *background + (size_t)operation->output_count * sizeof(tfp_handle *));
  if (background == NULL) {
    return no_memory(status);
  }
  tfp_code code = start_background(device, operation, background, outputs, status);
  if (code != TFP_OK) {
    free_background(background);
  }
  return code;
}

static tfp_code check_inputs(const struct device *device, const tfp_operation *operation,
                             tfp_status *status) {
  for (int32_t i = 0; i < operation->input_count; i++) {
    if (value_of(device, operation->inputs[i]) == NULL &&
        strcmp(operation->name, CONSTANT_OP) != 0) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "input %d of %s is a non-parallel tensor on %s, but the op runs on the parallel "
                  "device %s; first " HOW_TO_PACK,
                  i, operation->name, short_name(host->handle->device_name(operation->inputs[i])),
                  device->name);
    }
  }
  return TFP_OK;
}

tfp_code parallel_execute(void *state, const tfp_operation *operation, tfp_handle **outputs,
                          tfp_status *status) {
  const struct device *device = state;
  if (strcmp(operation->name, PACK_OP) == 0) {
    return parallel_pack(state, operation->inputs, operation->input_count, outputs, status);
  }
  if (strcmp(operation->name, UNPACK_OP) == 0) {
    return parallel_unpack(state, operation->inputs[0], outputs, operation->output_count, status);
  }
  TRY(check_inputs(device, operation, status));
  bool cheap = parallel_is_cheap(state, operation);
  if (!device->async) {
    return run_now(device, operation, cheap, outputs, status);
  }
  /* When a failure shows must not depend on the op's size. So a cheap one, which has no
   * effects, is repeated in the background if it fails. */
  if (cheap) {
    if (run_now(device, operation, true, outputs, status) == TFP_OK) {
      return TFP_OK;
    }
    forget_failure(status);
  }
  return run_later(device, operation, outputs, status);
}
