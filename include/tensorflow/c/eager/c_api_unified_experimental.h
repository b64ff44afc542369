/* The abstract API: the same calls run ops in an eager context, and build a function in a tracing
 * one. Each object is for one thread at a time. The other conventions are those of eager/c_api.h.
 */
#ifndef TENSORFLOW_C_EAGER_C_API_UNIFIED_EXPERIMENTAL_H_
#define TENSORFLOW_C_EAGER_C_API_UNIFIED_EXPERIMENTAL_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_ExecutionContext TF_ExecutionContext;
typedef struct TF_AbstractTensor TF_AbstractTensor;
typedef struct TF_AbstractOp TF_AbstractOp;
typedef struct TF_AbstractFunction TF_AbstractFunction;
typedef struct TF_OutputList TF_OutputList;

/* -1 is an unknown rank or dimension. */
typedef struct TF_Shape {
  int num_dims;
  int64_t *dim_sizes;
} TF_Shape;

/* "graphdef" is the only one, and the default. */
TF_CAPI_EXPORT void TF_SetTracingImplementation(const char *name, TF_Status *status);

TF_CAPI_EXPORT TF_ExecutionContext *TF_NewEagerExecutionContext(TFE_ContextOptions *options,
                                                                TF_Status *status);
/* A context that traces a function of that name. */
TF_CAPI_EXPORT TF_ExecutionContext *TF_CreateFunction(const char *name, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteExecutionContext(TF_ExecutionContext *context);
/* The same object under its other type. TF_INVALID_ARGUMENT for a tracing context. */
TF_CAPI_EXPORT TFE_Context *TF_ExecutionContextGetTFEContext(TF_ExecutionContext *context,
                                                             TF_Status *status);

/* Each gives the same object under its other type, to be deleted once as either. A traced tensor
 * has no handle: TF_INVALID_ARGUMENT. */
TF_CAPI_EXPORT TF_AbstractTensor *TF_CreateAbstractTensorFromEagerTensor(TFE_TensorHandle *handle,
                                                                         TF_Status *status);
TF_CAPI_EXPORT TFE_TensorHandle *TF_AbstractTensorGetEagerTensor(TF_AbstractTensor *tensor,
                                                                 TF_Status *status);
/* The next argument of the function that is being traced. */
TF_CAPI_EXPORT TF_AbstractTensor *TF_AddFunctionParameter(TF_ExecutionContext *context,
                                                          TF_DataType dtype, TF_Shape shape,
                                                          TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteAbstractTensor(TF_AbstractTensor *tensor);

/* A list does not own its tensors. */
TF_CAPI_EXPORT TF_OutputList *TF_NewOutputList(void);
TF_CAPI_EXPORT void TF_DeleteOutputList(TF_OutputList *list);
/* Makes it that many NULLs, as room for an op's outputs. */
TF_CAPI_EXPORT void TF_OutputListSetNumOutputs(TF_OutputList *list, int num_outputs,
                                               TF_Status *status);
TF_CAPI_EXPORT void TF_OutputListPushBack(TF_OutputList *list, TF_AbstractTensor *tensor,
                                          TF_Status *status);
TF_CAPI_EXPORT int TF_OutputListNumOutputs(TF_OutputList *list);
/* NULL if there is none. */
TF_CAPI_EXPORT TF_AbstractTensor *TF_OutputListGet(TF_OutputList *list, int index);

/* An op gets its type, then a name if it is traced, and then attributes. Any other order is
 * TF_FAILED_PRECONDITION. A name that is taken gets a number. */
TF_CAPI_EXPORT TF_AbstractOp *TF_NewAbstractOp(TF_ExecutionContext *context);
TF_CAPI_EXPORT void TF_DeleteAbstractOp(TF_AbstractOp *op);
TF_CAPI_EXPORT void TF_AbstractOpSetOpType(TF_AbstractOp *op, const char *type, TF_Status *status);
TF_CAPI_EXPORT void TF_AbstractOpSetOpName(TF_AbstractOp *op, const char *name, TF_Status *status);
TF_CAPI_EXPORT void TF_AbstractOpSetAttrType(TF_AbstractOp *op, const char *name, TF_DataType value,
                                             TF_Status *status);
/* The outputs are the caller's. The inputs must be of the op's kind of context. */
TF_CAPI_EXPORT void TF_ExecuteOperation(TF_AbstractOp *op, int num_inputs,
                                        TF_AbstractTensor *const *inputs, TF_OutputList *outputs,
                                        TF_Status *status);

/* Deletes the tracing context, even if it fails. */
TF_CAPI_EXPORT TF_AbstractFunction *TF_FinalizeFunction(TF_ExecutionContext *context,
                                                        TF_OutputList *outputs, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteAbstractFunction(TF_AbstractFunction *function);
/* Makes a copy available there as a type of op. */
TF_CAPI_EXPORT void TF_ExecutionContextRegisterFunction(TF_ExecutionContext *context,
                                                        TF_AbstractFunction *function,
                                                        TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
