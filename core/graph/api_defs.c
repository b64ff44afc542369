#include "graph/api_defs.h"

#include "graph/fields.h"
#include "graph/text_format.h"

enum {
  API_OP = 1,
  API_VISIBILITY = 2,
  API_ENDPOINT = 3,
  API_INPUT = 4,
  API_OUTPUT = 5,
  API_ATTR = 6,
  API_SUMMARY = 7,
  API_DESCRIPTION = 8,
  API_PREFIX = 9,
  API_SUFFIX = 10,
  API_ARG_ORDER = 11
};
enum { API_DEFS_OP = 1, ENDPOINT_NAME = 1, VISIBLE = 1 };
enum { PART_NAME = 1, PART_RENAME_TO = 2, PART_DEFAULT = 3 };

/* An input, an output or an attribute. */
struct part {
  uint32_t kind; /* API_INPUT, API_OUTPUT or API_ATTR */
  tfp_bytes name;
  tfp_bytes rename_to;
  tfp_bytes default_value; /* NULL if it has none */
  tfp_bytes description;
  struct part *next;
};

struct api_def {
  tfp_bytes op;
  int64_t visibility;
  tfp_bytes summary;
  tfp_bytes description;
  struct part *parts;
  /* The last ApiDefs that had those fields, if any did. */
  tfp_bytes with_endpoints;
  tfp_bytes with_order;
};

static uint32_t description_number(uint32_t kind) {
  return kind == API_ATTR ? PART_DEFAULT + 1 : PART_DEFAULT;
}

/* The last such field, or else `usual`. */
static tfp_bytes field_or(tfp_bytes message, uint32_t number, tfp_bytes usual) {
  struct wire wire = wire_open(message);
  for (tfp_bytes found; wire_next_bytes(&wire, number, &found);) {
    usual = found;
  }
  return usual;
}

static tfp_bytes field_of(tfp_bytes message, uint32_t number) {
  return field_or(message, number, (tfp_bytes){0});
}

static tfp_bytes unless_empty(tfp_bytes wanted, tfp_bytes usual) {
  return wanted.size > 0 ? wanted : usual;
}

static tfp_code add_parts(struct api_defs *defs, struct api_def *def, tfp_bytes op_def,
                          tfp_status *status) {
  struct part **end = &def->parts;
  struct wire wire = wire_open(op_def);
  for (struct wire_field field; wire_next(&wire, &field);) {
    if (field.number < OP_DEF_INPUT || field.number > OP_DEF_ATTR) {
      continue;
    }
    bool is_attr = field.number == OP_DEF_ATTR;
    tfp_bytes name = field_of(field.bytes, ARG_DEF_NAME);
    const struct part part = {
        API_INPUT + field.number - OP_DEF_INPUT, name, name,
        is_attr ? field_of(field.bytes, ATTR_DEF_DEFAULT) : (tfp_bytes){0},
        field_of(field.bytes, is_attr ? ATTR_DEF_DESCRIPTION : ARG_DEF_DESCRIPTION)};
    *end = arena_copy(&defs->arena, &part, sizeof part);
    if (*end == NULL) {
      return status_no_memory(status);
    }
    end = &(*end)->next;
  }
  return wire_check(&wire, "OpDef", status);
}

tfp_code api_defs_add_ops(struct api_defs *defs, tfp_bytes op_list, tfp_status *status) {
  op_list.data = arena_copy(&defs->arena, op_list.data, op_list.size);
  if (op_list.data == NULL) {
    return status_no_memory(status);
  }
  struct wire wire = wire_open(op_list);
  for (tfp_bytes op_def; wire_next_bytes(&wire, OP_LIST_OP, &op_def);) {
    const struct api_def start = {field_or(op_def, OP_DEF_NAME, bytes_of("")), VISIBLE,
                                  field_of(op_def, OP_DEF_SUMMARY),
                                  field_of(op_def, OP_DEF_DESCRIPTION)};
    struct api_def *def = arena_copy(&defs->arena, &start, sizeof start);
    if (def == NULL || !map_put(&defs->by_op, def->op.data, def->op.size, def)) {
      return status_no_memory(status);
    }
    TRY(add_parts(defs, def, op_def, status));
  }
  return wire_check(&wire, "OpList", status);
}

