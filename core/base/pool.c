/* Each thread is dealt a contiguous share of a loop, so that it meets the same data from one loop
 * to the next. It works from the front of its own share and then steals from the backs of the
 * others. A loop is over when its tasks are: a worker that never got a CPU holds nobody up. */
#include "base/pool.h"

#include "base/budget.h"
#include "base/clock.h"
#include "base/event_count.h"
#include "base/float_mode.h"
#include "base/log.h"
#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
  MOST_THREADS = 4096,
  /* Two cache lines, which processors fetch as a pair. */
  APART = 128,
  /* Longer than the usual serial stretch between two loops of a model. */
  SPIN_NS = 500 * 1000,
  /* A spinning thread offers its CPU this often, in case the machine is oversubscribed. */
  POLLS_PER_YIELD = 256
};

struct share {
  /* Whoever lowers this from above 0 owns a task. That keeps the loop from ending, and so makes the
   * other fields safe to read. */
  _Alignas(APART) _Atomic int64_t unclaimed;
  int64_t front; /* the owner's */
  _Atomic int64_t back;
  tfp_task task;
  void *context;
  uint64_t float_mode;
  struct budget *budget;

  tfp_pool *pool;
  pthread_t thread;
};

struct tfp_pool {
  int32_t threads;
  _Atomic bool stopping;

  /* 0, or the process_epoch in which the present loop began. */
  _Alignas(APART) _Atomic uint32_t busy;
  uint32_t workers_epoch;
  int32_t workers;
  event_count work_arrived;

  _Alignas(APART) _Atomic int64_t unfinished;
  _Alignas(APART) event_count loop_finished;

  struct share shares[];
};

/* Rises in a forked child, where the workers and any loop in progress are gone. */
static _Atomic uint32_t process_epoch = 1;
static pthread_once_t fork_handler_once = PTHREAD_ONCE_INIT;

static void note_fork(void) {
  atomic_fetch_add(&process_epoch, 1);
}

static void watch_forks(void) {
  pthread_atfork(NULL, NULL, note_fork);
}

