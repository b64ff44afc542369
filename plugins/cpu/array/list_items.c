/* Ops that make tensor lists, and read or change them an item at a time. */
#include "cpu/array/families.h"
#include "cpu/array/list.h"

static tfp_code infer_new_list(tfp_call *call) {
  struct partial_shape shape;
  shape.rank = TFP_UNKNOWN_SIZE;
  TRY(expect_rank(call, 1, "the number of elements", 0, 0));
  TRY(merge_element_shape(call, 0, &shape));
  return list_describe(call, shape_view(&shape));
}

static tfp_code run_empty(tfp_call *call) {
  struct list *list;
  TRY(list_create_declared(call, 0, &list));
  list->max_count = scalar_input(call, 1);
  return TFP_OK;
}

static tfp_code infer_get_item(tfp_call *call) {
  struct partial_shape shape;
  TRY(expect_rank(call, 1, "index", 0, 0));
  TRY(list_item_shape(call, 2, &shape));
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code infer_set_item(tfp_call *call) {
  TRY(expect_rank(call, 1, "index", 0, 0));
  return list_describe_joined(call, shape_of(call->inputs[2]));
}

static tfp_code infer_push_back(tfp_call *call) {
  return list_describe_joined(call, shape_of(call->inputs[1]));
}

static tfp_code run_push_back(tfp_call *call) {
  const tfp_tensor *item = call->inputs[1];
  struct list *list;
  TRY(list_edit(call, item->dtype, &list));
  return list_push(call, list, item, 0, shape_of(item));
}

static tfp_code infer_same_list(tfp_call *call) {
  TRY(host->call->set_shape(call, 0, 0, NULL));
  return list_pass_content(call);
}

static tfp_code infer_pop_back(tfp_call *call) {
  struct partial_shape shape;
  TRY(list_item_shape(call, 1, &shape));
  TRY(set_shape(call, 1, shape_view(&shape)));
  return infer_same_list(call);
}

static tfp_code run_pop_back(tfp_call *call) {
  struct list *list;
  TRY(list_edit(call, call->outputs[1]->dtype, &list));
  if (list->count == 0) {
    return INVALID(call, "the list is empty");
  }
  TRY(list_output_item(call, 1, list, list->count - 1, 1));
  return list_resize(call, list, list->count - 1);
}

static tfp_code infer_resize(tfp_call *call) {
  TRY(expect_rank(call, 1, "size", 0, 0));
  return infer_same_list(call);
}

static tfp_code run_resize(tfp_call *call) {
  struct list *list;
  TRY(list_edit(call, TFP_NO_TYPE, &list));
  return list_resize(call, list, scalar_input(call, 1));
}

static tfp_code run_length(tfp_call *call) {
  const struct list *list;
  TRY(list_read(call, TFP_NO_TYPE, &list));
  index_set(call->outputs[0], 0, list->count);
  return TFP_OK;
}

static tfp_code run_element_shape(tfp_call *call) {
  const struct list *list;
  const tfp_tensor *output;
  TRY(list_read(call, TFP_NO_TYPE, &list));
  int64_t rank = list->element_shape.rank;
  TRY(new_output(call, 0, (tfp_shape){rank != TFP_UNKNOWN_SIZE, &rank}, &output));
  for (int64_t i = 0; i < output->count; i++) {
    index_set(output, i, rank == TFP_UNKNOWN_SIZE ? -1 : list->element_dims[i]);
  }
  return TFP_OK;
}

static tfp_code infer_push_back_batch(tfp_call *call) {
  TRY(expect_rank(call, 0, "input_handles", 1, 1));
  TRY(expect_rank(call, 1, "tensor", 1, TFP_MAX_RANK));
  int64_t batch = call->inputs[0]->count;
  if (!merge_dim(&batch, dim_of(call->inputs[1], 0))) {
    return INVALID(call, "there are %" PRId64 " lists, but the tensor has shape %s", batch,
                   shape_text(call->inputs[1]).text);
  }
  return host->call->set_shape(call, 0, 1, &batch);
}

static tfp_code run_push_back_batch(tfp_call *call) {
  const tfp_tensor *rows = call->inputs[1];
  tfp_shape row = shape_tail(shape_of(rows), 1);
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    const struct list *original;
    struct list *list;
    TRY(list_at(call, call->inputs[0], i, rows->dtype, &original));
    TRY(list_copy_into(call, original, call->outputs[0], i, &list));
    TRY(list_push(call, list, rows, i * shape_count(row), row));
  }
  return TFP_OK;
}

