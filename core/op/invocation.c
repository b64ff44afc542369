#include "op/invocation.h"

#include "tensor/stream.h"

#include <string.h>

/* A plan that depends on a larger value than this is made anew each time. */
enum { LARGEST_REMEMBERED_VALUE = 512 };

tfp_code invocation_init(struct invocation *invocation, const struct kernel *kernel,
                         const tfp_dtype *output_types, struct arena *arena, tfp_status *status) {
  *invocation = (struct invocation){.kernel = kernel};
  struct call *call = &invocation->call;
  call_init(call, &kernel->use);
  size_t input_count = (size_t)kernel->use.input_count;
  size_t output_count = (size_t)kernel->use.output_count;
  invocation->inputs = arena_zeroed(arena, input_count + 2 * output_count, sizeof(tfp_tensor *));
  invocation->planned_outputs = arena_zeroed(arena, output_count, sizeof(struct tensor));
  call->output_plans = arena_zeroed(arena, output_count, sizeof *call->output_plans);
  if (invocation->inputs == NULL || invocation->planned_outputs == NULL ||
      call->output_plans == NULL) {
    return status_no_memory(status);
  }
  invocation->outputs = invocation->inputs + input_count;
  invocation->planned_views = invocation->outputs + output_count;
  for (size_t i = 0; i < output_count; i++) {
    call->output_plans[i].home =
        kernel_output_home(&kernel->use, kernel->table, kernel->device, (int32_t)i);
    invocation->planned_outputs[i].view.dtype = output_types[i];
    invocation->planned_views[i] = &invocation->planned_outputs[i].view;
  }
  call->view.inputs = invocation->inputs;
  call->view.outputs = invocation->outputs;
  call->view.state = kernel->state;
  return TFP_OK;
}

void invocation_free(struct invocation *invocation) {
  for (int32_t i = 0; invocation->planned_outputs != NULL && i < invocation->call.view.output_count;
       i++) {
    tensor_clear(&invocation->planned_outputs[i]);
  }
  text_free(&invocation->planned_for);
  arena_free(&invocation->plan_memory);
  call_free(&invocation->call);
}

static tfp_code infer(struct invocation *invocation) {
  struct call *call = &invocation->call;
  call->consulted_inputs = 0;
  call->missed_a_value = false;
  for (int32_t i = 0; i < call->view.output_count; i++) {
    struct tensor *output = call_output(&call->view, i);
    TRY(tensor_describe(output, output->view.dtype, (tfp_shape){TFP_UNKNOWN_SIZE},
                        call->view.status));
  }
  const tfp_op *op = call->use->def->op;
  return op->infer == NULL ? TFP_OK : call_phase(call, op->infer, op->data, NULL);
}

/* An output can share only the memory of an input that lives in the same place. */
static tfp_code keep_sharing_at_home(struct invocation *invocation) {
  const struct kernel *kernel = invocation->kernel;
  for (int32_t output = 0; output < kernel->use.output_count; output++) {
    struct output_plan *plan = &invocation->call.output_plans[output];
    for (int32_t input = 0; input < kernel->use.input_count; input++) {
      if (kernel_input_home(&kernel->use, kernel->table, kernel->device, input) == plan->home) {
        continue;
      }
      if (plan->is_alias && plan->alias_input == input) {
        return FAIL(invocation->call.view.status, TFP_INTERNAL,
                    "the kernel for %s makes output %d an alias of an input in other memory",
                    kernel->table->op, output);
      }
      plan->in_place_inputs &= input < 64 ? ~(UINT64_C(1) << input) : UINT64_MAX;
    }
  }
  return TFP_OK;
}

static tfp_code plan(struct invocation *invocation) {
  struct call *call = &invocation->call;
  const tfp_kernel *table = invocation->kernel->table;
  arena_reset(&invocation->plan_memory);
  for (int32_t i = 0; i < call->view.output_count; i++) {
    call->output_plans[i] = (struct output_plan){.home = call->output_plans[i].home};
  }
  call->scratch_size = 0;
  call->view.plan = NULL;
  if (table->plan != NULL) {
    TRY(call_phase(call, table->plan, table->data, &invocation->plan_memory));
  }
  if (device_home(call->device) != NULL) {
    TRY(keep_sharing_at_home(invocation));
  }
  invocation->only_aliases = call->view.output_count > 0;
  for (int32_t i = 0; i < call->view.output_count; i++) {
    invocation->only_aliases = invocation->only_aliases && call->output_plans[i].is_alias;
  }
  if (table->run == NULL && !invocation->only_aliases && !call->missed_a_value) {
    return FAIL(call->view.status, TFP_INTERNAL, "the kernel for %s has no run", table->op);
  }
  return TFP_OK;
}

static bool shapes_are_known(const tfp_tensor *const *tensors, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    if (tensors[i]->count == TFP_UNKNOWN_SIZE) {
      return false;
    }
  }
  return true;
}

