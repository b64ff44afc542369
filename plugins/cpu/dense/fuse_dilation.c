/* TensorFlow writes a dilated convolution as a plain one between SpaceToBatchND and its inverse,
 * and one of a single axis between ExpandDims and Squeeze. These patterns take that apart again. */
#include "cpu/dense/fuse.h"
#include "sdk/numbers.h"
#include "sdk/patterns/pattern.h"
#include "sdk/window.h"

struct dilated {
  tfp_node *to_batch;
  tfp_node *expand; /* NULL exactly when `squeeze` is */
  tfp_node *conv;
  tfp_node *squeeze;
  tfp_node *to_space;
};

/* The producer of the node's first input, if it is of that op and serves nothing else. */
static tfp_node *only_source(tfp_graph *graph, const tfp_node *node, const char *op) {
  tfp_node *source = host->graph->producer(graph, operand_of(node, 0));
  return node_is(source, op) && use_count(graph, operand_of(node, 0)) == 1 ? source : NULL;
}

static int32_t rank_of(const tfp_value *value) {
  return host->graph->describe(value)->rank;
}

/* Whether it makes a line into an image that is one pixel high. */
static bool lifts_line(tfp_graph *graph, const tfp_node *expand) {
  const tfp_tensor *axis = host->graph->constant(graph, operand_of(expand, 1));
  return axis != NULL && axis->count == 1 && rank_of(operand_of(expand, 0)) == 3 &&
         (index_at(axis, 0) == 1 || index_at(axis, 0) == -3);
}

static bool lowers_image(const tfp_node *squeeze) {
  const tfp_attr *axes = attr_of(host->graph->node_attrs(squeeze), "squeeze_dims");
  return axes->count == 1 && (axes->ints[0] == 1 || axes->ints[0] == -3);
}

static bool is_plain(const tfp_node *conv) {
  const tfp_attrs *attrs = host->graph->node_attrs(conv);
  const tfp_attr *strides = attr_of(attrs, "strides");
  const tfp_attr *dilations = attr_of(attrs, "dilations");
  bool holds = host->graph->describe(result_of(conv))->dtype == TFP_FLOAT &&
               strcmp(attr_string(attrs, "padding"), "VALID") == 0 &&
               attr_string(attrs, "data_format")[1] != 'C' && strides->count == dilations->count;
  for (int32_t i = 0; holds && i < strides->count; i++) {
    holds = strides->ints[i] == 1 && dilations->ints[i] == 1;
  }
  return holds;
}

static bool match(tfp_graph *graph, struct dilated *found) {
  static const char *const ops[] = {"Conv2D", "DepthwiseConv2dNative", "Conv3D"};
  found->squeeze = only_source(graph, found->to_space, "Squeeze");
  for (size_t i = 0; found->conv == NULL && i < COUNT_OF(ops); i++) {
    found->conv =
        only_source(graph, found->squeeze != NULL ? found->squeeze : found->to_space, ops[i]);
  }
  if (found->conv == NULL || !is_plain(found->conv)) {
    return false;
  }
  if (found->squeeze != NULL) {
    found->expand = only_source(graph, found->conv, "ExpandDims");
    if (found->expand == NULL || !lifts_line(graph, found->expand) ||
        !lowers_image(found->squeeze)) {
      return false;
    }
  }
  found->to_batch =
      only_source(graph, found->expand != NULL ? found->expand : found->conv, "SpaceToBatchND");
  return found->to_batch != NULL;
}

/* Both are by dimension: of the source, two for each, and of the convolution's image. */
struct dilation {
  int64_t paddings[2 * IMAGE_MAX_RANK];
  int64_t steps[IMAGE_MAX_RANK];
};

static bool read_dilation(tfp_graph *graph, const struct dilated *found,
                          struct dilation *dilation) {
  const tfp_tensor *source = host->graph->describe(operand_of(found->to_batch, 0));
  const tfp_tensor *block = host->graph->constant(graph, operand_of(found->to_batch, 1));
  const tfp_tensor *pads = host->graph->constant(graph, operand_of(found->to_batch, 2));
  const tfp_tensor *block_again = host->graph->constant(graph, operand_of(found->to_space, 1));
  const tfp_tensor *crops = host->graph->constant(graph, operand_of(found->to_space, 2));
  if (block == NULL || pads == NULL || block_again == NULL || crops == NULL ||
      block->count != source->rank - 2 || block_again->count != block->count) {
    return false;
  }
  *dilation = (struct dilation){.steps = {1, 1, 1, 1, 1}};
  for (int64_t i = 0; i < 2 * block->count; i++) {
    dilation->paddings[2 + i] = index_at(pads, i) - index_at(crops, i);
    dilation->steps[i / 2 + 1 + (found->expand != NULL)] = index_at(block, i / 2);
    /* With a size that is unknown, SpaceToBatchND may yet find that it does not divide. */
    if (dilation->paddings[2 + i] < 0 || index_at(block, i / 2) != index_at(block_again, i / 2) ||
        source->dims[i / 2 + 1] == TFP_UNKNOWN_SIZE) {
      return false;
    }
  }
  return true;
}

