#include "op/definition.h"

#include "base/text.h"
#include "tensor/dtype.h"

#include <string.h>

/* TensorFlow's highest type number. Those above TFP_UINT64 are not supported. */
enum { LAST_TENSORFLOW_DTYPE = 30 };

const struct attr_def *op_def_attr(const struct op_def *def, const char *name) {
  for (int32_t i = 0; i < def->attr_count; i++) {
    if (strcmp(def->attrs[i].name, name) == 0) {
      return &def->attrs[i];
    }
  }
  return NULL;
}

static bool same_value(const tfp_attr *a, int32_t i, const tfp_attr *b, int32_t j) {
  if (a->kind == TFP_ATTR_TYPE) {
    return a->ints[i] == b->ints[j];
  }
  return a->strings[i].size == b->strings[j].size &&
         memcmp(a->strings[i].data, b->strings[j].data, a->strings[i].size) == 0;
}

static void describe_value(struct text *text, const tfp_attr *attr, int32_t index) {
  if (attr->kind == TFP_ATTR_TYPE) {
    text_format(text, "%s", dtype_name((tfp_dtype)attr->ints[index]));
  } else {
    text_format(text, "'%.100s'", attr->strings[index].data);
  }
}

static tfp_code check_allowed(const tfp_attr *attr, int32_t index, const tfp_attr *allowed,
                              tfp_status *status) {
  for (int32_t i = 0; i < allowed->count; i++) {
    if (same_value(attr, index, allowed, i)) {
      return TFP_OK;
    }
  }
  struct text text = {0};
  describe_value(&text, attr, index);
  for (int32_t i = 0; i < allowed->count; i++) {
    text_format(&text, "%s", i == 0 ? ", but must be one of " : ", ");
    describe_value(&text, allowed, i);
  }
  status_format(status, TFP_INVALID_ARGUMENT, "attribute '%s' is %s", attr->name,
                text_string(&text));
  text_free(&text);
  return TFP_INVALID_ARGUMENT;
}

static tfp_code check_dtype(const char *name, int64_t dtype, tfp_status *status) {
  if (dtype <= 0 || dtype > LAST_TENSORFLOW_DTYPE) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "'%s' has the number %lld, which is no element type",
                name, (long long)dtype);
  }
  if (dtype_size((tfp_dtype)dtype) == 0) {
    return FAIL(status, TFP_UNIMPLEMENTED,
                "'%s' has type %lld: 8-bit floats and 4-bit integers are not supported", name,
                (long long)dtype);
  }
  return TFP_OK;
}

static tfp_code check_attr(const tfp_attr *attr, const struct attr_def *def, tfp_status *status) {
  if (attr->kind != def->kind || (attr->is_list != 0) != def->is_list) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "attribute '%s' must be of kind %s%s, not %s%s",
                def->name, attr_kind_name(def->kind), def->is_list ? " list" : "",
                attr_kind_name(attr->kind), attr->is_list ? " list" : "");
  }
  if (def->has_minimum) {
    int64_t value = def->is_list ? attr->count : attr->ints[0];
    if (value < def->minimum) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "%sattribute '%s' is %lld, below the minimum %lld",
                  def->is_list ? "the length of " : "", def->name, (long long)value,
                  (long long)def->minimum);
    }
  }
  for (int32_t i = 0; def->allowed != NULL && i < attr->count; i++) {
    TRY(check_allowed(attr, i, &def->allowed->view, status));
  }
  for (int32_t i = 0; def->kind == TFP_ATTR_TYPE && i < attr->count; i++) {
    TRY(check_dtype(def->name, attr->ints[i], status));
  }
  return TFP_OK;
}

static tfp_code check_reference(const struct op_def *def, const struct arg_def *arg,
                                const char *name, tfp_attr_kind kind, bool is_list,
                                tfp_status *status) {
  const struct attr_def *attr = name == NULL ? NULL : op_def_attr(def, name);
  if (name != NULL && (attr == NULL || attr->kind != kind || attr->is_list != is_list)) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "argument '%s' needs an attribute '%s' of kind %s%s, which is not declared",
                arg->name, name, attr_kind_name(kind), is_list ? " list" : "");
  }
  return TFP_OK;
}

