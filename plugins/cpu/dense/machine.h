/* What blocking and threading need to know about the processor. */
#ifndef PLUGINS_CPU_DENSE_MACHINE_H
#define PLUGINS_CPU_DENSE_MACHINE_H

#include "cpu/cpu.h"

/* One core's data caches, in floats. */
struct caches {
  int64_t first;
  int64_t second;
};
struct caches machine_caches(void);

/* How many threads are worth waking for about this many vector operations. At least 1. */
int64_t useful_threads(double operations, int32_t threads);
/* How many tasks to make of `units` equal pieces of work. */
int64_t task_count(int64_t units, int64_t threads);
/* parallel_for, without the detour for one task. */
static inline void run_tasks(tfp_pool *pool, int64_t count, tfp_task task, void *context) {
  if (count == 1) {
    task(context, 0, 0);
  } else {
    host->call->parallel_for(pool, count, task, context);
  }
}

/* The first of `units` that task `index` of `count` takes. */
static inline int64_t share_start(int64_t units, int64_t count, int64_t index) {
  return count == 1 ? units * index : units / count * index + units % count * index / count;
}

/* Adds an array to a layout of scratch, and returns its offset in bytes, a multiple of 64. A total
 * that no machine has stops growing, and the host then fails to allocate it. */
static inline int64_t scratch_add_array(int64_t *total, int64_t count, int64_t size) {
  const int64_t most = INT64_C(1) << 56;
  int64_t offset = *total;
  *total = count > most / size ? most : min_i64(most, offset + round_up(count * size, 64));
  return offset;
}

static inline int64_t scratch_add(int64_t *total, int64_t bytes) {
  return scratch_add_array(total, bytes, 1);
}

static inline int64_t scratch_add_floats(int64_t *total, int64_t count) {
  return scratch_add_array(total, count, sizeof(float));
}

static inline void *scratch_at(void *scratch, int64_t offset) {
  return offset == 0 ? scratch : (char *)scratch + offset;
}

#endif