tfp_code invocation_plan_ahead(struct invocation *invocation, const struct environment *environment,
                               bool *planned, tfp_status *status) {
  struct call *call = &invocation->call;
  call_enter_environment(call, invocation->kernel->device, environment, status);
  call->on_facts = true;
  *planned = false;
  tfp_code code = infer(invocation);
  if (code == TFP_OK && !call->missed_a_value &&
      (invocation->kernel->table->flags & TFP_KERNEL_SETS_OUTPUTS) == 0 &&
      shapes_are_known(invocation->inputs, call->view.input_count) &&
      shapes_are_known(invocation->outputs, call->view.output_count)) {
    code = plan(invocation);
    *planned = code == TFP_OK && !call->missed_a_value;
    if (call->missed_a_value) {
      status_clear(status);
      code = TFP_OK;
    }
  }
  call->on_facts = false;
  return code;
}

static inline tfp_code run(struct invocation *invocation, void *scratch) {
  const tfp_kernel *table = invocation->kernel->table;
  struct call *call = &invocation->call;
  call->view.scratch = scratch;
  if (kernel_waits(table)) {
    return call_phase_and_wait(call, table->run, table->data);
  }
  return call_phase(call, table->run, table->data, NULL);
}

static tfp_code ask_for_rows(tfp_call *view) {
  struct call *call = call_of(view);
  call->row_inputs = call->use->def->op->row_inputs(view);
  return TFP_OK;
}

uint64_t invocation_row_inputs(struct invocation *invocation) {
  struct call *call = &invocation->call;
  const tfp_op *op = call->use->def->op;
  tfp_status status = {0};
  call->view.status = &status;
  call->on_facts = true;
  bool has_answer =
      op->row_inputs != NULL && call_phase(call, ask_for_rows, op->data, NULL) == TFP_OK;
  call->on_facts = false;
  call->view.status = NULL;
  status_clear(&status);
  return has_answer ? call->row_inputs : 0;
}

tfp_code invocation_run(struct invocation *invocation, const struct environment *environment,
                        void *scratch, tfp_status *status) {
  call_enter_environment(&invocation->call, invocation->kernel->device, environment, status);
  return run(invocation, scratch);
}

tfp_code invocation_record(struct invocation *invocation, const struct environment *environment,
                           void *scratch, void *recorder, tfp_status *status) {
  call_enter_environment(&invocation->call, invocation->kernel->device, environment, status);
  invocation->call.view.stream = recorder;
  return run(invocation, scratch);
}

static bool was_consulted(const struct invocation *invocation, int32_t input) {
  return (invocation->planned_values & input_bit(input)) != 0;
}

/* Notes what the plan depends on: each input's shape, and the values that it asked for. */
static bool remember_inputs(struct invocation *invocation) {
  struct text *record = &invocation->planned_for;
  record->size = 0;
  invocation->planned_values = invocation->call.consulted_inputs;
  for (int32_t i = 0; i < invocation->call.view.input_count; i++) {
    const tfp_tensor *input = invocation->inputs[i];
    int64_t rank = input->rank;
    text_append(record, &rank, sizeof rank);
    text_append(record, input->dims, (size_t)rank * sizeof *input->dims);
    if (was_consulted(invocation, i)) {
      size_t size = tensor_bytes(tensor_of(input));
      if (!dtype_is_plain(input->dtype) || size > LARGEST_REMEMBERED_VALUE ||
          (size > 0 && input->data == NULL)) {
        return false;
      }
      text_append(record, input->data, size);
    }
  }
  return !record->failed;
}

static bool next_is(const char **record, int64_t expected) {
  int64_t recorded = 0;
  memcpy(&recorded, *record, sizeof recorded);
  *record += sizeof recorded;
  return recorded == expected;
}

static inline bool next_shape_is(const char **record, const tfp_tensor *input) {
  bool same = next_is(record, input->rank);
  for (int32_t axis = 0; same && axis < input->rank; axis++) {
    same = next_is(record, input->dims[axis]);
  }
  return same;
}

static __attribute__((noinline)) bool shapes_and_values_hold(const struct invocation *invocation) {
  const char *record = invocation->planned_for.data;
  for (int32_t i = 0; i < invocation->call.view.input_count; i++) {
    const tfp_tensor *input = invocation->inputs[i];
    if (!next_shape_is(&record, input)) {
      return false;
    }
    if (was_consulted(invocation, i) && input->count > 0) {
      size_t size = tensor_bytes(tensor_of(input));
      if (memcmp(record, input->data, size) != 0) {
        return false;
      }
      record += size;
    }
  }
  return true;
}

bool invocation_plan_holds(const struct invocation *invocation,
                           const struct environment *environment) {
  if (!invocation->has_plan || invocation->call.view.threads != environment->threads) {
    return false;
  }
  if (invocation->planned_values != 0) {
    return shapes_and_values_hold(invocation);
  }
  const char *record = invocation->planned_for.data;
  for (int32_t i = 0; i < invocation->call.view.input_count; i++) {
    if (!next_shape_is(&record, invocation->inputs[i])) {
      return false;
    }
  }
  return true;
}

