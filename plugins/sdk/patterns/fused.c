#include "sdk/patterns/fused.h"

#include "sdk/numbers.h"

tfp_attr *fused_attr(struct fused *fused, const char *name, tfp_attr_kind kind) {
  tfp_attr *attr = &fused->attrs[fused->attr_count++];
  *attr = (tfp_attr){.struct_size = TFP_ATTR_SIZE, .name = name, .kind = kind, .count = 1};
  return attr;
}

tfp_code add_vector_constant(tfp_graph *graph, const double *values, int64_t count,
                             tfp_value **value, tfp_status *status) {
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
    TRY(add_vector_constant(graph, tail->scale, tail->columns, &epilogue[EPILOGUE_SCALE], status));
  }
  if (tail->bias != NULL) {
    TRY(add_vector_constant(graph, tail->bias, tail->columns, &epilogue[EPILOGUE_BIAS], status));
  }
  epilogue[EPILOGUE_RESIDUAL] = tail->residual;
  if (tail->residual_is_squeezed) {
    TRY(undo_squeeze(graph, tail->reshape, &epilogue[EPILOGUE_RESIDUAL], status));
  }
  tfp_value *nothing = NULL;
  TRY(add_vector_constant(graph, NULL, 0, &nothing, status));
  for (int32_t i = 0; i < fused->input_count; i++) {
    fused->inputs[i] = fused->inputs[i] == NULL ? nothing : fused->inputs[i];
  }
  int64_t activation = tail->activation;
  int64_t has_residual = tail->residual != NULL;
  fused_attr(fused, "activation", TFP_ATTR_INT)->ints = &activation;
  fused_attr(fused, "alpha", TFP_ATTR_FLOAT)->floats = &tail->alpha;
  fused_attr(fused, "has_residual", TFP_ATTR_BOOL)->ints = &has_residual;
  const tfp_attr *attrs[FUSED_MOST_ATTRS];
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

tfp_code fuse_with_tail(struct fused *fused, int64_t columns, tfp_status *status) {
  tfp_value *product = result_of(fused->root);
  struct tail tail;
  tfp_code code = tail_follow(fused->graph, product, columns, &tail, status);
  if (code == TFP_OK && (fused->has_head || tail.value != product)) {
    code = replace_with(fused, &tail, status);
  }
  tail_free(&tail);
  return code;
}

/* False if the root is not one to fuse: a constant result is better folded. */
static bool fused_start(tfp_graph *graph, tfp_node *root, const char *op, struct fused *fused) {
  *fused = (struct fused){graph, root, op, .input_count = host->graph->input_count(root)};
  if (fused->input_count > FUSED_MOST_INPUTS - EPILOGUE_INPUT_COUNT) {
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

tfp_code fuse_product(tfp_graph *graph, tfp_node *root, const void *data, tfp_status *status) {
  struct fused fused;
  if (!fused_start(graph, root, FUSED_PRODUCT, &fused) || fused.input_count != 2) {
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
  fused_attr(&fused, "equation", TFP_ATTR_STRING)->strings = &text;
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
  fused_attr(fused, "padding", TFP_ATTR_STRING)->strings = &explicit;
  tfp_attr *list = fused_attr(fused, "explicit_paddings", TFP_ATTR_INT);
  list->is_list = true;
  list->count = count;
  list->ints = paddings;
  fused->inputs[0] = operand_of(pad, 0);
  fused->has_head = true;
}

bool fused_start_convolution(tfp_graph *graph, tfp_node *root, enum convolution_kind kind,
                             int64_t paddings[2 * IMAGE_MAX_RANK], struct fused *fused) {
  static const char *const ops[] = {
      [CONVOLUTION_FORWARD] = FUSED_CONVOLUTION,
      [CONVOLUTION_DEPTHWISE] = FUSED_DEPTHWISE,
      [CONVOLUTION_TRANSPOSED] = FUSED_TRANSPOSED,
  };
  bool channels_first = attr_string(host->graph->node_attrs(root), "data_format")[1] == 'C';
  if (!fused_start(graph, root, ops[kind], fused) || channels_first) {
    return false;
  }
  if (kind != CONVOLUTION_TRANSPOSED) {
    absorb_pad(fused, paddings);
  }
  return true;
}
