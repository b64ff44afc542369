/* Building graphs, eager ops and gradients while memory runs out. */
#include "faults/sweep.h"

#include <string.h>
#include <tensorflow/c/eager/c_api_experimental.h>
#include <tfplug_tape.h>

enum { SIDE = 2 };

static const char *model_folder;
static tfp_model *model;

static TF_Tensor *some_matrix(void) {
  static const float values[SIDE * SIDE] = {0.5F, -1, 0.25F, 2};
  TF_Tensor *tensor = NULL;
  ATTEMPT_NEW(tensor, TF_AllocateTensor(TF_FLOAT, (int64_t[]){SIDE, SIDE}, 2, sizeof values));
  memcpy(TF_TensorData(tensor), values, sizeof values);
  return tensor;
}

/* Graphs. */

static TF_Graph *empty_graph(void) {
  TF_Graph *graph = NULL;
  ATTEMPT_NEW(graph, TF_NewGraph());
  return graph;
}

static TF_Output add_node(TF_Graph *graph, const char *op, const char *name,
                          const TF_Output *inputs, int input_count) {
  TF_Output output = {0};
  ATTEMPT({
    TF_OperationDescription *description = TF_NewOperation(graph, op, name);
    for (int i = 0; i < input_count; i++) {
      TF_AddInput(description, inputs[i]);
    }
    if (input_count == 0) {
      TF_SetAttrType(description, "dtype", TF_FLOAT);
      TF_SetAttrShape(description, "shape", (int64_t[]){SIDE, SIDE}, 2);
    }
    output.oper = TF_FinishOperation(description, status);
  });
  return output;
}

#define NODE(graph, op, name, ...) add_node(graph, op, name, COUNTED(const TF_Output, __VA_ARGS__))

static void add_layer_function(TF_Graph *graph) {
  TF_Graph *body = empty_graph();
  TF_Output x = add_node(body, "Placeholder", "x", NULL, 0);
  TF_Output y = NODE(body, "Tanh", "y", NODE(body, "MatMul", "product", x, x));
  TF_Function *function = NULL;
  ATTEMPT(function =
              TF_GraphToFunction(body, "Layer", 0, -1, NULL, 1, &x, 1, &y, NULL, NULL, "", status));
  ATTEMPT(TF_GraphCopyFunction(graph, function, NULL, status));
  TF_DeleteFunction(function);
  TF_DeleteGraph(body);
}

static TF_Graph *copy_of(TF_Graph *graph) {
  TF_Graph *copy = empty_graph();
  TF_Buffer *graph_def = NULL;
  TF_ImportGraphDefOptions *options = NULL;
  ATTEMPT_NEW(graph_def, TF_NewBuffer());
  ATTEMPT_NEW(options, TF_NewImportGraphDefOptions());
  ATTEMPT(TF_GraphToGraphDef(graph, graph_def, status));
  ATTEMPT(TF_GraphImportGraphDef(copy, graph_def, options, status));
  TF_DeleteImportGraphDefOptions(options);
  TF_DeleteBuffer(graph_def);
  return copy;
}

static TF_Output namesake(TF_Graph *graph, TF_Output output) {
  return (TF_Output){TF_GraphOperationByName(graph, TF_OperationName(output.oper)), output.index};
}

/* The timeout starts a thread, and the trace fills the metadata. */
static void run_graph(TF_Graph *graph, TF_Output x, TF_Output y) {
  static const char run_options[] = "\x08\x03\x10\xff\xff\x7f";
  TF_SessionOptions *options = NULL;
  TF_Session *session = NULL;
  TF_Buffer *metadata = NULL;
  ATTEMPT_NEW(options, TF_NewSessionOptions());
  ATTEMPT_NEW(metadata, TF_NewBuffer());
  ATTEMPT(session = TF_NewSession(graph, options, status));
  TF_Tensor *input = some_matrix();
  TF_Tensor *output = NULL;
  ATTEMPT(TF_SessionRun(session, &(TF_Buffer){run_options, sizeof run_options - 1}, &x, &input, 1,
                        &y, &output, 1, NULL, 0, metadata, status));
  observe_tensor(output);
  ATTEMPT(TF_DeleteSession(session, status));
  TF_DeleteTensor(input);
  TF_DeleteBuffer(metadata);
  TF_DeleteSessionOptions(options);
}

