/* An op library for TensorFlow: ops that compute, with shape functions and rival kernels. */
#include "registration.h"

#include <pthread.h>
#include <stdlib.h>

static void *create_scale(TF_OpKernelConstruction *construction) {
  TF_Status *status = TF_NewStatus();
  float *factor = calloc(1, sizeof *factor);
  TF_OpKernelConstruction_GetAttrFloat(construction, "factor", factor, status);
  if (*factor < 0) {
    TF_SetStatus(status, TF_INVALID_ARGUMENT, "the factor is negative");
    TF_OpKernelConstruction_Failure(construction, status);
  }
  TF_DeleteStatus(status);
  return factor;
}

static void scale_by(float factor, TF_OpKernelContext *context) {
  TF_Status *status = TF_NewStatus();
  TF_Tensor *x = input_at(context, 0, status);
  TF_Tensor *y = output_like(context, x, status);
  if (!TF_TensorIsAligned(x)) {
    TF_SetStatus(status, TF_INTERNAL, "the input is not aligned");
  }
  for (int64_t i = 0; y != NULL && i < TF_TensorElementCount(x); i++) {
    float value = ((const float *)TF_TensorData(x))[i];
    ((float *)TF_TensorData(y))[i] = value * factor;
    if (value == 13) {
      TF_SetStatus(status, TF_OUT_OF_RANGE, "an unlucky number");
    }
  }
  TF_DeleteTensor(x);
  TF_DeleteTensor(y);
  conclude(context, status);
}

static void scale(void *factor, TF_OpKernelContext *context) {
  scale_by(*(float *)factor, context);
}

static void scale_by_100(void *state, TF_OpKernelContext *context) {
  (void)state;
  scale_by(100, context);
}

static void same_shape(TF_ShapeInferenceContext *context, TF_Status *status) {
  TF_ShapeHandle *shape = TF_NewShapeHandle();
  TF_ShapeInferenceContextGetInput(context, 0, shape, status);
  TF_ShapeInferenceContextSetOutput(context, 0, shape, status);
  TF_DeleteShapeHandle(shape);
}

/* Gives the input's bytes as uint8, without a copy. */
static void as_bytes(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  TF_Tensor *x = input_at(context, 0, status);
  TF_Tensor *bytes = TF_AllocateTensor(TF_UINT8, NULL, 0, 1);
  TF_TensorBitcastFrom(x, TF_UINT8, bytes, &(int64_t){(int64_t)TF_TensorByteSize(x)}, 1, status);
  TF_SetOutput(context, 0, bytes, status);
  TF_DeleteTensor(x);
  TF_DeleteTensor(bytes);
  conclude(context, status);
}

/* Adds 1 to a vector of two, in place if it can, and says whether it could. */
static void increment(void *state, TF_OpKernelContext *context) {
  (void)state;
  TF_Status *status = TF_NewStatus();
  int forwarded = 7;
  TF_Tensor *y = TF_ForwardInputOrAllocateOutput(context, (int[]){0}, 1, 0, &(int64_t){2}, 1,
                                                 &forwarded, status);
  TF_Tensor *x = input_at(context, 0, status);
  TF_Tensor *again = TF_GetMutableOutput(context, 0, status);
  for (int i = 0; i < 2; i++) {
    ((float *)TF_TensorData(again))[i] = ((const float *)TF_TensorData(x))[i] + 1;
  }
  TF_Tensor *flag =
      TF_AllocateTemp(context, TF_INT32, NULL, 0,
                      &(TF_AllocatorAttributes){TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE, 1}, status);
  *(int32_t *)TF_TensorData(flag) = forwarded;
  TF_SetOutput(context, 1, flag, status);
  TF_DeleteTensor(x);
  TF_DeleteTensor(y);
  TF_DeleteTensor(again);
  TF_DeleteTensor(flag);
  conclude(context, status);
}

struct job {
  TF_OpKernelContext *context;
  TF_AsyncOpKernelDoneCallback *done;
};

static void *finish_job(void *argument) {
  struct job job = *(struct job *)argument;
  free(argument);
  scale_by(2, job.context);
  TF_RunAsyncOpKernelDoneCallback(job.done);
  return NULL;
}

static pthread_t start_job(TF_OpKernelContext *context, TF_AsyncOpKernelDoneCallback *done) {
  struct job *job = malloc(sizeof *job);
  *job = (struct job){context, done};
  pthread_t thread;
  pthread_create(&thread, NULL, finish_job, job);
  return thread;
}

/* In TensorFlow `done` is gone once this returns. */
static void double_later(void *state, TF_OpKernelContext *context,
                         TF_AsyncOpKernelDoneCallback *done) {
  (void)state;
  TF_IncNumDeferredOps(context);
  TF_DecNumDeferredOps(context);
  pthread_join(start_job(context, done), NULL);
}

static void double_after_returning(void *state, TF_OpKernelContext *context,
                                   TF_AsyncOpKernelDoneCallback *done) {
  (void)state;
  pthread_detach(start_job(context, done));
}

