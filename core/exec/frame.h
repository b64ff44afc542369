/* A program planned for one set of argument shapes, with the headers of all its values. It serves
 * one run at a time. */
#ifndef CORE_EXEC_FRAME_H
#define CORE_EXEC_FRAME_H

#include "exec/program.h"

enum storage {
  STORAGE_COUNTED, /* a buffer of its own in each run: it outlives the run or has no planned size */
  STORAGE_ARENA,
  STORAGE_ALIAS,   /* part of an input of its step */
  STORAGE_CONSTANT /* it follows from the shapes alone */
};

struct frame_value {
  struct fact fact;
  enum storage storage;
  int32_t place;
  bool needed;     /* a step or a result has a use for its elements */
  uint64_t offset; /* in the arena */
  /* Of an output that is not planned: the shape that later steps were planned for, or NULL. */
  struct tensor *promised;
};

struct frame_step {
  const struct step *step;
  /* A kernel is planned with the frame if it can be, and otherwise when its inputs exist. */
  bool planned;
  struct tensor **inputs;
  struct tensor **outputs;
  struct frame_value *values; /* the outputs' */
  /* For each input: nothing reads it afterwards, so the step may use it up. */
  bool *last_uses;
  /* The values that may hold a buffer and that no later step needs. */
  struct tensor **dying;
  int32_t dying_count;
  uint64_t scratch_offset;
  struct invocation invocation;
  /* Of a loop: its regions' arguments, and which of them it carries. */
  struct tensor **loop_args;
  bool *loop_carries;
  struct stretch *stretch; /* the one that starts here, or NULL; see stretches.h */
};

struct frame {
  struct program *program;
  int32_t threads;
  struct arena arena;
  struct frame_value *values; /* by slot */
  /* The program's steps, but for those whose outputs are constants of this frame. */
  struct frame_step *steps;
  int32_t step_count;
  /* Those before the first that waits; see overlap.h for the rest. */
  int32_t ordered_steps;
  uint64_t *arena_sizes; /* by place */
  struct workspace *workspace;
  struct slice *slice;      /* or NULL; see slices.h */
  uint32_t runs_since_wait; /* for its devices */
  /* An earlier iteration of the loop has left the outputs of the invariant steps. */
  bool holds_invariants;
  struct frame *next;
};

tfp_code frame_create(struct program *program, const struct environment *environment,
                      struct tensor *const *args, struct frame **created, tfp_status *status);
/* Accepts NULL. */
void frame_destroy(struct frame *frame);

bool frame_fits(const struct frame *frame, const struct environment *environment,
                struct tensor *const *args);

/* The arguments have the program's types and the frame's shapes. Those that `donated` marks (it
 * may be NULL) lose their elements to the run, and the others are only read. The results may share
 * elements with the arguments and with constants, and their headers may be donated arguments.
 * After a failure, the caller clears them. */
tfp_code frame_run(struct frame *frame, const struct environment *environment,
                   struct tensor *const *args, const bool *donated, struct tensor *const *results,
                   tfp_status *status);

/* Ends what the iterations of a loop share. */
void frame_drop_invariants(struct frame *frame);

/* One step of that. `scratch` is for a kernel that is not planned. */
tfp_code frame_run_step(const struct frame *frame, struct frame_step *ready,
                        const struct environment *environment, struct scratch *scratch,
                        tfp_status *status);
/* The same without the environment's timer. */
tfp_code frame_run_step_untimed(const struct frame *frame, struct frame_step *ready,
                                const struct environment *environment, struct scratch *scratch,
                                tfp_status *status);

static inline struct scratch *frame_scratch(const struct frame *frame,
                                            const struct frame_step *ready) {
  return &frame->workspace->places[ready->step->place].scratch;
}

static inline struct fact *frame_operand(const struct frame *frame, struct operand operand) {
  return operand.constant != NULL ? operand.constant : &frame->values[operand.slot].fact;
}

#endif
