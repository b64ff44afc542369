#include "eager/dispatch.h"

#include "base/float_mode.h"
#include "base/log.h"
#include "eager/placement.h"
#include "eager/repeat.h"
#include "eager/wrapper.h"
#include "exec/builtin.h"
#include "tensor/stream.h"

#include <stdio.h>

static bool has_wish(const struct op *op) {
  return op->device.size > 0;
}

/* The one wrapper that inputs are on, or NULL. */
static tfp_code wrapper_of_inputs(const struct op *op, tfp_wrapper_device **wrapper,
                                  tfp_status *status) {
  *wrapper = NULL;
  for (size_t i = 0; i < op->inputs.count; i++) {
    tfp_wrapper_device *other = op->inputs.items[i]->target.wrapper;
    if (other != NULL && *wrapper != NULL && other != *wrapper) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "%s has inputs on both %s and %s; copy them to one device", op_name(op),
                  (*wrapper)->name, other->name);
    }
    *wrapper = other != NULL ? other : *wrapper;
  }
  return TFP_OK;
}

/* TensorFlow's rules: a resource draws an op to its wrapper, and any other input does so unless
 * the op names a device. `*wrapper` is NULL for an op that stays off wrappers. */
static tfp_code choose_wrapper(const struct op *op, const struct form *form,
                               tfp_wrapper_device **wrapper, tfp_status *status) {
  *wrapper = op->wish.wrapper;
  if (*wrapper != NULL && (*wrapper)->custom == NULL) {
    return TFP_OK;
  }
  tfp_wrapper_device *holder = NULL;
  TRY(wrapper_of_inputs(op, &holder, status));
  if (holder == NULL) {
    return TFP_OK;
  }
  bool draws = form->first_resource >= 0
                   ? op->inputs.items[form->first_resource]->target.wrapper != NULL
                   : !has_wish(op);
  if (holder->custom != NULL && holder->context != NULL) {
    holder->custom->decide_pin(holder->state, op, &draws);
  }
  *wrapper = draws ? holder : *wrapper;
  return TFP_OK;
}

static tfp_code grant_wish(struct op *op, struct run *run, tfp_status *status) {
  const struct context *context = op->context;
  bool soft = context->soft_placement || op->is_flexible;
  TRY(soft ? TFP_OK : op_look_up_wish(op, true, status));
  return place_on(context, op->wish.device != NULL ? op->wish.device : context->host,
                  soft ? FALLBACK_MOVE_TO_HOST : FALLBACK_NONE, run, status);
}

static tfp_code choose_device(struct op *op, struct run *run, tfp_status *status) {
  const struct form *form = run->form;
  if (form->first_resource >= 0 && form->compiled == NULL) {
    tfp_device *owner = op->inputs.items[form->first_resource]->target.device;
    if (owner != NULL) {
      return place_on(op->context, owner, FALLBACK_NONE, run, status);
    }
  }
  return has_wish(op) ? grant_wish(op, run, status) : place_anywhere(op->context, run, status);
}

/* For an input on another device than its op. */
static tfp_code allow_copy(enum copy_policy policy, const struct run *run, int32_t index,
                           tfp_status *status) {
  const struct op_def *def = run->form->use.def;
  const tfp_handle *input = run->inputs[index];
  if (policy == COPY_SILENTLY || run->form->compiled != NULL || role_of(def) == ROLE_IDENTITY ||
      (policy == COPY_ONLY_INT32 && input->dtype == TFP_INT32)) {
    return TFP_OK;
  }
  tfp_device *home = NULL;
  TRY(run_input_home(run, index, &home, status));
  if (device_home(run->device) != NULL && home == NULL &&
      device_home(input->target.device) == NULL) {
    /* An accelerator's kernel takes it in host memory, where it is. */
    return TFP_OK;
  }
  if (policy == COPY_AND_WARN) {
    log_message(TFP_LOG_WARNING, "copying input %d of %s from %s to %s", index, def->name,
                input->target.device->name, run->device->name);
    return TFP_OK;
  }
  return FAIL(status, TFP_INVALID_ARGUMENT,
              "input %d of %s is on %s, but the op runs on %s; copy it with "
              "TFE_TensorHandleCopyToDevice, or choose TFE_DEVICE_PLACEMENT_SILENT",
              index, def->name, input->target.device->name, run->device->name);
}

/* Only a wrapper's handle moves here. The others do when the op runs, if they have to. */
static tfp_code bring_inputs(const struct eager_thread *thread, struct op *op,
                             const struct run *run, tfp_status *status) {
  for (size_t i = 0; i < op->inputs.count; i++) {
    tfp_handle *input = op->inputs.items[i];
    if (input->target.wrapper != NULL) {
      TRY(handle_copy(input, (struct target){run->device}, &op->inputs.items[i], status));
      handle_unref(input);
    } else if (input->target.device != run->device && !op->is_flexible) {
      TRY(allow_copy(thread->policy, run, (int32_t)i, status));
    }
  }
  return TFP_OK;
}

