/* Ops that name, read and replace resource variables. */
#include "base/array.h"
#include "exec/builtin.h"
#include "tensor/variable.h"

#include <string.h>

/* The shared_name by which TensorFlow asks for a variable that nothing else can name. */
static const char anonymous_name[] = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

static const char *text_attr(const tfp_attrs *attrs, const char *name) {
  return attrs_find(attrs, name)->strings[0].data;
}

bool variable_is_anonymous(const tfp_attrs *attrs) {
  return strcmp(text_attr(attrs, "shared_name"), anonymous_name) == 0;
}

tfp_code variable_handle(const struct op_use *use, const tfp_device *device,
                         struct resources *resources, struct tensor *handle, tfp_status *status) {
  if (variable_is_anonymous(use->attrs)) {
    return resource_handle(handle, variable_create(text_attr(use->attrs, "debug_name")), status);
  }
  const char *name = text_attr(use->attrs, "shared_name");
  if (name[0] == '\0' && use->name != NULL) {
    name = use->name;
  }
  return resources_variable(resources, device, text_attr(use->attrs, "container"), name, handle,
                            status);
}

static tfp_code infer_scalar(tfp_call *call) {
  return call_services.set_shape(call, 0, 0, NULL);
}

static tfp_code infer_handle(tfp_call *call) {
  TRY(infer_scalar(call));
  tfp_shape shape = attrs_find(call->attrs, "shape")->shapes[0];
  tfp_dtype dtype = (tfp_dtype)attrs_find(call->attrs, "dtype")->ints[0];
  return call_services.set_content(call, 0, dtype, shape.rank, shape.dims);
}

static tfp_code run_handle(tfp_call *view) {
  const struct call *call = call_of(view);
  return variable_handle(call->use, environment_identity(call->environment, call->device),
                         call->environment->resources, call_output(view, 0), view->status);
}

static tfp_code infer_read(tfp_call *call) {
  const tfp_tensor *content = call_services.input_content(call, 0);
  if (content == NULL) {
    return TFP_OK;
  }
  if (content->dtype != call->outputs[0]->dtype) {
    return FAIL(call->status, TFP_INVALID_ARGUMENT, "the variable holds %s, not %s",
                dtype_name(content->dtype), dtype_name(call->outputs[0]->dtype));
  }
  return call_services.set_shape(call, 0, content->rank, content->dims);
}

static tfp_code run_read(tfp_call *call) {
  struct variable *variable = NULL;
  TRY(variable_of(call->inputs[0], &variable, call->status));
  tfp_dtype wanted = call->outputs[0]->dtype;
  TRY(variable_read(variable, call_output(call, 0), call->status));
  if (call->outputs[0]->dtype != wanted) {
    return FAIL(call->status, TFP_INVALID_ARGUMENT, "variable '%s' holds %s, not %s",
                variable_name(variable), dtype_name(call->outputs[0]->dtype), dtype_name(wanted));
  }
  return TFP_OK;
}

static tfp_code run_assign(tfp_call *call) {
  struct variable *variable = NULL;
  TRY(variable_of(call->inputs[0], &variable, call->status));
  bool same_shape = attrs_find(call->attrs, "validate_shape")->ints[0] != 0;
  return variable_assign(variable, tensor_of(call->inputs[1]), same_shape, call->status);
}

static tfp_code run_is_initialized(tfp_call *call) {
  struct variable *variable = variable_in(call->inputs[0]);
  *(bool *)call->outputs[0]->data = variable != NULL && variable_dtype(variable) != TFP_NO_TYPE;
  return TFP_OK;
}

static tfp_code run_destroy(tfp_call *call) {
  struct variable *variable = variable_in(call->inputs[0]);
  if (variable == NULL) {
    return FAIL(call->status, TFP_UNIMPLEMENTED, "only a variable can be destroyed by an op");
  }
  if (variable_dtype(variable) == TFP_NO_TYPE &&
      attrs_find(call->attrs, "ignore_lookup_error")->ints[0] == 0) {
    return FAIL(call->status, TFP_NOT_FOUND, "variable '%s' does not exist",
                variable_name(variable));
  }
  variable_reset(variable);
  return TFP_OK;
}

#define READS (TFP_OP_STATEFUL | TFP_OP_READS_ONLY)

static const struct builtin rows[] = {
    {BUILTIN_OP("VarHandleOp", ROLE_VARIABLE, NULL, "resource: resource",
                "container: string = ''; shared_name: string = ''; debug_name: string = ''; dtype: "
                "type; shape: shape; allowed_devices: list(string) = []"),
     .op.flags = READS, .op.infer = infer_handle, .kernel.flags = TFP_KERNEL_SETS_OUTPUTS,
     .kernel.run = run_handle},
    {BUILTIN_OP("ReadVariableOp", ROLE_READ, "resource: resource", "value: dtype", "dtype: type"),
     .op.flags = READS, .op.infer = infer_read, .kernel.flags = TFP_KERNEL_SETS_OUTPUTS,
     .kernel.run = run_read},
    {BUILTIN_OP("AssignVariableOp", ROLE_ASSIGN, "resource: resource; value: dtype", NULL,
                "dtype: type; validate_shape: bool = false"),
     .op.flags = TFP_OP_STATEFUL, .kernel.run = run_assign},
    {BUILTIN_OP("VarIsInitializedOp", ROLE_RESOURCE, "resource: resource", "is_initialized: bool",
                NULL),
     .op.flags = READS, .op.infer = infer_scalar, .kernel.run = run_is_initialized},
    {BUILTIN_OP("DestroyResourceOp", ROLE_RESOURCE, "resource: resource", NULL,
                "ignore_lookup_error: bool = true"),
     .op.flags = TFP_OP_STATEFUL, .kernel.run = run_destroy},
};

const struct builtin_table builtin_variables = {rows, COUNT_OF(rows)};
