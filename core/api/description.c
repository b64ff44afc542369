/* TF_OperationDescription, which is a struct node_builder. Where a description could not be
 * allocated it is NULL, and TF_FinishOperation says so. */
#include "api/internal.h"
#include "graph/attr_proto.h"
#include "graph/builder.h"
#include "graph/shape_proto.h"
#include "host/host.h"

static struct node_builder *builder_of(TF_OperationDescription *desc) {
  return (struct node_builder *)desc;
}

TF_OperationDescription *TF_NewOperation(TF_Graph *graph, const char *op, const char *name) {
  struct node_builder *builder = node_builder_create(api_graph(graph), op, name);
  if (builder != NULL) {
    host_start(&builder->failure);
  }
  return (TF_OperationDescription *)builder;
}

TF_Operation *TF_FinishOperation(TF_OperationDescription *desc, TF_Status *status) {
  struct node *node = NULL;
  if (desc == NULL) {
    status_no_memory(api_status(status));
  } else {
    node_builder_finish(builder_of(desc), &node, api_status(status));
  }
  return (TF_Operation *)node;
}

/* Puts the number, unless it is 0, after the first `size` bytes of the name. */
static bool is_taken(TF_Graph *graph, struct text *name, size_t size, size_t number) {
  if (number > 0) {
    name->size = size;
    text_format(name, "_%zu", number);
  }
  return !name->failed && TF_GraphOperationByName(graph, name->data) != NULL;
}

TF_OperationDescription *api_new_unique_operation(TF_Graph *graph, const char *op,
                                                  struct text *name) {
  size_t size = name->size;
  /* Doubles and then halves its way to a free number, so that many of one name stay quick. */
  size_t taken = 0;
  size_t vacant = 0;
  while (is_taken(graph, name, size, vacant)) {
    taken = vacant;
    vacant = 2 * vacant + 1;
  }
  while (vacant - taken > 1) {
    size_t middle = taken + (vacant - taken) / 2;
    *(is_taken(graph, name, size, middle) ? &taken : &vacant) = middle;
  }
  if (vacant > 0) {
    is_taken(graph, name, size, vacant);
  }
  TF_OperationDescription *desc = name->failed ? NULL : TF_NewOperation(graph, op, name->data);
  text_free(name);
  return desc;
}

TF_OperationDescription *TF_NewOperationLocked(TF_Graph *graph, const char *op, const char *name) {
  return TF_NewOperation(graph, op, name);
}

TF_Operation *TF_FinishOperationLocked(TF_OperationDescription *desc, TF_Status *status) {
  return TF_FinishOperation(desc, status);
}

/* Zeroed memory that lasts as long as the node. NULL, with the failure noted, if there is none. */
static void *allocate(TF_OperationDescription *desc, int64_t count, size_t size) {
  struct node_builder *builder = builder_of(desc);
  if (builder == NULL) {
    return NULL;
  }
  void *memory = arena_zeroed(builder->node->attrs.arena, count < 0 ? 0 : (size_t)count, size);
  if (memory == NULL) {
    status_no_memory(&builder->failure);
  }
  return memory;
}

void TF_SetDevice(TF_OperationDescription *desc, const char *device) {
  size_t size = strlen(device) + 1;
  char *copy = allocate(desc, 1, size);
  if (copy != NULL) {
    builder_of(desc)->node->device = memcpy(copy, device, size);
  }
}

void TF_AddInput(TF_OperationDescription *desc, TF_Output input) {
  struct port port = api_port(input);
  if (desc != NULL) {
    node_builder_add_arg(builder_of(desc), &port, 1, false);
  }
}

void TF_AddInputList(TF_OperationDescription *desc, const TF_Output *inputs, int num_inputs) {
  if (desc != NULL) {
    node_builder_add_arg(builder_of(desc), api_ports(inputs), num_inputs, true);
  }
}

void TF_AddControlInput(TF_OperationDescription *desc, TF_Operation *input) {
  if (desc != NULL) {
    node_builder_add_control(builder_of(desc), api_node(input));
  }
}

enum arity { SINGLE, LIST };

static tfp_code set_checked(TF_OperationDescription *desc, const char *name, tfp_attr_kind kind,
                            enum arity arity, const void *values, int count, tfp_status *status) {
  if (desc == NULL) {
    return status_no_memory(status);
  }
  if (values == NULL && count > 0) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "attribute '%s' has no array of %d values", name,
                count);
  }
  tfp_attr attr = {TFP_ATTR_SIZE, name, kind, arity == LIST, count};
  attr_point_at(&attr, values);
  for (int i = 0; kind == TFP_ATTR_SHAPE && i < count; i++) {
    TRY(api_check_shape(attr.shapes[i], status));
  }
  return attrs_set(&builder_of(desc)->node->attrs, &attr, status);
}

