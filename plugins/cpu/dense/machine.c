#include "cpu/dense/machine.h"

#include <pthread.h>
#include <unistd.h>

enum {
  /* Handing work to another thread costs about as much as a quarter of this. */
  OPERATIONS_PER_THREAD = 12000,
  /* More than one, so that a thread that is held up leaves work for the others. */
  TASKS_PER_THREAD = 4
};

static struct caches caches = {(32 << 10) / sizeof(float), (512 << 10) / sizeof(float)};

static void read_caches(void) {
#ifdef _SC_LEVEL2_CACHE_SIZE
  int64_t first = sysconf(_SC_LEVEL1_DCACHE_SIZE) / (int64_t)sizeof(float);
  int64_t second = sysconf(_SC_LEVEL2_CACHE_SIZE) / (int64_t)sizeof(float);
  if (first > 0 && second > first) {
    caches = (struct caches){first, second};
  }
#endif
}

struct caches machine_caches(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_caches);
  return caches;
}

int64_t useful_threads(double operations, int32_t threads) {
  double useful = operations / OPERATIONS_PER_THREAD;
  return useful >= threads ? threads : max_i64(1, (int64_t)useful);
}

int64_t task_count(int64_t units, int64_t threads) {
  return threads == 1 ? 1 : min_i64(units, threads * TASKS_PER_THREAD);
}
