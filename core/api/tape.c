/* tfp_tape, which is a struct tape. */
#include "autodiff/tape.h"
#include "base/blocks.h"

#include "api/eager.h"
#include "autodiff/recording.h"

#include <tfplug_tape.h>

static struct tape *api_tape(tfp_tape *tape) {
  return (struct tape *)tape;
}

static tfp_code enter_tape(tfp_tape *tape, TF_Status *status) {
  TRY(api_enter(tape, "tape", status));
  return recording_check_thread(api_tape(tape), own_status(status));
}

static tfp_code enter_unspent(tfp_tape *tape, TF_Status *status) {
  TRY(enter_tape(tape, status));
  return tape_check_unspent(api_tape(tape), own_status(status));
}

tfp_tape *tfp_tape_new(TFE_Context *context, uint32_t flags, TF_Status *status) {
  if (api_enter(context, "context", status) != TFP_OK) {
    return NULL;
  }
  uint32_t unknown = flags & ~(uint32_t)(TFP_TAPE_PERSISTENT | TFP_TAPE_WATCH_VARIABLES);
  if (unknown != 0) {
    status_format(own_status(status), TFP_INVALID_ARGUMENT, "a tape has no flag %#x", unknown);
    return NULL;
  }
  struct tape *tape = tape_create(api_context(context));
  if (tape == NULL) {
    status_no_memory(own_status(status));
    return NULL;
  }
  tape->is_persistent = (flags & TFP_TAPE_PERSISTENT) != 0;
  tape->watches_variables = (flags & TFP_TAPE_WATCH_VARIABLES) != 0;
  blocks_expect_training();
  recording_start(tape);
  return (tfp_tape *)tape;
}

void tfp_tape_delete(tfp_tape *tape) {
  if (tape != NULL) {
    recording_destroy(api_tape(tape));
  }
}

void tfp_tape_stop(tfp_tape *tape, TF_Status *status) {
  if (enter_tape(tape, status) == TFP_OK) {
    recording_stop(api_tape(tape));
  }
}

void tfp_tape_resume(tfp_tape *tape, TF_Status *status) {
  if (enter_unspent(tape, status) == TFP_OK) {
    recording_start(api_tape(tape));
  }
}

void tfp_tape_watch(tfp_tape *tape, TFE_TensorHandle *handle, TF_Status *status) {
  if (enter_unspent(tape, status) == TFP_OK && api_enter(handle, "handle", status) == TFP_OK) {
    tape_watch(api_tape(tape), api_handle(handle), own_status(status));
  }
}

int32_t tfp_tape_should_record(tfp_tape *tape, TFE_TensorHandle *const *inputs, int32_t count,
                               TF_Status *status) {
  return enter_tape(tape, status) == TFP_OK &&
         api_check_handles(inputs, count, "input", own_status(status)) == TFP_OK &&
         api_tape(tape)->is_recording && tape_wants(api_tape(tape), api_handles(inputs), count);
}

int64_t tfp_tape_op_count(tfp_tape *tape, TF_Status *status) {
  if (enter_tape(tape, status) != TFP_OK) {
    return -1;
  }
  tape_sweep(api_tape(tape));
  return (int64_t)api_tape(tape)->records.count;
}

static tfp_code check_request(tfp_tape *tape, const struct tape_request *request,
                              TF_Status *status) {
  tfp_status *own = own_status(status);
  TRY(enter_unspent(tape, status));
  TRY(api_check_handles((TFE_TensorHandle *const *)request->targets, request->target_count,
                        "target", own));
  TRY(api_check_handles((TFE_TensorHandle *const *)request->sources, request->source_count,
                        "source", own));
  if (request->source_count > 0 && request->gradients == NULL) {
    return FAIL(own, TFP_INVALID_ARGUMENT, "the array for the gradients is NULL");
  }
  return tape_check(api_tape(tape), request, own);
}

void tfp_tape_sparse_gradient(tfp_tape *tape, TFE_TensorHandle *const *targets,
                              int32_t target_count, TFE_TensorHandle *const *target_gradients,
                              TFE_TensorHandle *const *sources, int32_t source_count,
                              TFE_TensorHandle **gradients, TFE_TensorHandle **indices,
                              TF_Status *status) {
  const struct tape_request request = {.targets = api_handles(targets),
                                       .target_gradients = api_handles(target_gradients),
                                       .target_count = target_count,
                                       .sources = api_handles(sources),
                                       .source_count = source_count,
                                       .gradients = (tfp_handle **)gradients,
                                       .indices = (tfp_handle **)indices};
  api_clear_handles(gradients, source_count);
  api_clear_handles(indices, source_count);
  if (check_request(tape, &request, status) != TFP_OK) {
    return;
  }
  if (!api_tape(tape)->is_persistent) {
    recording_stop(api_tape(tape));
  }
  tape_differentiate(api_tape(tape), &request, own_status(status));
}

void tfp_tape_gradient(tfp_tape *tape, TFE_TensorHandle *const *targets, int32_t target_count,
                       TFE_TensorHandle *const *target_gradients, TFE_TensorHandle *const *sources,
                       int32_t source_count, TFE_TensorHandle **gradients, TF_Status *status) {
  tfp_tape_sparse_gradient(tape, targets, target_count, target_gradients, sources, source_count,
                           gradients, NULL, status);
}
