#include "limits/shapes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_SIZE = 32 };

static const int64_t one_by_one[] = {1, 1};

TF_Status *shared_status(void) {
  static TF_Status *status;
  status = status != NULL ? status : TF_NewStatus();
  return status;
}

void require_ok(void) {
  if (TF_GetCode(shared_status()) != TF_OK) {
    fprintf(stderr, "%.1000s\n", TF_Message(shared_status()));
    exit(EXIT_FAILURE);
  }
}

TF_OperationDescription *start_node(TF_Graph *graph, const char *op) {
  static int count;
  char name[NAME_SIZE];
  snprintf(name, sizeof name, "n%d", count++);
  return TF_NewOperation(graph, op, name);
}

TF_Output finish_node(TF_OperationDescription *description) {
  TF_Output output = {TF_FinishOperation(description, shared_status()), 0};
  require_ok();
  return output;
}

static TF_Output finish_typed(TF_OperationDescription *description) {
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  TF_SetAttrShape(description, "shape", one_by_one, 2);
  return finish_node(description);
}

TF_Output add_input(TF_Graph *graph) {
  return finish_typed(TF_NewOperation(graph, "Placeholder", "x"));
}

TF_Output add_unary(TF_Graph *graph, const char *op, TF_Output x) {
  TF_OperationDescription *description = start_node(graph, op);
  TF_AddInput(description, x);
  return finish_node(description);
}

TF_Output add_binary(TF_Graph *graph, const char *op, TF_Output x, TF_Output y) {
  TF_OperationDescription *description = start_node(graph, op);
  TF_AddInput(description, x);
  TF_AddInput(description, y);
  return finish_node(description);
}

static TF_Output add_of_list(TF_Graph *graph, const char *op, const TF_Output *inputs, int count) {
  TF_OperationDescription *description = start_node(graph, op);
  TF_AddInputList(description, inputs, count);
  return finish_node(description);
}

TF_Output add_variable(TF_Graph *graph, int number) {
  char name[NAME_SIZE];
  TF_OperationDescription *description = start_node(graph, "VarHandleOp");
  TF_SetAttrString(description, "shared_name", name, snprintf(name, sizeof name, "v%d", number));
  return finish_typed(description);
}

TF_Output add_read(TF_Graph *graph, TF_Output variable, TF_Operation *after) {
  TF_OperationDescription *description = start_node(graph, "ReadVariableOp");
  TF_AddInput(description, variable);
  TF_SetAttrType(description, "dtype", TF_FLOAT);
  if (after != NULL) {
    TF_AddControlInput(description, after);
  }
  return finish_node(description);
}

void add_function(TF_Graph *graph, const char *name, TF_Graph *body, const TF_Output *inputs,
                  const TF_Output *outputs, int count) {
  TF_Function *function = TF_GraphToFunction(body, name, 0, -1, NULL, count, inputs, count, outputs,
                                             NULL, NULL, "", shared_status());
  require_ok();
  TF_GraphCopyFunction(graph, function, NULL, shared_status());
  require_ok();
  TF_DeleteFunction(function);
}

TF_Tensor *new_matrix(float value) {
  TF_Tensor *tensor = TF_AllocateTensor(TF_FLOAT, one_by_one, 2, sizeof value);
  memcpy(TF_TensorData(tensor), &value, sizeof value);
  return tensor;
}

static TF_Output add_constant(TF_Graph *graph, TF_Tensor *value) {
  TF_OperationDescription *description = start_node(graph, "Const");
  TF_SetAttrType(description, "dtype", TF_TensorType(value));
  TF_SetAttrTensor(description, "value", value, shared_status());
  TF_DeleteTensor(value);
  return finish_node(description);
}

static TF_Output add_number(TF_Graph *graph, float value) {
  return add_constant(graph, new_matrix(value));
}

static TF_Output add_integers(TF_Graph *graph, const int32_t *values, int64_t count) {
  TF_Tensor *tensor = TF_AllocateTensor(TF_INT32, &count, 1, count * sizeof *values);
  memcpy(TF_TensorData(tensor), values, count * sizeof *values);
  return add_constant(graph, tensor);
}

static TF_Output add_mean(TF_Graph *graph, TF_Output sum, int count) {
  return add_binary(graph, "RealDiv", sum, add_number(graph, (float)count));
}

/* Frees the terms. */
static TF_Output add_mean_of(TF_Graph *graph, TF_Output *terms, int count) {
  TF_Output sum = add_of_list(graph, "AddN", terms, count);
  free(terms);
  return add_mean(graph, sum, count);
}

static TF_Output add_is_positive(TF_Graph *graph, TF_Output x) {
  return add_unary(graph, "Squeeze", add_binary(graph, "Greater", x, add_number(graph, 0)));
}

