#include "graph/export.h"

#include "base/forks.h"
#include "graph/attr_proto.h"
#include "graph/fields.h"
#include "graph/library.h"

void node_encode(const struct node *node, struct text *out) {
  wire_put_string(out, NODE_NAME, node->name);
  wire_put_string(out, NODE_OP, node->op);
  for (int32_t i = 0; i < node->input_count; i++) {
    size_t mark = wire_begin(out, NODE_INPUT);
    text_format(out, "%s", node->inputs[i].node->name);
    if (node->inputs[i].index != 0) {
      text_format(out, ":%d", node->inputs[i].index);
    }
    wire_end(out, mark);
  }
  for (int32_t i = 0; i < node->control_count; i++) {
    size_t mark = wire_begin(out, NODE_INPUT);
    text_format(out, "^%s", node->controls[i]->name);
    wire_end(out, mark);
  }
  wire_put_unless_empty(out, NODE_DEVICE, node->device);
  attrs_encode(&node->attrs, NODE_ATTR, out);
  if (node->full_type.size > 0) {
    wire_put_bytes(out, NODE_FULL_TYPE, node->full_type);
  }
}

static void encode_versions(const struct graph *graph, struct text *out) {
  wire_put_unless_zero(out, VERSIONS_PRODUCER, graph->producer);
  wire_put_unless_zero(out, VERSIONS_MIN_CONSUMER, graph->min_consumer);
}

void graph_encode_versions(struct graph *graph, struct text *out) {
  mutex_lock(&graph->lock);
  encode_versions(graph, out);
  mutex_unlock(&graph->lock);
}

void graph_encode(struct graph *graph, struct text *out) {
  mutex_lock(&graph->lock);
  for (size_t i = 0; i < graph->nodes.count; i++) {
    size_t mark = wire_begin(out, GRAPH_NODE);
    node_encode(graph->nodes.items[i], out);
    wire_end(out, mark);
  }
  size_t mark = wire_begin(out, GRAPH_LIBRARY);
  library_encode(graph->library, out);
  wire_end(out, mark);
  mark = wire_begin(out, GRAPH_VERSIONS);
  encode_versions(graph, out);
  wire_end(out, mark);
  mutex_unlock(&graph->lock);
}

static void encode_args(const struct arg_def *args, int32_t count, uint32_t number,
                        struct text *out) {
  for (int32_t i = 0; i < count; i++) {
    size_t mark = wire_begin(out, number);
    wire_put_string(out, ARG_DEF_NAME, args[i].name);
    wire_put_unless_zero(out, ARG_DEF_TYPE, args[i].dtype);
    wire_put_unless_empty(out, ARG_DEF_TYPE_ATTR, args[i].type_attr);
    wire_put_unless_empty(out, ARG_DEF_NUMBER_ATTR, args[i].number_attr);
    wire_put_unless_empty(out, ARG_DEF_TYPE_LIST_ATTR, args[i].type_list_attr);
    wire_put_unless_zero(out, ARG_DEF_IS_REF, args[i].is_ref);
    wire_end(out, mark);
  }
}

static void put_value(struct text *out, uint32_t number, const struct attr *value) {
  if (value != NULL) {
    size_t mark = wire_begin(out, number);
    attr_encode(value, out);
    wire_end(out, mark);
  }
}

void attr_def_encode(const struct attr_def *attr, struct text *out) {
  wire_put_string(out, ATTR_DEF_NAME, attr->name);
  size_t mark = wire_begin(out, ATTR_DEF_TYPE);
  text_format(out, attr->is_list ? "list(%s)" : "%s", attr_kind_name(attr->kind));
  wire_end(out, mark);
  put_value(out, ATTR_DEF_DEFAULT, attr->default_value);
  wire_put_unless_zero(out, ATTR_DEF_HAS_MINIMUM, attr->has_minimum);
  wire_put_unless_zero(out, ATTR_DEF_MINIMUM, attr->minimum);
  put_value(out, ATTR_DEF_ALLOWED, attr->allowed);
}

void op_def_encode(const struct op_def *def, struct text *out) {
  wire_put_string(out, OP_DEF_NAME, def->name);
  encode_args(def->inputs, def->input_count, OP_DEF_INPUT, out);
  encode_args(def->outputs, def->output_count, OP_DEF_OUTPUT, out);
  for (int32_t i = 0; i < def->attr_count; i++) {
    size_t mark = wire_begin(out, OP_DEF_ATTR);
    attr_def_encode(&def->attrs[i], out);
    wire_end(out, mark);
  }
  /* To TensorFlow, a Ref input says that much already. */
  uint32_t state = def->flags & (TFP_OP_STATEFUL | TFP_OP_TAKES_VARIABLES);
  wire_put_unless_zero(out, OP_DEF_IS_STATEFUL, state == TFP_OP_STATEFUL);
  wire_put_unless_zero(out, OP_DEF_IS_COMMUTATIVE, (def->flags & TFP_OP_COMMUTATIVE) != 0);
}