static inline void note_placement(struct op *op, struct target target) {
  op->last_ran = target;
  if (atomic_load_explicit(&op->context->logs_placement, memory_order_relaxed)) {
    (void)fprintf(stderr, "tfplug: %s runs on %s\n", op_name(op), target_name(target));
  }
}

/* An op that a kernel runs cannot queue behind that kernel. */
static bool defers(const struct eager_thread *thread) {
  return thread->is_async && thread->depth == 0;
}

static tfp_code execute_on_wrapper(struct eager_thread *thread, struct op *op, struct form *form,
                                   tfp_wrapper_device *wrapper, tfp_handle **outputs,
                                   tfp_status *status) {
  /* A plugin's wrapper bypasses the executor, and must not overtake the ops in it. */
  if (defers(thread) && wrapper->custom == NULL) {
    TRY(executor_wait(thread_executor(thread), status));
  }
  struct operation operation;
  operation_init(&operation, op->context, form, op->inputs.items, op->cancellation);
  operation.wish = has_wish(op) ? op->device.data : "";
  note_placement(op, (struct target){.wrapper = wrapper});
  tfp_code code = wrapper_execute(wrapper, &operation, outputs, status);
  op_drop_inputs(op);
  return code;
}

static tfp_code execute_later(struct eager_thread *thread, struct op *op, const struct run *run,
                              tfp_status *status) {
  if (run->form->compiled == NULL) {
    /* A missing kernel is the caller's failure, and does not stop the executor. */
    const struct kernel *kernel = NULL;
    TRY(form_kernel(run->form, run->worker, &run->environment, &kernel, status));
  }
  op->inputs.count = 0;
  op_drop_inputs(op);
  return run_later(op->context, thread_executor(thread), run, status);
}

/* Not inlined, which would slow the short way down. */
static __attribute__((noinline)) tfp_code place_and_execute(struct eager_thread *thread,
                                                            struct op *op, struct site *site,
                                                            tfp_handle **outputs,
                                                            tfp_status *status) {
  struct form *form = site->form;
  tfp_wrapper_device *wrapper = NULL;
  TRY(op_look_up_wish(op, false, status));
  TRY(choose_wrapper(op, form, &wrapper, status));
  if (wrapper != NULL) {
    return execute_on_wrapper(thread, op, form, wrapper, outputs, status);
  }
  struct run run = {form, op->context->environment, op->inputs.items, true, outputs, NULL, NULL};
  run.environment.cancellation = op->cancellation;
  TRY(choose_device(op, &run, status));
  TRY(bring_inputs(thread, op, &run, status));
  note_placement(op, (struct target){run.device});
  if (defers(thread)) {
    return execute_later(thread, op, &run, status);
  }
  tfp_code code = run_now(thread, site, &run, status);
  op_drop_inputs(op);
  return code;
}

/* The CPU that the op will run on at once if all of its inputs are there, or NULL. */
static tfp_device *evident_cpu(const struct eager_thread *thread, const struct op *op) {
  const struct context *context = op->context;
  if (thread->is_async || op->cancellation != NULL) {
    return NULL;
  }
  if (!has_wish(op)) {
    return context->has_accelerator ? NULL : context->host;
  }
  tfp_device *wish = op->wish.device;
  return wish != NULL && wish->driver == context->host->driver ? wish : NULL;
}

static tfp_code execute(struct eager_thread *thread, struct op *op, struct site *site,
                        tfp_handle **outputs, tfp_status *status) {
  tfp_device *cpu = evident_cpu(thread, op);
  if (cpu == NULL || !repeat_run(thread, site, cpu, &op->context->environment, op->inputs.items,
                                 outputs, status)) {
    return place_and_execute(thread, op, site, outputs, status);
  }
  note_placement(op, (struct target){cpu});
  op_drop_inputs(op);
  return status->code;
}

tfp_code op_execute(struct op *op, tfp_handle **outputs, int32_t *output_count,
                    tfp_status *status) {
  if (op->failure.code != TFP_OK) {
    return status_copy(status, &op->failure);
  }
  struct eager_thread *thread = thread_of(op->context);
  const struct text *recipe = op_recipe(op);
  if (thread == NULL || recipe->failed) {
    return status_no_memory(status);
  }
  struct site *site = NULL;
  TRY(site_of_recipe(thread, recipe_bytes(recipe), &site, status));
  int32_t needed = site->form->use.output_count;
  uint64_t mode = float_mode_enter();
  tfp_code code = needed <= *output_count ? execute(thread, op, site, outputs, status)
                                          : FAIL(status, TFP_INVALID_ARGUMENT,
                                                 "%s has %d outputs, but there is room for only %d",
                                                 op_name(op), needed, *output_count);
  float_mode_leave(mode);
  site_unref(site);
  if (code == TFP_OK) {
    *output_count = needed;
  }
  return code;
}
