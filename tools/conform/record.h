/* What a worker process tells its supervisor. */
#ifndef TOOLS_CONFORM_RECORD_H
#define TOOLS_CONFORM_RECORD_H

#include <stdbool.h>
#include <stddef.h>

enum record_kind {
  RECORD_PASSED,
  RECORD_FAILED,
  RECORD_SKIPPED,
  RECORD_BEGUN,
  RECORD_RESTART, /* it is exiting, and wants a successor to start at `index` */
  RECORD_FINISHED /* it is exiting after the last check */
};

/* What a kernel that passed was spared. */
enum caveat { CAVEAT_NO_REFERENCE, CAVEAT_MISSED_TYPES, CAVEAT_COUNT };

/* Smaller than PIPE_BUF, so that it is written in one piece. */
struct record {
  enum record_kind kind;
  int index; /* of the check, in the order of the suite */
  bool is_required;
  bool caveats[CAVEAT_COUNT];
  char name[160];
  char message[1800];
};

/* A page that the two share, so that a crash can be told with the case that caused it. */
enum { DOING_SIZE = 1024 };

/* The worker's side. It runs the checks from index `first` on, and never returns. */
_Noreturn void worker_run(void (*suite)(void), int first, int pipe, int output, char *doing);

#endif
