/* The members of one collective find each other, check that they agree, and share the work. */
#ifndef PLUGINS_COLLECTIVE_GROUP_H
#define PLUGINS_COLLECTIVE_GROUP_H

#include "collective/hub.h"

enum kind { KIND_REDUCE, KIND_GATHER, KIND_BROADCAST };
enum merge { MERGE_ADD, MERGE_MUL, MERGE_MIN, MERGE_MAX, MERGE_COUNT };
extern const char *const merge_names[MERGE_COUNT];

struct job {
  enum kind kind;
  enum merge merge;
  bool divides;
};

struct member {
  tfp_call *call;
  struct job job;
  int32_t group_size;
  /* NULL if the group is all in this process. Otherwise each rank has an equal share of it. */
  const tfp_job *ranks;
  double timeout; /* the op's own */
  int32_t group_key;
  int32_t instance_key;
  const tfp_tensor *input; /* NULL if it receives a broadcast */
  const tfp_tensor *output;
  /* A member that has failed, as the call's status describes, joins to tell the others. */
  tfp_code code;

  /* The rest is group_join's, under the hub's lock. */
  const char *device;
  int32_t ordinal;
  uint64_t incarnation;
  struct waiter waiter;
  struct work *work; /* once the group is complete */
  bool done;
  struct member *next;
};

static inline int32_t local_size(const struct member *member) {
  return member->ranks == NULL ? member->group_size
                               : member->group_size / member->ranks->rank_count;
}

/* What a member that has not failed does: "reduces float32 [2] by Add and Id". */
struct line {
  char text[256];
};
struct line describe(const struct member *member);

/* Returns when the output is filled, or when every member that has joined has a failure. Either
 * way the keys are free again. */
tfp_code group_join(struct hub *hub, struct member *self);

#endif
