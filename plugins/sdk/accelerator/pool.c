#include "sdk/accelerator/memory.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

/* Sizes are rounded up to one of eight steps between powers of two, so at most an eighth is lost.
 */
enum { SMALLEST = 256, STEP_BITS = 3, BINS = 64 << STEP_BITS };

struct block {
  struct block *next;
  void *memory;
  void *stream; /* whose queued work may still use it, or NULL */
  uint64_t size;
};

struct memory_pool {
  const struct memory_source *source;
  void *device;
  pthread_mutex_t lock;
  uint64_t limit;
  tfp_memory_statistics counts;
  struct block *unused[BINS];
};

/* `size` is below 2^63. */
static uint64_t rounded(uint64_t size, size_t *bin) {
  uint64_t last = (size < SMALLEST ? SMALLEST : size) - 1;
  int shift = 63 - __builtin_clzll(last) - STEP_BITS;
  *bin = ((size_t)shift << STEP_BITS) + (size_t)(last >> shift);
  return ((last >> shift) + 1) << shift;
}

struct memory_pool *memory_pool_create(const struct memory_source *source, void *device,
                                       uint64_t limit) {
  struct memory_pool *pool = calloc(1, sizeof *pool);
  if (pool != NULL) {
    pool->source = source;
    pool->device = device;
    pool->limit = limit < INT64_MAX ? limit : INT64_MAX;
    pthread_mutex_init(&pool->lock, NULL);
  }
  return pool;
}

static void release_block(struct memory_pool *pool, void *memory, uint64_t size) {
  pool->source->release(pool->device, memory);
  pool->counts.reserved_bytes -= size;
}

/* The largest first, until the pool holds no more than `target`. */
static void shrink(struct memory_pool *pool, uint64_t target) {
  for (size_t bin = BINS; bin-- > 0;) {
    while (pool->unused[bin] != NULL && pool->counts.reserved_bytes > target) {
      struct block *block = pool->unused[bin];
      pool->unused[bin] = block->next;
      release_block(pool, block->memory, block->size);
      free(block);
    }
  }
}

void memory_pool_destroy(struct memory_pool *pool) {
  if (pool != NULL) {
    shrink(pool, 0);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
  }
}

static void *take_unused(struct memory_pool *pool, size_t bin, const void *stream) {
  for (struct block **link = &pool->unused[bin]; *link != NULL; link = &(*link)->next) {
    struct block *block = *link;
    if (block->stream == stream || block->stream == NULL) {
      void *memory = block->memory;
      *link = block->next;
      free(block);
      return memory;
    }
  }
  return NULL;
}

static tfp_code exhausted(const struct memory_pool *pool, uint64_t size, const char *cause,
                          tfp_status *status) {
  return FAIL(status, TFP_RESOURCE_EXHAUSTED,
              "cannot allocate %" PRIu64 " bytes, with %" PRIu64 " in use and a limit of %" PRIu64
              " (%s); use a smaller batch",
              size, pool->counts.used_bytes, pool->limit, cause);
}

static tfp_code reserve(struct memory_pool *pool, uint64_t asked, uint64_t size, void **memory,
                        tfp_status *status) {
  tfp_memory_statistics *counts = &pool->counts;
  if (size > pool->limit - counts->used_bytes) {
    return exhausted(pool, asked, "the limit is in the way", status);
  }
  shrink(pool, pool->limit - size);
  tfp_code code = pool->source->reserve(pool->device, size, memory, status);
  if (code == TFP_RESOURCE_EXHAUSTED && counts->reserved_bytes > counts->used_bytes) {
    forget_failure(status);
    shrink(pool, 0);
    code = pool->source->reserve(pool->device, size, memory, status);
  }
  if (code == TFP_OK) {
    counts->reserved_bytes += size;
  }
  return code == TFP_RESOURCE_EXHAUSTED
             ? exhausted(pool, asked, host->status_message(status), status)
             : code;
}

static tfp_code allocate(struct memory_pool *pool, void *stream, uint64_t asked, void **memory,
                         tfp_status *status) {
  tfp_memory_statistics *counts = &pool->counts;
  if (asked > pool->limit) {
    return exhausted(pool, asked, "the limit is in the way", status);
  }
  size_t bin = 0;
  uint64_t size = rounded(asked, &bin);
  *memory = take_unused(pool, bin, stream);
  if (*memory == NULL) {
    TRY(reserve(pool, asked, size, memory, status));
  }
  counts->used_bytes += size;
  if (counts->used_bytes > counts->peak_bytes) {
    counts->peak_bytes = counts->used_bytes;
  }
  return TFP_OK;
}

tfp_code memory_pool_allocate(struct memory_pool *pool, void *stream, uint64_t size, void **memory,
                              tfp_status *status) {
  pthread_mutex_lock(&pool->lock);
  tfp_code code = allocate(pool, stream, size, memory, status);
  pthread_mutex_unlock(&pool->lock);
  return code;
}

void memory_pool_deallocate(struct memory_pool *pool, void *stream, void *memory, uint64_t size) {
  size_t bin = 0;
  size = rounded(size, &bin);
  struct block *block = malloc(sizeof *block);
  pthread_mutex_lock(&pool->lock);
  pool->counts.used_bytes -= size;
  if (block == NULL) {
    release_block(pool, memory, size);
  } else {
    *block = (struct block){pool->unused[bin], memory, stream, size};
    pool->unused[bin] = block;
  }
  pthread_mutex_unlock(&pool->lock);
}

void memory_pool_statistics(struct memory_pool *pool, tfp_memory_statistics *statistics) {
  pthread_mutex_lock(&pool->lock);
  tfp_memory_statistics counts = pool->counts;
  pthread_mutex_unlock(&pool->lock);
  counts.struct_size = statistics->struct_size;
  *statistics = counts;
}

void memory_pool_forget_stream(struct memory_pool *pool, void *stream) {
  pthread_mutex_lock(&pool->lock);
  for (size_t bin = 0; bin < BINS; bin++) {
    for (struct block *block = pool->unused[bin]; block != NULL; block = block->next) {
      block->stream = block->stream == stream ? NULL : block->stream;
    }
  }
  pthread_mutex_unlock(&pool->lock);
}
