/* kernels.h: the inputs and outputs of a running kernel. */
#include "api/kernel.h"
#include "op/kernel.h"
#include "tensor/stream.h"

void TF_OpKernelContext_Failure(TF_OpKernelContext *context, TF_Status *status) {
  foreign_context_fail(context, (const tfp_status *)status);
}

void TF_RunAsyncOpKernelDoneCallback(TF_AsyncOpKernelDoneCallback *done) {
  foreign_context_add_pending((TF_OpKernelContext *)done, -1);
}

void TF_IncNumDeferredOps(TF_OpKernelContext *context) {
  foreign_context_add_pending(context, 1);
}

void TF_DecNumDeferredOps(TF_OpKernelContext *context) {
  foreign_context_add_pending(context, -1);
}

int TF_NumInputs(TF_OpKernelContext *context) {
  return context->call->input_count;
}

static const struct op_use *use_of(const TF_OpKernelContext *context) {
  return call_of(context->call)->use;
}

/* The call has no output for a reference that is the first input again. */
int TF_NumOutputs(TF_OpKernelContext *context) {
  const struct node *source = use_of(context)->source;
  return source != NULL ? source->output_count : context->call->output_count;
}

/* A reference's type is that of its elements, plus DTYPE_REFERENCE_OFFSET. */
static TF_DataType declared_type(const struct arg_def *args, const tfp_attrs *attrs, int port) {
  for (; port >= arg_length(args, attrs); args++) {
    port -= arg_length(args, attrs);
  }
  return (TF_DataType)(arg_dtype(args, attrs, port) + (args->is_ref ? DTYPE_REFERENCE_OFFSET : 0));
}

TF_DataType TF_InputDatatype(TF_OpKernelContext *context, int index) {
  const struct op_use *use = use_of(context);
  return index >= 0 && index < use->input_count ? declared_type(use->def->inputs, use->attrs, index)
                                                : 0;
}

TF_DataType TF_ExpectedOutputDataType(TF_OpKernelContext *context, int index) {
  const struct op_use *use = use_of(context);
  return index >= 0 && index < TF_NumOutputs(context)
             ? declared_type(use->def->outputs, use->attrs, index)
             : 0;
}

bool api_input_is_reference(const TF_OpKernelContext *context, int index) {
  const struct op_use *use = use_of(context);
  return (int)declared_type(use->def->inputs, use->attrs, index) > DTYPE_REFERENCE_OFFSET &&
         variable_in(context->call->inputs[index]) != NULL;
}

/* TensorFlow counts the CPU's own memory as a device's, except where a kernel asks otherwise. */
static bool is_host_memory(const TF_OpKernelContext *context, const struct arg_def *args,
                           int port) {
  const tfp_attrs *attrs = context->call->attrs;
  for (; port >= arg_length(args, attrs); args++) {
    port -= arg_length(args, attrs);
  }
  return kernel_names_host_argument(&context->node->kernel->table, args) ||
         !dtype_is_plain(arg_dtype(args, attrs, port));
}

bool TF_IsHostMemoryInput(TF_OpKernelContext *context, int index, TF_Status *status) {
  return api_check_input(context, index, api_status(status)) == TFP_OK &&
         is_host_memory(context, use_of(context)->def->inputs, index);
}

bool TF_IsHostMemoryOutput(TF_OpKernelContext *context, int index, TF_Status *status) {
  return api_check_output(context, index, api_status(status)) == TFP_OK &&
         is_host_memory(context, use_of(context)->def->outputs, index);
}

static tfp_code find_argument(const struct op_use *use, const char *name,
                              const struct arg_def **arg, int *start, tfp_status *status) {
  *start = 0;
  for (int32_t i = 0; i < use->def->input_count; i++) {
    *arg = &use->def->inputs[i];
    if (strcmp((*arg)->name, name) == 0) {
      return TFP_OK;
    }
    *start += arg_length(*arg, use->attrs);
  }
  return FAIL(status, TFP_INVALID_ARGUMENT, "the op has no input '%s'", name);
}