static tfp_code check_args(const struct op_def *def, const struct arg_def *args, int32_t count,
                           tfp_status *status) {
  for (const struct arg_def *arg = args; arg < args + count; arg++) {
    int ways = (arg->dtype != 0) + (arg->type_attr != NULL) + (arg->type_list_attr != NULL);
    if (ways != 1 || (arg->number_attr != NULL && arg->type_list_attr != NULL)) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "argument '%s' must have exactly one type",
                  arg->name);
    }
    TRY(arg->dtype == TFP_NO_TYPE ? TFP_OK : check_dtype(arg->name, arg->dtype, status));
    TRY(check_reference(def, arg, arg->type_attr, TFP_ATTR_TYPE, false, status));
    TRY(check_reference(def, arg, arg->type_list_attr, TFP_ATTR_TYPE, true, status));
    TRY(check_reference(def, arg, arg->number_attr, TFP_ATTR_INT, false, status));
  }
  return TFP_OK;
}

static tfp_code check_attr_def(const struct op_def *def, const struct attr_def *attr,
                               tfp_status *status) {
  bool has_choices = attr->kind == TFP_ATTR_TYPE || attr->kind == TFP_ATTR_STRING;
  if (op_def_attr(def, attr->name) != attr) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "attribute '%s' is declared twice", attr->name);
  }
  if ((attr->has_minimum && !attr->is_list && attr->kind != TFP_ATTR_INT) ||
      (attr->allowed != NULL && (!has_choices || attr->allowed->view.kind != attr->kind))) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the limits of attribute '%s' do not fit its kind",
                attr->name);
  }
  return attr->default_value == NULL ? TFP_OK
                                     : check_attr(&attr->default_value->view, attr, status);
}

tfp_code op_def_check(const struct op_def *def, tfp_status *status) {
  if (def->attr_count > MAX_ATTRS) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "there are more than %d attributes", MAX_ATTRS);
  }
  for (int32_t i = 0; i < def->attr_count; i++) {
    TRY(check_attr_def(def, &def->attrs[i], status));
  }
  TRY(check_args(def, def->inputs, def->input_count, status));
  return check_args(def, def->outputs, def->output_count, status);
}

static bool lacks(const tfp_attrs *attrs, const char *name) {
  return name != NULL && attrs_find(attrs, name) == NULL;
}

tfp_code attrs_infer_from_arg(tfp_attrs *attrs, const struct arg_def *arg, const tfp_dtype *types,
                              int32_t count, tfp_status *status) {
  if (lacks(attrs, arg->number_attr)) {
    TRY(attrs_set_int(attrs, arg->number_attr, TFP_ATTR_INT, count, status));
  }
  if (count > 0 && lacks(attrs, arg->type_attr)) {
    TRY(attrs_set_int(attrs, arg->type_attr, TFP_ATTR_TYPE, types[0], status));
  }
  if (!lacks(attrs, arg->type_list_attr)) {
    return TFP_OK;
  }
  int64_t *wide = arena_zeroed(attrs->arena, (size_t)count, sizeof *wide);
  if (wide == NULL) {
    return status_no_memory(status);
  }
  for (int32_t i = 0; i < count; i++) {
    wide[i] = types[i];
  }
  tfp_attr list = {TFP_ATTR_SIZE, arg->type_list_attr, TFP_ATTR_TYPE, 1, count, .ints = wide};
  return attrs_set(attrs, &list, status);
}

