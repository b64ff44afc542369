#include "graph/attr_proto.h"

#include "graph/fields.h"
#include "graph/leaves.pb-c.h"
#include "graph/shape_proto.h"
#include "graph/tensor_proto.h"

enum { LONGEST_SHARED_ENTRY = 512 };

/* The values of one attribute, as the wire has them. Only those of `kind` are set. */
struct raw_values {
  tfp_attr_kind kind;
  size_t count;
  const int64_t *wide;
  const int32_t *narrow;
  const float *floats;
  const ProtobufCBinaryData *messages;
};

static tfp_bytes message_at(const struct raw_values *raw, size_t index) {
  return (tfp_bytes){(const char *)raw->messages[index].data, raw->messages[index].len};
}

static tfp_code copy_string(struct arena *arena, tfp_bytes from, tfp_bytes *to,
                            tfp_status *status) {
  *to = (tfp_bytes){arena_string(arena, from.data, from.size), from.size};
  return to->data == NULL ? status_no_memory(status) : TFP_OK;
}

static tfp_code decode_tensor(struct attr_decoder *decoder, tfp_bytes proto,
                              const tfp_tensor **view, tfp_status *status) {
  struct tensor *tensor = attrs_new_tensor(decoder->owner);
  if (tensor == NULL) {
    return status_no_memory(status);
  }
  *view = &tensor->view;
  TRY(tensor_count_expansion(proto, &decoder->expansion, status));
  return tensor_decode(proto, tensor, status);
}

static tfp_code decode_function(struct attr_decoder *decoder, tfp_bytes proto, tfp_bytes *name,
                                const tfp_attrs **result, tfp_status *status) {
  tfp_attrs *attrs = arena_zeroed(decoder->owner->arena, 1, sizeof *attrs);
  if (attrs == NULL) {
    return status_no_memory(status);
  }
  attrs->arena = decoder->owner->arena;
  *result = attrs;
  tfp_bytes found = {"", 0};
  struct wire wire = wire_open(proto);
  for (struct wire_field field; wire_next(&wire, &field);) {
    if (field.number == FUNC_NAME) {
      found = field.bytes;
    } else if (field.number == FUNC_ATTR) {
      const struct attr *attr = NULL;
      TRY(attr_decode_entry(decoder, field.bytes, &attr, status));
      TRY(attrs_borrow(attrs, attr, status));
    }
  }
  TRY(wire_check(&wire, "NameAttrList", status));
  return copy_string(attrs->arena, found, name, status);
}

static tfp_code decode_value(struct attr_decoder *decoder, const struct raw_values *raw, size_t i,
                             void *values, const tfp_attrs **function_attrs, tfp_status *status) {
  struct arena *arena = decoder->owner->arena;
  switch (raw->kind) {
  case TFP_ATTR_STRING:
    return copy_string(arena, message_at(raw, i), (tfp_bytes *)values + i, status);
  case TFP_ATTR_SHAPE:
    return shape_decode(message_at(raw, i), arena, (tfp_shape *)values + i, status);
  case TFP_ATTR_TENSOR:
    return decode_tensor(decoder, message_at(raw, i), (const tfp_tensor **)values + i, status);
  case TFP_ATTR_FUNC:
    return decode_function(decoder, message_at(raw, i), (tfp_bytes *)values + i, &function_attrs[i],
                           status);
  case TFP_ATTR_FLOAT:
    ((float *)values)[i] = raw->floats[i];
    return TFP_OK;
  default: {
    int64_t value = raw->wide != NULL ? raw->wide[i] : raw->narrow[i];
    ((int64_t *)values)[i] = raw->kind == TFP_ATTR_BOOL ? value != 0 : value;
    return TFP_OK;
  }
  }
}

static tfp_code decode_values(struct attr_decoder *decoder, const struct raw_values *raw,
                              struct attr *attr, tfp_status *status) {
  struct arena *arena = decoder->owner->arena;
  bool is_func = raw->kind == TFP_ATTR_FUNC;
  void *values = arena_zeroed(arena, raw->count, attr_value_size(raw->kind));
  const tfp_attrs **sets = arena_zeroed(arena, is_func ? raw->count : 0, sizeof *sets);
  if (values == NULL || sets == NULL || raw->count > INT32_MAX) {
    return status_no_memory(status);
  }
  attr->view.kind = raw->kind;
  attr->view.count = (int32_t)raw->count;
  attr->function_attrs = is_func ? sets : NULL;
  attr_point_at(&attr->view, values);
  for (size_t i = 0; i < raw->count; i++) {
    TRY(decode_value(decoder, raw, i, values, sets, status));
  }
  return TFP_OK;
}

static tfp_code decode_list(struct attr_decoder *decoder, tfp_bytes proto, struct attr *attr,
                            tfp_status *status) {
  const Pb__ListValue *list =
      wire_unpack(&pb__list_value__descriptor, proto, &decoder->scratch, status);
  if (list == NULL) {
    return status->code;
  }
  const struct raw_values kinds[] = {
      {TFP_ATTR_STRING, list->n_s, .messages = list->s},
      {TFP_ATTR_INT, list->n_i, .wide = list->i},
      {TFP_ATTR_FLOAT, list->n_f, .floats = list->f},
      {TFP_ATTR_BOOL, list->n_b, .narrow = list->b},
      {TFP_ATTR_TYPE, list->n_type, .narrow = list->type},
      {TFP_ATTR_SHAPE, list->n_shape, .messages = list->shape},
      {TFP_ATTR_TENSOR, list->n_tensor, .messages = list->tensor},
      {TFP_ATTR_FUNC, list->n_func, .messages = list->func},
  };
  for (size_t i = 0; i < sizeof kinds / sizeof kinds[0]; i++) {
    if (kinds[i].count > 0 && attr->view.count > 0) {
      return FAIL(status, TFP_INVALID_ARGUMENT, "a list mixes values of several kinds");
    }
    TRY(kinds[i].count > 0 ? decode_values(decoder, &kinds[i], attr, status) : TFP_OK);
  }
  return TFP_OK;
}

