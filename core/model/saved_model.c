#include "model/saved_model.h"

#include "graph/import.h"
#include "model/objects.h"
#include "model/prefetch.h"
#include "model/shard.h"
#include "tensor/string.h"
#include "vfs/reach.h"
#include "vfs/vfs.h"

#include <stdlib.h>
#include <string.h>

tfp_code saved_model_port(const struct meta_graph *meta, struct graph *graph, const char *name,
                          struct port *port, tfp_status *status) {
  size_t length = strcspn(name, ":");
  long index = name[length] == ':' ? strtol(name + length + 1, NULL, 10) : 0;
  port->node = graph_node(graph, name, length);
  if (port->node == NULL || index < 0 || (index > 0 && index >= port->node->output_count)) {
    return FAIL(status, TFP_NOT_FOUND, "%s names '%s', which its graph lacks; export it again",
                meta->uri, name);
  }
  port->index = (int32_t)index;
  return TFP_OK;
}

tfp_code saved_model_lacks_checkpoint(const struct meta_graph *meta, bool *lacks,
                                      tfp_status *status) {
  *lacks = false;
  if (meta->restore_op == NULL) {
    return TFP_OK;
  }
  char *index = vfs_join(meta->folder, CHECKPOINT_PREFIX ".index");
  bool exists = true;
  tfp_code code = index == NULL ? status_no_memory(status) : vfs_exists(index, &exists, status);
  free(index);
  *lacks = !exists;
  return code;
}

/* Paths that are fed while a model loads. There is room for the assets' and the checkpoint's. */
struct path_feeds {
  const struct meta_graph *meta;
  struct graph *graph;
  struct port *ports;
  struct tensor **values;
  int32_t count;
  /* The model chooses its assets' names, so feeding those allows it nothing. */
  bool are_the_programs;
  int64_t timeout_ms;
};

static tfp_code feed_path(struct path_feeds *feeds, const char *tensor_name, const char *folder,
                          const char *name, tfp_status *status) {
  TRY(saved_model_port(feeds->meta, feeds->graph, tensor_name, &feeds->ports[feeds->count],
                       status));
  struct tensor *value = tensor_new();
  if (value == NULL) {
    return status_no_memory(status);
  }
  feeds->values[feeds->count++] = value;
  TRY(tensor_create(value, TFP_STRING, (tfp_shape){0}, status));
  char *path = vfs_join(folder, name);
  bool stored = path != NULL && string_assign(value->view.data, path, strlen(path));
  free(path);
  return stored ? TFP_OK : status_no_memory(status);
}

static tfp_code feed_assets(struct path_feeds *feeds, tfp_status *status) {
  const struct meta_graph *meta = feeds->meta;
  char *folder = vfs_join(meta->folder, "assets");
  tfp_code code = folder == NULL ? status_no_memory(status) : TFP_OK;
  for (size_t i = 0; code == TFP_OK && i < meta->assets.count; i++) {
    const struct asset *asset = &meta->assets.items[i];
    code = feed_path(feeds, asset->tensor, folder, asset->file, status);
  }
  free(folder);
  return code;
}

/* Runs one op with the first `feed_count` paths. */
static tfp_code run_once(struct session *session, const struct path_feeds *feeds,
                         int32_t feed_count, const char *op, tfp_status *status) {
  struct port target;
  TRY(saved_model_port(feeds->meta, feeds->graph, op, &target, status));
  const struct run_request request = {
      .feeds = feeds->ports,
      .feed_values = (const struct tensor *const *)feeds->values,
      .feed_count = feed_count,
      .targets = &target.node,
      .target_count = 1,
      .once = true,
      .timeout_ms = feeds->timeout_ms,
      .grant = {(const struct tensor *const *)feeds->values,
                feeds->are_the_programs ? feed_count : 0},
  };
  return session_run(session, &request, NULL, status);
}

static tfp_code restore(struct session *session, struct path_feeds *feeds, tfp_status *status) {
  const struct meta_graph *meta = feeds->meta;
  TRY(feed_path(feeds, meta->restore_path_tensor, meta->folder, CHECKPOINT_PREFIX, status));
  if (prefetch_applies(feeds->graph) && !session_is_spread(session)) {
    shard_begin_deferring();
  }
  tfp_code code = run_once(session, feeds, feeds->count, meta->restore_op, status);
  bool has_deferred = shard_end_deferring();
  return code == TFP_OK && has_deferred ? prefetch_weights(meta, session, status) : code;
}

