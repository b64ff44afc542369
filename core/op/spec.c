#include "op/spec.h"

#include "base/array.h"
#include "op/scanner.h"
#include "tensor/dtype.h"

#include <string.h>

#define BIT TFP_TYPE_BIT
#define REAL_TYPES                                                                                 \
  (BIT(TFP_FLOAT) | BIT(TFP_DOUBLE) | BIT(TFP_HALF) | BIT(TFP_BFLOAT16) | BIT(TFP_INT8) |          \
   BIT(TFP_INT16) | BIT(TFP_INT32) | BIT(TFP_INT64) | BIT(TFP_UINT8) | BIT(TFP_UINT16) |           \
   BIT(TFP_UINT32) | BIT(TFP_UINT64))
#define QUANTIZED_TYPES                                                                            \
  (BIT(TFP_QINT8) | BIT(TFP_QUINT8) | BIT(TFP_QINT16) | BIT(TFP_QUINT16) | BIT(TFP_QINT32))
#define NUMBER_TYPES (REAL_TYPES | QUANTIZED_TYPES | BIT(TFP_COMPLEX64) | BIT(TFP_COMPLEX128))

static const struct {
  const char *name;
  uint64_t types;
} type_sets[] = {
    {"numbertype", NUMBER_TYPES},
    {"numerictype", NUMBER_TYPES},
    {"realnumbertype", REAL_TYPES},
    {"realnumerictype", REAL_TYPES},
    {"quantizedtype", QUANTIZED_TYPES},
    /* TensorFlow has these types, and its definitions may allow them. No tensor here has one. */
    {"float8_e5m2", 0},
    {"float8_e4m3fn", 0},
    {"float8_e4m3fnuz", 0},
    {"float8_e4m3b11fnuz", 0},
    {"float8_e5m2fnuz", 0},
    {"int4", 0},
    {"uint4", 0},
};

/* An upper bound on the items of a list that starts at `text`. */
static size_t most_items(const char *text, char separator) {
  size_t count = 1;
  for (; *text != '\0'; text++) {
    count += *text == separator;
  }
  return count;
}

/* An attribute with no values yet, and room for `capacity` of them at `*values`. */
static struct attr *new_attr(struct scanner *scanner, const struct attr_def *def, size_t capacity,
                             void **values) {
  struct attr *attr = arena_zeroed(scanner->arena, 1, sizeof *attr);
  *values = arena_zeroed(scanner->arena, capacity, attr_value_size(def->kind));
  if (attr == NULL || *values == NULL) {
    return NULL;
  }
  attr->view = (tfp_attr){TFP_ATTR_SIZE, def->name, def->kind, .is_list = 1};
  attr_point_at(&attr->view, *values);
  return attr;
}

static tfp_code parse_dtype(struct scanner *scanner, int64_t *dtype) {
  struct scanner start = *scanner;
  const char *word = NULL;
  TRY(scan_word(scanner, &word));
  *dtype = dtype_parse(word, strlen(word));
  return *dtype == TFP_NO_TYPE ? scan_expected(&start, "a type") : TFP_OK;
}

static tfp_code parse_bool(struct scanner *scanner, int64_t *value) {
  *value = scan_accept(scanner, "true") || scan_accept(scanner, "True");
  bool known = *value || scan_accept(scanner, "false") || scan_accept(scanner, "False");
  return known ? TFP_OK : scan_expected(scanner, "true or false");
}

/* After "dim": { size: 3 } */
static tfp_code parse_dim(struct scanner *scanner, int64_t *size) {
  scan_accept(scanner, ":");
  TRY(scan_expect(scanner, "{"));
  if (scan_accept(scanner, "size")) {
    TRY(scan_expect(scanner, ":"));
    TRY(scan_int(scanner, size));
  }
  return *size < TFP_UNKNOWN_SIZE ? scan_expected(scanner, "a size of -1 or more")
                                  : scan_expect(scanner, "}");
}

/* { unknown_rank: true }, or { dim { size: 3 } dim { size: -1 } } */
static tfp_code parse_shape(struct scanner *scanner, tfp_shape *shape) {
  TRY(scan_expect(scanner, "{"));
  int64_t dims[TFP_MAX_RANK] = {0};
  int32_t rank = 0;
  int64_t unknown = 0;
  if (scan_accept(scanner, "unknown_rank")) {
    TRY(scan_expect(scanner, ":"));
    TRY(parse_bool(scanner, &unknown));
  }
  while (!unknown && rank < TFP_MAX_RANK && scan_accept(scanner, "dim")) {
    TRY(parse_dim(scanner, &dims[rank++]));
    scan_accept(scanner, ",");
  }
  shape->rank = unknown ? TFP_UNKNOWN_SIZE : rank;
  shape->dims = arena_copy(scanner->arena, dims, (size_t)rank * sizeof *dims);
  return shape->dims == NULL ? status_no_memory(scanner->status) : scan_expect(scanner, "}");
}

