/* The op Report, whose outputs are text: what its kernel was told when it was created, and when it
 * ran. A failed call shows as "!" and its code. */
#include "registration.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/tf_tstring.h>

struct report {
  TF_Status *status;
  char text[1024];
};

__attribute__((format(printf, 2, 3))) static void note(struct report *report, const char *format,
                                                       ...) {
  size_t size = strlen(report->text);
  char *end = report->text + size;
  va_list arguments;
  va_start(arguments, format);
  if (TF_GetCode(report->status) == TF_OK) {
    vsnprintf(end, sizeof report->text - size, format, arguments);
  } else {
    snprintf(end, sizeof report->text - size, "!%d ", TF_GetCode(report->status));
  }
  va_end(arguments);
  TF_SetStatus(report->status, TF_OK, "");
}

/* Notes whether the buffer holds the word, and deletes it. */
static void note_word(struct report *report, TF_Buffer *buffer, const char *word) {
  bool found = buffer != NULL && buffer->length > 0 &&
               memmem(buffer->data, buffer->length, word, strlen(word)) != NULL;
  note(report, "%s%s ", found ? "" : "no ", word);
  TF_DeleteBuffer(buffer);
}

static void note_view(struct report *report, TF_StringView view) {
  note(report, "%.*s ", (int)view.len, view.data);
}

static void note_singles(struct report *report, TF_OpKernelConstruction *construction) {
  TF_Status *status = report->status;
  int32_t narrow = 0;
  int64_t wide = 0;
  float real = 0;
  TF_Bool flag = 0;
  TF_DataType type = 0;
  char word[8] = "";
  int64_t dims[2] = {0};
  TF_Tensor *tensor = NULL;
  TF_OpKernelConstruction_GetAttrInt32(construction, "N", &narrow, status);
  TF_OpKernelConstruction_GetAttrInt64(construction, "large", &wide, status);
  TF_OpKernelConstruction_GetAttrBool(construction, "flag", &flag, status);
  TF_OpKernelConstruction_GetAttrType(construction, "T", &type, status);
  TF_OpKernelConstruction_GetAttrString(construction, "word", word, 3, status);
  TF_OpKernelConstruction_GetAttrTensorShape(construction, "shape", dims, 2, status);
  TF_OpKernelConstruction_GetAttrTensor(construction, "tensor", &tensor, status);
  note(report, "%d %lld %d %d %s [%d,%d] %g ", narrow, (long long)wide, flag, type, word,
       (int)dims[0], (int)dims[1], *(float *)TF_TensorData(tensor));
  TF_DeleteTensor(tensor);
  TF_OpKernelConstruction_GetAttrInt32(construction, "large", &narrow, status);
  note(report, "fits ");
  TF_OpKernelConstruction_GetAttrFloat(construction, "word", &real, status);
  note(report, "float ");
  TF_OpKernelConstruction_GetAttrFloat(construction, "absent", &real, status);
  note(report, "present ");
  TF_OpKernelConstruction_GetAttrTensorShape(construction, "shape", dims, 1, status);
  note(report, "vector ");
}

static void note_lists(struct report *report, TF_OpKernelConstruction *construction) {
  TF_Status *status = report->status;
  int32_t narrow[3] = {0};
  int64_t wide[3] = {0};
  float reals[2] = {0};
  TF_Bool flags[2] = {0};
  TF_DataType types[2] = {0};
  TF_OpKernelConstruction_GetAttrInt32List(construction, "ints", narrow, 2, status);
  TF_OpKernelConstruction_GetAttrInt64List(construction, "ints", wide, 3, status);
  TF_OpKernelConstruction_GetAttrFloatList(construction, "reals", reals, 2, status);
  TF_OpKernelConstruction_GetAttrBoolList(construction, "flags", flags, 2, status);
  TF_OpKernelConstruction_GetAttrTypeList(construction, "types", types, 2, status);
  TF_OpKernelConstruction_GetAttrTensorList(construction, "tensors", NULL, 0, status);
  note(report, "%d,%d %d %g %d %d ", narrow[1], narrow[2], (int)wide[2], reals[1], flags[1],
       types[1]);
  char *words[2] = {0};
  size_t lengths[2] = {0};
  char storage[5];
  TF_OpKernelConstruction_GetAttrStringList(construction, "words", words, lengths, 2, storage, 5,
                                            status);
  note_view(report, (TF_StringView){words[1], lengths[1]});
  TF_OpKernelConstruction_GetAttrStringList(construction, "words", words, lengths, 2, storage, 4,
                                            status);
  note(report, "fits ");
  const char *const names[] = {"words", "word", "ints", "shape", "N", "absent"};
  for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
    TF_OpKernelConstruction_GetAttrSize(construction, names[i], &narrow[0], &narrow[1], status);
    note(report, "%d/%d ", narrow[0], narrow[1]);
  }
}

