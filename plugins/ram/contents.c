#include "ram/contents.h"

#include <stdlib.h>
#include <time.h>

struct contents *contents_create(void) {
  struct contents *contents = calloc(1, sizeof *contents);
  if (contents != NULL) {
    atomic_init(&contents->references, 1);
  }
  return contents;
}

struct contents *contents_ref(struct contents *contents) {
  contents->references++;
  return contents;
}

void contents_unref(void *contents) {
  struct contents *own = contents;
  if (own == NULL || --own->references > 0) {
    return;
  }
  if (!own->is_mounted) {
    free(own->bytes.data);
  } else if (own->release != NULL) {
    own->release(own->context);
  }
  free(own);
}

void contents_touch(struct contents *contents) {
  static _Atomic uint64_t changes;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  contents->modified_ns = (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
  contents->change_token = ++changes;
}

struct contents *contents_extend(struct contents *old, const struct contents *more) {
  if (old->references == 1 && !old->is_mounted) {
    return bytes_append(&old->bytes, more->bytes.data, more->bytes.size) ? contents_ref(old) : NULL;
  }
  struct contents *joined = contents_create();
  if (joined != NULL && bytes_append(&joined->bytes, old->bytes.data, old->bytes.size) &&
      bytes_append(&joined->bytes, more->bytes.data, more->bytes.size)) {
    return joined;
  }
  contents_unref(joined);
  return NULL;
}
