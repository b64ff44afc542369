/* The abstract API, by which one piece of code either runs eagerly or traces a function.
 *
 * Clients rely on an eager abstract tensor being the very TFE_TensorHandle, and an eager context
 * the TFE_Context. So a traced one is told apart by its address, which is one past its record's. */
#include "api/eager.h"
#include "graph/builder.h"
#include <stdlib.h>
#include <tensorflow/c/eager/c_api_unified_experimental.h>

struct tracing {
  TF_Graph *graph;
  char *name;
  ARRAY_OF(TF_Output) parameters;
};

struct TF_AbstractOp {
  TF_ExecutionContext *context;
  char *type;
  TFE_Op *eager;
  TF_OperationDescription *traced; /* from when it has a name */
};

struct TF_OutputList {
  ARRAY_OF(TF_AbstractTensor *) tensors;
};

static void *as_traced(void *record) {
  return record == NULL ? NULL : (char *)record + 1;
}

/* NULL for an eager one. */
static void *traced_record(void *object) {
  return (uintptr_t)object % 2 == 1 ? (char *)object - 1 : NULL;
}

static tfp_code refuse(const char *reason, TF_Status *status) {
  return FAIL(own_status(status), TFP_INVALID_ARGUMENT, "%s", reason);
}

static tfp_code out_of_order(const char *reason, TF_Status *status) {
  return FAIL(own_status(status), TFP_FAILED_PRECONDITION, "%s", reason);
}

void TF_SetTracingImplementation(const char *name, TF_Status *status) {
  if (api_enter(name, "name", status) == TFP_OK && strcmp(name, "graphdef") != 0) {
    status_format(own_status(status), TFP_INVALID_ARGUMENT,
                  "there is no tracing by '%s'; use 'graphdef'", name);
  }
}

TF_ExecutionContext *TF_NewEagerExecutionContext(TFE_ContextOptions *options, TF_Status *status) {
  return (TF_ExecutionContext *)TFE_NewContext(options, status);
}

static void free_tracing(struct tracing *tracing) {
  TF_DeleteGraph(tracing->graph);
  free(tracing->name);
  free(tracing->parameters.items);
  free(tracing);
}

TF_ExecutionContext *TF_CreateFunction(const char *name, TF_Status *status) {
  tfp_status *own = api_status(status);
  struct tracing *tracing = calloc(1, sizeof *tracing);
  if (tracing == NULL) {
    status_no_memory(own);
    return NULL;
  }
  *tracing = (struct tracing){TF_NewGraph(), strdup(name)};
  if (tracing->graph == NULL || tracing->name == NULL) {
    free_tracing(tracing);
    status_no_memory(own);
    return NULL;
  }
  return as_traced(tracing);
}

void TF_DeleteExecutionContext(TF_ExecutionContext *context) {
  struct tracing *tracing = traced_record(context);
  if (tracing != NULL) {
    free_tracing(tracing);
  } else {
    TFE_DeleteContext((TFE_Context *)context);
  }
}

TFE_Context *TF_ExecutionContextGetTFEContext(TF_ExecutionContext *context, TF_Status *status) {
  if (api_enter(context, "context", status) == TFP_OK && traced_record(context) != NULL) {
    refuse("the context traces a function, and so has no TFE_Context", status);
    return NULL;
  }
  return (TFE_Context *)context;
}

static struct tracing *tracing_of(TF_ExecutionContext *context, TF_Status *status) {
  if (api_enter(context, "context", status) == TFP_OK && traced_record(context) == NULL) {
    refuse("that needs a context from TF_CreateFunction, and this one is eager", status);
  }
  return traced_record(context);
}

static TF_AbstractTensor *new_traced_tensor(TF_Output output, TF_Status *status) {
  TF_Output *record = malloc(sizeof *record);
  if (record == NULL) {
    status_no_memory(own_status(status));
    return NULL;
  }
  *record = output;
  return as_traced(record);
}

TF_AbstractTensor *TF_CreateAbstractTensorFromEagerTensor(TFE_TensorHandle *handle,
                                                          TF_Status *status) {
  api_enter(handle, "handle", status);
  return (TF_AbstractTensor *)handle;
}

TFE_TensorHandle *TF_AbstractTensorGetEagerTensor(TF_AbstractTensor *tensor, TF_Status *status) {
  if (api_enter(tensor, "tensor", status) == TFP_OK && traced_record(tensor) != NULL) {
    refuse("the tensor belongs to a function that is being traced, and so has no value", status);
    return NULL;
  }
  return (TFE_TensorHandle *)tensor;
}

