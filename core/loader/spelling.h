/* Which known name a mistyped one was meant to be. */
#ifndef CORE_LOADER_SPELLING_H
#define CORE_LOADER_SPELLING_H

#include <stdbool.h>
#include <stddef.h>

/* A search for the candidate nearest to `typed`. Start with only that field set. */
struct spelling {
  const char *typed;
  const char *nearest; /* the first of equals; NULL until there is a candidate */
  size_t distance;     /* characters added, dropped, changed or swapped */
};

void spelling_consider(struct spelling *search, const char *candidate);

/* Whether the nearest is so near that `typed` is hardly a name in its own right. */
bool spelling_is_slip(const struct spelling *search);

#endif
