/* Setting an eager op's attributes. Where an op could not be made it is NULL, and running it says
 * so. */
#include "api/eager.h"
#include "graph/attr_proto.h"
#include "graph/fields.h"

#include <stdlib.h>

enum arity { SINGLE, LIST };

static tfp_code set_checked(TFE_Op *op, struct attr attr, const void *values, tfp_status *status) {
  tfp_attr *view = &attr.view;
  if (view->count < 0 || (values == NULL && view->count > 0)) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "attribute '%s' has no array of %d values",
                view->name, view->count);
  }
  attr_point_at(view, values);
  for (int32_t i = 0; view->kind == TFP_ATTR_SHAPE && i < view->count; i++) {
    TRY(api_check_shape(view->shapes[i], status));
  }
  recipe_add_attr(op_recipe(api_op(op)), &attr);
  return TFP_OK;
}

static struct attr attr_named(const char *name, tfp_attr_kind kind, enum arity arity, int count) {
  return (struct attr){{TFP_ATTR_SIZE, name, kind, arity == LIST, count}};
}

static void set(TFE_Op *op, const char *name, tfp_attr_kind kind, enum arity arity,
                const void *values, int count) {
  if (op != NULL && api_op(op)->failure.code == TFP_OK) {
    set_checked(op, attr_named(name, kind, arity, count), values, &api_op(op)->failure);
  }
}

/* Zeroed, for free(). NULL, with the failure noted in the op, if memory ran out. */
static void *allocate(TFE_Op *op, int count, size_t size) {
  void *memory = op == NULL ? NULL : calloc(count > 0 ? (size_t)count : 1, size);
  if (op != NULL && memory == NULL) {
    status_no_memory(&api_op(op)->failure);
  }
  return memory;
}

void TFE_OpSetAttrString(TFE_Op *op, const char *name, const void *value, size_t length) {
  set(op, name, TFP_ATTR_STRING, SINGLE, &(tfp_bytes){value, length}, 1);
}

void TFE_OpSetAttrInt(TFE_Op *op, const char *name, int64_t value) {
  set(op, name, TFP_ATTR_INT, SINGLE, &value, 1);
}

void TFE_OpSetAttrFloat(TFE_Op *op, const char *name, float value) {
  set(op, name, TFP_ATTR_FLOAT, SINGLE, &value, 1);
}

void TFE_OpSetAttrBool(TFE_Op *op, const char *name, unsigned char value) {
  set(op, name, TFP_ATTR_BOOL, SINGLE, &(int64_t){value != 0}, 1);
}

void TFE_OpSetAttrType(TFE_Op *op, const char *name, TF_DataType value) {
  set(op, name, TFP_ATTR_TYPE, SINGLE, &(int64_t){value}, 1);
}

void TFE_OpSetAttrFunctionName(TFE_Op *op, const char *name, const char *value, size_t length) {
  set(op, name, TFP_ATTR_FUNC, SINGLE, &(tfp_bytes){value, length}, 1);
}

void TFE_OpSetAttrIntList(TFE_Op *op, const char *name, const int64_t *values, int num_values) {
  set(op, name, TFP_ATTR_INT, LIST, values, num_values);
}

void TFE_OpSetAttrFloatList(TFE_Op *op, const char *name, const float *values, int num_values) {
  set(op, name, TFP_ATTR_FLOAT, LIST, values, num_values);
}

void TFE_OpSetAttrStringList(TFE_Op *op, const char *name, const void *const *values,
                             const size_t *lengths, int num_values) {
  tfp_bytes *strings = allocate(op, num_values, sizeof *strings);
  for (int i = 0; strings != NULL && i < num_values; i++) {
    strings[i] = (tfp_bytes){values[i], lengths[i]};
  }
  set(op, name, TFP_ATTR_STRING, LIST, strings, num_values);
  free(strings);
}

void TFE_OpSetAttrBoolList(TFE_Op *op, const char *name, const unsigned char *values,
                           int num_values) {
  int64_t *wide = allocate(op, num_values, sizeof *wide);
  for (int i = 0; wide != NULL && i < num_values; i++) {
    wide[i] = values[i] != 0;
  }
  set(op, name, TFP_ATTR_BOOL, LIST, wide, num_values);
  free(wide);
}

void TFE_OpSetAttrTypeList(TFE_Op *op, const char *name, const TF_DataType *values,
                           int num_values) {
  int64_t *wide = allocate(op, num_values, sizeof *wide);
  for (int i = 0; wide != NULL && i < num_values; i++) {
    wide[i] = values[i];
  }
  set(op, name, TFP_ATTR_TYPE, LIST, wide, num_values);
  free(wide);
}

