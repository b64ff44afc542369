/* Additions with their own rules for shapes: of a bias, of a list, and to a variable. */
#include "cpu/array/list.h"
#include "elementwise.h"
#include "families.h"
#include "sdk/arguments.h"

#include <inttypes.h>

static tfp_code infer_bias_add(tfp_call *call) {
  TRY(expect_rank(call, 0, "value", 2, TFP_MAX_RANK));
  TRY(expect_rank(call, 1, "bias", 1, 1));
  int64_t dims[TFP_MAX_RANK];
  int32_t rank = TFP_UNKNOWN_SIZE;
  merge_shape(&rank, dims, call->inputs[0]);
  if (rank != TFP_UNKNOWN_SIZE && !merge_dim(&dims[bias_axis(call)], dim_of(call->inputs[1], 0))) {
    return INVALID(call, "a bias of shape %s does not fit the channels of shape %s",
                   shape_text(call->inputs[1]).text, shape_text(call->inputs[0]).text);
  }
  return host->call->set_shape(call, 0, rank, dims);
}

static tfp_code plan_bias_add(tfp_call *call) {
  return plan_along_axis(call, 1, bias_axis(call));
}

/* Plans the kernel's function on two operands like the last input. */
static tfp_code plan_pair(tfp_call *call) {
  const tfp_tensor *last = call->inputs[call->input_count - 1];
  struct program program;
  program_of(&program, call->data, last->dtype, 0);
  struct schedule *schedule = NULL;
  TRY(schedule_plan(call, &program, (tfp_shape[]){shape_of(last), shape_of(last)}, &schedule));
  host->call->reserve_scratch(call, (uint64_t)schedule_scratch_size(schedule));
  call->plan = schedule;
  return TFP_OK;
}

static tfp_code plan_add_n(tfp_call *call) {
  if (call->input_count == 1) {
    return host->call->alias_output(call, 0, 0, 0);
  }
  if (call->inputs[0]->dtype == TFP_VARIANT) {
    return TFP_OK;
  }
  /* With more inputs, the first may be a later one too. */
  return call->input_count == 2 ? plan_elementwise(call) : plan_pair(call);
}

static tfp_code run_add_n(tfp_call *call) {
  if (call->inputs[0]->dtype == TFP_VARIANT) {
    return lists_add(call);
  }
  void *sum = call->outputs[0]->data;
  for (int32_t i = 1; i < call->input_count; i++) {
    const void *terms[] = {i == 1 ? call->inputs[0]->data : sum, call->inputs[i]->data};
    TRY(schedule_run(call, call->plan, terms, sum, call->scratch));
  }
  return TFP_OK;
}

static tfp_code update_variable(void *context, const tfp_tensor *variable, tfp_status *status) {
  tfp_call *call = context;
  const tfp_tensor *change = call->inputs[1];
  int64_t dims[TFP_MAX_RANK];
  int32_t rank = TFP_UNKNOWN_SIZE;
  if (variable->dtype != change->dtype || !merge_shape(&rank, dims, variable) ||
      !merge_shape(&rank, dims, change)) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "a variable of %s %s cannot be updated with %s %s; type and shape must be the same",
                host->tensor->dtype_name(variable->dtype), shape_text(variable).text,
                host->tensor->dtype_name(change->dtype), shape_text(change).text);
  }
  const void *operands[] = {variable->data, change->data};
  return schedule_run(call, call->plan, operands, variable->data, call->scratch);
}

static tfp_code run_update(tfp_call *call) {
  return host->variable->edit(call->inputs[0], update_variable, call, call->status);
}

#define UPDATE(name, function)                                                                     \
  CPU_OP(name, "resource: resource; value: dtype", NULL, "dtype: type"),                           \
      .op.flags = TFP_OP_STATEFUL, .kernel.type_attr = "dtype",                                    \
      ELEMENTWISE_WITH(NULL, plan_pair, run_update, NUMBER_TYPES, function)

static tfp_code infer_reference_update(tfp_call *call) {
  return call->output_count == 0 ? TFP_OK : infer_like_input(call);
}

#define UPDATE_REFERENCE(name, function)                                                           \
  CPU_OP(name, "ref: Ref(T); value: T", "output_ref: Ref(T)",                                      \
         "T: numbertype; use_locking: bool = false"),                                              \
      .op.flags = TFP_OP_STATEFUL | TFP_OP_TAKES_VARIABLES,                                        \
      ELEMENTWISE_WITH(infer_reference_update, plan_pair, run_update, NUMBER_TYPES, function)

static tfp_code count_up(void *context, const tfp_tensor *counter, tfp_status *status) {
  const tfp_call *call = context;
  const tfp_tensor *output = call->outputs[0];
  if (counter->rank != 0 || counter->dtype != output->dtype) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the counter must be a scalar of %s, not %s %s",
                host->tensor->dtype_name(output->dtype), host->tensor->dtype_name(counter->dtype),
                shape_text(counter).text);
  }
  int64_t count = index_at(counter, 0);
  int64_t limit =
      min_i64(attr_int(call->attrs, "limit"), counter->dtype == TFP_INT32 ? INT32_MAX : INT64_MAX);
  if (count >= limit) {
    return FAIL(status, TFP_OUT_OF_RANGE, "the counter has reached its limit of %" PRId64, limit);
  }
  index_set(output, 0, count);
  index_set(counter, 0, count + 1);
  return TFP_OK;
}

static tfp_code run_count_up(tfp_call *call) {
  return host->variable->edit(call->inputs[0], count_up, call, call->status);
}

#define COUNT_UP(name, input, more_flags)                                                          \
  CPU_OP(name, input, "output: T", "limit: int; T: {int32, int64}"),                               \
      .op.flags = TFP_OP_STATEFUL | (more_flags), .op.infer = infer_scalars,                       \
      .kernel.run = run_count_up

static const struct cpu_op ops[] = {
    {CPU_OP("AddN", "inputs: N * T", "sum: T", "N: int >= 1; T: {numbertype, variant}"),
     .op.flags = TFP_OP_COMMUTATIVE,
     POINTWISE_WITH(infer_one_shape, plan_add_n, run_add_n, NUMBER_TYPES | TYPE(VARIANT),
                    &add_function)},
    {UPDATE("AssignAddVariableOp", &add_function)},
    {UPDATE("AssignSubVariableOp", &subtract_function)},
    {UPDATE_REFERENCE("AssignAdd", &add_function)},
    {UPDATE_REFERENCE("AssignSub", &subtract_function)},
    {COUNT_UP("CountUpTo", "ref: Ref(T)", TFP_OP_TAKES_VARIABLES)},
    {COUNT_UP("ResourceCountUpTo", "resource: resource", 0)},
    {CPU_OP("BiasAdd", "value: T; bias: T", "output: T",
            "T: numbertype; data_format: {'NHWC', 'NCHW'} = 'NHWC'"),
     POINTWISE_WITH(infer_bias_add, plan_bias_add, run_elementwise, NUMBER_TYPES, &add_function)},
    {CPU_OP("BiasAddV1", "value: T; bias: T", "output: T", "T: numbertype"),
     POINTWISE_WITH(infer_bias_add, plan_bias_add, run_elementwise, NUMBER_TYPES, &add_function)},
};

const struct cpu_family addition_family = {CPU_OPS(ops)};