static void *create(TF_OpKernelConstruction *construction) {
  struct report *report = calloc(1, sizeof *report);
  TF_Status *status = report->status = TF_NewStatus();
  note_view(report, TF_OpKernelConstruction_GetName(construction));
  note_word(report, TF_OpKernelConstruction_GetNodeDef(construction, status), "reals");
  note_word(report, TF_OpKernelConstruction_GetAttrFunction(construction, "f", status), "callee");
  note(report, "%d%d ", TF_OpKernelConstruction_HasAttr(construction, "N", status),
       TF_OpKernelConstruction_HasAttr(construction, "absent", status));
  note_singles(report, construction);
  note_lists(report, construction);
  TF_DeleteStatus(status);
  return report;
}

static void note_ports(struct report *report, TF_OpKernelContext *context) {
  TF_Status *status = report->status;
  note(report, "%d>%d %d>%d ", TF_NumInputs(context), TF_NumOutputs(context),
       TF_InputDatatype(context, 2), TF_ExpectedOutputDataType(context, 0));
  note(report, "%d%d%d%d ", TF_IsHostMemoryInput(context, 0, status),
       TF_IsHostMemoryInput(context, 1, status), TF_IsHostMemoryOutput(context, 0, status),
       TF_IsRefInput(context, 0, status));
  TF_InputRange_Args range = {.struct_size = TF_InputRange_Args_STRUCT_SIZE, .status = status};
  TF_InputRange(context, "rest", &range);
  note(report, "%d-%d ", range.start, range.stop);
  TF_InputRange(context, "absent", &range);
  note(report, "found ");
  TF_Tensor *tensor = NULL;
  TF_GetInputByName(context, "first", &tensor, status);
  note(report, "%g ", *(double *)TF_TensorData(tensor));
  TF_SetOutput(context, 9, tensor, status);
  note(report, "set ");
  TF_DeleteTensor(tensor);
  TF_GetInputByName(context, "rest", &tensor, status);
  note(report, "single ");
  TF_GetInput(context, 3, &tensor, status);
  note(report, "got ");
}

static void note_surroundings(struct report *report, TF_OpKernelContext *context) {
  TF_Status *status = report->status;
  note_view(report, TF_GetOpKernelName(context));
  note_view(report, TF_GetDeviceName(context));
  note_view(report, TF_GetOpKernelRequestedInput(context, 1));
  note_view(report, TF_GetResourceMgrDefaultContainerName(context));
  note(report, "%d %d %d ", TF_GetDeviceId(context), (int)TF_GetIterId(context),
       TF_GetGraphDefVersion(context));
  TF_GetStream(context, status);
  note(report, "stream ");
  TF_Buffer *buffer = TF_NewBuffer();
  TF_GetSerializedFunctionDefLibrary(context, buffer, status);
  note_word(report, buffer, "callee");
  buffer = TF_NewBuffer();
  TF_GetSerializedConfigProto(context, buffer, status);
  /* intra_op_parallelism_threads: 1 */
  note(report, "%d",
       buffer->length > 0 && memmem(buffer->data, buffer->length, "\20\1", 2) != NULL);
  TF_DeleteBuffer(buffer);
}

static void set_text(TF_OpKernelContext *context, int index, const char *text, TF_Status *status) {
  TF_Tensor *output =
      TF_AllocateOutput(context, index, TF_STRING, NULL, 0, sizeof(TF_TString), status);
  TF_TString_Copy(TF_TensorData(output), text, strlen(text));
  TF_DeleteTensor(output);
}

static void compute(void *created, TF_OpKernelContext *context) {
  struct report report = {TF_NewStatus(), ""};
  note_ports(&report, context);
  note_surroundings(&report, context);
  set_text(context, 0, ((struct report *)created)->text, report.status);
  set_text(context, 1, report.text, report.status);
  TF_Tensor *step =
      TF_AllocateOutput(context, 2, TF_INT64, NULL, 0, sizeof(int64_t), report.status);
  *(int64_t *)TF_TensorData(step) =
      TF_StepId(context) == TF_GetStepId(context) ? TF_StepId(context) : 0;
  TF_DeleteTensor(step);
  conclude(context, report.status);
}

__attribute__((constructor)) static void register_report(void) {
  TF_OpDefinitionBuilder *op =
      new_op("Report", SPECS("first: double", "rest: N * T"),
             SPECS("created: string", "ran: string", "step: int64"),
             SPECS("N: int", "T: type", "f: func", "tensor: tensor", "shape: shape",
                   "large: int = 5000000000", "flag: bool = true", "word: string = 'semi;colon'",
                   "ints: list(int) = [4, 5, 6]", "reals: list(float) = [0.5, 1.5]",
                   "flags: list(bool) = [false, true]", "types: list(type) = [DT_FLOAT, DT_INT64]",
                   "words: list(string) = ['ab', 'cde']", "tensors: list(tensor) = []"));
  TF_OpDefinitionBuilderSetIsStateful(op, true);
  register_op(op);
  TF_KernelBuilder *kernel = TF_NewKernelBuilder("Report", "CPU", create, compute, free);
  TF_KernelBuilder_HostMemory(kernel, "first");
  register_kernel(kernel, 0);
}