void TF_DeleteAbstractTensor(TF_AbstractTensor *tensor) {
  if (traced_record(tensor) != NULL) {
    free(traced_record(tensor));
  } else {
    TFE_DeleteTensorHandle((TFE_TensorHandle *)tensor);
  }
}

TF_AbstractTensor *TF_AddFunctionParameter(TF_ExecutionContext *context, TF_DataType dtype,
                                           TF_Shape shape, TF_Status *status) {
  struct tracing *tracing = tracing_of(context, status);
  if (tracing == NULL) {
    return NULL;
  }
  struct text name = {0};
  text_format(&name, "input_%zu", tracing->parameters.count);
  TF_OperationDescription *desc = api_new_unique_operation(tracing->graph, "Placeholder", &name);
  TF_SetAttrType(desc, "dtype", dtype);
  TF_SetAttrShape(desc, "shape", shape.dim_sizes, shape.num_dims);
  TF_Output output = {TF_FinishOperation(desc, status), 0};
  if (output.oper != NULL && !ARRAY_PUSH(&tracing->parameters, output)) {
    status_no_memory(own_status(status));
  }
  return TF_GetCode(status) == TF_OK ? new_traced_tensor(output, status) : NULL;
}

TF_OutputList *TF_NewOutputList(void) {
  return calloc(1, sizeof(TF_OutputList));
}

void TF_DeleteOutputList(TF_OutputList *list) {
  if (list != NULL) {
    free(list->tensors.items);
    free(list);
  }
}

void TF_OutputListPushBack(TF_OutputList *list, TF_AbstractTensor *tensor, TF_Status *status) {
  tfp_status *own = api_status(status);
  if (!ARRAY_PUSH(&list->tensors, tensor)) {
    status_no_memory(own);
  }
}

void TF_OutputListSetNumOutputs(TF_OutputList *list, int num_outputs, TF_Status *status) {
  api_status(status);
  list->tensors.count = 0;
  for (int i = 0; i < num_outputs && TF_GetCode(status) == TF_OK; i++) {
    TF_OutputListPushBack(list, NULL, status);
  }
}

int TF_OutputListNumOutputs(TF_OutputList *list) {
  return (int)list->tensors.count;
}

TF_AbstractTensor *TF_OutputListGet(TF_OutputList *list, int index) {
  return index >= 0 && (size_t)index < list->tensors.count ? list->tensors.items[index] : NULL;
}

TF_AbstractOp *TF_NewAbstractOp(TF_ExecutionContext *context) {
  TF_AbstractOp *op = calloc(1, sizeof *op);
  if (op != NULL) {
    op->context = context;
  }
  return op;
}

void TF_DeleteAbstractOp(TF_AbstractOp *op) {
  if (op != NULL) {
    node_builder_destroy((struct node_builder *)op->traced);
    TFE_DeleteOp(op->eager);
    free(op->type);
    free(op);
  }
}

void TF_AbstractOpSetOpType(TF_AbstractOp *op, const char *type, TF_Status *status) {
  if (api_enter(op, "op", status) != TFP_OK) {
    return;
  }
  if (traced_record(op->context) == NULL) {
    TFE_DeleteOp(op->eager);
    op->eager = TFE_NewOp((TFE_Context *)op->context, type, status);
  } else if (op->traced != NULL) {
    out_of_order("the op has a type and a name already", status);
  } else {
    free(op->type);
    op->type = strdup(type);
    if (op->type == NULL) {
      status_no_memory(own_status(status));
    }
  }
}

void TF_AbstractOpSetOpName(TF_AbstractOp *op, const char *name, TF_Status *status) {
  const struct tracing *tracing = tracing_of(op == NULL ? NULL : op->context, status);
  if (op == NULL || tracing == NULL) {
    return;
  }
  if (op->type == NULL || op->traced != NULL) {
    out_of_order("give an op its name once, after its type", status);
    return;
  }
  struct text wanted = {0};
  text_format(&wanted, "%s", name);
  op->traced = api_new_unique_operation(tracing->graph, op->type, &wanted);
  if (op->traced == NULL) {
    status_no_memory(own_status(status));
  }
}

static tfp_code check_is_begun(const TF_AbstractOp *op, TF_Status *status) {
  TRY(api_enter(op, "op", status));
  return op->eager != NULL || op->traced != NULL
             ? TFP_OK
             : out_of_order("first give the op its type and, if it is traced, its name", status);
}

