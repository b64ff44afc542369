#include "cpu/array/tensor_array.h"

#include "cpu/array/combine.h"
#include "cpu/array/copy.h"

#include <stdlib.h>
#include <string.h>

static const char array_type_name[] = "tensorflow::TensorArray";

static tfp_code out_of_memory(tfp_call *call) {
  return FAIL(call->status, TFP_RESOURCE_EXHAUSTED, "out of memory for a TensorArray");
}

void array_close(struct tensor_array *array) {
  for (int64_t i = 0; i < array->count; i++) {
    host->tensor->release(array->items[i].value);
    free(array->items[i].dims);
  }
  array->count = 0;
  array->is_closed = true;
}

static void destroy_array(void *payload) {
  struct tensor_array *array = payload;
  array_close(array);
  host->tensor->object_unref(array->first_gradient);
  host->tensor->object_unref(array->next_gradient);
  pthread_mutex_destroy(&array->lock);
  host->reallocate(array->items, 0);
  free(array->source);
  free(array);
}

static const tfp_object_type array_type = {TFP_OBJECT_TYPE_SIZE, array_type_name, destroy_array};

struct tensor_array *array_of(const tfp_object *object) {
  return host->tensor->object_payload(object, array_type_name);
}

/* NULL if memory ran out. */
static tfp_object *new_array(tfp_dtype dtype, int64_t count) {
  struct tensor_array *array = calloc(1, sizeof *array);
  struct array_item *items = host->reallocate(NULL, ((uint64_t)count + 1) * sizeof *items);
  if (array == NULL || items == NULL || pthread_mutex_init(&array->lock, NULL) != 0) {
    free(array);
    host->reallocate(items, 0);
    return NULL;
  }
  array->dtype = dtype;
  array->count = count;
  array->capacity = count;
  array->items = items;
  return host->tensor->object_create(&array_type, array);
}

tfp_code array_create(tfp_call *call, int64_t count, tfp_object **object) {
  if (count < 0) {
    return INVALID(call, "size %" PRId64 " must not be negative", count);
  }
  *object = new_array((tfp_dtype)attr_int(call->attrs, "dtype"), count);
  if (*object == NULL) {
    return out_of_memory(call);
  }
  struct tensor_array *array = array_of(*object);
  array->grows = attr_int(call->attrs, "dynamic_size");
  array->clears = attr_int(call->attrs, "clear_after_read");
  array->has_one_shape = attr_int_or(call->attrs, "identical_element_shapes", false);
  shape_assign(&array->element_shape, attr_of(call->attrs, "element_shape")->shapes[0]);
  return TFP_OK;
}

static tfp_code reach(tfp_call *call, struct tensor_array *array, int64_t index, bool may_grow) {
  if (index < 0 || (index >= array->count && !may_grow)) {
    return INVALID(call, "index %" PRId64 " is outside a TensorArray of size %" PRId64, index,
                   array->count);
  }
  if (index >= array->capacity) {
    int64_t capacity = max_i64(index + 1, 2 * array->capacity);
    struct array_item *items = host->reallocate(array->items, (uint64_t)capacity * sizeof *items);
    if (items == NULL) {
      return out_of_memory(call);
    }
    array->items = items;
    array->capacity = capacity;
  }
  while (array->count <= index) {
    array->items[array->count++] = (struct array_item){0};
  }
  return TFP_OK;
}

static tfp_shape item_shape(const struct array_item *item) {
  return (tfp_shape){item->rank, item->dims};
}

static tfp_code record_shape(tfp_call *call, struct array_item *item, tfp_shape shape) {
  item->dims = calloc((size_t)shape.rank + 1, sizeof *item->dims);
  if (item->dims == NULL) {
    return out_of_memory(call);
  }
  item->rank = shape.rank;
  for (int32_t i = 0; i < shape.rank; i++) {
    item->dims[i] = shape.dims[i];
  }
  return TFP_OK;
}

/* The old value may be shared, so the sum is a new tensor. */
static tfp_code add_to_item(tfp_call *call, struct array_item *item, const void *terms) {
  tfp_tensor *old = item->value;
  if (!type_among(old->dtype, NUMBER_TYPES)) {
    return INVALID(call, "gradients of type %s cannot be added",
                   host->tensor->dtype_name(old->dtype));
  }
  tfp_tensor *sum;
  TRY(host->tensor->create(old->dtype, old->rank, old->dims, &sum, call->status));
  item->value = sum;
  tfp_code code = copy_tensor(call, sum->data, old);
  host->tensor->release(old);
  struct combiner adder = combiner_for(&add_function, sum->dtype);
  return code != TFP_OK ? code : combine(&adder, sum->data, terms, sum->count, call->status);
}