static tfp_code infer_concat_lists(tfp_call *call) {
  struct partial_shape shape;
  shape_assign(&shape, shape_of(call->inputs[0]));
  if (!shape_merge(&shape, shape_of(call->inputs[1]))) {
    return INVALID(call, "the tensors of lists have shapes %s and %s",
                   shape_text(call->inputs[0]).text, shape_text(call->inputs[1]).text);
  }
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code append_list(tfp_call *call, struct list *list, const struct list *more) {
  tfp_shape a = list->element_shape;
  tfp_shape b = more->element_shape;
  bool same = a.rank == b.rank;
  for (int32_t i = 0; same && i < a.rank; i++) {
    same = a.dims[i] == b.dims[i];
  }
  if (!same) {
    return INVALID(call, "the lists have element shapes %s and %s", view_text(a).text,
                   view_text(b).text);
  }
  int64_t first = list->count;
  TRY(list_resize(call, list, first + more->count));
  for (int64_t i = 0; i < more->count; i++) {
    const tfp_tensor *item = more->items[i];
    TRY(item == NULL ? TFP_OK : list_put(call, list, first + i, item, 0, shape_of(item)));
  }
  return TFP_OK;
}

static tfp_code run_concat_lists(tfp_call *call) {
  for (int64_t i = 0; i < call->inputs[0]->count; i++) {
    const struct list *parts[2];
    struct list *list;
    TRY(list_at(call, call->inputs[0], i, element_dtype(call), &parts[0]));
    TRY(list_at(call, call->inputs[1], i, element_dtype(call), &parts[1]));
    TRY(list_copy_into(call, parts[0], call->outputs[0], i, &list));
    TRY(append_list(call, list, parts[1]));
  }
  return TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP("TensorListReserve", "element_shape: shape_type; num_elements: int32",
            "handle: variant", ELEMENT_DTYPE "; " SHAPE_TYPE),
     LIST_OP(infer_new_list, run_list_reserve)},
    {CPU_OP("EmptyTensorList", "element_shape: shape_type; max_num_elements: int32",
            "handle: variant", ELEMENT_DTYPE "; " SHAPE_TYPE),
     LIST_OP(infer_new_list, run_empty)},
    {CPU_OP("TensorListGetItem", "input_handle: variant; index: int32; element_shape: int32",
            "item: element_dtype", ELEMENT_DTYPE),
     LIST_OP(infer_get_item, run_list_get_item)},
    {CPU_OP("TensorListSetItem", "input_handle: variant; index: int32; item: element_dtype",
            "output_handle: variant",
            ELEMENT_DTYPE "; resize_if_index_out_of_bounds: bool = false"),
     LIST_OP(infer_set_item, run_list_set_item)},
    {CPU_OP("TensorListPushBack", "input_handle: variant; tensor: element_dtype",
            "output_handle: variant", ELEMENT_DTYPE),
     LIST_OP(infer_push_back, run_push_back)},
    {CPU_OP("TensorListPopBack", "input_handle: variant; element_shape: int32",
            "output_handle: variant; tensor: element_dtype", ELEMENT_DTYPE),
     LIST_OP(infer_pop_back, run_pop_back)},
    {CPU_OP("TensorListResize", "input_handle: variant; size: int32", "output_handle: variant",
            NULL),
     LIST_OP(infer_resize, run_resize)},
    {CPU_OP("TensorListLength", "input_handle: variant", "length: int32", NULL),
     .op.infer = infer_scalars, .kernel.run = run_length},
    {CPU_OP("TensorListElementShape", "input_handle: variant", "element_shape: shape_type",
            SHAPE_TYPE),
     LIST_OP(NULL, run_element_shape)},
    {CPU_OP("TensorListPushBackBatch", "input_handles: variant; tensor: element_dtype",
            "output_handles: variant", ELEMENT_DTYPE),
     .op.infer = infer_push_back_batch, .kernel.run = run_push_back_batch},
    {CPU_OP("TensorListConcatLists", "input_a: variant; input_b: variant", "output: variant",
            ELEMENT_DTYPE),
     .op.infer = infer_concat_lists, .kernel.run = run_concat_lists},
};

const struct cpu_family list_items_family = {CPU_OPS(ops)};
