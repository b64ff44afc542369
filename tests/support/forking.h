/* qemu-user 7 crashes when the child of a process with threads starts one. */
#ifndef TESTS_SUPPORT_FORKING_H
#define TESTS_SUPPORT_FORKING_H

#include "support/scope.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static inline void *pass_through(void *gate) {
  pthread_mutex_lock(gate);
  pthread_mutex_unlock(gate);
  return NULL;
}

/* It asks the platform alone, with nothing of the library's. */
static inline bool children_start_threads(void) {
  pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
  pthread_t thread;
  pthread_mutex_lock(&gate);
  assert_int_equal(pthread_create(&thread, NULL, pass_through, &gate), 0);
  pid_t child = fork();
  pthread_mutex_unlock(&gate);
  if (child == 0) {
    pthread_mutex_t open_gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_t own;
    _exit(pthread_create(&own, NULL, pass_through, &open_gate) != 0 ||
          pthread_join(own, NULL) != 0);
  }
  int outcome = -1;
  assert_int_equal(waitpid(child, &outcome, 0), child);
  pthread_join(thread, NULL);
  return outcome == 0;
}

#endif
