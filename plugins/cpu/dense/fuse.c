/* Replaces a float32 product, with what it can absorb before and after it, by one fused op. */
#include "cpu/dense/fuse.h"

#include "cpu/dense/conv.h"
#include "cpu/dense/product.h"
#include "cpu/dense/subscripts.h"
#include "cpu/math/pattern.h"
#include "sdk/numbers.h"

#include <string.h>

enum { MOST_INPUTS = CONV_SECOND_PART + CONV_MOST_PARTS + EPILOGUE_INPUT_COUNT, MOST_ATTRS = 6 };

/* A fused node in the making. A NULL input stands for one that it lacks. */
struct fused {
  tfp_graph *graph;
  tfp_node *root;
  const char *op;
  tfp_value *inputs[MOST_INPUTS];
  int32_t input_count;
  tfp_attr attrs[MOST_ATTRS];
  int32_t attr_count;
  /* Whether it has absorbed something before the root. */
  bool has_head;
};

static tfp_attr *add_attr(struct fused *fused, const char *name, tfp_attr_kind kind) {
  tfp_attr *attr = &fused->attrs[fused->attr_count++];
  *attr = (tfp_attr){.struct_size = TFP_ATTR_SIZE, .name = name, .kind = kind, .count = 1};
  return attr;
}

static tfp_code add_vector(tfp_graph *graph, const double *values, int64_t count, tfp_value **value,
                           tfp_status *status) {
  tfp_tensor *tensor = NULL;
  TRY(host->tensor->create(TFP_FLOAT, 1, (const int64_t[]){count}, &tensor, status));
  for (int64_t i = 0; i < count; i++) {
    ((float *)tensor->data)[i] = (float)values[i];
  }
  tfp_code code = host->graph->add_constant(graph, tensor, value, status);
  host->tensor->release(tensor);
  return code;
}

static tfp_code add_node(tfp_graph *graph, tfp_node_request request, tfp_value **output,
                         tfp_status *status) {
  tfp_node *node = NULL;
  request.struct_size = TFP_NODE_REQUEST_SIZE;
  TRY(host->graph->add_node(graph, &request, &node, status));
  *output = result_of(node);
  return TFP_OK;
}

static tfp_code repeat_reshape(tfp_graph *graph, const tfp_node *reshape, tfp_value **value,
                               tfp_status *status) {
  int32_t count = host->graph->input_count(reshape);
  tfp_value *inputs[] = {*value, count == 2 ? operand_of(reshape, 1) : NULL};
  tfp_node_request request = {.op = host->graph->node_op(reshape),
                              .inputs = inputs,
                              .input_count = count,
                              .origin = reshape};
  return add_node(graph, request, value, status);
}

static tfp_code undo_squeeze(tfp_graph *graph, const tfp_node *squeeze, tfp_value **value,
                             tfp_status *status) {
  int32_t axis = (int32_t)attr_of(host->graph->node_attrs(squeeze), "squeeze_dims")->ints[0];
  tfp_value *inputs[] = {*value, NULL};
  TRY(add_int_constant(graph, (tfp_shape){0}, &axis, &inputs[1], status));
  return add_simple_node(graph, squeeze, "ExpandDims", inputs, 2, NULL, value, status);
}

static tfp_code replace_with(struct fused *fused, const struct tail *tail, tfp_status *status) {
  tfp_graph *graph = fused->graph;
  tfp_value **epilogue = fused->inputs + fused->input_count;
  fused->input_count += EPILOGUE_INPUT_COUNT;
  if (tail->scale != NULL) {
    TRY(add_vector(graph, tail->scale, tail->columns, &epilogue[EPILOGUE_SCALE], status));
  }
  if (tail->bias != NULL) {
    TRY(add_vector(graph, tail->bias, tail->columns, &epilogue[EPILOGUE_BIAS], status));
  }
  epilogue[EPILOGUE_RESIDUAL] = tail->residual;
  if (tail->residual_is_squeezed) {
    TRY(undo_squeeze(graph, tail->reshape, &epilogue[EPILOGUE_RESIDUAL], status));
  }
  tfp_value *nothing = NULL;
  TRY(add_vector(graph, NULL, 0, &nothing, status));
  for (int32_t i = 0; i < fused->input_count; i++) {
    fused->inputs[i] = fused->inputs[i] == NULL ? nothing : fused->inputs[i];
  }
  int64_t activation = tail->activation;
  int64_t has_residual = tail->residual != NULL;
  add_attr(fused, "activation", TFP_ATTR_INT)->ints = &activation;
  add_attr(fused, "alpha", TFP_ATTR_FLOAT)->floats = &tail->alpha;
  add_attr(fused, "has_residual", TFP_ATTR_BOOL)->ints = &has_residual;
  const tfp_attr *attrs[MOST_ATTRS];
  for (int32_t i = 0; i < fused->attr_count; i++) {
    attrs[i] = &fused->attrs[i];
  }
  tfp_node_request request = {
      .op = fused->op,
      .inputs = fused->inputs,
      .input_count = fused->input_count,
      .origin = fused->root,
      .attrs = attrs,
      .attr_count = fused->attr_count,
  };
  tfp_value *result = NULL;
  TRY(add_node(graph, request, &result, status));
  if (tail->reshape != NULL) {
    TRY(repeat_reshape(graph, tail->reshape, &result, status));
  }
  return host->graph->replace(graph, tail->value, result, status);
}

