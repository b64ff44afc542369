/* Rewrites a FusedBatchNorm that only infers as arithmetic. */
#include "sdk/batch_norm.h"
#include "sdk/patterns/functions.h"

/* The parameters' elements, if the node is no more than x * factor + shift. */
static bool read_parameters(tfp_graph *graph, const tfp_node *node,
                            const struct batch_norm *settings, const float **parameters) {
  const tfp_tensor *x = host->graph->describe(operand_of(node, X));
  bool fits = !settings->training && x->dtype == TFP_FLOAT && x->rank == settings->rank &&
              x->dims[settings->channel_axis] > 0;
  for (int32_t i = RUNNING_MEAN; fits && i < host->graph->output_count(node); i++) {
    fits = use_count(graph, host->graph->output(node, i)) == 0;
  }
  for (int32_t i = SCALE; fits && i <= VARIANCE; i++) {
    const tfp_tensor *constant = host->graph->constant(graph, operand_of(node, i));
    fits = constant != NULL && constant->dtype == TFP_FLOAT && constant->rank == 1 &&
           constant->count == x->dims[settings->channel_axis];
    parameters[i] = fits ? constant->data : NULL;
  }
  return fits;
}

/* Replaces `*x` with its product with the factors, or its sum with the shifts. */
static tfp_code add_affine_step(tfp_graph *graph, const tfp_node *node,
                                const float *const *parameters, bool shifts, tfp_value **x,
                                tfp_status *status) {
  struct batch_norm settings = batch_norm_of(host->graph->node_attrs(node));
  int64_t dims[HIGHEST_RANK];
  tfp_shape shape = shape_along_axis(host->graph->describe(*x), settings.channel_axis, dims);
  tfp_tensor *tensor = NULL;
  TRY(host->tensor->create(TFP_FLOAT, shape.rank, shape.dims, &tensor, status));
  for (int64_t i = 0; i < tensor->count; i++) {
    float factor = parameters[SCALE][i] / sqrtf(parameters[VARIANCE][i] + settings.epsilon);
    ((float *)tensor->data)[i] =
        shifts ? parameters[OFFSET][i] - parameters[MEAN][i] * factor : factor;
  }
  tfp_value *inputs[] = {*x, NULL};
  tfp_code code = host->graph->add_constant(graph, tensor, &inputs[1], status);
  host->tensor->release(tensor);
  TRY(code);
  return add_simple_node(graph, node, shifts ? "AddV2" : "Mul", inputs, 2, NULL, x, status);
}

tfp_code simplify_batch_norm(tfp_graph *graph, tfp_node *node, const void *data,
                             tfp_status *status) {
  (void)data;
  struct batch_norm settings = batch_norm_of(host->graph->node_attrs(node));
  const float *parameters[VARIANCE + 1] = {NULL};
  if (!read_parameters(graph, node, &settings, parameters)) {
    return TFP_OK;
  }
  tfp_value *value = operand_of(node, X);
  TRY(add_affine_step(graph, node, parameters, false, &value, status));
  TRY(add_affine_step(graph, node, parameters, true, &value, status));
  return host->graph->replace(graph, result_of(node), value, status);
}
