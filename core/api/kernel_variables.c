/* kernels_experimental.h: variables and references. */
#include "api/kernel.h"

typedef void (*copier)(TF_OpKernelContext *context, TF_Tensor *source, TF_Tensor *target);

static tfp_code variable_at(TF_OpKernelContext *context, int index, struct variable **variable,
                            tfp_status *status) {
  TRY(api_check_input(context, index, status));
  return variable_of(context->call->inputs[index], variable, status);
}

static tfp_code assign(TF_OpKernelContext *context, int variable_index, int value_index,
                       bool validate_shape, tfp_status *status) {
  struct variable *variable = NULL;
  TRY(variable_at(context, variable_index, &variable, status));
  TRY(api_check_input(context, value_index, status));
  TRY(claims_end(&context->claims, status));
  return variable_assign(variable, tensor_of(context->call->inputs[value_index]), validate_shape,
                         status);
}

void TF_AssignVariable(TF_OpKernelContext *context, int variable_index, int value_index,
                       bool validate_shape, copier copy, TF_Status *status) {
  (void)copy;
  assign(context, variable_index, value_index, validate_shape, api_status(status));
  TF_OpKernelContext_Failure(context, status);
}

static TF_Tensor *lend(TF_OpKernelContext *context, int index, tfp_status *status) {
  struct tensor value = {0};
  tfp_code code = api_check_input(context, index, status);
  if (code == TFP_OK) {
    code = claims_lend(&context->claims, context->call, index, &value, status);
  }
  return api_kernel_tensor(&value, code, status);
}

void TF_AssignUpdateVariable(TF_OpKernelContext *context, int variable_index, int value_index,
                             int op, int is_variant, copier copy,
                             void (*update)(TF_OpKernelContext *context, TF_Tensor *variable,
                                            TF_Tensor *value, int op),
                             TF_Status *status) {
  (void)is_variant;
  (void)copy;
  tfp_status *own = api_status(status);
  TF_Tensor *variable = lend(context, variable_index, own);
  TF_Tensor *value = NULL;
  if (variable != NULL) {
    TF_GetInput(context, value_index, &value, status);
  }
  if (value != NULL) {
    const tfp_tensor *held = &api_tensor(variable)->view;
    const tfp_tensor *given = &api_tensor(value)->view;
    if (held->dtype == given->dtype && shape_equal(shape_of(held), shape_of(given))) {
      update(context, variable, value, op);
      return;
    }
    status_format(
        own, TFP_INVALID_ARGUMENT,
        "a variable of %s %s cannot be updated with %s %s; type and shape must be the same",
        dtype_name(held->dtype), shape_text(shape_of(held)).text, dtype_name(given->dtype),
        shape_text(shape_of(given)).text);
  }
  TF_DeleteTensor(variable);
  TF_DeleteTensor(value);
  TF_OpKernelContext_Failure(context, status);
}

void TF_GetInputTensorFromVariable(TF_OpKernelContext *context, int variable_index, bool lock_held,
                                   bool is_variant, bool sparse, copier copy, TF_Tensor **tensor,
                                   TF_Status *status) {
  (void)lock_held;
  (void)is_variant;
  (void)sparse;
  (void)copy;
  *tensor = lend(context, variable_index, api_status(status));
  TF_OpKernelContext_Failure(context, status);
}

void TF_MaybeLockVariableInputMutexesInOrder(TF_OpKernelContext *context, bool exclusive,
                                             bool sparse, const int *indices, size_t count,
                                             copier copy, TF_VariableInputLockHolder **holder,
                                             TF_Status *status) {
  (void)exclusive;
  (void)sparse;
  (void)copy;
  tfp_status *own = api_status(status);
  for (size_t i = 0; own->code == TFP_OK && i < count; i++) {
    api_check_input(context, indices[i], own);
  }
  bool locked = own->code == TFP_OK && claims_begin(&context->claims, context->call, own) == TFP_OK;
  *holder = locked ? (TF_VariableInputLockHolder *)&context->claims : NULL;
  TF_OpKernelContext_Failure(context, status);
}

/* The claims end with the kernel, which may still be writing to what it was lent. */
void TF_ReleaseVariableInputLockHolder(TF_VariableInputLockHolder *holder) {
  (void)holder;
}

bool TF_IsRefInput(TF_OpKernelContext *context, int index, TF_Status *status) {
  return api_check_input(context, index, api_status(status)) == TFP_OK &&
         api_input_is_reference(context, index);
}

/* The host passes on the first input itself, if that is the only output. Any other output that is
 * declared a reference is an ordinary tensor. */
static tfp_code forward_reference(TF_OpKernelContext *context, int input, int output,
                                  tfp_status *status) {
  if (input == 0 && output == 0 && context->call->output_count < TF_NumOutputs(context)) {
    return TFP_OK;
  }
  struct tensor value = {0};
  tfp_code code = api_kernel_input(context, input, &value, status);
  if (code == TFP_OK) {
    code = api_kernel_set_output(context, output, &value, status);
  }
  tensor_clear(&value);
  return code;
}

void TF_OpKernelContext_ForwardRefInputToRefOutput(TF_OpKernelContext *context, int32_t index,
                                                   int32_t output_index) {
  tfp_status status = {0};
  if (api_check_input(context, index, &status) == TFP_OK &&
      TF_InputDatatype(context, index) != TF_RESOURCE) {
    forward_reference(context, index, output_index, &status);
  }
  foreign_context_fail(context, &status);
  status_clear(&status);
}

void TF_AssignRefVariable(TF_OpKernelContext *context, int variable_index, int output_index,
                          int value_index, bool use_locking, bool validate_shape, copier copy,
                          TF_Status *status) {
  (void)use_locking;
  (void)copy;
  tfp_status *own = api_status(status);
  if (assign(context, variable_index, value_index, validate_shape, own) == TFP_OK) {
    forward_reference(context, variable_index, output_index, own);
  }
  TF_OpKernelContext_Failure(context, status);
}

void TF_TemporaryVariable(TF_OpKernelContext *context, TF_DataType type, const int64_t *dims,
                          int num_dims, TF_StringView *name,
                          void (*allocate)(TF_OpKernelContext *, TF_Tensor *, TF_DataType,
                                           const int64_t *, int, TF_Status *),
                          TF_Status *status) {
  (void)type;
  (void)dims;
  (void)num_dims;
  (void)name;
  (void)allocate;
  status_format(api_status(status), TFP_UNIMPLEMENTED,
                "a kernel cannot declare a reference variable, since the compiler has to know "
                "each; use the op TemporaryVariable, which needs no kernel");
  TF_OpKernelContext_Failure(context, status);
}

static tfp_code destroy_temporary(TF_OpKernelContext *context, int index, tfp_status *status) {
  struct variable *variable = NULL;
  TRY(variable_at(context, index, &variable, status));
  TRY(claims_end(&context->claims, status));
  struct tensor value = {0};
  tfp_code code = variable_read(variable, &value, status);
  if (code == TFP_OK) {
    code = api_kernel_set_output(context, 0, &value, status);
    variable_reset(variable);
  }
  tensor_clear(&value);
  return code;
}

void TF_DestroyTemporaryVariable(TF_OpKernelContext *context, int variable_index,
                                 TF_StringView *name, TF_Status *status) {
  (void)name;
  destroy_temporary(context, variable_index, api_status(status));
  TF_OpKernelContext_Failure(context, status);
}
