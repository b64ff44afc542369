/* Writing to a closed pipe, or beyond the limit on a file's size, raises a signal that ends a
 * program that does not expect it. Between these two calls it only fails. */
#ifndef PLUGINS_SDK_SIGNALS_H
#define PLUGINS_SDK_SIGNALS_H

#include <errno.h>
#include <signal.h>
#include <time.h>

struct muted_signals {
  sigset_t earlier_mask;
  sigset_t muted;
};

static inline void mute_write_signals(struct muted_signals *signals) {
  sigemptyset(&signals->muted);
  sigaddset(&signals->muted, SIGPIPE);
  sigaddset(&signals->muted, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals->muted, &signals->earlier_mask);
}

/* `error` is the errno of the write if that failed, and otherwise 0. It leaves errno as that. */
static inline void unmute_write_signals(struct muted_signals *signals, int error) {
  if (error == EPIPE || error == EFBIG) {
    sigdelset(&signals->muted, error == EPIPE ? SIGXFSZ : SIGPIPE);
    sigtimedwait(&signals->muted, NULL, &(struct timespec){0});
  }
  pthread_sigmask(SIG_SETMASK, &signals->earlier_mask, NULL);
  errno = error;
}

#endif