static void set(TF_OperationDescription *desc, const char *name, tfp_attr_kind kind,
                enum arity arity, const void *values, int count) {
  if (desc != NULL && builder_of(desc)->failure.code == TFP_OK) {
    set_checked(desc, name, kind, arity, values, count, &builder_of(desc)->failure);
  }
}

void TF_ColocateWith(TF_OperationDescription *desc, TF_Operation *oper) {
  if (desc == NULL || graph_check_node(builder_of(desc)->graph, api_node(oper),
                                       &builder_of(desc)->failure) != TFP_OK) {
    return;
  }
  const tfp_attr *old = attrs_find(&builder_of(desc)->node->attrs, COLOCATION_ATTR);
  int count = old != NULL && old->kind == TFP_ATTR_STRING ? old->count : 0;
  struct text group = {0};
  text_format(&group, COLOCATION_LEAD "%s", api_node(oper)->name);
  if (group.failed) {
    status_no_memory(&builder_of(desc)->failure);
  }
  tfp_bytes *groups = allocate(desc, count + 1, sizeof *groups);
  for (int i = 0; groups != NULL && i <= count; i++) {
    groups[i] = i < count ? old->strings[i] : (tfp_bytes){group.data, group.size};
  }
  set(desc, COLOCATION_ATTR, TFP_ATTR_STRING, LIST, groups, count + 1);
  text_free(&group);
}

void TF_SetAttrString(TF_OperationDescription *desc, const char *name, const void *value,
                      size_t length) {
  set(desc, name, TFP_ATTR_STRING, SINGLE, &(tfp_bytes){value, length}, 1);
}

void TF_SetAttrStringList(TF_OperationDescription *desc, const char *name,
                          const void *const *values, const size_t *lengths, int num_values) {
  tfp_bytes *strings = allocate(desc, num_values, sizeof *strings);
  for (int i = 0; strings != NULL && i < num_values; i++) {
    strings[i] = (tfp_bytes){values[i], lengths[i]};
  }
  set(desc, name, TFP_ATTR_STRING, LIST, strings, num_values);
}

void TF_SetAttrInt(TF_OperationDescription *desc, const char *name, int64_t value) {
  set(desc, name, TFP_ATTR_INT, SINGLE, &value, 1);
}

void TF_SetAttrIntList(TF_OperationDescription *desc, const char *name, const int64_t *values,
                       int num_values) {
  set(desc, name, TFP_ATTR_INT, LIST, values, num_values);
}

void TF_SetAttrFloat(TF_OperationDescription *desc, const char *name, float value) {
  set(desc, name, TFP_ATTR_FLOAT, SINGLE, &value, 1);
}

void TF_SetAttrFloatList(TF_OperationDescription *desc, const char *name, const float *values,
                         int num_values) {
  set(desc, name, TFP_ATTR_FLOAT, LIST, values, num_values);
}

void TF_SetAttrBool(TF_OperationDescription *desc, const char *name, unsigned char value) {
  set(desc, name, TFP_ATTR_BOOL, SINGLE, &(int64_t){value != 0}, 1);
}

void TF_SetAttrBoolList(TF_OperationDescription *desc, const char *name,
                        const unsigned char *values, int num_values) {
  int64_t *wide = allocate(desc, num_values, sizeof *wide);
  for (int i = 0; wide != NULL && i < num_values; i++) {
    wide[i] = values[i] != 0;
  }
  set(desc, name, TFP_ATTR_BOOL, LIST, wide, num_values);
}

void TF_SetAttrType(TF_OperationDescription *desc, const char *name, TF_DataType value) {
  set(desc, name, TFP_ATTR_TYPE, SINGLE, &(int64_t){value}, 1);
}

void TF_SetAttrTypeList(TF_OperationDescription *desc, const char *name, const TF_DataType *values,
                        int num_values) {
  int64_t *wide = allocate(desc, num_values, sizeof *wide);
  for (int i = 0; wide != NULL && i < num_values; i++) {
    wide[i] = values[i];
  }
  set(desc, name, TFP_ATTR_TYPE, LIST, wide, num_values);
}