static bool needs_only_an_output(const struct invocation *invocation) {
  const struct call *call = &invocation->call;
  if (call->view.output_count != 1 || call->scratch_size != 0 ||
      (invocation->kernel->table->flags & (TFP_KERNEL_SETS_OUTPUTS | TFP_KERNEL_WAITS)) != 0) {
    return false;
  }
  const tfp_tensor *output = invocation->planned_views[0];
  return output->count != TFP_UNKNOWN_SIZE && dtype_is_plain(output->dtype) &&
         !call->output_plans[0].is_alias && call->output_plans[0].home == NULL;
}

static tfp_code plan_now(struct invocation *invocation) {
  struct call *call = &invocation->call;
  invocation->has_plan = false;
  call->view.outputs = invocation->planned_views;
  tfp_code code = infer(invocation);
  if (code == TFP_OK && !call->missed_a_value) {
    code = plan(invocation);
  }
  call->view.outputs = invocation->outputs;
  if (call->missed_a_value) {
    return FAIL(call->view.status, TFP_INTERNAL,
                "the kernel for %s released an input that it needs", call->view.op);
  }
  invocation->has_plan = code == TFP_OK && remember_inputs(invocation);
  invocation->needs_only_an_output = invocation->has_plan && needs_only_an_output(invocation);
  return code;
}

/* An input whose buffer the output can have, or NULL. */
static const struct tensor *donor_for(struct call *call, int32_t output) {
  uint64_t offered = call->last_uses == NULL ? 0 : call->output_plans[output].in_place_inputs;
  for (; offered != 0; offered &= offered - 1) {
    int32_t input = __builtin_ctzll(offered);
    const struct tensor *candidate = tensor_of(call->view.inputs[input]);
    if (call->last_uses[input] && tensor_is_exclusive(candidate)) {
      return candidate;
    }
  }
  return NULL;
}

static tfp_code provide_outputs(struct invocation *invocation, tfp_status *status) {
  struct call *call = &invocation->call;
  bool allocates = (invocation->kernel->table->flags & TFP_KERNEL_SETS_OUTPUTS) == 0;
  /* Aliases come first: they make their inputs shared, and so no donors. */
  for (int32_t i = 0; i < call->view.output_count; i++) {
    struct tensor *output = call_output(&call->view, i);
    const struct output_plan *plan = &call->output_plans[i];
    TRY(tensor_describe_like(output, &invocation->planned_outputs[i], status));
    if (plan->is_alias) {
      const struct tensor *input = tensor_of(invocation->inputs[plan->alias_input]);
      TRY(tensor_keep_elements(output, input, plan->alias_offset, status));
    }
  }
  for (int32_t i = 0; allocates && i < call->view.output_count; i++) {
    struct tensor *output = call_output(&call->view, i);
    if (output->buffer != NULL || output->view.count == TFP_UNKNOWN_SIZE) {
      continue;
    }
    const struct tensor *donor = donor_for(call, i);
    if (donor != NULL) {
      tensor_point_at(output, donor, 0);
    } else {
      TRY(tensor_allocate_at(output, call->output_plans[i].home, status));
    }
  }
  return TFP_OK;
}

static tfp_code check_outputs(const struct invocation *invocation, tfp_status *status) {
  for (int32_t i = 0; i < invocation->call.view.output_count; i++) {
    if (tensor_of(invocation->outputs[i])->buffer == NULL) {
      return FAIL(status, TFP_INTERNAL, "the kernel for %s left output %d unset",
                  invocation->call.view.op, i);
    }
  }
  return TFP_OK;
}

static tfp_code execute(struct invocation *invocation, struct scratch *scratch,
                        tfp_status *status) {
  tfp_code code = provide_outputs(invocation, status);
  if (code == TFP_OK) {
    code =
        scratch_reserve(scratch, invocation->kernel->device, invocation->call.scratch_size, status);
  }
  if (code != TFP_OK) {
    status_name_op(status, invocation->call.use);
    return code;
  }
  if (invocation->only_aliases) {
    return TFP_OK;
  }
  TRY(run(invocation, scratch->data));
  return check_outputs(invocation, status);
}

tfp_code invocation_execute(struct invocation *invocation, const struct environment *environment,
                            struct scratch *scratch, tfp_status *status) {
  struct call *call = &invocation->call;
  bool plan_holds = invocation_plan_holds(invocation, environment);
  call_enter_environment(call, invocation->kernel->device, environment, status);
  if (!plan_holds) {
    TRY(plan_now(invocation));
  }
  tfp_code code = execute(invocation, scratch, status);
  for (int32_t i = 0; code != TFP_OK && i < call->view.output_count; i++) {
    tensor_drop_elements(call_output(&call->view, i));
  }
  return code;
}
