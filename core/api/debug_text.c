/* Graphs and functions in the text format. */
#include "api/internal.h"
#include "graph/export.h"
#include "graph/text_format.h"

#include <tensorflow/c/c_api_experimental.h>

static char *describe(const ProtobufCMessageDescriptor *type, tfp_bytes message, size_t *length) {
  struct text text = {0};
  text_append(&text, "", 0);
  text_format_print(type, message, &text);
  if (text.failed) {
    text_free(&text);
  }
  *length = text.size;
  return text.data;
}

const char *TF_GraphDebugString(TF_Graph *graph, size_t *length) {
  struct text proto = {0};
  graph_encode(api_graph(graph), &proto);
  *length = 0;
  char *text = proto.failed ? NULL
                            : describe(&named__graph_def__descriptor,
                                       (tfp_bytes){proto.data, proto.size}, length);
  text_free(&proto);
  return text;
}

char *TF_FunctionDebugString(TF_Function *function, size_t *length) {
  return describe(&named__function_def__descriptor, api_function_def(function), length);
}
