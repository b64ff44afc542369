#include "sdk/lists/list.h"

#include <stdlib.h>

static const char list_type_name[] = "tensorflow::TensorList";

static tfp_code out_of_memory(tfp_status *status) {
  return FAIL(status, TFP_RESOURCE_EXHAUSTED, "out of memory for a tensor list");
}

static void destroy_list(void *payload) {
  struct list *list = payload;
  for (int64_t i = list->set_begin; i < list->set_end; i++) {
    host->tensor->release(list->items[i]);
  }
  host->reallocate(list->items, 0);
  free(list);
}

/* NULL if memory ran out. */
static struct list *new_list(tfp_dtype dtype, tfp_shape shape, int64_t count) {
  struct list *list = malloc(sizeof *list + (size_t)max_i64(shape.rank, 0) * sizeof(int64_t));
  tfp_tensor **items = host->reallocate(NULL, (uint64_t)max_i64(count, 1) * sizeof *items);
  if (list == NULL || items == NULL) {
    free(list);
    host->reallocate(items, 0);
    return NULL;
  }
  *list = (struct list){dtype, -1, count, count, items, 0, 0, {shape.rank, list->element_dims}};
  for (int32_t i = 0; i < shape.rank; i++) {
    list->element_dims[i] = shape.dims[i];
  }
  return list;
}

static tfp_code copy_list(const struct list *original, struct list **copy, tfp_status *status) {
  struct list *list = new_list(original->dtype, original->element_shape, original->count);
  if (list == NULL) {
    return out_of_memory(status);
  }
  list->max_count = original->max_count;
  for (int64_t i = original->set_begin; i < original->set_end; i++) {
    const tfp_tensor *item = original->items[i];
    tfp_code code = item == NULL ? TFP_OK : host->tensor->keep(item, list_slot(list, i), status);
    if (code != TFP_OK) {
      destroy_list(list);
      return code;
    }
  }
  *copy = list;
  return TFP_OK;
}

static const tfp_object_type list_type = {TFP_OBJECT_TYPE_SIZE, list_type_name, destroy_list};

/* The tensor takes the list, even on failure. */
static tfp_code hand_over(tfp_call *call, struct list *list, const tfp_tensor *handles,
                          int64_t index) {
  tfp_object **slot = (tfp_object **)handles->data + index;
  host->tensor->object_unref(*slot);
  *slot = host->tensor->object_create(&list_type, list);
  return *slot == NULL ? out_of_memory(call->status) : TFP_OK;
}

tfp_code merge_item_shape(tfp_call *call, struct partial_shape *shape, tfp_shape other) {
  if (!shape_merge(shape, other)) {
    return INVALID(call, "the list's items cannot have both shape %s and shape %s",
                   view_text(shape_view(shape)).text, view_text(other).text);
  }
  return TFP_OK;
}

tfp_code merge_element_shape(tfp_call *call, int32_t input, struct partial_shape *shape) {
  TRY(expect_rank(call, input, "element_shape", 0, 1));
  struct ints sizes;
  TRY(read_ints(call, input, &sizes));
  if (call->inputs[input]->rank != 1) {
    if (sizes.all_known && int_at(&sizes, 0) != -1) {
      return INVALID(call, "element_shape must be a vector, or the scalar -1 for any shape");
    }
    return TFP_OK;
  }
  struct partial_shape given;
  TRY(shape_of_rank(call, &given, sizes.count));
  for (int32_t i = 0; i < given.rank; i++) {
    int64_t size = int_at(&sizes, i);
    if (size < -1 && size != TFP_UNKNOWN_INT) {
      return INVALID(call, "element_shape[%d] = %" PRId64 " is below -1", i, size);
    }
    given.dims[i] = max_i64(size, TFP_UNKNOWN_SIZE);
  }
  return merge_item_shape(call, shape, shape_view(&given));
}

