#include "exec/control.h"

#include "tensor/truth.h"

static tfp_code truth_of(const tfp_tensor *tensor, const struct step *step, bool *truth,
                         tfp_status *status) {
  if (tensor_truth(tensor, truth, status) != TFP_OK) {
    status_name_op(status, &step->use);
    return TFP_INVALID_ARGUMENT;
  }
  return TFP_OK;
}

static tfp_code choose_region(const struct step *step, const tfp_tensor *selector, int32_t *region,
                              tfp_status *status) {
  if (step->kind == STEP_IF) {
    bool truth = false;
    TRY(truth_of(selector, step, &truth, status));
    *region = truth ? 0 : 1;
    return TFP_OK;
  }
  if (selector->rank != 0) {
    status_format(status, TFP_INVALID_ARGUMENT, "branch_index must be a scalar, but has shape %s",
                  shape_text(shape_of(selector)).text);
    status_name_op(status, &step->use);
    return TFP_INVALID_ARGUMENT;
  }
  int32_t index = *(const int32_t *)selector->data;
  *region = index < 0 || index >= step->region_count ? step->region_count - 1 : index;
  return TFP_OK;
}

tfp_code run_branch(const struct frame_step *ready, const struct environment *environment,
                    tfp_status *status) {
  int32_t region = 0;
  TRY(choose_region(ready->step, &ready->inputs[0]->view, &region, status));
  return program_run(ready->step->regions[region], environment, ready->inputs + 1,
                     ready->last_uses + 1, ready->outputs, status);
}

/* The step's outputs hold what the loop carries. They are donated to each iteration, so a list
 * that the body appends to is never copied. */
tfp_code prepare_loop(struct frame_step *ready, struct arena *arena, tfp_status *status) {
  const struct step *step = ready->step;
  size_t count = (size_t)step->use.input_count;
  ready->loop_args = arena_copy(arena, ready->inputs, count * sizeof *ready->inputs);
  ready->loop_carries = arena_zeroed(arena, count, sizeof *ready->loop_carries);
  if (ready->loop_args == NULL || ready->loop_carries == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < step->use.output_count; i++) {
    ready->loop_args[step->carried[i]] = ready->outputs[i];
    ready->loop_carries[step->carried[i]] = true;
  }
  return TFP_OK;
}

static tfp_code enter_loop(const struct frame_step *ready, tfp_status *status) {
  for (int32_t i = 0; i < ready->step->use.output_count; i++) {
    int32_t input = ready->step->carried[i];
    TRY(tensor_keep(ready->outputs[i], ready->inputs[input], status));
    if (ready->last_uses[input]) {
      tensor_drop_elements(ready->inputs[input]);
    }
  }
  return TFP_OK;
}

/* A region keeps its frame from one iteration to the next, unless the shapes change. */
static tfp_code fit_frame(const struct frame_step *ready, int32_t region,
                          const struct environment *environment, struct frame **frames,
                          tfp_status *status) {
  if (frames[region] != NULL && frame_fits(frames[region], environment, ready->loop_args)) {
    return TFP_OK;
  }
  frame_release(frames[region]);
  frames[region] = NULL;
  return frame_acquire(ready->step->regions[region], environment, ready->loop_args, &frames[region],
                       status);
}

static tfp_code iterate(const struct frame_step *ready, const struct environment *environment,
                        struct frame **frames, struct tensor *condition, tfp_status *status) {
  for (;;) {
    TRY(fit_frame(ready, LOOP_CONDITION, environment, frames, status));
    TRY(frame_run(frames[LOOP_CONDITION], environment, ready->loop_args, NULL, &condition, status));
    bool goes_on = false;
    TRY(truth_of(&condition->view, ready->step, &goes_on, status));
    tensor_drop_elements(condition);
    if (!goes_on) {
      return TFP_OK;
    }
    TRY(fit_frame(ready, LOOP_BODY, environment, frames, status));
    TRY(frame_run(frames[LOOP_BODY], environment, ready->loop_args, ready->loop_carries,
                  ready->outputs, status));
  }
}

tfp_code run_loop(const struct frame_step *ready, const struct environment *environment,
                  tfp_status *status) {
  TRY(enter_loop(ready, status));
  struct frame *frames[LOOP_REGIONS] = {0};
  struct tensor condition = {0};
  tfp_code code = iterate(ready, environment, frames, &condition, status);
  tensor_clear(&condition);
  frame_release(frames[LOOP_CONDITION]);
  frame_release(frames[LOOP_BODY]);
  return code;
}