static void build_differentiate_and_run(void) {
  TF_Graph *graph = empty_graph();
  add_layer_function(graph);
  TF_Output x = add_node(graph, "Placeholder", "x", NULL, 0);
  TF_Output y = NODE(graph, "Mul", "y", NODE(graph, "Layer", "layer", x), x);
  TF_Output gradient = {0};
  ATTEMPT(TF_AddGradients(graph, &y, 1, &x, 1, NULL, status, &gradient));
  TF_Graph *copy = copy_of(graph);
  run_graph(copy, namesake(copy, x), namesake(copy, gradient));
  TF_DeleteGraph(copy);
  TF_DeleteGraph(graph);
}

static void a_graph_is_built_differentiated_copied_and_run(void **state) {
  (void)state;
  sweep(build_differentiate_and_run);
}

/* Eager ops. */

static TFE_Context *new_context(void) {
  TFE_ContextOptions *options = NULL;
  TFE_Context *context = NULL;
  ATTEMPT_NEW(options, TFE_NewContextOptions());
  ATTEMPT(context = TFE_NewContext(options, status));
  TFE_DeleteContextOptions(options);
  return context;
}

static TFE_TensorHandle *matrix_handle(void) {
  TF_Tensor *tensor = some_matrix();
  TFE_TensorHandle *handle = NULL;
  ATTEMPT(handle = TFE_NewTensorHandle(tensor, status));
  TF_DeleteTensor(tensor);
  return handle;
}

/* It does nothing after a failure. */
static TFE_TensorHandle *execute(TFE_Context *context, const char *name,
                                 TFE_TensorHandle *const *inputs, int input_count) {
  TFE_TensorHandle *output = NULL;
  TFE_Op *op = TF_GetCode(status) == TF_OK ? TFE_NewOp(context, name, status) : NULL;
  for (int i = 0; TF_GetCode(status) == TF_OK && i < input_count; i++) {
    TFE_OpAddInput(op, inputs[i], status);
  }
  if (TF_GetCode(status) == TF_OK && strstr(name, "Var") != NULL) {
    TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
  }
  if (TF_GetCode(status) == TF_OK && input_count == 0) {
    TFE_OpSetAttrShape(op, "shape", (int64_t[]){SIDE, SIDE}, 2, status);
  }
  if (TF_GetCode(status) == TF_OK) {
    TFE_Execute(op, &output, &(int){1}, status);
  }
  TFE_DeleteOp(op);
  return output;
}

#define EXECUTE(name, ...) execute(context, name, COUNTED(TFE_TensorHandle *const, __VA_ARGS__))

static void delete_handles(TFE_TensorHandle *const *handles, int count) {
  for (int i = 0; i < count; i++) {
    TFE_DeleteTensorHandle(handles[i]);
  }
}

typedef TFE_TensorHandle *(*forward_pass)(TFE_Context *context, TFE_TensorHandle *x,
                                          TFE_TensorHandle *variable);

/* A tape that has missed an op gives no gradient, so each attempt records on a new one. */
static void observe_gradients(TFE_Context *context, forward_pass forward, TFE_TensorHandle *x,
                              TFE_TensorHandle *variable) {
  TFE_TensorHandle *gradients[2] = {0};
  ATTEMPT({
    tfp_tape *tape = tfp_tape_new(context, TFP_TAPE_WATCH_VARIABLES, status);
    if (tape != NULL) {
      tfp_tape_watch(tape, x, status);
    }
    TFE_TensorHandle *y = TF_GetCode(status) == TF_OK ? forward(context, x, variable) : NULL;
    if (y != NULL) {
      tfp_tape_gradient(tape, &y, 1, NULL, (TFE_TensorHandle *[]){x, variable}, 2, gradients,
                        status);
    }
    TFE_DeleteTensorHandle(y);
    tfp_tape_delete(tape);
  });
  for (int i = 0; i < 2; i++) {
    if (gradients[i] == NULL) {
      complain("the tape has lost an op");
    }
    TF_Tensor *tensor = NULL;
    ATTEMPT(tensor = TFE_TensorHandleResolve(gradients[i], status));
    observe_tensor(tensor);
  }
  delete_handles(gradients, 2);
}