static tfp_code add_pad(tfp_graph *graph, const tfp_node *origin, const int64_t *paddings,
                        tfp_value **value, tfp_status *status) {
  tfp_tensor *amounts = NULL;
  TRY(host->tensor->create(TFP_INT64, 2, (const int64_t[]){rank_of(*value), 2}, &amounts, status));
  memcpy(amounts->data, paddings, (size_t)amounts->count * sizeof *paddings);
  tfp_value *inputs[] = {*value, NULL};
  tfp_code code = host->graph->add_constant(graph, amounts, &inputs[1], status);
  host->tensor->release(amounts);
  TRY(code);
  return add_simple_node(graph, origin, "Pad", inputs, 2, NULL, value, status);
}

/* The same node on another first input. */
static tfp_code repeat(tfp_graph *graph, const tfp_node *node, const tfp_attr *attr,
                       tfp_value **value, tfp_status *status) {
  if (node == NULL) {
    return TFP_OK;
  }
  int32_t count = host->graph->input_count(node);
  tfp_value *inputs[] = {*value, count == 2 ? operand_of(node, 1) : NULL};
  return add_simple_node(graph, node, host->graph->node_op(node), inputs, count, attr, value,
                         status);
}

static tfp_code recover_dilation(tfp_graph *graph, tfp_node *root, const void *data,
                                 tfp_status *status) {
  (void)data;
  struct dilated found = {.to_space = root};
  struct dilation dilation;
  if (!match(graph, &found) || !read_dilation(graph, &found, &dilation)) {
    return TFP_OK;
  }
  tfp_attr steps = {.struct_size = TFP_ATTR_SIZE,
                    .name = "dilations",
                    .kind = TFP_ATTR_INT,
                    .is_list = true,
                    .count = rank_of(result_of(found.conv)),
                    .ints = dilation.steps};
  tfp_value *value = operand_of(found.to_batch, 0);
  TRY(add_pad(graph, found.to_batch, dilation.paddings, &value, status));
  TRY(repeat(graph, found.expand, NULL, &value, status));
  TRY(repeat(graph, found.conv, &steps, &value, status));
  TRY(repeat(graph, found.squeeze, NULL, &value, status));
  return host->graph->replace(graph, result_of(root), value, status);
}

/* Moves the padding of a line after its ExpandDims, where the convolution can absorb it. */
static tfp_code pad_later(tfp_graph *graph, tfp_node *root, const void *data, tfp_status *status) {
  (void)data;
  tfp_node *expand = only_source(graph, root, "ExpandDims");
  if (expand == NULL || !lifts_line(graph, expand)) {
    return TFP_OK;
  }
  tfp_value *value = operand_of(expand, 0);
  int64_t paddings[2 * IMAGE_MAX_RANK] = {0};
  tfp_node *first = NULL;
  for (tfp_node *pad; node_is(pad = host->graph->producer(graph, value), "Pad");) {
    const tfp_tensor *amounts = host->graph->constant(graph, operand_of(pad, 1));
    if (amounts == NULL) {
      break;
    }
    for (int64_t i = 0; i < amounts->count; i++) {
      int64_t *total = &paddings[i < 2 ? i : i + 2];
      if (__builtin_add_overflow(*total, index_at(amounts, i), total)) {
        return TFP_OK;
      }
    }
    first = pad;
    value = operand_of(pad, 0);
  }
  if (first == NULL) {
    return TFP_OK;
  }
  TRY(repeat(graph, expand, NULL, &value, status));
  TRY(add_pad(graph, first, paddings, &value, status));
  return host->graph->replace(graph, result_of(expand), value, status);
}

static const tfp_fusion fusions[] = {
    {CPU_FUSION("dilation"), .stage = STAGE_SIMPLIFY, .rewrite = recover_dilation,
     .roots = (const char *const[]){"BatchToSpaceND", NULL}},
    {CPU_FUSION("padded line"), .stage = STAGE_SIMPLIFY + 1, .rewrite = pad_later,
     .roots = (const char *const[]){"Conv2D", "DepthwiseConv2dNative", NULL}},
};

const struct cpu_family cpu_dilation_family = {CPU_FUSIONS(fusions)};
