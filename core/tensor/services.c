#include "tensor/services.h"

#include "tensor/object.h"
#include "tensor/string.h"
#include "tensor/variable.h"

/* Gives the plugin a header that was filled with the outcome `code`, or deletes it. */
static tfp_code hand_over(struct tensor *tensor, tfp_code code, tfp_tensor **result) {
  if (code != TFP_OK) {
    tensor_delete(tensor);
    return code;
  }
  *result = &tensor->view;
  return TFP_OK;
}

static tfp_code create(tfp_dtype dtype, int32_t rank, const int64_t *dims, tfp_tensor **result,
                       tfp_status *status) {
  struct tensor *tensor = tensor_new();
  if (tensor == NULL) {
    return status_no_memory(status);
  }
  return hand_over(tensor, tensor_create(tensor, dtype, (tfp_shape){rank, dims}, status), result);
}

static tfp_code keep(const tfp_tensor *from, tfp_tensor **result, tfp_status *status) {
  struct tensor *tensor = tensor_new();
  if (tensor == NULL) {
    return status_no_memory(status);
  }
  return hand_over(tensor, tensor_keep(tensor, tensor_of(from), status), result);
}

static tfp_code keep_part(const tfp_tensor *from, int64_t first, int32_t rank, const int64_t *dims,
                          tfp_tensor **result, tfp_status *status) {
  struct tensor *tensor = tensor_new();
  if (tensor == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = tensor_keep_part(tensor, tensor_of(from), first, (tfp_shape){rank, dims}, status);
  return hand_over(tensor, code, result);
}

static tfp_code to_host(const tfp_tensor *from, tfp_tensor **result, tfp_status *status) {
  struct tensor *tensor = tensor_new();
  if (tensor == NULL) {
    return status_no_memory(status);
  }
  return hand_over(tensor, tensor_transfer(tensor, tensor_of(from), NULL, status), result);
}

static void release(tfp_tensor *tensor) {
  tensor_delete((struct tensor *)tensor);
}

const tfp_tensor_services tensor_services = {
    .struct_size = TFP_TENSOR_SERVICES_SIZE,
    .dtype_size = dtype_size,
    .dtype_name = dtype_name,
    .create = create,
    .keep = keep,
    .keep_part = keep_part,
    .to_host = to_host,
    .release = release,
    .copy_elements = elements_copy,
    .string_view = string_view,
    .string_reset = string_reset,
    .object_create = object_create,
    .object_ref = object_ref,
    .object_unref = object_unref,
    .object_payload = object_payload,
    .object_is_shared = object_is_shared,
};

static tfp_code read_variable(const tfp_tensor *handle, tfp_tensor **result, tfp_status *status) {
  struct variable *variable = NULL;
  TRY(variable_of(handle, &variable, status));
  struct tensor *tensor = tensor_new();
  if (tensor == NULL) {
    return status_no_memory(status);
  }
  return hand_over(tensor, variable_read(variable, tensor, status), result);
}

static tfp_code assign_variable(const tfp_tensor *handle, const tfp_tensor *value,
                                tfp_status *status) {
  struct variable *variable = NULL;
  TRY(variable_of(handle, &variable, status));
  return variable_assign(variable, tensor_of(value), false, status);
}

static tfp_code edit_variable(const tfp_tensor *handle, tfp_variable_editor editor, void *context,
                              tfp_status *status) {
  struct variable *variable = NULL;
  TRY(variable_of(handle, &variable, status));
  return variable_edit(variable, editor, context, status);
}

static tfp_code edit_variables(const tfp_tensor *const *handles, int32_t count,
                               tfp_variables_editor editor, void *context, tfp_status *status) {
  if (count > TFP_MAX_EDITED_VARIABLES) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "at most %d variables can change together, not %d",
                TFP_MAX_EDITED_VARIABLES, count);
  }
  struct variable *variables[TFP_MAX_EDITED_VARIABLES] = {0};
  for (int32_t i = 0; i < count; i++) {
    TRY(variable_of(handles[i], &variables[i], status));
  }
  return variables_edit(variables, count, editor, context, status);
}

const tfp_variable_services variable_services = {
    .struct_size = TFP_VARIABLE_SERVICES_SIZE,
    .read = read_variable,
    .assign = assign_variable,
    .edit = edit_variable,
    .edit_together = edit_variables,
};
