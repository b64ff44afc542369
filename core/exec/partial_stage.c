#include "exec/partial_stage.h"

#include "exec/builtin.h"
#include "graph/node.h"

#include <stdlib.h>

/* The ordinary run that does one step. */
struct stage {
  struct partial_run *run;
  const struct run_request *step;
  struct cone nodes;
  ARRAY_OF(struct port) feeds;
  ARRAY_OF(const struct tensor *) values;
  ARRAY_OF(struct port) fetches;
  ARRAY_OF(struct tensor *) results;
  ARRAY_OF(struct node *) targets;
  ARRAY_OF(struct node *) finished;
};

static tfp_code refuse(struct port port, const char *reason, tfp_status *status) {
  return FAIL(status, TFP_INVALID_ARGUMENT, "'%s:%d' %s", port.node->name, port.index, reason);
}

static tfp_code take_feeds(struct stage *stage, int32_t *taken, tfp_status *status) {
  for (; *taken < stage->step->feed_count; ++*taken) {
    struct port port = stage->step->feeds[*taken];
    struct slot *slot = slot_of(stage->run, port);
    if (slot == NULL || !slot->is_feed) {
      return refuse(port, "was not among the inputs when the partial run was set up", status);
    }
    if (slot->has_value) {
      return refuse(port, "has been fed already", status);
    }
    TRY(ARRAY_PUSH(&stage->run->filled, slot) ? TFP_OK : status_no_memory(status));
    TRY(tensor_snapshot(&slot->value, stage->step->feed_values[*taken], status));
    slot->has_value = true;
  }
  return TFP_OK;
}

static bool lacks_feed(const struct partial_run *run, struct port port) {
  const struct slot *slot = slot_of(run, port);
  return slot != NULL && slot->is_feed ? !slot->has_value : run->members[port.node->id].lacks_feed;
}

/* A back edge takes a further round. */
static void find_what_lacks_feeds(struct partial_run *run) {
  for (size_t i = 0; i < run->all.nodes.count; i++) {
    run->members[run->all.nodes.items[i]->id].lacks_feed = false;
  }
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (size_t i = 0; i < run->all.nodes.count; i++) {
      const struct node *node = run->all.nodes.items[i];
      bool lacks = false;
      for (int32_t k = 0; k < node->input_count; k++) {
        lacks |= lacks_feed(run, node->inputs[k]);
      }
      for (int32_t k = 0; k < node->control_count; k++) {
        lacks |= run->members[node->controls[k]->id].lacks_feed;
      }
      has_changed |= lacks && !run->members[node->id].lacks_feed;
      run->members[node->id].lacks_feed = lacks;
    }
  }
}

static tfp_code check_fetches(const struct stage *stage, tfp_status *status) {
  for (int32_t i = 0; i < stage->step->fetch_count; i++) {
    struct port port = stage->step->fetches[i];
    const struct slot *slot = slot_of(stage->run, port);
    if (slot == NULL || !slot->awaits_fetch) {
      return refuse(port,
                    "has been fetched already, or was not among the outputs when the partial run "
                    "was set up",
                    status);
    }
    if (lacks_feed(stage->run, port)) {
      return refuse(port, "cannot be computed from the inputs that have been fed so far", status);
    }
  }
  return TFP_OK;
}

/* A declaration of a constant or a variable gives the same each time, and a reference must stay
 * one. */
static bool is_kept(const struct partial_run *run, const struct node *node) {
  enum role role = role_of(node->def);
  bool declares = role == ROLE_CONSTANT || role == ROLE_REFERENCE || role == ROLE_TEMPORARY;
  return !declares && !run->members[node->id].is_conditional;
}

static bool is_at_hand(void *context, struct port port) {
  const struct partial_run *run = context;
  return is_announced_feed(context, port) ||
         (run->members[port.node->id].has_run && is_kept(run, port.node));
}

static tfp_code choose_nodes(struct stage *stage, tfp_status *status) {
  struct partial_run *run = stage->run;
  for (size_t i = 0; i < run->targets.count; i++) {
    struct node *target = run->targets.items[i];
    const struct member *member = &run->members[target->id];
    if (!member->has_run && !member->lacks_feed && !ARRAY_PUSH(&stage->targets, target)) {
      return status_no_memory(status);
    }
  }
  stage->nodes = (struct cone){is_at_hand, run};
  TRY(cone_add(&stage->nodes, stage->step->fetches, stage->step->fetch_count, stage->targets.items,
               (int32_t)stage->targets.count, status));
  for (size_t i = 0; i < stage->nodes.nodes.count; i++) {
    const struct node *node = stage->nodes.nodes.items[i];
    bool has_effect = node->input_count + node->control_count > 0 && node_has_effect(node);
    if (has_effect && run->members[node->id].has_run) {
      return FAIL(
          status, TFP_UNIMPLEMENTED,
          "'%s' has an effect and follows a Switch or an Enter, so it cannot serve two steps "
          "of a partial run; fetch all that depends on it in one",
          node->name);
    }
  }
  return TFP_OK;
}

/* Feeds the tensor if it is at hand. */
static bool supply(struct stage *stage, struct port port) {
  struct slot *slot = slot_of(stage->run, port);
  if (!slot->has_value || slot->is_listed) {
    return true;
  }
  slot->is_listed = true;
  return ARRAY_PUSH(&stage->feeds, port) && ARRAY_PUSH(&stage->values, &slot->value);
}

