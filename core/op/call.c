#include "op/call.h"

struct fact *call_input_fact(tfp_call *call, int32_t input) {
  return call_of(call)->on_facts ? (struct fact *)call->inputs[input] : NULL;
}

struct fact *call_output_fact(tfp_call *call, int32_t output) {
  return call_of(call)->on_facts ? (struct fact *)call->outputs[output] : NULL;
}

void call_init(struct call *call, const struct op_use *use) {
  *call = (struct call){.use = use};
  call->view.struct_size = TFP_CALL_SIZE;
  call->view.op = use->def->name;
  call->view.attrs = use->attrs;
  call->view.input_count = use->input_count;
  call->view.output_count = use->output_count;
  call->view.threads = 1;
}

void call_free(struct call *call) {
  arena_free(&call->temporary);
}

static const tfp_tensor **views_of(struct fact *const *facts, int32_t count, struct arena *arena) {
  const tfp_tensor **views = arena_zeroed(arena, (size_t)count, sizeof *views);
  for (int32_t i = 0; views != NULL && i < count; i++) {
    views[i] = &facts[i]->tensor.view;
  }
  return views;
}

tfp_code call_bind_facts(struct call *call, struct fact *const *inputs,
                         struct fact *const *outputs) {
  call->on_facts = true;
  call->view.inputs = views_of(inputs, call->view.input_count, &call->temporary);
  call->view.outputs = views_of(outputs, call->view.output_count, &call->temporary);
  if (call->view.inputs == NULL || call->view.outputs == NULL) {
    return status_no_memory(call->view.status);
  }
  return TFP_OK;
}

void status_name_op(tfp_status *status, const struct op_use *use) {
  if (use->name == NULL) {
    status_add_context(status, "%s", use->def->name);
  } else {
    status_add_context(status, "%s node '%s'", use->def->name, use->name);
  }
}

static tfp_code explain_failure(struct call *call, tfp_code code) {
  tfp_status *status = call->view.status;
  if (call->value_failure.code != TFP_OK) {
    code = status_copy(status, &call->value_failure);
    status_clear(&call->value_failure);
  } else if (status->code != code) {
    const char *cause = code == TFP_RESOURCE_EXHAUSTED ? "out of memory" : "the kernel failed";
    status_format(status, code, "%s", cause);
  }
  status_name_op(status, call->use);
  return code;
}

static __attribute__((noinline)) tfp_code clean_up(struct call *call, tfp_code code) {
  arena_reset(&call->temporary);
  if (code != TFP_OK || call->value_failure.code != TFP_OK) {
    return explain_failure(call, code);
  }
  /* The phase may have recovered from the failure of a service. */
  if (call->view.status->code != TFP_OK) {
    status_clear(call->view.status);
  }
  return TFP_OK;
}

static inline tfp_code end_phase(struct call *call, tfp_code code) {
  bool is_clean = code == TFP_OK && call->temporary.blocks == NULL &&
                  call->value_failure.code == TFP_OK && call->view.status->code == TFP_OK;
  return is_clean ? TFP_OK : clean_up(call, code);
}

static inline tfp_code enter_phase(struct call *call, tfp_phase phase, const void *data,
                                   struct arena *memory) {
  call->view.data = data;
  call->memory = memory == NULL ? &call->temporary : memory;
  if (call->device == NULL) {
    return phase(&call->view);
  }
  device_enter(call->device);
  tfp_code code = phase(&call->view);
  device_leave(call->device);
  return code;
}

tfp_code call_phase(struct call *call, tfp_phase phase, const void *data, struct arena *memory) {
  return end_phase(call, enter_phase(call, phase, data, memory));
}

struct completion {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  bool done;
  tfp_code code;
};

void call_complete(tfp_call *call, tfp_code code) {
  struct completion *completion = call_of(call)->completion;
  pthread_mutex_lock(&completion->lock);
  completion->done = true;
  completion->code = code;
  pthread_cond_signal(&completion->changed);
  pthread_mutex_unlock(&completion->lock);
}

tfp_code call_phase_and_wait(struct call *call, tfp_phase phase, const void *data) {
  struct completion completion = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
  call->completion = &completion;
  tfp_code code = enter_phase(call, phase, data, NULL);
  if (code == TFP_OK) {
    pthread_mutex_lock(&completion.lock);
    while (!completion.done) {
      pthread_cond_wait(&completion.changed, &completion.lock);
    }
    code = completion.code;
    pthread_mutex_unlock(&completion.lock);
  }
  call->completion = NULL;
  pthread_cond_destroy(&completion.changed);
  pthread_mutex_destroy(&completion.lock);
  return end_phase(call, code);
}
