/* Ops that supply a value or pass one on. */
#include "base/array.h"
#include "exec/builtin.h"
#include "tensor/arrays.h"
#include "tensor/stream.h"

#include <string.h>

static const struct tensor *value_of(const tfp_call *call) {
  return tensor_of(attrs_find(call->attrs, "value")->tensors[0]);
}

static tfp_code infer_constant(tfp_call *call) {
  const struct tensor *value = value_of(call);
  if (value->view.dtype != call->outputs[0]->dtype) {
    return FAIL(call->status, TFP_INVALID_ARGUMENT, "the value is %s, but dtype says %s",
                dtype_name(value->view.dtype), dtype_name(call->outputs[0]->dtype));
  }
  struct fact *fact = call_output_fact(call, 0);
  if (fact != NULL) {
    return fact_set_value(fact, value, call->status);
  }
  return tensor_describe_like(call_output(call, 0), value, call->status);
}

static tfp_code run_constant(tfp_call *call) {
  return call_services.set_output(call, 0, &value_of(call)->view);
}

static tfp_code infer_declared_shape(tfp_call *call) {
  tfp_shape shape = attrs_find(call->attrs, "shape")->shapes[0];
  return call_services.set_shape(call, 0, shape.rank, shape.dims);
}

static tfp_code run_unfed_placeholder(tfp_call *call) {
  return FAIL(call->status, TFP_INVALID_ARGUMENT,
              "you must feed a value for this placeholder, of type %s and shape %s",
              dtype_name(call->outputs[0]->dtype), shape_text(shape_of(call->outputs[0])).text);
}

/* A result of the branch that was not taken, which nothing reads. Unknown sizes become 0. */
static tfp_code infer_stand_in(tfp_call *call) {
  tfp_shape shape = attrs_find(call->attrs, "shape")->shapes[0];
  int64_t dims[TFP_MAX_RANK] = {0};
  for (int32_t i = 0; i < shape.rank; i++) {
    dims[i] = shape.dims[i] < 0 ? 0 : shape.dims[i];
  }
  return call_services.set_shape(call, 0, shape.rank < 0 ? 0 : shape.rank, dims);
}

static tfp_code run_stand_in(tfp_call *call) {
  const struct tensor *output = call_output(call, 0);
  if (dtype_is_plain(output->view.dtype) && output->view.count > 0) {
    memset(output->view.data, 0, tensor_bytes(output));
  }
  return TFP_OK;
}

static tfp_code infer_identity(tfp_call *call) {
  for (int32_t i = 0; i < call->output_count; i++) {
    struct fact *fact = call_output_fact(call, i);
    if (fact != NULL) {
      TRY(fact_copy(fact, call_input_fact(call, i), call->status));
    } else {
      TRY(tensor_describe_like(call_output(call, i), tensor_of(call->inputs[i]), call->status));
    }
  }
  return TFP_OK;
}

/* In a graph it may be fed, so only its declared shape holds. */
static tfp_code infer_default(tfp_call *call) {
  tfp_shape declared = attrs_find(call->attrs, "shape")->shapes[0];
  if (!shape_compatible(declared, shape_of(call->inputs[0]))) {
    return FAIL(call->status, TFP_INVALID_ARGUMENT, "the default has shape %s, not %s",
                shape_text(shape_of(call->inputs[0])).text, shape_text(declared).text);
  }
  return call_of(call)->on_facts ? infer_declared_shape(call) : infer_identity(call);
}

static tfp_code plan_identity(tfp_call *call) {
  for (int32_t i = 0; i < call->output_count; i++) {
    TRY(call_services.alias_output(call, i, i, 0));
  }
  return TFP_OK;
}

static tfp_code infer_copy(tfp_call *call) {
  return tensor_describe_like(call_output(call, 0), tensor_of(call->inputs[0]), call->status);
}

static tfp_code run_copy(tfp_call *call) {
  const struct tensor *from = tensor_of(call->inputs[0]);
  if (from->view.count == 0) {
    return TFP_OK;
  }
  if (from->view.device == call->outputs[0]->device) {
    return FAIL(call->status, TFP_INVALID_ARGUMENT, "only the compiler may add this op");
  }
  return device_copy(call_output(call, 0), from, 0, call->status);
}

static tfp_code run_array_copy(tfp_call *call) {
  const struct tensor *from = tensor_of(call->inputs[0]);
  tfp_device *home = call_of(call)->output_plans[0].home;
  if (home == NULL && device_has_arrays(from->view.device)) {
    return array_to_host(call_output(call, 0), from, call_services.input_is_exclusive(call, 0) != 0,
                         call->status);
  }
  if (from->view.device == NULL && device_has_arrays(home)) {
    return array_over(call_output(call, 0), from, home, call->status);
  }
  return FAIL(call->status, TFP_INVALID_ARGUMENT, "only the compiler may add this op");
}

static tfp_code run_nothing(tfp_call *call) {
  (void)call;
  return TFP_OK;
}

#define PASSES_ON .op.infer = infer_identity, .kernel.plan = plan_identity

