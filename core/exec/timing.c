#include "exec/timing.h"

#include "base/clock.h"
#include "tensor/stream.h"

/* What this thread has spent on the steps inside the one that it is at. */
static _Thread_local int64_t nested_ns;

static tfp_code run_to_its_end(const struct frame *frame, struct frame_step *ready,
                               const struct environment *environment, struct scratch *scratch,
                               tfp_status *status) {
  tfp_device *device = frame->program->places.items[ready->step->place];
  uint64_t mark = device_mark(device);
  TRY(frame_run_step_untimed(frame, ready, environment, scratch, status));
  return ready->step->place == HOST_PLACE ? TFP_OK : device_finish(device, mark, status);
}

tfp_code run_step_timed(const struct frame *frame, struct frame_step *ready,
                        const struct environment *environment, struct scratch *scratch,
                        tfp_status *status) {
  int64_t before = nested_ns;
  nested_ns = 0;
  struct step_time time = {clock_ns(CLOCK_MONOTONIC)};
  tfp_code code = run_to_its_end(frame, ready, environment, scratch, status);
  time.duration_ns = clock_ns(CLOCK_MONOTONIC) - time.start_ns;
  time.own_ns = time.duration_ns - nested_ns;
  if (code == TFP_OK) {
    code = environment->timer->record(environment->timer, ready, &time, status);
  }
  /* The recording is not charged to the enclosing step either. */
  nested_ns = before + clock_ns(CLOCK_MONOTONIC) - time.start_ns;
  return code;
}