static tfp_code fuse_with_tail(struct fused *fused, int64_t columns, tfp_status *status) {
  tfp_value *product = result_of(fused->root);
  struct tail tail;
  tfp_code code = tail_follow(fused->graph, product, columns, &tail, status);
  if (code == TFP_OK && (fused->has_head || tail.value != product)) {
    code = replace_with(fused, &tail, status);
  }
  tail_free(&tail);
  return code;
}

static const tfp_tensor *result_shape(const tfp_node *node) {
  return host->graph->describe(result_of(node));
}

/* False if the root is not one to fuse: a constant result is better folded. */
static bool start(tfp_graph *graph, tfp_node *root, const char *op, struct fused *fused) {
  *fused = (struct fused){graph, root, op, .input_count = host->graph->input_count(root)};
  if (fused->input_count > MOST_INPUTS - EPILOGUE_INPUT_COUNT) {
    return false;
  }
  for (int32_t i = 0; i < fused->input_count; i++) {
    fused->inputs[i] = operand_of(root, i);
  }
  return result_shape(root)->dtype == TFP_FLOAT && !host->graph->is_constant(result_of(root));
}

static int count_of(const char *first, const char *end, char label) {
  int count = 0;
  for (; first < end; first++) {
    count += *first == label;
  }
  return count;
}

/* How many of the result's last dimensions are the fused product's columns, for an equation that
 * is valid. 0 if it is not one that FUSED_PRODUCT takes. */
static int32_t column_axes(const char *equation) {
  const char *comma = strchr(equation, ',');
  const char *arrow = strstr(equation, "->");
  const char *end = equation + strlen(equation);
  int32_t axes = 0;
  for (const char *at = equation; comma != NULL && at < end; at++) {
    if (*at == '.' || at == comma || at == arrow || at == arrow + 1) {
      axes = 0;
      continue;
    }
    bool in_left = count_of(equation, comma, *at) != 0;
    bool in_right = count_of(comma + 1, arrow, *at) != 0;
    int in_result = count_of(arrow + 2, end, *at);
    if (in_result > 1 || in_left + in_right + in_result < 2) {
      return 0;
    }
    axes = in_left || label_broadcasts(*at) ? 0 : axes + 1;
  }
  return axes;
}

static tfp_code fuse_product(tfp_graph *graph, tfp_node *root, const void *data,
                             tfp_status *status) {
  struct fused fused;
  if (!start(graph, root, FUSED_PRODUCT, &fused) || fused.input_count != 2) {
    return TFP_OK;
  }
  const char *equation = contraction_equation(data, host->graph->node_attrs(root));
  bool has_plain_digits = data != &product_of_permuted && strpbrk(equation, "0123456789") != NULL;
  int32_t axes = has_plain_digits ? 0 : column_axes(equation);
  int64_t columns = 1;
  for (int32_t axis = -axes; axis < 0 && columns != TFP_UNKNOWN_SIZE; axis++) {
    int64_t size = dim_of(result_shape(root), axis);
    if (size == TFP_UNKNOWN_SIZE || __builtin_mul_overflow(columns, size, &columns)) {
      columns = TFP_UNKNOWN_SIZE;
    }
  }
  tfp_bytes text = {equation, strlen(equation)};
  add_attr(&fused, "equation", TFP_ATTR_STRING)->strings = &text;
  return axes == 0 ? TFP_OK : fuse_with_tail(&fused, columns, status);
}

