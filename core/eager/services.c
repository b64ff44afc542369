#include "eager/services.h"

#include "eager/placement.h"
#include "eager/token.h"
#include "eager/wrapper.h"
#include "tensor/services.h"
#include "tensor/stream.h"

#include <stdlib.h>

/* Waking a thread takes about as long as an elementwise op on this many elements. */
enum { MOST_CHEAP_ELEMENTS = 2048 };

static tfp_handle *ref(tfp_handle *handle) {
  return handle == NULL ? NULL : handle_ref(handle);
}

static void *payload_of(const tfp_handle *handle, const tfp_wrapper_device *self) {
  return handle->target.wrapper == self ? handle->payload : NULL;
}

static tfp_dtype dtype_of(const tfp_handle *handle) {
  return handle->dtype;
}

static const char *device_name_of(const tfp_handle *handle) {
  return target_name(handle->target);
}

static tfp_code from_tensor(const tfp_tensor *tensor, tfp_handle **handle, tfp_status *status) {
  tfp_device *host = NULL;
  TRY(device_host(&host, status));
  return handle_from_tensor(tensor_of(tensor), host, handle, status);
}

static tfp_code to_tensor(tfp_handle *handle, tfp_tensor **tensor, tfp_status *status) {
  tfp_handle *on_host = NULL;
  TRY(handle_to_host(handle, &on_host, status));
  tfp_code code = tensor_services.keep(&on_host->tensor.view, tensor, status);
  handle_unref(on_host);
  return code;
}

static const char *child_name(const tfp_child *child) {
  return target_name(child->target);
}

static tfp_code copy_to(tfp_child *child, tfp_handle *handle, tfp_handle **copy,
                        tfp_status *status) {
  if (handle->target.wrapper != NULL && handle->target.wrapper == child->target.wrapper) {
    *copy = handle_ref(handle);
    return TFP_OK;
  }
  return handle_copy(handle, child->target, copy, status);
}

static int32_t component_count(tfp_child *child) {
  return target_component_count(child->target);
}

static tfp_code pack(tfp_child *child, tfp_handle *const *components, int32_t count,
                     tfp_handle **packed, tfp_status *status) {
  return target_pack(child->target, components, count, packed, status);
}

static tfp_code unpack(tfp_child *child, tfp_handle *packed, tfp_handle **components, int32_t count,
                       tfp_status *status) {
  return target_unpack(child->target, packed, components, count, status);
}

static const struct operation *operation_of(const tfp_operation *view) {
  return (const struct operation *)view;
}

/* The same operation with other inputs, as the child is to see it. */
static struct operation redirected(const tfp_operation *view, const tfp_child *child,
                                   tfp_handle *const *inputs, tfp_cancellation *cancellation) {
  struct operation operation = *operation_of(view);
  operation.view.inputs = inputs;
  operation.view.cancellation = cancellation;
  operation.wish = child_name(child);
  return operation;
}

/* Copies the inputs off their wrappers first. */
static tfp_code run_unwrapped(struct eager_thread *thread, struct run *run, tfp_status *status) {
  int32_t count = run->form->use.input_count;
  tfp_handle **copies = calloc((size_t)count, sizeof *copies);
  if (copies == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = TFP_OK;
  for (int32_t i = 0; code == TFP_OK && i < count; i++) {
    code = handle_copy(run->inputs[i], (struct target){run->device}, &copies[i], status);
  }
  if (code == TFP_OK) {
    run->inputs = copies;
    code = run_now(thread, NULL, run, status);
  }
  handles_unref(copies, count);
  free(copies);
  return code;
}

static tfp_code forward(tfp_child *child, const tfp_operation *view, tfp_handle *const *inputs,
                        tfp_cancellation *cancellation, tfp_handle **outputs, tfp_status *status) {
  struct operation operation = redirected(view, child, inputs, cancellation);
  struct form *form = operation.form;
  bool has_wrapped_input = false;
  for (int32_t i = 0; i < view->input_count; i++) {
    if (inputs[i] == NULL || inputs[i]->dtype != form->input_types[i]) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "%s forwarded %s without a %s for input %d",
                  child->parent->name, view->name, dtype_name(form->input_types[i]), i);
    }
    has_wrapped_input = has_wrapped_input || inputs[i]->target.wrapper != NULL;
  }
  TRY(child_share(child, &operation.pool, &operation.threads, status));
  if (child->target.wrapper != NULL) {
    return wrapper_execute(child->target.wrapper, &operation, outputs, status);
  }
  struct context *context = operation.context;
  struct eager_thread *thread = thread_of(context);
  if (thread == NULL) {
    return status_no_memory(status);
  }
  struct run run = {form, context->environment, inputs, false, outputs};
  run.environment.pool = operation.pool;
  run.environment.threads = operation.threads;
  run.environment.cancellation = cancellation;
  enum fallback fallback = context->soft_placement ? FALLBACK_HOST_STANDS_IN : FALLBACK_NONE;
  TRY(place_on(context, child->target.device, fallback, &run, status));
  return has_wrapped_input ? run_unwrapped(thread, &run, status)
                           : run_now(thread, NULL, &run, status);
}

