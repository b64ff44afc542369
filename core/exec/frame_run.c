/* Runs a frame's steps. */
#include "exec/control.h"
#include "exec/frame.h"
#include "exec/overlap.h"
#include "exec/slices.h"
#include "exec/stretches.h"
#include "exec/timing.h"
#include "op/cancellation.h"
#include "tensor/stream.h"

enum { MOST_QUEUED_RUNS = 1024 };

static void point_into_arena(const struct frame *frame, struct frame_value *value) {
  tfp_tensor *view = &value->fact.tensor.view;
  char *arena = frame->workspace->places[value->place].arena.data;
  if (value->place == HOST_PLACE) {
    view->data = arena == NULL ? NULL : arena + value->offset;
  } else {
    view->device = frame->program->places.items[value->place];
    view->memory = arena;
    view->offset = value->offset;
  }
}

static inline tfp_code place_outputs(const struct frame *frame, const struct frame_step *ready,
                                     tfp_status *status) {
  const struct invocation *invocation = &ready->invocation;
  for (int32_t i = 0; i < invocation->call.view.output_count; i++) {
    struct frame_value *value = &ready->values[i];
    struct tensor *tensor = &value->fact.tensor;
    if (value->storage == STORAGE_ARENA) {
      point_into_arena(frame, value);
    } else if (value->storage == STORAGE_ALIAS) {
      const struct output_plan *plan = &invocation->call.output_plans[i];
      tensor_point_at(tensor, ready->inputs[plan->alias_input], plan->alias_offset);
    } else {
      TRY(tensor_allocate_at(tensor, invocation->call.output_plans[i].home, status));
    }
  }
  return TFP_OK;
}

static tfp_code run_planned(const struct frame *frame, struct frame_step *ready,
                            const struct environment *environment, tfp_status *status) {
  struct invocation *invocation = &ready->invocation;
  TRY(place_outputs(frame, ready, status));
  if (invocation->only_aliases) {
    return TFP_OK;
  }
  struct workplace *place = &frame->workspace->places[ready->step->place];
  if (ready->step->place != HOST_PLACE) {
    TRY(scratch_reserve(&place->scratch, invocation->kernel->device, invocation->call.scratch_size,
                        status));
    return invocation_run(invocation, environment, place->scratch.data, status);
  }
  char *arena = place->arena.data;
  void *scratch = arena == NULL ? NULL : arena + ready->scratch_offset;
  return invocation_run(invocation, environment, scratch, status);
}

static tfp_code accept_outputs(const struct frame *frame, const struct frame_step *ready,
                               tfp_status *status) {
  const struct slot *slots = &frame->program->slots[ready->step->first_output];
  for (int32_t i = 0; i < ready->step->use.output_count; i++) {
    struct tensor *output = ready->outputs[i];
    const struct tensor *promised = ready->values[i].promised;
    if (promised != NULL && !shape_equal(shape_of(&promised->view), shape_of(&output->view))) {
      status_format(status, TFP_INVALID_ARGUMENT, "output %d should have shape %s, but has %s", i,
                    shape_text(shape_of(&promised->view)).text,
                    shape_text(shape_of(&output->view)).text);
      status_name_op(status, &ready->step->use);
      return TFP_INVALID_ARGUMENT;
    }
    if (tensor_is_stored(output) && !slots[i].may_stay_stored) {
      TRY(tensor_load(output, status));
    }
  }
  return TFP_OK;
}

static tfp_code run_unplanned(const struct frame *frame, struct frame_step *ready,
                              const struct environment *environment, struct scratch *scratch,
                              tfp_status *status) {
  switch (ready->step->kind) {
  case STEP_KERNEL:
    TRY(invocation_execute(&ready->invocation, environment, scratch, status));
    break;
  case STEP_IF:
  case STEP_CASE:
    TRY(run_branch(ready, environment, status));
    break;
  case STEP_WHILE:
    TRY(run_loop(ready, environment, status));
    break;
  case STEP_FAILURE:
    return status_copy(status, &ready->step->failure);
  }
  return accept_outputs(frame, ready, status);
}

tfp_code frame_run_step_untimed(const struct frame *frame, struct frame_step *ready,
                                const struct environment *environment, struct scratch *scratch,
                                tfp_status *status) {
  return ready->planned ? run_planned(frame, ready, environment, status)
                        : run_unplanned(frame, ready, environment, scratch, status);
}

tfp_code frame_run_step(const struct frame *frame, struct frame_step *ready,
                        const struct environment *environment, struct scratch *scratch,
                        tfp_status *status) {
  return environment->timer == NULL
             ? frame_run_step_untimed(frame, ready, environment, scratch, status)
             : run_step_timed(frame, ready, environment, scratch, status);
}

static inline void drop_dying(const struct frame_step *ready) {
  for (int32_t i = 0; i < ready->dying_count; i++) {
    tensor_drop_elements(ready->dying[i]);
  }
}