/* Folds a Pad of the spatial axes into the convolution's own padding. */
static void absorb_pad(struct fused *fused, int64_t *paddings) {
  static const tfp_bytes explicit = {"EXPLICIT", sizeof "EXPLICIT" - 1};
  const tfp_attrs *attrs = host->graph->node_attrs(fused->root);
  const tfp_node *pad = host->graph->producer(fused->graph, fused->inputs[0]);
  if (!node_is(pad, "Pad") || strcmp(attr_string(attrs, "padding"), "SAME") == 0) {
    return;
  }
  const tfp_tensor *amounts = host->graph->constant(fused->graph, operand_of(pad, 1));
  const tfp_attr *own = attr_of(attrs, "explicit_paddings");
  int32_t count = 2 * result_shape(fused->root)->rank;
  if (amounts == NULL || amounts->count != count) {
    return;
  }
  for (int32_t i = 0; i < count; i++) {
    int64_t amount = index_at(amounts, i);
    int64_t already = own != NULL && own->count == count ? own->ints[i] : 0;
    int64_t most = i < 2 || i >= count - 2 ? 0 : INT32_MAX - already;
    if (amount < 0 || amount > most) {
      return;
    }
    paddings[i] = amount + already;
  }
  add_attr(fused, "padding", TFP_ATTR_STRING)->strings = &explicit;
  tfp_attr *list = add_attr(fused, "explicit_paddings", TFP_ATTR_INT);
  list->is_list = true;
  list->count = count;
  list->ints = paddings;
  fused->inputs[0] = operand_of(pad, 0);
  fused->has_head = true;
}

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
  add_attr(fused, "source_activation", TFP_ATTR_INT)->ints = &head->activation;
  if (head->scale == NULL) {
    return TFP_OK;
  }
  TRY(add_vector(fused->graph, head->scale, head->channels, &inputs[CONV_SOURCE_SCALE], status));
  return add_vector(fused->graph, head->offset, head->channels, &inputs[CONV_SOURCE_OFFSET],
                    status);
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
    add_attr(fused, "has_gate", TFP_ATTR_BOOL)->ints = &has_gate;
  }
  if (code == TFP_OK) {
    code = fuse_with_tail(fused, columns, status);
  }
  head_free(&head);
  return code;
}

static tfp_code fuse_convolution(tfp_graph *graph, tfp_node *root, const void *data,
                                 tfp_status *status) {
  static const char *const ops[] = {
      [CONVOLUTION_FORWARD] = FUSED_CONVOLUTION,
      [CONVOLUTION_DEPTHWISE] = FUSED_DEPTHWISE,
      [CONVOLUTION_TRANSPOSED] = FUSED_TRANSPOSED,
  };
  enum convolution_kind kind = *(const enum convolution_kind *)data;
  struct fused fused;
  bool channels_first = attr_string(host->graph->node_attrs(root), "data_format")[1] == 'C';
  if (!start(graph, root, ops[kind], &fused) || channels_first) {
    return TFP_OK;
  }
  int64_t paddings[2 * IMAGE_MAX_RANK];
  if (kind != CONVOLUTION_TRANSPOSED) {
    absorb_pad(&fused, paddings);
  }
  int64_t columns = dim_of(result_shape(root), -1);
  return kind == CONVOLUTION_FORWARD ? fuse_forward(fused, columns, status)
                                     : fuse_with_tail(&fused, columns, status);
}

#define EPILOGUE(pattern, function, what, ...)                                                     \
  CPU_FUSION(pattern), .stage = STAGE_EPILOGUE, .rewrite = (function), .data = (what),             \
                       .roots = (const char *const[]) {                                            \
    __VA_ARGS__, NULL                                                                              \
  }

static const enum convolution_kind forward = CONVOLUTION_FORWARD;
static const enum convolution_kind depthwise = CONVOLUTION_DEPTHWISE;
static const enum convolution_kind transposed = CONVOLUTION_TRANSPOSED;

static const tfp_fusion fusions[] = {
    {EPILOGUE("convolution epilogue", fuse_convolution, &forward, "Conv2D", "Conv3D")},
    {EPILOGUE("depthwise epilogue", fuse_convolution, &depthwise, "DepthwiseConv2dNative")},
    {EPILOGUE("transposed convolution epilogue", fuse_convolution, &transposed,
              "Conv2DBackpropInput", "Conv3DBackpropInputV2")},
    {EPILOGUE("matrix epilogue", fuse_product, &product_of_matrices, "MatMul")},
    {EPILOGUE("batch epilogue", fuse_product, &product_of_batches, "BatchMatMulV2",
              "BatchMatMulV3")},
    {EPILOGUE("einsum epilogue", fuse_product, &product_by_equation, "Einsum")},
    {EPILOGUE("permuted epilogue", fuse_product, &product_of_permuted, PERMUTED_PRODUCT)},
};

const struct cpu_family cpu_product_fusion_family = {CPU_FUSIONS(fusions)};
