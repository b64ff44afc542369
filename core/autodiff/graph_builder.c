#include "autodiff/graph_builder.h"

#include "base/forks.h"
#include "graph/builder.h"
#include "graph/node.h"

static struct node_builder *start_node(struct graph_builder *builder, const char *op) {
  struct text name = {0};
  do {
    name.size = 0;
    text_format(&name, "%s/%s_%zu", builder->prefix, op, builder->node_count++);
  } while (!name.failed && graph_node(builder->graph, name.data, name.size) != NULL);
  struct node_builder *node =
      name.failed ? NULL : node_builder_create(builder->graph, op, name.data);
  text_free(&name);
  return node;
}

static tfp_code describe_node(struct graph_builder *builder, struct node_builder *node,
                              const struct op_use *use, tfp_term *const *inputs) {
  tfp_status *status = builder->base.status;
  node->node->is_trusted = use->is_trusted;
  for (int32_t i = 0; i < use->attrs->count; i++) {
    const struct attr *attr = use->attrs->items[i];
    if (attr_goes_with_copies(attr->view.name)) {
      TRY(attrs_set_copy(&node->node->attrs, attr->view.name, attr, status));
    }
  }
  struct port *ports = builder_allocate(&builder->base, (size_t)use->input_count, sizeof *ports);
  if (ports == NULL) {
    return status->code;
  }
  for (int32_t i = 0; i < use->input_count; i++) {
    ports[i] = inputs[i]->port;
  }
  for (int32_t i = 0; i < use->def->input_count; i++) {
    int32_t length = arg_length(&use->def->inputs[i], use->attrs);
    node_builder_add_arg(node, ports, length, arg_is_list(&use->def->inputs[i]));
    ports += length;
  }
  for (int32_t i = 0; builder->origin != NULL && i < builder->origin->control_count; i++) {
    node_builder_add_control(node, builder->origin->controls[i]);
  }
  return TFP_OK;
}

static tfp_code add(struct builder *base, const struct op_use *use, tfp_term *const *inputs,
                    tfp_term **outputs) {
  struct graph_builder *builder = graph_builder_of(base);
  struct node_builder *described = start_node(builder, use->def->name);
  if (described == NULL) {
    return status_no_memory(base->status);
  }
  if (describe_node(builder, described, use, inputs) != TFP_OK) {
    node_builder_destroy(described);
    return base->status->code;
  }
  struct node *node = NULL;
  TRY(node_builder_finish(described, &node, base->status));
  for (int32_t i = 0; i < node->output_count; i++) {
    outputs[i] = term_of_port((struct port){node, i});
  }
  return TFP_OK;
}

static tfp_code constant(struct builder *builder, const struct tensor *value, tfp_term **made) {
  const tfp_attr elements = {TFP_ATTR_SIZE, "value", TFP_ATTR_TENSOR, .count = 1,
                             .tensors = (const tfp_tensor *[]){&value->view}};
  const tfp_attr dtype = {TFP_ATTR_SIZE, "dtype", TFP_ATTR_TYPE, .count = 1,
                          .ints = &(int64_t){value->view.dtype}};
  const tfp_term_request request = {
      .op = "Const", .attrs = (const tfp_attr *[]){&elements, &dtype}, .attr_count = 2};
  tfp_term **outputs = builder_add(builder, &request, NULL);
  *made = outputs == NULL ? NULL : term_ref(outputs[0]);
  return builder->status->code;
}

static bool peek(struct builder *builder, const tfp_term *term, struct tensor *value) {
  const struct node *node = term->port.node;
  if (builder_failed(builder) || node == NULL) {
    return false;
  }
  mutex_lock(&node->graph->lock);
  const struct fact *fact = &node->facts[term->port.index];
  bool is_known = fact->has_value && tensor_keep(value, &fact->tensor, builder->status) == TFP_OK;
  mutex_unlock(&node->graph->lock);
  return is_known;
}

static tfp_code refine_port(struct port port, tfp_term *like, tfp_status *status) {
  const tfp_tensor *content = term_content(like);
  TRY(node_refine_shape(port.node, port.index, term_shape(like), status));
  return content == NULL ? TFP_OK
                         : fact_set_content(&port.node->facts[port.index], content->dtype,
                                            shape_of(content), status);
}

tfp_term *graph_refine(struct builder *builder, tfp_term *term, tfp_term *like) {
  if (builder_failed(builder) || term_dtype(term) != term_dtype(like)) {
    return term;
  }
  struct graph *graph = term->port.node->graph;
  mutex_lock(&graph->lock);
  refine_port(term->port, like, builder->status);
  mutex_unlock(&graph->lock);
  return builder_adopt(builder, term_of_port(term->port));
}

static const struct builder_class class = {add, constant, peek, NULL};

struct graph_builder graph_builder_for_library(struct library *library, int32_t depth,
                                               tfp_status *status) {
  return (struct graph_builder){.base = {&class, status}, .library = library, .depth = depth};
}

struct graph_builder graph_builder_make(struct graph *graph, const char *prefix,
                                        tfp_status *status) {
  return (struct graph_builder){.base = {&class, status},
                                .graph = graph,
                                .prefix = prefix,
                                .library = graph->library,
                                .library_owner = graph};
}
