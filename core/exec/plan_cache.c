#include "exec/plan_cache.h"

#include "base/forks.h"

#include <stdlib.h>
#include <string.h>

/* Each plan has its own packed weights. */
enum { MOST_PLANS = 64 };

struct cached_plan {
  struct cached_plan *next;
  struct plan *plan;
  size_t key_size;
  char key[];
};

void plan_cache_init(struct plan_cache *cache) {
  pthread_mutex_init(&cache->lock, NULL);
  pthread_mutex_init(&cache->compiling, NULL);
  cache->plans = NULL;
}

static void free_entries(struct cached_plan *entry) {
  while (entry != NULL) {
    struct cached_plan *next = entry->next;
    plan_unref(entry->plan);
    free(entry);
    entry = next;
  }
}

/* Drops the stale plans, and the least used of the others until `room` are left at most. */
static void trim(struct plan_cache *cache, size_t room) {
  struct cached_plan *dropped = NULL;
  mutex_lock(&cache->lock);
  for (struct cached_plan **link = &cache->plans; *link != NULL;) {
    struct cached_plan *entry = *link;
    if (room > 0 && !plan_is_stale(entry->plan)) {
      room--;
      link = &entry->next;
    } else {
      *link = entry->next;
      entry->next = dropped;
      dropped = entry;
    }
  }
  mutex_unlock(&cache->lock);
  free_entries(dropped);
}

void plan_cache_clear(struct plan_cache *cache) {
  trim(cache, 0);
}

void plan_cache_free(struct plan_cache *cache) {
  free_entries(cache->plans);
  pthread_mutex_destroy(&cache->lock);
  pthread_mutex_destroy(&cache->compiling);
}

static struct plan *find_fresh(struct plan_cache *cache, tfp_bytes key) {
  struct plan *plan = NULL;
  mutex_lock(&cache->lock);
  for (struct cached_plan **link = &cache->plans; *link != NULL; link = &(*link)->next) {
    struct cached_plan *entry = *link;
    if (entry->key_size == key.size && memcmp(entry->key, key.data, key.size) == 0) {
      *link = entry->next;
      entry->next = cache->plans;
      cache->plans = entry;
      plan = plan_is_stale(entry->plan) ? NULL : plan_ref(entry->plan);
      break;
    }
  }
  mutex_unlock(&cache->lock);
  return plan;
}

static tfp_code add(struct plan_cache *cache, tfp_bytes key, plan_compiler compile, void *context,
                    struct plan **plan, tfp_status *status) {
  /* First, so that old and new weights are not held at once. */
  trim(cache, MOST_PLANS - 1);
  struct cached_plan *entry = malloc(sizeof *entry + key.size);
  if (entry == NULL) {
    return status_no_memory(status);
  }
  tfp_code code = compile(context, plan, status);
  if (code != TFP_OK) {
    free(entry);
    return code;
  }
  entry->plan = plan_ref(*plan);
  entry->key_size = key.size;
  memcpy(entry->key, key.data, key.size);
  mutex_lock(&cache->lock);
  entry->next = cache->plans;
  cache->plans = entry;
  mutex_unlock(&cache->lock);
  return TFP_OK;
}

tfp_code plan_cache_get(struct plan_cache *cache, tfp_bytes key, plan_compiler compile,
                        void *context, struct plan **plan, tfp_status *status) {
  *plan = find_fresh(cache, key);
  if (*plan != NULL) {
    return TFP_OK;
  }
  mutex_lock(&cache->compiling);
  *plan = find_fresh(cache, key);
  tfp_code code = *plan != NULL ? TFP_OK : add(cache, key, compile, context, plan, status);
  mutex_unlock(&cache->compiling);
  return code;
}