tfp_code check_lengths(tfp_call *call, const tfp_tensor *lengths, int64_t rows) {
  int64_t sum = 0;
  for (int64_t i = 0; i < lengths->count; i++) {
    TRY(dim_add(call, &sum, index_at(lengths, i)));
  }
  if (sum != rows) {
    return INVALID(call, "lengths must not be negative, and must add up to the %" PRId64 " rows",
                   rows);
  }
  return TFP_OK;
}

void list_content_shape(tfp_call *call, struct partial_shape *shape) {
  const tfp_tensor *content = host->call->input_content(call, 0);
  shape_assign(shape, content == NULL ? (tfp_shape){TFP_UNKNOWN_SIZE} : shape_of(content));
}

tfp_code list_item_shape(tfp_call *call, int32_t shape_input, struct partial_shape *shape) {
  list_content_shape(call, shape);
  bool exact = shape_count(shape_view(shape)) != TFP_UNKNOWN_SIZE;
  return exact ? TFP_OK : merge_element_shape(call, shape_input, shape);
}

tfp_code list_describe(tfp_call *call, tfp_shape element_shape) {
  TRY(host->call->set_shape(call, 0, 0, NULL));
  return host->call->set_content(call, 0, element_dtype(call), element_shape.rank,
                                 element_shape.dims);
}

tfp_code list_pass_content(tfp_call *call) {
  const tfp_tensor *content = host->call->input_content(call, 0);
  if (content == NULL) {
    return TFP_OK;
  }
  return host->call->set_content(call, 0, content->dtype, content->rank, content->dims);
}

tfp_code list_describe_joined(tfp_call *call, tfp_shape item) {
  struct partial_shape shape;
  list_content_shape(call, &shape);
  shape.rank = shape.rank == item.rank ? item.rank : TFP_UNKNOWN_SIZE;
  for (int32_t i = 0; i < shape.rank; i++) {
    shape.dims[i] = shape.dims[i] == item.dims[i] ? item.dims[i] : TFP_UNKNOWN_SIZE;
  }
  return list_describe(call, shape_view(&shape));
}

const struct list *list_in(const tfp_tensor *handles, int64_t index) {
  return host->tensor->object_payload(((tfp_object **)handles->data)[index], list_type_name);
}

tfp_code list_at(tfp_call *call, const tfp_tensor *handles, int64_t index, tfp_dtype dtype,
                 const struct list **list) {
  *list = list_in(handles, index);
  if (*list == NULL) {
    return INVALID(call, "the variant is not a tensor list");
  }
  if (dtype != TFP_NO_TYPE && dtype != (*list)->dtype) {
    return INVALID(call, "the list holds %s, not %s", host->tensor->dtype_name((*list)->dtype),
                   host->tensor->dtype_name(dtype));
  }
  return TFP_OK;
}

tfp_code list_read(tfp_call *call, tfp_dtype dtype, const struct list **list) {
  if (call->inputs[0]->rank != 0) {
    return INVALID(call, "the list must be a scalar, but has shape %s",
                   shape_text(call->inputs[0]).text);
  }
  return list_at(call, call->inputs[0], 0, dtype, list);
}

tfp_code list_copy_into(tfp_call *call, const struct list *original, const tfp_tensor *handles,
                        int64_t index, struct list **list) {
  TRY(copy_list(original, list, call->status));
  return hand_over(call, *list, handles, index);
}

bool list_is_spare(tfp_call *call, int32_t input) {
  return call->inputs[input]->count == 1 && host->call->input_is_exclusive(call, input) &&
         !host->tensor->object_is_shared(*(tfp_object **)call->inputs[input]->data);
}

tfp_code list_edit(tfp_call *call, tfp_dtype dtype, struct list **list) {
  const struct list *original;
  TRY(list_read(call, dtype, &original));
  if (list_is_spare(call, 0)) {
    *list = (struct list *)original;
    return host->call->set_output(call, 0, call->inputs[0]);
  }
  const tfp_tensor *handle;
  TRY(new_output(call, 0, (tfp_shape){0}, &handle));
  return list_copy_into(call, original, handle, 0, list);
}

