#include "graph/import.h"

#include "base/float_mode.h"
#include "base/forks.h"
#include "graph/fields.h"
#include "graph/leaves.pb-c.h"
#include "graph/missing.h"
#include "graph/reader.h"
#include "graph/rename.h"
#include "loader/registry.h"

/* Up to this version, a placeholder's empty shape means an unknown one and not a scalar. */
enum { LAST_VERSION_WITHOUT_UNKNOWN_RANK = 21 };

/* The mappings whose source has one node name. */
struct mapping_link {
  size_t index;
  struct mapping_link *next;
};

struct import {
  struct graph *graph;
  const struct import_options *options;
  tfp_status *status;
  struct node_reader reader;
  struct function_batch functions;
  struct map mappings; /* a node's name -> struct mapping_link */
  const tfp_bytes *names;
  const char *default_device;
  int32_t producer;
  int32_t min_consumer;
};

static tfp_code read_versions(struct import *import, tfp_bytes graph_def) {
  struct wire wire = wire_open(graph_def);
  for (tfp_bytes proto; wire_next_bytes(&wire, GRAPH_VERSIONS, &proto);) {
    const Pb__VersionDef *versions = wire_unpack(&pb__version_def__descriptor, proto,
                                                 &import->reader.sources.arena, import->status);
    if (versions == NULL) {
      return import->status->code;
    }
    bool refused = versions->min_consumer > GRAPH_DEF_VERSION || versions->producer < 0;
    for (size_t i = 0; i < versions->n_bad_consumers; i++) {
      refused |= versions->bad_consumers[i] == GRAPH_DEF_VERSION;
    }
    if (refused) {
      return FAIL(import->status, TFP_INVALID_ARGUMENT,
                  "the GraphDef (version %d, for consumers from %d) cannot be read by version %d; "
                  "upgrade tfplug, or export it with an older TensorFlow",
                  versions->producer, versions->min_consumer, GRAPH_DEF_VERSION);
    }
    import->producer = versions->producer;
    import->min_consumer = versions->min_consumer;
  }
  return TFP_OK;
}

static tfp_code index_mapping(struct import *import, size_t index) {
  const struct input_mapping *mapping = &import->options->mappings[index];
  tfp_bytes name = bytes_of(mapping->from.node);
  TRY(graph_check_node(import->graph, mapping->to.node, import->status));
  bool is_control = mapping->from.index == CONTROL_INDEX;
  if (is_control ? mapping->to.index != CONTROL_INDEX
                 : mapping->to.index < 0 || mapping->to.index >= mapping->to.node->output_count) {
    return FAIL(import->status, TFP_INVALID_ARGUMENT, "'%s:%d' cannot be mapped to '%s:%d'",
                mapping->from.node, mapping->from.index, mapping->to.node->name, mapping->to.index);
  }
  struct mapping_link *link = arena_zeroed(&import->reader.sources.arena, 1, sizeof *link);
  struct mapping_link *earlier = map_find(&import->mappings, name.data, name.size);
  if (link == NULL || !map_put(&import->mappings, name.data, name.size, link)) {
    return status_no_memory(import->status);
  }
  *link = (struct mapping_link){index, earlier};
  if (import->options->mapping_is_missing != NULL) {
    import->options->mapping_is_missing[index] = true;
  }
  return TFP_OK;
}

static tfp_code check_options(struct import *import) {
  const struct import_options *options = import->options;
  for (size_t i = 0; i < options->mapping_count; i++) {
    TRY(index_mapping(import, i));
  }
  for (size_t i = 0; i < options->control_dependency_count; i++) {
    TRY(graph_check_node(import->graph, options->control_dependencies[i], import->status));
  }
  const char *device = options->default_device == NULL ? "" : options->default_device;
  import->default_device = arena_string(&import->reader.store->arena, device, strlen(device));
  return import->default_device == NULL ? status_no_memory(import->status) : TFP_OK;
}

/* Of several mappings for one tensor, the last counts. */
static bool use_mapping(struct import *import, tfp_bytes node, int32_t index, struct port *port) {
  bool found = false;
  const struct mapping_link *link = map_find(&import->mappings, node.data, node.size);
  for (; link != NULL; link = link->next) {
    const struct input_mapping *mapping = &import->options->mappings[link->index];
    if (mapping->from.index != index) {
      continue;
    }
    *port = found ? *port : mapping->to;
    found = true;
    if (import->options->mapping_is_missing != NULL) {
      import->options->mapping_is_missing[link->index] = false;
    }
  }
  return found;
}

static bool has_port(const struct source *source, int32_t index) {
  return source != NULL && index >= CONTROL_INDEX && index < source->node->output_count;
}

static struct node *earlier_node(const struct import *import, tfp_bytes name) {
  const struct map *nodes = &import->graph->nodes_by_name;
  return import->options->extends_graph ? map_find(nodes, name.data, name.size) : NULL;
}