tfp_code array_write(tfp_call *call, struct tensor_array *array, int64_t index,
                     const tfp_tensor *source, int64_t first, tfp_shape shape) {
  TRY(reach(call, array, index, array->grows));
  struct array_item *item = &array->items[index];
  if (item->was_read || (item->dims != NULL && array->source == NULL)) {
    return INVALID(call, "item %" PRId64 " cannot be written, because it has already been %s",
                   index, item->was_read ? "read" : "written");
  }
  tfp_shape expected = item->dims != NULL ? item_shape(item) : shape_view(&array->element_shape);
  if (!shapes_agree(expected, shape)) {
    return INVALID(call, "item %" PRId64 " must have shape %s, but the value has shape %s", index,
                   view_text(expected).text, view_text(shape).text);
  }
  if (array->has_one_shape) {
    shape_assign(&array->element_shape, shape);
  }
  if (item->value != NULL) {
    array->has_sums = true;
    const char *terms = source->data;
    return source->count == 0 ? TFP_OK
                              : add_to_item(call, item, terms + first * element_size(source));
  }
  if (item->dims == NULL) {
    TRY(record_shape(call, item, shape));
  }
  return host->tensor->keep_part(source, first, shape.rank, shape.dims, &item->value, call->status);
}

tfp_code array_peek(tfp_call *call, struct tensor_array *array, int64_t index,
                    const tfp_tensor **value) {
  TRY(reach(call, array, index, array->source != NULL));
  struct array_item *item = &array->items[index];
  if (item->was_read && item->value == NULL) {
    return INVALID(call,
                   "item %" PRId64 " was cleared when it was read; set clear_after_read to false",
                   index);
  }
  if (item->dims == NULL) {
    tfp_shape shape = shape_view(&array->element_shape);
    if (shape_count(shape) == TFP_UNKNOWN_SIZE) {
      return INVALID(call, "item %" PRId64 " was never written, and element shape %s is partial",
                     index, view_text(shape).text);
    }
    TRY(record_shape(call, item, shape));
  }
  if (item->value == NULL) {
    TRY(host->tensor->create(array->dtype, item->rank, item->dims, &item->value, call->status));
    TRY(fill_tensor(call, item->value, &zero_element));
  }
  *value = item->value;
  return TFP_OK;
}

void array_finish_read(struct tensor_array *array, int64_t index) {
  struct array_item *item = &array->items[index];
  item->was_read = true;
  if (array->clears) {
    host->tensor->release(item->value);
    item->value = NULL;
  }
}

static tfp_code shape_gradient(tfp_call *call, const struct tensor_array *array, tfp_shape prefix,
                               struct tensor_array *gradient) {
  gradient->source = strdup(attr_string(call->attrs, "source"));
  if (gradient->source == NULL) {
    return out_of_memory(call);
  }
  gradient->clears = true;
  gradient->has_one_shape = array->has_one_shape;
  for (int64_t i = 0; i < array->count; i++) {
    if (array->items[i].dims != NULL) {
      struct partial_shape shape;
      shape_assign(&shape, prefix);
      TRY(shape_append(call, &shape, item_shape(&array->items[i])));
      TRY(record_shape(call, &gradient->items[i], shape_view(&shape)));
    }
  }
  shape_assign(&gradient->element_shape, prefix);
  return shape_append(call, &gradient->element_shape, shape_view(&array->element_shape));
}

tfp_code array_gradient(tfp_call *call, struct tensor_array *array, tfp_shape prefix,
                        tfp_object **gradient) {
  if (array->has_sums) {
    return INVALID(call, "an array that has added several writes to one item has no gradient");
  }
  array->grows = false;
  const char *source = attr_string(call->attrs, "source");
  *gradient = array->first_gradient;
  for (; *gradient != NULL; *gradient = array_of(*gradient)->next_gradient) {
    if (strcmp(array_of(*gradient)->source, source) == 0) {
      return TFP_OK;
    }
  }
  *gradient = new_array(array->dtype, array->count);
  if (*gradient == NULL) {
    return out_of_memory(call);
  }
  tfp_code code = shape_gradient(call, array, prefix, array_of(*gradient));
  if (code != TFP_OK) {
    host->tensor->object_unref(*gradient);
    return code;
  }
  array_of(*gradient)->next_gradient = array->first_gradient;
  array->first_gradient = *gradient;
  return TFP_OK;
}
