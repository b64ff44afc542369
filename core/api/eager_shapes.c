/* TFE_InferShapes, and the lists of shapes that it takes and gives. */
#include "api/eager.h"

#include <stdlib.h>

TF_ShapeAndTypeList *TF_NewShapeAndTypeList(int num_shapes) {
  TF_ShapeAndTypeList *list = malloc(sizeof *list);
  TF_ShapeAndType *items = num_shapes < 0 ? NULL : calloc((size_t)num_shapes + 1, sizeof *items);
  if (list == NULL || items == NULL) {
    free(list);
    free(items);
    return NULL;
  }
  *list = (TF_ShapeAndTypeList){num_shapes, items};
  return list;
}

void TF_DeleteShapeAndTypeList(TF_ShapeAndTypeList *list) {
  if (list == NULL) {
    return;
  }
  for (int i = 0; i < list->num_items; i++) {
    free(list->items[i].dims);
  }
  free(list->items);
  free(list);
}

void TF_DeleteShapeAndTypeListArray(TF_ShapeAndTypeList **lists, int num_lists) {
  for (int i = 0; lists != NULL && i < num_lists; i++) {
    TF_DeleteShapeAndTypeList(lists[i]);
  }
  free(lists);
}

/* Without memory for the dimensions, the shape becomes unknown. */
void TF_ShapeAndTypeListSetShape(TF_ShapeAndTypeList *list, int index, const int64_t *dims,
                                 int num_dims) {
  if (index < 0 || index >= list->num_items) {
    return;
  }
  int64_t *copy = num_dims <= 0 ? NULL : malloc((size_t)num_dims * sizeof *copy);
  if (copy != NULL) {
    memcpy(copy, dims, (size_t)num_dims * sizeof *copy);
  }
  free(list->items[index].dims);
  list->items[index].dims = copy;
  list->items[index].num_dims = copy != NULL || num_dims == 0 ? num_dims : -1;
}

void TF_ShapeAndTypeListSetUnknownShape(TF_ShapeAndTypeList *list, int index) {
  TF_ShapeAndTypeListSetShape(list, index, NULL, -1);
}

void TF_ShapeAndTypeListSetDtype(TF_ShapeAndTypeList *list, int index, TF_DataType dtype) {
  if (index >= 0 && index < list->num_items) {
    list->items[index].dtype = dtype;
  }
}

struct inquiry {
  struct op_summary op;
  const TF_ShapeAndTypeList *shapes;
  TF_Tensor *const *values;
  TF_ShapeAndTypeList *const *contents;
  struct port_types inputs;
  struct port_types outputs;
  struct fact **facts; /* of the inputs, then of the outputs */
  int32_t fact_count;
};

static const struct tensor *value_at(const struct inquiry *inquiry, int32_t input) {
  return inquiry->values != NULL ? api_tensor(inquiry->values[input]) : NULL;
}

/* Shapes rarely depend on types, so a client may leave those out. */
static tfp_dtype likely_type(const struct inquiry *inquiry, const struct arg_def *arg,
                             int32_t input) {
  if (value_at(inquiry, input) != NULL) {
    return value_at(inquiry, input)->view.dtype;
  }
  if (inquiry->shapes->items[input].dtype != 0) {
    return (tfp_dtype)inquiry->shapes->items[input].dtype;
  }
  const struct attr_def *def =
      arg->type_attr == NULL ? NULL : op_def_attr(inquiry->op.def, arg->type_attr);
  const struct attr *hint = def == NULL ? NULL : def->default_value;
  hint = hint == NULL && def != NULL ? def->allowed : hint;
  return hint != NULL && hint->view.count > 0 ? (tfp_dtype)hint->view.ints[0] : TFP_FLOAT;
}

static tfp_code settle(struct inquiry *inquiry, tfp_status *status) {
  const struct op_def *def = inquiry->op.def;
  tfp_attrs *attrs = &inquiry->op.attrs;
  int32_t given = inquiry->shapes->num_items;
  tfp_dtype *types = arena_zeroed(attrs->arena, (size_t)given, sizeof *types);
  TRY(types == NULL ? status_no_memory(status) : TFP_OK);
  for (int32_t i = 0, first = 0; i < def->input_count; i++) {
    int64_t length = arg_stated_length(&def->inputs[i], attrs);
    length = length >= 0 ? length : given - first - (def->input_count - 1 - i);
    if (length < 0 || length > given - first) {
      break;
    }
    for (int32_t k = first; k < first + length; k++) {
      types[k] = likely_type(inquiry, &def->inputs[i], k);
    }
    TRY(attrs_infer_from_arg(attrs, &def->inputs[i], types + first, (int32_t)length, status));
    first += (int32_t)length;
  }
  TRY(attrs_settle(attrs, def, status));
  TRY(port_types_of(def->inputs, def->input_count, attrs, attrs->arena, &inquiry->inputs, status));
  if (inquiry->inputs.count != given) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%s takes %d inputs, but there are %d shapes",
                def->name, inquiry->inputs.count, given);
  }
  return port_types_of(def->outputs, def->output_count, attrs, attrs->arena, &inquiry->outputs,
                       status);
}

