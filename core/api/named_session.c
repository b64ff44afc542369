/* The calls that name a session's tensors by strings. A TF_DeprecatedSession is a TF_Session that
 * alone holds its graph. */
#include "api/internal.h"
#include "graph/import.h"
#include "graph/source.h"

#include <stdio.h>
#include <tensorflow/c/c_api_experimental.h>

TF_DeprecatedSession *TF_NewDeprecatedSession(const TF_SessionOptions *options, TF_Status *status) {
  TF_Graph *graph = TF_NewGraph();
  if (graph == NULL) {
    status_no_memory(api_status(status));
    return NULL;
  }
  TF_Session *session = TF_NewSession(graph, options, status);
  TF_DeleteGraph(graph);
  return (TF_DeprecatedSession *)session;
}

void TF_CloseDeprecatedSession(TF_DeprecatedSession *session, TF_Status *status) {
  TF_CloseSession((TF_Session *)session, status);
}

void TF_DeleteDeprecatedSession(TF_DeprecatedSession *session, TF_Status *status) {
  TF_DeleteSession((TF_Session *)session, status);
}

TF_DeviceList *TF_DeprecatedSessionListDevices(TF_DeprecatedSession *session, TF_Status *status) {
  return TF_SessionListDevices((TF_Session *)session, status);
}

void TF_ExtendGraph(TF_DeprecatedSession *session, const void *proto, size_t length,
                    TF_Status *status) {
  if (api_enter(session, "session", status) == TFP_OK) {
    graph_import(session_graph((struct session *)session), (tfp_bytes){proto, length},
                 &(struct import_options){.extends_graph = true}, own_status(status));
  }
}

struct names {
  const char **items;
  int count;
};

/* What the names stand for. */
struct found {
  struct arena arena;
  TF_Output *inputs;
  TF_Output *outputs;
  const TF_Operation **targets;
};

static tfp_code find_ports(struct graph *graph, struct names names, struct arena *arena,
                           TF_Output **ports, tfp_status *status) {
  *ports = arena_zeroed(arena, names.count < 0 ? 0 : (size_t)names.count, sizeof **ports);
  if (*ports == NULL) {
    return status_no_memory(status);
  }
  for (int i = 0; i < names.count; i++) {
    struct input_name name = input_name_parse(bytes_of(names.items[i]));
    struct port port = {graph_node(graph, name.node.data, name.node.size),
                        name.suffix.size > 0 ? parse_port_index(name.suffix) : 0};
    if (port.node == NULL) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "the graph has no '%s'", names.items[i]);
    }
    (*ports)[i] = client_output(port);
  }
  return TFP_OK;
}

static tfp_code find_all(TF_DeprecatedSession *session, struct names inputs, struct names outputs,
                         struct names targets, struct found *found, TF_Status *status) {
  TRY(api_enter(session, "session", status));
  tfp_status *own = own_status(status);
  struct graph *graph = session_graph((struct session *)session);
  TF_Output *target_ports;
  TRY(find_ports(graph, inputs, &found->arena, &found->inputs, own));
  TRY(find_ports(graph, outputs, &found->arena, &found->outputs, own));
  TRY(find_ports(graph, targets, &found->arena, &target_ports, own));
  found->targets = arena_zeroed(&found->arena, targets.count < 0 ? 0 : (size_t)targets.count,
                                sizeof *found->targets);
  for (int i = 0; found->targets != NULL && i < targets.count; i++) {
    found->targets[i] = target_ports[i].oper;
  }
  return found->targets == NULL ? status_no_memory(own) : TFP_OK;
}

static void clear_outputs(TF_Tensor **outputs, int count) {
  for (int i = 0; i < count; i++) {
    outputs[i] = NULL;
  }
}

#define FIND_ALL(found)                                                                            \
  find_all(session, (struct names){input_names, num_inputs},                                       \
           (struct names){output_names, num_outputs}, (struct names){target_names, num_targets},   \
           found, status)

void TF_Run(TF_DeprecatedSession *session, const TF_Buffer *run_options, const char **input_names,
            TF_Tensor **inputs, int num_inputs, const char **output_names, TF_Tensor **outputs,
            int num_outputs, const char **target_names, int num_targets, TF_Buffer *run_metadata,
            TF_Status *status) {
  struct found found = {0};
  clear_outputs(outputs, num_outputs);
  if (FIND_ALL(&found) == TFP_OK) {
    TF_SessionRun((TF_Session *)session, run_options, found.inputs, inputs, num_inputs,
                  found.outputs, outputs, num_outputs, found.targets, num_targets, run_metadata,
                  status);
  }
  arena_free(&found.arena);
}

void TF_PRunSetup(TF_DeprecatedSession *session, const char **input_names, int num_inputs,
                  const char **output_names, int num_outputs, const char **target_names,
                  int num_targets, const char **handle, TF_Status *status) {
  struct found found = {0};
  *handle = NULL;
  if (FIND_ALL(&found) == TFP_OK) {
    TF_SessionPRunSetup((TF_Session *)session, found.inputs, num_inputs, found.outputs, num_outputs,
                        found.targets, num_targets, handle, status);
  }
  arena_free(&found.arena);
}

void TF_PRun(TF_DeprecatedSession *session, const char *handle, const char **input_names,
             TF_Tensor **inputs, int num_inputs, const char **output_names, TF_Tensor **outputs,
             int num_outputs, const char **target_names, int num_targets, TF_Status *status) {
  struct found found = {0};
  clear_outputs(outputs, num_outputs);
  if (FIND_ALL(&found) == TFP_OK) {
    TF_SessionPRun((TF_Session *)session, handle, found.inputs, inputs, num_inputs, found.outputs,
                   outputs, num_outputs, found.targets, num_targets, status);
  }
  arena_free(&found.arena);
}

static TF_Operation *numbered(TF_Session *session, const char *stem, int id, TF_Status *status) {
  if (api_enter(session, "session", status) != TFP_OK) {
    return NULL;
  }
  char name[64];
  snprintf(name, sizeof name, "%s_%d", stem, id);
  struct node *node = graph_node(session_graph(api_session(session)), name, strlen(name));
  if (node == NULL) {
    status_format(own_status(status), TFP_INTERNAL, "the graph has no '%s'", name);
  }
  return (TF_Operation *)node;
}

TF_Tensor *TF_DequeueNamedTensor(TF_Session *session, int id, TF_Status *status) {
  TF_Output output = {numbered(session, "fifo_queue_dequeue", id, status), 0};
  TF_Tensor *tensor = NULL;
  if (output.oper != NULL) {
    TF_SessionRun(session, NULL, NULL, NULL, 0, &output, &tensor, 1, NULL, 0, NULL, status);
  }
  return tensor;
}

void TF_EnqueueNamedTensor(TF_Session *session, int id, TF_Tensor *tensor, TF_Status *status) {
  const TF_Operation *target = numbered(session, "fifo_queue_enqueue", id, status);
  TF_Output input = {target == NULL ? NULL : numbered(session, "arg_tensor_enqueue", id, status),
                     0};
  if (input.oper != NULL) {
    TF_SessionRun(session, NULL, &input, &tensor, 1, NULL, NULL, 0, &target, 1, NULL, status);
  }
}
