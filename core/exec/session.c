#include "exec/session.h"

#include "base/clock.h"
#include "base/float_mode.h"
#include "base/forks.h"
#include "base/pool.h"
#include "exec/partial.h"
#include "exec/plan_cache.h"
#include "exec/watchdog.h"
#include "graph/verify.h"
#include "loader/registry.h"

#include <stdlib.h>

/* Keys of up to this many numbers need no allocation. */
enum { SHORT_KEY = 128 };
/* In a key: the feed agrees with the shape that the graph gives it. */
enum { AS_DECLARED = -1 };

struct session {
  struct graph *graph;
  struct device_set devices;
  struct resources resources;
  tfp_cancellation closing;
  struct environment environment;
  struct text config;
  struct plan_options plan_options;
  struct plan_cache plans;
  struct spreader *spreader; /* or NULL */
  int64_t timeout_ms;
  int64_t longest_run_ms; /* the config's, which no other timeout extends; 0 is none */
  struct watchdog watchdog;
  struct partial_runs partial_runs;
  void (*release_adopted)(void *object);
  void *adopted;
  /* Each run holds it for reading, so that closing can wait for them all. */
  pthread_rwlock_t running;
  struct fork_watch forks;
};

/* The runs of other threads are gone, and so is the watchdog's thread. */
static void mend_in_child(void *context) {
  struct session *session = context;
  bool is_closed = cancellation_fired(&session->closing);
  cancellation_init(&session->closing);
  session->closing.fired = is_closed;
  watchdog_init(&session->watchdog);
  pthread_rwlock_init(&session->running, NULL);
}

static tfp_code choose_device(struct session *session, const struct session_options *options,
                              tfp_status *status) {
  const char *name = options->device == NULL ? "" : options->device;
  tfp_device *device = NULL;
  TRY(device_set_find(&session->devices, name, &device, status));
  if (device != NULL && options->split_batch) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "splitting batches needs a device with components, such as PARALLEL:0");
  }
  if (name[0] == '\0') {
    return TFP_OK;
  }
  session->plan_options.device = (device != NULL ? device : session->devices.devices[0])->name;
  return device != NULL ? TFP_OK : options->open_spreader(options, &session->spreader, status);
}

tfp_code session_create(struct graph *graph, const struct session_options *options,
                        struct session **created, tfp_status *status) {
  struct session *session = calloc(1, sizeof *session);
  if (session == NULL) {
    return status_no_memory(status);
  }
  session->graph = graph_ref(graph);
  resources_init(&session->resources);
  cancellation_init(&session->closing);
  plan_cache_init(&session->plans);
  session->timeout_ms = options->timeout_ms;
  watchdog_init(&session->watchdog);
  partial_runs_init(&session->partial_runs);
  pthread_rwlock_init(&session->running, NULL);
  forks_watch(&session->forks, mend_in_child, session);
  text_append(&session->config, options->config.data, options->config.size);
  session->environment = (struct environment){
      .threads = options->threads > 0 ? options->threads : pool_default_threads(),
      .resources = &session->resources,
      .cancellation = &session->closing,
      .folders = &graph->folders,
      .config = {session->config.data, session->config.size},
  };
  session->plan_options = (struct plan_options){
      .library = graph->library,
      .devices = &session->devices,
      .device = "",
      .soft_placement = options->soft_placement,
      .environment = &session->environment,
  };
  tfp_code code = session->config.failed
                      ? status_no_memory(status)
                      : device_set_open(&session->devices, options->device_requests,
                                        options->device_request_count, &options->gpu, status);
  const struct model_limits limits = registry_model_limits();
  session->longest_run_ms = limits.run_timeout * (NS_PER_SECOND / NS_PER_MS);
  if (code == TFP_OK) {
    code = budget_create(limits.session_memory_mb, &session->environment.budget, status);
  }
  if (code == TFP_OK) {
    code = choose_device(session, options, status);
  }
  if (code == TFP_OK) {
    code = pool_create(session->environment.threads, &session->environment.pool, status);
  }
  if (code != TFP_OK) {
    session_destroy(session);
    return code;
  }
  *created = session;
  return TFP_OK;
}

void session_adopt(struct session *session, void (*release)(void *object), void *object) {
  session->release_adopted = release;
  session->adopted = object;
}

bool session_is_spread(const struct session *session) {
  return session->spreader != NULL;
}

int32_t session_part_count(const struct session *session) {
  return session->spreader == NULL ? 1 : session->spreader->part_count;
}

struct graph *session_graph(const struct session *session) {
  return session->graph;
}

struct partial_runs *session_partial_runs(struct session *session) {
  return &session->partial_runs;
}

const struct device_set *session_devices(const struct session *session) {
  return &session->devices;
}