static tfp_code run_stretch(struct frame *frame, struct stretch *stretch,
                            const struct environment *environment, tfp_status *status) {
  for (int32_t i = 0; i < stretch->step_count; i++) {
    TRY(place_outputs(frame, &stretch->steps[i], status));
  }
  TRY(stretch_run(frame, stretch, environment, status));
  for (int32_t i = 0; i < stretch->step_count; i++) {
    drop_dying(&stretch->steps[i]);
  }
  return TFP_OK;
}

static tfp_code run_steps(struct frame *frame, const struct environment *environment,
                          tfp_status *status) {
  for (int32_t index = 0;; index++) {
    /* Also after the last step, so that even an empty loop can be stopped. */
    if (cancellation_fired(environment->cancellation)) {
      return FAIL(status, TFP_CANCELLED, "the run was cancelled");
    }
    if (index == frame->step_count) {
      return TFP_OK;
    }
    struct frame_step *ready = &frame->steps[index];
    /* A profile times each step. */
    if (ready->stretch != NULL && environment->timer == NULL) {
      TRY(run_stretch(frame, ready->stretch, environment, status));
      index += ready->stretch->step_count - 1;
      continue;
    }
    if (!frame->holds_invariants || !ready->step->invariant) {
      TRY(frame_run_step(frame, ready, environment, frame_scratch(frame, ready), status));
    }
    drop_dying(ready);
  }
}

static void take_args(const struct frame *frame, struct tensor *const *args, const bool *donated) {
  for (int32_t i = 0; i < frame->program->arg_count; i++) {
    if (frame->values[i].needed) {
      tensor_point_at(&frame->values[i].fact.tensor, args[i], 0);
    }
    if (donated != NULL && donated[i]) {
      tensor_drop_elements(args[i]);
    }
  }
}

static void drop_value(const struct frame *frame, int32_t slot) {
  if (frame->values[slot].storage != STORAGE_CONSTANT) {
    tensor_drop_elements(&frame->values[slot].fact.tensor);
  }
}

static void drop_values(const struct frame *frame) {
  for (int32_t slot = 0; slot < frame->program->slot_count; slot++) {
    drop_value(frame, slot);
  }
}

static tfp_code give_results(const struct frame *frame, struct tensor *const *results,
                             tfp_status *status) {
  const struct program *program = frame->program;
  for (int32_t i = 0; i < program->result_count; i++) {
    TRY(tensor_keep(results[i], &frame_operand(frame, program->results[i])->tensor, status));
  }
  for (int32_t i = 0; i < program->result_count; i++) {
    if (program->results[i].constant == NULL) {
      drop_value(frame, program->results[i].slot);
    }
  }
  return TFP_OK;
}

static void mark_devices(const struct frame *frame) {
  for (size_t i = HOST_PLACE + 1; i < frame->program->places.count; i++) {
    frame->workspace->places[i].mark = device_mark(frame->program->places.items[i]);
  }
}

/* Even after a failure, so that no error of this run is left for the next to find. */
static tfp_code finish_devices(const struct frame *frame, tfp_code code, tfp_status *status) {
  for (size_t i = HOST_PLACE + 1; i < frame->program->places.count; i++) {
    tfp_status later = {0};
    tfp_code outcome =
        device_finish(frame->program->places.items[i], frame->workspace->places[i].mark,
                      code == TFP_OK ? status : &later);
    code = code == TFP_OK ? outcome : code;
    status_clear(&later);
  }
  return code;
}

static tfp_code run_all_steps(struct frame *frame, const struct environment *environment,
                              tfp_status *status) {
  if (frame->slice != NULL) {
    return run_slices(frame, environment, status);
  }
  return frame->program->dependencies == NULL ? run_steps(frame, environment, status)
                                              : run_overlapped(frame, environment, status);
}

tfp_code frame_run(struct frame *frame, const struct environment *environment,
                   struct tensor *const *args, const bool *donated, struct tensor *const *results,
                   tfp_status *status) {
  take_args(frame, args, donated);
  mark_devices(frame);
  tfp_code code = run_all_steps(frame, environment, status);
  /* The outermost frame waits for a region's work, but a long loop must not queue without end. */
  if (!frame->program->is_region || ++frame->runs_since_wait == MOST_QUEUED_RUNS) {
    frame->runs_since_wait = 0;
    code = finish_devices(frame, code, status);
  }
  if (code == TFP_OK) {
    code = give_results(frame, results, status);
  }
  if (code != TFP_OK) {
    drop_values(frame);
  }
  frame->holds_invariants = code == TFP_OK && frame->program->has_invariants;
  return code;
}

void frame_drop_invariants(struct frame *frame) {
  if (frame->holds_invariants) {
    drop_values(frame);
  }
  frame->holds_invariants = false;
}