static tfp_code restore_and_init(struct session *session, struct path_feeds *feeds,
                                 tfp_status *status) {
  const struct meta_graph *meta = feeds->meta;
  TRY(feed_assets(feeds, status));
  int32_t asset_count = feeds->count;
  bool lacks_checkpoint;
  TRY(saved_model_lacks_checkpoint(meta, &lacks_checkpoint, status));
  if (meta->restore_op != NULL && !lacks_checkpoint) {
    TRY(restore(session, feeds, status));
  }
  if (meta->init_op != NULL && meta->init_op[0] != '\0') {
    TRY(run_once(session, feeds, asset_count, meta->init_op, status));
  }
  return TFP_OK;
}

static tfp_code prepare(const struct meta_graph *meta, struct graph *graph, struct session *session,
                        int64_t timeout_ms, tfp_status *status) {
  size_t room = meta->assets.count + 1;
  struct path_feeds feeds = {meta, graph, calloc(room, sizeof *feeds.ports),
                             calloc(room, sizeof *feeds.values), .timeout_ms = timeout_ms};
  tfp_code code = feeds.ports == NULL || feeds.values == NULL
                      ? status_no_memory(status)
                      : restore_and_init(session, &feeds, status);
  for (int32_t i = 0; i < feeds.count; i++) {
    tensor_delete(feeds.values[i]);
  }
  free(feeds.values);
  free(feeds.ports);
  return code;
}

tfp_code saved_model_import(const struct meta_graph *meta, struct graph *graph,
                            tfp_status *status) {
  root_list roots = {0};
  tfp_code code = meta_graph_roots(meta, ROOTS_OF_SIGNATURES | ROOTS_OF_LOADING, &roots, status);
  if (code == TFP_OK) {
    const struct import_options options = {.storage = meta->file,
                                           .roots = roots.items,
                                           .root_count = roots.count,
                                           .described_ops = meta->described_ops};
    code = graph_import(graph, meta->graph_def, &options, status);
  }
  free(roots.items);
  return code == TFP_OK ? objects_add_gradients(meta, graph->library, status) : code;
}

/* Caches and build tools make a model's folder of links to where its files really are. */
static tfp_code note_folders(const struct meta_graph *meta, struct graph *graph,
                             tfp_status *status) {
  if (meta->is_frozen) {
    return TFP_OK;
  }
  const char *folder = reach_anchor(meta->folder, &graph->arena);
  const char *file = reach_anchor(meta->uri, &graph->arena);
  const char *slash = file == NULL ? NULL : strrchr(file, '/');
  const char *linked =
      slash == NULL ? "" : arena_string(&graph->arena, file, (size_t)(slash - file));
  graph->folders = (struct model_folders){{folder, linked}};
  return folder == NULL || file == NULL || linked == NULL ? status_no_memory(status) : TFP_OK;
}

static void remove_checked_copy(void *folder) {
  memory_folder_remove(folder);
  free(folder);
}

/* An asset may be read in any run. */
static tfp_code hand_over_files(struct meta_graph *meta, struct session *session,
                                tfp_status *status) {
  struct memory_folder *folder = malloc(sizeof *folder);
  if (folder == NULL) {
    return status_no_memory(status);
  }
  *folder = meta->origin.checked;
  meta->origin.checked = (struct memory_folder){0};
  session_adopt(session, remove_checked_copy, folder);
  return TFP_OK;
}

tfp_code saved_model_load(struct meta_graph *meta, struct graph *graph,
                          const struct session_options *options, struct session **session,
                          tfp_status *status) {
  struct session *started = NULL;
  if (saved_model_import(meta, graph, status) != TFP_OK ||
      note_folders(meta, graph, status) != TFP_OK ||
      session_create(graph, options, &started, status) != TFP_OK ||
      hand_over_files(meta, started, status) != TFP_OK ||
      prepare(meta, graph, started, options->load_timeout_ms, status) != TFP_OK) {
    session_destroy(started);
    status_add_context(status, "cannot load the %s at %s", meta->is_frozen ? "graph" : "SavedModel",
                       meta->folder);
    return status->code;
  }
  *session = started;
  return TFP_OK;
}

tfp_code saved_model_save_variables(const struct meta_graph *meta, struct session *session,
                                    const char *folder, tfp_status *status) {
  struct port port;
  struct tensor *path = NULL;
  struct path_feeds feeds = {meta, session_graph(session), &port, &path, .are_the_programs = true};
  tfp_code code = feed_path(&feeds, meta->restore_path_tensor, folder, CHECKPOINT_PREFIX, status);
  code = code == TFP_OK ? run_once(session, &feeds, 1, meta->save_op, status) : code;
  tensor_delete(path);
  return code;
}
