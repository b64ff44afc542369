/* The tapes that are recording on the calling thread, and how ops reach them. */
#ifndef CORE_AUTODIFF_RECORDING_H
#define CORE_AUTODIFF_RECORDING_H

#include "eager/dispatch.h"

struct tape;
struct tape_step;

extern _Thread_local struct tape *own_tapes;
/* How many are recording in the process, which costs an op less to ask than a thread's variable. */
extern atomic_int recording_count;

/* FAILED_PRECONDITION if the tape is recording on another thread. Ask before the next two. */
tfp_code recording_check_thread(const struct tape *tape, tfp_status *status);
void recording_start(struct tape *tape);
void recording_stop(struct tape *tape);
/* From any thread. A tape that another is recording on goes at that thread's next op. */
void recording_destroy(struct tape *tape);

/* Bracket a call into a device or a kernel, whose own ops are no business of the tapes. */
struct tape *recording_hide(void);
void recording_restore(struct tape *hidden);

bool recording_wants(tfp_handle *const *inputs, int32_t count);
/* Gives a step to each tape that wants it. Any of `outputs` that has another owner is first
 * replaced with a new handle of the same value. */
void recording_add(struct tape_step *step, tfp_handle **outputs);

tfp_code recording_execute_taped(struct op *op, tfp_handle **outputs, int32_t *output_count,
                                 tfp_status *status);

/* op_execute, and the tapes see the op. */
static inline tfp_code recording_execute(struct op *op, tfp_handle **outputs, int32_t *output_count,
                                         tfp_status *status) {
  bool is_seen =
      atomic_load_explicit(&recording_count, memory_order_relaxed) > 0 && own_tapes != NULL;
  return !is_seen ? op_execute(op, outputs, output_count, status)
                  : recording_execute_taped(op, outputs, output_count, status);
}

/* Replaces a handle with a new one of the same value, which no tape knows. */
tfp_code recording_renew(tfp_handle **handle, tfp_status *status);

#endif
