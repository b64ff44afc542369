/* A graph in runnable form: a list of steps over numbered slots, with every kernel created. It
 * holds for all input shapes and never changes, so concurrent runs share it. What depends on the
 * shapes is in its frames. */
#ifndef CORE_EXEC_PROGRAM_H
#define CORE_EXEC_PROGRAM_H

#include "base/array.h"
#include "exec/frame_cache.h"
#include "exec/precedence.h"
#include "op/kernel.h"

/* An input of a step, or a result. */
struct operand {
  int32_t slot;
  /* Not NULL for a constant, which has no slot. If a kernel released it, it has no elements. */
  struct fact *constant;
};

struct slot {
  /* The type, and as much of the shape as holds in every run. */
  struct tensor shape;
  int32_t place;
  /* Only assignments to variables use it, so a stored tensor need not be read. */
  bool may_stay_stored;
  bool from_invariant_step;
};

enum { HOST_PLACE = 0 };

/* The ops of the steps that move a value between places. */
#define COPY_OP_PREFIX "_Copy"

enum { LOOP_CONDITION, LOOP_BODY, LOOP_REGIONS };

enum step_kind { STEP_KERNEL, STEP_IF, STEP_CASE, STEP_WHILE, STEP_FAILURE };

/* How a step came to be what and where it is, for people. */
struct step_origin {
  tfp_device *device;
  /* NULL unless it fell back. Then the device that it asked for, which may be "". */
  const char *unmet_wish;
  const char **fused; /* the ops that it stands for */
  size_t fused_count;
};

struct step {
  enum step_kind kind;
  struct op_use use;
  bool pure;
  /* Its kernel has TFP_KERNEL_WAITS, or one in its regions has. */
  bool waits;
  /* In a loop's body: it would give the same in each iteration, so only the first runs it. */
  bool invariant;
  int32_t event; /* see precedence.h */
  struct operand *inputs;
  /* The outputs have consecutive slots. */
  int32_t first_output;
  tfp_dtype *output_types;

  struct kernel kernel;
  int32_t place; /* of the kernel's scratch */
  /* As in tfp_node. `carried` has the argument that each of a loop's outputs belongs to. */
  struct program **regions;
  int32_t region_count;
  int32_t *carried;
  tfp_status failure;
  struct step_origin origin;
};

struct program {
  struct arena arena;
  struct step *steps;
  int32_t step_count;
  /* The arguments come first. */
  struct slot *slots;
  int32_t slot_count;
  int32_t arg_count;
  struct operand *results;
  int32_t result_count;
  ARRAY_OF(struct fact *) constants;
  /* The memories that it uses: first the host's, then each device's own. */
  ARRAY_OF(tfp_device *) places;
  struct frame_cache frames;
  bool is_region; /* of a branch or loop, whose program has all of its places too */
  bool has_invariants;
  /* NULL unless a step waits. */
  struct dependencies *dependencies;
};

/* NULL if memory ran out. */
struct program *program_create(void);
/* Accepts NULL, and a program that is only partly built. */
void program_destroy(struct program *program);

/* Runs it once; see frame_run. */
tfp_code program_run(struct program *program, const struct environment *environment,
                     struct tensor *const *args, const bool *donated, struct tensor *const *results,
                     tfp_status *status);

#endif
