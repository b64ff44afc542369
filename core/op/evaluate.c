#include "op/evaluate.h"

#include "op/invocation.h"

/* Shape arithmetic stays far below this many elements. */
enum { SMALL_COUNT = 256 };

tfp_code facts_infer(const struct op_use *use, struct fact *const *inputs,
                     struct fact *const *outputs, tfp_status *status) {
  const tfp_op *op = use->def->op;
  if (op == NULL || op->infer == NULL) {
    return TFP_OK;
  }
  struct call call;
  call_init(&call, use);
  call.view.status = status;
  tfp_code code = call_bind_facts(&call, inputs, outputs);
  if (code == TFP_OK) {
    code = call_phase(&call, op->infer, op->data, NULL);
  }
  call_free(&call);
  return code;
}

struct evaluation {
  struct arena arena;
  struct kernel kernel;
  struct invocation invocation;
  struct scratch scratch;
  struct tensor *results;
};

static tfp_code create_kernel(struct evaluation *evaluation, const struct op_use *use,
                              struct fact *const *inputs, struct fact *const *outputs,
                              const struct environment *environment, tfp_status *status) {
  tfp_device *host = NULL;
  TRY(device_host(&host, status));
  const tfp_kernel *table = NULL;
  TRY(kernel_find(use, HOST_DEVICE_TYPE, &table, status));
  if (table == NULL) {
    return kernel_explain_absence(use, HOST_DEVICE_TYPE, status);
  }
  return kernel_create(&evaluation->kernel, use, table, host, inputs, outputs, environment, status);
}

static tfp_code compute(struct evaluation *evaluation, struct fact *const *inputs,
                        struct fact *const *outputs, const struct environment *environment,
                        tfp_status *status) {
  const struct op_use *use = &evaluation->kernel.use;
  size_t count = (size_t)use->output_count;
  tfp_dtype *types = arena_zeroed(&evaluation->arena, count, sizeof *types);
  evaluation->results = arena_zeroed(&evaluation->arena, count, sizeof *evaluation->results);
  if (types == NULL || evaluation->results == NULL) {
    return status_no_memory(status);
  }
  for (size_t i = 0; i < count; i++) {
    types[i] = outputs[i]->tensor.view.dtype;
  }
  struct invocation *invocation = &evaluation->invocation;
  TRY(invocation_init(invocation, &evaluation->kernel, types, &evaluation->arena, status));
  for (int32_t i = 0; i < use->input_count; i++) {
    invocation->inputs[i] = &inputs[i]->tensor.view;
  }
  for (size_t i = 0; i < count; i++) {
    invocation->outputs[i] = &evaluation->results[i].view;
  }
  return invocation_execute(invocation, environment, &evaluation->scratch, status);
}

tfp_code facts_evaluate(const struct op_use *use, struct fact *const *inputs,
                        struct fact *const *outputs, const struct environment *environment,
                        tfp_status *status) {
  struct evaluation evaluation = {0};
  tfp_code code = create_kernel(&evaluation, use, inputs, outputs, environment, status);
  if (code == TFP_OK) {
    code = compute(&evaluation, inputs, outputs, environment, status);
  }
  for (int32_t i = 0; evaluation.results != NULL && i < use->output_count; i++) {
    if (code == TFP_OK) {
      tensor_move(&outputs[i]->tensor, &evaluation.results[i]);
      outputs[i]->has_value = true;
    }
    tensor_clear(&evaluation.results[i]);
  }
  scratch_free(&evaluation.scratch);
  invocation_free(&evaluation.invocation);
  kernel_destroy(&evaluation.kernel);
  arena_free(&evaluation.arena);
  return code;
}

static bool is_small(const struct fact *fact) {
  return fact->tensor.view.count >= 0 && fact->tensor.view.count <= SMALL_COUNT;
}

static bool is_worth_folding(const struct op_use *use, struct fact *const *inputs,
                             struct fact *const *outputs) {
  /* An op without inputs either has its value already or is a placeholder. */
  if (use->def->op == NULL || (use->def->flags & TFP_OP_STATEFUL) != 0 || use->input_count == 0) {
    return false;
  }
  for (int32_t i = 0; i < use->input_count; i++) {
    if (!inputs[i]->has_value || !is_small(inputs[i])) {
      return false;
    }
  }
  bool any_unknown = false;
  for (int32_t i = 0; i < use->output_count; i++) {
    tfp_dtype dtype = outputs[i]->tensor.view.dtype;
    if (!is_small(outputs[i]) || (dtype != TFP_INT32 && dtype != TFP_INT64)) {
      return false;
    }
    any_unknown = any_unknown || !outputs[i]->has_value;
  }
  return any_unknown;
}

void facts_fold_small(const struct op_use *use, struct fact *const *inputs,
                      struct fact *const *outputs) {
  if (is_worth_folding(use, inputs, outputs)) {
    tfp_status ignored = {0};
    facts_evaluate(use, inputs, outputs, &(struct environment){.threads = 1}, &ignored);
    status_clear(&ignored);
  }
}
