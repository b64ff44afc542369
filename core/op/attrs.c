#include "op/attrs.h"

#include "base/array.h"
#include "tensor/tensor.h"

#include <string.h>

struct attr_tensor {
  struct tensor tensor;
  struct attr_tensor *next;
};

const char *attr_kind_name(tfp_attr_kind kind) {
  static const char *const names[] = {
      [TFP_ATTR_STRING] = "string", [TFP_ATTR_INT] = "int",   [TFP_ATTR_FLOAT] = "float",
      [TFP_ATTR_BOOL] = "bool",     [TFP_ATTR_TYPE] = "type", [TFP_ATTR_SHAPE] = "shape",
      [TFP_ATTR_TENSOR] = "tensor", [TFP_ATTR_FUNC] = "func",
  };
  return kind > 0 && (size_t)kind < COUNT_OF(names) ? names[kind] : "nothing";
}

size_t attr_value_size(tfp_attr_kind kind) {
  static const size_t sizes[] = {
      [TFP_ATTR_STRING] = sizeof(tfp_bytes), [TFP_ATTR_INT] = sizeof(int64_t),
      [TFP_ATTR_FLOAT] = sizeof(float),      [TFP_ATTR_BOOL] = sizeof(int64_t),
      [TFP_ATTR_TYPE] = sizeof(int64_t),     [TFP_ATTR_SHAPE] = sizeof(tfp_shape),
      [TFP_ATTR_TENSOR] = sizeof(void *),    [TFP_ATTR_FUNC] = sizeof(tfp_bytes),
  };
  return sizes[kind];
}

void attr_point_at(tfp_attr *attr, const void *values) {
  switch (attr->kind) {
  case TFP_ATTR_STRING:
  case TFP_ATTR_FUNC:
    attr->strings = values;
    break;
  case TFP_ATTR_FLOAT:
    attr->floats = values;
    break;
  case TFP_ATTR_SHAPE:
    attr->shapes = values;
    break;
  case TFP_ATTR_TENSOR:
    attr->tensors = values;
    break;
  default:
    attr->ints = values;
  }
}

static int32_t index_of(const tfp_attrs *attrs, const char *name) {
  for (int32_t i = 0; i < attrs->count; i++) {
    const char *other = attrs->items[i]->view.name;
    if (other[0] == name[0] && strcmp(other, name) == 0) {
      return i;
    }
  }
  return -1;
}

const tfp_attr *attrs_find(const tfp_attrs *attrs, const char *name) {
  int32_t index = attrs == NULL ? -1 : index_of(attrs, name);
  return index < 0 ? NULL : &attrs->items[index]->view;
}

tfp_code attrs_borrow(tfp_attrs *attrs, const struct attr *attr, tfp_status *status) {
  int32_t index = index_of(attrs, attr->view.name);
  if (index >= 0) {
    attrs->items[index] = attr;
    return TFP_OK;
  }
  if (attrs->count == MAX_ATTRS) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "there are more than %d attributes", MAX_ATTRS);
  }
  if (attrs->count == attrs->capacity) {
    int32_t capacity = attrs->capacity == 0 ? 4 : attrs->capacity * 2;
    const struct attr **items = arena_zeroed(attrs->arena, (size_t)capacity, sizeof *items);
    if (items == NULL) {
      return status_no_memory(status);
    }
    for (int32_t i = 0; i < attrs->count; i++) {
      items[i] = attrs->items[i];
    }
    attrs->items = items;
    attrs->capacity = capacity;
  }
  attrs->items[attrs->count++] = attr;
  return TFP_OK;
}

struct tensor *attrs_new_tensor(tfp_attrs *attrs) {
  struct attr_tensor *owned = arena_zeroed(attrs->arena, 1, sizeof *owned);
  if (owned == NULL) {
    return NULL;
  }
  owned->next = attrs->owned_tensors;
  attrs->owned_tensors = owned;
  return &owned->tensor;
}

static const tfp_bytes *copy_strings(struct arena *arena, const tfp_bytes *from, size_t count) {
  tfp_bytes *strings = arena_zeroed(arena, count, sizeof *strings);
  for (size_t i = 0; strings != NULL && i < count; i++) {
    strings[i] = (tfp_bytes){arena_string(arena, from[i].data, from[i].size), from[i].size};
    if (strings[i].data == NULL) {
      return NULL;
    }
  }
  return strings;
}

static const tfp_shape *copy_shapes(struct arena *arena, const tfp_shape *from, size_t count) {
  tfp_shape *shapes = arena_zeroed(arena, count, sizeof *shapes);
  for (size_t i = 0; shapes != NULL && i < count; i++) {
    size_t rank = from[i].rank < 0 ? 0 : (size_t)from[i].rank;
    int64_t *dims = arena_zeroed(arena, rank, sizeof *dims);
    if (dims == NULL) {
      return NULL;
    }
    for (size_t d = 0; d < rank; d++) {
      dims[d] = from[i].dims == NULL ? TFP_UNKNOWN_SIZE : from[i].dims[d];
    }
    shapes[i] = (tfp_shape){from[i].rank < 0 ? TFP_UNKNOWN_SIZE : from[i].rank, dims};
  }
  return shapes;
}

static tfp_code copy_tensors(tfp_attrs *owner, tfp_attr *to, const tfp_attr *from,
                             tfp_status *status) {
  const tfp_tensor **tensors = arena_zeroed(owner->arena, (size_t)from->count, sizeof *tensors);
  if (tensors == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < from->count; i++) {
    const struct tensor *source = tensor_of(from->tensors[i]);
    struct tensor *copy = attrs_new_tensor(owner);
    if (copy == NULL) {
      return status_no_memory(status);
    }
    TRY(tensor_snapshot(copy, source, status));
    tensors[i] = &copy->view;
  }
  to->tensors = tensors;
  return TFP_OK;
}

