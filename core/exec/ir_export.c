#include "exec/ir_export.h"

#include "graph/attr_proto.h"
#include "graph/fields.h"
#include "graph/library.h"

#include <stdlib.h>

typedef ARRAY_OF(const char *) name_array;

/* Running out of memory sets `failed` in the GraphDef, and the work goes on harmlessly. */
struct exporter {
  const tfp_graph *graph;
  struct exported *result;
  struct text *out;
  struct map taken; /* to how often each name was asked for */
  struct map names; /* from the address of a node, or of a value that has no producer */
  bool uses_functions;
  /* Without precedence: the latest node with an effect, and the stateful ones since. */
  const char *last_effect;
  name_array reads;
  /* With it, by event: the node that stands for it, and the earlier events. */
  const char **event_names;
  struct prerequisite **prerequisites;
};

struct prerequisite {
  int32_t event;
  struct prerequisite *next;
};

static bool check(struct exporter *exporter, bool succeeded) {
  exporter->out->failed |= !succeeded;
  return succeeded;
}

/* Functions that were inlined have the same names inside them. */
static const char *unique_name(struct exporter *exporter, const char *wish) {
  struct arena *arena = &exporter->result->arena;
  size_t *repeats = map_find(&exporter->taken, wish, strlen(wish));
  struct text text = {0};
  text_format(&text, "%s", wish);
  while (repeats != NULL && !text.failed &&
         map_find(&exporter->taken, text.data, text.size) != NULL) {
    text.size = 0;
    text_format(&text, "%s_%zu", wish, ++*repeats);
  }
  const char *name = arena_string(arena, text_string(&text), text.size);
  size_t *count = arena_zeroed(arena, 1, sizeof *count);
  bool kept = !text.failed && name != NULL && count != NULL &&
              map_put(&exporter->taken, name, text.size, count);
  text_free(&text);
  return check(exporter, kept) ? name : "";
}

static const char *find_name(const struct exporter *exporter, const void *owner) {
  return map_find(&exporter->names, (const char *)&owner, sizeof owner);
}

/* An owner keeps its first name. */
static const char *give_name(struct exporter *exporter, const void *owner, const char *wish) {
  const char *name = find_name(exporter, owner);
  if (name == NULL) {
    name = unique_name(exporter, wish);
    const char *key = arena_copy(&exporter->result->arena, &owner, sizeof owner);
    check(exporter, key != NULL && map_put(&exporter->names, key, sizeof owner, (void *)name));
  }
  return name;
}

static void add_port(struct exporter *exporter, const char *node, int32_t index) {
  check(exporter, ARRAY_PUSH(&exporter->result->ports, (struct port_name){node, index}));
}

static size_t begin_node(struct exporter *exporter, const char *name, const char *op) {
  size_t mark = wire_begin(exporter->out, GRAPH_NODE);
  wire_put_string(exporter->out, NODE_NAME, name);
  wire_put_string(exporter->out, NODE_OP, op);
  return mark;
}

static void note_trust(struct exporter *exporter, bool is_trusted, const char *name,
                       const struct op_def *def) {
  check(exporter,
        !is_trusted || ARRAY_PUSH(&exporter->result->trusted, (struct trusted_node){name, def}));
}

static void put_attr(struct exporter *exporter, tfp_attr view) {
  const struct attr *attr = &(struct attr){view};
  attrs_encode(&(tfp_attrs){.items = &attr, .count = 1}, NODE_ATTR, exporter->out);
}

static void put_type(struct exporter *exporter, const char *name, int64_t dtype) {
  put_attr(exporter, (tfp_attr){.name = name, .kind = TFP_ATTR_TYPE, .count = 1, .ints = &dtype});
}

/* The nodes have been placed, and those that a colocation names may be gone. */
static void put_attrs(struct exporter *exporter, const tfp_attrs *attrs) {
  for (int32_t i = 0; i < attrs->count; i++) {
    exporter->uses_functions |= attrs->items[i]->view.kind == TFP_ATTR_FUNC;
    if (strcmp(attrs->items[i]->view.name, COLOCATION_ATTR) != 0) {
      attrs_encode(&(tfp_attrs){.items = &attrs->items[i], .count = 1}, NODE_ATTR, exporter->out);
    }
  }
}

