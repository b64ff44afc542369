/* TensorFlow 1's branches and loops, which the compiler turns into If and While; and the ops that
 * it adds to tell which ports are alive. */
#include "base/array.h"
#include "exec/builtin.h"

static tfp_code pass_shapes(tfp_call *call, int32_t output) {
  const tfp_tensor *content = call_services.input_content(call, 0);
  if (content != NULL) {
    TRY(call_services.set_content(call, output, content->dtype, content->rank, content->dims));
  }
  return call_services.set_shape(call, output, call->inputs[0]->rank, call->inputs[0]->dims);
}

static tfp_code infer_unchanged(tfp_call *call) {
  return pass_shapes(call, 0);
}

static tfp_code check_predicate(tfp_call *call, const tfp_tensor *predicate) {
  if (predicate->rank > 0) {
    return FAIL(call->status, TFP_INVALID_ARGUMENT, "the predicate must be a scalar, not %s",
                shape_text(shape_of(predicate)).text);
  }
  return TFP_OK;
}

static tfp_code infer_switch(tfp_call *call) {
  TRY(check_predicate(call, call->inputs[1]));
  TRY(pass_shapes(call, 0));
  return pass_shapes(call, 1);
}

static tfp_code infer_merge(tfp_call *call) {
  int64_t dims[TFP_MAX_RANK];
  int32_t rank = call->inputs[0]->rank;
  for (int32_t i = 0; i < call->input_count; i++) {
    const tfp_tensor *input = call->inputs[i];
    rank = input->rank == rank ? rank : TFP_UNKNOWN_SIZE;
    for (int32_t axis = 0; axis < rank; axis++) {
      dims[axis] = i == 0 || dims[axis] == input->dims[axis] ? input->dims[axis] : TFP_UNKNOWN_SIZE;
    }
  }
  TRY(call_services.set_shape(call, 0, rank, dims));
  return call_services.set_shape(call, 1, 0, NULL);
}

static tfp_code infer_enter(tfp_call *call) {
  return attrs_find(call->attrs, "is_constant")->ints[0] != 0 ? pass_shapes(call, 0) : TFP_OK;
}

static tfp_code infer_scalar(tfp_call *call) {
  return call_services.set_shape(call, 0, 0, NULL);
}

static tfp_code infer_test(tfp_call *call) {
  TRY(check_predicate(call, call->inputs[0]));
  return infer_scalar(call);
}

static bool truth_at(const tfp_call *call, int32_t input) {
  return *(const bool *)call->inputs[input]->data;
}

/* Where the first input is false, the predicate may be dead. */
static tfp_code narrow(tfp_call *call, bool wanted) {
  bool alive = truth_at(call, 0);
  TRY(alive ? check_predicate(call, call->inputs[1]) : TFP_OK);
  *(bool *)call->outputs[0]->data = alive && truth_at(call, 1) == wanted;
  return TFP_OK;
}

static tfp_code run_alive_if(tfp_call *call) {
  return narrow(call, true);
}

static tfp_code run_alive_unless(tfp_call *call) {
  return narrow(call, false);
}

static tfp_code run_alive_either(tfp_call *call) {
  *(bool *)call->outputs[0]->data = truth_at(call, 0) || truth_at(call, 1);
  return TFP_OK;
}

static tfp_code run_require_alive(tfp_call *call) {
  if (!truth_at(call, 1)) {
    return FAIL(call->status, TFP_INVALID_ARGUMENT,
                "it has no value, since it lies on a branch that was not taken");
  }
  return call_services.set_output(call, 0, call->inputs[0]);
}

#define SWITCH(name, type)                                                                         \
  BUILTIN_OP(name, ROLE_SWITCH, "data: " type "; pred: bool",                                      \
             "output_false: " type "; output_true: " type, "T: type"),                             \
      .op.infer = infer_switch
#define MERGE(name, inputs, type)                                                                  \
  BUILTIN_OP(name, ROLE_MERGE, "inputs: " inputs, "output: " type "; value_index: int32",          \
             "T: type; N: int >= 1"),                                                              \
      .op.infer = infer_merge
#define ENTER(name, type)                                                                          \
  BUILTIN_OP(name, ROLE_ENTER, "data: " type, "output: " type,                                     \
             "T: type; frame_name: string; is_constant: bool = false; "                            \
             "parallel_iterations: int = 10"),                                                     \
      .op.infer = infer_enter
#define PASS(name, role, type)                                                                     \
  BUILTIN_OP(name, role, "data: " type, "output: " type, "T: type"), .op.infer = infer_unchanged
#define LOGIC(name, run_phase)                                                                     \
  BUILTIN_OP(name, ROLE_LIVENESS, "alive: bool; other: bool", "result: bool", NULL),               \
      .op.infer = infer_scalar, .kernel.run = (run_phase)

static const struct builtin rows[] = {
    {LOGIC("_AliveIf", run_alive_if)},
    {LOGIC("_AliveUnless", run_alive_unless)},
    {LOGIC("_AliveEither", run_alive_either)},
    {BUILTIN_OP("_RequireAlive", ROLE_LIVENESS, "input: T; alive: bool", "output: T", "T: type"),
     .op.infer = infer_unchanged, .kernel.flags = TFP_KERNEL_SETS_OUTPUTS,
     .kernel.run = run_require_alive},
    {SWITCH("Switch", "T")},
    {SWITCH("RefSwitch", "Ref(T)")},
    {MERGE("Merge", "N * T", "T")},
    {MERGE("RefMerge", "Ref(N * T)", "Ref(T)")},
    {ENTER("Enter", "T")},
    {ENTER("RefEnter", "Ref(T)")},
    {PASS("Exit", ROLE_EXIT, "T")},
    {PASS("RefExit", ROLE_EXIT, "Ref(T)")},
    {PASS("NextIteration", ROLE_NEXT_ITERATION, "T")},
    {PASS("RefNextIteration", ROLE_NEXT_ITERATION, "Ref(T)")},
    {BUILTIN_OP("LoopCond", ROLE_LOOP_TEST, "input: bool", "output: bool", NULL),
     .op.infer = infer_test},
    {BUILTIN_OP("ControlTrigger", ROLE_TRIGGER, NULL, NULL, NULL)},
};

const struct builtin_table builtin_dataflow = {rows, COUNT_OF(rows)};