static tfp_code describe_input(const struct inquiry *inquiry, int32_t input, tfp_status *status) {
  struct fact *fact = inquiry->facts[input];
  tfp_dtype dtype = inquiry->inputs.types[input];
  const struct tensor *value = value_at(inquiry, input);
  if (value != NULL) {
    return value->view.dtype == dtype
               ? fact_set_value(fact, value, status)
               : FAIL(status, TFP_INVALID_ARGUMENT, "input %d must be %s, but its tensor is %s",
                      input, dtype_name(dtype), dtype_name(value->view.dtype));
  }
  const TF_ShapeAndType *item = &inquiry->shapes->items[input];
  TRY(api_check_shape(client_shape(item->dims, item->num_dims), status));
  TRY(fact_describe(fact, dtype, client_shape(item->dims, item->num_dims), status));
  const TF_ShapeAndTypeList *content = inquiry->contents != NULL ? inquiry->contents[input] : NULL;
  if (content == NULL || content->num_items == 0) {
    return TFP_OK;
  }
  item = content->items;
  TRY(api_check_shape(client_shape(item->dims, item->num_dims), status));
  return fact_set_content(fact, item->dtype, client_shape(item->dims, item->num_dims), status);
}

static tfp_code infer(struct inquiry *inquiry, TF_ShapeAndTypeList **result, tfp_status *status) {
  TRY(settle(inquiry, status));
  int32_t first_output = inquiry->inputs.count;
  int32_t count = first_output + inquiry->outputs.count;
  struct fact *facts = arena_zeroed(&inquiry->op.arena, (size_t)count, sizeof *facts);
  inquiry->facts = arena_zeroed(&inquiry->op.arena, (size_t)count, sizeof *inquiry->facts);
  TRY(facts == NULL || inquiry->facts == NULL ? status_no_memory(status) : TFP_OK);
  for (int32_t i = 0; i < count; i++) {
    inquiry->facts[inquiry->fact_count++] = &facts[i];
    TRY(i < first_output ? describe_input(inquiry, i, status)
                         : fact_describe(&facts[i], inquiry->outputs.types[i - first_output],
                                         (tfp_shape){TFP_UNKNOWN_SIZE}, status));
  }
  const struct op_use use = {inquiry->op.def, &inquiry->op.attrs, NULL, first_output,
                             inquiry->outputs.count};
  if (use.def->op != NULL) {
    TRY(facts_infer(&use, inquiry->facts, inquiry->facts + first_output, status));
  }
  *result = TF_NewShapeAndTypeList(use.output_count);
  for (int32_t i = 0; *result != NULL && i < use.output_count; i++) {
    const tfp_tensor *output = &facts[first_output + i].tensor.view;
    TF_ShapeAndTypeListSetShape(*result, i, output->dims, output->rank);
  }
  return *result == NULL ? status_no_memory(status) : TFP_OK;
}

void TFE_InferShapes(TFE_Op *op, TF_ShapeAndTypeList *input_shapes, TF_Tensor **input_tensors,
                     TF_ShapeAndTypeList *input_tensors_as_shapes,
                     TF_ShapeAndTypeList **input_contents, TF_ShapeAndTypeList **output_shapes,
                     TF_ShapeAndTypeList ***output_contents, TF_Status *status) {
  (void)input_tensors_as_shapes;
  struct inquiry inquiry = {
      .shapes = input_shapes, .values = input_tensors, .contents = input_contents};
  *output_shapes = NULL;
  if (output_contents != NULL) {
    *output_contents = NULL;
  }
  if (api_enter(op, "op", status) == TFP_OK &&
      api_enter(input_shapes, "list of shapes", status) == TFP_OK &&
      op_summarize(api_op(op), &inquiry.op, own_status(status)) == TFP_OK) {
    infer(&inquiry, output_shapes, own_status(status));
  }
  for (int32_t i = 0; i < inquiry.fact_count; i++) {
    fact_clear(inquiry.facts[i]);
  }
  op_summary_free(&inquiry.op);
}
