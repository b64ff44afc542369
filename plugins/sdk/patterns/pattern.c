#include "sdk/patterns/pattern.h"

bool read_number(tfp_graph *graph, tfp_value *value, const tfp_value *other, double *number) {
  const tfp_tensor *described = host->graph->describe(value);
  if (!host->graph->is_constant(value) || described->dtype != TFP_FLOAT || described->count != 1 ||
      (described->rank > 0 && described->rank > host->graph->describe(other)->rank)) {
    return false;
  }
  const tfp_tensor *constant = host->graph->constant(graph, value);
  if (constant != NULL) {
    *number = *(const float *)constant->data;
  }
  return constant != NULL;
}

tfp_code add_simple_node(tfp_graph *graph, const tfp_node *origin, const char *op,
                         tfp_value *const *inputs, int32_t input_count, const tfp_attr *attr,
                         tfp_value **result, tfp_status *status) {
  tfp_node_request request = {TFP_NODE_REQUEST_SIZE, op, inputs, input_count, origin, &attr,
                              attr != NULL};
  tfp_node *node = NULL;
  TRY(host->graph->add_node(graph, &request, &node, status));
  *result = result_of(node);
  return TFP_OK;
}

tfp_code add_filled_constant(tfp_graph *graph, tfp_shape shape, float number, tfp_value **value,
                             tfp_status *status) {
  tfp_tensor *tensor = NULL;
  TRY(host->tensor->create(TFP_FLOAT, shape.rank, shape.dims, &tensor, status));
  for (int64_t i = 0; i < tensor->count; i++) {
    ((float *)tensor->data)[i] = number;
  }
  tfp_code code = host->graph->add_constant(graph, tensor, value, status);
  host->tensor->release(tensor);
  return code;
}

tfp_code add_int_constant(tfp_graph *graph, tfp_shape shape, const int32_t *elements,
                          tfp_value **value, tfp_status *status) {
  tfp_tensor *tensor = NULL;
  TRY(host->tensor->create(TFP_INT32, shape.rank, shape.dims, &tensor, status));
  for (int64_t i = 0; i < tensor->count; i++) {
    ((int32_t *)tensor->data)[i] = elements[i];
  }
  tfp_code code = host->graph->add_constant(graph, tensor, value, status);
  host->tensor->release(tensor);
  return code;
}
