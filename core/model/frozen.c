#include "model/frozen.h"

#include "graph/source.h"
#include "graph/text_format.h"
#include "model/model_file.h"
#include "vfs/vfs.h"

#include <stdlib.h>

static tfp_code read_graph_def(struct meta_graph *meta, tfp_status *status) {
  char *data;
  size_t size;
  TRY(vfs_read_file(meta->uri, MAX_MODEL_FILE_BYTES, &data, &size, status));
  if (!uri_ends_with(meta->uri, ".pbtxt")) {
    return model_file_adopt(meta, data, size, status);
  }
  struct text binary = {0};
  tfp_code code =
      text_format_parse(&named__graph_def__descriptor, (tfp_bytes){data, size}, &binary, status);
  free(data);
  if (code != TFP_OK) {
    text_free(&binary);
    status_add_context(status, "%s is no GraphDef in the text format", meta->uri);
    return code;
  }
  return model_file_adopt(meta, binary.data, binary.size, status);
}

static bool has_op(const struct source *source, const char *op) {
  return source != NULL && bytes_equal(source->op, bytes_of(op));
}

static bool is_input(const struct source *source) {
  return has_op(source, "Placeholder") || has_op(source, "PlaceholderV2") ||
         has_op(source, "PlaceholderWithDefault");
}

/* Not what a branch or a loop leaves dangling, nor what only sets or saves a variable. */
static bool gives_a_result(const struct source *source) {
  if (source->input_count == 0 || has_op(source, "Switch") ||
      has_op(source->inputs[0].from, "Switch")) {
    return has_op(source, "Exit");
  }
  char op[128] = "";
  memcpy(op, source->op.data, source->op.size < sizeof op ? source->op.size : 0);
  const struct op_def *def = NULL;
  tfp_status ignored = {0};
  op_def_find(op, &def, &ignored);
  status_clear(&ignored);
  return def == NULL || (def->output_count > 0 && !def->outputs[0].is_ref);
}

static tfp_code add_port(struct meta_graph *meta, const struct source *source,
                         struct signature_ports *ports, tfp_status *status) {
  struct text tensor = {0};
  text_append(&tensor, source->name.data, source->name.size);
  text_format(&tensor, ":0");
  const struct signature_port port = {
      arena_string(&meta->arena, source->name.data, source->name.size),
      text_keep(&tensor, &meta->arena),
      .shape = {TFP_UNKNOWN_SIZE},
  };
  ports->items[ports->count++] = port;
  return port.name == NULL || port.tensor == NULL ? status_no_memory(status) : TFP_OK;
}

static tfp_code add_signature(struct meta_graph *meta, struct source_list *sources,
                              tfp_status *status) {
  bool *is_used = arena_zeroed(&sources->arena, sources->count, sizeof *is_used);
  struct signature signature = {
      "serving_default",
      "",
      {arena_zeroed(&meta->arena, sources->count, sizeof(struct signature_port))},
      {arena_zeroed(&meta->arena, sources->count, sizeof(struct signature_port))},
  };
  if (is_used == NULL || signature.inputs.items == NULL || signature.outputs.items == NULL) {
    return status_no_memory(status);
  }
  for (const struct source *user = sources->items; user < sources->items + sources->count; user++) {
    for (size_t i = 0; i < user->input_count; i++) {
      if (user->inputs[i].from != NULL) {
        is_used[user->inputs[i].from - sources->items] = true;
      }
    }
  }
  for (size_t i = 0; i < sources->count; i++) {
    const struct source *source = &sources->items[i];
    if (is_input(source)) {
      TRY(add_port(meta, source, &signature.inputs, status));
    } else if (!is_used[i] && gives_a_result(source)) {
      TRY(add_port(meta, source, &signature.outputs, status));
    }
  }
  signature_ports_sort(&signature.inputs);
  signature_ports_sort(&signature.outputs);
  return ARRAY_PUSH(&meta->signatures, signature) ? TFP_OK : status_no_memory(status);
}

tfp_code frozen_read(struct meta_graph *meta, tfp_status *status) {
  meta->is_frozen = true;
  meta->tags = "";
  meta->folder = meta->uri = arena_string(&meta->arena, meta->origin.uri, strlen(meta->origin.uri));
  TRY(meta->uri == NULL ? status_no_memory(status) : read_graph_def(meta, status));
  meta->graph_def = (tfp_bytes){meta->file->data, meta->file->size};
  struct source_list sources = {0};
  tfp_code code = source_list_read(&sources, meta->graph_def, SOURCES_OF_GRAPH, status);
  if (code == TFP_INVALID_ARGUMENT || (code == TFP_OK && sources.count == 0)) {
    code = FAIL(status, TFP_NOT_FOUND,
                "no model at %s: the file is no frozen graph, or only part of one; give a whole "
                "GraphDef, an archive, or the folder that holds saved_model.pb",
                meta->uri);
  }
  code = code == TFP_OK ? add_signature(meta, &sources, status) : code;
  source_list_free(&sources);
  return code;
}

/* The dimensions belong to the graph. */
static void describe_ports(struct signature_ports *ports, struct graph *graph) {
  size_t kept = 0;
  for (size_t i = 0; i < ports->count; i++) {
    struct signature_port port = ports->items[i];
    const struct node *node = graph_node(graph, port.name, strlen(port.name));
    if (node != NULL && node->output_count > 0 && !dtype_holds_objects(node->output_types[0])) {
      port.dtype = node->output_types[0];
      port.shape = shape_of(&node->facts[0].tensor.view);
      ports->items[kept++] = port;
    }
  }
  ports->count = kept;
}

void frozen_describe(struct meta_graph *meta, struct graph *graph) {
  describe_ports(&meta->signatures.items[0].inputs, graph);
  describe_ports(&meta->signatures.items[0].outputs, graph);
}
