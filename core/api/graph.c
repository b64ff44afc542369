/* Graphs as a whole, and their static shapes. */
#include "api/internal.h"
#include "base/forks.h"
#include "foreign/op.h"
#include "graph/export.h"
#include "graph/function.h"
#include "graph/node.h"
#include "host/host.h"

TF_Graph *TF_NewGraph(void) {
  return (TF_Graph *)graph_create();
}

void TF_DeleteGraph(TF_Graph *graph) {
  graph_unref(api_graph(graph));
}

TF_Operation *TF_GraphOperationByName(TF_Graph *graph, const char *name) {
  return name == NULL ? NULL : (TF_Operation *)graph_node(api_graph(graph), name, strlen(name));
}

TF_Operation *TF_GraphNextOperation(TF_Graph *graph, size_t *position) {
  struct graph *own = api_graph(graph);
  mutex_lock(&own->lock);
  /* Clients show the position, and TensorFlow's is 2 for the first node. */
  size_t index = *position == 0 ? 0 : *position - 1;
  struct node *node = index < own->nodes.count ? own->nodes.items[index] : NULL;
  *position = node != NULL ? index + 2 : *position;
  mutex_unlock(&own->lock);
  return (TF_Operation *)node;
}

int TF_GraphGetTensorNumDims(TF_Graph *graph, TF_Output output, TF_Status *status) {
  struct graph *own = api_graph(graph);
  struct port port = api_port(output);
  if (graph_check_port(own, port, api_status(status)) != TFP_OK) {
    return -1;
  }
  mutex_lock(&own->lock);
  int rank = port.node->facts[port.index].tensor.view.rank;
  mutex_unlock(&own->lock);
  return rank;
}

void TF_GraphGetTensorShape(TF_Graph *graph, TF_Output output, int64_t *dims, int num_dims,
                            TF_Status *status) {
  struct graph *own = api_graph(graph);
  struct port port = api_port(output);
  if (graph_check_port(own, port, api_status(status)) != TFP_OK) {
    return;
  }
  mutex_lock(&own->lock);
  tfp_shape shape = shape_of(&port.node->facts[port.index].tensor.view);
  if (shape.rank != num_dims) {
    status_format(api_status(status), TFP_INVALID_ARGUMENT, "'%s:%d' has rank %d, not %d",
                  port.node->name, port.index, shape.rank, num_dims);
  } else if (shape.rank > 0) {
    memcpy(dims, shape.dims, (size_t)shape.rank * sizeof *dims);
  }
  mutex_unlock(&own->lock);
}

void TF_GraphSetTensorShape(TF_Graph *graph, TF_Output output, const int64_t *dims, int num_dims,
                            TF_Status *status) {
  tfp_status *own_status = api_status(status);
  struct graph *own = api_graph(graph);
  struct port port = api_port(output);
  tfp_shape shape = {num_dims, dims};
  if (graph_check_port(own, port, own_status) != TFP_OK ||
      api_check_shape(shape, own_status) != TFP_OK) {
    return;
  }
  mutex_lock(&own->lock);
  node_refine_shape(port.node, port.index, shape, own_status);
  mutex_unlock(&own->lock);
}

tfp_code api_check_shape(tfp_shape shape, tfp_status *status) {
  bool valid = shape.rank >= TFP_UNKNOWN_SIZE && shape.rank <= TFP_MAX_RANK &&
               (shape.rank <= 0 || shape.dims != NULL);
  for (int32_t i = 0; valid && i < shape.rank; i++) {
    valid = shape.dims[i] >= TFP_UNKNOWN_SIZE;
  }
  return valid
             ? TFP_OK
             : FAIL(status, TFP_INVALID_ARGUMENT,
                    "a shape has at most %d dimensions, and neither they nor its rank are below -1",
                    TFP_MAX_RANK);
}

void TF_GraphToGraphDef(TF_Graph *graph, TF_Buffer *graph_def, TF_Status *status) {
  struct text text = {0};
  graph_encode(api_graph(graph), &text);
  api_buffer_take(graph_def, &text, api_status(status));
}

void TF_GraphVersions(TF_Graph *graph, TF_Buffer *version_def, TF_Status *status) {
  struct text text = {0};
  graph_encode_versions(api_graph(graph), &text);
  api_buffer_take(version_def, &text, api_status(status));
}

void TF_GraphGetOpDef(TF_Graph *graph, const char *op, TF_Buffer *op_def, TF_Status *status) {
  tfp_status *own = api_status(status);
  struct node_type type;
  if (host_start(own) == TFP_OK &&
      node_type_find(op, library_find(api_graph(graph)->library, op), &type, own) == TFP_OK) {
    struct text text = {0};
    foreign_op_encode(type.def, &text);
    api_buffer_take(op_def, &text, own);
  }
}
