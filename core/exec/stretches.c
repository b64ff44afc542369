#include "exec/stretches.h"

#include "base/log.h"
#include "tensor/capture.h"

#include <stdlib.h>

/* A replay costs about as much as queueing one kernel. */
enum { FEWEST_KERNELS = 2 };

struct recording {
  struct recording *next;
  const struct workspace *workspace;
  /* Of the memory that it works in, which another frame may have replaced by a larger one. */
  uint64_t arena_serial;
  uint64_t scratch_serial;
  void *capture;
};

static tfp_device *device_of(const struct stretch *stretch) {
  return stretch->steps[0].step->kernel.device;
}

/* `fixed` says of each slot that a kernel gets the same from it in every run: the same address on a
 * device, or the same elements in host memory. */
static bool is_fixed(const struct frame *frame, const bool *fixed, struct operand operand) {
  return operand.constant != NULL || frame->values[operand.slot].storage == STORAGE_CONSTANT ||
         fixed[operand.slot];
}

static void mark_fixed(const struct frame *frame, const struct frame_step *ready, bool *fixed) {
  const struct step *step = ready->step;
  for (int32_t i = 0; i < step->use.output_count; i++) {
    const struct frame_value *value = &ready->values[i];
    if (value->storage == STORAGE_ALIAS) {
      int32_t source = ready->invocation.call.output_plans[i].alias_input;
      fixed[step->first_output + i] = is_fixed(frame, fixed, step->inputs[source]);
    } else {
      fixed[step->first_output + i] = value->storage == STORAGE_ARENA && value->place != HOST_PLACE;
    }
  }
}

static bool can_be_recorded(const struct frame *frame, const struct frame_step *ready,
                            const bool *fixed) {
  const struct step *step = ready->step;
  if (!ready->planned || step->invariant || step->place == HOST_PLACE ||
      !device_captures(step->kernel.device)) {
    return false;
  }
  bool can =
      ready->invocation.only_aliases || (step->kernel.table->flags & TFP_KERNEL_CAPTURABLE) != 0;
  for (int32_t i = 0; i < step->use.input_count; i++) {
    can = can && is_fixed(frame, fixed, step->inputs[i]);
  }
  for (int32_t i = 0; i < step->use.output_count; i++) {
    can = can && fixed[step->first_output + i];
  }
  return can;
}

static tfp_code keep_if_long(struct frame *frame, struct stretch *stretch, tfp_status *status) {
  int32_t kernels = 0;
  for (int32_t i = 0; i < stretch->step_count; i++) {
    const struct invocation *invocation = &stretch->steps[i].invocation;
    kernels += !invocation->only_aliases;
    if (invocation->call.scratch_size > stretch->scratch_size) {
      stretch->scratch_size = invocation->call.scratch_size;
    }
  }
  if (kernels < FEWEST_KERNELS) {
    return TFP_OK;
  }
  stretch->steps[0].stretch = arena_copy(&frame->arena, stretch, sizeof *stretch);
  return stretch->steps[0].stretch == NULL ? status_no_memory(status) : TFP_OK;
}

static tfp_code gather_steps(struct frame *frame, bool *fixed, tfp_status *status) {
  struct stretch open = {frame->steps};
  for (int32_t index = 0; index < frame->step_count; index++) {
    struct frame_step *ready = &frame->steps[index];
    mark_fixed(frame, ready, fixed);
    bool can = can_be_recorded(frame, ready, fixed);
    if (!can || ready->step->place != open.steps[0].step->place) {
      TRY(keep_if_long(frame, &open, status));
      open = (struct stretch){can ? ready : ready + 1};
    }
    open.step_count += can;
  }
  return keep_if_long(frame, &open, status);
}

tfp_code find_stretches(struct frame *frame, tfp_status *status) {
  const struct program *program = frame->program;
  if (program->places.count < 2 || program->dependencies != NULL) {
    return TFP_OK;
  }
  bool *fixed = calloc((size_t)program->slot_count + 1, sizeof *fixed);
  tfp_code code = fixed == NULL ? status_no_memory(status) : gather_steps(frame, fixed, status);
  free(fixed);
  return code;
}

void stretch_free(struct stretch *stretch) {
  for (struct recording *recording = stretch == NULL ? NULL : stretch->recordings;
       recording != NULL; recording = recording->next) {
    capture_destroy(device_of(stretch), recording->capture);
  }
}

struct pass {
  const struct stretch *stretch;
  const struct environment *environment;
  void *scratch;
};

/* Without a recorder, the kernels simply run. */
static tfp_code queue_kernels(void *context, void *recorder, tfp_status *status) {
  const struct pass *pass = context;
  for (int32_t i = 0; i < pass->stretch->step_count; i++) {
    struct invocation *invocation = &pass->stretch->steps[i].invocation;
    if (!invocation->only_aliases) {
      TRY(recorder == NULL
              ? invocation_run(invocation, pass->environment, pass->scratch, status)
              : invocation_record(invocation, pass->environment, pass->scratch, recorder, status));
    }
  }
  return TFP_OK;
}

/* NULL if memory ran out. */
static struct recording *recording_for(struct frame *frame, struct stretch *stretch) {
  struct recording *recording = stretch->recordings;
  while (recording != NULL && recording->workspace != frame->workspace) {
    recording = recording->next;
  }
  if (recording == NULL) {
    recording =
        arena_copy(&frame->arena, &(struct recording){stretch->recordings, frame->workspace},
                   sizeof *recording);
    stretch->recordings = recording != NULL ? recording : stretch->recordings;
  }
  return recording;
}

/* If the device refuses, the kernels can still run one by one, and a fault of theirs shows then. */
static void record(struct stretch *stretch, struct pass *pass, void **capture) {
  tfp_device *device = device_of(stretch);
  const char *first = stretch->steps[0].step->use.name;
  tfp_status status = {0};
  capture_destroy(device, *capture);
  tfp_code code = capture_create(device, queue_kernels, pass, capture, &status);
  stretch->refused = code != TFP_OK;
  if (stretch->refused) {
    log_message(code == TFP_UNIMPLEMENTED ? TFP_LOG_DEBUG : TFP_LOG_WARNING,
                "%s did not record the %d steps from '%s' on, which run one by one: %s",
                device->name, stretch->step_count, first, status_message(&status));
  } else {
    log_message(TFP_LOG_DEBUG, "%s recorded the %d steps from '%s' on", device->name,
                stretch->step_count, first);
  }
  status_clear(&status);
}

tfp_code stretch_run(struct frame *frame, struct stretch *stretch,
                     const struct environment *environment, tfp_status *status) {
  struct workplace *place = &frame->workspace->places[stretch->steps[0].step->place];
  TRY(scratch_reserve(&place->scratch, device_of(stretch), stretch->scratch_size, status));
  struct pass pass = {stretch, environment, place->scratch.data};
  if (!stretch->has_run || stretch->refused) {
    stretch->has_run = true;
    return queue_kernels(&pass, NULL, status);
  }
  struct recording *recording = recording_for(frame, stretch);
  if (recording == NULL) {
    return status_no_memory(status);
  }
  if (recording->capture == NULL || recording->arena_serial != place->arena.serial ||
      recording->scratch_serial != place->scratch.serial) {
    record(stretch, &pass, &recording->capture);
    recording->arena_serial = place->arena.serial;
    recording->scratch_serial = place->scratch.serial;
  }
  return stretch->refused ? queue_kernels(&pass, NULL, status)
                          : capture_launch(device_of(stretch), recording->capture, status);
}
