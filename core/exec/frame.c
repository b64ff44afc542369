/* Builds a frame: carries exact shapes through the program, computes what follows from them, and
 * plans each kernel. */
#include "exec/frame.h"

#include "exec/control.h"
#include "exec/layout.h"
#include "exec/slices.h"
#include "exec/stretches.h"
#include "tensor/stream.h"

#include <stdlib.h>

/* A larger value is computed in each run, so that cached frames stay small. */
enum { LARGEST_FRAME_CONSTANT = 256 * 1024 };

static void *allocate(struct frame *frame, int32_t count, size_t size) {
  return arena_zeroed(&frame->arena, (size_t)count, size);
}

static tfp_code reset_outputs(struct frame *frame, const struct step *step, tfp_status *status) {
  for (int32_t slot = step->first_output; slot < step->first_output + step->use.output_count;
       slot++) {
    const tfp_tensor *shape = &frame->program->slots[slot].shape.view;
    frame->values[slot].place = frame->program->slots[slot].place;
    TRY(fact_describe(&frame->values[slot].fact, shape->dtype, shape_of(shape), status));
  }
  return TFP_OK;
}

static tfp_code connect(struct frame *frame, struct frame_step *ready, tfp_status *status) {
  const struct step *step = ready->step;
  ready->values = &frame->values[step->first_output];
  ready->inputs = allocate(frame, step->use.input_count, sizeof *ready->inputs);
  ready->outputs = allocate(frame, step->use.output_count, sizeof *ready->outputs);
  if (ready->inputs == NULL || ready->outputs == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < step->use.input_count; i++) {
    ready->inputs[i] = &frame_operand(frame, step->inputs[i])->tensor;
  }
  for (int32_t i = 0; i < step->use.output_count; i++) {
    ready->outputs[i] = &ready->values[i].fact.tensor;
  }
  if (step->kind != STEP_KERNEL) {
    return step->kind == STEP_WHILE ? prepare_loop(ready, &frame->arena, status) : TFP_OK;
  }
  TRY(invocation_init(&ready->invocation, &step->kernel, step->output_types, &frame->arena,
                      status));
  for (int32_t i = 0; i < step->use.input_count; i++) {
    ready->invocation.inputs[i] = &ready->inputs[i]->view;
  }
  for (int32_t i = 0; i < step->use.output_count; i++) {
    ready->invocation.outputs[i] = &ready->outputs[i]->view;
  }
  return TFP_OK;
}

static bool outputs_have_values(const struct frame_step *ready) {
  for (int32_t i = 0; i < ready->step->use.output_count; i++) {
    if (!ready->values[i].fact.has_value) {
      return false;
    }
  }
  return ready->step->pure;
}

static bool can_compute_now(const struct frame *frame, const struct frame_step *ready) {
  const struct step *step = ready->step;
  for (int32_t i = 0; i < step->use.input_count; i++) {
    if (step->inputs[i].constant == NULL && !frame_operand(frame, step->inputs[i])->has_value) {
      return false;
    }
  }
  for (int32_t i = 0; i < step->use.output_count; i++) {
    const struct tensor *output = ready->outputs[i];
    if (output->view.count < 0 || tensor_bytes(output) > LARGEST_FRAME_CONSTANT) {
      return false;
    }
  }
  return step->pure;
}

static tfp_code compute_now(struct frame_step *ready, const struct environment *environment,
                            tfp_status *status) {
  struct scratch scratch = {0};
  tfp_device *device = ready->step->kernel.device;
  uint64_t mark = device_mark(device);
  tfp_code code = invocation_execute(&ready->invocation, environment, &scratch, status);
  if (code == TFP_OK) {
    code = device_finish(device, mark, status);
  }

  scratch_free(&scratch);
  for (int32_t i = 0; i < ready->step->use.output_count; i++) {
    ready->values[i].fact.has_value = code == TFP_OK;
  }
  return code;
}

/* Sets `*needed` unless the outputs turn out to be constants. */
static tfp_code plan_kernel(struct frame *frame, struct frame_step *ready,
                            const struct environment *environment, bool *needed,
                            tfp_status *status) {
  tfp_code code = invocation_plan_ahead(&ready->invocation, environment, &ready->planned, status);
  if (code == TFP_OK && !outputs_have_values(ready) && can_compute_now(frame, ready)) {
    code = compute_now(ready, environment, status);
  }
  *needed = code != TFP_OK || !outputs_have_values(ready);
  if (code != TFP_OK) {
    /* The run meets the failure again, after the steps that come first have had their say. */
    status_clear(status);
    ready->planned = false;
    return reset_outputs(frame, ready->step, status);
  }
  for (int32_t i = 0; *needed && i < ready->step->use.output_count; i++) {
    ready->values[i].fact.has_value = false;
    tensor_drop_elements(ready->outputs[i]);
  }
  return TFP_OK;
}

