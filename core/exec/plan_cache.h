/* A bounded set of plans, found by a key of bytes. Safe from any thread. */
#ifndef CORE_EXEC_PLAN_CACHE_H
#define CORE_EXEC_PLAN_CACHE_H

#include "exec/plan.h"

struct plan_cache {
  pthread_mutex_t lock;
  struct cached_plan *plans; /* the latest used first */
  /* One thread compiles at a time, so that first runs that meet pack the weights once. */
  pthread_mutex_t compiling;
};

typedef tfp_code (*plan_compiler)(void *context, struct plan **plan, tfp_status *status);

void plan_cache_init(struct plan_cache *cache);
/* Drops every plan. Runs in progress keep theirs. */
void plan_cache_clear(struct plan_cache *cache);
void plan_cache_free(struct plan_cache *cache);

/* One reference to the plan under `key`, which is compiled now if it is absent or stale. */
tfp_code plan_cache_get(struct plan_cache *cache, tfp_bytes key, plan_compiler compile,
                        void *context, struct plan **plan, tfp_status *status);

#endif
