#include "fuzz/sketch.h"

#include "conform/values.h"
#include "graph/attr_proto.h"
#include "graph/fields.h"
#include "graph/tensor_proto.h"

#include <stdlib.h>

enum { MOST_SPELLED_FLOATS = 600 };

static const char *keep(struct sketch *sketch, tfp_bytes bytes) {
  return arena_string(&sketch->arena, bytes.data, bytes.size);
}

static struct sketch_node *push_node(struct sketch *sketch) {
  struct sketch_node *node = arena_zeroed(&sketch->arena, 1, sizeof *node);
  EXPECT(node != NULL && ARRAY_PUSH(&sketch->nodes, node), "out of memory");
  node->attrs.arena = &sketch->arena;
  node->device = "";
  return node;
}

void node_add_input(struct sketch_node *node, const char *input) {
  if (node->input_count < MOST_SKETCH_INPUTS) {
    node->inputs[node->input_count++] = input;
  }
}

static void read_node(struct sketch *sketch, tfp_bytes proto) {
  struct sketch_node *node = push_node(sketch);
  node->name = keep(sketch, field_of(proto, NODE_NAME));
  node->op = keep(sketch, field_of(proto, NODE_OP));
  node->device = keep(sketch, field_of(proto, NODE_DEVICE));
  struct wire wire = wire_open(proto);
  for (struct wire_field field; wire_next(&wire, &field);) {
    if (field.number == NODE_INPUT) {
      node_add_input(node, keep(sketch, field.bytes));
    } else if (field.number == NODE_ATTR) {
      attrs_set_proto(&node->attrs, keep(sketch, field_of(field.bytes, MAP_KEY)),
                      field_of(field.bytes, MAP_VALUE), check_status());
      status_clear(check_status());
    }
  }
}

void sketch_read(struct sketch *sketch, tfp_bytes message) {
  struct wire wire = wire_open(message);
  for (struct wire_field field; wire_next(&wire, &field);) {
    /* A few bytes may stand for a huge constant. */
    limit_allocations();
    if (field.number == sketch->node_field) {
      read_node(sketch, field.bytes);
    } else if (field.type == WIRE_BYTES) {
      wire_put_bytes(&sketch->rest, field.number, field.bytes);
    }
    lift_allocation_limit();
  }
}

static void write_attr(const struct attr *attr, struct text *out) {
  const tfp_attr *view = &attr->view;
  if (view->kind != TFP_ATTR_TENSOR || view->is_list || !is_float_type(view->tensors[0]->dtype) ||
      view->tensors[0]->count <= MOST_SPELLED_FLOATS) {
    attr_encode(attr, out);
    return;
  }
  tfp_tensor bare = *view->tensors[0];
  bare.count = 0;
  size_t mark = wire_begin(out, VALUE_TENSOR);
  tensor_encode(&bare, out);
  wire_end(out, mark);
}

static void write_node(const struct sketch_node *node, struct text *out) {
  wire_put_string(out, NODE_NAME, node->name);
  wire_put_string(out, NODE_OP, node->op);
  for (int32_t i = 0; i < node->input_count; i++) {
    wire_put_string(out, NODE_INPUT, node->inputs[i]);
  }
  wire_put_unless_empty(out, NODE_DEVICE, node->device);
  for (int32_t i = 0; i < node->attrs.count; i++) {
    size_t entry = wire_begin(out, NODE_ATTR);
    wire_put_string(out, MAP_KEY, node->attrs.items[i]->view.name);
    size_t value = wire_begin(out, MAP_VALUE);
    write_attr(node->attrs.items[i], out);
    wire_end(out, value);
    wire_end(out, entry);
  }
}

void sketch_write(const struct sketch *sketch, struct text *out) {
  for (size_t i = 0; i < sketch->nodes.count; i++) {
    size_t mark = wire_begin(out, sketch->node_field);
    write_node(sketch->nodes.items[i], out);
    wire_end(out, mark);
  }
  text_append(out, text_string(&sketch->rest), sketch->rest.size);
}

void sketch_free(struct sketch *sketch) {
  for (size_t i = 0; i < sketch->nodes.count; i++) {
    attrs_free(&sketch->nodes.items[i]->attrs);
  }
  free(sketch->nodes.items);
  text_free(&sketch->rest);
  arena_free(&sketch->arena);
}

struct sketch_node *sketch_add(struct sketch *sketch, const char *op) {
  const char *name = NULL;
  for (size_t number = sketch->nodes.count; name == NULL || sketch_source(sketch, name); number++) {
    struct text text = {0};
    text_format(&text, "n%zu", number);
    name = text_keep(&text, &sketch->arena);
  }
  struct sketch_node *node = push_node(sketch);
  node->name = name;
  node->op = keep(sketch, bytes_of(op));
  return node;
}

