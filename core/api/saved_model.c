/* TF_LoadSessionFromSavedModel. */
#include "model/saved_model.h"

#include "api/internal.h"
#include "base/forks.h"

static bool is_empty(struct graph *graph) {
  mutex_lock(&graph->lock);
  bool empty = graph->nodes.count == 0;
  mutex_unlock(&graph->lock);
  return empty;
}

static tfp_code load(const TF_SessionOptions *client_options, int64_t timeout_ms,
                     const char *folder, const struct tag_set *tags, struct graph *graph,
                     struct meta_graph *meta, struct session **session, tfp_status *status) {
  if (folder == NULL || graph == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "loading a SavedModel needs its folder and a graph");
  }
  if (!is_empty(graph)) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "the graph is non-empty; load a SavedModel into a new one");
  }
  struct session_options options;
  TRY(api_session_options(client_options, &options, status));
  options.load_timeout_ms = timeout_ms;
  TRY(meta_graph_read(
      meta, &(struct model_request){folder, api_session_checksums(client_options), tags}, status));
  return saved_model_load(meta, graph, &options, session, status);
}

TF_Session *TF_LoadSessionFromSavedModel(const TF_SessionOptions *session_options,
                                         const TF_Buffer *run_options, const char *export_dir,
                                         const char *const *tags, int tags_len, TF_Graph *graph,
                                         TF_Buffer *meta_graph_def, TF_Status *status) {
  tfp_status *own = api_status(status);
  const struct tag_set wanted = {tags, tags_len > 0 ? (size_t)tags_len : 0};
  struct meta_graph meta = {0};
  struct session *session = NULL;
  struct run_options loading;
  if (api_run_options(run_options, &loading, own) != TFP_OK ||
      load(session_options, loading.timeout_ms, export_dir, &wanted, api_graph(graph), &meta,
           &session, own) != TFP_OK ||
      (meta_graph_def != NULL && api_buffer_copy(meta_graph_def, meta.bytes, own) != TFP_OK)) {
    session_destroy(session);
    session = NULL;
  }
  meta_graph_free(&meta);
  if (session != NULL) {
    api_session_enlist(&session, own);
  }
  return (TF_Session *)session;
}
