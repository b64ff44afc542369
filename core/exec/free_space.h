/* Hands out offsets in an arena that does not exist yet, and learns how large it must be. */
#ifndef CORE_EXEC_FREE_SPACE_H
#define CORE_EXEC_FREE_SPACE_H

#include "base/array.h"

#include <stdint.h>

struct extent {
  uint64_t offset;
  uint64_t size;
};

/* Zero is empty; free(gaps.items) ends it. */
struct free_space {
  ARRAY_OF(struct extent) gaps; /* in order, and not touching */
  /* The end of all that was ever taken. It stops growing at a size that nothing can allocate. */
  uint64_t size;
};

/* At least `size` bytes at a multiple of 64, from the smallest gap that has them. */
struct extent free_space_take(struct free_space *space, uint64_t size);
void free_space_give_back(struct free_space *space, struct extent extent);

#endif
