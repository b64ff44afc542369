/* Replaces a float32 product, with what it can absorb before and after it, by one fused op. */
#include "cpu/dense/fuse.h"

#include "cpu/dense/conv.h"
#include "cpu/dense/product.h"
#include "cpu/dense/subscripts.h"
#include "sdk/numbers.h"
#include "sdk/patterns/fused.h"

#include <string.h>

_Static_assert(CONV_SECOND_PART + CONV_MOST_PARTS + EPILOGUE_INPUT_COUNT <= FUSED_MOST_INPUTS,
               "a joined convolution has room for all of its parts");

/* Whether all dimensions from `first` up to `end` are known to be 1. */
static bool are_ones(const tfp_tensor *tensor, int32_t first, int32_t end) {
  for (int32_t axis = first; axis < end; axis++) {
    if (dim_of(tensor, axis) != 1) {
      return false;
    }
  }
  return true;
}

/* Takes in a product with one factor for each image and channel, as squeeze-excite blocks end in.
 * Under a wider filter each pixel would be scaled many times. */
static tfp_value *absorb_gate(struct fused *fused) {
  const tfp_node *mul = host->graph->producer(fused->graph, fused->inputs[0]);
  const tfp_tensor *filter = host->graph->describe(fused->inputs[CONVOLUTION_FILTER]);
  const char *padding = attr_string(host->graph->node_attrs(fused->root), "padding");
  int32_t rank = result_shape(fused->root)->rank;
  if (fused->has_head || !node_is(mul, "Mul") || strcmp(padding, "EXPLICIT") == 0 ||
      !are_ones(filter, 0, rank - 2) || dim_of(filter, -2) <= 1 ||
      use_count(fused->graph, fused->inputs[0]) != 1) {
    return NULL;
  }
  for (int32_t side = 1; side >= 0; side--) {
    const tfp_tensor *gate = host->graph->describe(operand_of(mul, side));
    const tfp_tensor *source = host->graph->describe(operand_of(mul, 1 - side));
    if (gate->rank == rank && source->rank == rank && are_ones(gate, 1, rank - 1) &&
        dim_of(gate, -1) != TFP_UNKNOWN_SIZE && dim_of(gate, -1) == dim_of(source, -1)) {
      fused->inputs[0] = operand_of(mul, 1 - side);
      fused->has_head = true;
      return operand_of(mul, side);
    }
  }
  return NULL;
}

static tfp_code take_head(struct fused *fused, const struct head *head, tfp_status *status) {
  tfp_value **inputs = fused->inputs;
  fused->op = JOINED_CONVOLUTION;
  fused->has_head = true;
  inputs[0] = head->parts[0];
  fused->input_count = CONV_SECOND_PART;
  for (int32_t i = 1; i < head->count; i++) {
    inputs[fused->input_count++] = head->parts[i];
  }
  fused_attr(fused, "source_activation", TFP_ATTR_INT)->ints = &head->activation;
  if (head->scale == NULL) {
    return TFP_OK;
  }
  TRY(add_vector_constant(fused->graph, head->scale, head->channels, &inputs[CONV_SOURCE_SCALE],
                          status));
  return add_vector_constant(fused->graph, head->offset, head->channels,
                             &inputs[CONV_SOURCE_OFFSET], status);
}

bool convolution_is_pointwise(const tfp_node *node) {
  const tfp_attrs *attrs = host->graph->node_attrs(node);
  const tfp_tensor *filter = host->graph->describe(operand_of(node, CONVOLUTION_FILTER));
  const tfp_attr *strides = attr_of(attrs, "strides");
  for (int32_t i = 0; i < strides->count; i++) {
    if (strides->ints[i] != 1) {
      return false;
    }
  }
  return filter->count > 0 && are_ones(filter, 0, filter->rank - 2) &&
         dim_of(filter, -2) == dim_of(host->graph->describe(operand_of(node, 0)), -1) &&
         strcmp(attr_string(attrs, "padding"), "EXPLICIT") != 0;
}

static tfp_code fuse_forward(struct fused started, int64_t columns, tfp_status *status) {
  struct fused *fused = &started;
  tfp_value *gate = absorb_gate(fused);
  int64_t has_gate = gate != NULL;
  bool may_adjust = !fused->has_head && convolution_is_pointwise(fused->root);
  struct head head = {0};
  tfp_code code =
      has_gate ? TFP_OK : head_follow(fused->graph, fused->inputs[0], may_adjust, &head, status);
  if (code == TFP_OK && head.count > 0) {
    code = take_head(fused, &head, status);
  } else {
    fused->inputs[fused->input_count++] = gate;
    fused_attr(fused, "has_gate", TFP_ATTR_BOOL)->ints = &has_gate;
  }
  if (code == TFP_OK) {
    code = fuse_with_tail(fused, columns, status);
  }
  head_free(&head);
  return code;
}

static tfp_code fuse_convolution(tfp_graph *graph, tfp_node *root, const void *data,
                                 tfp_status *status) {
  enum convolution_kind kind = *(const enum convolution_kind *)data;
  struct fused fused;
  int64_t paddings[2 * IMAGE_MAX_RANK];
  if (!fused_start_convolution(graph, root, kind, paddings, &fused)) {
    return TFP_OK;
  }
  int64_t columns = dim_of(result_shape(root), -1);
  return kind == CONVOLUTION_FORWARD ? fuse_forward(fused, columns, status)
                                     : fuse_with_tail(&fused, columns, status);
}

static const tfp_fusion fusions[] = {
    EPILOGUE_PATTERNS(CPU_FUSION, fuse_convolution),
    EPILOGUE(CPU_FUSION, "permuted epilogue", fuse_product, &product_of_permuted, PERMUTED_PRODUCT),
};

const struct cpu_family cpu_product_fusion_family = {CPU_FUSIONS(fusions)};
