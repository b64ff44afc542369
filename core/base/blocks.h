/* malloc and free for blocks that come and go with every run. glibc hands large ones back to the
 * system, and the next run pays a page fault for every page. So a few are kept. Thread-safe. */
#ifndef CORE_BASE_BLOCKS_H
#define CORE_BASE_BLOCKS_H

#include <stddef.h>
#include <stdint.h>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#endif

/* A size beyond this comes from a bad shape, which a system that overcommits would grant. */
#define LARGEST_BLOCK (SIZE_MAX / 2 < 1000000000000U ? SIZE_MAX / 2 : (size_t)1000000000000U)

/* The result may also go to plain `free`. */
void *block_take(size_t size);
/* `size` is what was asked for. */
void block_give_back(void *block, size_t size);
/* Keeps many more from now on: each step of training frees all its activations, and needs them
 * again. */
void blocks_expect_training(void);

/* For memory that is about to be filled: one call costs half of what a fault for each page does.
 * Huge pages would cost less still, but far more in a virtual machine that has returned them. */
void block_prepare(void *start, size_t size);

/* Aligning by hand leaves spare bytes at a block's end, where an overrun would go unseen. */
static inline void block_forbid(const char *start, const char *end) {
#if defined(__SANITIZE_ADDRESS__)
  ASAN_POISON_MEMORY_REGION(start, (size_t)(end - start));
#else
  (void)start;
  (void)end;
#endif
}

#endif
