/* Ops that name, read and replace variables. */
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
  if (role_of(use->def) == ROLE_VARIABLE && variable_is_anonymous(use->attrs)) {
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

static tfp_code infer_declared(tfp_call *call) {
  tfp_shape shape = attrs_find(call->attrs, "shape")->shapes[0];
  return call_services.set_shape(call, 0, shape.rank, shape.dims);
}

/* The first Variable op wrote an unknown shape like that of a scalar. */
static tfp_code infer_declared_vaguely(tfp_call *call) {
  return attrs_find(call->attrs, "shape")->shapes[0].rank == 0 ? TFP_OK : infer_declared(call);
}

static tfp_code run_temporary(tfp_call *call) {
  tfp_object *variable = variable_create(call_of(call)->use->name);
  return resource_handle(call_output(call, 0), variable, call->status);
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

static tfp_code check_shape(tfp_call *call, tfp_shape shape) {
  tfp_shape given = shape_of(call->inputs[1]);
  if (!shape_compatible(shape, given)) {
    return FAIL(call->status, TFP_INVALID_ARGUMENT, "the variable has shape %s and cannot take %s",
                shape_text(shape).text, shape_text(given).text);
  }
  return TFP_OK;
}

static tfp_code infer_reference_assign(tfp_call *call) {
  if (call->output_count == 0) {
    return TFP_OK;
  }
  const tfp_tensor *variable = call->inputs[0];
  const tfp_tensor *value = call->inputs[1];
  if (attrs_find(call->attrs, "validate_shape")->ints[0] == 0) {
    return call_services.set_shape(call, 0, value->rank, value->dims);
  }
  TRY(check_shape(call, shape_of(variable)));
  const tfp_tensor *known = variable->rank < 0 || value->count >= 0 ? value : variable;
  return call_services.set_shape(call, 0, known->rank, known->dims);
}

static tfp_code run_reference_assign(tfp_call *call) {
  struct variable *variable = NULL;
  TRY(variable_of(call->inputs[0], &variable, call->status));
  const tfp_attr *declared = attrs_find(call->attrs, DECLARED_SHAPE_ATTR);
  if (declared != NULL && declared->kind == TFP_ATTR_SHAPE && declared->count == 1 &&
      variable_dtype(variable) == TFP_NO_TYPE &&
      attrs_find(call->attrs, "validate_shape")->ints[0] != 0) {
    TRY(check_shape(call, declared->shapes[0]));
  }
  return run_assign(call);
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

#define NAMED "shape: shape; dtype: type; container: string = ''; shared_name: string = ''"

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
    {BUILTIN_OP("Variable", ROLE_REFERENCE, NULL, "ref: Ref(dtype)", NAMED), .op.flags = READS,
     .op.infer = infer_declared_vaguely},
    {BUILTIN_OP("VariableV2", ROLE_REFERENCE, NULL, "ref: Ref(dtype)", NAMED), .op.flags = READS,
     .op.infer = infer_declared},
    {BUILTIN_OP("TemporaryVariable", ROLE_TEMPORARY, NULL, "ref: Ref(dtype)",
                "shape: shape; dtype: type; var_name: string = ''"),
     .op.flags = READS, .op.infer = infer_declared},
    {BUILTIN_OP("_NewVariable", ROLE_RESOURCE, NULL, "resource: resource", NULL), .op.flags = READS,
     .op.infer = infer_scalar, .kernel.flags = TFP_KERNEL_SETS_OUTPUTS,
     .kernel.run = run_temporary},
    {BUILTIN_OP("Assign", ROLE_ASSIGN, "ref: Ref(T); value: T", "output_ref: Ref(T)",
                "T: type; validate_shape: bool = true; use_locking: bool = true"),
     .op.flags = TFP_OP_STATEFUL | TFP_OP_TAKES_VARIABLES, .op.infer = infer_reference_assign,
     .kernel.run = run_reference_assign},
    {BUILTIN_OP("IsVariableInitialized", ROLE_RESOURCE, "ref: Ref(dtype)", "is_initialized: bool",
                "dtype: type"),
     .op.flags = READS | TFP_OP_TAKES_VARIABLES, .op.infer = infer_scalar,
     .kernel.run = run_is_initialized},
};

const struct builtin_table builtin_variables = {rows, COUNT_OF(rows)};
