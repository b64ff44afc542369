/* The stacks on which a TensorFlow 1 loop leaves values for its gradient. */
#include "cpu/array/families.h"
#include "sdk/arguments.h"

#include <pthread.h>
#include <stdlib.h>

struct stacked {
  struct stacked *below;
  tfp_tensor *value;
};

struct stack {
  pthread_mutex_t lock;
  tfp_dtype dtype;
  bool is_closed;
  int64_t room; /* negative for no limit */
  struct stacked *top;
};

static const char stack_type_name[] = "tensorflow::Stack";

static tfp_code out_of_memory(tfp_call *call) {
  return FAIL(call->status, TFP_RESOURCE_EXHAUSTED, "out of memory for a stack");
}

static void drop_top(struct stack *stack) {
  struct stacked *top = stack->top;
  stack->top = top->below;
  stack->room += stack->room >= 0;
  host->tensor->release(top->value);
  free(top);
}

static tfp_code close_stack(tfp_call *call, struct stack *stack) {
  (void)call;
  while (stack->top != NULL) {
    drop_top(stack);
  }
  stack->is_closed = true;
  return TFP_OK;
}

static void destroy_stack(void *payload) {
  struct stack *stack = payload;
  close_stack(NULL, stack);
  pthread_mutex_destroy(&stack->lock);
  free(stack);
}

static tfp_code infer_create(tfp_call *call) {
  TRY(expect_rank(call, 0, "max_size", 0, 0));
  /* Exported graphs record this shape. Only the first element is used. */
  return set_shape(call, 0, (tfp_shape){1, (int64_t[]){2}});
}

static tfp_code run_create(tfp_call *call) {
  static const tfp_object_type type = {TFP_OBJECT_TYPE_SIZE, stack_type_name, destroy_stack};
  struct stack *stack = calloc(1, sizeof *stack);
  if (stack == NULL || pthread_mutex_init(&stack->lock, NULL) != 0) {
    free(stack);
    return out_of_memory(call);
  }
  stack->dtype = (tfp_dtype)attr_int(call->attrs, "elem_type");
  stack->room = index_at(call->inputs[0], 0);
  tfp_object **slot = call->outputs[0]->data;
  host->tensor->object_unref(*slot);
  *slot = host->tensor->object_create(&type, stack);
  return *slot == NULL ? out_of_memory(call) : TFP_OK;
}

static tfp_code check_usable(tfp_call *call, const struct stack *stack) {
  tfp_dtype dtype = call->outputs[0]->dtype;
  if (stack->is_closed) {
    return INVALID(call, "the stack has been closed");
  }
  if (dtype != stack->dtype) {
    return INVALID(call, "the stack holds %s, not %s", host->tensor->dtype_name(stack->dtype),
                   host->tensor->dtype_name(dtype));
  }
  return TFP_OK;
}

static tfp_code infer_push(tfp_call *call) {
  return set_shape(call, 0, shape_of(call->inputs[1]));
}

static tfp_code push(tfp_call *call, struct stack *stack) {
  TRY(check_usable(call, stack));
  if (stack->room == 0) {
    return INVALID(call, "the stack has reached its max_size");
  }
  tfp_tensor *value;
  TRY(host->tensor->keep(call->inputs[1], &value, call->status));
  struct stacked *top = malloc(sizeof *top);
  if (top == NULL) {
    host->tensor->release(value);
    return out_of_memory(call);
  }
  *top = (struct stacked){stack->top, value};
  stack->top = top;
  stack->room -= stack->room > 0;
  return host->call->set_output(call, 0, value);
}

static tfp_code pop(tfp_call *call, struct stack *stack) {
  TRY(check_usable(call, stack));
  if (stack->top == NULL) {
    return INVALID(call, "the stack is empty");
  }
  TRY(host->call->set_output(call, 0, stack->top->value));
  drop_top(stack);
  return TFP_OK;
}

struct stack_op {
  tfp_code (*run)(tfp_call *call, struct stack *stack);
};

static tfp_code run_on_stack(tfp_call *call) {
  const struct stack_op *op = call->data;
  const tfp_tensor *handle = call->inputs[0];
  const tfp_object *object = handle->count == 0 ? NULL : *(tfp_object **)handle->data;
  struct stack *stack = host->tensor->object_payload(object, stack_type_name);
  if (stack == NULL) {
    return INVALID(call, "the handle is not a stack's");
  }
  pthread_mutex_lock(&stack->lock);
  tfp_code code = op->run(call, stack);
  pthread_mutex_unlock(&stack->lock);
  return code;
}

#define STACK_OP(function)                                                                         \
  .op.flags = TFP_OP_STATEFUL, .kernel.flags = TFP_KERNEL_SETS_OUTPUTS,                            \
  .kernel.run = run_on_stack, .kernel.data = (&(const struct stack_op){function})

static const struct cpu_op ops[] = {
    {CPU_OP("StackV2", "max_size: int32", "handle: resource",
            "elem_type: type; stack_name: string = ''"),
     .op.flags = TFP_OP_STATEFUL, .op.infer = infer_create, .kernel.run = run_create},
    {CPU_OP("StackPushV2", "handle: resource; elem: T", "output: T",
            "T: type; swap_memory: bool = false"),
     .op.infer = infer_push, STACK_OP(push)},
    {CPU_OP("StackPopV2", "handle: resource", "elem: elem_type", "elem_type: type"), STACK_OP(pop)},
    {CPU_OP("StackCloseV2", "handle: resource", NULL, NULL), STACK_OP(close_stack)},
};

const struct cpu_family stack_family = {CPU_OPS(ops)};
