#include "sdk/lists/runs.h"

/* Puts the rows of `kept` at `indices`, or in order. `lengths` makes each item a run of rows. */
static tfp_code put_kept_rows(tfp_call *call, struct list *list, const tfp_tensor *kept,
                              const tfp_tensor *indices, const tfp_tensor *lengths) {
  struct partial_shape item;
  shape_assign(&item, shape_tail(shape_of(kept), lengths == NULL));
  int64_t first = 0;
  for (int64_t i = 0; i < (lengths == NULL ? kept->dims[0] : lengths->count); i++) {
    if (lengths != NULL) {
      item.dims[0] = index_at(lengths, i);
    }
    int64_t index = indices == NULL ? i : index_at(indices, i);
    TRY(list_put(call, list, index, kept, first, shape_view(&item)));
    first += shape_count(shape_view(&item));
  }
  return TFP_OK;
}

int64_t scalar_input(const tfp_call *call, int32_t input) {
  return index_at(call->inputs[input], 0);
}

tfp_code list_create_declared(tfp_call *call, int64_t count, struct list **list) {
  struct partial_shape shape;
  shape.rank = TFP_UNKNOWN_SIZE;
  TRY(merge_element_shape(call, 0, &shape));
  return list_create(call, shape_view(&shape), count, list);
}

tfp_code run_list_reserve(tfp_call *call) {
  struct list *list;
  return list_create_declared(call, scalar_input(call, 1), &list);
}

tfp_code list_output_item(tfp_call *call, int32_t output, const struct list *list, int64_t index,
                          int32_t shape_input) {
  TRY(list_check_index(call, list, index));
  const tfp_tensor *item = list->items[index];
  if (item != NULL) {
    if (!shapes_agree(shape_of(call->outputs[output]), shape_of(item))) {
      return INVALID(call, "item %" PRId64 " has shape %s, not %s", index, shape_text(item).text,
                     shape_text(call->outputs[output]).text);
    }
    return host->call->set_output(call, output, item);
  }
  struct partial_shape shape;
  TRY(list_unset_shape(call, list, shape_input, &shape));
  TRY(new_output(call, output, shape_view(&shape), &item));
  return list_write_item(call, item, 0, item->count, NULL);
}

tfp_code run_list_get_item(tfp_call *call) {
  const struct list *list;
  TRY(list_read(call, call->outputs[0]->dtype, &list));
  return list_output_item(call, 0, list, scalar_input(call, 1), 2);
}

tfp_code run_list_set_item(tfp_call *call) {
  const tfp_tensor *item = call->inputs[2];
  int64_t index = scalar_input(call, 1);
  struct list *list;
  TRY(list_edit(call, item->dtype, &list));
  if (index >= list->count && !attr_int(call->attrs, "resize_if_index_out_of_bounds")) {
    return list_check_index(call, list, index);
  }
  return list_put(call, list, index, item, 0, shape_of(item));
}

tfp_code list_put_rows(tfp_call *call, struct list *list, const tfp_tensor *tensor,
                       const tfp_tensor *indices, const tfp_tensor *lengths) {
  tfp_tensor *kept;
  TRY(host->tensor->keep(tensor, &kept, call->status));
  tfp_code code = put_kept_rows(call, list, kept, indices, lengths);
  host->tensor->release(kept);
  return code;
}

tfp_code list_create_for(tfp_call *call, int32_t shape_input, tfp_shape row, int64_t count,
                         struct list **list) {
  struct partial_shape shape;
  shape.rank = TFP_UNKNOWN_SIZE;
  TRY(merge_element_shape(call, shape_input, &shape));
  TRY(list_create(call, shape_view(&shape), count, list));
  return merge_item_shape(call, &shape, row);
}

tfp_shape list_row_shape(const tfp_call *call, int32_t input) {
  return shape_tail(shape_of(call->inputs[input]), 1);
}

tfp_code run_list_from_tensor(tfp_call *call) {
  struct list *list;
  TRY(list_create_for(call, 1, list_row_shape(call, 0), call->inputs[0]->dims[0], &list));
  return list_put_rows(call, list, call->inputs[0], NULL, NULL);
}

tfp_code list_stack_items(tfp_call *call, const struct list *list, const tfp_tensor *indices) {
  int64_t count = indices == NULL ? list->count : indices->count;
  struct partial_shape shape;
  TRY(list_declared_shape(call, list, call->input_count - 1, &shape));
  for (int64_t i = 0; i < count; i++) {
    int64_t index = indices == NULL ? i : index_at(indices, i);
    TRY(list_check_index(call, list, index));
    if (list->items[index] != NULL) {
      TRY(merge_item_shape(call, &shape, shape_of(list->items[index])));
    }
  }
  TRY(expect_exact_item_shape(call, &shape));
  int64_t width = shape_count(shape_view(&shape));
  const tfp_tensor *output;
  TRY(shape_insert(call, &shape, 0, count));
  TRY(new_output(call, 0, shape_view(&shape), &output));
  for (int64_t i = 0; i < count; i++) {
    const tfp_tensor *item = list->items[indices == NULL ? i : index_at(indices, i)];
    TRY(list_write_item(call, output, i * width, width, item));
  }
  return TFP_OK;
}

tfp_code run_list_stack(tfp_call *call) {
  const struct list *list;
  TRY(list_read(call, call->outputs[0]->dtype, &list));
  int64_t expected = attr_int(call->attrs, "num_elements");
  if (!merge_dim(&expected, list->count)) {
    return INVALID(call, "num_elements is %" PRId64 ", but the list has %" PRId64 " items",
                   expected, list->count);
  }
  return list_stack_items(call, list, NULL);
}
