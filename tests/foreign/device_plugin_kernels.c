/* The toy device's kernels. */
#include "registration.h"
#include "toy_queue.h"

static void multiply_add(const struct toy_work *work) {
  const float *a = work->from[0];
  const float *b = work->from[1];
  for (size_t i = 0; i < work->size / sizeof(float); i++) {
    ((float *)work->to)[i] = a[i] + work->factor * b[i];
  }
}

/* Queues `to = a + factor * b`. */
static void enqueue(void (*run)(const struct toy_work *), TF_Tensor *to, TF_Tensor *a, TF_Tensor *b,
                    float factor) {
  toy_enqueue((struct toy_work){run,
                                toy_flip(TF_TensorData(to)),
                                {toy_flip(TF_TensorData(a)), toy_flip(TF_TensorData(b))},
                                TF_TensorByteSize(to),
                                factor});
}

/* With a third input, which is in host memory, that is the factor. The result passes through a
 * temporary tensor, which is freed while the work is still queued. */
static void add(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  TF_Tensor *a = input_at(context, 0, status);
  TF_Tensor *b = input_at(context, 1, status);
  TF_Tensor *factor = TF_NumInputs(context) > 2 ? input_at(context, 2, status) : NULL;
  TF_Tensor *sum = output_like(context, a, status);
  TF_Tensor *staged =
      TF_AllocateTemp(context, TF_FLOAT, &(int64_t){TF_TensorElementCount(a)}, 1,
                      &(TF_AllocatorAttributes){TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE, 0}, status);
  if (sum != NULL && staged != NULL && TF_GetStream(context, status) != NULL &&
      TF_TensorElementCount(a) > 0) {
    enqueue(multiply_add, staged, a, b, factor == NULL ? 1 : *(float *)TF_TensorData(factor));
    enqueue(toy_copy, sum, staged, staged, 0);
  }
  TF_DeleteTensor(a);
  TF_DeleteTensor(b);
  TF_DeleteTensor(factor);
  TF_DeleteTensor(sum);
  TF_DeleteTensor(staged);
  conclude(context, status);
}

/* Its output, in host memory, is the device's ordinal. */
static void which(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  TF_Tensor *ordinal = TF_AllocateOutput(context, 0, TF_FLOAT, NULL, 0, sizeof(float), status);
  *(float *)TF_TensorData(ordinal) = (float)TF_GetDeviceId(context);
  TF_DeleteTensor(ordinal);
  conclude(context, status);
}

static void copy(TF_OpKernelContext *context, TF_Tensor *source, TF_Tensor *target) {
  (void)context;
  enqueue(toy_copy, target, source, source, 0);
  TF_DeleteTensor(source);
  TF_DeleteTensor(target);
}

static void assign(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  TF_AssignVariable(context, 0, 1, false, copy, status);
  conclude(context, status);
}

static void update(TF_OpKernelContext *context, TF_Tensor *variable, TF_Tensor *value, int sign) {
  (void)context;
  enqueue(multiply_add, variable, variable, value, (float)sign);
  TF_DeleteTensor(variable);
  TF_DeleteTensor(value);
}

static void subtract_from_variable(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  TF_AssignUpdateVariable(context, 0, 1, -1, 0, copy, update, status);
  conclude(context, status);
}

static void register_with_host_argument(const char *op,
                                        void (*compute)(void *, TF_OpKernelContext *),
                                        const char *argument) {
  TF_KernelBuilder *kernel = TF_NewKernelBuilder(op, "TOY", NULL, compute, NULL);
  TF_KernelBuilder_HostMemory(kernel, argument);
  register_kernel(kernel, 0);
}

void TF_InitKernel(void) {
  register_op(
      new_op("ToyAxpy", SPECS("a: float", "b: float", "factor: float"), SPECS("sum: float"), NULL));
  TF_OpDefinitionBuilder *op = new_op("ToyWhich", NULL, SPECS("ordinal: float"), NULL);
  TF_OpDefinitionBuilderSetIsStateful(op, true);
  register_op(op);
  register_kernel(TF_NewKernelBuilder("AddV2", "TOY", NULL, add, NULL), TF_FLOAT);
  register_with_host_argument("ToyAxpy", add, "factor");
  register_with_host_argument("ToyWhich", which, "ordinal");
  register_with_host_argument("AssignVariableOp", assign, "resource");
  register_with_host_argument("AssignSubVariableOp", subtract_from_variable, "resource");
}
