/* Reading an operation's attributes. */
#include "api/internal.h"
#include "graph/attr_proto.h"
#include "graph/shape_proto.h"

/* TensorFlow's getters differ in their code for an absent attribute, so each says which. */
static const tfp_attr *find(TF_Operation *oper, const char *name, tfp_code if_absent,
                            TF_Status *status) {
  tfp_status *own = api_status(status);
  const tfp_attr *attr = attrs_find(&api_node(oper)->attrs, name);
  if (attr == NULL) {
    status_format(own, if_absent, "operation '%s' has no attribute '%s'", api_node(oper)->name,
                  name);
  }
  return attr;
}

const tfp_attr *api_attr_of_kind(const tfp_attr *attr, tfp_attr_kind kind, bool is_list,
                                 TF_Status *status) {
  if (attr == NULL ||
      ((attr->is_list != 0) == is_list && (attr->kind == kind || (is_list && attr->count == 0)))) {
    return attr;
  }
  status_format(api_status(status), TFP_INVALID_ARGUMENT,
                "attribute '%s' is of kind %s%s, not %s%s", attr->name, attr_kind_name(attr->kind),
                attr->is_list ? " list" : "", attr_kind_name(kind), is_list ? " list" : "");
  return NULL;
}

static const tfp_attr *find_single(TF_Operation *oper, const char *name, tfp_attr_kind kind,
                                   tfp_code if_absent, TF_Status *status) {
  return api_attr_of_kind(find(oper, name, if_absent, status), kind, false, status);
}

/* Lowers `*count` to the list's length, or to 0 on failure. */
static const tfp_attr *find_list(TF_Operation *oper, const char *name, tfp_attr_kind kind,
                                 tfp_code if_absent, int *count, TF_Status *status) {
  const tfp_attr *attr = api_attr_of_kind(find(oper, name, if_absent, status), kind, true, status);
  int length = attr == NULL ? 0 : attr->count;
  *count = length < *count ? length : *count;
  return attr;
}

int TF_OperationGetNumAttrs(TF_Operation *oper) {
  return api_node(oper)->attrs.count;
}

int TF_OperationGetAttrNameLength(TF_Operation *oper, int index) {
  const tfp_attrs *attrs = &api_node(oper)->attrs;
  return index >= 0 && index < attrs->count ? (int)strlen(attrs->items[index]->view.name) : -1;
}

void TF_OperationGetAttrName(TF_Operation *oper, int index, char *name, TF_Status *status) {
  tfp_status *own = api_status(status);
  int length = TF_OperationGetAttrNameLength(oper, index);
  if (length < 0) {
    status_format(own, TFP_OUT_OF_RANGE, "operation '%s' has only %d attributes",
                  api_node(oper)->name, TF_OperationGetNumAttrs(oper));
  } else {
    memcpy(name, api_node(oper)->attrs.items[index]->view.name, (size_t)length);
  }
}

static int64_t total_size(const tfp_attr *attr) {
  if (attr->kind == TFP_ATTR_SHAPE && !attr->is_list) {
    return attr->shapes[0].rank;
  }
  if (attr->kind != TFP_ATTR_SHAPE && attr->kind != TFP_ATTR_STRING) {
    return -1;
  }
  int64_t total = 0;
  for (int32_t i = 0; i < attr->count; i++) {
    int64_t size =
        attr->kind == TFP_ATTR_STRING ? (int64_t)attr->strings[i].size : attr->shapes[i].rank;
    total += size < 0 ? 0 : size;
  }
  return total;
}

TF_AttrType client_attr_type(tfp_attr_kind kind) {
  static const TF_AttrType types[] = {
      [TFP_ATTR_STRING] = TF_ATTR_STRING, [TFP_ATTR_INT] = TF_ATTR_INT,
      [TFP_ATTR_FLOAT] = TF_ATTR_FLOAT,   [TFP_ATTR_BOOL] = TF_ATTR_BOOL,
      [TFP_ATTR_TYPE] = TF_ATTR_TYPE,     [TFP_ATTR_SHAPE] = TF_ATTR_SHAPE,
      [TFP_ATTR_TENSOR] = TF_ATTR_TENSOR, [TFP_ATTR_FUNC] = TF_ATTR_FUNC,
  };
  return types[kind];
}

TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation *oper, const char *name,
                                            TF_Status *status) {
  const tfp_attr *attr = find(oper, name, TFP_INVALID_ARGUMENT, status);
  if (attr == NULL) {
    return (TF_AttrMetadata){0};
  }
  return (TF_AttrMetadata){
      .is_list = attr->is_list != 0,
      .list_size = attr->is_list ? attr->count : -1,
      .type =
          attr_of(attr)->placeholder != NULL ? TF_ATTR_PLACEHOLDER : client_attr_type(attr->kind),
      .total_size = total_size(attr),
  };
}

void TF_OperationGetAttrString(TF_Operation *oper, const char *name, void *value, size_t max_length,
                               TF_Status *status) {
  const tfp_attr *attr = find_single(oper, name, TFP_ATTR_STRING, TFP_INVALID_ARGUMENT, status);
  if (attr != NULL && max_length > 0) {
    tfp_bytes string = attr->strings[0];
    memcpy(value, string.data, string.size < max_length ? string.size : max_length);
  }
}

static void too_little_storage(const char *name, TF_Status *status) {
  status_format(api_status(status), TFP_INVALID_ARGUMENT,
                "the storage is too small for attribute '%s'; its metadata gives the size", name);
}

void TF_OperationGetAttrStringList(TF_Operation *oper, const char *name, void **values,
                                   size_t *lengths, int max_values, void *storage,
                                   size_t storage_size, TF_Status *status) {
  const tfp_attr *attr =
      find_list(oper, name, TFP_ATTR_STRING, TFP_INVALID_ARGUMENT, &max_values, status);
  for (int i = 0; i < max_values; i++) {
    values[i] = storage;
    lengths[i] = attr->strings[i].size;
    if (lengths[i] > storage_size) {
      too_little_storage(name, status);
      return;
    }
    if (lengths[i] > 0) {
      storage = mempcpy(storage, attr->strings[i].data, lengths[i]);
      storage_size -= lengths[i];
    }
  }
}

void TF_OperationGetAttrInt(TF_Operation *oper, const char *name, int64_t *value,
                            TF_Status *status) {
  const tfp_attr *attr = find_single(oper, name, TFP_ATTR_INT, TFP_NOT_FOUND, status);
  if (attr != NULL) {
    *value = attr->ints[0];
  }
}

void TF_OperationGetAttrIntList(TF_Operation *oper, const char *name, int64_t *values,
                                int max_values, TF_Status *status) {
  const tfp_attr *attr =
      find_list(oper, name, TFP_ATTR_INT, TFP_INVALID_ARGUMENT, &max_values, status);
  for (int i = 0; i < max_values; i++) {
    values[i] = attr->ints[i];
  }
}

void TF_OperationGetAttrFloat(TF_Operation *oper, const char *name, float *value,
                              TF_Status *status) {
  const tfp_attr *attr = find_single(oper, name, TFP_ATTR_FLOAT, TFP_NOT_FOUND, status);
  if (attr != NULL) {
    *value = attr->floats[0];
  }
}

void TF_OperationGetAttrFloatList(TF_Operation *oper, const char *name, float *values,
                                  int max_values, TF_Status *status) {
  const tfp_attr *attr =
      find_list(oper, name, TFP_ATTR_FLOAT, TFP_INVALID_ARGUMENT, &max_values, status);
  for (int i = 0; i < max_values; i++) {
    values[i] = attr->floats[i];
  }
}

void TF_OperationGetAttrBool(TF_Operation *oper, const char *name, unsigned char *value,
                             TF_Status *status) {
  const tfp_attr *attr = find_single(oper, name, TFP_ATTR_BOOL, TFP_NOT_FOUND, status);
  if (attr != NULL) {
    *value = attr->ints[0] != 0;
  }
}

void TF_OperationGetAttrBoolList(TF_Operation *oper, const char *name, unsigned char *values,
                                 int max_values, TF_Status *status) {
  const tfp_attr *attr =
      find_list(oper, name, TFP_ATTR_BOOL, TFP_INVALID_ARGUMENT, &max_values, status);
  for (int i = 0; i < max_values; i++) {
    values[i] = attr->ints[i] != 0;
  }
}

void TF_OperationGetAttrType(TF_Operation *oper, const char *name, TF_DataType *value,
                             TF_Status *status) {
  const tfp_attr *attr = find_single(oper, name, TFP_ATTR_TYPE, TFP_NOT_FOUND, status);
  if (attr != NULL) {
    *value = (TF_DataType)attr->ints[0];
  }
}