/* { name: 'f' }, or {} for no function. */
static tfp_code parse_func(struct scanner *scanner, tfp_bytes *name) {
  TRY(scan_expect(scanner, "{"));
  *name = (tfp_bytes){arena_string(scanner->arena, "", 0), 0};
  if (name->data == NULL) {
    return status_no_memory(scanner->status);
  }
  if (scan_accept(scanner, "name")) {
    TRY(scan_expect(scanner, ":"));
    TRY(scan_string(scanner, name));
  }
  return scan_expect(scanner, "}");
}

static tfp_code parse_value(struct scanner *scanner, struct attr *attr, void *values) {
  int32_t index = attr->view.count++;
  switch (attr->view.kind) {
  case TFP_ATTR_STRING:
    return scan_string(scanner, (tfp_bytes *)values + index);
  case TFP_ATTR_INT:
    return scan_int(scanner, (int64_t *)values + index);
  case TFP_ATTR_FLOAT:
    return scan_float(scanner, (float *)values + index);
  case TFP_ATTR_BOOL:
    return parse_bool(scanner, (int64_t *)values + index);
  case TFP_ATTR_TYPE:
    return parse_dtype(scanner, (int64_t *)values + index);
  case TFP_ATTR_SHAPE:
    return parse_shape(scanner, (tfp_shape *)values + index);
  case TFP_ATTR_FUNC:
    return parse_func(scanner, (tfp_bytes *)values + index);
  default:
    return FAIL(scanner->status, TFP_INVALID_ARGUMENT, "a tensor cannot be a default");
  }
}

/* Values with commas between them, and then `close`. */
static tfp_code parse_list(struct scanner *scanner, const struct attr_def *def, const char *close,
                           const struct attr **list) {
  void *values = NULL;
  struct attr *attr = new_attr(scanner, def, most_items(scanner->next, ','), &values);
  if (attr == NULL) {
    return status_no_memory(scanner->status);
  }
  *list = attr;
  do {
    if (scan_peek(scanner) == close[0]) {
      break;
    }
    TRY(parse_value(scanner, attr, values));
  } while (scan_accept(scanner, ","));
  return scan_expect(scanner, close);
}

static tfp_code parse_default(struct scanner *scanner, struct attr_def *def) {
  if (def->is_list) {
    TRY(scan_expect(scanner, "["));
    return parse_list(scanner, def, "]", &def->default_value);
  }
  void *value = NULL;
  struct attr *attr = new_attr(scanner, def, 1, &value);
  if (attr == NULL) {
    return status_no_memory(scanner->status);
  }
  attr->view.is_list = 0;
  def->default_value = attr;
  return parse_value(scanner, attr, value);
}

static bool accept_type_set(struct scanner *scanner, uint64_t *types) {
  for (size_t i = 0; i < COUNT_OF(type_sets); i++) {
    if (scan_accept(scanner, type_sets[i].name)) {
      *types |= type_sets[i].types;
      return true;
    }
  }
  return false;
}

static tfp_code allow_types(struct scanner *scanner, struct attr_def *def, uint64_t types) {
  def->kind = TFP_ATTR_TYPE;
  void *values = NULL;
  struct attr *attr = new_attr(scanner, def, (size_t)__builtin_popcountll(types), &values);
  if (attr == NULL) {
    return status_no_memory(scanner->status);
  }
  for (; types != 0; types &= types - 1) {
    ((int64_t *)values)[attr->view.count++] = __builtin_ctzll(types);
  }
  def->allowed = attr;
  return TFP_OK;
}

/* After the opening brace. */
static tfp_code parse_choices(struct scanner *scanner, struct attr_def *def) {
  if (scan_peek(scanner) == '\'' || scan_peek(scanner) == '"') {
    def->kind = TFP_ATTR_STRING;
    return parse_list(scanner, def, "}", &def->allowed);
  }
  uint64_t types = 0;
  do {
    if (!accept_type_set(scanner, &types)) {
      int64_t dtype = 0;
      TRY(parse_dtype(scanner, &dtype));
      types |= TFP_TYPE_BIT(dtype);
    }
  } while (scan_accept(scanner, ",") && scan_peek(scanner) != '}');
  TRY(scan_expect(scanner, "}"));
  return allow_types(scanner, def, types);
}

