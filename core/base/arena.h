/* Memory that is handed out piece by piece and freed all at once. One thread at a time. */
#ifndef CORE_BASE_ARENA_H
#define CORE_BASE_ARENA_H

#include "base/budget.h"

#include <stddef.h>

/* Zero is an empty arena. */
struct arena {
  struct arena_block *blocks;
  char *next;
  size_t left;
  struct charge charge; /* whatever its user adds ends when it is reset or freed */
};

/* Each returns NULL only when memory runs out, even for a size of 0. */

/* Undefined bytes. `alignment` is a power of two. */
void *arena_aligned(struct arena *arena, size_t size, size_t alignment);
/* These three are aligned to 16 bytes. */
void *arena_zeroed(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
/* A copy with a NUL after it. */
char *arena_string(struct arena *arena, const char *text, size_t size);

/* Takes everything back, but keeps one small block for reuse. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

#endif
