/* A tape keeps the eager ops that depend on what it watches. One thread at a time. */
#ifndef CORE_AUTODIFF_TAPE_H
#define CORE_AUTODIFF_TAPE_H

#include "autodiff/backward.h"
#include "eager/context.h"

struct tape {
  struct context *context;
  bool is_persistent;
  bool watches_variables;
  bool is_spent;
  tfp_status failure; /* the first in recording, which then gives no gradient */

  struct map cells; /* by a handle's tag, or a variable's serial */
  ARRAY_OF(struct op_record *) records;
  bool is_in_pass;
  /* Roughly the bytes that it holds, and at how many it looks for those that it can drop. */
  uint64_t weight;
  uint64_t sweep_weight;

  /* These are recording.c's. */
  bool is_recording;
  atomic_bool is_abandoned;
  struct tape *next;
};

/* Keeps a step's attributes and gradient alive for each tape that has it. */
struct step_owner {
  void *object;
  void (*retain)(void *object);
  void (*release)(void *object);
};

/* An op that has run. */
struct tape_step {
  const char *op;
  const tfp_attrs *attrs;
  const tfp_gradient *gradient; /* NULL if no plugin has one */
  struct step_owner owner;      /* zero if they are static */
  tfp_handle *const *inputs;
  int32_t input_count;
  /* Handles that no tape knows yet. */
  tfp_handle *const *outputs;
  int32_t output_count;
};

/* Whether a tape needs the elements of the handle at that place among the inputs and then the
 * outputs. */
bool step_keeps(const struct tape_step *step, const tfp_handle *handle, int32_t place);

/* NULL if memory ran out. */
struct tape *tape_create(struct context *context);
/* It must not be recording. */
void tape_destroy(struct tape *tape);

tfp_code tape_watch(struct tape *tape, tfp_handle *handle, tfp_status *status);
/* Whether a gradient could flow through one of the inputs to something that it watches. */
bool tape_wants(struct tape *tape, tfp_handle *const *inputs, int32_t count);
void tape_add(struct tape *tape, const struct tape_step *step);
/* Forgets the values whose handles have gone, and the ops that only led to those. */
void tape_sweep(struct tape *tape);

struct tape_request {
  tfp_handle *const *targets;
  tfp_handle *const *target_gradients; /* the array, or any of them, may be NULL for ones */
  int32_t target_count;
  tfp_handle *const *sources;
  int32_t source_count;
  /* The results, one for each source. Without `indices`, rows are made dense. */
  tfp_handle **gradients;
  tfp_handle **indices;
};

/* FAILED_PRECONDITION if it is spent. */
tfp_code tape_check_unspent(const struct tape *tape, tfp_status *status);
/* INVALID_ARGUMENT or FAILED_PRECONDITION if it cannot start on the request. */
tfp_code tape_check(const struct tape *tape, const struct tape_request *request,
                    tfp_status *status);
/* After that. A tape that is not persistent must have stopped recording, and is spent. */
tfp_code tape_differentiate(struct tape *tape, const struct tape_request *request,
                            tfp_status *status);

#endif