void session_close(struct session *session) {
  cancellation_fire(&session->closing);
  pthread_rwlock_wrlock(&session->running);
  plan_cache_clear(&session->plans);
  pthread_rwlock_unlock(&session->running);
}

void session_destroy(struct session *session) {
  if (session == NULL) {
    return;
  }
  session_close(session);
  forks_unwatch(&session->forks);
  if (session->spreader != NULL) {
    session->spreader->destroy(session->spreader);
  }
  partial_runs_free(&session->partial_runs);
  watchdog_free(&session->watchdog);
  plan_cache_free(&session->plans);
  resources_free(&session->resources);
  pool_destroy(session->environment.pool);
  device_set_free(&session->devices);
  cancellation_free(&session->closing);
  pthread_rwlock_destroy(&session->running);
  graph_unref(session->graph);
  text_free(&session->config);
  budget_release(session->environment.budget);
  if (session->release_adopted != NULL) {
    session->release_adopted(session->adopted);
  }
  free(session);
}

static tfp_code check_node(const struct session *session, const struct node *node,
                           tfp_status *status) {
  if (node == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "an operation is NULL; check that its name is in the graph");
  }
  if (node->graph != session->graph) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "operation '%s' is not in the session's graph",
                node->name);
  }
  return TFP_OK;
}

static tfp_code check_port(const struct session *session, struct port port, tfp_status *status) {
  TRY(check_node(session, port.node, status));
  if (port.index < 0 || port.index >= port.node->output_count) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "there is no tensor '%s:%d': the operation has %d outputs", port.node->name,
                port.index, port.node->output_count);
  }
  return TFP_OK;
}

static const tfp_tensor *declared(struct port port) {
  return &port.node->facts[port.index].tensor.view;
}

static tfp_code check_feed(struct port feed, const struct tensor *value, tfp_status *status) {
  if (value == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the value for input '%s:%d' is NULL",
                feed.node->name, feed.index);
  }
  tfp_dtype expected = feed.node->output_types[feed.index];
  if (value->view.dtype != expected) {
    return FAIL(status, TFP_INVALID_ARGUMENT,
                "input '%s:%d' takes %s, but was given %s; convert the tensor", feed.node->name,
                feed.index, dtype_name(expected), dtype_name(value->view.dtype));
  }
  return TFP_OK;
}

static bool agrees(const struct run_request *request, int32_t feed) {
  return shape_compatible(shape_of(declared(request->feeds[feed])),
                          shape_of(&request->feed_values[feed]->view));
}

/* TensorFlow lets a feed have any shape that the ops accept. A plan relies on the declared shape
 * if there is one and the feed agrees, and otherwise only on the feed's rank. */
static int32_t planned_rank(const struct run_request *request, int32_t feed) {
  if (request->feed_values == NULL) {
    return AS_DECLARED;
  }
  bool trusted = declared(request->feeds[feed])->rank != TFP_UNKNOWN_SIZE && agrees(request, feed);
  return trusted ? AS_DECLARED : request->feed_values[feed]->view.rank;
}

static size_t key_length(const struct run_request *request) {
  return 5 + 3 * (size_t)request->feed_count + 2 * (size_t)request->fetch_count +
         (size_t)request->target_count + (size_t)request->finished_count;
}

tfp_code session_check(struct session *session, const struct run_request *request,
                       tfp_status *status) {
  if (cancellation_fired(&session->closing)) {
    return FAIL(status, TFP_CANCELLED, "the session has been closed");
  }
  TRY(graph_verify(session->graph, status));
  if (request->feed_count < 0 || request->fetch_count < 0 || request->target_count < 0) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a count of inputs, outputs or targets is negative");
  }
  for (int32_t i = 0; i < request->feed_count; i++) {
    TRY(check_port(session, request->feeds[i], status));
    if (request->feed_values != NULL) {
      TRY(check_feed(request->feeds[i], request->feed_values[i], status));
    }
  }
  for (int32_t i = 0; i < request->fetch_count; i++) {
    TRY(check_port(session, request->fetches[i], status));
  }
  for (int32_t i = 0; i < request->target_count; i++) {
    TRY(check_node(session, request->targets[i], status));
  }
  return TFP_OK;
}

static tfp_code check_not_empty(const struct run_request *request, tfp_status *status) {
  if (request->fetch_count == 0 && request->target_count == 0) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a run needs at least one output or target");
  }
  return TFP_OK;
}

struct compile_job {
  const struct session *session;
  const struct run_request *request;
  int32_t device; /* its place in the session's set, or 0 for the session's own choice */
  tfp_cancellation *cancellation;
};

