/* What kernels need for variables and variants. The conventions are those of kernels.h.
 *
 * A callback owns the tensors that it is given. `copy` is never called: the host copies through the
 * device's driver. A failure also fails the run, since TensorFlow reports these there. */
#ifndef TENSORFLOW_C_KERNELS_EXPERIMENTAL_H_
#define TENSORFLOW_C_KERNELS_EXPERIMENTAL_H_

#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_VariableInputLockHolder TF_VariableInputLockHolder;
typedef struct TF_CoordinationServiceAgent TF_CoordinationServiceAgent;

/* TF_INVALID_ARGUMENT unless the argument exists and is a single tensor. The run goes on. */
TF_CAPI_EXPORT void TF_GetInputByName(TF_OpKernelContext *context, const char *name,
                                      TF_Tensor **tensor, TF_Status *status);
/* TF_INVALID_ARGUMENT unless the shape is fully known and has `num_dims` dimensions. */
TF_CAPI_EXPORT void
TF_OpKernelConstruction_GetAttrTensorShape(TF_OpKernelConstruction *construction, const char *name,
                                           int64_t *dims, size_t num_dims, TF_Status *status);

/* ---- Variables. Each index is that of an input, unless its name says otherwise. ---- */

TF_CAPI_EXPORT void TF_AssignVariable(TF_OpKernelContext *context, int variable_index,
                                      int value_index, bool validate_shape,
                                      void (*copy)(TF_OpKernelContext *context, TF_Tensor *source,
                                                   TF_Tensor *target),
                                      TF_Status *status);
/* Has `update` change the variable in place, by a value of the same shape. */
TF_CAPI_EXPORT void TF_AssignUpdateVariable(
    TF_OpKernelContext *context, int variable_index, int value_index, int op, int is_variant,
    void (*copy)(TF_OpKernelContext *context, TF_Tensor *source, TF_Tensor *target),
    void (*update)(TF_OpKernelContext *context, TF_Tensor *variable, TF_Tensor *value, int op),
    TF_Status *status);
/* The variable's own elements, which the kernel may change until it is done. */
TF_CAPI_EXPORT void TF_GetInputTensorFromVariable(
    TF_OpKernelContext *context, int variable_index, bool lock_held, bool is_variant, bool sparse,
    void (*copy)(TF_OpKernelContext *context, TF_Tensor *source, TF_Tensor *target),
    TF_Tensor **tensor, TF_Status *status);
/* From its first use of a variable until it is done, a kernel has all of its variables to itself,
 * whatever `exclusive` says and whenever the holder is released. */
TF_CAPI_EXPORT void TF_MaybeLockVariableInputMutexesInOrder(
    TF_OpKernelContext *context, bool exclusive, bool sparse, const int *indices, size_t count,
    void (*copy)(TF_OpKernelContext *context, TF_Tensor *source, TF_Tensor *target),
    TF_VariableInputLockHolder **holder, TF_Status *status);
/* Accepts NULL. */
TF_CAPI_EXPORT void TF_ReleaseVariableInputLockHolder(TF_VariableInputLockHolder *holder);

/* ---- TensorFlow 1's references ---- */

TF_CAPI_EXPORT bool TF_IsRefInput(TF_OpKernelContext *context, int index, TF_Status *status);
/* Does nothing for an input that is a resource. The output stays a reference only if it is the op's
 * only one, and the input is the first; otherwise it is the variable's present value. */
TF_CAPI_EXPORT void TF_OpKernelContext_ForwardRefInputToRefOutput(TF_OpKernelContext *context,
                                                                  int32_t index,
                                                                  int32_t output_index);
TF_CAPI_EXPORT void TF_AssignRefVariable(TF_OpKernelContext *context, int variable_index,
                                         int output_index, int value_index, bool use_locking,
                                         bool validate_shape,
                                         void (*copy)(TF_OpKernelContext *context,
                                                      TF_Tensor *source, TF_Tensor *target),
                                         TF_Status *status);
/* TF_UNIMPLEMENTED: the host runs the op TemporaryVariable itself, and no other can declare one. */
TF_CAPI_EXPORT void TF_TemporaryVariable(TF_OpKernelContext *context, TF_DataType type,
                                         const int64_t *dims, int num_dims, TF_StringView *name,
                                         void (*allocate)(TF_OpKernelContext *, TF_Tensor *,
                                                          TF_DataType, const int64_t *, int,
                                                          TF_Status *),
                                         TF_Status *status);
/* Moves the variable's value to output 0. */
TF_CAPI_EXPORT void TF_DestroyTemporaryVariable(TF_OpKernelContext *context, int variable_index,
                                                TF_StringView *name, TF_Status *status);

/* ---- Variants ---- */

/* These set output 0 to the sum of the inputs, and to zeros like input 0. Variants live in host
 * memory, so the CPU's kernels for AddN and ZerosLike do it, and the callbacks are not called.
 * TF_UNIMPLEMENTED if it has no such kernel. */
TF_CAPI_EXPORT void TF_AddNVariant(TF_OpKernelContext *context,
                                   void (*add)(TF_OpKernelContext *context, TF_Tensor *a,
                                               TF_Tensor *b, TF_Tensor *sum),
                                   TF_Status *status);
TF_CAPI_EXPORT void TF_ZerosLikeVariant(TF_OpKernelContext *context,
                                        void (*zeros_like)(TF_OpKernelContext *context,
                                                           TF_Tensor *input, TF_Tensor *zeros),
                                        TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif
