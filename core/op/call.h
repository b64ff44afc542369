/* The host's side of a tfp_call, and the services that act on it. */
#ifndef CORE_OP_CALL_H
#define CORE_OP_CALL_H

#include "op/fact.h"
#include "op/paths.h"
#include "tensor/device.h"
#include "tensor/resources.h"

/* What kernels run in. It belongs to a session or an eager context. */
struct environment {
  tfp_pool *pool;
  int32_t threads; /* the pool's */
  struct resources *resources;
  tfp_cancellation *cancellation;
  /* Only in a plan whose kernels wait: while it is compiled, and while it runs. */
  struct resources *plan_resources;
  struct resources *run_resources;
  /* If not NULL, kernels on `stand_in` do the work of the other device, and go by its name. */
  const tfp_device *stand_in;
  const tfp_device *stood_in_for;
  struct step_timer *timer; /* only in a run that is profiled */
  struct budget *budget;    /* or NULL */
  /* What the ops of a loaded model may reach. Either may be NULL. */
  const struct model_folders *folders;
  const struct grant *grants;
  /* For kernels that ask about their surroundings. Each may be zero. */
  struct library *library; /* only while they are created */
  tfp_bytes config;        /* the client's ConfigProto */
  int64_t step_id;         /* numbers the runs of sessions */
};

static inline const tfp_device *environment_identity(const struct environment *environment,
                                                     const tfp_device *device) {
  return environment->stand_in == device ? environment->stood_in_for : device;
}

/* What `plan` said of one output. */
struct output_plan {
  bool is_alias;
  int32_t alias_input;
  size_t alias_offset;      /* in bytes */
  uint64_t in_place_inputs; /* a bit for each of the first 64 */
  tfp_device *home;         /* NULL for host memory; the kernel's table decides it, and no plan */
};

/* Every tfp_call is the head of one of these. */
struct call {
  tfp_call view;
  const struct op_use *use;
  const struct environment *environment;
  tfp_device *device;
  /* Whether the inputs and outputs are the heads of facts. Otherwise the inputs exist. */
  bool on_facts;
  /* Where `allocate` draws from in this phase. `temporary` is emptied when a phase ends. */
  struct arena *memory;
  struct arena temporary;

  /* What the phases asked for: a bit for each input, the last one standing for all the rest. */
  uint64_t consulted_inputs;
  bool missed_a_value;
  /* Why a constant or a widened copy could not be had. It outranks the phase's own outcome. */
  tfp_status value_failure;

  /* Each is set in the phase that has a use for it. */
  bool *released_inputs;
  struct output_plan *output_plans;
  uint64_t scratch_size;
  uint64_t row_inputs;
  const bool *last_uses; /* may stay NULL */
  struct completion *completion;
};

extern const tfp_call_services call_services;

/* In a mask of inputs, the last bit stands for all further ones. */
enum { LAST_INPUT_BIT = 63 };

static inline uint64_t input_bit(int32_t input) {
  return UINT64_C(1) << (input < LAST_INPUT_BIT ? input : LAST_INPUT_BIT);
}

static inline struct call *call_of(tfp_call *view) {
  return (struct call *)view;
}

static inline struct tensor *call_output(const tfp_call *call, int32_t output) {
  return (struct tensor *)call->outputs[output];
}

/* NULL unless the call is on facts. */
struct fact *call_input_fact(tfp_call *call, int32_t input);
struct fact *call_output_fact(tfp_call *call, int32_t output);

/* The caller then sets `inputs`, `outputs` and `status`. */
void call_init(struct call *call, const struct op_use *use);
void call_free(struct call *call);
/* Sets `inputs` and `outputs` for one phase on facts. */
tfp_code call_bind_facts(struct call *call, struct fact *const *inputs,
                         struct fact *const *outputs);

/* What every phase of a kernel needs. */
static inline void call_enter_environment(struct call *call, tfp_device *device,
                                          const struct environment *environment,
                                          tfp_status *status) {
  call->device = device;
  call->environment = environment;
  call->view.device = device->handle;
  call->view.stream = device->stream;
  call->view.pool = environment->pool;
  call->view.threads = environment->threads;
  call->view.cancellation = environment->cancellation;
  call->view.status = status;
}

/* Runs one phase, with `memory` (NULL for temporary) behind `allocate`, and names the node in a
 * failure. */
tfp_code call_phase(struct call *call, tfp_phase phase, const void *data, struct arena *memory);
/* The same for the `run` of a kernel with TFP_KERNEL_WAITS. */
tfp_code call_phase_and_wait(struct call *call, tfp_phase phase, const void *data);
void call_complete(tfp_call *call, tfp_code code);

/* Puts the op's and the node's name before a failure's message. */
void status_name_op(tfp_status *status, const struct op_use *use);

#endif
