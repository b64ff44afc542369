#include "limits/stages.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/c_api_experimental.h>
#include <tensorflow/c/env.h>
#include <tfplug_tape.h>

#define STATUS shared_status()
#define FOLDER "ram://large"

/* Deletes the tensor. */
static void require_one(TF_Tensor *result) {
  require_ok();
  float value = *(const float *)TF_TensorData(result);
  TF_DeleteTensor(result);
  if (!(fabsf(value - 1) < 0.01F)) {
    TF_SetStatus(STATUS, TF_INTERNAL, "the result is not 1");
    require_ok();
  }
}

static TF_Output named(TF_Graph *graph, const char *name) {
  return (TF_Output){TF_GraphOperationByName(graph, name), 0};
}

static TF_Session *new_session(TF_Graph *graph) {
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_Session *session = TF_NewSession(graph, options, STATUS);
  require_ok();
  TF_DeleteSessionOptions(options);
  return session;
}

/* Deletes the session. */
static void run_once(TF_Session *session, TF_Output x, TF_Output y) {
  TF_Tensor *input = new_matrix(1);
  TF_Tensor *output = NULL;
  TF_SessionRun(session, NULL, &x, &input, 1, &y, &output, 1, NULL, 0, NULL, STATUS);
  require_one(output);
  TF_DeleteTensor(input);
  TF_DeleteSession(session, STATUS);
}

static void name_result(TF_Graph *graph, TF_Output y) {
  TF_OperationDescription *description = TF_NewOperation(graph, "Identity", "y");
  TF_AddInput(description, y);
  finish_node(description);
}

static TF_Buffer *graph_def_of(TF_Graph *graph) {
  TF_Buffer *graph_def = TF_NewBuffer();
  TF_GraphToGraphDef(graph, graph_def, STATUS);
  require_ok();
  return graph_def;
}

static TF_Graph *imported(const TF_Buffer *graph_def) {
  TF_Graph *graph = TF_NewGraph();
  TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
  TF_GraphImportGraphDef(graph, graph_def, options, STATUS);
  require_ok();
  TF_DeleteImportGraphDefOptions(options);
  return graph;
}

enum { HEADER_SIZE = 6 };

/* Of field 2, with the length padded to five bytes. */
static void append_header(TF_WritableFileHandle *file, uint64_t size) {
  char header[HEADER_SIZE] = "\x12";
  for (int i = 1; i < HEADER_SIZE; i++, size >>= 7) {
    header[i] = (char)((size & 0x7f) | (i + 1 < HEADER_SIZE ? 0x80 : 0));
  }
  TF_AppendWritableFile(file, header, sizeof header, STATUS);
}

/* `more` is further fields of the MetaGraphDef. */
static void write_saved_model(const TF_Buffer *graph_def, const char *more) {
  static const char tags[] = "\x0a\x07\x22\x05serve";
  TF_WritableFileHandle *file = NULL;
  TF_CreateDir(FOLDER, STATUS);
  TF_NewWritableFile(FOLDER "/saved_model.pb", &file, STATUS);
  require_ok();
  append_header(file, strlen(tags) + strlen(more) + HEADER_SIZE + graph_def->length);
  TF_AppendWritableFile(file, tags, strlen(tags), STATUS);
  TF_AppendWritableFile(file, more, strlen(more), STATUS);
  append_header(file, graph_def->length);
  TF_AppendWritableFile(file, graph_def->data, graph_def->length, STATUS);
  TF_CloseWritableFile(file, STATUS);
  require_ok();
}

static TF_Session *load_saved_model(TF_Graph *graph) {
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_Session *session = TF_LoadSessionFromSavedModel(
      options, NULL, FOLDER, (const char *[]){"serve"}, 1, graph, NULL, STATUS);
  require_ok();
  TF_DeleteSessionOptions(options);
  TF_DeleteRecursively(FOLDER, &(int64_t){0}, &(int64_t){0}, STATUS);
  return session;
}