static tfp_code decode_placeholder(struct attr_decoder *decoder, tfp_bytes proto, struct attr *attr,
                                   tfp_status *status) {
  tfp_bytes name;
  TRY(copy_string(decoder->owner->arena, proto, &name, status));
  const tfp_attr *bound = attrs_find(decoder->bindings, name.data);
  if (bound == NULL) {
    attr->placeholder = name.data;
    return TFP_OK;
  }
  const char *own_name = attr->view.name;
  *attr = *attr_of(bound);
  attr->view.name = own_name;
  return TFP_OK;
}

/* What each field of an AttrValue holds. */
static const struct {
  enum wire_type type;
  tfp_attr_kind kind;
} value_fields[] = {
    [VALUE_LIST] = {WIRE_BYTES, 0},
    [VALUE_STRING] = {WIRE_BYTES, TFP_ATTR_STRING},
    [VALUE_INT] = {WIRE_VARINT, TFP_ATTR_INT},
    [VALUE_FLOAT] = {WIRE_FIXED32, TFP_ATTR_FLOAT},
    [VALUE_BOOL] = {WIRE_VARINT, TFP_ATTR_BOOL},
    [VALUE_TYPE] = {WIRE_VARINT, TFP_ATTR_TYPE},
    [VALUE_SHAPE] = {WIRE_BYTES, TFP_ATTR_SHAPE},
    [VALUE_TENSOR] = {WIRE_BYTES, TFP_ATTR_TENSOR},
    [VALUE_PLACEHOLDER] = {WIRE_BYTES, 0},
    [VALUE_FUNC] = {WIRE_BYTES, TFP_ATTR_FUNC},
};

static tfp_code decode_into(struct attr_decoder *decoder, tfp_bytes proto, struct attr *attr,
                            tfp_status *status) {
  /* Old producers wrote an empty list as no value at all. */
  struct wire_field chosen = {VALUE_LIST, WIRE_BYTES, 0, {"", 0}};
  struct wire wire = wire_open(proto);
  for (struct wire_field field; wire_next(&wire, &field);) {
    if (field.number <= VALUE_FUNC && field.type == value_fields[field.number].type) {
      chosen = field;
    }
  }
  TRY(wire_check(&wire, "AttrValue", status));
  if (chosen.number == VALUE_PLACEHOLDER) {
    return decode_placeholder(decoder, chosen.bytes, attr, status);
  }
  if (chosen.number == VALUE_LIST) {
    attr->view.is_list = 1;
    return decode_list(decoder, chosen.bytes, attr, status);
  }
  int64_t integer = (int64_t)chosen.value;
  float real = 0;
  memcpy(&real, &chosen.value, sizeof real);
  ProtobufCBinaryData message = {chosen.bytes.size, (uint8_t *)chosen.bytes.data};
  struct raw_values raw = {value_fields[chosen.number].kind, 1, &integer, NULL, &real, &message};
  return decode_values(decoder, &raw, attr, status);
}

tfp_code attr_decode(struct attr_decoder *decoder, tfp_bytes name, tfp_bytes proto,
                     const struct attr **result, tfp_status *status) {
  if (decoder->depth == MAX_ATTR_NESTING) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "attributes are nested more than %d deep",
                MAX_ATTR_NESTING);
  }
  struct attr *attr = arena_zeroed(decoder->owner->arena, 1, sizeof *attr);
  const char *own_name = arena_string(decoder->owner->arena, name.data, name.size);
  if (attr == NULL || own_name == NULL) {
    return status_no_memory(status);
  }
  attr->view = (tfp_attr){TFP_ATTR_SIZE, own_name};
  decoder->depth++;
  tfp_code code = decode_into(decoder, proto, attr, status);
  if (--decoder->depth == 0) {
    arena_reset(&decoder->scratch);
    if (code != TFP_OK) {
      status_add_context(status, "attribute '%.*s'", BYTES_ARGS(name));
    }
  }
  *result = attr;
  return code;
}

tfp_code attr_decode_entry(struct attr_decoder *decoder, tfp_bytes entry, const struct attr **attr,
                           tfp_status *status) {
  /* A nested entry may lie in the scratch arena, which is no place for a key. */
  bool shared = entry.size <= LONGEST_SHARED_ENTRY && decoder->depth == 0;
  *attr = shared ? map_find(&decoder->seen, entry.data, entry.size) : NULL;
  if (*attr != NULL) {
    return TFP_OK;
  }
  tfp_bytes name;
  tfp_bytes proto;
  if (!wire_map_entry(entry, &name, &proto)) {
    return wire_malformed("attribute", status);
  }
  TRY(attr_decode(decoder, name, proto, attr, status));
  return shared && !map_put(&decoder->seen, entry.data, entry.size, (void *)*attr)
             ? status_no_memory(status)
             : TFP_OK;
}

void attr_decoder_free(struct attr_decoder *decoder) {
  map_free(&decoder->seen);
  arena_free(&decoder->scratch);
}

tfp_code attrs_set_proto(tfp_attrs *attrs, const char *name, tfp_bytes proto, tfp_status *status) {
  struct attr_decoder decoder = {.owner = attrs};
  const struct attr *attr = NULL;
  tfp_code code = attr_decode(&decoder, bytes_of(name), proto, &attr, status);
  attr_decoder_free(&decoder);
  return code == TFP_OK ? attrs_borrow(attrs, attr, status) : code;
}
