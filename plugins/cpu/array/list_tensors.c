/* Ops that cut a tensor into the items of a list, and join items into a tensor. */
#include "cpu/array/copy.h"
#include "cpu/array/families.h"
#include "cpu/array/list.h"

/* Its items are known better than declared, which gives a loop over them exact shapes. */
static tfp_code infer_from_tensor(tfp_call *call) {
  TRY(expect_rank(call, 0, "tensor", 1, TFP_MAX_RANK));
  struct partial_shape shape;
  shape_assign(&shape, list_row_shape(call, 0));
  if (shape_count(shape_view(&shape)) == TFP_UNKNOWN_SIZE) {
    TRY(merge_element_shape(call, 1, &shape));
  }
  return list_describe(call, shape_view(&shape));
}

/* The indices are the input after the tensor. */
static tfp_code check_scattered(tfp_call *call, int32_t tensor) {
  TRY(expect_rank(call, tensor, "tensor", 1, TFP_MAX_RANK));
  TRY(expect_rank(call, tensor + 1, "indices", 1, 1));
  int64_t rows = dim_of(call->inputs[tensor], 0);
  if (!merge_dim(&rows, call->inputs[tensor + 1]->count)) {
    return INVALID(call, "the tensor has %" PRId64 " rows, but there are %" PRId64 " indices", rows,
                   call->inputs[tensor + 1]->count);
  }
  return TFP_OK;
}

static tfp_code describe_declared(tfp_call *call, int32_t shape_input) {
  struct partial_shape shape;
  shape.rank = TFP_UNKNOWN_SIZE;
  TRY(merge_element_shape(call, shape_input, &shape));
  return list_describe(call, shape_view(&shape));
}

static tfp_code infer_scatter(tfp_call *call) {
  TRY(check_scattered(call, 0));
  if (call->input_count > 3) {
    TRY(expect_rank(call, 3, "num_elements", 0, 0));
  }
  return describe_declared(call, 2);
}

static tfp_code run_scatter(tfp_call *call) {
  const tfp_tensor *indices = call->inputs[1];
  int64_t count = call->input_count > 3 ? index_at(call->inputs[3], 0) : -1;
  struct list *list;
  TRY(list_create_for(call, 2, list_row_shape(call, 0), count == -1 ? 0 : count, &list));
  for (int64_t i = 0; count != -1 && i < indices->count; i++) {
    TRY(list_check_index(call, list, index_at(indices, i)));
  }
  return list_put_rows(call, list, call->inputs[0], indices, NULL);
}

static tfp_code infer_scatter_into(tfp_call *call) {
  TRY(check_scattered(call, 1));
  return list_describe_joined(call, list_row_shape(call, 1));
}

static tfp_code run_scatter_into(tfp_call *call) {
  struct list *list;
  TRY(list_edit(call, call->inputs[1]->dtype, &list));
  return list_put_rows(call, list, call->inputs[1], call->inputs[2], NULL);
}

static tfp_code infer_split(tfp_call *call) {
  TRY(expect_rank(call, 0, "tensor", 1, TFP_MAX_RANK));
  TRY(expect_rank(call, 2, "lengths", 1, 1));
  return describe_declared(call, 1);
}

static tfp_code run_split(tfp_call *call) {
  const tfp_tensor *tensor = call->inputs[0];
  const tfp_tensor *lengths = call->inputs[2];
  TRY(check_lengths(call, lengths, tensor->dims[0]));
  struct partial_shape any_length;
  shape_assign(&any_length, shape_of(tensor));
  any_length.dims[0] = TFP_UNKNOWN_SIZE;
  struct list *list;
  TRY(list_create_for(call, 1, shape_view(&any_length), lengths->count, &list));
  return list_put_rows(call, list, tensor, NULL, lengths);
}

