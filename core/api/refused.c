/* The calls that always fail. Programs that link them load, and are told why. docs/unsupported.md
 * is generated from what they say. */
#include "api/eager.h"

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static const char for_clusters[] =
    "it is for TensorFlow's clusters; to use several devices, wrap them in a parallel device, and "
    "for several hosts, enable the mpi plugin";
static const char no_abort[] = "collectives cannot be aborted for a whole context; give their ops "
                               "a cancellation manager, and cancel that";
static const char no_op_names[] =
    "the names of ops are not collected; to see them, run them on a tracing wrapper device";
static const char no_objects[] = "it takes an object of TensorFlow's C++ classes; serialize that, "
                                 "and import the bytes";

static void refuse(const char *call, const char *reason, TF_Status *status) {
  status_format(api_status(status), TFP_UNIMPLEMENTED, "%s is not supported: %s", call, reason);
}

void TFE_ContextSetServerDef(TFE_Context *context, int keep_alive_secs, const void *proto,
                             size_t length, TF_Status *status) {
  refuse(__func__, for_clusters, status);
}

void TFE_ContextUpdateServerDef(TFE_Context *context, int keep_alive_secs, const void *proto,
                                size_t length, TF_Status *status) {
  refuse(__func__, for_clusters, status);
}

void TFE_ContextUpdateServerDefWithTimeout(TFE_Context *context, int keep_alive_secs,
                                           const void *proto, size_t length, int64_t timeout_in_ms,
                                           TF_Status *status) {
  refuse(__func__, for_clusters, status);
}

void TFE_ContextSetServerDefWithTimeout(TFE_Context *context, int keep_alive_secs,
                                        const void *proto, size_t length, int64_t timeout_in_ms,
                                        TF_Status *status, bool clear_existing_contexts) {
  refuse(__func__, for_clusters, status);
}

void TFE_ContextSetServerDefWithTimeoutAndRetries(TFE_Context *context, int keep_alive_secs,
                                                  const void *proto, size_t length,
                                                  int64_t timeout_in_ms, int retries,
                                                  TF_Status *status, bool clear_existing_contexts) {
  refuse(__func__, for_clusters, status);
}

void TFE_InitializeLocalOnlyContext(TFE_Context *context, int keep_alive_secs, const void *proto,
                                    size_t length, TF_Status *status) {
  refuse(__func__, for_clusters, status);
}

bool TFE_ContextCheckAlive(TFE_Context *context, const char *worker_name, TF_Status *status) {
  refuse(__func__, for_clusters, status);
  return false;
}

void TFE_InsertConfigKeyValue(TFE_Context *context, const char *key, const char *value,
                              TF_Status *status) {
  refuse(__func__, for_clusters, status);
}

void TFE_GetConfigKeyValue(TFE_Context *context, const char *key, int64_t timeout_in_ms,
                           TF_Buffer *value, TF_Status *status) {
  refuse(__func__, for_clusters, status);
}

void TFE_DeleteConfigKeyValue(TFE_Context *context, const char *key, TF_Status *status) {
  refuse(__func__, for_clusters, status);
}

void TFE_ReportErrorToCluster(TFE_Context *context, int code, const char *message,
                              TF_Status *status) {
  refuse(__func__, for_clusters, status);
}

void TFE_WaitAtBarrier(TFE_Context *context, const char *barrier_id, int64_t timeout_in_ms,
                       TF_Status *status) {
  refuse(__func__, for_clusters, status);
}

void TFE_GetTaskStates(TFE_Context *context, const TF_Buffer *tasks, void *states,
                       TF_Status *status) {
  refuse(__func__, for_clusters, status);
}

TF_Buffer *TFE_GetServerDef(const char *text_proto, TF_Status *status) {
  refuse(__func__, for_clusters, status);
  return NULL;
}

void TFE_EnableCollectiveOps(TFE_Context *context, const void *proto, size_t length,
                             TF_Status *status) {
  refuse(__func__, for_clusters, status);
}

void TFE_CollectiveOpsCheckPeerHealth(TFE_Context *context, const char *task, int64_t timeout_in_ms,
                                      TF_Status *status) {
  refuse(__func__, for_clusters, status);
}

TF_Server *TF_NewServer(const void *proto, size_t length, TF_Status *status) {
  refuse(__func__, for_clusters, status);
  return NULL;
}

void TF_ServerStart(TF_Server *server, TF_Status *status) {
  refuse(__func__, for_clusters, status);
}

void TF_ServerStop(TF_Server *server, TF_Status *status) {
  refuse(__func__, for_clusters, status);
}

void TF_ServerJoin(TF_Server *server, TF_Status *status) {
  refuse(__func__, for_clusters, status);
}

void TFE_AbortCollectiveOps(TFE_Context *context, TF_Status *status) {
  refuse(__func__, no_abort, status);
}

void TFE_GetExecutedOpNames(TFE_Context *context, TF_Buffer *names, TF_Status *status) {
  refuse(__func__, no_op_names, status);
}

TF_ImportGraphDefResults *
TF_GraphImportGraphDefWithResultsNoSerialization(TF_Graph *graph, const TF_Buffer *graph_def,
                                                 const TF_ImportGraphDefOptions *options,
                                                 TF_Status *status) {
  refuse(__func__, no_objects, status);
  return NULL;
}
/* NOLINTEND(misc-unused-parameters) */
