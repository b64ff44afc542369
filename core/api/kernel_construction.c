/* kernels.h: what a kernel may ask while it is created. */
#include "api/kernel.h"
#include "graph/attr_proto.h"
#include "graph/fields.h"

#include <inttypes.h>

void TF_OpKernelConstruction_Failure(TF_OpKernelConstruction *construction, TF_Status *status) {
  if (construction->failure.code == TFP_OK) {
    status_copy(&construction->failure, (const tfp_status *)status);
  }
}

TF_StringView TF_OpKernelConstruction_GetName(TF_OpKernelConstruction *construction) {
  return client_string_view(construction->node->name);
}

TF_Buffer *TF_OpKernelConstruction_GetNodeDef(TF_OpKernelConstruction *construction,
                                              TF_Status *status) {
  tfp_call *call = construction->call;
  struct text text = {0};
  wire_put_string(&text, NODE_NAME, construction->node->name);
  wire_put_string(&text, NODE_OP, call->op);
  for (int32_t i = 0; i < call->input_count; i++) {
    wire_put_string(&text, NODE_INPUT, construction->node->inputs[i]);
  }
  wire_put_string(&text, NODE_DEVICE, call_of(call)->device->name);
  attrs_encode(call->attrs, NODE_ATTR, &text);
  return api_new_buffer(&text, api_status(status));
}

bool TF_OpKernelConstruction_HasAttr(TF_OpKernelConstruction *construction, const char *name,
                                     TF_Status *status) {
  api_status(status);
  return attrs_find(construction->call->attrs, name) != NULL;
}

bool api_attr_holder(const tfp_call *call, const char *name, struct node *holder,
                     TF_Status *status) {
  if (attrs_find(call->attrs, name) == NULL) {
    status_format(api_status(status), TFP_NOT_FOUND, "the node has no attribute '%s'", name);
    return false;
  }
  *holder = (struct node){.name = call->op, .op = call->op, .attrs = *call->attrs};
  return true;
}

void TF_OpKernelConstruction_GetAttrSize(TF_OpKernelConstruction *construction, const char *name,
                                         int32_t *list_size, int32_t *total_size,
                                         TF_Status *status) {
  struct node holder = {.name = construction->node->name, .attrs = *construction->call->attrs};
  TF_AttrMetadata metadata = TF_OperationGetAttrMetadata((TF_Operation *)&holder, name, status);
  bool found = TF_GetCode(status) == TF_OK;
  *list_size = found ? (int32_t)metadata.list_size : -1;
  *total_size = found ? (int32_t)metadata.total_size : -1;
}

/* The body of a getter that does for a kernel what TF_OperationGetAttr`Getter` does for a node. */
#define LIKE_OPERATION(Getter, ...)                                                                \
  struct node holder;                                                                              \
  if (api_attr_holder(construction->call, name, &holder, status)) {                                \
    TF_OperationGetAttr##Getter((TF_Operation *)&holder, name, __VA_ARGS__, status);               \
  }

void TF_OpKernelConstruction_GetAttrType(TF_OpKernelConstruction *construction, const char *name,
                                         TF_DataType *value, TF_Status *status) {
  LIKE_OPERATION(Type, value)
}

void TF_OpKernelConstruction_GetAttrInt64(TF_OpKernelConstruction *construction, const char *name,
                                          int64_t *value, TF_Status *status) {
  LIKE_OPERATION(Int, value)
}

void TF_OpKernelConstruction_GetAttrFloat(TF_OpKernelConstruction *construction, const char *name,
                                          float *value, TF_Status *status) {
  LIKE_OPERATION(Float, value)
}

void TF_OpKernelConstruction_GetAttrBool(TF_OpKernelConstruction *construction, const char *name,
                                         TF_Bool *value, TF_Status *status) {
  LIKE_OPERATION(Bool, value)
}

void TF_OpKernelConstruction_GetAttrTensor(TF_OpKernelConstruction *construction, const char *name,
                                           TF_Tensor **value, TF_Status *status) {
  LIKE_OPERATION(Tensor, value)
}

void TF_OpKernelConstruction_GetAttrString(TF_OpKernelConstruction *construction, const char *name,
                                           char *value, size_t max_length, TF_Status *status) {
  LIKE_OPERATION(String, value, max_length)
}

void TF_OpKernelConstruction_GetAttrTypeList(TF_OpKernelConstruction *construction,
                                             const char *name, TF_DataType *values, int max_values,
                                             TF_Status *status) {
  LIKE_OPERATION(TypeList, values, max_values)
}