static tfp_code override_part(struct api_def *def, const struct wire_field *field,
                              tfp_status *status) {
  tfp_bytes name = field_of(field->bytes, PART_NAME);
  struct part *part = def->parts;
  while (part != NULL && (part->kind != field->number || !bytes_equal(part->name, name))) {
    part = part->next;
  }
  if (part == NULL) {
    return FAIL(status, TFP_FAILED_PRECONDITION, "op %.*s has no such %s as '%.*s'",
                BYTES_ARGS(def->op), field->number == API_ATTR ? "attribute" : "argument",
                BYTES_ARGS(name));
  }
  part->rename_to = unless_empty(field_of(field->bytes, PART_RENAME_TO), part->rename_to);
  part->description =
      unless_empty(field_of(field->bytes, description_number(part->kind)), part->description);
  if (part->kind == API_ATTR) {
    part->default_value = field_or(field->bytes, PART_DEFAULT, part->default_value);
  }
  return TFP_OK;
}

/* With `name` NULL, all that the order has. */
static size_t count_in_order(tfp_bytes api_def, const tfp_bytes *name) {
  size_t count = 0;
  struct wire wire = wire_open(api_def);
  for (tfp_bytes found; wire_next_bytes(&wire, API_ARG_ORDER, &found);) {
    count += name == NULL || bytes_equal(found, *name);
  }
  return count;
}

static tfp_code override_order(struct api_def *def, tfp_bytes api_def, tfp_status *status) {
  size_t left = count_in_order(api_def, NULL);
  if (left == 0) {
    return TFP_OK;
  }
  bool has_each = true;
  for (const struct part *part = def->parts; part != NULL; part = part->next) {
    has_each &= part->kind != API_INPUT || count_in_order(api_def, &part->name) == 1;
    left -= part->kind == API_INPUT;
  }
  if (!has_each || left != 0) {
    return FAIL(status, TFP_FAILED_PRECONDITION, "arg_order must name each input of %.*s once",
                BYTES_ARGS(def->op));
  }
  def->with_order = api_def;
  return TFP_OK;
}

static tfp_code keep(struct api_defs *defs, struct text *text, tfp_bytes *kept,
                     tfp_status *status) {
  size_t size = text->size;
  const char *data = text_keep(text, &defs->arena);
  if (data == NULL) {
    return status_no_memory(status);
  }
  *kept = (tfp_bytes){data, size};
  return TFP_OK;
}

static tfp_code override_description(struct api_defs *defs, struct api_def *def, tfp_bytes api_def,
                                     tfp_status *status) {
  tfp_bytes prefix = field_of(api_def, API_PREFIX);
  tfp_bytes middle = unless_empty(field_of(api_def, API_DESCRIPTION), def->description);
  tfp_bytes suffix = field_of(api_def, API_SUFFIX);
  struct text text = {0};
  text_append(&text, prefix.data, prefix.size);
  text_append(&text, "\n", prefix.size > 0);
  text_append(&text, middle.data, middle.size);
  text_append(&text, "\n", suffix.size > 0);
  text_append(&text, suffix.data, suffix.size);
  return keep(defs, &text, &def->description, status);
}

static tfp_code override_def(struct api_defs *defs, struct api_def *def, tfp_bytes api_def,
                             tfp_status *status) {
  struct wire wire = wire_open(api_def);
  for (struct wire_field field; wire_next(&wire, &field);) {
    if (field.number == API_VISIBILITY && field.value != 0) {
      def->visibility = (int64_t)field.value;
    } else if (field.number == API_ENDPOINT) {
      def->with_endpoints = api_def;
    } else if (field.number >= API_INPUT && field.number <= API_ATTR) {
      TRY(override_part(def, &field, status));
    }
  }
  TRY(override_order(def, api_def, status));
  def->summary = unless_empty(field_of(api_def, API_SUMMARY), def->summary);
  return override_description(defs, def, api_def, status);
}

