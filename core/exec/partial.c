#include "exec/partial.h"

#include "base/forks.h"
#include "exec/builtin.h"
#include "exec/partial_stage.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void destroy(struct partial_run *run) {
  for (size_t i = 0; i < run->filled.count; i++) {
    tensor_clear(&run->filled.items[i]->value);
  }
  free(run->filled.items);
  free(run->fed.items);

  free(run->fetches.items);
  free(run->targets.items);
  cone_free(&run->all);
  arena_free(&run->arena);
  free(run);
}

void partial_runs_init(struct partial_runs *runs) {
  pthread_mutex_init(&runs->lock, NULL);
  pthread_cond_init(&runs->step_ended, NULL);
}

void partial_runs_free(struct partial_runs *runs) {
  for (size_t i = 0; i < runs->by_handle.capacity; i++) {
    if (runs->by_handle.entries[i].key != NULL) {
      destroy(runs->by_handle.entries[i].value);
    }
  }
  map_free(&runs->by_handle);
  pthread_cond_destroy(&runs->step_ended);
  pthread_mutex_destroy(&runs->lock);
}

static bool enlist(struct partial_run *run, const struct node *node) {
  struct member *member = &run->members[node->id];
  if (member->slots == NULL) {
    member->slots = arena_zeroed(&run->arena, (size_t)node->output_count, sizeof *member->slots);
  }
  return member->slots != NULL;
}

static bool announce(struct partial_run *run, const struct run_request *whole) {
  for (int32_t i = 0; i < whole->feed_count; i++) {
    struct port port = whole->feeds[i];
    if (!enlist(run, port.node)) {
      return false;
    }
    run->open_count += !slot_of(run, port)->is_feed;
    slot_of(run, port)->is_feed = true;
  }
  for (int32_t i = 0; i < whole->fetch_count; i++) {
    struct port port = whole->fetches[i];
    if (!enlist(run, port.node) || !ARRAY_PUSH(&run->fetches, port)) {
      return false;
    }
    run->open_count += !slot_of(run, port)->awaits_fetch;
    slot_of(run, port)->awaits_fetch = true;
  }
  for (int32_t i = 0; i < whole->target_count; i++) {
    if (!ARRAY_PUSH(&run->targets, whole->targets[i])) {
      return false;
    }
  }
  return true;
}

static bool is_conditional(struct partial_run *run, const struct node *node) {
  enum role role = role_of(node->def);
  bool found = role == ROLE_SWITCH || role == ROLE_ENTER;
  for (int32_t i = 0; i < node->input_count; i++) {
    struct port input = node->inputs[i];
    found |= !is_announced_feed(run, input) && run->members[input.node->id].is_conditional;
  }
  for (int32_t i = 0; i < node->control_count; i++) {
    found |= run->members[node->controls[i]->id].is_conditional;
  }
  return found;
}

static tfp_code prepare(struct partial_run *run, struct graph *graph,
                        const struct run_request *whole, tfp_status *status) {
  mutex_lock(&graph->lock);
  run->member_count = graph->nodes.count;
  mutex_unlock(&graph->lock);
  run->graph_version = graph->version;
  run->members = arena_zeroed(&run->arena, run->member_count, sizeof *run->members);
  if (run->members == NULL || !announce(run, whole)) {
    return status_no_memory(status);
  }
  run->all = (struct cone){is_announced_feed, run};
  TRY(cone_add(&run->all, whole->fetches, whole->fetch_count, whole->targets, whole->target_count,
               status));
  for (size_t i = 0; i < run->all.nodes.count; i++) {
    const struct node *node = run->all.nodes.items[i];
    TRY(enlist(run, node) ? TFP_OK : status_no_memory(status));
    run->members[node->id].is_conditional = is_conditional(run, node);
  }
  return TFP_OK;
}

static tfp_code publish(struct partial_runs *runs, struct partial_run *run, char **handle,
                        tfp_status *status) {
  mutex_lock(&runs->lock);
  snprintf(run->handle, sizeof run->handle, "partial;%" PRIu64, runs->count_so_far++);
  char *copy = strdup(run->handle);
  bool is_added = copy != NULL && map_put(&runs->by_handle, run->handle, strlen(copy), run);
  mutex_unlock(&runs->lock);
  if (!is_added) {
    free(copy);
    return status_no_memory(status);
  }
  *handle = copy;
  return TFP_OK;
}

tfp_code partial_begin(struct session *session, const struct run_request *whole, char **handle,
                       tfp_status *status) {
  TRY(session_check(session, whole, status));
  if (whole->fetch_count == 0 && whole->target_count == 0) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a run needs at least one output or target");
  }
  struct partial_run *run = calloc(1, sizeof *run);
  if (run == NULL) {
    return status_no_memory(status);
  }
  if (prepare(run, session_graph(session), whole, status) != TFP_OK ||
      publish(session_partial_runs(session), run, handle, status) != TFP_OK) {
    destroy(run);
  }
  return status->code;
}

static tfp_code claim(struct partial_runs *runs, const char *handle, struct partial_run **claimed,
                      tfp_status *status) {
  mutex_lock(&runs->lock);
  struct partial_run *run;
  while ((run = map_find(&runs->by_handle, handle, strlen(handle))) != NULL && run->is_in_step) {
    pthread_cond_wait(&runs->step_ended, &runs->lock);
  }
  if (run != NULL) {
    run->is_in_step = true;
  }
  mutex_unlock(&runs->lock);
  *claimed = run;
  return run != NULL ? TFP_OK
                     : FAIL(status, TFP_INVALID_ARGUMENT,
                            "that partial run has ended, or was never set up in this session");
}

static void release(struct partial_runs *runs, struct partial_run *run, bool has_ended) {
  mutex_lock(&runs->lock);
  run->is_in_step = false;
  if (has_ended) {
    map_remove(&runs->by_handle, run->handle, strlen(run->handle));
  }
  pthread_cond_broadcast(&runs->step_ended);
  mutex_unlock(&runs->lock);
  if (has_ended) {
    destroy(run);
  }
}

tfp_code partial_step(struct session *session, const char *handle, const struct run_request *step,
                      struct tensor *const *results, tfp_status *status) {
  TRY(session_check(session, step, status));
  if (step->feed_count > 0 && step->feed_values == NULL) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "the array of input values is NULL");
  }
  struct partial_run *run;
  TRY(claim(session_partial_runs(session), handle, &run, status));
  tfp_code code = partial_run_stage(session, run, step, results, status);
  release(session_partial_runs(session), run, run->has_ended);
  return code;
}
