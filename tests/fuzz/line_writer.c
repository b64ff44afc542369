#include "conform/values.h"
#include "fuzz/lines.h"
#include "fuzz/sketch.h"
#include "fuzz/tensor_edits.h"
#include "graph/attr_proto.h"
#include "graph/fields.h"
#include "tensor/string.h"

#include <inttypes.h>
#include <stdlib.h>

struct writing {
  struct sketch sketch;
  ARRAY_OF(const struct sketch_node *) steps;
  struct text *line;
  int depth;
};

static void write_string(tfp_bytes string, struct text *line) {
  for (size_t i = 0; i < string.size; i++) {
    unsigned char byte = (unsigned char)string.data[i];
    bool is_plain = byte > ' ' && byte < 0x7f && byte != ',' && byte != '%';
    text_format(line, is_plain ? "%c" : "%%%02x", byte);
  }
}

static void write_shape(tfp_shape shape, struct text *line) {
  text_format(line, shape.rank < 0 ? "?" : "[");
  for (int32_t i = 0; i < shape.rank; i++) {
    text_format(line, "%s%" PRId64, i > 0 ? "," : "", shape.dims[i]);
  }
  text_format(line, "%s", shape.rank < 0 ? "" : "]");
}

static void write_elements(const tfp_tensor *tensor, struct text *line) {
  size_t size = dtype_size(tensor->dtype);
  bool is_uniform =
      tensor->count > 1 && tensor->dtype != TFP_STRING &&
      memcmp(tensor->data, (char *)tensor->data + size, (size_t)(tensor->count - 1) * size) == 0;
  for (int64_t i = 0; i < number_count(tensor) / (is_uniform ? tensor->count : 1); i++) {
    text_format(line, i > 0 ? "," : "=");
    if (tensor->dtype == TFP_STRING) {
      write_string(string_view((tfp_string *)tensor->data + i), line);
    } else if (is_float_type(tensor->dtype)) {
      text_format(line, "%.9g", values_at(tensor, i));
    } else {
      text_format(line, "%" PRId64, integer_at(tensor, i));
    }
  }
}

/* The constant that the node is, or that it hides. */
static const struct tensor *value_behind(const struct writing *writing,
                                         const struct sketch_node *node) {
  bool hides = strcmp(node->op, "PlaceholderWithDefault") == 0 && node->input_count == 1;
  return node_value(hides ? sketch_source(&writing->sketch, node->inputs[0]) : node);
}

/* From 1, or 0 if it is not written yet. */
static size_t step_of(const struct writing *writing, const struct sketch_node *node) {
  size_t step = writing->steps.count;
  while (step > 0 && writing->steps.items[step - 1] != node) {
    step--;
  }
  return step;
}

static void write_input(struct writing *writing, const char *input) {
  const struct sketch_node *source = sketch_source(&writing->sketch, input);
  const struct tensor *value = source != NULL ? value_behind(writing, source) : NULL;
  const char *index = strrchr(input, ':');
  if (value == NULL) {
    text_format(writing->line, " %c%zu", input[0] == '^' ? '^' : '$', step_of(writing, source));
    if (index != NULL && strcmp(index, ":0") != 0) {
      text_format(writing->line, ".%s", index + 1);
    }
  } else if (input[0] != '^') {
    text_format(writing->line, " %s", dtype_name(value->view.dtype));
    write_shape(shape_of(&value->view), writing->line);
    const tfp_attr *declared = attrs_find(&source->attrs, "shape");
    if (declared != NULL && declared->kind == TFP_ATTR_SHAPE && declared->count == 1) {
      text_format(writing->line, "?");
      write_shape(declared->shapes[0], writing->line);
    }
    write_elements(&value->view, writing->line);
  }
}

static void write_attr(const tfp_attr *attr, struct text *line) {
  text_format(line, " %s=", attr->name);
  for (int32_t i = 0; i < attr->count; i++) {
    text_format(line, "%s", i == 0 ? "" : attr->kind == TFP_ATTR_SHAPE ? "/" : ",");
    if (attr->kind == TFP_ATTR_STRING || attr->kind == TFP_ATTR_FUNC) {
      write_string(attr->strings[i], line);
    } else if (attr->kind == TFP_ATTR_SHAPE) {
      write_shape(attr->shapes[i], line);
    } else if (attr->kind == TFP_ATTR_FLOAT) {
      text_format(line, "%.9g", attr->floats[i]);
    } else if (attr->kind == TFP_ATTR_TYPE) {
      text_format(line, "%s", dtype_name((tfp_dtype)attr->ints[i]));
    } else if (attr->kind != TFP_ATTR_TENSOR) {
      text_format(line, "%" PRId64, attr->ints[i]);
    }
  }
}

/* Whether a reader would supply it by itself. */
static bool is_implied(const struct op_def *def, const struct attr *attr) {
  for (int32_t i = 0; i < def->input_count; i++) {
    const struct arg_def *arg = &def->inputs[i];
    if (arg->type_attr != NULL && !arg_is_list(arg) && !strcmp(arg->type_attr, attr->view.name)) {
      return true;
    }
  }
  const struct attr_def *declared = op_def_attr(def, attr->view.name);
  if (declared == NULL || declared->default_value == NULL) {
    return declared == NULL;
  }
  struct text given = {0};
  struct text usual = {0};
  attr_encode(attr, &given);
  attr_encode(declared->default_value, &usual);
  bool is_usual = bytes_equal(text_bytes(&given), text_bytes(&usual));
  text_free(&given);
  text_free(&usual);
  return is_usual;
}

/* After the nodes that it reads. The depth ends a cycle. */
static void write_step(struct writing *writing, const struct sketch_node *node) {
  if (node == NULL || value_behind(writing, node) != NULL || step_of(writing, node) > 0 ||
      writing->depth > 20) {
    return;
  }
  writing->depth++;
  for (int32_t i = 0; i < node->input_count; i++) {
    write_step(writing, sketch_source(&writing->sketch, node->inputs[i]));
  }
  writing->depth--;
  if (step_of(writing, node) > 0) {
    return;
  }
  text_format(writing->line, "%s%s", writing->steps.count > 0 ? " ; " : "", node->op);
  for (int32_t i = 0; i < node->input_count; i++) {
    write_input(writing, node->inputs[i]);
  }
  text_format(writing->line, "%s%s", node->device[0] != '\0' ? " @" : "", node->device);
  const struct op_def *def = node_def(node);
  for (int32_t i = 0; def != NULL && i < node->attrs.count; i++) {
    if (!is_implied(def, node->attrs.items[i])) {
      write_attr(&node->attrs.items[i]->view, writing->line);
    }
  }
  EXPECT(ARRAY_PUSH(&writing->steps, node), "out of memory");
}

void line_write(tfp_bytes graph_def, struct text *line) {
  struct writing writing = {{GRAPH_NODE}, .line = line};
  sketch_read(&writing.sketch, graph_def);
  for (size_t i = 0; i < writing.sketch.nodes.count; i++) {
    write_step(&writing, writing.sketch.nodes.items[i]);
  }
  free(writing.steps.items);
  sketch_free(&writing.sketch);
}