tfp_code list_write_item(tfp_call *call, const tfp_tensor *output, int64_t first, int64_t count,
                         const tfp_tensor *item) {
  tfp_tensor *fetched = NULL;
  if (item != NULL && item->device != NULL) {
    TRY(host->tensor->to_host(item, &fetched, call->status));
    item = fetched;
  }
  struct region region;
  region_start(&region, first, 0);
  region_axis(&region, count, 1, item != NULL);
  tfp_code code = copy_region(call, &region, output->dtype, output->data,
                              item != NULL ? item->data : &zero_element);
  host->tensor->release(fetched);
  return code;
}

static tfp_code infer_stacked(tfp_call *call, int32_t shape_input, int64_t count) {
  struct partial_shape shape;
  TRY(list_item_shape(call, shape_input, &shape));
  TRY(shape_insert(call, &shape, 0, count));
  return set_shape(call, 0, shape_view(&shape));
}

static tfp_code infer_stack(tfp_call *call) {
  return infer_stacked(call, 1, attr_int(call->attrs, "num_elements"));
}

static tfp_code infer_gather(tfp_call *call) {
  return infer_stacked(call, 2, call->inputs[1]->count);
}

static tfp_code run_gather(tfp_call *call) {
  const struct list *list;
  TRY(list_read(call, call->outputs[0]->dtype, &list));
  return list_stack_items(call, list, call->inputs[1]);
}

/* Adds what `item` says of all but the first dimension. */
static tfp_code merge_rows(tfp_call *call, struct partial_shape *shape, tfp_shape item) {
  if (item.rank == 0) {
    return INVALID(call, "scalar items cannot be concatenated; stack them");
  }
  TRY(merge_item_shape(call, shape, item));
  shape->dims[0] = TFP_UNKNOWN_SIZE;
  return TFP_OK;
}

/* The element shape that the op itself is given. */
static tfp_code given_shape(tfp_call *call, struct partial_shape *given) {
  if (call->input_count == 1) {
    shape_assign(given, attr_of(call->attrs, "element_shape")->shapes[0]);
    return TFP_OK;
  }
  given->rank = TFP_UNKNOWN_SIZE;
  return merge_element_shape(call, 1, given);
}

static tfp_code concatenated_shape(tfp_call *call, tfp_shape given, tfp_shape items,
                                   struct partial_shape *shape) {
  shape->rank = TFP_UNKNOWN_SIZE;
  TRY(merge_rows(call, shape, given));
  return merge_rows(call, shape, items);
}

static tfp_code infer_concat(tfp_call *call) {
  struct partial_shape given;
  struct partial_shape items;
  struct partial_shape shape;
  list_content_shape(call, &items);
  TRY(given_shape(call, &given));
  TRY(concatenated_shape(call, shape_view(&given), shape_view(&items), &shape));
  TRY(set_shape(call, 0, shape_view(&shape)));
  return host->call->set_shape(call, 1, 1, NULL);
}

/* The rows of unset items: as given or declared or, if the given shape leaves even the rest open,
 * as all set items have. Otherwise unknown. */
static int64_t usual_length(const struct list *list, tfp_shape given) {
  if (given.rank > 0 && given.dims[0] != TFP_UNKNOWN_SIZE) {
    return given.dims[0];
  }
  int64_t length = list->element_shape.rank > 0 ? list->element_dims[0] : TFP_UNKNOWN_SIZE;
  bool from_items = shape_count(shape_tail(given, 1)) == TFP_UNKNOWN_SIZE;
  for (int64_t i = 0; from_items && i < list->count; i++) {
    if (list->items[i] != NULL && !merge_dim(&length, list->items[i]->dims[0])) {
      return TFP_UNKNOWN_SIZE;
    }
  }
  return length;
}

static tfp_code measure_items(tfp_call *call, const struct list *list, int64_t usual,
                              int64_t *lengths, int64_t *sum) {
  const tfp_tensor *leading_dims = call->input_count > 2 ? call->inputs[2] : NULL;
  *sum = 0;
  for (int64_t i = 0; i < list->count; i++) {
    lengths[i] = list->items[i] == NULL ? usual : list->items[i]->dims[0];
    if (lengths[i] == TFP_UNKNOWN_SIZE && leading_dims != NULL && i < leading_dims->count) {
      lengths[i] = index_at(leading_dims, i);
    }
    if (lengths[i] < 0) {
      return INVALID(call, "item %" PRId64 " is unset, and leading_dims gives no length for it", i);
    }
    TRY(dim_add(call, sum, lengths[i]));
  }
  return TFP_OK;
}