static void call_as_function(TF_Graph *body, const TF_Buffer *graph_def, stage_listener done) {
  /* It needs the functions that the body calls. */
  TF_Graph *graph = imported(graph_def);
  done("import");
  add_function(graph, "Whole", body, (TF_Output[]){named(body, "x")},
               (TF_Output[]){named(body, "y")}, 1);
  done("to function");
  run_once(new_session(graph), named(graph, "x"), add_unary(graph, "Whole", named(graph, "x")));
  done("call");
  TF_DeleteGraph(graph);
  done("delete");
}

void take_through_stages(const struct shape *shape, int size, stage_listener done) {
  TF_Graph *graph = TF_NewGraph();
  name_result(graph, shape->build(graph, add_input(graph), size));
  done("build");
  TF_Buffer *graph_def = graph_def_of(graph);
  write_saved_model(graph_def, "");
  done("export");
  call_as_function(graph, graph_def, done);
  TF_DeleteBuffer(graph_def);
  TF_DeleteGraph(graph);
  done("delete built");
  graph = TF_NewGraph();
  TF_Session *session = load_saved_model(graph);
  done("load");
  TF_Output x = named(graph, "x");
  TF_Output y = named(graph, "y");
  run_once(session, x, y);
  done("run");
  if (shape->is_differentiable) {
    TF_Output gradient = {0};
    TF_AddGradients(graph, &y, 1, &x, 1, NULL, STATUS, &gradient);
    require_ok();
    done("gradients");
    run_once(new_session(graph), x, gradient);
    done("run gradients");
  }
  TF_DeleteGraph(graph);
}

/* Checkpoints. */

/* In a vector, a text that is not empty has each index after it. A count of -1 makes a scalar. */
static TF_Output add_strings(TF_OperationDescription *description, const char *text,
                             int64_t count) {
  int64_t elements = count < 0 ? 1 : count;
  TF_Tensor *tensor =
      TF_AllocateTensor(TF_STRING, &count, count >= 0, elements * sizeof(TF_TString));
  for (int64_t i = 0; i < elements; i++) {
    char string[64];
    int size = snprintf(string, sizeof string, "%s%d", text, (int)i);
    TF_TString *element = (TF_TString *)TF_TensorData(tensor) + i;
    TF_StringInit(element);
    TF_StringCopy(element, string, count < 0 || text[0] == '\0' ? strlen(text) : (size_t)size);
  }
  TF_SetAttrType(description, "dtype", TF_STRING);
  TF_SetAttrTensor(description, "value", tensor, STATUS);
  TF_DeleteTensor(tensor);
  return finish_node(description);
}

static TF_OperationDescription *start_checkpoint_op(TF_Graph *graph, const char *op, int count) {
  TF_OperationDescription *description = start_node(graph, op);
  TF_AddInput(description, add_strings(TF_NewOperation(graph, "Const", "path"),
                                       FOLDER "/variables/variables", -1));
  TF_AddInput(description, add_strings(start_node(graph, "Const"), "v", count));
  TF_AddInput(description, add_strings(start_node(graph, "Const"), "", count));
  return description;
}

static void save_ones(int count) {
  TF_Graph *graph = TF_NewGraph();
  TF_Output x = add_input(graph);
  TF_Output *values = calloc(count, sizeof *values);
  for (int i = 0; i < count; i++) {
    values[i] = x;
  }
  TF_OperationDescription *save = start_checkpoint_op(graph, "SaveV2", count);
  TF_AddInputList(save, values, count);
  TF_OperationDescription *last = start_node(graph, "Identity");
  TF_AddInput(last, x);
  TF_AddControlInput(last, finish_node(save).oper);
  run_once(new_session(graph), x, finish_node(last));
  free(values);
  TF_DeleteGraph(graph);
}

