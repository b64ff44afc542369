/* Changing operations that are in a graph already. */
#include "api/internal.h"
#include "base/forks.h"
#include "graph/edit.h"
#include "graph/shape_proto.h"
#include "graph/verify.h"

#include <tensorflow/c/c_api_experimental.h>

static struct graph *locked(TF_Graph *graph) {
  mutex_lock(&api_graph(graph)->lock);
  return api_graph(graph);
}

static void unlock(TF_Graph *graph) {
  mutex_unlock(&api_graph(graph)->lock);
}

static void unlock_deferring(TF_Graph *graph, tfp_status *status) {
  edit_defer_failure(api_graph(graph), status);
  unlock(graph);
}

void TF_UpdateEdge(TF_Graph *graph, TF_Output from, TF_Input to, TF_Status *status) {
  edit_set_input(locked(graph), api_port(from), (struct port){api_node(to.oper), to.index},
                 api_status(status));
  unlock(graph);
}

void TF_AddWhileInputHack(TF_Graph *graph, TF_Output from, TF_Operation *loop, TF_Status *status) {
  tfp_status *own = api_status(status);
  const char *op = loop != NULL ? api_node(loop)->op : "NULL";
  if (strcmp(op, "While") != 0 && strcmp(op, "StatelessWhile") != 0) {
    status_format(own, TFP_INTERNAL, "only a While can gain an input, and this is %s", op);
    return;
  }
  edit_add_input(locked(graph), api_port(from), api_node(loop), own);
  unlock(graph);
}

void TF_AddOperationControlInput(TF_Graph *graph, TF_Operation *oper, TF_Operation *input) {
  tfp_status status = {0};
  edit_add_control(locked(graph), api_node(input), api_node(oper), &status);
  unlock_deferring(graph, &status);
}

void TF_RemoveAllControlInputs(TF_Graph *graph, TF_Operation *oper) {
  tfp_status status = {0};
  edit_clear_controls(locked(graph), api_node(oper), &status);
  unlock_deferring(graph, &status);
}

void TF_SetRequestedDevice(TF_Graph *graph, TF_Operation *oper, const char *device) {
  tfp_status status = {0};
  edit_set_device(locked(graph), api_node(oper), device, &status);
  unlock_deferring(graph, &status);
}

void TF_SetFullType(TF_Graph *graph, TF_Operation *oper, const TF_Buffer *full_type) {
  tfp_status status = {0};
  edit_set_full_type(locked(graph), api_node(oper), api_bytes(full_type), &status);
  unlock_deferring(graph, &status);
}

void TF_SetAttr(TF_Graph *graph, TF_Operation *oper, const char *name, TF_Buffer *attr_value,
                TF_Status *status) {
  tfp_bytes value = api_bytes(attr_value);
  edit_set_attr(locked(graph), api_node(oper), name, &value, api_status(status));
  unlock(graph);
}

void TF_ClearAttr(TF_Graph *graph, TF_Operation *oper, const char *name, TF_Status *status) {
  edit_set_attr(locked(graph), api_node(oper), name, NULL, api_status(status));
  unlock(graph);
}

void TF_GraphRemoveFunction(TF_Graph *graph, const char *name, TF_Status *status) {
  edit_remove_function(locked(graph), name, api_status(status));
  unlock(graph);
}

void TF_ExtendSession(TF_Session *session, TF_Status *status) {
  if (api_enter(session, "session", status) == TFP_OK) {
    graph_verify(session_graph(api_session(session)), own_status(status));
  }
}

enum { HANDLE_IS_SET = 1, HANDLE_CONTENT = 2, CONTENT_SHAPE = 1, CONTENT_DTYPE = 2 };

TF_Buffer *TF_GetHandleShapeAndType(TF_Graph *graph, TF_Output output) {
  struct port port = api_port(output);
  tfp_status status = {0};
  struct text text = {0};
  const struct tensor *content = graph_check_port(locked(graph), port, &status) == TFP_OK
                                     ? port.node->facts[port.index].content
                                     : NULL;
  if (content != NULL) {
    wire_put_int(&text, HANDLE_IS_SET, 1);
    size_t outer = wire_begin(&text, HANDLE_CONTENT);
    size_t inner = wire_begin(&text, CONTENT_SHAPE);
    shape_encode(shape_of(&content->view), &text);
    wire_end(&text, inner);
    wire_put_int(&text, CONTENT_DTYPE, content->view.dtype);
    wire_end(&text, outer);
  }
  unlock(graph);
  TF_Buffer *buffer = content == NULL ? NULL : api_new_buffer(&text, &status);
  status_clear(&status);
  return buffer;
}

static tfp_code set_content(struct fact *fact, tfp_bytes handle_data, struct arena *arena,
                            tfp_status *status) {
  TRY(wire_check_message(handle_data, "HandleData", status));
  struct wire outer = wire_open(handle_data);
  tfp_bytes content;
  if (!wire_next_bytes(&outer, HANDLE_CONTENT, &content)) {
    return TFP_OK;
  }
  if (wire_next_bytes(&outer, HANDLE_CONTENT, &(tfp_bytes){0})) {
    return FAIL(status, TFP_UNIMPLEMENTED, "a handle can be said to hold only one kind of tensor");
  }
  tfp_shape shape = {0};
  tfp_dtype dtype = TFP_NO_TYPE;
  struct wire wire = wire_open(content);
  for (struct wire_field field; wire_next(&wire, &field);) {
    TRY(field.number == CONTENT_SHAPE ? shape_decode(field.bytes, arena, &shape, status) : TFP_OK);
    dtype = field.number == CONTENT_DTYPE ? (tfp_dtype)field.value : dtype;
  }
  TRY(wire_check(&wire, "HandleData", status));
  if (dtype != TFP_NO_TYPE && dtype_size(dtype) == 0) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a handle cannot hold %d, which is no type", dtype);
  }
  return fact_set_content(fact, dtype, shape, status);
}

void TF_SetHandleShapeAndType(TF_Graph *graph, TF_Output output, const void *proto, size_t length,
                              TF_Status *status) {
  struct port port = api_port(output);
  struct arena arena = {0};
  if (graph_check_port(locked(graph), port, api_status(status)) == TFP_OK) {
    set_content(&port.node->facts[port.index], (tfp_bytes){proto, length}, &arena,
                own_status(status));
  }
  unlock(graph);
  arena_free(&arena);
}