void TFE_OpSetAttrShape(TFE_Op *op, const char *name, const int64_t *dims, int num_dims,
                        TF_Status *status) {
  tfp_shape shape = client_shape(dims, num_dims);
  if (api_enter(op, "op", status) == TFP_OK) {
    set_checked(op, attr_named(name, TFP_ATTR_SHAPE, SINGLE, 1), &shape, own_status(status));
  }
}

void TFE_OpSetAttrShapeList(TFE_Op *op, const char *name, const int64_t **dims, const int *num_dims,
                            int num_values, TF_Status *status) {
  if (api_enter(op, "op", status) != TFP_OK) {
    return;
  }
  tfp_shape *shapes = allocate(op, num_values, sizeof *shapes);
  if (shapes == NULL) {
    status_no_memory(own_status(status));
    return;
  }
  for (int i = 0; i < num_values; i++) {
    shapes[i] = client_shape(num_dims[i] > 0 ? dims[i] : NULL, num_dims[i]);
  }
  set_checked(op, attr_named(name, TFP_ATTR_SHAPE, LIST, num_values), shapes, own_status(status));
  free(shapes);
}

void TFE_OpSetAttrTensor(TFE_Op *op, const char *name, TF_Tensor *value, TF_Status *status) {
  if (api_enter(op, "op", status) == TFP_OK &&
      api_check_attr_tensor(name, value, own_status(status)) == TFP_OK) {
    set_checked(op, attr_named(name, TFP_ATTR_TENSOR, SINGLE, 1), &value, own_status(status));
  }
}

static void set_functions(TFE_Op *op, const char *name, enum arity arity,
                          const TFE_Op *const *values, int count) {
  struct op_summary *summaries = allocate(op, count, sizeof *summaries);
  const tfp_attrs **sets = allocate(op, count, sizeof *sets);
  tfp_bytes *names = allocate(op, count, sizeof *names);
  if (summaries != NULL && sets != NULL && names != NULL) {
    tfp_status *failure = &api_op(op)->failure;
    for (int i = 0; failure->code == TFP_OK && i < count; i++) {
      if (api_enter(values[i], "function's op", (TF_Status *)failure) == TFP_OK) {
        op_summarize(api_op(values[i]), &summaries[i], failure);
        names[i] = bytes_of(op_name(api_op(values[i])));
        sets[i] = &summaries[i].attrs;
      }
    }
    struct attr attr = attr_named(name, TFP_ATTR_FUNC, arity, count);
    attr.function_attrs = sets;
    if (failure->code == TFP_OK) {
      set_checked(op, attr, names, failure);
    }
    for (int i = 0; i < count; i++) {
      op_summary_free(&summaries[i]);
    }
  }
  free(summaries);
  free(sets);
  free(names);
}

void TFE_OpSetAttrFunction(TFE_Op *op, const char *name, const TFE_Op *value) {
  set_functions(op, name, SINGLE, &value, 1);
}

void TFE_OpSetAttrFunctionList(TFE_Op *op, const char *name, const TFE_Op **values,
                               int num_values) {
  set_functions(op, name, LIST, values, num_values);
}

void TFE_OpSetAttrValueProto(const TFE_Op *op, const char *name, const void *proto, size_t length,
                             TF_Status *status) {
  tfp_bytes value = {proto, length};
  if (api_enter(op, "op", status) == TFP_OK &&
      api_check_attr_proto(name, value, own_status(status)) == TFP_OK) {
    recipe_add_attr_proto(op_recipe(api_op(op)), name, value);
  }
}

const TFE_OpAttrs *TFE_OpGetAttrs(const TFE_Op *op) {
  return (const TFE_OpAttrs *)op;
}

void TFE_OpAddAttrs(TFE_Op *op, const TFE_OpAttrs *attrs) {
  struct op_summary summary = {0};
  if (op != NULL && attrs != NULL && api_op(op)->failure.code == TFP_OK &&
      op_summarize((const struct op *)attrs, &summary, &api_op(op)->failure) == TFP_OK) {
    recipe_add_attrs(op_recipe(api_op(op)), &summary.attrs);
  }
  op_summary_free(&summary);
}

void TFE_OpAttrsSerialize(const TFE_OpAttrs *attrs, TF_Buffer *buffer, TF_Status *status) {
  struct op_summary summary = {0};
  if (api_enter(attrs, "op", status) == TFP_OK &&
      op_summarize((const struct op *)attrs, &summary, own_status(status)) == TFP_OK) {
    struct text text = {0};
    wire_put_string(&text, FUNC_NAME, summary.def->name);
    attrs_encode(&summary.attrs, FUNC_ATTR, &text);
    api_buffer_take(buffer, &text, own_status(status));
  }
  op_summary_free(&summary);
}