static void relax(void) {
#if defined(__SSE__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

typedef bool (*condition)(struct share *share);

static bool has_work(struct share *share) {
  return atomic_load_explicit(&share->unclaimed, memory_order_relaxed) > 0 ||
         atomic_load_explicit(&share->pool->stopping, memory_order_relaxed);
}

static bool loop_is_over(struct share *share) {
  return atomic_load_explicit(&share->pool->unfinished, memory_order_acquire) == 0;
}

/* Spins, then sleeps once. The condition may be false again by the time that it returns. */
static inline void await(condition holds, struct share *share, event_count *event) {
  int64_t deadline = 0;
  for (;;) {
    for (int poll = 0; poll < POLLS_PER_YIELD; poll++) {
      if (holds(share)) {
        return;
      }
      relax();
    }
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (deadline == 0) {
      deadline = now + SPIN_NS;
    } else if (now > deadline) {
      break;
    }
    sched_yield();
  }
  uint32_t prepared = event_prepare(event);
  if (!holds(share)) {
    event_wait(event, prepared);
  }
}

static bool claim(struct share *share) {
  return atomic_load_explicit(&share->unclaimed, memory_order_relaxed) > 0 &&
         atomic_fetch_sub_explicit(&share->unclaimed, 1, memory_order_acquire) > 0;
}

/* Workers round and flush as the caller does, or results would depend on who ran a task. */
static void work_like_the_caller(const struct share *share) {
  if (float_mode() != share->float_mode) {
    set_float_mode(share->float_mode);
  }
  if (budgets_are_used()) {
    budget_switch(share->budget);
  }
}

/* Runs tasks from the first `sharers` shares until none is left. True if that ended the loop. */
static bool work(tfp_pool *pool, int32_t worker, int32_t sharers) {
  int64_t done = 0;
  int32_t owner = worker;
  for (int32_t visited = 0; visited < sharers; visited++) {
    struct share *share = &pool->shares[owner];
    while (claim(share)) {
      if (done++ == 0 && worker != 0) {
        work_like_the_caller(share);
      }
      int64_t index = owner == worker
                          ? share->front++
                          : atomic_fetch_sub_explicit(&share->back, 1, memory_order_relaxed) - 1;
      share->task(share->context, index, worker);
    }
    owner = owner + 1 == sharers ? 0 : owner + 1;
  }
  return done > 0 && atomic_fetch_sub(&pool->unfinished, done) == done;
}

static void *worker_main(void *argument) {
  struct share *share = argument;
  tfp_pool *pool = share->pool;
  pthread_setname_np(pthread_self(), "tfplug-worker");
  while (!atomic_load(&pool->stopping)) {
    if (work(pool, (int32_t)(share - pool->shares), pool->threads)) {
      event_notify(&pool->loop_finished);
    }
    await(has_work, share, &pool->work_arrived);
  }
  return NULL;
}

static void start_workers(tfp_pool *pool, uint32_t epoch) {
  for (int32_t i = 0; i < pool->threads; i++) {
    atomic_store(&pool->shares[i].unclaimed, 0);
  }
  for (pool->workers = 0; pool->workers < pool->threads - 1; pool->workers++) {
    struct share *share = &pool->shares[pool->workers + 1];
    int error = thread_start(&share->thread, worker_main, share);
    if (error != 0) {
      log_message(TFP_LOG_WARNING, "only %d of %d threads could start: %s", pool->workers + 1,
                  pool->threads, strerror(error));
      break;
    }
  }
  pool->workers_epoch = epoch;
}

static void deal(tfp_pool *pool, int32_t sharers, int64_t count, tfp_task task, void *context) {
  atomic_store_explicit(&pool->unfinished, count, memory_order_relaxed);
  uint64_t mode = float_mode();
  struct budget *budget = budgets_are_used() ? budget_current() : NULL;
  int64_t each = count / sharers;
  int64_t extra = count % sharers;
  int64_t front = 0;
  for (int32_t i = 0; i < sharers; i++) {
    struct share *share = &pool->shares[i];
    int64_t size = each + (i < extra);
    share->task = task;
    share->context = context;
    share->float_mode = mode;
    share->budget = budget;
    share->front = front;
    front += size;
    atomic_store_explicit(&share->back, front, memory_order_relaxed);
    atomic_store_explicit(&share->unclaimed, size, memory_order_release);
  }
  event_notify(&pool->work_arrived);
}

void pool_run(tfp_pool *pool, int64_t count, tfp_task task, void *context) {
  uint32_t epoch = atomic_load_explicit(&process_epoch, memory_order_relaxed);
  if (count <= 1 || pool_threads(pool) == 1 || atomic_exchange(&pool->busy, epoch) == epoch) {
    for (int64_t index = 0; index < count; index++) {
      task(context, index, 0);
    }
    return;
  }
  if (pool->workers_epoch != epoch) {
    start_workers(pool, epoch);
  }
  int32_t sharers = count < pool->threads ? (int32_t)count : pool->threads;
  deal(pool, sharers, count, task, context);
  work(pool, 0, sharers);
  while (!loop_is_over(pool->shares)) {
    await(loop_is_over, pool->shares, &pool->loop_finished);
  }
  atomic_store_explicit(&pool->busy, 0, memory_order_release);
}

tfp_code pool_create(int32_t threads, tfp_pool **pool, tfp_status *status) {
  if (threads < 1 || threads > MOST_THREADS) {
    return FAIL(status, TFP_INVALID_ARGUMENT, "%d threads were requested; ask for 1 to %d", threads,
                MOST_THREADS);
  }
  pthread_once(&fork_handler_once, watch_forks);
  size_t size = sizeof(tfp_pool) + (size_t)threads * sizeof(struct share);
  tfp_pool *created = aligned_alloc(APART, size);
  if (created == NULL) {
    return status_no_memory(status);
  }
  memset(created, 0, size);
  created->threads = threads;
  for (int32_t i = 0; i < threads; i++) {
    created->shares[i].pool = created;
  }
  *pool = created;
  return TFP_OK;
}

void pool_destroy(tfp_pool *pool) {
  if (pool != NULL && pool->workers_epoch == atomic_load(&process_epoch)) {
    atomic_store(&pool->stopping, true);
    event_notify(&pool->work_arrived);
    for (int32_t i = 1; i <= pool->workers; i++) {
      pthread_join(pool->shares[i].thread, NULL);
    }
  }
  free(pool);
}

int32_t pool_threads(const tfp_pool *pool) {
  return pool == NULL ? 1 : pool->threads;
}
