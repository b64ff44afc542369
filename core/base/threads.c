#include "base/threads.h"

#include "base/float_mode.h"

#include <signal.h>

int thread_start(pthread_t *thread, void *(*work)(void *context), void *context) {
  sigset_t blocked;
  sigset_t saved;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  sigdelset(&blocked, SIGFPE);
  sigdelset(&blocked, SIGILL);
  pthread_sigmask(SIG_SETMASK, &blocked, &saved);
  uint64_t mode = float_mode_enter();
  int error = pthread_create(thread, NULL, work, context);
  float_mode_leave(mode);
  pthread_sigmask(SIG_SETMASK, &saved, NULL);
  return error;
}