void TF_OpKernelConstruction_GetAttrInt64List(TF_OpKernelConstruction *construction,
                                              const char *name, int64_t *values, int max_values,
                                              TF_Status *status) {
  LIKE_OPERATION(IntList, values, max_values)
}

void TF_OpKernelConstruction_GetAttrFloatList(TF_OpKernelConstruction *construction,
                                              const char *name, float *values, int max_values,
                                              TF_Status *status) {
  LIKE_OPERATION(FloatList, values, max_values)
}

void TF_OpKernelConstruction_GetAttrBoolList(TF_OpKernelConstruction *construction,
                                             const char *name, TF_Bool *values, int max_values,
                                             TF_Status *status) {
  LIKE_OPERATION(BoolList, values, max_values)
}

void TF_OpKernelConstruction_GetAttrTensorList(TF_OpKernelConstruction *construction,
                                               const char *name, TF_Tensor **values, int max_values,
                                               TF_Status *status) {
  LIKE_OPERATION(TensorList, values, max_values)
}

void TF_OpKernelConstruction_GetAttrStringList(TF_OpKernelConstruction *construction,
                                               const char *name, char **values, size_t *lengths,
                                               int max_values, void *storage, size_t storage_size,
                                               TF_Status *status) {
  LIKE_OPERATION(StringList, (void **)values, lengths, max_values, storage, storage_size)
}

/* NULL, with the status set, unless it is of that kind. */
static const tfp_attr *find(TF_OpKernelConstruction *construction, const char *name,
                            tfp_attr_kind kind, bool is_list, TF_Status *status) {
  struct node holder;
  if (!api_attr_holder(construction->call, name, &holder, status)) {
    return NULL;
  }
  api_status(status);
  return api_attr_of_kind(attrs_find(&holder.attrs, name), kind, is_list, status);
}

static void narrow(const tfp_attr *attr, int32_t *values, int max_values, TF_Status *status) {
  for (int i = 0; attr != NULL && i < attr->count; i++) {
    if (attr->ints[i] < INT32_MIN || attr->ints[i] > INT32_MAX) {
      status_format(api_status(status), TFP_INVALID_ARGUMENT,
                    "attribute '%s' holds %" PRId64 ", which does not fit an int32", attr->name,
                    attr->ints[i]);
      return;
    }
    if (i < max_values) {
      values[i] = (int32_t)attr->ints[i];
    }
  }
}

void TF_OpKernelConstruction_GetAttrInt32(TF_OpKernelConstruction *construction, const char *name,
                                          int32_t *value, TF_Status *status) {
  narrow(find(construction, name, TFP_ATTR_INT, false, status), value, 1, status);
}

void TF_OpKernelConstruction_GetAttrInt32List(TF_OpKernelConstruction *construction,
                                              const char *name, int32_t *values, int max_values,
                                              TF_Status *status) {
  narrow(find(construction, name, TFP_ATTR_INT, true, status), values, max_values, status);
}

void TF_OpKernelConstruction_GetAttrTensorShape(TF_OpKernelConstruction *construction,
                                                const char *name, int64_t *dims, size_t num_dims,
                                                TF_Status *status) {
  const tfp_attr *attr = find(construction, name, TFP_ATTR_SHAPE, false, status);
  int64_t count = 0;
  if (attr == NULL || shape_count(attr->shapes[0], &count, api_status(status)) != TFP_OK) {
    return;
  }
  tfp_shape shape = attr->shapes[0];
  if (count == TFP_UNKNOWN_SIZE || (size_t)shape.rank != num_dims) {
    status_format(api_status(status), TFP_INVALID_ARGUMENT,
                  "attribute '%s' is %s, and no known shape of rank %zu", name,
                  shape_text(shape).text, num_dims);
    return;
  }
  for (size_t i = 0; i < num_dims; i++) {
    dims[i] = shape.dims[i];
  }
}

TF_Buffer *TF_OpKernelConstruction_GetAttrFunction(TF_OpKernelConstruction *construction,
                                                   const char *name, TF_Status *status) {
  const tfp_attr *attr = find(construction, name, TFP_ATTR_FUNC, false, status);
  if (attr == NULL) {
    return NULL;
  }
  const tfp_attrs *const *own_attrs = attr_of(attr)->function_attrs;
  struct text text = {0};
  wire_put_bytes(&text, FUNC_NAME, attr->strings[0]);
  attrs_encode(own_attrs == NULL ? NULL : own_attrs[0], FUNC_ATTR, &text);
  return api_new_buffer(&text, api_status(status));
}
