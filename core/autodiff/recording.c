#include "autodiff/recording.h"

#include "autodiff/eager_builder.h"
#include "autodiff/replay.h"
#include "autodiff/tape.h"
#include "eager/tag.h"
#include "eager/thread.h"
#include "eager/wrapper.h"

#include <stdlib.h>

enum { FEW_INPUTS = 16 };

_Thread_local struct tape *own_tapes;
atomic_int recording_count;

/* Where the thread's list has the tape, or ends. */
static struct tape **place_of(const struct tape *tape) {
  struct tape **place = &own_tapes;
  while (*place != NULL && *place != tape) {
    place = &(*place)->next;
  }
  return place;
}

static bool is_elsewhere(const struct tape *tape) {
  return tape->is_recording && *place_of(tape) == NULL;
}

tfp_code recording_check_thread(const struct tape *tape, tfp_status *status) {
  return is_elsewhere(tape) ? FAIL(status, TFP_FAILED_PRECONDITION,
                                   "the tape is recording on another thread; stop it there first")
                            : TFP_OK;
}

void recording_start(struct tape *tape) {
  if (!tape->is_recording) {
    tape->next = own_tapes;
    own_tapes = tape;
    tape->is_recording = true;
    atomic_fetch_add(&recording_count, 1);
  }
}

void recording_stop(struct tape *tape) {
  if (tape->is_recording) {
    *place_of(tape) = tape->next;
    tape->is_recording = false;
    atomic_fetch_sub(&recording_count, 1);
  }
}

void recording_destroy(struct tape *tape) {
  if (is_elsewhere(tape)) {
    atomic_store(&tape->is_abandoned, true);
    return;
  }
  recording_stop(tape);
  tape_destroy(tape);
}

struct tape *recording_hide(void) {
  struct tape *hidden = own_tapes;
  own_tapes = NULL;
  return hidden;
}

void recording_restore(struct tape *hidden) {
  *place_of(NULL) = hidden;
}

bool recording_wants(tfp_handle *const *inputs, int32_t count) {
  bool wants = false;
  for (struct tape *tape = own_tapes, *next = NULL; tape != NULL; tape = next) {
    next = tape->next;
    if (atomic_load(&tape->is_abandoned)) {
      recording_destroy(tape);
    } else {
      wants = wants || tape_wants(tape, inputs, count);
    }
  }
  return wants;
}

static tfp_code execute_unseen(struct op *op, tfp_handle **outputs, int32_t *output_count,
                               tfp_status *status) {
  struct tape *hidden = recording_hide();
  tfp_code code = op_execute(op, outputs, output_count, status);
  recording_restore(hidden);
  return code;
}

static tfp_code repeat_on_wrapper(tfp_handle *handle, tfp_handle **again, tfp_status *status) {
  struct context *context = atomic_load(&handle->target.wrapper->context);
  if (context == NULL) {
    return FAIL(status, TFP_FAILED_PRECONDITION, "the context of %s has been deleted",
                target_name(handle->target));
  }
  struct op *op = NULL;
  if (op_create(context, "Identity", &op, status) == TFP_OK &&
      op_prefer(op, handle->target, status) == TFP_OK &&
      op_add_input(op, handle, status) == TFP_OK) {
    execute_unseen(op, again, &(int32_t){1}, status);
  }
  op_destroy(op);
  return status->code;
}

tfp_code recording_renew(tfp_handle **handle, tfp_status *status) {
  tfp_handle *old = *handle;
  TRY(handle_wait(old, status));
  TRY(old->target.wrapper != NULL
          ? repeat_on_wrapper(old, handle, status)
          : handle_transfer(old, old->target.device, old->tensor.view.device, handle, status));
  handle_unref(old);
  return TFP_OK;
}

static bool has_own_cell(tfp_dtype dtype) {
  return dtype_is_trainable(dtype) && dtype != TFP_RESOURCE;
}

/* A tape tells values apart by their handles, and a wrapper may hand out one that it was given. */
static bool make_own(tfp_handle **output, bool is_shared, tfp_status *status) {
  bool is_known = is_shared || atomic_load(&(*output)->tag) != NULL;
  return !is_known || !has_own_cell((*output)->dtype) || recording_renew(output, status) == TFP_OK;
}

static void add_step(struct tape_step *step, tfp_handle **outputs, bool may_be_shared) {
  tfp_status outcome = {0};
  for (int32_t i = 0; i < step->output_count; i++) {
    /* What failed in the background fails all that uses it, the gradient too. */
    if (handle_wait(outputs[i], &outcome) != TFP_OK) {
      status_clear(&outcome);
      return;
    }
    if (!make_own(&outputs[i], may_be_shared && !handle_is_alone(outputs[i]), &outcome)) {
      break;
    }
  }
  step->outputs = outputs;
  for (struct tape *tape = own_tapes; tape != NULL; tape = tape->next) {
    if (!tape_wants(tape, step->inputs, step->input_count)) {
      continue;
    }
    if (outcome.code == TFP_OK) {
      tape_add(tape, step);
    } else {
      status_copy(&tape->failure, &outcome);
    }
  }
  status_clear(&outcome);
}