/* From [a, b, ...] of rank 2 to 4: [b, ..., 2a], and a scalar. */
static void rotated_shape(TF_ShapeInferenceContext *context, TF_Status *status) {
  TF_ShapeHandle *shape = TF_NewShapeHandle();
  TF_ShapeHandle *tail = TF_NewShapeHandle();
  TF_DimensionHandle *first = TF_NewDimensionHandle();
  TF_ShapeInferenceContextGetInput(context, 0, shape, status);
  TF_ShapeInferenceContextWithRankAtLeast(context, shape, 2, shape, status);
  if (TF_GetCode(status) == TF_OK) {
    TF_ShapeInferenceContextWithRankAtMost(context, shape, 4, shape, status);
  }
  if (TF_GetCode(status) == TF_OK && !TF_ShapeInferenceContextRankKnown(context, shape)) {
    TF_ShapeInferenceContextWithRank(context, shape, 3, shape, status);
  }
  if (TF_GetCode(status) == TF_OK) {
    TF_ShapeInferenceContextDim(context, shape, -TF_ShapeInferenceContextRank(context, shape),
                                first);
    int64_t size = TF_DimensionHandleValueKnown(first) ? 2 * TF_DimensionHandleValue(first) : -1;
    TF_ShapeHandle *last = TF_ShapeInferenceContextVectorFromSize(context, (size_t)size);
    TF_ShapeInferenceContextSubshape(context, shape, 1, 99, tail, status);
    TF_ShapeInferenceContextConcatenateShapes(context, tail, last, shape, status);
    TF_ShapeInferenceContextSetOutput(context, 0, shape, status);
    TF_DeleteShapeHandle(last);
    TF_DataType type = 0;
    TF_ShapeInferenceContext_GetAttrType(context, "T", &type, status);
    TF_ShapeHandle *scalar = TF_ShapeInferenceContextScalar(context);
    TF_ShapeInferenceContextSetOutput(
        context, 1,
        type == TF_FLOAT && TF_ShapeInferenceContextNumInputs(context) == 1 ? scalar : tail,
        status);
    TF_DeleteShapeHandle(scalar);
  }
  TF_DeleteDimensionHandle(first);
  TF_DeleteShapeHandle(tail);
  TF_DeleteShapeHandle(shape);
}

static void register_scale(void) {
  register_op(new_shaped_op("Scale", SPECS("x: T"), SPECS("y: T"),
                            SPECS("T: {float, double}", "factor: float = 2.0"), same_shape));
  TF_KernelBuilder *kernel = TF_NewKernelBuilder("Scale", "CPU", NULL, scale_by_100, NULL);
  TF_KernelBuilder_Priority(kernel, -1);
  register_kernel(kernel, TF_FLOAT);
  register_kernel(TF_NewKernelBuilder("Scale", "CPU", create_scale, scale, free), TF_FLOAT);
}

static void register_rivals(void) {
  TF_KernelBuilder *kernel = TF_NewKernelBuilder("Neg", "CPU", NULL, scale_by_100, NULL);
  TF_KernelBuilder_Label(kernel, "hundredfold");
  register_kernel(kernel, TF_FLOAT);
  TF_DeleteKernelBuilder(TF_NewKernelBuilder("Neg", "CPU", NULL, scale_by_100, NULL));

  /* op: "Rint" device_type: "CPU" constraint { name: "T" list { type: DT_FLOAT } } priority: 5 */
  const char *def = "\n\4Rint\22\3CPU\32\12\n\1T\22\5\n\0032\1\0010\5";
  TF_Status *status = TF_NewStatus();
  TF_RegisterKernelBuilderWithKernelDef(
      def, "TestKernel", TF_NewKernelBuilder("Rint", "CPU", NULL, scale_by_100, NULL), status);
  TF_DeleteStatus(status);
}

__attribute__((constructor)) static void register_all(void) {
  setenv("OPS_PLUGIN_HAS_RUN", "yes", 1);
  register_scale();
  register_rivals();
  register_op(new_op("AsBytes", SPECS("x: float"), SPECS("y: uint8"), NULL));
  register_kernel(TF_NewKernelBuilder("AsBytes", "CPU", NULL, as_bytes, NULL), 0);
  register_op(new_op("Increment", SPECS("x: float"), SPECS("y: float", "forwarded: int32"), NULL));
  register_kernel(TF_NewKernelBuilder("Increment", "CPU", NULL, increment, NULL), 0);
  register_op(new_op("DoubleLater", SPECS("x: float"), SPECS("y: float"), NULL));
  register_kernel(TF_NewAsyncKernelBuilder("DoubleLater", "CPU", NULL, double_later, NULL), 0);
  register_op(new_op("DoubleAfterReturning", SPECS("x: float"), SPECS("y: float"), NULL));
  register_kernel(
      TF_NewAsyncKernelBuilder("DoubleAfterReturning", "CPU", NULL, double_after_returning, NULL),
      0);

  register_op(new_shaped_op("Rotate", SPECS("x: T"), SPECS("y: T", "z: T"), SPECS("T: type"),
                            rotated_shape));

  TF_OpDefinitionBuilder *op =
      new_op("Described", SPECS("x: N * T"), SPECS("y: T"), SPECS("N: int", "T: type"));
  TF_OpDefinitionBuilderSetIsStateful(op, true);
  TF_OpDefinitionBuilderSetIsCommutative(op, true);
  TF_OpDefinitionBuilderSetIsAggregate(op, true);
  TF_OpDefinitionBuilderSetAllowsUninitializedInput(op, true);
  TF_OpDefinitionBuilderDeprecated(op, 99999, "use Scale");
  register_op(op);
  TF_DeleteOpDefinitionBuilder(new_op("Abandoned", NULL, NULL, NULL));
}