void TF_OperationGetAttrTypeList(TF_Operation *oper, const char *name, TF_DataType *values,
                                 int max_values, TF_Status *status) {
  const tfp_attr *attr =
      find_list(oper, name, TFP_ATTR_TYPE, TFP_INVALID_ARGUMENT, &max_values, status);
  for (int i = 0; i < max_values; i++) {
    values[i] = (TF_DataType)attr->ints[i];
  }
}

void TF_OperationGetAttrShape(TF_Operation *oper, const char *name, int64_t *dims, int num_dims,
                              TF_Status *status) {
  const tfp_attr *attr = find_single(oper, name, TFP_ATTR_SHAPE, TFP_NOT_FOUND, status);
  for (int i = 0; attr != NULL && i < attr->shapes[0].rank && i < num_dims; i++) {
    dims[i] = attr->shapes[0].dims[i];
  }
}

void TF_OperationGetAttrShapeList(TF_Operation *oper, const char *name, int64_t **dims,
                                  int *num_dims, int num_shapes, int64_t *storage, int storage_size,
                                  TF_Status *status) {
  const tfp_attr *attr = find_list(oper, name, TFP_ATTR_SHAPE, TFP_NOT_FOUND, &num_shapes, status);
  for (int i = 0; i < num_shapes; i++) {
    tfp_shape shape = attr->shapes[i];
    dims[i] = storage;
    num_dims[i] = shape.rank;
    if (shape.rank > storage_size) {
      too_little_storage(name, status);
      return;
    }
    if (shape.rank > 0) {
      storage = mempcpy(storage, shape.dims, (size_t)shape.rank * sizeof *storage);
      storage_size -= shape.rank;
    }
  }
}

static tfp_code give_shape_proto(tfp_shape shape, TF_Buffer *buffer, tfp_status *status) {
  struct text text = {0};
  shape_encode(shape, &text);
  return api_buffer_take(buffer, &text, status);
}

void TF_OperationGetAttrTensorShapeProto(TF_Operation *oper, const char *name, TF_Buffer *value,
                                         TF_Status *status) {
  const tfp_attr *attr = find_single(oper, name, TFP_ATTR_SHAPE, TFP_INVALID_ARGUMENT, status);
  if (attr != NULL) {
    give_shape_proto(attr->shapes[0], value, api_status(status));
  }
}

void TF_OperationGetAttrTensorShapeProtoList(TF_Operation *oper, const char *name,
                                             TF_Buffer **values, int max_values,
                                             TF_Status *status) {
  const tfp_attr *attr =
      find_list(oper, name, TFP_ATTR_SHAPE, TFP_INVALID_ARGUMENT, &max_values, status);
  for (int i = 0; i < max_values; i++) {
    tfp_status *own = api_status(status);
    values[i] = TF_NewBuffer();
    if ((values[i] == NULL ? status_no_memory(own)
                           : give_shape_proto(attr->shapes[i], values[i], own)) != TFP_OK) {
      for (int made = 0; made <= i; made++) {
        TF_DeleteBuffer(values[made]);
        values[made] = NULL;
      }
      return;
    }
  }
}

void TF_OperationGetAttrTensor(TF_Operation *oper, const char *name, TF_Tensor **value,
                               TF_Status *status) {
  *value = NULL;
  const tfp_attr *attr = find_single(oper, name, TFP_ATTR_TENSOR, TFP_NOT_FOUND, status);
  if (attr != NULL) {
    client_tensor_copy(tensor_of(attr->tensors[0]), value, api_status(status));
  }
}

void TF_OperationGetAttrTensorList(TF_Operation *oper, const char *name, TF_Tensor **values,
                                   int max_values, TF_Status *status) {
  const tfp_attr *attr = find_list(oper, name, TFP_ATTR_TENSOR, TFP_NOT_FOUND, &max_values, status);
  for (int i = 0; i < max_values; i++) {
    if (client_tensor_copy(tensor_of(attr->tensors[i]), &values[i], api_status(status)) != TFP_OK) {
      api_delete_tensors(values, i);
      return;
    }
  }
}

void TF_OperationGetAttrValueProto(TF_Operation *oper, const char *name, TF_Buffer *attr_value,
                                   TF_Status *status) {
  const tfp_attr *attr = find(oper, name, TFP_INVALID_ARGUMENT, status);
  if (attr != NULL) {
    struct text text = {0};
    attr_encode(attr_of(attr), &text);
    api_buffer_take(attr_value, &text, api_status(status));
  }
}
