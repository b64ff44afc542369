/* Makes one of the process's allocations, or file operations, fail. A program that links this
 * replaces those functions of the C library, for the shared library and its plugins too. */
#ifndef TESTS_FAULTS_INJECT_H
#define TESTS_FAULTS_INJECT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum fault_kind {
  FAULT_MEMORY,         /* one allocation, or the start of one thread */
  FAULT_LASTING_MEMORY, /* and all those after it */
  FAULT_FILE,           /* one operation on a file or folder */
  FAULT_KINDS
};

enum { NO_POINT = -1, FAULT_FRAMES = 16 };

/* Where the fault struck. */
struct fault_site {
  const char *function; /* NULL until it has */
  int depth;
  struct {
    char file[32];
    size_t offset;
  } frames[FAULT_FRAMES]; /* for addr2line */
};

/* Operation number `point` of that kind is to fail, and to fill `site`. */
void inject_plan(enum fault_kind kind, int64_t point, struct fault_site *site);
/* Operations count, and fail, only while this is on. Turning it off ends a lasting fault. */
void inject_watch(bool is_on);
/* Since the plan was made. */
int64_t inject_count(void);
/* Rises with each block that is allocated, and falls again when it is freed. */
int64_t inject_held_memory(void);

#endif
