#include "eager/repeat.h"

/* An input that nothing else refers to should give up its buffer, which takes the long way. */
static bool bind_inputs(struct invocation *invocation, const tfp_device *device,
                        tfp_handle *const *inputs) {
  const tfp_tensor **views = invocation->inputs;
  for (int32_t i = 0, count = invocation->call.view.input_count; i < count; i++) {
    const tfp_handle *input = inputs[i];
    if (input->target.device != device || atomic_load(&input->state) != HANDLE_READY ||
        handle_is_alone(input)) {
      return false;
    }
    views[i] = &input->tensor.view;
  }
  return true;
}

bool repeat_run(struct eager_thread *thread, struct site *site, tfp_device *device,
                const struct environment *environment, tfp_handle *const *inputs,
                tfp_handle **output, tfp_status *status) {
  struct runner *runner = site_idle_runner(site, device);
  if (runner == NULL) {
    return false;
  }
  struct invocation *invocation = &runner->invocation;
  if (!invocation->needs_only_an_output || !bind_inputs(invocation, device, inputs) ||
      !invocation_plan_holds(invocation, environment)) {
    return false;
  }
  tfp_handle *result = handle_allocate(invocation->planned_outputs, device);
  if (result == NULL) {
    return false;
  }
  invocation->outputs[0] = &result->tensor.view;
  invocation->call.last_uses = NULL;
  runner->is_running = true;
  thread->depth++;
  tfp_code code = invocation_run(invocation, environment, NULL, status);
  thread->depth--;
  runner->is_running = false;
  if (code != TFP_OK) {
    handle_unref(result);
    result = NULL;
  }
  *output = result;
  return true;
}
