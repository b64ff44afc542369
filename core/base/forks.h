/* Makes `fork` safe while other threads work. A child has only the thread that forked, so a fork
 * waits until no other thread holds a lock, and then mends what had threads of its own. */
#ifndef CORE_BASE_FORKS_H
#define CORE_BASE_FORKS_H

#include <pthread.h>

/* Between these, another thread's `fork` waits, for some seconds at most. They nest. */
void forks_hold(void);
void forks_release(void);
/* A thread that holds forks takes one more hold, for another to adopt and later release. */
void forks_lend(void);
void forks_adopt(void);

/* For every mutex that a child may need. */
static inline void mutex_lock(pthread_mutex_t *mutex) {
  forks_hold();
  pthread_mutex_lock(mutex);
}

static inline void mutex_unlock(pthread_mutex_t *mutex) {
  pthread_mutex_unlock(mutex);
  forks_release();
}

/* The caller's, until forks_unwatch. `mend` runs in a new child, while that has one thread. */
struct fork_watch {
  void (*mend)(void *context);
  void *context;
  struct fork_watch *next;
  struct fork_watch **link;
};
void forks_watch(struct fork_watch *watch, void (*mend)(void *context), void *context);
void forks_unwatch(struct fork_watch *watch);

#endif