/* Fetches the tensor for later, if this step computes it. */
static bool save(struct stage *stage, struct port port) {
  struct slot *slot = slot_of(stage->run, port);
  if (slot->is_feed || slot->is_listed || !cone_has(&stage->nodes, port.node) ||
      !is_kept(stage->run, port.node)) {
    return true;
  }
  slot->is_listed = true;
  return ARRAY_PUSH(&stage->run->filled, slot) && ARRAY_PUSH(&stage->fetches, port) &&
         ARRAY_PUSH(&stage->results, &slot->value);
}

static bool connect_node(struct stage *stage, const struct node *node) {
  struct partial_run *run = stage->run;
  bool runs_now = cone_has(&stage->nodes, node);
  bool may_run_later = !is_kept(run, node) || (!runs_now && !run->members[node->id].has_run);
  bool has_room = true;
  for (int32_t i = 0; has_room && i < node->input_count; i++) {
    has_room = (!runs_now || supply(stage, node->inputs[i])) &&
               (!may_run_later || save(stage, node->inputs[i]));
  }
  for (int32_t i = 0; has_room && runs_now && i < node->control_count; i++) {
    has_room = cone_has(&stage->nodes, node->controls[i]) ||
               ARRAY_PUSH(&stage->finished, node->controls[i]);
  }
  return has_room;
}

static bool connect_nodes(struct stage *stage, struct tensor *const *results) {
  struct partial_run *run = stage->run;
  bool has_room = true;
  for (int32_t i = 0; has_room && i < stage->step->fetch_count; i++) {
    struct port port = stage->step->fetches[i];
    run->open_count -= slot_of(run, port)->awaits_fetch;
    slot_of(run, port)->awaits_fetch = false;
    has_room = supply(stage, port) && ARRAY_PUSH(&stage->fetches, port) &&
               ARRAY_PUSH(&stage->results, results[i]);
  }
  for (size_t i = 0; has_room && i < run->all.nodes.count; i++) {
    has_room = connect_node(stage, run->all.nodes.items[i]);
  }
  for (size_t i = 0; has_room && i < run->fetches.count; i++) {
    struct port port = run->fetches.items[i];
    has_room = !slot_of(run, port)->awaits_fetch || save(stage, port);
  }
  return has_room;
}

static tfp_code run_stage(struct session *session, struct stage *stage,
                          struct tensor *const *results, tfp_status *status) {
  struct partial_run *run = stage->run;
  run->has_ended = true; /* unless this succeeds and leaves something to do */
  run->open_count -= (size_t)stage->step->feed_count;
  TRY(connect_nodes(stage, results) ? TFP_OK : status_no_memory(status));
  for (int32_t i = 0; i < stage->step->feed_count; i++) {
    const struct tensor *value = &slot_of(run, stage->step->feeds[i])->value;
    TRY(ARRAY_PUSH(&run->fed, value) ? TFP_OK : status_no_memory(status));
  }
  const struct run_request request = {
      .feeds = stage->feeds.items,
      .feed_values = stage->values.items,
      .feed_count = (int32_t)stage->feeds.count,
      .fetches = stage->fetches.items,
      .fetch_count = (int32_t)stage->fetches.count,
      .targets = stage->targets.items,
      .target_count = (int32_t)stage->targets.count,
      .finished = stage->finished.items,
      .finished_count = (int32_t)stage->finished.count,
      .grant = {run->fed.items, (int32_t)run->fed.count},
  };
  if (request.fetch_count > 0 || request.target_count > 0) {
    TRY(session_run(session, &request, stage->results.items, status));
  }
  for (size_t i = 0; i < stage->nodes.nodes.count; i++) {
    run->members[stage->nodes.nodes.items[i]->id].has_run = true;
  }
  for (size_t i = 0; i < run->filled.count; i++) {
    run->filled.items[i]->has_value |= run->filled.items[i]->is_listed;
    run->filled.items[i]->is_listed = false;
  }
  run->has_ended = run->open_count == 0;
  return TFP_OK;
}

static tfp_code do_step(struct session *session, struct stage *stage, struct tensor *const *results,
                        tfp_status *status) {
  if (stage->run->graph_version != session_graph(session)->version) {
    return FAIL(status, TFP_FAILED_PRECONDITION,
                "the graph was edited after the partial run was set up; set up another");
  }
  int32_t taken = 0;
  if (take_feeds(stage, &taken, status) == TFP_OK) {
    find_what_lacks_feeds(stage->run);
    if (check_fetches(stage, status) == TFP_OK && choose_nodes(stage, status) == TFP_OK) {
      return run_stage(session, stage, results, status);
    }
  }
  while (taken > 0) {
    slot_of(stage->run, stage->step->feeds[--taken])->has_value = false;
  }
  return status->code;
}

tfp_code partial_run_stage(struct session *session, struct partial_run *run,
                           const struct run_request *step, struct tensor *const *results,
                           tfp_status *status) {
  struct stage stage = {run, step};
  tfp_code code = do_step(session, &stage, results, status);
  cone_free(&stage.nodes);
  free(stage.feeds.items);
  free(stage.values.items);
  free(stage.fetches.items);
  free(stage.results.items);
  free(stage.targets.items);
  free(stage.finished.items);
  return code;
}