static void put_placeholder(struct exporter *exporter, const char *name, const tfp_tensor *like) {
  size_t mark = begin_node(exporter, name, "Placeholder");
  put_type(exporter, "dtype", like->dtype);
  tfp_shape shape = shape_of(like);
  put_attr(exporter,
           (tfp_attr){.name = "shape", .kind = TFP_ATTR_SHAPE, .count = 1, .shapes = &shape});
  wire_end(exporter->out, mark);
}

static void put_args(struct exporter *exporter, const struct boundary *boundary) {
  for (int32_t i = 0; i < exporter->graph->arg_count; i++) {
    const struct node *source =
        boundary->subgraph != NULL ? boundary->subgraph->feeds[i].node : boundary->body->nodes[i];
    const char *name = give_name(exporter, exporter->graph->args[i], source->name);
    put_placeholder(exporter, name, &boundary->args[i].tensor.view);
    add_port(exporter, name, 0);
  }
}

static void feed_handle(struct exporter *exporter, const char *name, const struct tensor *handle) {
  struct tensor *kept = tensor_new();
  tfp_status status = {0};
  if (!check(exporter, kept != NULL && tensor_keep(kept, handle, &status) == TFP_OK &&
                           ARRAY_PUSH(&exporter->result->handles, kept))) {
    tensor_delete(kept);
  }
  status_clear(&status);
  add_port(exporter, name, 0);
}

static void put_constant(struct exporter *exporter, const tfp_value *value) {
  const char *name = give_name(exporter, value, value->source->name);
  if (dtype_holds_objects(value_dtype(value))) {
    feed_handle(exporter, name, &value->fact.tensor);
  }
  size_t mark = begin_node(exporter, name, value->source->op);
  put_attrs(exporter, &value->source->attrs);
  wire_end(exporter->out, mark);
}

static void put_used_constants(struct exporter *exporter, struct edge *const *uses, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    if (uses[i]->value->producer == NULL && find_name(exporter, uses[i]->value) == NULL) {
      put_constant(exporter, uses[i]->value);
    }
  }
}

/* As the op numbers it: a loop has an output for each of its invariants too. */
static int32_t output_index(const tfp_value *value) {
  const tfp_node *node = value->producer;
  int32_t index = 0;
  for (tfp_value *const *output = node->outputs;; output++, index++) {
    while (node->role == ROLE_WHILE && region_arg_is_fixed(node, index)) {
      index++;
    }
    if (*output == value) {
      return index;
    }
  }
}

static struct port_name port_of(struct exporter *exporter, const tfp_value *value) {
  if (value->producer == NULL) {
    return (struct port_name){give_name(exporter, value, "constant"), 0};
  }
  return (struct port_name){give_name(exporter, value->producer, value->producer->use.name),
                            output_index(value)};
}

static void put_input(struct exporter *exporter, struct port_name port) {
  size_t mark = wire_begin(exporter->out, NODE_INPUT);
  text_format(exporter->out, port.index == CONTROL_INDEX ? "^%s" : "%s", port.node);
  if (port.index > 0) {
    text_format(exporter->out, ":%d", port.index);
  }
  wire_end(exporter->out, mark);
}

static void put_control(struct exporter *exporter, const char *node) {
  if (node != NULL) {
    put_input(exporter, (struct port_name){node, CONTROL_INDEX});
  }
}

/* A fetch keeps the name that the client knows it by, even if inlining dropped that node. */
static void put_fetches(struct exporter *exporter, const struct boundary *boundary) {
  for (int32_t i = 0; i < exporter->graph->result_count; i++) {
    const tfp_value *value = exporter->graph->results[i]->value;
    const struct node *source =
        (boundary->subgraph != NULL ? boundary->subgraph->fetches : boundary->body->results)[i]
            .node;
    if (value->source == source ||
        (value->producer != NULL && value->producer->use.source == source)) {
      struct port_name port = port_of(exporter, value);
      add_port(exporter, port.node, port.index);
      continue;
    }
    const char *name = unique_name(exporter, source->name);
    size_t mark = begin_node(exporter, name, "Identity");
    put_input(exporter, port_of(exporter, value));
    put_type(exporter, "T", value_dtype(value));
    wire_end(exporter->out, mark);
    add_port(exporter, name, 0);
  }
}

static void put_prerequisites(struct exporter *exporter, int32_t event) {
  for (const struct prerequisite *earlier = exporter->prerequisites[event]; earlier != NULL;
       earlier = earlier->next) {
    put_control(exporter, exporter->event_names[earlier->event]);
  }
}

