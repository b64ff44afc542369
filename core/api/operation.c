/* Reading an operation and its edges. */
#include "api/internal.h"
#include "base/forks.h"
#include "graph/export.h"
#include "graph/node.h"

const char *TF_OperationName(TF_Operation *oper) {
  return api_node(oper)->name;
}

const char *TF_OperationOpType(TF_Operation *oper) {
  return api_node(oper)->op;
}

const char *TF_OperationDevice(TF_Operation *oper) {
  return api_node(oper)->device;
}

int TF_OperationNumOutputs(TF_Operation *oper) {
  return api_node(oper)->output_count;
}

static TF_DataType client_type(tfp_dtype dtype, bool is_ref) {
  return (TF_DataType)(is_ref ? dtype + DTYPE_REFERENCE_OFFSET : dtype);
}

TF_DataType TF_OperationOutputType(TF_Output output) {
  struct port port = api_port(output);
  bool exists = port.node != NULL && port.index >= 0 && port.index < port.node->output_count;
  return client_type(exists ? port_dtype(port) : TFP_NO_TYPE,
                     exists && node_output_is_ref(port.node, port.index));
}

int TF_OperationNumInputs(TF_Operation *oper) {
  return api_node(oper)->input_count;
}

TF_Output TF_OperationInput(TF_Input input) {
  const struct node *node = api_node(input.oper);
  bool exists = node != NULL && input.index >= 0 && input.index < node->input_count;
  return exists ? client_output(node->inputs[input.index]) : (TF_Output){NULL, -1};
}

TF_DataType TF_OperationInputType(TF_Input input) {
  struct port from = api_port(TF_OperationInput(input));
  if (from.node == NULL) {
    return client_type(TFP_NO_TYPE, false);
  }
  return client_type(port_dtype(from), node_input_is_ref(api_node(input.oper), input.index));
}

void TF_OperationAllInputs(TF_Operation *oper, TF_Output *inputs, int max_inputs) {
  const struct node *node = api_node(oper);
  for (int i = 0; i < node->input_count && i < max_inputs; i++) {
    inputs[i] = client_output(node->inputs[i]);
  }
}

static int list_length(const struct node *node, const struct arg_def *args, int32_t count,
                       const char *name, tfp_status *status) {
  int32_t first = 0;
  int32_t length = 0;
  if (!node_find_arg(node, args, count, bytes_of(name), &first, &length)) {
    status_format(status, TFP_INVALID_ARGUMENT, "op %s has no such argument as '%s'", node->op,
                  name);
    return -1;
  }
  return length;
}

int TF_OperationOutputListLength(TF_Operation *oper, const char *arg_name, TF_Status *status) {
  const struct node *node = api_node(oper);
  return list_length(node, node->def->outputs, node->def->output_count, arg_name,
                     api_status(status));
}

int TF_OperationInputListLength(TF_Operation *oper, const char *arg_name, TF_Status *status) {
  const struct node *node = api_node(oper);
  return list_length(node, node->def->inputs, node->def->input_count, arg_name, api_status(status));
}

/* Counts the users of an output, and writes the earliest `room` to whichever array is given. -1 if
 * memory ran out. */
static int list_consumers(struct port port, TF_Input *inputs, TF_Operation **opers, int room) {
  struct graph *graph = port.node->graph;
  mutex_lock(&graph->lock);
  bool linked = graph_link_consumers(graph);
  const struct consumer *latest = port.node->consumers;
  mutex_unlock(&graph->lock);
  int count = 0;
  for (const struct consumer *use = latest; use != NULL; use = use->next) {
    count += use->output == port.index;
  }
  int place = count;
  for (const struct consumer *use = latest; use != NULL; use = use->next) {
    if (use->output != port.index || --place >= room) {
      continue;
    }
    if (inputs != NULL) {
      inputs[place] = (TF_Input){(TF_Operation *)use->input.node, use->input.index};
    } else if (opers != NULL) {
      opers[place] = (TF_Operation *)use->input.node;
    }
  }
  return linked ? count : -1;
}

int TF_OperationOutputNumConsumers(TF_Output output) {
  return list_consumers(api_port(output), NULL, NULL, 0);
}

int TF_OperationOutputConsumers(TF_Output output, TF_Input *consumers, int max_consumers) {
  return list_consumers(api_port(output), consumers, NULL, max_consumers);
}

int TF_OperationNumControlOutputs(TF_Operation *oper) {
  return TF_OperationGetControlOutputs(oper, NULL, 0);
}

int TF_OperationGetControlOutputs(TF_Operation *oper, TF_Operation **outputs, int max_outputs) {
  return list_consumers((struct port){api_node(oper), CONTROL_INDEX}, NULL, outputs, max_outputs);
}

int TF_OperationNumControlInputs(TF_Operation *oper) {
  return api_node(oper)->control_count;
}

int TF_OperationGetControlInputs(TF_Operation *oper, TF_Operation **inputs, int max_inputs) {
  const struct node *node = api_node(oper);
  for (int i = 0; i < node->control_count && i < max_inputs; i++) {
    inputs[i] = (TF_Operation *)node->controls[i];
  }
  return node->control_count;
}

void TF_OperationToNodeDef(TF_Operation *oper, TF_Buffer *node_def, TF_Status *status) {
  struct text text = {0};
  node_encode(api_node(oper), &text);
  api_buffer_take(node_def, &text, api_status(status));
}
