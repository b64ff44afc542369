/* A recurrent layer multiplies one item of a list by its weights in each step. Alone, so few rows
 * wait for the weights to be loaded. So this multiplies the coming items too, in one product. */
#include "cpu/array/list.h"
#include "cpu/dense/multiplier.h"
#include "cpu/sequence/families.h"
#include "sdk/patterns/pattern.h"

#define PROJECTION "_ListItemProduct"
enum { LIST, INDEX, ELEMENT_SHAPE, WEIGHTS, BIAS, INPUT_COUNT };

/* A single row has a microkernel of its own, which would round differently. */
enum { FEWEST_ROWS = 2, MOST_ROWS = 24 };

/* Items that were multiplied ahead of time. Each product is used once, and only if its item still
 * has the same elements. */
struct lookahead {
  float *items;
  float *products;
  int64_t item_rows;
  int64_t count;
  int64_t used;
  int64_t last_index;
};

static tfp_code infer_projection(tfp_call *call) {
  struct partial_shape item;
  TRY(list_item_shape(call, ELEMENT_SHAPE, &item));
  return set_dims(call, 0,
                  DIMS(item.rank == 2 ? item.dims[0] : ANY, call->inputs[WEIGHTS]->dims[1]));
}

static tfp_code create_projection(tfp_call *call) {
  const tfp_tensor *weights = host->call->input_value(call, WEIGHTS);
  struct packed_matrix *packed = call_zeroed(call, sizeof *packed);
  if (weights == NULL || packed == NULL) {
    return FAIL(call->status, TFP_RESOURCE_EXHAUSTED, "cannot pack the weights");
  }
  TRY(matrix_reserve(call, weights->dims[0], weights->dims[1], 1, packed));
  matrix_pack(packed, weights->data, weights->dims[1], call->pool);
  host->call->release_input(call, WEIGHTS);
  call->state = packed;
  return TFP_OK;
}

static tfp_code plan_projection(tfp_call *call) {
  const struct packed_matrix *weights = call->state;
  struct lookahead *ahead = call_zeroed(call, sizeof *ahead);
  TRY(ahead == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK);
  ahead->items = call_table(call, MOST_ROWS, weights->depth, sizeof(float));
  ahead->products = call_table(call, MOST_ROWS, weights->columns, sizeof(float));
  call->plan = ahead;
  return ahead->items == NULL || ahead->products == NULL ? TFP_RESOURCE_EXHAUSTED : TFP_OK;
}

static tfp_code multiply(tfp_call *call, const float *items, int64_t rows, float *products) {
  struct multiplier multiplier = {*(const struct packed_matrix *)call->state};
  TRY(multiplier_prepare(call, rows, &multiplier));
  const tfp_tensor *bias = call->inputs[BIAS];
  multiplier_set(&multiplier, items, bias->count == 0 ? NULL : bias->data, products);
  return TFP_OK;
}

/* It looks the further ahead, the more of its last guess came true. */
static tfp_code look_ahead(tfp_call *call, const struct list *list, int64_t index) {
  struct lookahead *ahead = call->plan;
  const tfp_tensor *first = list->items[index];
  int64_t step = index == ahead->last_index - 1 ? -1 : 1;
  int64_t most = min_i64(MOST_ROWS / first->dims[0], max_i64(FEWEST_ROWS, 4 * ahead->used));
  *ahead = (struct lookahead){ahead->items, ahead->products, first->dims[0]};
  for (; ahead->count < most && index >= 0 && index < list->count; index += step) {
    const tfp_tensor *item = list->items[index];
    if (item == NULL || item->device != NULL || !shapes_agree(shape_of(item), shape_of(first))) {
      break;
    }
    memcpy(ahead->items + ahead->count++ * first->count, item->data,
           (size_t)first->count * sizeof(float));
  }
  tfp_code code = multiply(call, ahead->items, max_i64(FEWEST_ROWS, ahead->count * first->dims[0]),
                           ahead->products);
  ahead->count = code == TFP_OK ? ahead->count : 0;
  return code;
}

static tfp_code take_product(tfp_call *call, const struct list *list, int64_t index,
                             const tfp_tensor *result) {
  struct lookahead *ahead = call->plan;
  const tfp_tensor *item = list->items[index];
  if (ahead->used >= ahead->count || item->dims[0] != ahead->item_rows ||
      memcmp(ahead->items + ahead->used * item->count, item->data,
             (size_t)item->count * sizeof(float)) != 0) {
    TRY(look_ahead(call, list, index));
  }
  memcpy(result->data, ahead->products + ahead->used++ * result->count,
         (size_t)result->count * sizeof(float));
  ahead->last_index = index;
  return TFP_OK;
}

