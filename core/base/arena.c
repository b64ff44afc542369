#include "base/arena.h"

#include "base/blocks.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__SANITIZE_ADDRESS__)
/* A block for each piece, so that the sanitizer sees every overrun. */
enum { FIRST_BLOCK = 0, LARGEST_SHARED_BLOCK = 0 };
#else
enum { FIRST_BLOCK = 256, LARGEST_SHARED_BLOCK = 64 * 1024 };
#endif
enum { DEFAULT_ALIGNMENT = 16 };

struct arena_block {
  struct arena_block *next;
  size_t size;
  _Alignas(max_align_t) char bytes[];
};

static size_t padding_for(const char *address, size_t alignment) {
  return (size_t)(-(uintptr_t)address & (alignment - 1));
}

static struct arena_block *new_block(size_t size) {
  struct arena_block *block = malloc(sizeof *block + size);
  if (block != NULL) {
    block->size = size;
  }
  return block;
}

/* A large piece goes behind the current block, whose free space stays in use. */
static void *own_block(struct arena *arena, size_t size, size_t needed, size_t alignment) {
  struct arena_block *block = new_block(needed);
  if (block == NULL) {
    return NULL;
  }
  struct arena_block **place = arena->next == NULL ? &arena->blocks : &arena->blocks->next;
  block->next = *place;
  *place = block;
  char *piece = block->bytes + padding_for(block->bytes, alignment);
  block_forbid(piece + size, block->bytes + needed);
  return piece;
}

static int grow(struct arena *arena, size_t needed) {
  size_t size = arena->next == NULL ? FIRST_BLOCK : arena->blocks->size * 2;
  size = size > LARGEST_SHARED_BLOCK ? LARGEST_SHARED_BLOCK : size;
  struct arena_block *block = new_block(size < needed ? needed : size);
  if (block == NULL) {
    return 0;
  }
  block->next = arena->blocks;
  arena->blocks = block;
  arena->next = block->bytes;
  arena->left = block->size;
  return 1;
}

void *arena_aligned(struct arena *arena, size_t size, size_t alignment) {
  if (size > LARGEST_BLOCK) {
    return NULL;
  }
  if (arena->next == NULL || padding_for(arena->next, alignment) + size > arena->left) {
    size_t needed = size + (alignment > _Alignof(max_align_t) ? alignment : 0);
    if (needed > LARGEST_SHARED_BLOCK / 4) {
      return own_block(arena, size, needed, alignment);
    }
    if (!grow(arena, needed)) {
      return NULL;
    }
  }
  size_t padding = padding_for(arena->next, alignment);
  char *piece = arena->next + padding;
  arena->next = piece + size;
  arena->left -= padding + size;
  return piece;
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size) {
  size_t total = 0;
  if (__builtin_mul_overflow(count, size, &total)) {
    return NULL;
  }
  void *piece = arena_aligned(arena, total, DEFAULT_ALIGNMENT);
  return piece == NULL ? NULL : memset(piece, 0, total);
}

void *arena_copy(struct arena *arena, const void *data, size_t size) {
  void *piece = arena_aligned(arena, size, DEFAULT_ALIGNMENT);
  return piece == NULL || size == 0 ? piece : memcpy(piece, data, size);
}

char *arena_string(struct arena *arena, const char *text, size_t size) {
  char *piece = size == SIZE_MAX ? NULL : arena_aligned(arena, size + 1, DEFAULT_ALIGNMENT);
  if (piece == NULL) {
    return NULL;
  }
  if (size > 0) {
    memcpy(piece, text, size);
  }
  piece[size] = '\0';
  return piece;
}

static void free_blocks(struct arena_block *block) {
  while (block != NULL) {
    struct arena_block *next = block->next;
    free(block);
    block = next;
  }
}

void arena_reset(struct arena *arena) {
  charge_drop(&arena->charge);
  if (arena->next == NULL) {
    arena_free(arena);
    return;
  }
  free_blocks(arena->blocks->next);
  arena->blocks->next = NULL;
  arena->next = arena->blocks->bytes;
  arena->left = arena->blocks->size;
}

void arena_free(struct arena *arena) {
  charge_drop(&arena->charge);
  free_blocks(arena->blocks);
  *arena = (struct arena){0};
}
