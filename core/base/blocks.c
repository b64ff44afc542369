#include "base/blocks.h"

#include "base/forks.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__SANITIZE_ADDRESS__)
/* None, so that the sanitizer sees every use after a free. */
enum { USUAL_BYTES = 0, TRAINING_BYTES = 0 };
#else
enum { USUAL_BYTES = 4 << 20, TRAINING_BYTES = 128 << 20 };
#endif
enum { GRAIN = 64 << 10, USUAL_BLOCKS = 16, MOST_BLOCKS = 128 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The oldest comes first. */
static struct spare {
  void *block;
  size_t size;
  pthread_t taker;
} spares[MOST_BLOCKS];
static size_t spare_count;
static size_t spare_bytes;
static _Atomic bool is_training;

void blocks_expect_training(void) {
  is_training = true;
}

/* A block may be taken before training starts and kept after, so these are always rounded up. */
static bool is_keepable(size_t size) {
  return size > GRAIN && size <= TRAINING_BYTES / 2;
}

static size_t rounded(size_t size) {
  return (size + sizeof(pthread_t) + GRAIN - 1) / GRAIN * GRAIN;
}

/* A block's end says which thread took it last. Writing to one that is in another core's cache is
 * several times slower, and the thread that frees a block need not be the one that used it. */
static pthread_t *taker_of(void *block, size_t rounded_size) {
  return (pthread_t *)((char *)block + rounded_size) - 1;
}

static void *remove_spare(size_t index) {
  void *block = spares[index].block;
  spare_bytes -= spares[index].size;
  memmove(&spares[index], &spares[index + 1], (--spare_count - index) * sizeof *spares);
  return block;
}

/* The latest of that size, and this thread's own if there is one. `spare_count` for none. */
static size_t find_spare(size_t size) {
  size_t found = spare_count;
  for (size_t i = spare_count; i > 0; i--) {
    if (spares[i - 1].size == size && pthread_equal(spares[i - 1].taker, pthread_self())) {
      return i - 1;
    }
    found = found == spare_count && spares[i - 1].size == size ? i - 1 : found;
  }
  return found;
}

void *block_take(size_t size) {
  if (!is_keepable(size)) {
    return malloc(size);
  }
  size = rounded(size);
  mutex_lock(&lock);
  size_t index = find_spare(size);
  void *block = index < spare_count ? remove_spare(index) : NULL;
  mutex_unlock(&lock);
  block = block != NULL ? block : malloc(size);
  if (block != NULL) {
    *taker_of(block, size) = pthread_self();
  }
  return block;
}

void block_give_back(void *block, size_t size) {
  size_t most_bytes = is_training ? TRAINING_BYTES : USUAL_BYTES;
  size_t most_blocks = is_training ? MOST_BLOCKS : USUAL_BLOCKS;
  if (!is_keepable(size) || size > most_bytes / 2) {
    free(block);
    return;
  }
  mutex_lock(&lock);
  while (spare_count > 0 &&
         (spare_count >= most_blocks || spare_bytes + rounded(size) > most_bytes)) {
    free(remove_spare(0));
  }
  spares[spare_count++] = (struct spare){block, rounded(size), *taker_of(block, rounded(size))};
  spare_bytes += rounded(size);
  mutex_unlock(&lock);
}

void block_prepare(void *start, size_t size) {
#ifdef MADV_POPULATE_WRITE
  if (size >= GRAIN / 2) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t lead = (uintptr_t)start % page;
    /* If it fails, the pages come one by one. */
    madvise((char *)start - lead, size + lead, MADV_POPULATE_WRITE);
  }
#else
  (void)start;
  (void)size;
#endif
}