static tfp_code parse_kind(struct scanner *scanner, struct attr_def *def) {
  for (tfp_attr_kind kind = TFP_ATTR_STRING; kind <= TFP_ATTR_FUNC; kind++) {
    if (scan_accept(scanner, attr_kind_name(kind))) {
      def->kind = kind;
      return TFP_OK;
    }
  }
  uint64_t types = 0;
  if (accept_type_set(scanner, &types)) {
    return allow_types(scanner, def, types);
  }
  return scan_accept(scanner, "{") ? parse_choices(scanner, def)
                                   : scan_expected(scanner, "a kind of attribute");
}

static tfp_code parse_attr(struct scanner *scanner, struct attr_def *def) {
  TRY(scan_word(scanner, &def->name));
  TRY(scan_expect(scanner, ":"));
  def->is_list = scan_accept(scanner, "list");
  TRY(def->is_list ? scan_expect(scanner, "(") : TFP_OK);
  TRY(parse_kind(scanner, def));
  TRY(def->is_list ? scan_expect(scanner, ")") : TFP_OK);
  def->has_minimum = (def->is_list || def->kind == TFP_ATTR_INT) && scan_accept(scanner, ">=");
  TRY(def->has_minimum ? scan_int(scanner, &def->minimum) : TFP_OK);
  return scan_accept(scanner, "=") ? parse_default(scanner, def) : TFP_OK;
}

static tfp_code end_item(struct scanner *scanner) {
  return scan_peek(scanner) == '\0' ? TFP_OK : scan_expect(scanner, ";");
}

static tfp_code parse_attrs(struct scanner scanner, struct op_def *def) {
  struct attr_def *attrs =
      arena_zeroed(scanner.arena, most_items(scanner.next, ';'), sizeof *attrs);
  if (attrs == NULL) {
    return status_no_memory(scanner.status);
  }
  def->attrs = attrs;
  for (; scan_peek(&scanner) != '\0'; def->attr_count++) {
    TRY(parse_attr(&scanner, &attrs[def->attr_count]));
    TRY(end_item(&scanner));
  }
  return TFP_OK;
}

static tfp_code parse_arg(struct scanner *scanner, const struct op_def *def, struct arg_def *arg) {
  TRY(scan_word(scanner, &arg->name));
  TRY(scan_expect(scanner, ":"));
  arg->is_ref = scan_accept(scanner, "Ref");
  TRY(arg->is_ref ? scan_expect(scanner, "(") : TFP_OK);
  const char *word = NULL;
  TRY(scan_word(scanner, &word));
  if (scan_accept(scanner, "*")) {
    arg->number_attr = word;
    TRY(scan_word(scanner, &word));
  }
  const struct attr_def *attr = op_def_attr(def, word);
  arg->dtype = attr == NULL ? dtype_parse(word, strlen(word)) : TFP_NO_TYPE;
  if (attr != NULL && attr->is_list) {
    arg->type_list_attr = word;
  } else if (arg->dtype == TFP_NO_TYPE) {
    arg->type_attr = word;
  }
  return arg->is_ref ? scan_expect(scanner, ")") : TFP_OK;
}

static tfp_code parse_args(struct scanner scanner, const struct op_def *def,
                           const struct arg_def **result, int32_t *count) {
  struct arg_def *args = arena_zeroed(scanner.arena, most_items(scanner.next, ';'), sizeof *args);
  if (args == NULL) {
    return status_no_memory(scanner.status);
  }
  *result = args;
  for (; scan_peek(&scanner) != '\0'; ++*count) {
    TRY(parse_arg(&scanner, def, &args[*count]));
    TRY(end_item(&scanner));
  }
  return TFP_OK;
}

/* As in TensorFlow, a list of tensors is not empty unless its attribute says ">= 0". */
static void imply_minimums(struct op_def *def, const struct arg_def *args, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    const char *name = args[i].number_attr != NULL ? args[i].number_attr : args[i].type_list_attr;
    struct attr_def *attr = name == NULL ? NULL : (struct attr_def *)op_def_attr(def, name);
    if (attr != NULL && !attr->has_minimum) {
      attr->has_minimum = true;
      attr->minimum = 1;
    }
  }
}

static struct scanner scanner_of(const char *text, struct arena *arena, tfp_status *status) {
  return (struct scanner){text == NULL ? "" : text, arena, status};
}

tfp_code spec_parse(const tfp_op *op, struct arena *arena, struct op_def *def, tfp_status *status) {
  *def = (struct op_def){.name = op->name, .op = op, .flags = op->flags};
  TRY(parse_attrs(scanner_of(op->attrs, arena, status), def));
  TRY(parse_args(scanner_of(op->inputs, arena, status), def, &def->inputs, &def->input_count));
  TRY(parse_args(scanner_of(op->outputs, arena, status), def, &def->outputs, &def->output_count));
  imply_minimums(def, def->inputs, def->input_count);
  imply_minimums(def, def->outputs, def->output_count);
  return op_def_check(def, status);
}
