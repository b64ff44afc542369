/* A gradient, a pattern and a pass. */
#include "veteran.h"

#include <string.h>

static tfp_code differentiate(tfp_backward *call) {
  const tfp_term_request request = {.struct_size = TFP_TERM_REQUEST_SIZE,
                                    .op = call->op,
                                    .inputs = call->gradients,
                                    .input_count = 1,
                                    .flags = TFP_TERM_INHERITS_ATTRS};
  tfp_term *const *outputs = host->gradient->add_op(call, &request);
  call->results[0] = outputs == NULL ? NULL : outputs[0];
  return TFP_OK;
}

const tfp_gradient *gradient_at(uint32_t index) {
  static const tfp_gradient gradient = {TFP_GRADIENT_SIZE, "VeteranScale",
                                        .differentiate = differentiate};
  return index == 0 ? &gradient : NULL;
}

static int64_t times_of(const tfp_node *node) {
  return host->call->attr(host->graph->node_attrs(node), "times")->ints[0];
}

static tfp_code merge_scales(tfp_graph *graph, tfp_node *root, const void *data,
                             tfp_status *status) {
  (void)data;
  tfp_node *first = host->graph->producer(graph, host->graph->input(root, 0));
  if (first == NULL || strcmp(host->graph->node_op(first), "VeteranScale") != 0) {
    return TFP_OK;
  }
  int64_t sum = times_of(first) + times_of(root);
  const tfp_attr times = {TFP_ATTR_SIZE, "times", TFP_ATTR_INT, .count = 1, .ints = &sum};
  const tfp_node_request request = {.struct_size = TFP_NODE_REQUEST_SIZE,
                                    .op = "VeteranScale",
                                    .inputs = (tfp_value *[]){host->graph->input(first, 0)},
                                    .input_count = 1,
                                    .origin = root,
                                    .attrs = (const tfp_attr *[]){&times},
                                    .attr_count = 1};
  tfp_node *merged = NULL;
  TRY(host->graph->add_node(graph, &request, &merged, status));
  return host->graph->replace(graph, host->graph->output(root, 0), host->graph->output(merged, 0),
                              status);
}

const tfp_fusion *fusion_at(uint32_t index) {
  static const char *const roots[] = {"VeteranScale", NULL};
  static const tfp_fusion fusion = {TFP_FUSION_SIZE, "scales", "CPU", roots,
                                    .rewrite = merge_scales};
  return index == 0 ? &fusion : NULL;
}

static tfp_code announce(tfp_pass_call *call) {
  host->log(TFP_LOG_WARNING, "the pass saw %d fetch: %s", call->fetch_count, call->fetches[0]);
  return call->replace(call, call->graph_def);
}

const tfp_pass *pass_at(uint32_t index) {
  static const tfp_pass pass = {TFP_PASS_SIZE, "announce", "VETERAN", .rewrite = announce};
  return index == 0 ? &pass : NULL;
}
