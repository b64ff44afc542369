/* What the files for kernels.h, kernels_experimental.h and ops.h share. */
#ifndef CORE_API_KERNEL_H
#define CORE_API_KERNEL_H

#include "api/internal.h"
#include "foreign/kernel.h"

#include <tensorflow/c/kernels_experimental.h>

static inline tfp_code api_check_index(const char *noun, int64_t index, int32_t count,
                                       tfp_code code, tfp_status *status) {
  if (index >= 0 && index < count) {
    return TFP_OK;
  }
  return status_format(status, code, "there is no %s %lld: the op has %d", noun, (long long)index,
                       count);
}

/* Both are OUT_OF_RANGE. */
static inline tfp_code api_check_input(const TF_OpKernelContext *context, int index,
                                       tfp_status *status) {
  return api_check_index("input", index, context->call->input_count, TFP_OUT_OF_RANGE, status);
}

static inline tfp_code api_check_output(const TF_OpKernelContext *context, int index,
                                        tfp_status *status) {
  return api_check_index("output", index, context->call->output_count, TFP_OUT_OF_RANGE, status);
}

/* Makes `holder` a node with nothing but the call's attributes, for TF_OperationGetAttr*. False,
 * with NOT_FOUND, if none has that name. */
bool api_attr_holder(const tfp_call *call, const char *name, struct node *holder,
                     TF_Status *status);

/* Whether the input, which exists, is the handle of a TensorFlow 1 variable. */
bool api_input_is_reference(const TF_OpKernelContext *context, int index);

/* Moves `tensor` into a header that the kernel will delete. If `code` is a failure, clears it and
 * returns NULL. */
TF_Tensor *api_kernel_tensor(struct tensor *tensor, tfp_code code, tfp_status *status);
/* An input that exists, for the kernel to keep. */
tfp_code api_kernel_input(TF_OpKernelContext *context, int index, struct tensor *input,
                          tfp_status *status);
/* tfp_call_services.set_output, with a status of the caller's. */
tfp_code api_kernel_set_output(TF_OpKernelContext *context, int index, const struct tensor *tensor,
                               tfp_status *status);

static inline TF_StringView client_string_view(const char *string) {
  return (TF_StringView){string, strlen(string)};
}

#endif
