/* Writing to a closed pipe, or beyond the limit on a file's size, raises a signal that ends a
 * program that does not expect it. Between these two calls it only fails. */
#ifndef PLUGINS_SDK_SIGNALS_H
#define PLUGINS_SDK_SIGNALS_H

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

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

/* Raises neither signal. If it returns false, errno says why. */
static inline bool write_all(int descriptor, const void *bytes, uint64_t size) {
  enum { LARGEST_WRITE = 1 << 30 };
  const char *from = bytes;
  while (size > 0) {
    struct muted_signals signals;
    mute_write_signals(&signals);
    ssize_t done = write(descriptor, from, size < LARGEST_WRITE ? size : LARGEST_WRITE);
    /* A pipe that closes midway raises the signal too, though the write succeeds in part. */
    unmute_write_signals(&signals, done < 0 ? errno : (uint64_t)done < size ? EPIPE : 0);
    if (done >= 0) {
      from += done;
      size -= (uint64_t)done;
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

#endif
