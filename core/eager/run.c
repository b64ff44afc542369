#include "eager/run.h"

#include "eager/compiled_op.h"
#include "eager/token.h"
#include "tensor/stream.h"

#include <stdlib.h>

enum { FEW_INPUTS = 64 };

/* With empty tensors. After a failure they are NULL. */
static tfp_code create_outputs(const struct run *run, tfp_status *status) {
  for (int32_t i = 0; i < run->form->use.output_count; i++) {
    run->outputs[i] = handle_create(run->form->output_types[i], run->device);
    if (run->outputs[i] == NULL) {
      handles_unref(run->outputs, i);
      return status_no_memory(status);
    }
  }
  return TFP_OK;
}

/* A buffer that the core made for a client is the core's again when the client has let go. */
static void reclaim(struct tensor *tensor) {
  struct buffer *buffer = tensor->buffer;
  if (atomic_load_explicit(&buffer->references, memory_order_acquire) == 1 && buffer->foreign &&
      buffer->dtype != TFP_NO_TYPE && dtype_is_plain(tensor->view.dtype)) {
    buffer->foreign = false;
  }
}

static tfp_code await_inputs(const struct run *run, bool *last_uses, tfp_status *status) {
  for (int32_t i = 0; i < run->form->use.input_count; i++) {
    tfp_handle *input = run->inputs[i];
    if (atomic_load(&input->state) != HANDLE_READY) {
      TRY(handle_wait(input, status));
    }
    last_uses[i] = run->owns_inputs && handle_is_alone(input);
    if (last_uses[i]) {
      reclaim(&input->tensor);
    }
  }
  if (cancellation_fired(run->environment.cancellation)) {
    return FAIL(status, TFP_CANCELLED, "%s was cancelled", run->form->use.def->name);
  }
  return TFP_OK;
}

static tfp_code run_kernel(struct eager_thread *thread, struct site *site, const struct run *run,
                           const bool *last_uses, tfp_status *status) {
  struct runner *runner = NULL;
  TRY(site_runner(site, run->worker, &run->environment, &runner, status));
  struct invocation *invocation = &runner->invocation;
  const struct op_use *use = &run->form->use;
  for (int32_t i = 0; i < use->input_count; i++) {
    invocation->inputs[i] = &run->inputs[i]->tensor.view;
  }
  for (int32_t i = 0; i < use->output_count; i++) {
    invocation->outputs[i] = &run->outputs[i]->tensor.view;
  }
  invocation->call.last_uses = last_uses;
  runner->is_running = true;
  /* An op that a kernel runs must leave that kernel's scratch alone. */
  struct scratch nested = {0};
  tfp_code code = invocation_execute(invocation, &run->environment,
                                     thread->depth > 1 ? &nested : &thread->caches.scratch, status);
  runner->is_running = false;
  if (nested.data != NULL) {
    scratch_free(&nested);
  }
  for (int32_t i = 0; code == TFP_OK && i < use->output_count; i++) {
    struct tensor *output = &run->outputs[i]->tensor;
    code = tensor_is_stored(output) ? tensor_load(output, status) : TFP_OK;
  }
  return code;
}

static tfp_code run_ready(struct eager_thread *thread, struct site *site, const struct run *run,
                          const bool *last_uses, tfp_status *status) {
  if (run->form->compiled != NULL) {
    return compiled_op_run(run->form, context_devices(thread->context), run->worker,
                           &run->environment, run->inputs, last_uses, run->outputs, status);
  }
  if (site != NULL) {
    return run_kernel(thread, site, run, last_uses, status);
  }
  TRY(site_of_form(thread, run->form, &site, status));
  tfp_code code = run_kernel(thread, site, run, last_uses, status);
  site_unref(site);
  return code;
}

/* The device whose own memory a single kernel works in, or NULL. */
static tfp_device *kernel_home(const struct run *run) {
  return run->form->compiled != NULL ? NULL : device_home(run->worker);
}

tfp_code run_input_home(const struct run *run, int32_t input, tfp_device **home,
                        tfp_status *status) {
  *home = NULL;
  if (kernel_home(run) != NULL) {
    const struct kernel *kernel = NULL;
    TRY(form_kernel(run->form, run->worker, &run->environment, &kernel, status));
    *home = kernel_input_home(&kernel->use, kernel->table, run->worker, input);
  }
  return TFP_OK;
}

static bool is_all_in_host_memory(const struct run *run) {
  for (int32_t i = 0; i < run->form->use.input_count; i++) {
    if (run->inputs[i]->tensor.view.device != NULL) {
      return false;
    }
  }
  return kernel_home(run) == NULL;
}

/* One reference to each input, or to its copy where the kernel wants it. */
static tfp_code stage_inputs(const struct run *run, tfp_handle **staged, bool *last_uses,
                             tfp_status *status) {
  for (int32_t i = 0; i < run->form->use.input_count; i++) {
    tfp_handle *input = run->inputs[i];
    tfp_device *home = NULL;
    TRY(run_input_home(run, i, &home, status));
    if (input->tensor.view.device == home) {
      staged[i] = handle_ref(input);
    } else {
      TRY(handle_transfer(input, run->device, home, &staged[i], status));
      last_uses[i] = true;
    }
  }
  return TFP_OK;
}

