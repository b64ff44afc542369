/* TensorFlow's calls for clusters. Programs that link them load, and are told why they fail. */
#include "api/eager.h"

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void refuse(const char *call, TF_Status *status) {
  status_format(api_status(status), TFP_UNIMPLEMENTED,
                "%s is for clusters, and all devices here are in one process; to use several, wrap "
                "them in a parallel device",
                call);
}

void TFE_ContextSetServerDef(TFE_Context *context, int keep_alive_secs, const void *proto,
                             size_t length, TF_Status *status) {
  refuse(__func__, status);
}

void TFE_ContextUpdateServerDef(TFE_Context *context, int keep_alive_secs, const void *proto,
                                size_t length, TF_Status *status) {
  refuse(__func__, status);
}

void TFE_ContextUpdateServerDefWithTimeout(TFE_Context *context, int keep_alive_secs,
                                           const void *proto, size_t length, int64_t timeout_in_ms,
                                           TF_Status *status) {
  refuse(__func__, status);
}

void TFE_ContextSetServerDefWithTimeout(TFE_Context *context, int keep_alive_secs,
                                        const void *proto, size_t length, int64_t timeout_in_ms,
                                        TF_Status *status, bool clear_existing_contexts) {
  refuse(__func__, status);
}

void TFE_ContextSetServerDefWithTimeoutAndRetries(TFE_Context *context, int keep_alive_secs,
                                                  const void *proto, size_t length,
                                                  int64_t timeout_in_ms, int retries,
                                                  TF_Status *status, bool clear_existing_contexts) {
  refuse(__func__, status);
}

void TFE_InitializeLocalOnlyContext(TFE_Context *context, int keep_alive_secs, const void *proto,
                                    size_t length, TF_Status *status) {
  refuse(__func__, status);
}

bool TFE_ContextCheckAlive(TFE_Context *context, const char *worker_name, TF_Status *status) {
  refuse(__func__, status);
  return false;
}

void TFE_InsertConfigKeyValue(TFE_Context *context, const char *key, const char *value,
                              TF_Status *status) {
  refuse(__func__, status);
}

void TFE_GetConfigKeyValue(TFE_Context *context, const char *key, int64_t timeout_in_ms,
                           TF_Buffer *value, TF_Status *status) {
  refuse(__func__, status);
}

void TFE_DeleteConfigKeyValue(TFE_Context *context, const char *key, TF_Status *status) {
  refuse(__func__, status);
}

void TFE_ReportErrorToCluster(TFE_Context *context, int code, const char *message,
                              TF_Status *status) {
  refuse(__func__, status);
}

void TFE_WaitAtBarrier(TFE_Context *context, const char *barrier_id, int64_t timeout_in_ms,
                       TF_Status *status) {
  refuse(__func__, status);
}

void TFE_GetTaskStates(TFE_Context *context, const TF_Buffer *tasks, void *states,
                       TF_Status *status) {
  refuse(__func__, status);
}

TF_Buffer *TFE_GetServerDef(const char *text_proto, TF_Status *status) {
  refuse(__func__, status);
  return NULL;
}

void TFE_EnableCollectiveOps(TFE_Context *context, const void *proto, size_t length,
                             TF_Status *status) {
  refuse(__func__, status);
}

void TFE_CollectiveOpsCheckPeerHealth(TFE_Context *context, const char *task, int64_t timeout_in_ms,
                                      TF_Status *status) {
  refuse(__func__, status);
}

void TFE_AbortCollectiveOps(TFE_Context *context, TF_Status *status) {
  status_format(api_status(status), TFP_UNIMPLEMENTED,
                "collectives cannot be aborted for a whole context; give their ops a cancellation "
                "manager, and cancel that");
}

uint64_t TFE_GetContextId(TFE_Context *context) {
  return 0;
}
/* NOLINTEND(misc-unused-parameters) */
