#include "exec/rewrite.h"

#include "exec/constants.h"
#include "exec/inline.h"
#include "exec/placement.h"
#include "graph/library.h"
#include "loader/registry.h"

#include <stdlib.h>
#include <string.h>

struct rewriting {
  tfp_pass_call call;
  struct exported exported;
  struct text replacement;
  bool pass_replaced;
  const tfp_pass *last_to_replace; /* or NULL */
};

static tfp_code replace(tfp_pass_call *call, tfp_bytes graph_def) {
  struct rewriting *rewriting = (struct rewriting *)call;
  text_free(&rewriting->replacement);
  text_append(&rewriting->replacement, graph_def.data, graph_def.size);
  rewriting->pass_replaced = !rewriting->replacement.failed;
  return rewriting->pass_replaced ? TFP_OK : status_no_memory(call->status);
}

static const char *spell_port(struct port_name port, struct arena *arena) {
  if (port.index <= 0) {
    return port.node;
  }
  struct text text = {0};
  text_format(&text, "%s:%d", port.node, port.index);
  const char *spelled = text.failed ? NULL : arena_string(arena, text.data, text.size);
  text_free(&text);
  return spelled;
}

static tfp_code list_names(struct exported *exported, tfp_pass_call *call, tfp_status *status) {
  const char **preserved = arena_zeroed(&exported->arena, exported->ports.count, sizeof *preserved);
  const char **fetches = arena_zeroed(&exported->arena, exported->ports.count, sizeof *fetches);
  struct map seen = {0};
  bool complete = preserved != NULL && fetches != NULL && map_reserve(&seen, exported->ports.count);
  for (size_t i = 0; complete && i < exported->ports.count; i++) {
    struct port_name *port = &exported->ports.items[i];
    if (map_find(&seen, port->node, strlen(port->node)) == NULL) {
      map_put(&seen, port->node, strlen(port->node), port);
      preserved[call->preserved_count++] = port->node;
    }
    if (i >= (size_t)exported->feed_count) {
      fetches[call->fetch_count] = spell_port(*port, &exported->arena);
      complete = fetches[call->fetch_count++] != NULL;
    }
  }
  map_free(&seen);
  call->preserved = preserved;
  call->fetches = fetches;
  return complete ? TFP_OK : status_no_memory(status);
}

static bool applies(const tfp_pass *pass, const struct compilation *compilation) {
  for (size_t i = 0; i < compilation->nodes.count; i++) {
    const tfp_node *node = compilation->nodes.items[i];
    if (!node->removed && strcmp(node->device->driver->type, pass->device_type) == 0) {
      return true;
    }
  }
  return false;
}

static tfp_code run_pass(struct rewriting *rewriting, const tfp_pass *pass, tfp_status *status) {
  struct text *graph_def = &rewriting->exported.graph_def;
  rewriting->call.data = pass->data;
  rewriting->call.graph_def = (tfp_bytes){graph_def->data, graph_def->size};
  rewriting->pass_replaced = false;
  tfp_code code = pass->rewrite(&rewriting->call);
  if (code != TFP_OK) {
    return status_format(status, code, "pass \"%s\": %s", pass->name,
                         status->code == code ? status_message(status) : "it failed");
  }
  status_clear(status);
  if (rewriting->pass_replaced) {
    text_free(graph_def);
    *graph_def = rewriting->replacement;
    rewriting->replacement = (struct text){0};
    rewriting->last_to_replace = pass;
  }
  return TFP_OK;
}

static tfp_code check_type(struct port port, tfp_dtype expected, tfp_status *status) {
  if (port_dtype(port) != expected) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "it made '%s' %s instead of %s", port.node->name,
                dtype_name(port_dtype(port)), dtype_name(expected));
  }
  return TFP_OK;
}

/* No GraphDef says who made a node. What kept its name and its op is trusted as before. */
static void restore_trust(const struct exported *exported, struct library *old_library,
                          struct graph *graph) {
  for (size_t i = 0; i < exported->trusted.count; i++) {
    const struct trusted_node *old = &exported->trusted.items[i];
    struct node *node = graph_node(graph, old->name, strlen(old->name));
    if (node != NULL && strcmp(node->op, old->def->name) == 0) {
      node->is_trusted = true;
    }
  }
  for (size_t i = 0; i < library_count(graph->library); i++) {
    struct function *function = library_at(graph->library, i);
    const struct function *old = library_find(old_library, function->name);
    function->is_trusted = old != NULL && old->is_trusted;
  }
}

