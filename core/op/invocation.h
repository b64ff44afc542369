/* A kernel made ready to run: its plan for one set of shapes. One thread at a time. */
#ifndef CORE_OP_INVOCATION_H
#define CORE_OP_INVOCATION_H

#include "base/text.h"
#include "op/kernel.h"
#include "op/scratch.h"

struct invocation {
  struct call call;
  const struct kernel *kernel;
  /* The owner points these at the headers to read and to fill. It may repoint them between runs. */
  const tfp_tensor **inputs;
  const tfp_tensor **outputs;
  /* There is nothing to run, because every output is an alias. */
  bool only_aliases;
  struct arena plan_memory;

  /* For invocation_execute: the shapes and values that the plan was made for, and the shapes that
   * it gives. */
  bool has_plan;
  /* The plan has one new output, of numbers in host memory and of known shape, and no scratch. */
  bool needs_only_an_output;
  struct text planned_for;
  uint64_t planned_values; /* call.consulted_inputs before any run added to it */
  struct tensor *planned_outputs;
  const tfp_tensor **planned_views;
};

/* Its arrays come from `arena`. `output_types` has one entry for each output. Call
 * invocation_free whatever the outcome. */
tfp_code invocation_init(struct invocation *invocation, const struct kernel *kernel,
                         const tfp_dtype *output_types, struct arena *arena, tfp_status *status);
/* Accepts a zeroed invocation. */
void invocation_free(struct invocation *invocation);

/* For inputs and outputs that are facts: infers the outputs and, if nothing that matters is
 * unknown, plans. Then `*planned` is set, and the owner provides the outputs and the scratch as
 * call.output_plans and call.scratch_size say before each invocation_run. */
tfp_code invocation_plan_ahead(struct invocation *invocation, const struct environment *environment,
                               bool *planned, tfp_status *status);
/* After that has planned: what the op's `row_inputs` says. */
uint64_t invocation_row_inputs(struct invocation *invocation);
tfp_code invocation_run(struct invocation *invocation, const struct environment *environment,
                        void *scratch, tfp_status *status);
/* The same for a kernel with TFP_KERNEL_CAPTURABLE, whose work goes to `recorder`. */
tfp_code invocation_record(struct invocation *invocation, const struct environment *environment,
                           void *scratch, void *recorder, tfp_status *status);

/* Whether the plan of the last invocation_execute serves the present inputs too. */
bool invocation_plan_holds(const struct invocation *invocation,
                           const struct environment *environment);

/* For inputs that exist, where kernel_input_home says: plans unless the last plan still fits,
 * allocates the outputs and runs. An output may take over the buffer of an input that
 * call.last_uses marks. Outputs may be stored tensors. After a failure they have no elements. */
tfp_code invocation_execute(struct invocation *invocation, const struct environment *environment,
                            struct scratch *scratch, tfp_status *status);

#endif
