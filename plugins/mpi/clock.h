/* Waiting without a call that could block for ever: MPI has no timeouts. */
#ifndef PLUGINS_MPI_CLOCK_H
#define PLUGINS_MPI_CLOCK_H

#include <time.h>

static inline double clock_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* For less than a second. */
static inline void nap(double seconds) {
  nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
}

#endif
