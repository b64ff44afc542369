/* TF_NewWhile: the client's two graphs become the functions of one While node. */
#include "api/internal.h"
#include "base/forks.h"
#include "graph/capture.h"
#include "graph/cone.h"
#include "graph/library.h"
#include "graph/verify.h"

#include <stdio.h>
#include <stdlib.h>

/* `body_inputs` of the client's struct points at `ports`, which is how this is found again. */
struct loop {
  TF_Graph *parent;
  TF_Graph *cond;
  TF_Graph *body;
  int count;
  TF_Output ports[]; /* `count` of each of enum part */
};
enum part { BODY_INPUTS, BODY_OUTPUTS, COND_INPUTS, FIRST_VALUES, PART_COUNT };

static TF_Output *part_of(struct loop *loop, enum part part) {
  return loop->ports + (size_t)part * (size_t)loop->count;
}

static struct loop *loop_of(const TF_WhileParams *params) {
  char *ports = (char *)params->body_inputs;
  return ports == NULL ? NULL : (struct loop *)(ports - offsetof(struct loop, ports));
}

static void destroy(struct loop *loop) {
  if (loop != NULL) {
    TF_DeleteGraph(loop->parent);
    TF_DeleteGraph(loop->cond);
    TF_DeleteGraph(loop->body);
    free(loop);
  }
}

static tfp_code add_input(TF_Graph *graph, const char *prefix, int index, struct port first,
                          TF_Output *input, tfp_status *status) {
  char name[32];
  snprintf(name, sizeof name, "%s_input%d", prefix, index);
  TF_OperationDescription *desc = TF_NewOperation(graph, "Placeholder", name);
  TF_SetAttrType(desc, "dtype", (TF_DataType)port_dtype(first));
  *input = (TF_Output){TF_FinishOperation(desc, (TF_Status *)status), 0};
  return status->code;
}

static tfp_code prepare(struct loop *loop, const TF_Output *inputs, tfp_status *status) {
  if (loop->cond == NULL || loop->body == NULL) {
    return status_no_memory(status);
  }
  for (int i = 0; i < loop->count; i++) {
    struct port first = api_port(inputs[i]);
    TRY(graph_check_port(api_graph(loop->parent), first, status));
    TRY(add_input(loop->cond, "cond", i, first, &part_of(loop, COND_INPUTS)[i], status));
    TRY(add_input(loop->body, "body", i, first, &part_of(loop, BODY_INPUTS)[i], status));
    part_of(loop, BODY_OUTPUTS)[i] = (TF_Output){NULL, -1};
    part_of(loop, FIRST_VALUES)[i] = inputs[i];
  }
  return TFP_OK;
}

TF_WhileParams TF_NewWhile(TF_Graph *graph, TF_Output *inputs, int num_inputs, TF_Status *status) {
  tfp_status *own = api_status(status);
  if (num_inputs <= 0) {
    status_format(own, TFP_INVALID_ARGUMENT, "a loop needs at least one input");
    return (TF_WhileParams){0};
  }
  struct loop *loop = calloc(1, sizeof *loop + PART_COUNT * (size_t)num_inputs * sizeof *inputs);
  if (loop == NULL) {
    status_no_memory(own);
    return (TF_WhileParams){0};
  }
  loop->parent = (TF_Graph *)graph_ref(api_graph(graph));
  loop->cond = TF_NewGraph();
  loop->body = TF_NewGraph();
  loop->count = num_inputs;
  if (prepare(loop, inputs, own) != TFP_OK) {
    destroy(loop);
    return (TF_WhileParams){0};
  }
  return (TF_WhileParams){num_inputs, loop->cond,  part_of(loop, COND_INPUTS), {NULL, -1},
                          loop->body, loop->ports, part_of(loop, BODY_OUTPUTS)};
}

void TF_AbortWhile(const TF_WhileParams *params) {
  destroy(loop_of(params));
}

static tfp_code check_output(TF_Graph *graph, TF_Output output, const char *field, tfp_dtype dtype,
                             tfp_status *status) {
  struct port port = api_port(output);
  if (port.node == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the loop's %s is not set", field);
  }
  if (graph_check_port(api_graph(graph), port, status) != TFP_OK) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the loop's %s: %s", field, status_message(status));
  }
  if (port_dtype(port) != dtype) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the loop's %s must be %s, but '%s:%d' is %s", field,
                dtype_name(dtype), port.node->name, port.index, dtype_name(port_dtype(port)));
  }
  return TFP_OK;
}

static tfp_code check_params(const TF_WhileParams *params, struct loop *loop, tfp_status *status) {
  TRY(check_output(loop->cond, params->cond_output, "cond_output", TFP_BOOL, status));
  if (TF_GraphGetTensorNumDims(loop->cond, params->cond_output, (TF_Status *)status) > 0) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the loop's cond_output must be a scalar");
  }
  for (int i = 0; i < loop->count; i++) {
    TRY(check_output(loop->body, part_of(loop, BODY_OUTPUTS)[i], "body_outputs",
                     port_dtype(api_port(part_of(loop, FIRST_VALUES)[i])), status));
  }
  return params->name != NULL ? TFP_OK
                              : FAIL(status, TFP_INVALID_ARGUMENT, "the loop's name is not set");
}

