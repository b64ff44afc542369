/* The results, as text and as JUnit XML. */
#ifndef TOOLS_CONFORM_REPORT_H
#define TOOLS_CONFORM_REPORT_H

#include "base/array.h"
#include "record.h"

struct result {
  enum record_kind kind; /* PASSED, FAILED or SKIPPED */
  char *name;
  char *message;
  double seconds;
};

/* Zero is empty. */
struct report {
  ARRAY_OF(struct result) results;
  int counts[RECORD_SKIPPED + 1];
  int caveat_counts[CAVEAT_COUNT];
  int chosen_count;     /* of the results whose names --only matches */
  bool cannot_run_here; /* a required check was skipped */
};

/* Prints it too. False if memory ran out. */
bool report_add(struct report *report, enum record_kind kind, const char *name, const char *message,
                double seconds);
void report_print_summary(const struct report *report);
/* False, after saying why, if it cannot. */
bool report_write_junit(const struct report *report, const char *path);
void report_free(struct report *report);

#endif