/* `subgraph` points into the arena of `exported`. */
static tfp_code import_result(const tfp_graph *old, struct exported *exported, struct graph *graph,
                              struct subgraph *subgraph, tfp_status *status) {
  size_t count = exported->ports.count;
  struct port *found = arena_zeroed(&exported->arena, count, sizeof *found);
  struct node **targets = arena_zeroed(&exported->arena, count, sizeof *targets);
  if (graph == NULL || found == NULL || targets == NULL) {
    return status_no_memory(status);
  }
  struct import_options options = {
      .wanted = exported->ports.items, .found = found, .wanted_count = count};
  tfp_bytes graph_def = {text_string(&exported->graph_def), exported->graph_def.size};
  TRY(graph_import(graph, graph_def, &options, status));
  restore_trust(exported, old->compilation->options->library, graph);
  *subgraph = (struct subgraph){found, exported->feed_count, found + exported->feed_count,
                                exported->fetch_count, targets};
  for (size_t i = (size_t)exported->feed_count + (size_t)exported->fetch_count; i < count; i++) {
    targets[subgraph->target_count++] = found[i].node;
  }
  for (int32_t i = 0; i < subgraph->feed_count; i++) {
    tfp_dtype dtype = i < old->arg_count ? value_dtype(old->args[i])
                                         : exported->handles.items[i - old->arg_count]->view.dtype;
    TRY(check_type(subgraph->feeds[i], dtype, status));
  }
  for (int32_t i = 0; i < subgraph->fetch_count; i++) {
    TRY(check_type(subgraph->fetches[i], value_dtype(old->results[i]->value), status));
  }
  return TFP_OK;
}

static tfp_code start_over(struct compilation *compilation, tfp_status *status) {
  struct compilation fresh = {.plan = compilation->plan,
                              .records_precedence = compilation->records_precedence,
                              .without_fusion = compilation->without_fusion};
  struct plan_options options = *compilation->options;
  struct environment environment = *options.environment;
  compilation_free(compilation);
  *compilation = fresh;
  options.library = environment.library = fresh.plan->rewritten->library;
  /* The client's wishes have been checked. A pass may put an op where it has no kernel. */
  options.soft_placement = true;
  options.environment = arena_copy(&compilation->arena, &environment, sizeof environment);
  compilation->options = arena_copy(&compilation->arena, &options, sizeof options);
  return options.environment == NULL || compilation->options == NULL ? status_no_memory(status)
                                                                     : TFP_OK;
}

static tfp_code adopt_result(tfp_graph **graph, struct exported *exported, tfp_status *status) {
  struct compilation *compilation = (*graph)->compilation;
  int32_t arg_count = (*graph)->arg_count;
  struct subgraph subgraph = {0};
  compilation->plan->rewritten = graph_create();
  TRY(import_result(*graph, exported, compilation->plan->rewritten, &subgraph, status));
  TRY(start_over(compilation, status));
  TRY(inline_subgraph(compilation, &subgraph, graph, status));
  for (size_t i = 0; i < exported->handles.count; i++) {
    tfp_value *handle = NULL;
    TRY(constant_create(compilation, exported->handles.items[i], &handle, status));
    ir_replace((*graph)->args[(size_t)arg_count + i], handle);
  }
  (*graph)->arg_count = arg_count;
  return TFP_OK;
}

static tfp_code run_all(struct rewriting *rewriting, const tfp_pass *const *passes, size_t count,
                        tfp_graph **graph, const struct boundary *boundary, tfp_status *status) {
  struct compilation *compilation = (*graph)->compilation;
  for (size_t i = 0; i < count; i++) {
    if (!applies(passes[i], compilation)) {
      continue;
    }
    if (rewriting->call.preserved == NULL) {
      TRY(ir_export(*graph, boundary, &rewriting->exported, status));
      TRY(list_names(&rewriting->exported, &rewriting->call, status));
    }
    TRY(run_pass(rewriting, passes[i], status));
    compilation->without_fusion |= (passes[i]->flags & TFP_PASS_WITHOUT_FUSION) != 0;
  }
  if (rewriting->last_to_replace != NULL &&
      adopt_result(graph, &rewriting->exported, status) != TFP_OK) {
    status_add_context(status, "the graph that pass \"%s\" returned",
                       rewriting->last_to_replace->name);
    return status->code;
  }
  return TFP_OK;
}

tfp_code rewrite_by_plugins(tfp_graph **graph, const struct boundary *boundary,
                            tfp_status *status) {
  const tfp_pass *const *passes = NULL;
  size_t count = 0;
  TRY(registry_passes(&passes, &count, status));
  if (count == 0) {
    return TFP_OK;
  }
  struct compilation *compilation = (*graph)->compilation;
  for (size_t i = 0; i < compilation->nodes.count; i++) {
    ir_remove_if_unused(compilation->nodes.items[i]);
  }
  TRY(place_nodes(compilation, status));
  if (!compilation->records_precedence && ir_any_kernel_waits(compilation)) {
    /* The compilation is about to be repeated with it. */
    return TFP_OK;
  }
  struct rewriting rewriting = {{TFP_PASS_CALL_SIZE, .status = status, .replace = replace}};
  tfp_code code = run_all(&rewriting, passes, count, graph, boundary, status);
  exported_free(&rewriting.exported);
  text_free(&rewriting.replacement);
  for (size_t i = 0; i < compilation->nodes.count; i++) {
    compilation->nodes.items[i]->kernel = NULL;
  }
  return code;
}