/* It waits for the device even after a failure, so that no error is left for the next op. */
static tfp_code run_and_finish(struct eager_thread *thread, struct site *site,
                               const struct run *run, const bool *last_uses, tfp_status *status) {
  tfp_device *home = kernel_home(run);
  if (home == NULL) {
    return run_ready(thread, site, run, last_uses, status);
  }
  uint64_t mark = device_mark(home);
  tfp_code code = run_ready(thread, site, run, last_uses, status);
  tfp_status later = {0};
  if (device_finish(home, mark, &later) != TFP_OK && code == TFP_OK) {
    code = status_copy(status, &later);
    status_name_op(status, &run->form->use);
  }
  status_clear(&later);
  return code;
}

static tfp_code run_staged(struct eager_thread *thread, struct site *site, const struct run *run,
                           bool *last_uses, tfp_status *status) {
  int32_t count = run->form->use.input_count;
  tfp_handle **inputs = calloc((size_t)count + 1, sizeof *inputs);
  if (inputs == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = stage_inputs(run, inputs, last_uses, status);
  if (code == TFP_OK) {
    struct run staged = *run;
    staged.inputs = inputs;
    code = run_and_finish(thread, site, &staged, last_uses, status);
  }
  handles_unref(inputs, count);
  free(inputs);
  return code;
}

static tfp_code fill_outputs(struct eager_thread *thread, struct site *site, const struct run *run,
                             tfp_status *status) {
  bool few[FEW_INPUTS];
  size_t count = (size_t)run->form->use.input_count;
  bool *last_uses = count <= FEW_INPUTS ? few : malloc(count);
  if (last_uses == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = await_inputs(run, last_uses, status);
  if (code == TFP_OK) {
    thread->depth++;
    code = is_all_in_host_memory(run) ? run_ready(thread, site, run, last_uses, status)
                                      : run_staged(thread, site, run, last_uses, status);
    thread->depth--;
  }
  if (last_uses != few) {
    free(last_uses);
  }
  return code;
}

tfp_code run_now(struct eager_thread *thread, struct site *site, const struct run *run,
                 tfp_status *status) {
  TRY(create_outputs(run, status));
  tfp_code code = fill_outputs(thread, site, run, status);
  if (code != TFP_OK) {
    handles_unref(run->outputs, run->form->use.output_count);
  }
  return code;
}

struct run_job {
  struct job job;
  struct context *context;
  struct run run;
  tfp_handle *handles[]; /* the inputs, then the outputs */
};

static tfp_code perform_job(struct job *job, tfp_status *status) {
  const struct run_job *own = (struct run_job *)job;
  struct eager_thread *thread = thread_of(own->context);
  return thread == NULL ? status_no_memory(status) : fill_outputs(thread, NULL, &own->run, status);
}

static void finish_job(struct job *job, const tfp_status *outcome) {
  struct run_job *own = (struct run_job *)job;
  const struct op_use *use = &own->run.form->use;
  /* First, so that whoever sees an output can reuse a buffer that it shares with an input. */
  handles_unref(own->handles, use->input_count);
  for (int32_t i = 0; i < use->output_count; i++) {
    handle_settle(own->run.outputs[i], outcome);
  }
  handles_unref(own->run.outputs, use->output_count);
  token_unref(own->run.environment.cancellation);
  form_unref(own->run.form);
  context_end_job(own->context);
  free(own);
}

/* It takes over the references to the inputs. */
static struct run_job *create_job(struct context *context, const struct run *run) {
  size_t input_count = (size_t)run->form->use.input_count;
  size_t output_count = (size_t)run->form->use.output_count;
  struct run_job *job = malloc(sizeof *job + (input_count + output_count) * sizeof *job->handles);
  if (job == NULL) {
    return NULL;
  }
  *job = (struct run_job){{perform_job, finish_job}, context, *run};
  job->run.inputs = job->handles;
  job->run.outputs = job->handles + input_count;
  for (size_t i = 0; i < input_count; i++) {
    job->handles[i] = run->inputs[i];
  }
  for (size_t i = 0; i < output_count; i++) {
    atomic_store_explicit(&run->outputs[i]->state, HANDLE_PENDING, memory_order_relaxed);
    job->run.outputs[i] = handle_ref(run->outputs[i]);
  }
  form_ref(run->form);
  token_ref(run->environment.cancellation);
  context_begin_job(context);
  return job;
}

tfp_code run_later(struct context *context, struct executor *executor, const struct run *run,
                   tfp_status *status) {
  const struct op_use *use = &run->form->use;
  bool has_outputs = create_outputs(run, status) == TFP_OK;
  struct run_job *job = has_outputs ? create_job(context, run) : NULL;
  tfp_code code =
      job == NULL ? status_no_memory(status) : executor_submit(executor, &job->job, status);
  if (code == TFP_OK) {
    return TFP_OK;
  }
  if (job != NULL) {
    finish_job(&job->job, status);
  }
  for (int32_t i = 0; job == NULL && i < use->input_count; i++) {
    handle_unref(run->inputs[i]);
  }
  handles_unref(run->outputs, has_outputs ? use->output_count : 0);
  return code;
}
