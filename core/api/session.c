/* Sessions. */
#include "api/internal.h"

#include <time.h>

TF_Session *TF_NewSession(TF_Graph *graph, const TF_SessionOptions *options, TF_Status *status) {
  tfp_status *own = api_status(status);
  struct session_options settings;
  struct session *session = NULL;
  if (graph == NULL) {
    status_format(own, TFP_INVALID_ARGUMENT, "a session needs a graph");
  } else if (api_session_options(options, &settings, own) == TFP_OK) {
    session_create(api_graph(graph), &settings, &session, own);
  }
  return (TF_Session *)session;
}

void TF_CloseSession(TF_Session *session, TF_Status *status) {
  api_status(status);
  if (session != NULL) {
    session_close(api_session(session));
  }
}

void TF_DeleteSession(TF_Session *session, TF_Status *status) {
  api_status(status);
  session_destroy(api_session(session));
}

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static tfp_code run_with_options(struct session *session, const TF_Buffer *run_options,
                                 const struct run_request *request, struct tensor *const *results,
                                 tfp_status *status) {
  int64_t timeout_ms = 0;
  TRY(api_run_options(run_options, &timeout_ms, status));
  double start = now_ms();
  TRY(session_run(session, request, results, status));
  if (timeout_ms > 0 && now_ms() - start > (double)timeout_ms) {
    return FAIL(status, TFP_DEADLINE_EXCEEDED, "the run took longer than its timeout of %lld ms",
                (long long)timeout_ms);
  }
  return TFP_OK;
}

static tfp_code run(struct session *session, const TF_Buffer *run_options,
                    const struct run_request *request, struct tensor **results,
                    const TF_Buffer *run_metadata, tfp_status *status) {
  if (session == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the session is NULL; did making it fail?");
  }
  if (run_metadata != NULL && run_metadata->data != NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "run_metadata must be an empty TF_Buffer");
  }
  for (int32_t i = 0; i < request->fetch_count; i++) {
    results[i] = tensor_new();
    if (results[i] == NULL) {
      return status_no_memory(status);
    }
  }
  TRY(run_options == NULL ? session_run(session, request, results, status)
                          : run_with_options(session, run_options, request, results, status));
  for (int32_t i = 0; i < request->fetch_count; i++) {
    client_tensor(results[i]);
  }
  return TFP_OK;
}

void api_session_run(struct session *session, const TF_Buffer *run_options,
                     const struct run_request *request, TF_Tensor **results,
                     const TF_Buffer *run_metadata, tfp_status *status) {
  for (int32_t i = 0; i < request->fetch_count; i++) {
    results[i] = NULL;
  }
  if (run(session, run_options, request, (struct tensor **)results, run_metadata, status) !=
      TFP_OK) {
    api_delete_tensors(results, request->fetch_count);
  }
}

void TF_SessionRun(TF_Session *session, const TF_Buffer *run_options, const TF_Output *inputs,
                   TF_Tensor *const *input_values, int num_inputs, const TF_Output *outputs,
                   TF_Tensor **output_values, int num_outputs, const TF_Operation *const *targets,
                   int num_targets, TF_Buffer *run_metadata, TF_Status *status) {
  const struct run_request request = {
      .feeds = api_ports(inputs),
      .feed_values = (const struct tensor *const *)input_values,
      .feed_count = num_inputs,
      .fetches = api_ports(outputs),
      .fetch_count = num_outputs,
      .targets = api_nodes(targets),
      .target_count = num_targets,
  };
  api_session_run(api_session(session), run_options, &request, output_values, run_metadata,
                  api_status(status));
}