static bool inputs_are_small(tfp_handle *const *inputs, int32_t count) {
  int64_t elements = 0;
  for (int32_t i = 0; i < count && elements <= MOST_CHEAP_ELEMENTS; i++) {
    if (inputs[i]->target.wrapper != NULL || atomic_load(&inputs[i]->state) != HANDLE_READY) {
      return false;
    }
    elements += inputs[i]->tensor.view.count;
  }
  return elements <= MOST_CHEAP_ELEMENTS;
}

static bool kernel_never_waits(const struct operation *operation, tfp_device *device) {
  struct eager_thread *thread = thread_of(operation->context);
  struct site *site = NULL;
  struct runner *runner = NULL;
  tfp_status status = {0};
  if (thread == NULL || site_of_form(thread, operation->form, &site, &status) != TFP_OK) {
    status_clear(&status);
    return false;
  }
  bool found =
      site_runner(site, device, &operation->context->environment, &runner, &status) == TFP_OK;
  bool never_waits = found && (runner->invocation.kernel->table->flags & TFP_KERNEL_WAITS) == 0;
  site_unref(site);
  if (!found) {
    status_clear(&status);
  }
  return never_waits;
}

static int32_t is_cheap(tfp_child *child, const tfp_operation *view, tfp_handle *const *inputs) {
  const tfp_wrapper_device *wrapper = child->target.wrapper;
  if (wrapper != NULL) {
    struct operation operation = redirected(view, child, inputs, NULL);
    return wrapper->table->is_cheap != NULL &&
           wrapper->table->is_cheap(wrapper->state, &operation.view) != 0;
  }
  return operation_of(view)->form->compiled == NULL && device_home(child->target.device) == NULL &&
         inputs_are_small(inputs, view->input_count) &&
         kernel_never_waits(operation_of(view), child->target.device);
}

struct kept_operation {
  struct operation operation;
  tfp_handle *inputs[];
};

static tfp_code operation_keep(const tfp_operation *view, tfp_operation **kept,
                               tfp_status *status) {
  struct kept_operation *copy =
      malloc(sizeof *copy + (size_t)view->input_count * sizeof *copy->inputs);
  if (copy == NULL) {
    return status_no_memory(status);
  }
  copy->operation = *operation_of(view);
  copy->operation.view.inputs = copy->inputs;
  copy->operation.wish = "";
  for (int32_t i = 0; i < view->input_count; i++) {
    copy->inputs[i] = handle_ref(view->inputs[i]);
  }
  form_ref(copy->operation.form);
  token_ref(view->cancellation);
  *kept = &copy->operation.view;
  return TFP_OK;
}

static void operation_release(tfp_operation *view) {
  struct kept_operation *kept = (struct kept_operation *)view;
  if (kept != NULL) {
    handles_unref(kept->inputs, view->input_count);
    token_unref(view->cancellation);
    form_unref(kept->operation.form);
    free(kept);
  }
}

const tfp_handle_services handle_services = {
    .struct_size = TFP_HANDLE_SERVICES_SIZE,
    .ref = ref,
    .unref = handle_unref,
    .wrap = handle_wrap,
    .payload = payload_of,
    .dtype = dtype_of,
    .device_name = device_name_of,
    .shape = handle_shape,
    .wait = handle_wait,
    .summarize = handle_summarize,
    .from_tensor = from_tensor,
    .to_tensor = to_tensor,
    .child_name = child_name,
    .copy_to = copy_to,
    .component_count = component_count,
    .pack = pack,
    .unpack = unpack,
    .forward = forward,
    .is_cheap = is_cheap,
    .operation_keep = operation_keep,
    .operation_release = operation_release,
    .cancellation_create = token_create,
    .cancellation_destroy = token_unref,
    .cancel = cancellation_fire,
};
