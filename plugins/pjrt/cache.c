#include "pjrt/cache.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct entry {
  struct executable executable; /* first, for cache_release */
  atomic_int references;
  pthread_mutex_t compiling; /* guards `executable` until that is made */
  struct entry *older;
  size_t key_size;
  int64_t key[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *newest;
static size_t capacity;

void cache_set_capacity(size_t executables) {
  capacity = executables;
}

/* In the call's memory. NULL if that ran out. */
static int64_t *make_key(const struct module *module, tfp_call *call, size_t *size) {
  size_t count = DIGEST_SIZE / sizeof(int64_t) + 3;
  for (int32_t i = 0; i < call->input_count; i++) {
    count += 2 + (size_t)call->inputs[i]->rank;
  }
  *size = count * sizeof(int64_t);
  int64_t *key = host->call->allocate(call, *size);
  if (key == NULL) {
    return NULL;
  }
  int64_t *next = mempcpy(key, module->digest, DIGEST_SIZE);
  *next++ = ((const struct device *)call->device)->id;
  *next++ = module->platform_index;
  *next++ = module->uses_shardy;
  for (int32_t i = 0; i < call->input_count; i++) {
    const tfp_tensor *input = call->inputs[i];
    *next++ = input->dtype;
    *next++ = input->rank;
    for (int32_t axis = 0; axis < input->rank; axis++) {
      *next++ = input->dims[axis];
    }
  }
  return key;
}

static void entry_unref(struct entry *entry) {
  if (entry != NULL && atomic_fetch_sub(&entry->references, 1) == 1) {
    executable_free(&entry->executable);
    pthread_mutex_destroy(&entry->compiling);
    free(entry);
  }
}

/* These three are called with the lock held. They hand over the list's reference. */

static struct entry *unlink_at(struct entry **place) {
  struct entry *entry = *place;
  if (entry != NULL) {
    *place = entry->older;
  }
  return entry;
}

static struct entry *take(const int64_t *key, size_t size) {
  struct entry **place = &newest;
  while (*place != NULL && ((*place)->key_size != size || memcmp((*place)->key, key, size) != 0)) {
    place = &(*place)->older;
  }
  return unlink_at(place);
}

static struct entry *take_excess(void) {
  struct entry **place = &newest;
  for (size_t i = 0; *place != NULL && i < capacity; i++) {
    place = &(*place)->older;
  }
  return unlink_at(place);
}

static struct entry *entry_create(const int64_t *key, size_t size) {
  struct entry *entry = calloc(1, sizeof *entry + size);
  if (entry != NULL) {
    entry->references = 1;
    pthread_mutex_init(&entry->compiling, NULL);
    entry->key_size = size;
    memcpy(entry->key, key, size);
  }
  return entry;
}

/* A reference to the entry, which is now the newest. NULL if memory ran out. */
static struct entry *find_or_add(const int64_t *key, size_t size) {
  pthread_mutex_lock(&lock);
  struct entry *entry = take(key, size);
  entry = entry != NULL ? entry : entry_create(key, size);
  if (entry != NULL) {
    atomic_fetch_add(&entry->references, 1);
    entry->older = newest;
    newest = entry;
  }
  pthread_mutex_unlock(&lock);
  return entry;
}

/* Only a success makes room, so that wrong inputs push nothing out. */
static tfp_code compile(struct entry *entry, const struct module *module, tfp_call *call) {
  tfp_code code = module_compile(module, call, &entry->executable);
  pthread_mutex_lock(&lock);
  struct entry *dropped = code == TFP_OK ? take_excess() : take(entry->key, entry->key_size);
  pthread_mutex_unlock(&lock);
  entry_unref(dropped);
  return code;
}

tfp_code cache_acquire(const struct module *module, tfp_call *call,
                       const struct executable **executable) {
  size_t size = 0;
  const int64_t *key = make_key(module, call, &size);
  struct entry *entry = key == NULL ? NULL : find_or_add(key, size);
  if (entry == NULL) {
    return no_memory(call->status);
  }
  pthread_mutex_lock(&entry->compiling);
  tfp_code code = entry->executable.native != NULL ? TFP_OK : compile(entry, module, call);
  pthread_mutex_unlock(&entry->compiling);
  if (code != TFP_OK) {
    entry_unref(entry);
    return code;
  }
  *executable = &entry->executable;
  return TFP_OK;
}

void cache_release(const struct executable *executable) {
  entry_unref((struct entry *)executable);
}
