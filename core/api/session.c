/* Sessions. */
#include "api/internal.h"
#include "base/forks.h"
#include "exec/partial.h"

#include <stdlib.h>

static pthread_mutex_t listed_lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY_OF(struct session *) listed;

tfp_code api_session_enlist(struct session **session, tfp_status *status) {
  mutex_lock(&listed_lock);
  bool is_listed = ARRAY_PUSH(&listed, *session);
  mutex_unlock(&listed_lock);
  if (!is_listed) {
    session_destroy(*session);
    *session = NULL;
  }
  return is_listed ? TFP_OK : status_no_memory(status);
}

static void delist(const struct session *session) {
  mutex_lock(&listed_lock);
  for (size_t i = listed.count; i-- > 0;) {
    if (listed.items[i] == session) {
      listed.items[i] = listed.items[--listed.count];
      break;
    }
  }
  mutex_unlock(&listed_lock);
}

void TF_Reset(const TF_SessionOptions *options, const char **containers, int num_containers,
              TF_Status *status) {
  (void)containers;
  (void)num_containers;
  if (api_session_options(options, &(struct session_options){0}, api_status(status)) != TFP_OK) {
    return;
  }
  mutex_lock(&listed_lock);
  for (size_t i = 0; i < listed.count; i++) {
    session_close(listed.items[i]);
  }
  mutex_unlock(&listed_lock);
}

TF_Session *TF_NewSession(TF_Graph *graph, const TF_SessionOptions *options, TF_Status *status) {
  tfp_status *own = api_status(status);
  struct session_options settings;
  struct session *session = NULL;
  if (graph == NULL) {
    status_format(own, TFP_INVALID_ARGUMENT, "a session needs a graph");
  } else if (api_session_options(options, &settings, own) == TFP_OK &&
             session_create(api_graph(graph), &settings, &session, own) == TFP_OK) {
    api_session_enlist(&session, own);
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
  delist(api_session(session));
  session_destroy(api_session(session));
}

static tfp_code check_session(const struct session *session, tfp_status *status) {
  return session != NULL
             ? TFP_OK
             : FAIL(status, TFP_INVALID_ARGUMENT, "the session is NULL; did making it fail?");
}

/* Either way, end_results must follow. */
static tfp_code begin_results(TF_Tensor **results, int32_t count, tfp_status *status) {
  bool has_all = true;
  for (int32_t i = 0; i < count; i++) {
    results[i] = (TF_Tensor *)tensor_new();
    has_all &= results[i] != NULL;
  }
  return has_all ? TFP_OK : status_no_memory(status);
}

static void end_results(TF_Tensor **results, int32_t count, const tfp_status *status) {
  if (status->code != TFP_OK) {
    api_delete_tensors(results, count);
    return;
  }
  for (int32_t i = 0; i < count; i++) {
    client_tensor(api_tensor(results[i]));
  }
}

static tfp_code run(struct session *session, const TF_Buffer *run_options,
                    const struct run_request *request, struct tensor **results,
                    TF_Buffer *run_metadata, tfp_status *status) {
  TRY(check_session(session, status));
  if (run_metadata != NULL && run_metadata->data != NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "run_metadata must be an empty TF_Buffer");
  }
  if (run_options == NULL) {
    return session_run(session, request, results, status);
  }
  struct run_options options;
  TRY(api_run_options(run_options, &options, status));
  struct run_request limited = *request;
  limited.timeout_ms = options.timeout_ms;
  return run_metadata != NULL && (options.wants_times || options.wants_graph)
             ? api_run_with_metadata(session, &options, limited, results, run_metadata, status)
             : session_run(session, &limited, results, status);
}

void api_session_run(struct session *session, const TF_Buffer *run_options,
                     const struct run_request *request, TF_Tensor **results,
                     TF_Buffer *run_metadata, tfp_status *status) {
  if (begin_results(results, request->fetch_count, status) == TFP_OK) {
    run(session, run_options, request, (struct tensor **)results, run_metadata, status);
  }
  end_results(results, request->fetch_count, status);
}

static struct run_request request_of(const TF_Output *inputs, TF_Tensor *const *input_values,
                                     int num_inputs, const TF_Output *outputs, int num_outputs,
                                     const TF_Operation *const *targets, int num_targets) {
  return (struct run_request){
      .feeds = api_ports(inputs),
      .feed_values = (const struct tensor *const *)input_values,
      .feed_count = num_inputs,
      .fetches = api_ports(outputs),
      .fetch_count = num_outputs,
      .targets = api_nodes(targets),
      .target_count = num_targets,
      .grant = {(const struct tensor *const *)input_values, num_inputs},
  };
}

void TF_SessionRun(TF_Session *session, const TF_Buffer *run_options, const TF_Output *inputs,
                   TF_Tensor *const *input_values, int num_inputs, const TF_Output *outputs,
                   TF_Tensor **output_values, int num_outputs, const TF_Operation *const *targets,
                   int num_targets, TF_Buffer *run_metadata, TF_Status *status) {
  const struct run_request request =
      request_of(inputs, input_values, num_inputs, outputs, num_outputs, targets, num_targets);
  api_session_run(api_session(session), run_options, &request, output_values, run_metadata,
                  api_status(status));
}

void TF_SessionPRunSetup(TF_Session *session, const TF_Output *inputs, int num_inputs,
                         const TF_Output *outputs, int num_outputs,
                         const TF_Operation *const *targets, int num_targets, const char **handle,
                         TF_Status *status) {
  const struct run_request request =
      request_of(inputs, NULL, num_inputs, outputs, num_outputs, targets, num_targets);
  char *made = NULL;
  if (check_session(api_session(session), api_status(status)) == TFP_OK) {
    partial_begin(api_session(session), &request, &made, own_status(status));
  }
  *handle = made;
}

void TF_SessionPRun(TF_Session *session, const char *handle, const TF_Output *inputs,
                    TF_Tensor *const *input_values, int num_inputs, const TF_Output *outputs,
                    TF_Tensor **output_values, int num_outputs, const TF_Operation *const *targets,
                    int num_targets, TF_Status *status) {
  const struct run_request request =
      request_of(inputs, input_values, num_inputs, outputs, num_outputs, targets, num_targets);
  tfp_status *own = api_status(status);
  if (begin_results(output_values, num_outputs, own) == TFP_OK &&
      check_session(api_session(session), own) == TFP_OK) {
    partial_step(api_session(session), handle != NULL ? handle : "", &request,
                 (struct tensor **)output_values, own);
  }
  end_results(output_values, num_outputs, own);
}

void TF_DeletePRunHandle(const char *handle) {
  free((char *)handle);
}
