/* Calls, branches and loops. The compiler runs them, so they have no kernels. */
#include "base/array.h"
#include "exec/builtin.h"

static tfp_code infer_declared_shapes(tfp_call *call) {
  const tfp_attr *shapes = attrs_find(call->attrs, "output_shapes");
  if (shapes->count != 0 && shapes->count != call->output_count) {
    return FAIL(call->status, TFP_INVALID_ARGUMENT, "output_shapes has %d shapes for %d outputs",
                shapes->count, call->output_count);
  }
  for (int32_t i = 0; i < shapes->count; i++) {
    TRY(call_services.set_shape(call, i, shapes->shapes[i].rank, shapes->shapes[i].dims));
  }
  return TFP_OK;
}

static tfp_code infer_loop(tfp_call *call) {
  if (attrs_find(call->attrs, "output_shapes")->count != 0) {
    return infer_declared_shapes(call);
  }
  for (int32_t i = 0; i < call->output_count; i++) {
    TRY(call_services.set_shape(call, i, call->inputs[i]->rank, call->inputs[i]->dims));
  }
  return TFP_OK;
}

#define TYPE_LISTS "Tin: list(type) >= 0; Tout: list(type) >= 0; "
#define SHAPES "output_shapes: list(shape) = []"

#define CALL(name)                                                                                 \
  BUILTIN_OP(                                                                                      \
      name, ROLE_CALL, "args: Tin", "output: Tout",                                                \
      TYPE_LISTS                                                                                   \
      "f: func; config: string = ''; config_proto: string = ''; executor_type: string = ''")
#define IF(name)                                                                                   \
  BUILTIN_OP(name, ROLE_IF, "cond: Tcond; input: Tin", "output: Tout",                             \
             "Tcond: type; " TYPE_LISTS "then_branch: func; else_branch: func; " SHAPES),          \
      .op.infer = infer_declared_shapes
#define CASE(name)                                                                                 \
  BUILTIN_OP(name, ROLE_CASE, "branch_index: int32; input: Tin", "output: Tout",                   \
             TYPE_LISTS "branches: list(func) >= 1; " SHAPES),                                     \
      .op.infer = infer_declared_shapes
#define WHILE(name)                                                                                \
  BUILTIN_OP(name, ROLE_WHILE, "input: T", "output: T",                                            \
             "T: list(type) >= 0; cond: func; body: func; " SHAPES                                 \
             "; parallel_iterations: int = 10"),                                                   \
      .op.infer = infer_loop

/* Each output is the gradient of an input. That of a variable is like its value. */
static tfp_code infer_gradients(tfp_call *call) {
  for (int32_t i = 0; i < call->output_count && i < call->input_count; i++) {
    const tfp_tensor *input = call->inputs[i];
    const tfp_tensor *like =
        input->dtype == TFP_RESOURCE ? call_services.input_content(call, i) : input;
    TRY(like == NULL ? TFP_OK : call_services.set_shape(call, i, like->rank, like->dims));
  }
  return TFP_OK;
}

static const struct builtin rows[] = {
    {BUILTIN_OP("SymbolicGradient", ROLE_GRADIENT, "input: Tin", "output: Tout",
                "Tin: list(type) >= 1; Tout: list(type) >= 1; f: func"),
     .op.infer = infer_gradients},
    {CALL("PartitionedCall")},
    {CALL("StatefulPartitionedCall"), .op.flags = TFP_OP_STATEFUL},
    {IF("StatelessIf")},
    {IF("If"), .op.flags = TFP_OP_STATEFUL},
    {CASE("StatelessCase")},
    {CASE("Case"), .op.flags = TFP_OP_STATEFUL},
    {WHILE("StatelessWhile")},
    {WHILE("While"), .op.flags = TFP_OP_STATEFUL},
};

const struct builtin_table builtin_flow = {rows, COUNT_OF(rows)};