static tfp_code find_port(struct import *import, tfp_bytes node, const struct source *from,
                          int32_t index, struct port *port) {
  if (use_mapping(import, node, index, port)) {
    return TFP_OK;
  }
  struct node *found = from != NULL ? from->node : earlier_node(import, node);
  if (found == NULL) {
    return FAIL(import->status, TFP_INVALID_ARGUMENT, "the GraphDef has no node '%.*s'",
                BYTES_ARGS(node));
  }
  if (index < CONTROL_INDEX || index >= found->output_count) {
    return FAIL(import->status, TFP_INVALID_ARGUMENT,
                "node '%.*s' has %d outputs, and so no output %d", BYTES_ARGS(node),
                found->output_count, index);
  }
  *port = (struct port){found, index};
  return TFP_OK;
}

static tfp_code collect_input(struct import *import, const struct source_input *input,
                              struct port *port) {
  struct node_reader *reader = &import->reader;
  const struct input_name *name = &input->name;
  int32_t index = name->suffix.size > 0 ? parse_port_index(name->suffix) : 0;
  if (index < 0) {
    return FAIL(import->status, TFP_INVALID_ARGUMENT, "'%.*s:%.*s' is not the name of a tensor",
                BYTES_ARGS(name->node), BYTES_ARGS(name->suffix));
  }
  if (!name->is_control && reader->controls.count > 0) {
    return FAIL(import->status, TFP_INVALID_ARGUMENT, "its control inputs must come last");
  }
  if (input->is_back_edge && input->from->node == NULL &&
      !use_mapping(import, name->node, index, port)) {
    TRY(index == 0 ? TFP_OK
                   : FAIL(import->status, TFP_INVALID_ARGUMENT, "node '%.*s' has no output %d",
                          BYTES_ARGS(name->node), index));
    return node_reader_defer(reader, input->from, import->status);
  }
  TRY(find_port(import, name->node, input->from, name->is_control ? CONTROL_INDEX : index, port));
  bool added = name->is_control ? ARRAY_PUSH(&reader->controls, port->node)
                                : ARRAY_PUSH(&reader->inputs, *port);
  return added ? TFP_OK : status_no_memory(import->status);
}

static tfp_code collect_edges(struct import *import, const struct source *source) {
  /* A node that uses another imported one inherits the extra dependencies through it. */
  bool inherits = false;
  for (size_t i = 0; i < source->input_count; i++) {
    struct port port = {0};
    TRY(collect_input(import, &source->inputs[i], &port));
    inherits |= port.node != NULL && port.node->graph == NULL;
  }
  for (size_t i = 0; !inherits && i < import->options->control_dependency_count; i++) {
    if (!ARRAY_PUSH(&import->reader.controls, import->options->control_dependencies[i])) {
      return status_no_memory(import->status);
    }
  }
  return TFP_OK;
}

static tfp_code modernize_placeholder(struct node *node, tfp_status *status) {
  bool applies = node->callee == NULL && strcmp(node->op, "Placeholder") == 0;
  const tfp_attr *shape = applies ? attrs_find(&node->attrs, "shape") : NULL;
  if (shape == NULL || shape->shapes[0].rank != 0) {
    return TFP_OK;
  }
  tfp_attr unknown = *shape;
  unknown.shapes = &(tfp_shape){TFP_UNKNOWN_SIZE, NULL};
  return attrs_set(&node->attrs, &unknown, status);
}

static tfp_code apply_output_shapes(struct node *node, const tfp_attr *shapes, tfp_status *status) {
  int32_t count = shapes->kind == TFP_ATTR_SHAPE && shapes->is_list ? shapes->count : 0;
  if (count < node->output_count) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "it has %d outputs, but _output_shapes has %d",
                node->output_count, count);
  }
  for (int32_t i = 0; i < node->output_count; i++) {
    if (node_refine_shape(node, i, shapes->shapes[i], status) != TFP_OK) {
      status_add_context(status, "_output_shapes is inconsistent");
      return status->code;
    }
  }
  return TFP_OK;
}

static tfp_code check_colocations(const struct import *import, const struct node *node) {
  const tfp_attr *groups = attrs_find(&node->attrs, COLOCATION_ATTR);
  for (int32_t i = 0; groups != NULL && groups->kind == TFP_ATTR_STRING && i < groups->count; i++) {
    tfp_bytes name = colocated_name(groups->strings[i]);
    if (name.data != NULL && source_find(&import->reader.sources, name) == NULL) {
      return FAIL(import->status, TFP_INVALID_ARGUMENT,
                  "it is to share a device with '%.*s', which the GraphDef lacks; turn that check "
                  "off with TF_ImportGraphDefOptionsSetValidateColocationConstraints",
                  BYTES_ARGS(name));
    }
  }
  return TFP_OK;
}