static tfp_code run_concat(tfp_call *call) {
  const struct list *list;
  struct partial_shape given;
  struct partial_shape shape;
  TRY(list_read(call, call->outputs[0]->dtype, &list));
  TRY(given_shape(call, &given));
  TRY(concatenated_shape(call, shape_view(&given), list->element_shape, &shape));
  for (int64_t i = 0; i < list->count; i++) {
    if (list->items[i] != NULL) {
      TRY(merge_rows(call, &shape, shape_of(list->items[i])));
    }
  }
  const tfp_tensor *lengths;
  const tfp_tensor *output;
  TRY(new_output(call, 1, (tfp_shape){1, &list->count}, &lengths));
  TRY(measure_items(call, list, usual_length(list, shape_view(&given)), lengths->data,
                    &shape.dims[0]));
  TRY(expect_exact_item_shape(call, &shape));
  TRY(new_output(call, 0, shape_view(&shape), &output));
  int64_t width = dims_product(shape.dims, 1, shape.rank);
  for (int64_t i = 0, first = 0; i < list->count; i++) {
    int64_t count = index_at(lengths, i) * width;
    TRY(list_write_item(call, output, first, count, list->items[i]));
    first += count;
  }
  return TFP_OK;
}

static const struct cpu_op ops[] = {
    {CPU_OP("TensorListFromTensor", "tensor: element_dtype; element_shape: shape_type",
            "output_handle: variant", ELEMENT_DTYPE "; " SHAPE_TYPE),
     LIST_OP(infer_from_tensor, run_list_from_tensor)},
    {CPU_OP("TensorListScatter", "tensor: element_dtype; indices: int32; element_shape: shape_type",
            "output_handle: variant", ELEMENT_DTYPE "; " SHAPE_TYPE),
     LIST_OP(infer_scatter, run_scatter)},
    {CPU_OP("TensorListScatterV2",
            "tensor: element_dtype; indices: int32; element_shape: shape_type; num_elements: int32",
            "output_handle: variant", ELEMENT_DTYPE "; " SHAPE_TYPE),
     LIST_OP(infer_scatter, run_scatter)},
    {CPU_OP("TensorListScatterIntoExistingList",
            "input_handle: variant; tensor: element_dtype; indices: int32",
            "output_handle: variant", ELEMENT_DTYPE),
     LIST_OP(infer_scatter_into, run_scatter_into)},
    {CPU_OP("TensorListSplit", "tensor: element_dtype; element_shape: shape_type; lengths: int64",
            "output_handle: variant", ELEMENT_DTYPE "; " SHAPE_TYPE),
     LIST_OP(infer_split, run_split)},
    {CPU_OP("TensorListStack", "input_handle: variant; element_shape: int32",
            "tensor: element_dtype", ELEMENT_DTYPE "; num_elements: int = -1"),
     LIST_OP(infer_stack, run_list_stack)},
    {CPU_OP("TensorListGather", "input_handle: variant; indices: int32; element_shape: int32",
            "values: element_dtype", ELEMENT_DTYPE),
     LIST_OP(infer_gather, run_gather)},
    {CPU_OP("TensorListConcat", "input_handle: variant", "tensor: element_dtype; lengths: int64",
            ELEMENT_DTYPE "; element_shape: shape = { unknown_rank: true }"),
     LIST_OP(infer_concat, run_concat)},
    {CPU_OP("TensorListConcatV2",
            "input_handle: variant; element_shape: shape_type; leading_dims: int64",
            "tensor: element_dtype; lengths: int64", ELEMENT_DTYPE "; " SHAPE_TYPE),
     LIST_OP(infer_concat, run_concat)},
};

const struct cpu_family list_tensors_family = {CPU_OPS(ops)};
