#include "op/request.h"

#include "tensor/dtype.h"

/* How many inputs the argument takes, or -1 if the attributes do not say yet. */
static int32_t stated_length(const struct arg_def *arg, const tfp_attrs *attrs) {
  const char *name = arg->number_attr != NULL ? arg->number_attr : arg->type_list_attr;
  if (name == NULL) {
    return 1;
  }
  const tfp_attr *attr = attrs_find(attrs, name);
  if (attr == NULL) {
    return -1;
  }
  return attr->is_list || attr->ints == NULL ? attr->count : (int32_t)attr->ints[0];
}

/* The lists whose lengths are not stated share the inputs that the other arguments leave. */
static tfp_code infer_from_inputs(tfp_attrs *attrs, const struct op_def *def,
                                  const tfp_dtype *types, int32_t count, tfp_status *status) {
  int64_t spare = count;
  int32_t open_lists = 0;
  for (int32_t i = 0; i < def->input_count; i++) {
    int32_t length = stated_length(&def->inputs[i], attrs);
    spare -= length < 0 ? 0 : length;
    open_lists += length < 0;
  }
  if (spare < 0) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%d inputs are too few", count);
  }
  int32_t share = open_lists == 0 ? 0 : (int32_t)(spare / open_lists);
  for (int32_t i = 0, used = 0; i < def->input_count; i++) {
    int32_t length = stated_length(&def->inputs[i], attrs);
    length = length < 0 ? share : length;
    if (length > count - used) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "%d inputs are too few", count);
    }
    TRY(attrs_infer_from_arg(attrs, &def->inputs[i], types + used, length, status));
    used += length;
  }
  return TFP_OK;
}

static tfp_code inherit_attrs(tfp_attrs *attrs, const struct op_def *def, const tfp_attrs *origin,
                              tfp_status *status) {
  for (int32_t i = 0; i < def->attr_count; i++) {
    const tfp_attr *inherited = attrs_find(origin, def->attrs[i].name);
    if (inherited != NULL && attrs_find(attrs, def->attrs[i].name) == NULL) {
      TRY(attrs_borrow(attrs, (const struct attr *)inherited, status));
    }
  }
  return TFP_OK;
}

tfp_code attrs_settle_for_inputs(tfp_attrs *attrs, const struct op_def *def,
                                 struct port_types inputs, const tfp_attrs *origin,
                                 tfp_status *status) {
  TRY(infer_from_inputs(attrs, def, inputs.types, inputs.count, status));
  TRY(inherit_attrs(attrs, def, origin, status));
  TRY(attrs_settle(attrs, def, status));
  struct port_types expected;
  TRY(port_types_of(def->inputs, def->input_count, attrs, attrs->arena, &expected, status));
  if (expected.count != inputs.count) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "it takes %d inputs, not %d", expected.count,
                inputs.count);
  }
  for (int32_t i = 0; i < expected.count; i++) {
    if (expected.types[i] != inputs.types[i]) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "input %d should be %s, but is %s", i,
                  dtype_name(expected.types[i]), dtype_name(inputs.types[i]));
    }
  }
  return TFP_OK;
}