static TF_Graph *product_of_variables(int count) {
  TF_Graph *graph = TF_NewGraph();
  TF_DataType *types = calloc(count, sizeof *types);
  for (int i = 0; i < count; i++) {
    types[i] = TF_FLOAT;
  }
  TF_OperationDescription *description = start_checkpoint_op(graph, "RestoreV2", count);
  TF_SetAttrTypeList(description, "dtypes", types, count);
  TF_Operation *saved = finish_node(description).oper;
  TF_OperationDescription *restore = TF_NewOperation(graph, "NoOp", "restore");
  TF_Output y = add_input(graph);
  for (int i = 0; i < count; i++) {
    TF_Output variable = add_variable(graph, i);
    TF_AddControlInput(restore,
                       add_binary(graph, "AssignVariableOp", variable, (TF_Output){saved, i}).oper);
    y = add_binary(graph, "MatMul", y, add_read(graph, variable, NULL));
  }
  finish_node(restore);
  name_result(graph, y);
  free(types);
  return graph;
}

void restore_many_variables(int size, stage_listener done) {
  static const char saver[] = "\x1a\x11\x0a\x06path:0\x1a\x07restore";
  TF_Graph *graph = product_of_variables(size / 4);
  TF_Buffer *graph_def = graph_def_of(graph);
  write_saved_model(graph_def, saver);
  TF_DeleteBuffer(graph_def);
  TF_DeleteGraph(graph);
  done("build");
  save_ones(size / 4);
  done("save");
  graph = TF_NewGraph();
  TF_Session *session = load_saved_model(graph);
  done("load");
  run_once(session, named(graph, "x"), named(graph, "y"));
  TF_DeleteGraph(graph);
  done("run");
}

/* The tape. */

static TFE_TensorHandle *new_handle(float value) {
  TF_Tensor *tensor = new_matrix(value);
  TFE_TensorHandle *handle = TFE_NewTensorHandle(tensor, STATUS);
  TF_DeleteTensor(tensor);
  return handle;
}

/* Deletes `x`. */
static TFE_TensorHandle *apply(TFE_Context *context, const char *name, TFE_TensorHandle *x,
                               TFE_TensorHandle *y) {
  TFE_TensorHandle *result = NULL;
  TFE_Op *op = TFE_NewOp(context, name, STATUS);
  TFE_OpAddInput(op, x, STATUS);
  TFE_OpAddInput(op, y, STATUS);
  TFE_Execute(op, &result, &(int){1}, STATUS);
  require_ok();
  TFE_DeleteOp(op);
  TFE_DeleteTensorHandle(x);
  return result;
}

static TFE_TensorHandle *record_power(TFE_Context *context, tfp_tape *tape, TFE_TensorHandle *x,
                                      int size) {
  tfp_tape_watch(tape, x, STATUS);
  TFE_TensorHandle *y = new_handle(1.0F / (float)size);
  for (int i = 0; i < size; i++) {
    y = apply(context, "Mul", y, x);
  }
  return y;
}

void record_many_ops(int size, stage_listener done) {
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_Context *context = TFE_NewContext(options, STATUS);
  require_ok();
  TFE_TensorHandle *x = new_handle(1);
  tfp_tape *tape = tfp_tape_new(context, 0, STATUS);
  TFE_TensorHandle *y = record_power(context, tape, x, size);
  done("record");
  TFE_TensorHandle *gradient = NULL;
  tfp_tape_gradient(tape, &y, 1, NULL, &x, 1, &gradient, STATUS);
  require_ok();
  require_one(TFE_TensorHandleResolve(gradient, STATUS));
  TFE_DeleteTensorHandle(gradient);
  TFE_DeleteTensorHandle(y);
  tfp_tape_delete(tape);
  done("gradients");
  tape = tfp_tape_new(context, 0, STATUS);
  TFE_DeleteTensorHandle(record_power(context, tape, x, size));
  if (tfp_tape_op_count(tape, STATUS) != 0) {
    TF_SetStatus(STATUS, TF_INTERNAL, "the tape keeps ops that lead nowhere");
  }
  require_ok();
  tfp_tape_delete(tape);
  done("record and drop");
  TFE_DeleteTensorHandle(x);
  TFE_DeleteContext(context);
  TFE_DeleteContextOptions(options);
}
