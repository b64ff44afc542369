/* What a partial run remembers, and the step that adds to it. */
#ifndef CORE_EXEC_PARTIAL_STAGE_H
#define CORE_EXEC_PARTIAL_STAGE_H

#include "exec/session.h"
#include "graph/cone.h"

/* An output of a node. */
struct slot {
  struct tensor value;
  bool has_value;
  bool is_feed;
  bool awaits_fetch;
  bool is_listed; /* in the request that is being put together */
};

struct member {
  struct slot *slots;
  bool has_run;
  /* It comes after a Switch or an Enter, so its outputs may be dead or belong to an iteration. They
   * cannot be kept, and it runs in each step that needs it. */
  bool is_conditional;
  bool lacks_feed;
};

struct partial_run {
  char handle[32];
  int32_t graph_version;
  struct arena arena;
  struct member *members; /* by id */
  size_t member_count;
  struct cone all;
  ARRAY_OF(struct port) fetches;
  ARRAY_OF(struct node *) targets;
  ARRAY_OF(struct slot *) filled;
  ARRAY_OF(const struct tensor *) fed; /* by the program, and not by an earlier step */
  size_t open_count;                   /* the feeds and fetches that are still to come */
  bool has_ended;
  bool is_in_step; /* under the lock of the list */
};

/* NULL if the node has no part in the run. */
static inline struct slot *slot_of(const struct partial_run *run, struct port port) {
  bool is_known = port.index != CONTROL_INDEX && (size_t)port.node->id < run->member_count &&
                  run->members[port.node->id].slots != NULL;
  return is_known ? &run->members[port.node->id].slots[port.index] : NULL;
}

static inline bool is_announced_feed(void *run, struct port port) {
  const struct slot *slot = slot_of(run, port);
  return slot != NULL && slot->is_feed;
}

/* As partial_step. */
tfp_code partial_run_stage(struct session *session, struct partial_run *run,
                           const struct run_request *step, struct tensor *const *results,
                           tfp_status *status);

#endif