static TFE_TensorHandle *apply_ops(TFE_Context *context, TFE_TensorHandle *x,
                                   TFE_TensorHandle *variable) {
  TFE_TensorHandle *weights = EXECUTE("ReadVariableOp", variable);
  TFE_TensorHandle *product = EXECUTE("MatMul", x, weights);
  TFE_TensorHandle *scores = EXECUTE("Softmax", product);
  TFE_TensorHandle *y = EXECUTE("Mul", scores, x);
  delete_handles(COUNTED(TFE_TensorHandle *const, weights, product, scores));
  return y;
}

static void differentiate_eager_ops(void) {
  TFE_Context *context = new_context();
  TFE_TensorHandle *x = matrix_handle();
  TFE_TensorHandle *variable = NULL;
  ATTEMPT(variable = execute(context, "VarHandleOp", NULL, 0));
  ATTEMPT(EXECUTE("AssignVariableOp", variable, x));
  observe_gradients(context, apply_ops, x, variable);
  ATTEMPT({
    delete_handles(COUNTED(TFE_TensorHandle *const, x, variable));
    TFE_DeleteContext(context);
  });
}

static void eager_ops_are_recorded_and_differentiated(void **state) {
  (void)state;
  sweep(differentiate_eager_ops);
}

static void they_are_so_as_the_first_use_too(void **state) {
  (void)state;
  sweep_first_use(differentiate_eager_ops);
}

/* An executor's failure shows at the next wait, and stays until it is cleared. */
static void run_behind_the_caller(void) {
  TFE_Context *context = new_context();
  TFE_Executor *executor = NULL;
  ATTEMPT_NEW(executor, TFE_NewExecutor(true, true, 0));
  TFE_ContextSetExecutorForThread(context, executor);
  TFE_TensorHandle *x = matrix_handle();
  TF_Tensor *tensor = NULL;
  ATTEMPT({
    TFE_ExecutorClearError(executor);
    TFE_TensorHandle *y = execute(context, "MatMul", (TFE_TensorHandle *[]){x, x}, 2);
    tensor = y == NULL ? NULL : TFE_TensorHandleResolve(y, status);
    TFE_DeleteTensorHandle(y);
  });
  observe_tensor(tensor);
  TFE_DeleteTensorHandle(x);
  TFE_DeleteContext(context);
  TFE_DeleteExecutor(executor);
}

static void an_asynchronous_executor_runs(void **state) {
  (void)state;
  sweep(run_behind_the_caller);
}

static TFE_TensorHandle *apply_model(TFE_Context *context, TFE_TensorHandle *x,
                                     TFE_TensorHandle *variable) {
  (void)variable;
  TFE_TensorHandle *y = NULL;
  tfp_model_call(model, context, "predict", &x, 1, &y, 1, status);
  return y;
}

static void differentiate_a_model(void) {
  TFE_Context *context = new_context();
  model = tfp_model_open(model_folder, NULL, status);
  const tfp_model_variable *const *variables = NULL;
  ATTEMPT(variables = tfp_model_variables(model, "predict", status));
  TFE_TensorHandle *x = matrix_handle();
  observe_gradients(context, apply_model, x, variables[0]->handle);
  TFE_DeleteTensorHandle(x);
  tfp_model_close(model);
  TFE_DeleteContext(context);
}

static void a_saved_model_is_differentiated(void **state) {
  (void)state;
  model_folder = source_path("tests/model/data/updating");
  sweep(differentiate_a_model);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      TEST(a_graph_is_built_differentiated_copied_and_run),
      TEST(eager_ops_are_recorded_and_differentiated),
      TEST(they_are_so_as_the_first_use_too),
      TEST(an_asynchronous_executor_runs),
      TEST(a_saved_model_is_differentiated),
  };
  if (argc > 1) {
    cmocka_set_test_filter(argv[1]);
  }
  return cmocka_run_group_tests(tests, NULL, NULL);
}