void TF_InputRange(TF_OpKernelContext *context, const char *name, TF_InputRange_Args *args) {
  const struct arg_def *arg = NULL;
  int start = 0;
  bool found =
      find_argument(use_of(context), name, &arg, &start, api_status(args->status)) == TFP_OK;
  args->start = found ? start : -1;
  args->stop = found ? start + arg_length(arg, context->call->attrs) : -1;
}

TF_Tensor *api_kernel_tensor(struct tensor *tensor, tfp_code code, tfp_status *status) {
  struct tensor *header = code == TFP_OK ? tensor_new() : NULL;
  if (header != NULL) {
    tensor_move(header, tensor);
  } else if (code == TFP_OK) {
    status_no_memory(status);
  }
  tensor_clear(tensor);
  return (TF_Tensor *)header;
}

tfp_code api_kernel_input(TF_OpKernelContext *context, int index, struct tensor *input,
                          tfp_status *status) {
  if (api_input_is_reference(context, index)) {
    return claims_lend(&context->claims, context->call, index, input, status);
  }
  const struct tensor *given = tensor_of(context->call->inputs[index]);
  /* Kernels count on TensorFlow's alignment, which part of another tensor may lack. */
  return TF_TensorIsAligned((const TF_Tensor *)given) ? tensor_keep(input, given, status)
                                                      : tensor_clone(input, given, status);
}

void TF_GetInput(TF_OpKernelContext *context, int index, TF_Tensor **tensor, TF_Status *status) {
  tfp_status *own = api_status(status);
  if (api_check_input(context, index, own) == TFP_OK) {
    struct tensor input = {0};
    *tensor = api_kernel_tensor(&input, api_kernel_input(context, index, &input, own), own);
  }
}

void TF_GetInputByName(TF_OpKernelContext *context, const char *name, TF_Tensor **tensor,
                       TF_Status *status) {
  tfp_status *own = api_status(status);
  const struct arg_def *arg = NULL;
  int start = 0;
  if (find_argument(use_of(context), name, &arg, &start, own) != TFP_OK) {
    return;
  }
  if (arg_length(arg, context->call->attrs) == 1) {
    TF_GetInput(context, start, tensor, status);
  } else {
    status_format(own, TFP_INVALID_ARGUMENT, "input '%s' is a list; use TF_InputRange", name);
  }
}

/* A service reports in the call's status, and the kernel decides what becomes of that. */
static tfp_code pass_on_failure(tfp_call *call, tfp_status *status) {
  tfp_code code = call->status->code == TFP_OK ? TFP_OK : status_copy(status, call->status);
  status_clear(call->status);
  return code;
}

tfp_code api_kernel_set_output(TF_OpKernelContext *context, int index, const struct tensor *tensor,
                               tfp_status *status) {
  TRY(api_check_output(context, index, status));
  call_services.set_output(context->call, index, &tensor->view);
  return pass_on_failure(context->call, status);
}

void TF_SetOutput(TF_OpKernelContext *context, int index, const TF_Tensor *tensor,
                  TF_Status *status) {
  api_kernel_set_output(context, index, api_tensor(tensor), api_status(status));
}

static TF_Tensor *share_output(tfp_call *call, int index, tfp_status *status) {
  struct tensor output = {0};
  return api_kernel_tensor(&output, tensor_keep(&output, call_output(call, index), status), status);
}

static tfp_code count_elements(tfp_shape shape, int64_t *count, tfp_status *status) {
  TRY(shape_count(shape, count, status));
  for (int32_t i = 0; i < shape.rank; i++) {
    *count = shape.dims[i] < 0 ? TFP_UNKNOWN_SIZE : *count;
  }
  return *count >= 0 ? TFP_OK
                     : FAIL(status, TFP_INVALID_ARGUMENT, "no tensor can have shape %s",
                            shape_text(shape).text);
}