static tfp_code choose_storage(struct frame *frame, struct frame_step *ready, int32_t output,
                               tfp_status *status) {
  struct frame_value *value = &ready->values[output];
  const struct tensor *tensor = &value->fact.tensor;
  if (ready->planned) {
    bool is_alias = ready->invocation.call.output_plans[output].is_alias;
    bool fits_arena =
        dtype_is_plain(tensor->view.dtype) && ready - frame->steps < frame->ordered_steps;
    value->storage = is_alias ? STORAGE_ALIAS : fits_arena ? STORAGE_ARENA : STORAGE_COUNTED;
    return TFP_OK;
  }
  if (tensor->view.count == TFP_UNKNOWN_SIZE) {
    return TFP_OK;
  }
  value->promised = allocate(frame, 1, sizeof *value->promised);
  if (value->promised == NULL) {
    return status_no_memory(status);
  }
  return tensor_describe_like(value->promised, tensor, status);
}

static tfp_code add_step(struct frame *frame, const struct step *step,
                         const struct environment *environment, tfp_status *status) {
  struct frame_step *ready = &frame->steps[frame->step_count++];
  *ready = (struct frame_step){.step = step};
  TRY(reset_outputs(frame, step, status));
  TRY(connect(frame, ready, status));
  bool needed = true;
  if (step->kind == STEP_KERNEL) {
    TRY(plan_kernel(frame, ready, environment, &needed, status));
  }
  if (step->waits) {
    /* It cannot share scratch in the arena with what runs meanwhile. */
    ready->planned = false;
  } else if (needed && frame->ordered_steps == frame->step_count - 1) {
    frame->ordered_steps++;
  }
  for (int32_t i = 0; i < step->use.output_count; i++) {
    if (needed) {
      TRY(choose_storage(frame, ready, i, status));
    } else {
      /* A shape function gives its values in host memory, wherever they are wanted. */
      TRY(tensor_transfer(ready->outputs[i], ready->outputs[i],
                          ready->invocation.call.output_plans[i].home, status));
      ready->values[i].storage = STORAGE_CONSTANT;
    }
  }
  if (!needed) {
    invocation_free(&ready->invocation);
    frame->step_count--;
  }
  return TFP_OK;
}

static bool is_idle(const struct frame_step *ready) {
  for (int32_t i = 0; i < ready->step->use.output_count; i++) {
    if (ready->values[i].needed) {
      return false;
    }
  }
  return ready->planned && ready->step->pure;
}

static void mark_needed(const struct frame *frame, const struct operand *operands, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    if (operands[i].constant == NULL) {
      frame->values[operands[i].slot].needed = true;
    }
  }
}

/* Drops the steps that were only there to have their shapes taken. */
static void drop_idle_steps(struct frame *frame) {
  mark_needed(frame, frame->program->results, frame->program->result_count);
  for (int32_t i = frame->step_count - 1; i >= 0; i--) {
    struct frame_step *ready = &frame->steps[i];
    if (is_idle(ready)) {
      invocation_free(&ready->invocation);
      ready->step = NULL;
    } else {
      mark_needed(frame, ready->step->inputs, ready->step->use.input_count);
    }
  }
  int32_t kept = 0;
  int32_t ordered = frame->ordered_steps;
  for (int32_t i = 0; i < frame->step_count; i++) {
    if (frame->steps[i].step != NULL) {
      frame->steps[kept++] = frame->steps[i];
    } else if (i < ordered) {
      frame->ordered_steps--;
    }
  }
  frame->step_count = kept;
}

static tfp_code build(struct frame *frame, const struct environment *environment,
                      struct tensor *const *args, tfp_status *status) {
  const struct program *program = frame->program;
  frame->values = allocate(frame, program->slot_count, sizeof *frame->values);
  frame->steps = allocate(frame, program->step_count, sizeof *frame->steps);
  if (frame->values == NULL || frame->steps == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < program->arg_count; i++) {
    TRY(tensor_describe_like(&frame->values[i].fact.tensor, args[i], status));
  }
  for (int32_t i = 0; i < program->step_count; i++) {
    TRY(add_step(frame, &program->steps[i], environment, status));
  }
  drop_idle_steps(frame);
  TRY(lay_out_frame(frame, status));
  return find_stretches(frame, status);
}

tfp_code frame_create(struct program *program, const struct environment *environment,
                      struct tensor *const *args, struct frame **created, tfp_status *status) {
  struct frame *frame = calloc(1, sizeof *frame);
  if (frame == NULL) {
    return status_no_memory(status);
  }
  frame->program = program;
  frame->threads = environment->threads;
  tfp_code code = build(frame, environment, args, status);
  if (code != TFP_OK) {
    frame_destroy(frame);
    return code;
  }
  *created = frame;
  return TFP_OK;
}

void frame_destroy(struct frame *frame) {
  if (frame == NULL) {
    return;
  }
  slice_destroy(frame);
  for (int32_t i = 0; i < frame->step_count; i++) {
    stretch_free(frame->steps[i].stretch);
    invocation_free(&frame->steps[i].invocation);
  }
  for (int32_t i = 0; frame->values != NULL && i < frame->program->slot_count; i++) {
    fact_clear(&frame->values[i].fact);
    if (frame->values[i].promised != NULL) {
      tensor_clear(frame->values[i].promised);
    }
  }
  arena_free(&frame->arena);
  free(frame);
}

bool frame_fits(const struct frame *frame, const struct environment *environment,
                struct tensor *const *args) {
  for (int32_t i = 0; i < frame->program->arg_count; i++) {
    if (!shape_equal(shape_of(&frame->values[i].fact.tensor.view), shape_of(&args[i]->view))) {
      return false;
    }
  }
  return frame->threads == environment->threads;
}