static bool is_loop_input(void *context, struct port port) {
  const struct capture_request *request = context;
  for (int32_t i = 0; port.node->input_count == 0 && i < request->input_count; i++) {
    if (request->inputs[i].node == port.node) {
      return true;
    }
  }
  return false;
}

/* Only the nodes that the outputs depend on. */
static tfp_code capture(struct graph *graph, struct capture_request request, struct text *function,
                        tfp_status *status) {
  TRY(graph_verify(graph, status));
  struct cone cone = {is_loop_input, &request};
  tfp_code code = cone_add(&cone, request.outputs, request.output_count, NULL, 0, status);
  request.append_hash = true;
  request.body = cone.nodes.items;
  request.body_count = (int32_t)cone.nodes.count;
  code = code == TFP_OK ? graph_capture(graph, &request, function, status) : code;
  cone_free(&cone);
  return code;
}

/* With the functions that its own graph has, such as those of inner loops. */
static tfp_code hand_over(struct library *to, struct function_batch *batch, struct library *from,
                          const struct text *function, bool is_trusted, tfp_status *status) {
  for (size_t i = 0; i < library_count(from); i++) {
    batch->is_trusted = library_at(from, i)->is_trusted;
    TRY(batch_add(batch, to, library_at(from, i)->proto, NULL, status));
  }
  batch->is_trusted = is_trusted;
  return batch_add(batch, to, (tfp_bytes){function->data, function->size}, NULL, status);
}

static tfp_code add_functions(struct loop *loop, const struct text *cond, const struct text *body,
                              bool is_trusted, tfp_status *status) {
  struct graph *parent = api_graph(loop->parent);
  struct function_batch batch = {0};
  mutex_lock(&parent->lock);
  if (hand_over(parent->library, &batch, api_graph(loop->cond)->library, cond, is_trusted,
                status) == TFP_OK &&
      hand_over(parent->library, &batch, api_graph(loop->body)->library, body, is_trusted,
                status) == TFP_OK) {
    batch_commit(&batch, parent->library, status);
  }
  mutex_unlock(&parent->lock);
  batch_free(&batch);
  return status->code;
}

static tfp_code add_node(struct loop *loop, const char *wanted_name, const struct text *cond,
                         const struct text *body, TF_Output *outputs, tfp_status *status) {
  tfp_bytes cond_name;
  tfp_bytes body_name;
  TRY(function_def_name((tfp_bytes){cond->data, cond->size}, &cond_name, status));
  TRY(function_def_name((tfp_bytes){body->data, body->size}, &body_name, status));
  struct text name = {0};
  text_format(&name, "%s%sWhile", wanted_name, wanted_name[0] == '\0' ? "" : "/");
  TF_OperationDescription *desc = api_new_unique_operation(loop->parent, "While", &name);
  TF_AddInputList(desc, part_of(loop, FIRST_VALUES), loop->count);
  TF_SetAttrFuncName(desc, "cond", cond_name.data, cond_name.size);
  TF_SetAttrFuncName(desc, "body", body_name.data, body_name.size);
  TF_Operation *node = TF_FinishOperation(desc, (TF_Status *)status);
  for (int i = 0; node != NULL && i < loop->count; i++) {
    outputs[i] = (TF_Output){node, i};
  }
  return status->code;
}

static tfp_code finish(const TF_WhileParams *params, struct loop *loop, struct text *cond,
                       struct text *body, TF_Output *outputs, tfp_status *status) {
  TRY(check_params(params, loop, status));
  bool is_trusted = true;
  struct capture_request request = {
      .name = "while_cond",
      .inputs = api_ports(part_of(loop, COND_INPUTS)),
      .input_count = loop->count,
      .outputs = api_ports(&params->cond_output),
      .output_count = 1,
      .is_trusted = &is_trusted,
  };
  TRY(capture(api_graph(loop->cond), request, cond, status));
  request.name = "while_body";
  request.inputs = api_ports(part_of(loop, BODY_INPUTS));
  request.outputs = api_ports(part_of(loop, BODY_OUTPUTS));
  request.output_count = loop->count;
  TRY(capture(api_graph(loop->body), request, body, status));
  TRY(add_functions(loop, cond, body, is_trusted, status));
  return add_node(loop, params->name, cond, body, outputs, status);
}

void TF_FinishWhile(const TF_WhileParams *params, TF_Status *status, TF_Output *outputs) {
  struct loop *loop = loop_of(params);
  struct text cond = {0};
  struct text body = {0};
  if (api_enter(loop, "loop", status) == TFP_OK) {
    finish(params, loop, &cond, &body, outputs, own_status(status));
  }
  text_free(&cond);
  text_free(&body);
  destroy(loop);
}