static tfp_code copy_values(tfp_attrs *owner, tfp_attr *to, const tfp_attr *from,
                            tfp_status *status) {
  struct arena *arena = owner->arena;
  size_t count = (size_t)from->count;
  const void *values = NULL;
  switch (from->kind) {
  case TFP_ATTR_INT:
  case TFP_ATTR_BOOL:
  case TFP_ATTR_TYPE:
    values = to->ints = arena_copy(arena, from->ints, count * sizeof *from->ints);
    break;
  case TFP_ATTR_FLOAT:
    values = to->floats = arena_copy(arena, from->floats, count * sizeof *from->floats);
    break;
  case TFP_ATTR_STRING:
  case TFP_ATTR_FUNC:
    values = to->strings = copy_strings(arena, from->strings, count);
    break;
  case TFP_ATTR_SHAPE:
    values = to->shapes = copy_shapes(arena, from->shapes, count);
    break;
  case TFP_ATTR_TENSOR:
    return copy_tensors(owner, to, from, status);
  default:
    return count == 0 ? TFP_OK
                      : FAIL(status, TFP_INVALID_ARGUMENT, "attribute '%s' has the unknown kind %d",
                             to->name, from->kind);
  }
  return values == NULL ? status_no_memory(status) : TFP_OK;
}

static tfp_code copy_into(tfp_attrs *owner, tfp_attrs *set, const char *name,
                          const struct attr *from, tfp_status *status);

static tfp_code copy_function_attrs(tfp_attrs *owner, struct attr *to, const struct attr *from,
                                    tfp_status *status) {
  size_t count = (size_t)from->view.count;
  const tfp_attrs **pointers = arena_zeroed(owner->arena, count, sizeof *pointers);
  tfp_attrs *sets = arena_zeroed(owner->arena, count, sizeof *sets);
  if (pointers == NULL || sets == NULL) {
    return status_no_memory(status);
  }
  for (size_t i = 0; i < count; i++) {
    const tfp_attrs *source = from->function_attrs[i];
    sets[i].arena = owner->arena;
    for (int32_t j = 0; source != NULL && j < source->count; j++) {
      TRY(copy_into(owner, &sets[i], source->items[j]->view.name, source->items[j], status));
    }
    pointers[i] = &sets[i];
  }
  to->function_attrs = pointers;
  return TFP_OK;
}

static bool lacks_values(const tfp_attr *attr) {
  bool is_text = attr->kind == TFP_ATTR_STRING || attr->kind == TFP_ATTR_FUNC;
  bool is_whole =
      attr->kind == TFP_ATTR_INT || attr->kind == TFP_ATTR_BOOL || attr->kind == TFP_ATTR_TYPE;
  return (is_text && attr->strings == NULL) || (is_whole && attr->ints == NULL) ||
         (attr->kind == TFP_ATTR_FLOAT && attr->floats == NULL) ||
         (attr->kind == TFP_ATTR_SHAPE && attr->shapes == NULL) ||
         (attr->kind == TFP_ATTR_TENSOR && attr->tensors == NULL);
}

/* `set` is `owner` itself, or the attributes of a function that `owner` names. */
static tfp_code copy_into(tfp_attrs *owner, tfp_attrs *set, const char *name,
                          const struct attr *from, tfp_status *status) {
  const tfp_attr *view = &from->view;
  if (view->count < 0 || (!view->is_list && view->count != 1 && from->placeholder == NULL)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "attribute '%s' cannot have %d values", name,
                view->count);
  }
  if (view->count > 0 && lacks_values(view)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "attribute '%s' has no values of its kind", name);
  }
  struct attr *copy = arena_zeroed(owner->arena, 1, sizeof *copy);
  const char *own_name = arena_string(owner->arena, name, strlen(name));
  if (copy == NULL || own_name == NULL) {
    return status_no_memory(status);
  }
  copy->view = (tfp_attr){TFP_ATTR_SIZE, own_name, view->kind, view->is_list != 0, view->count};
  TRY(copy_values(owner, &copy->view, view, status));
  if (from->function_attrs != NULL) {
    TRY(copy_function_attrs(owner, copy, from, status));
  }
  if (from->placeholder != NULL) {
    copy->placeholder = arena_string(owner->arena, from->placeholder, strlen(from->placeholder));
    if (copy->placeholder == NULL) {
      return status_no_memory(status);
    }
  }
  return attrs_borrow(set, copy, status);
}

tfp_code attrs_set_copy(tfp_attrs *attrs, const char *name, const struct attr *attr,
                        tfp_status *status) {
  return copy_into(attrs, attrs, name, attr, status);
}

tfp_code attrs_set(tfp_attrs *attrs, const tfp_attr *attr, tfp_status *status) {
  return attrs_set_copy(attrs, attr->name, &(struct attr){.view = *attr}, status);
}

tfp_code attrs_set_int(tfp_attrs *attrs, const char *name, tfp_attr_kind kind, int64_t value,
                       tfp_status *status) {
  return attrs_set(attrs, &(tfp_attr){TFP_ATTR_SIZE, name, kind, .count = 1, .ints = &value},
                   status);
}

void attrs_free(tfp_attrs *attrs) {
  for (struct attr_tensor *owned = attrs->owned_tensors; owned != NULL; owned = owned->next) {
    tensor_clear(&owned->tensor);
  }
  *attrs = (tfp_attrs){.arena = attrs->arena};
}
