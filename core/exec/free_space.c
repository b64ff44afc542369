#include "exec/free_space.h"

#include <string.h>

/* A further gap is forgotten, which wastes its bytes but keeps each call quick. */
enum { ALIGNMENT = 64, MOST_GAPS = 1024 };
static const uint64_t impossible_size = UINT64_C(1) << 62;

static void remove_gap(struct free_space *space, size_t index) {
  struct extent *gaps = space->gaps.items;
  space->gaps.count--;
  memmove(&gaps[index], &gaps[index + 1], (space->gaps.count - index) * sizeof *gaps);
}

static struct extent take_from_end(struct free_space *space, uint64_t size) {
  struct extent taken = {space->size, size};
  if (space->gaps.count > 0) {
    struct extent last = space->gaps.items[space->gaps.count - 1];
    if (last.offset + last.size == space->size) {
      taken.offset = last.offset;
      space->gaps.count--;
    }
  }
  space->size = taken.offset + size < impossible_size ? taken.offset + size : impossible_size;
  return taken;
}

struct extent free_space_take(struct free_space *space, uint64_t size) {
  if (size == 0) {
    return (struct extent){0};
  }
  size = size < impossible_size ? (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : impossible_size;
  struct extent *best = NULL;
  for (size_t i = 0; i < space->gaps.count; i++) {
    struct extent *gap = &space->gaps.items[i];
    if (gap->size >= size && (best == NULL || gap->size < best->size)) {
      best = gap;
    }
  }
  if (best == NULL) {
    return take_from_end(space, size);
  }
  struct extent taken = {best->offset, size};
  best->offset += size;
  best->size -= size;
  if (best->size == 0) {
    remove_gap(space, (size_t)(best - space->gaps.items));
  }
  return taken;
}

void free_space_give_back(struct free_space *space, struct extent extent) {
  if (extent.size == 0 || space->size == impossible_size) {
    return;
  }
  size_t next = 0;
  while (next < space->gaps.count && space->gaps.items[next].offset < extent.offset) {
    next++;
  }
  if (next < space->gaps.count && extent.offset + extent.size == space->gaps.items[next].offset) {
    extent.size += space->gaps.items[next].size;
    remove_gap(space, next);
  }
  struct extent *previous = next == 0 ? NULL : &space->gaps.items[next - 1];
  if (previous != NULL && previous->offset + previous->size == extent.offset) {
    previous->size += extent.size;
  } else if (space->gaps.count < MOST_GAPS && ARRAY_PUSH(&space->gaps, extent)) {
    struct extent *gaps = space->gaps.items;
    memmove(&gaps[next + 1], &gaps[next], (space->gaps.count - 1 - next) * sizeof *gaps);
    gaps[next] = extent;
  }
}