struct sketch_node *sketch_add_constant(struct sketch *sketch, const struct tensor *value) {
  struct sketch_node *node = sketch_add(sketch, "Const");
  node_set_value(node, value);
  return node;
}

struct sketch_node *sketch_source(const struct sketch *sketch, const char *input) {
  input += input[0] == '^';
  tfp_bytes name = {input, strcspn(input, ":")};
  for (size_t i = 0; i < sketch->nodes.count; i++) {
    if (bytes_equal(bytes_of(sketch->nodes.items[i]->name), name)) {
      return sketch->nodes.items[i];
    }
  }
  return NULL;
}

const char *sketch_output(struct sketch *sketch, const struct sketch_node *node, int32_t index) {
  struct text text = {0};
  const struct op_def *def = node_def(node);
  if (sketch->node_field == GRAPH_NODE || def == NULL || def->output_count == 0) {
    text_format(&text, "%s:%d", node->name, index);
  } else {
    text_format(&text, "%s:%s:%d", node->name, def->outputs[0].name, index);
  }
  return text_keep(&text, &sketch->arena);
}

tfp_dtype sketch_type_of(const struct sketch *sketch, const char *input) {
  struct sketch_node *node = sketch_source(sketch, input);
  const struct op_def *def = node != NULL && input[0] != '^' ? node_def(node) : NULL;
  const char *colon = strrchr(input, ':');
  long index = colon != NULL ? strtol(colon + 1, NULL, 10) : 0;
  struct port_types types = {0};
  if (def != NULL && attrs_settle(&node->attrs, def, check_status()) == TFP_OK) {
    port_types_of(def->outputs, def->output_count, &node->attrs, node->attrs.arena, &types,
                  check_status());
  }
  status_clear(check_status());
  return types.types != NULL && index >= 0 && index < types.count ? types.types[index]
                                                                  : TFP_NO_TYPE;
}

const struct op_def *node_def(const struct sketch_node *node) {
  const struct op_def *def = NULL;
  tfp_code code = op_def_find(node->op, &def, check_status());
  status_clear(check_status());
  return code == TFP_OK ? def : NULL;
}

const struct tensor *node_value(const struct sketch_node *node) {
  const tfp_attr *value = node != NULL ? attrs_find(&node->attrs, "value") : NULL;
  return value != NULL && value->kind == TFP_ATTR_TENSOR && !value->is_list
             ? tensor_of(value->tensors[0])
             : NULL;
}

void node_set_value(struct sketch_node *node, const struct tensor *value) {
  node_set_attr(node, "dtype", TFP_ATTR_TYPE, false, 1, &(int64_t){value->view.dtype});
  node_set_attr(node, "value", TFP_ATTR_TENSOR, false, 1, &(const tfp_tensor *){&value->view});
}

void node_set_attr(struct sketch_node *node, const char *name, tfp_attr_kind kind, bool is_list,
                   int32_t count, const void *values) {
  tfp_attr attr = {TFP_ATTR_SIZE, name, kind, is_list, count};
  attr_point_at(&attr, values);
  attrs_set(&node->attrs, &attr, check_status());
  status_clear(check_status());
}

/* A list whose length no attribute gives takes all that the later arguments leave. */
static int32_t length_of(const struct sketch_node *node, const struct arg_def *arg, int32_t spare) {
  if (!arg_is_list(arg)) {
    return 1;
  }
  const tfp_attr *attr =
      attrs_find(&node->attrs, arg->number_attr != NULL ? arg->number_attr : arg->type_list_attr);
  if (attr == NULL) {
    return spare;
  }
  return attr->kind == TFP_ATTR_INT && !attr->is_list ? (int32_t)attr->ints[0] : attr->count;
}

void node_infer_attrs(const struct sketch *sketch, struct sketch_node *node) {
  const struct op_def *def = node_def(node);
  tfp_dtype types[MOST_SKETCH_INPUTS];
  int32_t count = 0;
  for (; count < node->input_count && node->inputs[count][0] != '^'; count++) {
    types[count] = sketch_type_of(sketch, node->inputs[count]);
  }
  for (int32_t i = 0, first = 0; def != NULL && i < def->input_count; i++) {
    int32_t length = length_of(node, &def->inputs[i], count - first - (def->input_count - i - 1));
    if (length < 0 || length > count - first) {
      return;
    }
    attrs_infer_from_arg(&node->attrs, &def->inputs[i], types + first, length, check_status());
    status_clear(check_status());
    first += length;
  }
}