/* Each event that is no node's becomes a NoOp. */
static void put_events(struct exporter *exporter) {
  const struct precedence *precedence = &exporter->graph->precedence;
  struct arena *arena = &exporter->result->arena;
  const char **names = arena_zeroed(arena, (size_t)precedence->event_count + 1, sizeof *names);
  struct prerequisite **lists =
      arena_zeroed(arena, (size_t)precedence->event_count + 1, sizeof *lists);
  struct prerequisite *links = arena_zeroed(arena, precedence->links.count, sizeof *links);
  if (!check(exporter, names != NULL && lists != NULL && links != NULL)) {
    return;
  }
  exporter->event_names = names;
  exporter->prerequisites = lists;
  for (size_t i = 0; i < precedence->links.count; i++) {
    const struct precedence_link *link = &precedence->links.items[i];
    links[i] = (struct prerequisite){link->earlier, lists[link->later]};
    lists[link->later] = &links[i];
  }
  for (size_t i = 0; i < exporter->graph->nodes.count; i++) {
    const tfp_node *node = exporter->graph->nodes.items[i];
    if (!node->removed && node->event != 0) {
      names[node->event] = give_name(exporter, node, node->use.name);
    }
  }
  for (int32_t event = 1; event <= precedence->event_count; event++) {
    if (names[event] == NULL) {
      names[event] = unique_name(exporter, "order");
      size_t mark = begin_node(exporter, names[event], "NoOp");
      put_prerequisites(exporter, event);
      wire_end(exporter->out, mark);
    }
  }
}

/* Effects stay in order, and each read stays between the two that it lies between. */
static void put_order(struct exporter *exporter, const tfp_node *node, const char *name) {
  if (exporter->prerequisites != NULL) {
    put_prerequisites(exporter, node->event);
    return;
  }
  if (node->pure) {
    return;
  }
  put_control(exporter, exporter->last_effect);
  if (!node->has_effects) {
    check(exporter, ARRAY_PUSH(&exporter->reads, name));
    return;
  }
  for (size_t i = 0; i < exporter->reads.count; i++) {
    put_control(exporter, exporter->reads.items[i]);
  }
  exporter->reads.count = 0;
  exporter->last_effect = name;
}

static void put_node(struct exporter *exporter, const tfp_node *node) {
  const char *name = give_name(exporter, node, node->use.name);
  size_t mark = begin_node(exporter, name, node->use.def->name);
  for (int32_t i = 0; i < node->use.input_count; i++) {
    put_input(exporter, port_of(exporter, node->inputs[i]->value));
  }
  put_order(exporter, node, name);
  /* What a branch or loop asks for is the default of the nodes inside it. */
  wire_put_string(exporter->out, NODE_DEVICE,
                  node->region_count > 0 ? node->requested_device : node->device->name);
  put_attrs(exporter, node->use.attrs);
  wire_end(exporter->out, mark);
  note_trust(exporter, node->use.is_trusted, name, node->use.def);
  if (node->has_effects) {
    add_port(exporter, name, CONTROL_INDEX);
  }
}

static void put_inlined(struct exporter *exporter, const struct boundary *boundary) {
  const tfp_graph *graph = exporter->graph;
  put_args(exporter, boundary);
  put_used_constants(exporter, graph->results, graph->result_count);
  for (size_t i = 0; i < graph->nodes.count; i++) {
    const tfp_node *node = graph->nodes.items[i];
    put_used_constants(exporter, node->inputs, node->removed ? 0 : node->use.input_count);
  }
  exporter->result->feed_count = (int32_t)exporter->result->ports.count;
  exporter->result->fetch_count = graph->result_count;
  put_fetches(exporter, boundary);
  if (graph->compilation->records_precedence) {
    put_events(exporter);
  }
  for (size_t i = 0; i < graph->nodes.count; i++) {
    if (!graph->nodes.items[i]->removed) {
      put_node(exporter, graph->nodes.items[i]);
    }
  }
}

static bool are_as_written(struct edge *const *uses, int32_t count) {
  for (int32_t i = 0; i < count; i++) {
    if (uses[i]->value->constant && uses[i]->value->source == NULL) {
      return false;
    }
  }
  return true;
}

/* What TensorFlow 1's control flow and references become is nothing that a GraphDef could hold. */
static bool can_be_spelled(const tfp_graph *graph) {
  for (size_t i = 0; i < graph->nodes.count; i++) {
    const tfp_node *node = graph->nodes.items[i];
    const struct op_use *use = &node->use;
    if (!node->removed &&
        (use->source == NULL || use->source->def != use->def || node->runs_if != NULL ||
         (use->def->flags & TFP_OP_TAKES_VARIABLES) != 0 ||
         !are_as_written(node->inputs, use->input_count))) {
      return false;
    }
  }
  return are_as_written(graph->results, graph->result_count);
}