tfp_code api_defs_override(struct api_defs *defs, tfp_bytes text, tfp_status *status) {
  struct text parsed = {0};
  if (text_format_parse(&named__api_defs__descriptor, text, &parsed, status) != TFP_OK) {
    text_free(&parsed);
    return status->code;
  }
  tfp_bytes list = {0};
  TRY(keep(defs, &parsed, &list, status));
  struct wire wire = wire_open(list);
  for (tfp_bytes api_def; wire_next_bytes(&wire, API_DEFS_OP, &api_def);) {
    tfp_bytes op = field_or(api_def, API_OP, bytes_of(""));
    struct api_def *def = map_find(&defs->by_op, op.data, op.size);
    TRY(def == NULL ? TFP_OK : override_def(defs, def, api_def, status));
  }
  return TFP_OK;
}

/* The part that the prose names in backquotes at its start, or NULL. */
static const struct part *part_quoted(const struct api_def *def, tfp_bytes prose) {
  for (const struct part *part = def->parts; prose.data[0] == '`' && part != NULL;
       part = part->next) {
    size_t size = part->name.size;
    if (prose.size >= size + 2 && prose.data[size + 1] == '`' &&
        bytes_equal((tfp_bytes){prose.data + 1, size}, part->name)) {
      return part;
    }
  }
  return NULL;
}

/* Prose calls the parts by their new names. */
static void put_prose(const struct api_def *def, uint32_t number, tfp_bytes prose,
                      struct text *out) {
  if (prose.size == 0) {
    return;
  }
  size_t mark = wire_begin(out, number);
  for (size_t i = 0; i < prose.size; i++) {
    const struct part *part = part_quoted(def, (tfp_bytes){prose.data + i, prose.size - i});
    text_append(out, prose.data + i, 1);
    if (part != NULL) {
      text_append(out, part->rename_to.data, part->rename_to.size);
      text_append(out, "`", 1);
      i += part->name.size + 1;
    }
  }
  wire_end(out, mark);
}

static void put_parts(const struct api_def *def, struct text *out) {
  for (const struct part *part = def->parts; part != NULL; part = part->next) {
    size_t mark = wire_begin(out, part->kind);
    wire_put_bytes(out, PART_NAME, part->name);
    wire_put_bytes(out, PART_RENAME_TO, part->rename_to);
    if (part->default_value.data != NULL) {
      wire_put_bytes(out, PART_DEFAULT, part->default_value);
    }
    put_prose(def, description_number(part->kind), part->description, out);
    wire_end(out, mark);
  }
}

static void copy_fields(tfp_bytes message, uint32_t number, struct text *out) {
  struct wire wire = wire_open(message);
  for (tfp_bytes found; wire_next_bytes(&wire, number, &found);) {
    wire_put_bytes(out, number, found);
  }
}

bool api_defs_encode(const struct api_defs *defs, tfp_bytes op, struct text *out) {
  const struct api_def *def = map_find(&defs->by_op, op.data, op.size);
  if (def == NULL) {
    return false;
  }
  wire_put_bytes(out, API_OP, def->op);
  wire_put_int(out, API_VISIBILITY, def->visibility);
  copy_fields(def->with_endpoints, API_ENDPOINT, out);
  if (def->with_endpoints.size == 0) {
    size_t mark = wire_begin(out, API_ENDPOINT);
    wire_put_bytes(out, ENDPOINT_NAME, def->op);
    wire_end(out, mark);
  }
  put_parts(def, out);
  put_prose(def, API_SUMMARY, def->summary, out);
  put_prose(def, API_DESCRIPTION, def->description, out);
  copy_fields(def->with_order, API_ARG_ORDER, out);
  for (const struct part *part = def->parts; part != NULL; part = part->next) {
    if (def->with_order.size == 0 && part->kind == API_INPUT) {
      wire_put_bytes(out, API_ARG_ORDER, part->name);
    }
  }
  return true;
}

void api_defs_free(struct api_defs *defs) {
  map_free(&defs->by_op);
  arena_free(&defs->arena);
}