static void add_unary_function(TF_Graph *graph, const char *name, const char *op) {
  TF_Graph *body = TF_NewGraph();
  TF_Output x = add_input(body);
  TF_Output y = add_unary(body, op, x);
  add_function(graph, name, body, &x, &y, 1);
  TF_DeleteGraph(body);
}

static TF_Output repeat(TF_Graph *graph, const char *op, TF_Output x, int count) {
  for (int i = 0; i < count; i++) {
    x = add_unary(graph, op, x);
  }
  return x;
}

/* The shapes. */

static TF_Output chain(TF_Graph *graph, TF_Output x, int size) {
  return repeat(graph, "Neg", x, size);
}

static TF_Output constants(TF_Graph *graph, TF_Output x, int size) {
  return add_binary(graph, "Mul", x, chain(graph, add_number(graph, 1), size));
}

static TF_Output fan_in(TF_Graph *graph, TF_Output x, int size) {
  TF_Output *terms = calloc(size, sizeof *terms);
  for (int i = 0; i < size; i++) {
    terms[i] = add_unary(graph, "Relu", x);
  }
  return add_mean_of(graph, terms, size);
}

static TF_Output fan_out(TF_Graph *graph, TF_Output x, int size) {
  TF_Output sum = x;
  for (int i = 1; i < size; i++) {
    sum = add_binary(graph, "AddV2", sum, x);
  }
  return add_mean(graph, sum, size);
}

/* Each node waits for the one before it and for the first, and the last for all. */
static TF_Output control_edges(TF_Graph *graph, TF_Output x, int size) {
  TF_OperationDescription *last = start_node(graph, "Identity");
  TF_Operation *first = finish_node(start_node(graph, "NoOp")).oper;
  TF_Operation *previous = first;
  for (int i = 0; i < size; i++) {
    TF_OperationDescription *description = start_node(graph, "NoOp");
    TF_AddControlInput(description, previous);
    TF_AddControlInput(description, first);
    previous = finish_node(description).oper;
    TF_AddControlInput(last, previous);
  }
  TF_AddInput(last, x);
  return finish_node(last);
}

static TF_Output layers(TF_Graph *graph, TF_Output x, int size) {
  TF_Output one = add_number(graph, 1);
  TF_Output zero = add_number(graph, 0);
  for (int i = 0; i < size / 3; i++) {
    x = add_unary(graph, "Relu",
                  add_binary(graph, "AddV2", add_binary(graph, "MatMul", x, one), zero));
  }
  return x;
}

/* What fusion patterns look through, between two products. */
static TF_Output moves(TF_Graph *graph, TF_Output x, int size) {
  TF_Output one = add_number(graph, 1);
  TF_Output order = add_integers(graph, (int32_t[]){1, 0}, 2);
  TF_Output shape = add_integers(graph, (int32_t[]){1, 1}, 2);
  x = add_binary(graph, "MatMul", x, one);
  for (int i = 0; i < size; i++) {
    const char *ops[] = {"Mul", "Transpose", "Reshape"};
    TF_Output operands[] = {one, order, shape};
    x = add_binary(graph, ops[3 * i / size], x, operands[3 * i / size]);
  }
  return add_binary(graph, "MatMul", x, one);
}

static TF_Output many_outputs(TF_Graph *graph, TF_Output x, int size) {
  TF_Output *terms = calloc(size, sizeof *terms);
  for (int i = 0; i < size; i++) {
    terms[i] = x;
  }
  TF_OperationDescription *description = start_node(graph, "Unpack");
  TF_AddInput(description, add_of_list(graph, "Pack", terms, size));
  TF_SetAttrInt(description, "num", size);
  TF_Operation *unpack = finish_node(description).oper;
  for (int i = 0; i < size; i++) {
    terms[i] = add_unary(graph, "Relu", (TF_Output){unpack, i});
  }
  return add_mean_of(graph, terms, size);
}

static TF_Output variables(TF_Graph *graph, TF_Output x, int size) {
  for (int i = 0; i < size / 4; i++) {
    TF_Output variable = add_variable(graph, i);
    TF_Output assignment = add_binary(graph, "AssignVariableOp", variable, x);
    x = add_unary(graph, "Relu", add_read(graph, variable, assignment.oper));
  }
  return x;
}

static TF_Output functions(TF_Graph *graph, TF_Output x, int size) {
  for (int i = 0; i < size / 4; i++) {
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "F%d", i);
    add_unary_function(graph, name, "Relu");
    x = add_unary(graph, name, x);
  }
  return x;
}

