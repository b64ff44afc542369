/* The bytes of a file in memory, counted, so that a reader keeps those that it opened. */
#ifndef PLUGINS_RAM_CONTENTS_H
#define PLUGINS_RAM_CONTENTS_H

#include "sdk/files.h"

#include <stdatomic.h>

struct contents {
  atomic_int references;
  struct bytes bytes;
  /* Mounted bytes are the caller's. */
  bool is_mounted;
  void (*release)(void *context);
  void *context;
  int64_t modified_ns;
  uint64_t change_token;
};

/* Empty. NULL if memory ran out. */
struct contents *contents_create(void);
struct contents *contents_ref(struct contents *contents);
/* Accepts NULL. */
void contents_unref(void *contents);
/* Marks them as changed just now. */
void contents_touch(struct contents *contents);
/* A reference to `old` followed by `more`: the same object, if nothing else refers to it. NULL if
 * memory ran out. */
struct contents *contents_extend(struct contents *old, const struct contents *more);

#endif
