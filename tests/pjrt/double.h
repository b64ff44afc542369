/* What a test may change in the double while it stands before the real library. */
#ifndef TESTS_PJRT_DOUBLE_H
#define TESTS_PJRT_DOUBLE_H

#include <stdatomic.h>
#include <stdbool.h>

#define DOUBLE_CONTROLS "double_controls"
#define INJECTED "injected failure"

struct double_controls {
  /* Counts the calls that can fail down. The one that takes it to 0 fails. */
  atomic_int countdown;
  /* Buffers then seem to be out of the host's reach, as a GPU's are. */
  atomic_bool is_remote;
  /* Buffers, events and executables that have been made and not destroyed. */
  atomic_int living;
};

#endif
