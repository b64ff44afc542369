#include "archive/cache.h"

#include "sdk/threads.h"

#include <stdlib.h>
#include <unistd.h>

enum { SLOT_COUNT = 4, SECONDS_KEPT = 3 };

/* Indexes are dropped outside the lock, since one archive may lie in another. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct slot {
  char *uri;
  struct index *index;
  tfp_file_info seen;
  int idle_seconds;
} slots[SLOT_COUNT];
static bool has_sweeper;

static void drop(struct slot slot) {
  free(slot.uri);
  index_unref(slot.index);
}

/* It ends when nothing is kept. */
static void *sweep(void *unused) {
  for (bool goes_on = true; goes_on;) {
    sleep(1);
    struct slot expired[SLOT_COUNT] = {0};
    goes_on = false;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < SLOT_COUNT; i++) {
      if (slots[i].index != NULL && ++slots[i].idle_seconds > SECONDS_KEPT) {
        expired[i] = slots[i];
        slots[i] = (struct slot){0};
      }
      goes_on |= slots[i].index != NULL;
    }
    has_sweeper = goes_on;
    pthread_mutex_unlock(&lock);
    for (int i = 0; i < SLOT_COUNT; i++) {
      drop(expired[i]);
    }
  }
  return unused;
}

static void start_over_in_child(void) {
  pthread_mutex_init(&lock, NULL);
  memset(slots, 0, sizeof slots);
  has_sweeper = false;
}

static void watch_forks(void) {
  pthread_atfork(NULL, NULL, start_over_in_child);
}

static bool start_sweeper(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  pthread_t thread;
  return start_thread(&thread, sweep, NULL) == 0 && pthread_detach(thread) == 0;
}

static struct index *find(const char *uri, const tfp_file_info *now) {
  struct index *found = NULL;
  pthread_mutex_lock(&lock);
  for (struct slot *slot = slots; found == NULL && slot < slots + SLOT_COUNT; slot++) {
    if (slot->index != NULL && strcmp(slot->uri, uri) == 0 && slot->seen.size == now->size &&
        slot->seen.modified_ns == now->modified_ns &&
        slot->seen.change_token == now->change_token) {
      slot->idle_seconds = 0;
      found = index_ref(slot->index);
    }
  }
  pthread_mutex_unlock(&lock);
  return found;
}

static void keep(struct slot added) {
  pthread_mutex_lock(&lock);
  has_sweeper = has_sweeper || start_sweeper();
  struct slot *stalest = slots;
  for (struct slot *slot = slots; slot < slots + SLOT_COUNT; slot++) {
    bool is_staler = slot->index == NULL ||
                     (stalest->index != NULL && slot->idle_seconds > stalest->idle_seconds);
    stalest = is_staler ? slot : stalest;
  }
  struct slot dropped = added;
  if (has_sweeper && added.uri != NULL) {
    dropped = *stalest;
    *stalest = added;
  }
  pthread_mutex_unlock(&lock);
  drop(dropped);
}

tfp_code cache_get(const char *archive_uri, struct index **index, tfp_status *status) {
  tfp_file_info now = {TFP_FILE_INFO_SIZE};
  TRY(host->file->stat(archive_uri, &now, status));
  *index = find(archive_uri, &now);
  if (*index == NULL) {
    TRY(index_read(archive_uri, index, status));
    keep((struct slot){strdup(archive_uri), index_ref(*index), now});
  }
  return TFP_OK;
}