static tfp_code start_result(tfp_call *call, tfp_shape item, const tfp_tensor **result) {
  const struct packed_matrix *weights = call->state;
  if (item.rank != 2 || item.dims[1] != weights->depth) {
    return INVALID(call, "an item of shape %s cannot be multiplied by weights of shape %s",
                   view_text(item).text, shape_text(call->inputs[WEIGHTS]).text);
  }
  return new_output(call, 0, (tfp_shape){DIMS(item.dims[0], weights->columns)}, result);
}

static tfp_code project_zeros(tfp_call *call, const struct list *list) {
  struct partial_shape shape;
  const tfp_tensor *result = NULL;
  TRY(list_unset_shape(call, list, ELEMENT_SHAPE, &shape));
  TRY(start_result(call, shape_view(&shape), &result));
  const float *zeros = call_table(call, shape.dims[0], shape.dims[1], sizeof(float));
  return zeros == NULL ? TFP_RESOURCE_EXHAUSTED
                       : multiply(call, zeros, shape.dims[0], result->data);
}

static tfp_code project_from_device(tfp_call *call, const tfp_tensor *item,
                                    const tfp_tensor *result) {
  tfp_tensor *fetched = NULL;
  TRY(host->tensor->to_host(item, &fetched, call->status));
  tfp_code code = multiply(call, fetched->data, item->dims[0], result->data);
  host->tensor->release(fetched);
  return code;
}

static tfp_code run_projection(tfp_call *call) {
  const struct list *list = NULL;
  int64_t index = *(const int32_t *)call->inputs[INDEX]->data;
  TRY(list_read(call, TFP_FLOAT, &list));
  TRY(list_check_index(call, list, index));
  const tfp_tensor *item = list->items[index];
  if (item == NULL) {
    return project_zeros(call, list);
  }
  const tfp_tensor *result = NULL;
  TRY(start_result(call, shape_of(item), &result));
  if (item->device != NULL) {
    return project_from_device(call, item, result);
  }
  return item->count == 0 || item->dims[0] > MOST_ROWS / 2
             ? multiply(call, item->data, item->dims[0], result->data)
             : take_product(call, list, index, result);
}

/* The BiasAdd of a constant that alone uses the product, or NULL. */
static tfp_node *bias_after(tfp_graph *graph, tfp_value *product) {
  tfp_node *user = NULL;
  bool fits = host->graph->consumers(graph, product, &user, 1) == 1 && node_is(user, "BiasAdd") &&
              host->graph->is_constant(operand_of(user, 1));
  return fits ? user : NULL;
}

static tfp_code fuse_projection(tfp_graph *graph, tfp_node *root, const void *data,
                                tfp_status *status) {
  (void)data;
  const tfp_node *read = host->graph->producer(graph, operand_of(root, 0));
  const tfp_tensor *weights = host->graph->describe(operand_of(root, 1));
  const tfp_attrs *attrs = host->graph->node_attrs(root);
  if (!node_is(read, "TensorListGetItem") || !host->graph->is_constant(operand_of(root, 1)) ||
      weights->dtype != TFP_FLOAT || weights->count == 0 || attr_int(attrs, "transpose_a") ||
      attr_int(attrs, "transpose_b") || host->graph->describe(operand_of(read, INDEX))->rank != 0) {
    return TFP_OK;
  }
  tfp_value *inputs[INPUT_COUNT] = {operand_of(read, LIST), operand_of(read, INDEX),
                                    operand_of(read, ELEMENT_SHAPE), operand_of(root, 1)};
  const tfp_node *bias = bias_after(graph, result_of(root));
  if (bias != NULL) {
    inputs[BIAS] = operand_of(bias, 1);
  } else {
    TRY(add_filled_constant(graph, (tfp_shape){DIMS(0)}, 0, &inputs[BIAS], status));
  }
  tfp_value *result = NULL;
  TRY(add_simple_node(graph, root, PROJECTION, inputs, INPUT_COUNT, NULL, &result, status));
  return host->graph->replace(graph, result_of(bias != NULL ? bias : root), result, status);
}

static const struct cpu_op ops[] = {
    {CPU_OP(PROJECTION,
            "list: variant; index: int32; element_shape: int32; weights: float; bias: float",
            "product: float", NULL),
     LIST_OP(infer_projection, run_projection), .kernel.create = create_projection,
     .kernel.plan = plan_projection},
};

static const tfp_fusion fusions[] = {
    {CPU_FUSION("projection of a list"), .stage = STAGE_RECOGNISE, .rewrite = fuse_projection,
     .roots = (const char *const[]){"MatMul", NULL}},
};

const struct cpu_family projection_family = {CPU_OPS(ops), CPU_FUSIONS(fusions)};
