/* A session runs parts of a graph, and owns the variables that they use. */
#ifndef CORE_EXEC_SESSION_H
#define CORE_EXEC_SESSION_H

#include "graph/graph.h"
#include "tensor/device.h"

struct environment;
struct partial_runs;
struct plan;
struct session;
struct spreader;
struct step_timer;

struct session_options {
  /* Threads that work on one op. 0 follows the affinity mask and the cgroup quota. A run does its
   * ops one after another on the caller's thread, so no other thread count applies. */
  int32_t threads;
  /* Runs a node elsewhere if the device that it asks for is absent or has no kernel for it. */
  bool soft_placement;
  const struct device_request *device_requests;
  size_t device_request_count;
  struct gpu_options gpu;
  /* For the nodes that name none. NULL or "" leaves it to placement. */
  const char *device;
  /* For a `device` that is none of the session's own. */
  tfp_code (*open_spreader)(const struct session_options *options, struct spreader **spreader,
                            tfp_status *status);
  bool split_batch;
  int64_t timeout_ms;      /* for the runs that state none; 0 is none */
  int64_t load_timeout_ms; /* for each run that loads a model, if it is positive */
  tfp_bytes config;        /* the ConfigProto that these came from, which kernels may ask for */
};

struct run_request {
  const struct port *feeds;
  const struct tensor *const *feed_values;
  int32_t feed_count;
  const struct port *fetches;
  int32_t fetch_count;
  struct node *const *targets;
  int32_t target_count;
  /* Run once and forget, as for restoring a model: nothing is folded, fused or cached. */
  bool once;
  struct step_timer *timer; /* or NULL */
  int64_t timeout_ms;       /* counts if it is positive */
  /* As in a subgraph. */
  struct node *const *finished;
  int32_t finished_count;
  /* Those of the values that came from the program, and so may name files for a loaded model. */
  struct grant grant;
};

/* Takes the requests of a session on a wrapper device, and hands them back in parts. */
struct spreader {
  tfp_code (*run)(struct spreader *spreader, struct session *session,
                  const struct run_request *request, const struct environment *environment,
                  struct tensor *const *results, tfp_status *status);
  void (*destroy)(struct spreader *spreader);
  int32_t part_count; /* the devices that a batch is divided among */
};

/* Holds a reference to the graph, which may go on growing. */
tfp_code session_create(struct graph *graph, const struct session_options *options,
                        struct session **created, tfp_status *status);

/* Fills the `fetch_count` empty headers that `results` points to with tensors that nothing else
 * refers to, or leaves them empty on failure. Checks that the nodes and indices belong to the
 * graph. DEADLINE_EXCEEDED after a timeout. Several threads may run at once. */
tfp_code session_run(struct session *session, const struct run_request *request,
                     struct tensor *const *results, tfp_status *status);

/* How many devices share a batch: 1 without a spreader. */
int32_t session_part_count(const struct session *session);

/* For a spreader: runs a request on `device`, with the given threads and token. All CPUs share one
 * plan. The results may share their elements. */
tfp_code session_run_part(struct session *session, const struct run_request *request,
                          const tfp_device *device, const struct environment *environment,
                          struct tensor *const *results, tfp_status *status);

/* The plan for a request that has no `feed_values`, taking the feeds as the graph declares them.
 * The caller gets a reference. The ports must be the graph's. */
tfp_code session_plan(struct session *session, const struct run_request *request,
                      struct plan **plan, tfp_status *status);

/* INVALID_ARGUMENT unless the ports and nodes are the graph's, and any values fit their feeds.
 * CANCELLED once the session is closed. */
tfp_code session_check(struct session *session, const struct run_request *request,
                       tfp_status *status);

/* Has one thing released when the session is destroyed. */
void session_adopt(struct session *session, void (*release)(void *object), void *object);

struct graph *session_graph(const struct session *session);
/* Whether it runs on a wrapper device. */
bool session_is_spread(const struct session *session);
struct partial_runs *session_partial_runs(struct session *session);
const struct device_set *session_devices(const struct session *session);

/* Cancels the runs in progress and waits for them. Later runs are CANCELLED. */
void session_close(struct session *session);
/* Closes it first. Accepts NULL. */
void session_destroy(struct session *session);

#endif