void TF_SetAttrFuncName(TF_OperationDescription *desc, const char *name, const char *value,
                        size_t length) {
  set(desc, name, TFP_ATTR_FUNC, SINGLE, &(tfp_bytes){value, length}, 1);
}

void TF_SetAttrShape(TF_OperationDescription *desc, const char *name, const int64_t *dims,
                     int num_dims) {
  tfp_shape shape = client_shape(dims, num_dims);
  set(desc, name, TFP_ATTR_SHAPE, SINGLE, &shape, 1);
}

void TF_SetAttrShapeList(TF_OperationDescription *desc, const char *name,
                         const int64_t *const *dims, const int *num_dims, int num_shapes) {
  tfp_shape *shapes = allocate(desc, num_shapes, sizeof *shapes);
  for (int i = 0; shapes != NULL && i < num_shapes; i++) {
    shapes[i] = client_shape(num_dims[i] > 0 ? dims[i] : NULL, num_dims[i]);
  }
  set(desc, name, TFP_ATTR_SHAPE, LIST, shapes, num_shapes);
}

static tfp_code set_shape_protos(TF_OperationDescription *desc, const char *name, enum arity arity,
                                 const void *const *protos, const size_t *lengths, int count,
                                 tfp_status *status) {
  tfp_shape *shapes = allocate(desc, count, sizeof *shapes);
  if (shapes == NULL) {
    return status_no_memory(status);
  }
  for (int i = 0; i < count; i++) {
    TRY(shape_decode((tfp_bytes){protos[i], lengths[i]}, builder_of(desc)->node->attrs.arena,
                     &shapes[i], status));
  }
  return set_checked(desc, name, TFP_ATTR_SHAPE, arity, shapes, count, status);
}

void TF_SetAttrTensorShapeProto(TF_OperationDescription *desc, const char *name, const void *proto,
                                size_t length, TF_Status *status) {
  set_shape_protos(desc, name, SINGLE, &proto, &length, 1, api_status(status));
}

void TF_SetAttrTensorShapeProtoList(TF_OperationDescription *desc, const char *name,
                                    const void *const *protos, const size_t *lengths,
                                    int num_shapes, TF_Status *status) {
  set_shape_protos(desc, name, LIST, protos, lengths, num_shapes, api_status(status));
}

tfp_code api_check_attr_tensor(const char *name, const TF_Tensor *value, tfp_status *status) {
  if (value == NULL || dtype_holds_objects(TF_TensorType(value))) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "attribute '%s' needs a tensor of numbers or strings",
                name);
  }
  return TFP_OK;
}

tfp_code api_check_attr_proto(const char *name, tfp_bytes proto, tfp_status *status) {
  struct arena arena = {0};
  tfp_attrs attrs = {.arena = &arena};
  tfp_code code = attrs_set_proto(&attrs, name, proto, status);
  attrs_free(&attrs);
  arena_free(&arena);
  return code;
}

static tfp_code set_tensors(TF_OperationDescription *desc, const char *name, enum arity arity,
                            TF_Tensor *const *values, int count, tfp_status *status) {
  for (int i = 0; i < count; i++) {
    TRY(api_check_attr_tensor(name, values[i], status));
  }
  return set_checked(desc, name, TFP_ATTR_TENSOR, arity, values, count, status);
}

void TF_SetAttrTensor(TF_OperationDescription *desc, const char *name, TF_Tensor *value,
                      TF_Status *status) {
  set_tensors(desc, name, SINGLE, &value, 1, api_status(status));
}

void TF_SetAttrTensorList(TF_OperationDescription *desc, const char *name, TF_Tensor *const *values,
                          int num_values, TF_Status *status) {
  set_tensors(desc, name, LIST, values, num_values, api_status(status));
}

void TF_SetAttrValueProto(TF_OperationDescription *desc, const char *name, const void *proto,
                          size_t length, TF_Status *status) {
  if (desc == NULL) {
    status_no_memory(api_status(status));
  } else {
    attrs_set_proto(&builder_of(desc)->node->attrs, name, (tfp_bytes){proto, length},
                    api_status(status));
  }
}

void TF_SetAttrPlaceholder(TF_OperationDescription *desc, const char *name,
                           const char *placeholder) {
  const struct attr attr = {{TFP_ATTR_SIZE, name}, .placeholder = placeholder};
  if (desc != NULL && builder_of(desc)->failure.code == TFP_OK) {
    attrs_set_copy(&builder_of(desc)->node->attrs, name, &attr, &builder_of(desc)->failure);
  }
}
