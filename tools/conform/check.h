/* How checks are written. They run in a worker process, which a failure ends: a check cleans up
 * only when it passes. The next worker runs the suite again from the top and leaves out what has
 * been done, so the suite must name the same checks in the same order every time. */
#ifndef TOOLS_CONFORM_CHECK_H
#define TOOLS_CONFORM_CHECK_H

#include "base/array.h"
#include "base/status.h"
#include "record.h"

#include <stdint.h>

typedef void (*check_body)(const void *subject);

struct named_check {
  const char *name;
  check_body body;
};

/* Runs a check named "GROUP/NAME". */
void check_run(const char *group, const char *name, check_body body, const void *subject);
void check_run_all(const char *group, const struct named_check *checks, size_t count,
                   const void *subject);
/* One that every worker runs, and without which the suite cannot go on. */
void check_require(const char *name, check_body body);
/* The next check that runs, if any does before the next such call, begins with `prepare`. */
void check_prepare_with(check_body prepare, const void *subject);
/* Ends what that began, with "GROUP/clean-up". It runs if any check between them did. */
void check_clean_up(const char *group, check_body body, const void *subject);
/* The next check starts in a process in which no other has run, apart from the required ones. */
void check_fresh_process(void);

/* These two may be called from any thread. */
_Noreturn void check_fail(const char *format, ...) TFP_PRINTF(1, 2);
void check_code(tfp_code code, tfp_code expected, tfp_status *status, const char *what);

#define EXPECT(condition, ...) ((condition) ? (void)0 : check_fail(__VA_ARGS__))

/* A status for one call on this thread. */
tfp_status *check_status(void);
/* `call` is given check_status(), and must succeed. */
#define MUST(call, what) check_code((call), TFP_OK, check_status(), (what))
/* It must fail with that code, and describe the failure in its status. */
#define MUST_FAIL(call, code, what) check_code((call), (code), check_status(), (what))

/* The check counts as skipped when it returns. */
void check_skip(const char *format, ...) TFP_PRINTF(1, 2);
/* What a check that passes says of itself. */
void check_note(const char *format, ...) TFP_PRINTF(1, 2);
/* The summary counts these. */
void check_caveat(enum caveat caveat);
/* The case at hand, which a failure, a crash or a hang will name. */
void check_doing(const char *format, ...) TFP_PRINTF(1, 2);
/* Otherwise a check fails if the plugin prints. */
void check_allow_printing(void);

/* These last until the check ends, and are for the check's own thread. Memory is zeroed. */
void *check_memory(size_t count, size_t size);
char *check_format(const char *format, ...) TFP_PRINTF(1, 2);

/* Calls `task` on several new threads at once, and waits for them. */
enum { CHECK_THREADS = 3 };
void check_threads(void (*task)(void *context, int thread), void *context);

#endif
