#include "pjrt/streams.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct work {
  atomic_int references;
  pjrt_event *event;
};

/* Oldest first. The lock is never held while waiting. */
struct work_set {
  pthread_mutex_t lock;
  struct work **items;
  size_t count;
  size_t capacity;
};

static struct work *work_ref(struct work *work) {
  atomic_fetch_add(&work->references, 1);
  return work;
}

static void work_unref(struct work *work, int references) {
  if (atomic_fetch_sub(&work->references, references) == references) {
    destroy(PJRT_EVENT_DESTROY, work->event);
    free(work);
  }
}

/* With the set locked. Finished work makes room first, so that a stream which nobody waits for
 * stays small. Failed work stays until it is reported. */
static bool make_room(struct work_set *set) {
  size_t kept = 0;
  for (size_t i = 0; i < set->count; i++) {
    pjrt_event *event = set->items[i]->event;
    if (ask_bool(PJRT_EVENT_IS_READY, event) && act(PJRT_EVENT_AWAIT, event, NULL) == TFP_OK) {
      work_unref(set->items[i], 1);
    } else {
      set->items[kept++] = set->items[i];
    }
  }
  set->count = kept;
  if (2 * kept < set->capacity) {
    return true;
  }
  size_t capacity = 2 * set->capacity + 16;
  struct work **items = realloc(set->items, capacity * sizeof(struct work *));
  if (items != NULL) {
    set->items = items;
    set->capacity = capacity;
  }
  return items != NULL;
}

/* Takes over the reference if it succeeds. */
static bool add(struct work_set *set, struct work *work) {
  pthread_mutex_lock(&set->lock);
  bool has_room = set->count < set->capacity || make_room(set);
  if (has_room) {
    set->items[set->count++] = work;
  }
  pthread_mutex_unlock(&set->lock);
  return has_room;
}

/* Nothing may change `from` meanwhile. */
static tfp_code add_all(struct work_set *to, const struct work_set *from, tfp_status *status) {
  bool added = true;
  for (size_t i = 0; added && i < from->count; i++) {
    added = add(to, work_ref(from->items[i]));
    if (!added) {
      atomic_fetch_sub(&from->items[i]->references, 1);
    }
  }
  return added ? TFP_OK : no_memory(status);
}

/* Returns how many references the set had, which are now the caller's. */
static int take(struct work_set *set, const struct work *work) {
  size_t kept = 0;
  pthread_mutex_lock(&set->lock);
  for (size_t i = 0; i < set->count; i++) {
    if (set->items[i] != work) {
      set->items[kept++] = set->items[i];
    }
  }
  int taken = (int)(set->count - kept);
  set->count = kept;
  pthread_mutex_unlock(&set->lock);
  return taken;
}

tfp_code stream_add(void *stream, pjrt_event *event, tfp_status *status) {
  if (event == NULL) {
    return TFP_OK;
  }
  struct work *work = stream == NULL ? NULL : malloc(sizeof *work);
  if (work != NULL) {
    *work = (struct work){1, event};
    if (add(stream, work)) {
      return TFP_OK;
    }
    free(work);
  }
  /* Waiting needs no memory, and keeps the work from outliving what it uses. */
  tfp_code code = act(PJRT_EVENT_AWAIT, event, status);
  destroy(PJRT_EVENT_DESTROY, event);
  return code;
}

tfp_code stream_create(void *device, void **stream, tfp_status *status) {
  (void)device;
  struct work_set *set = calloc(1, sizeof *set);
  if (set == NULL) {
    return no_memory(status);
  }
  pthread_mutex_init(&set->lock, NULL);
  *stream = set;
  return TFP_OK;
}

void stream_destroy(void *device, void *stream) {
  (void)device;
  struct work_set *set = stream;
  for (size_t i = 0; i < set->count; i++) {
    work_unref(set->items[i], 1);
  }
  pthread_mutex_destroy(&set->lock);
  free(set->items);
  free(set);
}

/* A reference to the oldest work, or NULL. `*left` drops to the count, if that is smaller. */
static struct work *oldest(struct work_set *set, size_t *left) {
  pthread_mutex_lock(&set->lock);
  *left = set->count < *left ? set->count : *left;
  struct work *work = *left == 0 ? NULL : work_ref(set->items[0]);
  pthread_mutex_unlock(&set->lock);
  return work;
}

/* Other threads may keep adding, so it waits for no more items than it first found. */
tfp_code stream_synchronize(void *device, void *stream, tfp_status *status) {
  (void)device;
  tfp_code code = TFP_OK;
  struct work *work = NULL;
  for (size_t left = SIZE_MAX; (work = oldest(stream, &left)) != NULL; left--) {
    tfp_code outcome = act(PJRT_EVENT_AWAIT, work->event, code == TFP_OK ? status : NULL);
    code = code == TFP_OK ? outcome : code;
    work_unref(work, 1 + take(stream, work));
  }
  return code;
}

tfp_code stream_wait(void *device, void *stream, void *event, tfp_status *status) {
  return stream == NULL ? event_synchronize(device, event, status) : add_all(stream, event, status);
}

tfp_code event_record(void *device, void *stream, void **event, tfp_status *status) {
  void *copy = NULL;
  TRY(stream_create(device, &copy, status));
  struct work_set *set = stream;
  tfp_code code = TFP_OK;
  if (set != NULL) {
    pthread_mutex_lock(&set->lock);
    code = add_all(copy, set, status);
    pthread_mutex_unlock(&set->lock);
  }
  if (code != TFP_OK) {
    stream_destroy(device, copy);
    return code;
  }
  *event = copy;
  return TFP_OK;
}

/* An event's set never changes, so these two need no lock. */

tfp_code event_query(void *device, void *event, int32_t *happened, tfp_status *status) {
  (void)device;
  const struct work_set *set = event;
  *happened = 1;
  for (size_t i = 0; *happened && i < set->count; i++) {
    struct pjrt_bool_query query = {PJRT_HEAD(pjrt_bool_query, result), set->items[i]->event};
    TRY(pjrt_call(PJRT_EVENT_IS_READY, &query, status));
    *happened = query.result;
  }
  return TFP_OK;
}

tfp_code event_synchronize(void *device, void *event, tfp_status *status) {
  (void)device;
  const struct work_set *set = event;
  tfp_code code = TFP_OK;
  for (size_t i = 0; i < set->count; i++) {
    tfp_code outcome = act(PJRT_EVENT_AWAIT, set->items[i]->event, code == TFP_OK ? status : NULL);
    code = code == TFP_OK ? outcome : code;
  }
  return code;
}