static void write_key(const struct compile_job *job, int32_t *key) {
  const struct run_request *request = job->request;
  *key++ = job->session->graph->version;
  *key++ = job->device;
  *key++ = request->target_count;
  *key++ = request->feed_count;
  *key++ = request->fetch_count;
  for (int32_t i = 0; i < request->feed_count; i++) {
    *key++ = request->feeds[i].node->id;
    *key++ = request->feeds[i].index;
    *key++ = planned_rank(request, i);
  }
  for (int32_t i = 0; i < request->fetch_count; i++) {
    *key++ = request->fetches[i].node->id;
    *key++ = request->fetches[i].index;
  }
  for (int32_t i = 0; i < request->target_count; i++) {
    *key++ = request->targets[i]->id;
  }
  for (int32_t i = 0; i < request->finished_count; i++) {
    *key++ = request->finished[i]->id;
  }
}

static tfp_code compile_request(void *context, struct plan **plan, tfp_status *status) {
  const struct compile_job *job = context;
  const struct run_request *request = job->request;
  struct fact *feeds = calloc((size_t)request->feed_count + 1, sizeof *feeds);
  if (feeds == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = TFP_OK;
  for (int32_t i = 0; code == TFP_OK && i < request->feed_count; i++) {
    int32_t rank = planned_rank(request, i);
    tfp_shape shape =
        rank == AS_DECLARED ? shape_of(declared(request->feeds[i])) : (tfp_shape){rank};
    code = fact_describe(&feeds[i], request->feeds[i].node->output_types[request->feeds[i].index],
                         shape, status);
  }
  if (code == TFP_OK) {
    struct subgraph subgraph = {request->feeds,       request->feed_count,    request->fetches,
                                request->fetch_count, request->targets,       request->target_count,
                                request->finished,    request->finished_count};
    struct plan_options options = job->session->plan_options;
    struct environment environment = *options.environment;
    environment.cancellation = job->cancellation;
    options.environment = &environment;
    options.optimise = !request->once;
    if (job->device > 0) {
      options.variable_device = options.device;
      options.device = options.devices->devices[job->device]->name;
    }
    code = plan_subgraph(&subgraph, feeds, &options, plan, status);
  }
  for (int32_t i = 0; i < request->feed_count; i++) {
    fact_clear(&feeds[i]);
  }
  free(feeds);
  return code;
}

static tfp_code find_plan(struct session *session, struct compile_job *job, struct plan **plan,
                          tfp_status *status) {
  if (job->request->once) {
    return compile_request(job, plan, status);
  }
  int32_t short_key[SHORT_KEY];
  size_t length = key_length(job->request);
  int32_t *key = length <= SHORT_KEY ? short_key : calloc(length, sizeof *key);
  if (key == NULL) {
    return status_no_memory(status);
  }
  write_key(job, key);
  tfp_bytes bytes = {(const char *)key, length * sizeof *key};
  tfp_code code = plan_cache_get(&session->plans, bytes, compile_request, job, plan, status);
  if (key != short_key) {
    free(key);
  }
  return code;
}

tfp_code session_plan(struct session *session, const struct run_request *request,
                      struct plan **plan, tfp_status *status) {
  TRY(check_not_empty(request, status));
  struct compile_job job = {session, request, .cancellation = &session->closing};
  struct budget *budget = session->environment.budget;
  uint32_t refusals = budget_refusals(budget);
  struct budget *outer = budget_switch(budget);
  uint64_t mode = float_mode_enter();
  tfp_code code = find_plan(session, &job, plan, status);
  float_mode_leave(mode);
  budget_switch(outer);
  budget_explain(budget, refusals, status);
  return code;
}

static tfp_code run_part(struct session *session, const struct run_request *request,
                         const tfp_device *device, const struct environment *environment,
                         struct tensor *const *results, tfp_status *status) {
  struct compile_job job = {session, request, .cancellation = environment->cancellation};
  tfp_device *const *devices = session->devices.devices;
  for (size_t i = 1; device != NULL && i < session->devices.count; i++) {
    job.device =
        devices[i] == device && device->driver != devices[0]->driver ? (int32_t)i : job.device;
  }
  struct plan *plan = NULL;
  TRY(find_plan(session, &job, &plan, status));
  /* Nothing is donated, so the feeds are only read. */
  struct tensor *const *feeds = (struct tensor *const *)request->feed_values;
  tfp_code code = plan_run(plan, environment, feeds, NULL, results, status);
  plan_unref(plan);
  return code;
}

tfp_code session_run_part(struct session *session, const struct run_request *request,
                          const tfp_device *device, const struct environment *environment,
                          struct tensor *const *results, tfp_status *status) {
  struct budget *budget = environment->budget;
  if (budget == NULL) {
    return run_part(session, request, device, environment, results, status);
  }
  uint32_t refusals = budget_refusals(budget);
  struct budget *outer = budget_switch(budget);
  tfp_code code = run_part(session, request, device, environment, results, status);
  budget_switch(outer);
  /* Plans keep their arenas and packed weights, which the next run may need the room of. */
  if (budget_explain(budget, refusals, status)) {
    plan_cache_clear(&session->plans);
  }
  return code;
}

/* The client may write to a result, so it must not share a weight, a feed or another result. */
static tfp_code unshare_results(struct tensor *const *results, int32_t count, tfp_status *status) {
  for (int32_t i = 0; i < count; i++) {
    TRY(tensor_unshare(results[i], status));
    if (budgets_are_used() && results[i]->buffer != NULL) {
      buffer_discharge(results[i]->buffer);
    }
  }
  return TFP_OK;
}

static void blame_feeds(const struct run_request *request, tfp_status *status) {
  for (int32_t i = 0; i < request->feed_count; i++) {
    struct port feed = request->feeds[i];
    if (!agrees(request, i)) {
      status_add_context(
          status, "input '%s:%d' has shape %s, but the model expects %s; reshape or resize it",
          feed.node->name, feed.index, shape_text(shape_of(&request->feed_values[i]->view)).text,
          shape_text(shape_of(declared(feed))).text);
    }
  }
}

static tfp_code run_open(struct session *session, const struct run_request *request,
                         tfp_cancellation *token, struct tensor *const *results,
                         tfp_status *status) {
  TRY(session_check(session, request, status));
  TRY(check_not_empty(request, status));
  if (request->feed_count > 0 && request->feed_values == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the array of input values is NULL");
  }
  struct spreader *spreader = request->once ? NULL : session->spreader;
  static atomic_int_least64_t step_count;
  struct environment environment = session->environment;
  environment.cancellation = token;
  environment.timer = request->timer;
  environment.grants = &request->grant;
  environment.step_id = atomic_fetch_add_explicit(&step_count, 1, memory_order_relaxed) + 1;
  tfp_code code = spreader != NULL
                      ? spreader->run(spreader, session, request, &environment, results, status)
                      : session_run_part(session, request, NULL, &environment, results, status);
  if (code == TFP_OK) {
    code = unshare_results(results, request->fetch_count, status);
  } else if (code == TFP_INVALID_ARGUMENT) {
    blame_feeds(request, status);
  }
  for (int32_t i = 0; code != TFP_OK && i < request->fetch_count; i++) {
    tensor_clear(results[i]);
  }
  return code;
}

static void pass_on_closing(void *token) {
  cancellation_fire(token);
}

static tfp_code run_with_timeout(struct session *session, const struct run_request *request,
                                 int64_t timeout_ms, struct tensor *const *results,
                                 tfp_status *status) {
  enum { LONGEST_TIMEOUT_MS = INT32_MAX };
  int64_t allowed_ms = timeout_ms < LONGEST_TIMEOUT_MS ? timeout_ms : LONGEST_TIMEOUT_MS;
  tfp_cancellation token;
  cancellation_init(&token);
  struct deadline deadline = {&token, clock_ns(CLOCK_MONOTONIC) + allowed_ms * NS_PER_MS};
  tfp_code code = cancellation_subscribe(&session->closing, pass_on_closing, &token, status);
  if (code == TFP_OK) {
    code = watchdog_add(&session->watchdog, &deadline, status);
  }
  if (code == TFP_OK) {
    code = run_open(session, request, &token, results, status);
    watchdog_remove(&session->watchdog, &deadline);
  }
  cancellation_unsubscribe(&session->closing, &token);
  cancellation_free(&token);
  if (code == TFP_CANCELLED && !cancellation_fired(&session->closing) &&
      clock_ns(CLOCK_MONOTONIC) >= deadline.due_ns) {
    return FAIL(status, TFP_DEADLINE_EXCEEDED, "the run was stopped at its timeout of %lld ms%s",
                (long long)timeout_ms,
                timeout_ms == session->longest_run_ms
                    ? "; raise run_timeout under [core] in the config"
                    : "");
  }
  return code;
}

tfp_code session_run(struct session *session, const struct run_request *request,
                     struct tensor *const *results, tfp_status *status) {
  pthread_rwlock_rdlock(&session->running);
  int64_t timeout_ms = request->timeout_ms > 0 ? request->timeout_ms : session->timeout_ms;
  if (session->longest_run_ms > 0 && (timeout_ms <= 0 || timeout_ms > session->longest_run_ms)) {
    timeout_ms = session->longest_run_ms;
  }
  uint64_t mode = float_mode_enter();
  tfp_code code = timeout_ms > 0 ? run_with_timeout(session, request, timeout_ms, results, status)
                                 : run_open(session, request, &session->closing, results, status);
  float_mode_leave(mode);
  pthread_rwlock_unlock(&session->running);
  return code;
}