TF_Tensor *TF_AllocateOutput(TF_OpKernelContext *context, int index, TF_DataType type,
                             const int64_t *dims, int num_dims, size_t length, TF_Status *status) {
  (void)type;
  (void)length;
  return TF_ForwardInputOrAllocateOutput(context, NULL, 0, index, dims, num_dims, NULL, status);
}

static bool can_forward(tfp_call *call, int input, int output, int64_t count) {
  if (input < 0 || input >= call->input_count) {
    return false;
  }
  const tfp_tensor *view = call->inputs[input];
  return view->dtype == call->outputs[output]->dtype && view->count == count &&
         view->device == call_of(call)->output_plans[output].home &&
         TF_TensorIsAligned((const TF_Tensor *)view) &&
         call_services.input_is_exclusive(call, input);
}

static tfp_code forward(TF_OpKernelContext *context, int input, int output, tfp_shape shape,
                        tfp_status *status) {
  struct tensor reshaped = {0};
  tfp_code code =
      tensor_keep_part(&reshaped, tensor_of(context->call->inputs[input]), 0, shape, status);
  if (code == TFP_OK) {
    code = api_kernel_set_output(context, output, &reshaped, status);
  }
  tensor_clear(&reshaped);
  return code;
}

TF_Tensor *TF_ForwardInputOrAllocateOutput(TF_OpKernelContext *context, const int *candidates,
                                           int num_candidates, int index, const int64_t *dims,
                                           int num_dims, int *forwarded_input, TF_Status *status) {
  tfp_status *own = api_status(status);
  tfp_call *call = context->call;
  tfp_shape shape = {num_dims, dims};
  int64_t count = 0;
  if (api_check_output(context, index, own) != TFP_OK ||
      count_elements(shape, &count, own) != TFP_OK) {
    return NULL;
  }
  int input = -1;
  for (int i = 0; input < 0 && i < num_candidates; i++) {
    input = can_forward(call, candidates[i], index, count) ? candidates[i] : -1;
  }
  if (forwarded_input != NULL) {
    *forwarded_input = input;
  }
  if (input >= 0) {
    forward(context, input, index, shape, own);
  } else {
    call_services.allocate_output(call, index, num_dims, dims);
    pass_on_failure(call, own);
  }
  return own->code == TFP_OK ? share_output(call, index, own) : NULL;
}

TF_Tensor *TF_GetMutableOutput(TF_OpKernelContext *context, int index, TF_Status *status) {
  tfp_status *own = api_status(status);
  if (api_check_output(context, index, own) != TFP_OK) {
    return NULL;
  }
  if (call_output(context->call, index)->buffer == NULL) {
    status_format(own, TFP_FAILED_PRECONDITION, "output %d has not been allocated or set", index);
    return NULL;
  }
  return share_output(context->call, index, own);
}

static tfp_code allocate_temporary(struct tensor *tensor, tfp_dtype dtype, tfp_shape shape,
                                   tfp_device *home, tfp_status *status) {
  int64_t count = 0;
  TRY(count_elements(shape, &count, status));
  if (dtype_size(dtype) == 0) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "there are no tensors of type %d", dtype);
  }
  TRY(tensor_describe(tensor, dtype, shape, status));
  return tensor_allocate_at(tensor, dtype_is_plain(dtype) ? home : NULL, status);
}

TF_Tensor *TF_AllocateTemp(TF_OpKernelContext *context, TF_DataType type, const int64_t *dims,
                           int num_dims, TF_AllocatorAttributes *attributes, TF_Status *status) {
  tfp_status *own = api_status(status);
  if (attributes != NULL && attributes->struct_size == 0) {
    status_format(own, TFP_INVALID_ARGUMENT, "set the struct_size of the TF_AllocatorAttributes");
    return NULL;
  }
  bool on_host = attributes != NULL && attributes->on_host;
  tfp_device *home = on_host ? NULL : device_home(call_of(context->call)->device);
  struct tensor tensor = {0};
  return api_kernel_tensor(
      &tensor, allocate_temporary(&tensor, type, (tfp_shape){num_dims, dims}, home, own), own);
}