static tfp_code settle_attr(tfp_attrs *attrs, const struct attr_def *def, tfp_status *status) {
  const tfp_attr *attr = attrs_find(attrs, def->name);
  if (attr == NULL) {
    return def->default_value != NULL
               ? attrs_borrow(attrs, def->default_value, status)
               : FAIL(status, TFP_INVALID_ARGUMENT, "attribute '%s' is missing", def->name);
  }
  if (attr_of(attr)->placeholder != NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "attribute '%s' refers to '%s', which has no value",
                def->name, attr_of(attr)->placeholder);
  }
  /* An empty list has no kind of its own on the wire. */
  if (def->is_list && attr->is_list && attr->count == 0 && attr->kind != def->kind) {
    tfp_attr empty = {TFP_ATTR_SIZE, def->name, def->kind, .is_list = 1};
    TRY(check_attr(&empty, def, status));
    return attrs_set(attrs, &empty, status);
  }
  return check_attr(attr, def, status);
}

static bool shapes_args(const struct arg_def *args, int32_t count, const char *name) {
  for (const struct arg_def *arg = args; arg < args + count; arg++) {
    const char *const used[] = {arg->type_attr, arg->type_list_attr, arg->number_attr};
    for (size_t i = 0; i < sizeof used / sizeof *used; i++) {
      if (used[i] != NULL && strcmp(used[i], name) == 0) {
        return true;
      }
    }
  }
  return false;
}

tfp_code attrs_settle_generic(tfp_attrs *attrs, const struct op_def *def, bool *is_generic,
                              tfp_status *status) {
  *is_generic = false;
  for (const struct attr_def *attr = def->attrs; attr < def->attrs + def->attr_count; attr++) {
    const tfp_attr *given = attrs_find(attrs, attr->name);
    bool stays_open = given != NULL && attr_of(given)->placeholder != NULL &&
                      !shapes_args(def->inputs, def->input_count, attr->name) &&
                      !shapes_args(def->outputs, def->output_count, attr->name);
    *is_generic |= stays_open;
    TRY(stays_open ? TFP_OK : settle_attr(attrs, attr, status));
  }
  return TFP_OK;
}

tfp_code attrs_settle(tfp_attrs *attrs, const struct op_def *def, tfp_status *status) {
  for (int32_t i = 0; i < def->attr_count; i++) {
    TRY(settle_attr(attrs, &def->attrs[i], status));
  }
  return TFP_OK;
}

static int64_t wide_length(const struct arg_def *arg, const tfp_attrs *attrs) {
  if (arg->number_attr != NULL) {
    return attrs_find(attrs, arg->number_attr)->ints[0];
  }
  return arg->type_list_attr != NULL ? attrs_find(attrs, arg->type_list_attr)->count : 1;
}

int32_t arg_length(const struct arg_def *arg, const tfp_attrs *attrs) {
  return (int32_t)wide_length(arg, attrs);
}

tfp_dtype arg_dtype(const struct arg_def *arg, const tfp_attrs *attrs, int32_t index) {
  if (arg->type_attr != NULL) {
    return (tfp_dtype)attrs_find(attrs, arg->type_attr)->ints[0];
  }
  if (arg->type_list_attr != NULL) {
    return (tfp_dtype)attrs_find(attrs, arg->type_list_attr)->ints[index];
  }
  return arg->dtype;
}

tfp_code port_types_of(const struct arg_def *args, int32_t arg_count, const tfp_attrs *attrs,
                       struct arena *arena, struct port_types *ports, tfp_status *status) {
  int32_t total = 0;
  for (int32_t i = 0; i < arg_count; i++) {
    int64_t length = wide_length(&args[i], attrs);
    if (length < 0 || length > MAX_NODE_PORTS - total) {
      return FAIL(status, TFP_INVALID_ARGUMENT,
                  "argument '%s' cannot be %lld tensors: a node has at most %d", args[i].name,
                  (long long)length, MAX_NODE_PORTS);
    }
    total += (int32_t)length;
  }
  tfp_dtype *types = arena_aligned(arena, (size_t)total * sizeof *types, sizeof *types);
  if (types == NULL) {
    return status_no_memory(status);
  }
  *ports = (struct port_types){total, types};
  for (int32_t i = 0; i < arg_count; i++) {
    int32_t length = arg_length(&args[i], attrs);
    for (int32_t j = 0; j < length; j++) {
      *types++ = arg_dtype(&args[i], attrs, j);
    }
  }
  return TFP_OK;
}