static tfp_code check_count(tfp_call *call, int64_t count) {
  if (count < 0 || count > INT32_MAX) {
    return INVALID(call, "a list cannot have %" PRId64 " items", count);
  }
  return TFP_OK;
}

tfp_code list_create(tfp_call *call, tfp_shape element_shape, int64_t count, struct list **list) {
  const tfp_tensor *handle;
  TRY(check_count(call, count));
  TRY(new_output(call, 0, (tfp_shape){0}, &handle));
  *list = new_list(element_dtype(call), element_shape, count);
  return *list == NULL ? out_of_memory(call->status) : hand_over(call, *list, handle, 0);
}

tfp_code list_resize(tfp_call *call, struct list *list, int64_t count) {
  TRY(check_count(call, count));
  if (count > list->capacity) {
    int64_t capacity = max_i64(count, 2 * list->capacity);
    tfp_tensor **items = host->reallocate(list->items, (uint64_t)capacity * sizeof *items);
    if (items == NULL) {
      return out_of_memory(call->status);
    }
    list->items = items;
    list->capacity = capacity;
  }
  while (list->count > count) {
    host->tensor->release(list->items[--list->count]);
  }
  list->set_end = min_i64(list->set_end, count);
  while (list->count < count) {
    list->items[list->count++] = NULL;
  }
  return TFP_OK;
}

tfp_code list_check_index(tfp_call *call, const struct list *list, int64_t index) {
  if (index < 0 || index >= list->count) {
    return INVALID(call, "index %" PRId64 " is outside a list of %" PRId64 " items", index,
                   list->count);
  }
  return TFP_OK;
}

tfp_code list_put(tfp_call *call, struct list *list, int64_t index, const tfp_tensor *source,
                  int64_t first, tfp_shape shape) {
  if (!shapes_agree(list->element_shape, shape)) {
    return INVALID(call, "an item of shape %s does not fit a list of element shape %s",
                   view_text(shape).text, view_text(list->element_shape).text);
  }
  if (index >= list->count) {
    TRY(list_resize(call, list, index + 1));
  }
  TRY(list_check_index(call, list, index));
  tfp_tensor *item;
  TRY(host->tensor->keep_part(source, first, shape.rank, shape.dims, &item, call->status));
  host->tensor->release(list->items[index]);
  *list_slot(list, index) = item;
  return TFP_OK;
}

tfp_code list_push(tfp_call *call, struct list *list, const tfp_tensor *source, int64_t first,
                   tfp_shape shape) {
  if (list->max_count != -1 && list->count >= list->max_count) {
    return INVALID(call, "the list is full: max_num_elements is %" PRId64, list->max_count);
  }
  return list_put(call, list, list->count, source, first, shape);
}

tfp_code list_declared_shape(tfp_call *call, const struct list *list, int32_t shape_input,
                             struct partial_shape *shape) {
  shape_assign(shape, list->element_shape);
  return merge_element_shape(call, shape_input, shape);
}

tfp_code expect_exact_item_shape(tfp_call *call, const struct partial_shape *shape) {
  if (shape_count(shape_view(shape)) == TFP_UNKNOWN_SIZE) {
    return INVALID(call, "no item that is set completes element shape %s; declare it in full",
                   view_text(shape_view(shape)).text);
  }
  return TFP_OK;
}

tfp_code list_unset_shape(tfp_call *call, const struct list *list, int32_t shape_input,
                          struct partial_shape *shape) {
  TRY(list_declared_shape(call, list, shape_input, shape));
  bool exact = shape_count(shape_view(shape)) != TFP_UNKNOWN_SIZE;
  for (int64_t i = 0; !exact && i < list->count; i++) {
    if (list->items[i] != NULL) {
      TRY(merge_item_shape(call, shape, shape_of(list->items[i])));
    }
  }
  return expect_exact_item_shape(call, shape);
}
