#include "graph/attr_proto.h"

#include "graph/fields.h"
#include "graph/shape_proto.h"
#include "graph/tensor_proto.h"

static uint32_t field_of(const tfp_attr *attr) {
  static const uint32_t fields[] = {
      [TFP_ATTR_STRING] = VALUE_STRING, [TFP_ATTR_INT] = VALUE_INT,
      [TFP_ATTR_FLOAT] = VALUE_FLOAT,   [TFP_ATTR_BOOL] = VALUE_BOOL,
      [TFP_ATTR_TYPE] = VALUE_TYPE,     [TFP_ATTR_SHAPE] = VALUE_SHAPE,
      [TFP_ATTR_TENSOR] = VALUE_TENSOR, [TFP_ATTR_FUNC] = VALUE_FUNC,
  };
  return attr->is_list && attr->kind == TFP_ATTR_FUNC ? LIST_FUNC : fields[attr->kind];
}

static bool is_number(tfp_attr_kind kind) {
  return kind == TFP_ATTR_INT || kind == TFP_ATTR_FLOAT || kind == TFP_ATTR_BOOL ||
         kind == TFP_ATTR_TYPE;
}

/* Without a tag or a length. */
static void encode_value(const struct attr *attr, int32_t index, struct text *out) {
  const tfp_attr *view = &attr->view;
  switch (view->kind) {
  case TFP_ATTR_STRING:
    text_append(out, view->strings[index].data, view->strings[index].size);
    break;
  case TFP_ATTR_FLOAT:
    text_append(out, &view->floats[index], sizeof(float));
    break;
  case TFP_ATTR_SHAPE:
    shape_encode(view->shapes[index], out);
    break;
  case TFP_ATTR_TENSOR:
    tensor_encode(view->tensors[index], out);
    break;
  case TFP_ATTR_FUNC:
    wire_put_bytes(out, FUNC_NAME, view->strings[index]);
    attrs_encode(attr->function_attrs == NULL ? NULL : attr->function_attrs[index], FUNC_ATTR, out);
    break;
  default:
    wire_put_varint(out, (uint64_t)view->ints[index]);
  }
}

/* Numbers are packed into one field; other values take one each. */
static void encode_fields(const struct attr *attr, struct text *out) {
  int32_t per_field = is_number(attr->view.kind) ? attr->view.count : 1;
  for (int32_t first = 0; first < attr->view.count; first += per_field) {
    size_t mark = wire_begin(out, field_of(&attr->view));
    for (int32_t i = 0; i < per_field; i++) {
      encode_value(attr, first + i, out);
    }
    wire_end(out, mark);
  }
}

void attr_encode(const struct attr *attr, struct text *out) {
  const tfp_attr *view = &attr->view;
  if (attr->placeholder != NULL) {
    wire_put_string(out, VALUE_PLACEHOLDER, attr->placeholder);
  } else if (view->is_list) {
    size_t mark = wire_begin(out, VALUE_LIST);
    encode_fields(attr, out);
    wire_end(out, mark);
  } else if (view->kind == TFP_ATTR_FLOAT) {
    wire_put_float(out, VALUE_FLOAT, view->floats[0]);
  } else if (is_number(view->kind)) {
    wire_put_int(out, field_of(view), view->ints[0]);
  } else {
    encode_fields(attr, out);
  }
}

void attrs_encode(const tfp_attrs *attrs, uint32_t number, struct text *out) {
  for (int32_t i = 0; attrs != NULL && i < attrs->count; i++) {
    size_t entry = wire_begin(out, number);
    wire_put_string(out, MAP_KEY, attrs->items[i]->view.name);
    size_t value = wire_begin(out, MAP_VALUE);
    attr_encode(attrs->items[i], out);
    wire_end(out, value);
    wire_end(out, entry);
  }
}