void recording_add(struct tape_step *step, tfp_handle **outputs) {
  add_step(step, outputs, true);
}

static void retain_form(void *form) {
  form_ref(form);
}

static void release_form(void *form) {
  form_unref(form);
}

static tfp_code execute_and_add(struct op *op, struct form *form, const tfp_gradient *gradient,
                                tfp_handle **outputs, int32_t *output_count, tfp_status *status) {
  tfp_handle *few[FEW_INPUTS];
  int32_t count = form->use.input_count;
  tfp_handle **inputs = count <= FEW_INPUTS ? few : malloc((size_t)count * sizeof *inputs);
  if (inputs == NULL) {
    return status_no_memory(status);
  }
  struct tape_step step = {.op = form->use.def->name,
                           .attrs = &form->attrs,
                           .gradient = gradient,
                           .owner = {form, retain_form, release_form},
                           .inputs = inputs,
                           .input_count = count,
                           .output_count = form->use.output_count};
  for (int32_t i = 0; i < count; i++) {
    tfp_handle *input = op->inputs.items[i];
    tfp_handle *husk = step_keeps(&step, input, i) ? NULL : handle_take_husk(input);
    inputs[i] = husk != NULL ? husk : handle_ref(input);
  }
  tfp_code code = execute_unseen(op, outputs, output_count, status);
  if (code == TFP_OK) {
    add_step(&step, outputs, false);
  }
  /* An op that failed before it ran still has its inputs, and may be run again. */
  for (int32_t i = 0; i < count && op->inputs.count > 0; i++) {
    handle_return_husk(op->inputs.items[i], inputs[i]);
  }
  handles_unref(inputs, count);
  if (inputs != few) {
    free(inputs);
  }
  return code;
}

/* A compiled function would hide its values, and repeating it later would draw other random numbers
 * and repeat its effects. So it runs op by op. */
static tfp_code interpret(struct op *op, const struct form *form, tfp_handle **outputs,
                          tfp_status *status) {
  TRY(op_look_up_wish(op, !op->context->soft_placement, status));
  struct eager_builder eager = eager_builder_make(op->context, status);
  struct builder *builder = &eager.base;
  struct replay replay = {builder, form->edition->library};
  eager.cancellation = op->cancellation;
  builder->target = op->wish;
  tfp_term **inputs = eager_terms(builder, op->inputs.items, form->use.input_count);
  eager.arguments = inputs;
  eager.argument_count = form->use.input_count;
  op_drop_inputs(op);
  if (inputs != NULL && op->device.size == 0) {
    builder->target.wrapper = eager_wrapper_of(inputs, form->use.input_count);
  }
  struct function *callee = op->def == NULL ? library_find(replay.library, op_name(op)) : NULL;
  tfp_term **results = inputs == NULL ? NULL : replay_op(replay, &form->use, callee, inputs);
  if (results != NULL) {
    eager_results(builder, results, form->use.output_count, outputs);
  }
  builder_free(builder);
  return status->code;
}

static bool yields_cells(const struct form *form) {
  for (int32_t i = 0; i < form->use.output_count; i++) {
    if (has_own_cell(form->output_types[i])) {
      return true;
    }
  }
  return false;
}

static tfp_code execute_form(struct op *op, struct form *form, tfp_handle **outputs,
                             int32_t *output_count, tfp_status *status) {
  if (form->use.output_count > *output_count || !yields_cells(form)) {
    return execute_unseen(op, outputs, output_count, status);
  }
  if (form->compiled != NULL) {
    TRY(interpret(op, form, outputs, status));
    *output_count = form->use.output_count;
    return TFP_OK;
  }
  const tfp_gradient *gradient = gradient_of_op(form->use.def->name, &form->attrs);
  return gradient_stops(gradient)
             ? execute_unseen(op, outputs, output_count, status)
             : execute_and_add(op, form, gradient, outputs, output_count, status);
}

tfp_code recording_execute_taped(struct op *op, tfp_handle **outputs, int32_t *output_count,
                                 tfp_status *status) {
  struct eager_thread *thread = thread_of(op->context);
  const struct text *recipe = op_recipe(op);
  if (thread == NULL || recipe->failed || op->failure.code != TFP_OK ||
      !recording_wants(op->inputs.items, (int32_t)op->inputs.count)) {
    return execute_unseen(op, outputs, output_count, status);
  }
  struct site *site = NULL;
  TRY(site_of_recipe(thread, recipe_bytes(recipe), &site, status));
  tfp_code code = execute_form(op, site->form, outputs, output_count, status);
  site_unref(site);
  return code;
}