typedef ARRAY_OF(const struct node *) source_array;

static struct port_name reach(struct exporter *exporter, source_array *reached, struct port port) {
  if (find_name(exporter, port.node) == NULL && !exporter->out->failed) {
    check(exporter, ARRAY_PUSH(reached, port.node));
  }
  return (struct port_name){give_name(exporter, port.node, port.node->name), port.index};
}

static void put_source(struct exporter *exporter, source_array *reached, const struct node *node) {
  size_t mark = begin_node(exporter, give_name(exporter, node, node->name), node->op);
  for (int32_t i = 0; i < node->input_count; i++) {
    put_input(exporter, reach(exporter, reached, node->inputs[i]));
  }
  for (int32_t i = 0; i < node->control_count; i++) {
    put_input(exporter, reach(exporter, reached, (struct port){node->controls[i], CONTROL_INDEX}));
  }
  wire_put_string(exporter->out, NODE_DEVICE, node->device);
  put_attrs(exporter, &node->attrs);
  wire_end(exporter->out, mark);
  exporter->uses_functions |= node->callee != NULL;
  note_trust(exporter, node->is_trusted, find_name(exporter, node), node->def);
}

static void put_as_written(struct exporter *exporter, const struct boundary *boundary) {
  const struct function_body *body = boundary->body;
  const struct subgraph wanted = boundary->subgraph != NULL
                                     ? *boundary->subgraph
                                     : (struct subgraph){NULL,
                                                         0,
                                                         body->results,
                                                         body->result_count,
                                                         body->control_results,
                                                         body->control_result_count};
  for (int32_t i = 0; boundary->subgraph == NULL && i < body->arg_count; i++) {
    const char *name = give_name(exporter, body->nodes[i], body->nodes[i]->name);
    put_placeholder(exporter, name, &boundary->args[i].tensor.view);
    add_port(exporter, name, 0);
  }
  source_array reached = {0};
  for (int32_t i = 0; i < wanted.feed_count + wanted.fetch_count; i++) {
    struct port_name port =
        reach(exporter, &reached,
              i < wanted.feed_count ? wanted.feeds[i] : wanted.fetches[i - wanted.feed_count]);
    add_port(exporter, port.node, port.index);
  }
  for (int32_t i = 0; i < wanted.target_count; i++) {
    add_port(exporter, reach(exporter, &reached, (struct port){wanted.targets[i]}).node,
             CONTROL_INDEX);
  }
  exporter->result->feed_count = exporter->graph->arg_count;
  exporter->result->fetch_count = wanted.fetch_count;
  for (size_t i = 0; i < reached.count; i++) {
    put_source(exporter, &reached, reached.items[i]);
  }
  free(reached.items);
}

static void put_graph(struct exporter *exporter, const struct boundary *boundary) {
  const tfp_graph *graph = exporter->graph;
  if (can_be_spelled(graph)) {
    put_inlined(exporter, boundary);
  } else {
    put_as_written(exporter, boundary);
  }
  if (exporter->uses_functions && graph->compilation->options->library != NULL) {
    size_t mark = wire_begin(exporter->out, GRAPH_LIBRARY);
    library_encode(graph->compilation->options->library, exporter->out);
    wire_end(exporter->out, mark);
  }
  size_t mark = wire_begin(exporter->out, GRAPH_VERSIONS);
  wire_put_int(exporter->out, VERSIONS_PRODUCER, GRAPH_DEF_VERSION);
  wire_end(exporter->out, mark);
}

tfp_code ir_export(const tfp_graph *graph, const struct boundary *boundary,
                   struct exported *exported, tfp_status *status) {
  struct exporter exporter = {graph, exported, &exported->graph_def};
  put_graph(&exporter, boundary);
  map_free(&exporter.taken);
  map_free(&exporter.names);
  free(exporter.reads.items);
  return exported->graph_def.failed ? status_no_memory(status) : TFP_OK;
}

void exported_free(struct exported *exported) {
  for (size_t i = 0; i < exported->handles.count; i++) {
    tensor_delete(exported->handles.items[i]);
  }
  free(exported->handles.items);
  free(exported->ports.items);
  free(exported->trusted.items);
  text_free(&exported->graph_def);
  arena_free(&exported->arena);
}