static tfp_code import_node(struct import *import, struct source *source) {
  struct node_reader *reader = &import->reader;
  const struct import_options *options = import->options;
  const struct attr *output_shapes = NULL;
  TRY(collect_edges(import, source));
  TRY(node_reader_make(reader, source, import->names[source - reader->sources.items],
                       &output_shapes, import->status));
  struct node *node = source->node;
  node->id = (int32_t)(import->graph->nodes.count + reader->store->nodes.count - 1);
  if (node->device[0] == '\0') {
    node->device = import->default_device;
  }
  TRY(options->checks_colocations ? check_colocations(import, node) : TFP_OK);
  if (options->uniquify_names || (options->prefix != NULL && options->prefix[0] != '\0')) {
    TRY(rename_colocations(node, &reader->sources, import->names, import->status));
    TRY(rename_frame(node, source, &reader->sources, import->status));
  }
  if (import->producer <= LAST_VERSION_WITHOUT_UNKNOWN_RANK) {
    TRY(modernize_placeholder(node, import->status));
  }
  TRY(node_infer(node, import->status));
  return output_shapes == NULL ? TFP_OK
                               : apply_output_shapes(node, &output_shapes->view, import->status);
}

static tfp_code give_results(struct import *import) {
  const struct import_options *options = import->options;
  for (size_t i = 0; i < options->wanted_count; i++) {
    tfp_bytes name = bytes_of(options->wanted[i].node);
    const struct source *source = source_find(&import->reader.sources, name);
    int32_t index = options->wanted[i].index;
    if (index == CONTROL_INDEX && source != NULL) {
      options->found[i] = (struct port){source->node, CONTROL_INDEX};
    } else {
      TRY(find_port(import, name, source, index, &options->found[i]));
    }
  }
  for (size_t i = 0; options->mapping_is_missing != NULL && i < options->mapping_count; i++) {
    struct port_name from = options->mappings[i].from;
    if (has_port(source_find(&import->reader.sources, bytes_of(from.node)), from.index)) {
      options->mapping_is_missing[i] = false;
    }
  }
  return TFP_OK;
}

static tfp_code find_ops(struct import *import, tfp_bytes graph_def) {
  if (node_reader_find_types(&import->reader, import->status) == TFP_OK) {
    return TFP_OK;
  }
  struct op_usage usage = {0};
  tfp_status ignored = {0};
  op_usage_of_import(graph_def, import->graph->library, import->options->roots,
                     import->options->root_count, &usage, &ignored);
  status_clear(&ignored);
  return report_missing_ops(&usage, import->status);
}

static tfp_code commit(struct import *import) {
  struct graph *graph = import->graph;
  TRY(graph_reserve(graph, import->reader.sources.count, import->status));
  TRY(batch_commit(&import->functions, graph->library, import->status));
  graph_adopt(graph, node_reader_take(&import->reader));
  if (import->producer < graph->producer) {
    graph->producer = import->producer;
  }
  if (import->min_consumer > graph->min_consumer) {
    graph->min_consumer = import->min_consumer;
  }
  return TFP_OK;
}

static tfp_code run_import(struct import *import, tfp_bytes graph_def) {
  struct source_list *sources = &import->reader.sources;
  tfp_status *status = import->status;
  TRY(node_reader_open(&import->reader, graph_def, SOURCES_OF_GRAPH, status));
  TRY(read_versions(import, graph_def));
  TRY(check_options(import));
  TRY(choose_names(import->graph, sources, import->options, &import->names, status));
  TRY(batch_add_graph_def(&import->functions, import->graph->library, graph_def,
                          import->options->storage, status));
  TRY(find_ops(import, graph_def));
  struct source **order = NULL;
  TRY(source_list_sort(sources, &order, status));
  for (size_t i = 0; i < sources->count; i++) {
    TRY(blame_source(order[i], import_node(import, order[i]), status));
  }
  TRY(node_reader_join(&import->reader, status));
  TRY(give_results(import));
  return commit(import);
}

/* A few bytes can state a huge constant. No session exists yet, so the import gets its own cap. */
static tfp_code import_within_cap(struct import *import, tfp_bytes graph_def) {
  struct budget *budget = NULL;
  TRY(budget_create(registry_model_limits().session_memory_mb, &budget, import->status));
  struct budget *outer = budget_switch(budget);
  tfp_code code = run_import(import, graph_def);
  budget_switch(outer);
  budget_explain(budget, 0, import->status);
  budget_release(budget);
  return code;
}

tfp_code graph_import(struct graph *graph, tfp_bytes graph_def,
                      const struct import_options *options, tfp_status *status) {
  static const struct import_options defaults = {0};
  struct import import = {graph, options == NULL ? &defaults : options, status};
  import.reader.library = graph->library;
  import.reader.batch = &import.functions;
  import.reader.described.list = import.options->described_ops;
  mutex_lock(&graph->lock);
  uint64_t mode = float_mode_enter();
  tfp_code code = import_within_cap(&import, graph_def);
  float_mode_leave(mode);
  mutex_unlock(&graph->lock);
  node_reader_close(&import.reader);
  batch_free(&import.functions);
  map_free(&import.mappings);
  return code;
}