void TF_AbstractOpSetAttrType(TF_AbstractOp *op, const char *name, TF_DataType value,
                              TF_Status *status) {
  if (check_is_begun(op, status) != TFP_OK) {
    return;
  }
  if (op->eager != NULL) {
    TFE_OpSetAttrType(op->eager, name, value);
  } else {
    TF_SetAttrType(op->traced, name, value);
  }
}

static tfp_code execute(TFE_Op *op, int num_inputs, TF_AbstractTensor *const *inputs,
                        TF_OutputList *outputs, TF_Status *status) {
  for (int i = 0; i < num_inputs; i++) {
    TF_AbstractTensorGetEagerTensor(inputs[i], status);
    TRY(own_status(status)->code);
  }
  for (int i = 0; i < num_inputs; i++) {
    TRY(op_add_input(api_op(op), (tfp_handle *)inputs[i], own_status(status)));
  }
  int count = (int)outputs->tensors.count;
  TFE_Execute(op, (TFE_TensorHandle **)outputs->tensors.items, &count, status);
  return own_status(status)->code;
}

static tfp_code check_traced(TF_AbstractTensor *const *tensors, size_t count, TF_Status *status) {
  for (size_t i = 0; i < count; i++) {
    if (traced_record(tensors[i]) == NULL) {
      return refuse("a traced function cannot capture an eager tensor; make it a parameter",
                    status);
    }
  }
  return TFP_OK;
}

static tfp_code trace(TF_AbstractOp *op, int num_inputs, TF_AbstractTensor *const *inputs,
                      TF_OutputList *outputs, TF_Status *status) {
  TRY(check_traced(inputs, num_inputs < 0 ? 0 : (size_t)num_inputs, status));
  for (int i = 0; i < num_inputs; i++) {
    TF_AddInput(op->traced, *(const TF_Output *)traced_record(inputs[i]));
  }
  TF_Operation *node = TF_FinishOperation(op->traced, status);
  op->traced = NULL;
  TRY(own_status(status)->code);
  if ((size_t)TF_OperationNumOutputs(node) > outputs->tensors.count) {
    TF_OutputListSetNumOutputs(outputs, TF_OperationNumOutputs(node), status);
  }
  for (int i = 0; TF_GetCode(status) == TF_OK && i < TF_OperationNumOutputs(node); i++) {
    outputs->tensors.items[i] = new_traced_tensor((TF_Output){node, i}, status);
  }
  return own_status(status)->code;
}

void TF_ExecuteOperation(TF_AbstractOp *op, int num_inputs, TF_AbstractTensor *const *inputs,
                         TF_OutputList *outputs, TF_Status *status) {
  if (check_is_begun(op, status) != TFP_OK) {
    return;
  }
  if (op->eager != NULL) {
    execute(op->eager, num_inputs, inputs, outputs, status);
  } else {
    trace(op, num_inputs, inputs, outputs, status);
  }
}

static TF_Function *capture(const struct tracing *tracing, const TF_OutputList *outputs,
                            TF_Status *status) {
  size_t count = outputs->tensors.count;
  if (check_traced(outputs->tensors.items, count, status) != TFP_OK) {
    return NULL;
  }
  TF_Output *results = calloc(count + 1, sizeof *results);
  if (results == NULL) {
    status_no_memory(own_status(status));
    return NULL;
  }
  for (size_t i = 0; i < count; i++) {
    results[i] = *(const TF_Output *)traced_record(outputs->tensors.items[i]);
  }
  TF_Function *function =
      TF_GraphToFunction(tracing->graph, tracing->name, 0, -1, NULL, (int)tracing->parameters.count,
                         tracing->parameters.items, (int)count, results, NULL, NULL, NULL, status);
  free(results);
  return function;
}

TF_AbstractFunction *TF_FinalizeFunction(TF_ExecutionContext *context, TF_OutputList *outputs,
                                         TF_Status *status) {
  struct tracing *tracing = tracing_of(context, status);
  if (tracing == NULL) {
    return NULL;
  }
  TF_Function *function = capture(tracing, outputs, status);
  free_tracing(tracing);
  return (TF_AbstractFunction *)function;
}

void TF_DeleteAbstractFunction(TF_AbstractFunction *function) {
  TF_DeleteFunction((TF_Function *)function);
}

void TF_ExecutionContextRegisterFunction(TF_ExecutionContext *context,
                                         TF_AbstractFunction *function, TF_Status *status) {
  const struct tracing *tracing = traced_record(context);
  if (tracing != NULL) {
    TF_GraphCopyFunction(tracing->graph, (TF_Function *)function, NULL, status);
  } else {
    TFE_ContextAddFunction((TFE_Context *)context, (TF_Function *)function, status);
  }
}
