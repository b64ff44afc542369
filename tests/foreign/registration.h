/* Shorthands for the test plugins, which use nothing but TensorFlow's C interfaces. */
#ifndef TESTS_FOREIGN_REGISTRATION_H
#define TESTS_FOREIGN_REGISTRATION_H

#include <stdbool.h>
#include <stddef.h>

/* TensorFlow's ops.h declares these only as C++ needs them. */
typedef struct TF_DimensionHandle TF_DimensionHandle;
typedef struct TF_OpDefinitionBuilder TF_OpDefinitionBuilder;
typedef struct TF_ShapeHandle TF_ShapeHandle;
typedef struct TF_ShapeInferenceContext TF_ShapeInferenceContext;

#include <tensorflow/c/kernels.h>
#include <tensorflow/c/kernels_experimental.h>
#include <tensorflow/c/ops.h>

#define SPECS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum { MOST_DIMS = 8 };

static inline TF_OpDefinitionBuilder *
new_shaped_op(const char *name, const char *const *inputs, const char *const *outputs,
              const char *const *attrs, void (*infer)(TF_ShapeInferenceContext *, TF_Status *)) {
  TF_OpDefinitionBuilder *op = TF_NewOpDefinitionBuilder(name);
  for (; inputs != NULL && *inputs != NULL; inputs++) {
    TF_OpDefinitionBuilderAddInput(op, *inputs);
  }
  for (; outputs != NULL && *outputs != NULL; outputs++) {
    TF_OpDefinitionBuilderAddOutput(op, *outputs);
  }
  for (; attrs != NULL && *attrs != NULL; attrs++) {
    TF_OpDefinitionBuilderAddAttr(op, *attrs);
  }
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, infer);
  return op;
}

static inline TF_OpDefinitionBuilder *new_op(const char *name, const char *const *inputs,
                                             const char *const *outputs, const char *const *attrs) {
  return new_shaped_op(name, inputs, outputs, attrs, TF_ShapeInferenceContextSetUnknownShape);
}

static inline void register_op(TF_OpDefinitionBuilder *op) {
  TF_Status *status = TF_NewStatus();
  TF_RegisterOpDefinition(op, status);
  TF_DeleteStatus(status);
}

/* `type` constrains the attribute "T", unless it is 0. */
static inline void register_kernel(TF_KernelBuilder *kernel, TF_DataType type) {
  TF_Status *status = TF_NewStatus();
  if (type != 0) {
    TF_KernelBuilder_TypeConstraint(kernel, "T", type, status);
  }
  TF_RegisterKernelBuilder("TestKernel", kernel, status);
  TF_DeleteStatus(status);
}

/* Ends a kernel: deletes the status, and fails the run if that has failed. */
static inline void conclude(TF_OpKernelContext *context, TF_Status *status) {
  if (TF_GetCode(status) != TF_OK) {
    TF_OpKernelContext_Failure(context, status);
  }
  TF_DeleteStatus(status);
}

static inline TF_Tensor *input_at(TF_OpKernelContext *context, int index, TF_Status *status) {
  TF_Tensor *tensor = NULL;
  TF_GetInput(context, index, &tensor, status);
  return tensor;
}

static inline TF_Tensor *output_like(TF_OpKernelContext *context, const TF_Tensor *model,
                                     TF_Status *status) {
  int64_t dims[MOST_DIMS];
  for (int i = 0; i < TF_NumDims(model); i++) {
    dims[i] = TF_Dim(model, i);
  }
  return TF_AllocateOutput(context, 0, TF_TensorType(model), dims, TF_NumDims(model),
                           TF_TensorByteSize(model), status);
}

#endif
