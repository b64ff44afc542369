#include "base/forks.h"

#include "base/array.h"
#include "base/clock.h"

#include <stdatomic.h>

enum { APART = 128, NAP_NS = 100 * 1000, FIRST_PATIENCE_MS = 20, LONGEST_WAIT_MS = 10 * 1000 };

/* The counter of lent holds comes last, so that a sum misses none that is being handed over. */
enum { LENT = 16 };

/* Only their sum counts. Threads that use different ones share no cache line. */
static struct counter { _Alignas(APART) atomic_int holds; } counters[LENT + 1];
static atomic_uint thread_count;
static atomic_bool is_closed;
static pthread_mutex_t forking = PTHREAD_MUTEX_INITIALIZER;

static _Thread_local struct holder {
  int depth;
  atomic_int *holds;
} holder;

static pthread_mutex_t watches_lock = PTHREAD_MUTEX_INITIALIZER;
static struct fork_watch *watches;

static void nap(void) {
  nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
}

static atomic_int *counter_of(struct holder *own) {
  if (own->holds == NULL) {
    own->holds = &counters[thread_count++ % LENT].holds;
  }
  return own->holds;
}

void forks_hold(void) {
  struct holder *own = &holder;
  if (own->depth++ > 0) {
    return;
  }
  atomic_int *holds = counter_of(own);
  for (++*holds; is_closed; ++*holds) {
    --*holds;
    while (is_closed) {
      nap();
    }
  }
}

void forks_release(void) {
  struct holder *own = &holder;
  if (--own->depth == 0) {
    --*own->holds;
  }
}

void forks_lend(void) {
  ++counters[LENT].holds;
}

void forks_adopt(void) {
  holder.holds = &counters[LENT].holds;
  holder.depth++;
}

/* Whether, by then, this thread's is the only hold. */
static bool await_others(int64_t until_ns) {
  for (;; nap()) {
    int sum = 0;
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
      sum += counters[i].holds;
    }
    if (sum == 1 || clock_ns(CLOCK_MONOTONIC) >= until_ns) {
      return sum == 1;
    }
  }
}

/* A holder may be waiting for a thread that has been shut out, so it opens up now and then. One
 * that waits for something outside the process must not stop the fork for good. */
static void before_fork(void) {
  pthread_mutex_lock(&forking);
  forks_hold();
  int64_t last_ns = clock_ns(CLOCK_MONOTONIC) + (int64_t)LONGEST_WAIT_MS * NS_PER_MS;
  for (int64_t patience_ms = FIRST_PATIENCE_MS;; patience_ms += patience_ms / 4) {
    int64_t until_ns = clock_ns(CLOCK_MONOTONIC) + patience_ms * NS_PER_MS;
    is_closed = true;
    if (await_others(until_ns < last_ns ? until_ns : last_ns) || until_ns >= last_ns) {
      return;
    }
    is_closed = false;
    nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
  }
}

static void after_fork(void) {
  is_closed = false;
  forks_release();
  pthread_mutex_unlock(&forking);
}

static void in_child(void) {
  for (size_t i = 0; i < COUNT_OF(counters); i++) {
    counters[i].holds = &counters[i].holds == holder.holds;
  }
  for (const struct fork_watch *watch = watches; watch != NULL; watch = watch->next) {
    watch->mend(watch->context);
  }
  after_fork();
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(before_fork, after_fork, in_child);
}

void forks_watch(struct fork_watch *watch, void (*mend)(void *context), void *context) {
  mutex_lock(&watches_lock);
  *watch = (struct fork_watch){mend, context, watches, &watches};
  if (watches != NULL) {
    watches->link = &watch->next;
  }
  watches = watch;
  mutex_unlock(&watches_lock);
}

void forks_unwatch(struct fork_watch *watch) {
  mutex_lock(&watches_lock);
  *watch->link = watch->next;
  if (watch->next != NULL) {
    watch->next->link = watch->link;
  }
  mutex_unlock(&watches_lock);
}