static TF_Output wide_call(TF_Graph *graph, TF_Output x, int size) {
  int count = size / 2;
  TF_Graph *body = TF_NewGraph();
  TF_Output *inputs = calloc(count, sizeof *inputs);
  TF_Output *outputs = calloc(count, sizeof *outputs);
  TF_OperationDescription *call = start_node(graph, "Wide");
  for (int i = 0; i < count; i++) {
    inputs[i] = finish_typed(start_node(body, "Placeholder"));
    outputs[i] = add_unary(body, "Relu", inputs[i]);
    TF_AddInput(call, x);
  }
  add_function(graph, "Wide", body, inputs, outputs, count);
  TF_Operation *results = finish_node(call).oper;
  for (int i = 0; i < count; i++) {
    outputs[i] = (TF_Output){results, i};
  }
  TF_DeleteGraph(body);
  free(inputs);
  return add_mean_of(graph, outputs, count);
}

static TF_Output branches(TF_Graph *graph, TF_Output x, int size) {
  TF_Output condition = add_is_positive(graph, x);
  add_unary_function(graph, "Then", "Relu");
  add_unary_function(graph, "Else", "Neg");
  for (int i = 0; i < size / 4; i++) {
    TF_OperationDescription *description = start_node(graph, "StatelessIf");
    TF_AddInput(description, condition);
    TF_AddInputList(description, &x, 1);
    TF_SetAttrTypeList(description, "Tout", (TF_DataType[]){TF_FLOAT}, 1);
    TF_SetAttrFuncName(description, "then_branch", "Then", strlen("Then"));
    TF_SetAttrFuncName(description, "else_branch", "Else", strlen("Else"));
    x = finish_node(description);
  }
  return x;
}

static TF_Output switches(TF_Graph *graph, TF_Output x, int size) {
  TF_Output condition = add_is_positive(graph, x);
  for (int i = 0; i < size / 4; i++) {
    TF_Operation *fork = add_binary(graph, "Switch", x, condition).oper;
    TF_Output sides[] = {add_unary(graph, "Neg", (TF_Output){fork, 0}),
                         add_unary(graph, "Relu", (TF_Output){fork, 1})};
    x = add_of_list(graph, "Merge", sides, 2);
  }
  return x;
}

/* Each runs once, and turns -1 into 1. */
static TF_Output loops(TF_Graph *graph, TF_Output x, int size) {
  for (int i = 0; i < size / 8; i++) {
    TF_Output start = add_unary(graph, "Neg", x);
    TF_WhileParams loop = TF_NewWhile(graph, &start, 1, shared_status());
    require_ok();
    loop.name = "loop";
    loop.cond_output =
        add_is_positive(loop.cond_graph, add_unary(loop.cond_graph, "Neg", loop.cond_inputs[0]));
    loop.body_outputs[0] = add_unary(loop.body_graph, "Neg", loop.body_inputs[0]);
    TF_FinishWhile(&loop, shared_status(), &x);
    require_ok();
  }
  return x;
}

static TF_Output add_entry(TF_Graph *graph, TF_Output x, int frame) {
  char name[NAME_SIZE];
  TF_OperationDescription *description = start_node(graph, "Enter");
  TF_AddInput(description, x);
  TF_SetAttrString(description, "frame_name", name, snprintf(name, sizeof name, "f%d", frame));
  return finish_node(description);
}

/* The same loops, as TensorFlow 1 draws them. */
static TF_Output frames(TF_Graph *graph, TF_Output x, int size) {
  for (int i = 0; i < size / 12; i++) {
    TF_Output start = add_entry(graph, add_unary(graph, "Neg", x), i);
    TF_Output value = add_of_list(graph, "Merge", (TF_Output[]){start, start}, 2);
    TF_Output negated = add_unary(graph, "Neg", value);
    TF_Output goes_on = add_unary(graph, "Squeeze", add_binary(graph, "Less", value, negated));
    TF_Output fork = add_binary(graph, "Switch", value, add_unary(graph, "LoopCond", goes_on));
    TF_Output next = add_unary(graph, "Neg", (TF_Output){fork.oper, 1});
    TF_UpdateEdge(graph, add_unary(graph, "NextIteration", next), (TF_Input){value.oper, 1},
                  shared_status());
    require_ok();
    x = add_unary(graph, "Exit", fork);
  }
  return x;
}

const struct shape shapes[] = {
    {"chain", chain, true},
    {"constants", constants, true},
    {"fan-in", fan_in, true},
    {"fan-out", fan_out, true},
    {"control edges", control_edges, true},
    {"layers", layers, true},
    {"moves", moves, true},
    {"many outputs", many_outputs, true},
    {"variables", variables, false},
    {"functions", functions, true},
    {"wide call", wide_call, true},
    {"branches", branches, true},
    {"switches", switches, false},
    {"loops", loops, false},
    {"frames", frames, false},
    {NULL},
};