static const struct builtin rows[] = {
    {BUILTIN_OP("Const", ROLE_CONSTANT, NULL, "output: dtype", "value: tensor; dtype: type"),
     .op.infer = infer_constant, .kernel.flags = TFP_KERNEL_SETS_OUTPUTS,
     .kernel.run = run_constant},
    {BUILTIN_OP("HostConst", ROLE_CONSTANT, NULL, "output: dtype", "value: tensor; dtype: type"),
     .op.infer = infer_constant, .kernel.flags = TFP_KERNEL_SETS_OUTPUTS,
     .kernel.run = run_constant},
    {BUILTIN_OP("FakeParam", ROLE_KERNEL, NULL, "output: dtype", "dtype: type; shape: shape"),
     .op.infer = infer_stand_in, .kernel.run = run_stand_in},
    {BUILTIN_OP("PlaceholderV2", ROLE_PLACEHOLDER, NULL, "output: dtype",
                "dtype: type; shape: shape"),
     .op.infer = infer_declared_shape, .kernel.flags = TFP_KERNEL_SETS_OUTPUTS,
     .kernel.run = run_unfed_placeholder},
    {BUILTIN_OP("Placeholder", ROLE_PLACEHOLDER, NULL, "output: dtype",
                "dtype: type; shape: shape = { unknown_rank: true }"),
     .op.infer = infer_declared_shape, .kernel.flags = TFP_KERNEL_SETS_OUTPUTS,
     .kernel.run = run_unfed_placeholder},
    {BUILTIN_OP("PlaceholderWithDefault", ROLE_IDENTITY, "input: dtype", "output: dtype",
                "dtype: type; shape: shape"),
     .op.infer = infer_default, .kernel.plan = plan_identity},
    {BUILTIN_OP("NoOp", ROLE_IDENTITY, NULL, NULL, NULL), .kernel.run = run_nothing},
    {BUILTIN_OP("Identity", ROLE_IDENTITY, "input: T", "output: T", "T: type"), PASSES_ON},
    {BUILTIN_OP("IdentityN", ROLE_IDENTITY, "input: T", "output: T", "T: list(type) >= 1"),
     PASSES_ON},
    {BUILTIN_OP("_EagerConst", ROLE_IDENTITY, "input: T", "output: T", "T: type"), PASSES_ON,
     .op.flags = TFP_OP_PUBLIC},
    {BUILTIN_OP("RefIdentity", ROLE_IDENTITY, "input: Ref(T)", "output: Ref(T)", "T: type"),
     PASSES_ON},
    {BUILTIN_OP("Snapshot", ROLE_SNAPSHOT, "input: T", "output: T", "T: type"), PASSES_ON},
    {BUILTIN_OP("DeepCopy", ROLE_SNAPSHOT, "x: T", "y: T", "T: type"), .op.flags = READS,
     PASSES_ON},
    {BUILTIN_OP("DestroyTemporaryVariable", ROLE_SNAPSHOT, "ref: Ref(T)", "value: T",
                "T: type; var_name: string"),
     PASSES_ON},
    {BUILTIN_OP("GuaranteeConst", ROLE_IDENTITY, "input: T", "output: T", "T: type"),
     .op.flags = READS, PASSES_ON},
    {BUILTIN_OP("DebugGradientIdentity", ROLE_IDENTITY, "input: T", "output: T", "T: type"),
     PASSES_ON},
    {BUILTIN_OP("StopGradient", ROLE_IDENTITY, "input: T", "output: T", "T: type"), PASSES_ON},
    {BUILTIN_OP("PreventGradient", ROLE_IDENTITY, "input: T", "output: T",
                "T: type; message: string = ''"),
     PASSES_ON},
    /* The compiler runs these two on the device that they copy to or from. */
    {BUILTIN_OP("_CopyToDevice", ROLE_KERNEL, "input: T", "output: T", "T: type"),
     .op.infer = infer_copy, .kernel.host_inputs = 1, .kernel.run = run_copy},
    {BUILTIN_OP("_CopyToHost", ROLE_KERNEL, "input: T", "output: T", "T: type"),
     .op.infer = infer_copy, .kernel.host_outputs = 1, .kernel.run = run_copy},
    /* The same for a device of arrays, where an output cannot be allocated and then filled. */
    {BUILTIN_OP("_CopyToArray", ROLE_KERNEL, "input: T", "output: T", "T: type"),
     .op.infer = infer_copy, .kernel.flags = TFP_KERNEL_SETS_OUTPUTS, .kernel.host_inputs = 1,
     .kernel.run = run_array_copy},
    {BUILTIN_OP("_CopyFromArray", ROLE_KERNEL, "input: T", "output: T", "T: type"),
     .op.infer = infer_copy, .kernel.flags = TFP_KERNEL_SETS_OUTPUTS, .kernel.host_outputs = 1,
     .kernel.run = run_array_copy},
    /* A read never copies here, so there is nothing to disable. */
    {BUILTIN_OP("DisableCopyOnRead", ROLE_IDENTITY, "resource: resource", NULL, NULL),
     .op.flags = TFP_OP_STATEFUL, .kernel.run = run_nothing},
};

const struct builtin_table builtin_values = {rows, COUNT_OF(rows)};
