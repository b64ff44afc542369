/* Joins a depthwise convolution with the pointwise ones around it, once all have their epilogues.
 */
#include "cpu/dense/conv_block.h"
#include "cpu/dense/fuse.h"
#include "cpu/dense/machine.h"
#include "sdk/arguments.h"
#include "sdk/patterns/pattern.h"

/* A line at a time is too little for the GEMM below this. */
enum { FEWEST_LINE_PIXELS = 24 };

struct block {
  tfp_value *inputs[BLOCK_INPUTS];
  int64_t activations[BLOCK_STAGES];
  float alphas[BLOCK_STAGES];
};

static int64_t node_int(const tfp_node *node, const char *name) {
  return attr_int(host->graph->node_attrs(node), name);
}

static tfp_value *epilogue_input(const tfp_node *node, int32_t which) {
  return operand_of(node, host->graph->input_count(node) - EPILOGUE_INPUT_COUNT + which);
}

static bool is_pointwise_stage(const tfp_node *node) {
  return node_is(node, FUSED_CONVOLUTION) && !node_int(node, "has_gate") &&
         convolution_is_pointwise(node) &&
         host->graph->is_constant(operand_of(node, CONVOLUTION_FILTER));
}

/* Whether an image would leave the second cache between two ops, and nothing else needs it. */
static bool is_worth_hiding(const tfp_graph *graph, const tfp_value *value) {
  const tfp_tensor *image = host->graph->describe(value);
  int64_t size = dims_product(image->dims, 1, 4);
  return use_count(graph, value) == 1 && image->dims[2] >= FEWEST_LINE_PIXELS &&
         size > machine_caches().second / 2;
}

static void take_stage(struct block *block, enum block_stage stage, const tfp_node *node) {
  block->inputs[block_input(stage, STAGE_FILTER)] = operand_of(node, CONVOLUTION_FILTER);
  block->inputs[block_input(stage, STAGE_SCALE)] = epilogue_input(node, EPILOGUE_SCALE);
  block->inputs[block_input(stage, STAGE_BIAS)] = epilogue_input(node, EPILOGUE_BIAS);
  block->activations[stage] = node_int(node, "activation");
  block->alphas[stage] = attr_float(host->graph->node_attrs(node), "alpha");
}

static tfp_code replace_stages(tfp_graph *graph, const tfp_node *expand, const tfp_node *depthwise,
                               const tfp_node *project, tfp_status *status) {
  struct block block = {0};
  tfp_value *nothing = NULL;
  TRY(add_filled_constant(graph, (tfp_shape){DIMS(0)}, 0, &nothing, status));
  for (int32_t i = 0; i < BLOCK_INPUTS; i++) {
    block.inputs[i] = nothing;
  }
  block.inputs[0] = operand_of(expand != NULL ? expand : depthwise, 0);
  take_stage(&block, BLOCK_DEPTHWISE, depthwise);
  if (expand != NULL) {
    take_stage(&block, BLOCK_EXPAND, expand);
  }
  int64_t has_residual = false;
  if (project != NULL) {
    take_stage(&block, BLOCK_PROJECT, project);
    block.inputs[BLOCK_RESIDUAL] = epilogue_input(project, EPILOGUE_RESIDUAL);
    has_residual = node_int(project, "has_residual");
  }
  const tfp_attr *const attrs[] = {
      &(tfp_attr){TFP_ATTR_SIZE, "activations", TFP_ATTR_INT, true, BLOCK_PROJECT,
                  .ints = block.activations},
      &(tfp_attr){TFP_ATTR_SIZE, "alphas", TFP_ATTR_FLOAT, true, BLOCK_PROJECT,
                  .floats = block.alphas},
      &(tfp_attr){TFP_ATTR_SIZE, "activation", TFP_ATTR_INT, false, 1,
                  .ints = &block.activations[BLOCK_PROJECT]},
      &(tfp_attr){TFP_ATTR_SIZE, "alpha", TFP_ATTR_FLOAT, false, 1,
                  .floats = &block.alphas[BLOCK_PROJECT]},
      &(tfp_attr){TFP_ATTR_SIZE, "has_residual", TFP_ATTR_BOOL, false, 1, .ints = &has_residual},
  };
  tfp_node_request request = {TFP_NODE_REQUEST_SIZE, DEPTHWISE_BLOCK, block.inputs,
                              BLOCK_INPUTS,          depthwise,       attrs,
                              COUNT_OF(attrs)};
  tfp_node *fused = NULL;
  TRY(host->graph->add_node(graph, &request, &fused, status));
  return host->graph->replace(graph, result_of(project != NULL ? project : depthwise),
                              result_of(fused), status);
}

/* Each line goes over all its weights, so those have to stay in the cache too. */
static const tfp_node *projection_after(const tfp_graph *graph, tfp_value *value,
                                        bool block_exists) {
  tfp_node *user = NULL;
  if (host->graph->consumers(graph, value, &user, 1) != 1 || !is_pointwise_stage(user) ||
      operand_of(user, 0) != value) {
    return NULL;
  }
  int64_t weights = host->graph->describe(operand_of(user, CONVOLUTION_FILTER))->count;
  bool pays = block_exists ? dim_of(host->graph->describe(value), 2) >= FEWEST_LINE_PIXELS
                           : is_worth_hiding(graph, value);
  return pays && weights <= machine_caches().second / 4 ? user : NULL;
}

static tfp_code fuse_block(tfp_graph *graph, tfp_node *root, const void *data, tfp_status *status) {
  (void)data;
  tfp_value *source = operand_of(root, 0);
  tfp_value *filter = operand_of(root, CONVOLUTION_FILTER);
  const tfp_tensor *filter_shape = host->graph->describe(filter);
  if (!host->graph->is_constant(filter) || filter_shape->count <= 0 ||
      dim_of(filter_shape, -1) != 1 || node_int(root, "has_residual")) {
    return TFP_OK;
  }
  const tfp_node *expand = host->graph->producer(graph, source);
  if (!is_pointwise_stage(expand) || node_int(expand, "has_residual") ||
      !is_worth_hiding(graph, source)) {
    expand = NULL;
  }
  const tfp_node *project = projection_after(graph, result_of(root), expand != NULL);
  return expand == NULL && project == NULL ? TFP_OK
                                           : replace_stages(graph, expand, root, project, status);
}

static const tfp_fusion fusions[] = {
    {CPU_FUSION("depthwise block"), .stage = STAGE_EPILOGUE + 1, .rewrite = fuse_block,
     .roots = (const char *const[]){FUSED_DEPTHWISE, NULL}},
};

const struct cpu_family cpu_block_fusion_family = {CPU_FUSIONS(fusions)};
