#include "sdk/threads.h"

#include <signal.h>

/* musl's default of 128 KiB leaves the libraries behind plugins too little room. */
enum { LEAST_STACK = 2 << 20 };

static int create_with_stack(pthread_t *thread, void *(*work)(void *context), void *context) {
  pthread_attr_t attributes;
  int error = pthread_attr_init(&attributes);
  if (error != 0) {
    return error;
  }
  size_t size = 0;
  pthread_attr_getstacksize(&attributes, &size);
  if (size < LEAST_STACK) {
    pthread_attr_setstacksize(&attributes, LEAST_STACK);
  }
  error = pthread_create(thread, &attributes, work, context);
  pthread_attr_destroy(&attributes);
  return error;
}

int start_thread(pthread_t *thread, void *(*work)(void *context), void *context) {
  sigset_t blocked;
  sigset_t saved;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  sigdelset(&blocked, SIGFPE);
  sigdelset(&blocked, SIGILL);
  pthread_sigmask(SIG_SETMASK, &blocked, &saved);
  int error = create_with_stack(thread, work, context);
  pthread_sigmask(SIG_SETMASK, &saved, NULL);
  return error;
}
