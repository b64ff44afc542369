#include "base/blocks.h"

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
  return (size + GRAIN - 1) / GRAIN * GRAIN;
}

static void *remove_spare(size_t index) {
  void *block = spares[index].block;
  spare_bytes -= spares[index].size;
  memmove(&spares[index], &spares[index + 1], (--spare_count - index) * sizeof *spares);
  return block;
}

void *block_take(size_t size) {
  if (!is_keepable(size)) {
    return malloc(size);
  }
  void *block = NULL;
  pthread_mutex_lock(&lock);
  for (size_t i = spare_count; block == NULL && i > 0; i--) {
    block = spares[i - 1].size == rounded(size) ? remove_spare(i - 1) : NULL;
  }
  pthread_mutex_unlock(&lock);
  return block != NULL ? block : malloc(rounded(size));
}

void block_give_back(void *block, size_t size) {
  size_t most_bytes = is_training ? TRAINING_BYTES : USUAL_BYTES;
  size_t most_blocks = is_training ? MOST_BLOCKS : USUAL_BLOCKS;
  if (!is_keepable(size) || size > most_bytes / 2) {
    free(block);
    return;
  }
  pthread_mutex_lock(&lock);
  while (spare_count > 0 &&
         (spare_count >= most_blocks || spare_bytes + rounded(size) > most_bytes)) {
    free(remove_spare(0));
  }
  spares[spare_count++] = (struct spare){block, rounded(size)};
  spare_bytes += rounded(size);
  pthread_mutex_unlock(&lock);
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
