#include "check.h"

#include "base/arena.h"
#include "settings.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
  int first;
  int next;
  int pipe;
  int output; /* the file behind standard output and error, or -1 */
  char *doing;
  bool is_used;
  bool has_chosen; /* a check since check_prepare_with, in this worker or an earlier one */
  bool may_print;
  check_body prepare;
  const void *prepared;
  struct record record;
  struct arena memory;
} worker;

static _Thread_local tfp_status thread_status;

static void send_record(enum record_kind kind) {
  worker.record.kind = kind;
  if (write(worker.pipe, &worker.record, sizeof worker.record) != sizeof worker.record) {
    _exit(EXIT_FAILURE);
  }
}

/* Through exit, since a plugin's destructors are under test too. */
static _Noreturn void leave(enum record_kind kind) {
  worker.record = (struct record){.index = worker.next, .name = "plugin/exit"};
  worker.doing[0] = '\0';
  send_record(kind);
  exit(EXIT_SUCCESS);
}

void worker_run(void (*suite)(void), int first, int pipe, int output, char *doing) {
  worker.first = first;
  worker.pipe = pipe;
  worker.output = output;
  worker.doing = doing;
  suite();
  leave(RECORD_FINISHED);
}

#define FORMAT_INTO(buffer, size, format)                                                          \
  do {                                                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(buffer, size, format, arguments);                                                    \
    va_end(arguments);                                                                             \
  } while (0)

void check_fail(const char *format, ...) {
  /* The first thread to fail keeps it. */
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  FORMAT_INTO(worker.record.message, sizeof worker.record.message, format);
  send_record(RECORD_FAILED);
  _exit(EXIT_FAILURE);
}

void check_skip(const char *format, ...) {
  worker.record.kind = RECORD_SKIPPED;
  FORMAT_INTO(worker.record.message, sizeof worker.record.message, format);
}

void check_note(const char *format, ...) {
  FORMAT_INTO(worker.record.message, sizeof worker.record.message, format);
}

void check_caveat(enum caveat caveat) {
  worker.record.caveats[caveat] = true;
}

void check_doing(const char *format, ...) {
  FORMAT_INTO(worker.doing, DOING_SIZE, format);
}

void check_allow_printing(void) {
  worker.may_print = true;
}

static const char *code_name(tfp_code code) {
  static const char *const names[] = {"OK",
                                      "CANCELLED",
                                      "UNKNOWN",
                                      "INVALID_ARGUMENT",
                                      "DEADLINE_EXCEEDED",
                                      "NOT_FOUND",
                                      "ALREADY_EXISTS",
                                      "PERMISSION_DENIED",
                                      "RESOURCE_EXHAUSTED",
                                      "FAILED_PRECONDITION",
                                      "ABORTED",
                                      "OUT_OF_RANGE",
                                      "UNIMPLEMENTED",
                                      "INTERNAL",
                                      "UNAVAILABLE",
                                      "DATA_LOSS",
                                      "UNAUTHENTICATED"};
  return code >= 0 && (size_t)code < COUNT_OF(names) ? names[code] : "a number that is no code";
}

tfp_status *check_status(void) {
  return &thread_status;
}

void check_code(tfp_code code, tfp_code expected, tfp_status *status, const char *what) {
  const char *message = status_message(status);
  EXPECT(code == expected, "%s gave %s instead of %s%s%s", what, code_name(code),
         code_name(expected), message[0] != '\0' ? ": " : "", message);
  EXPECT(code == TFP_OK || (status->code == code && message[0] != '\0'),
         "%s gave %s without describing it in the status; return tfp_host.fail", what,
         code_name(code));
  status_clear(status);
}

void *check_memory(size_t count, size_t size) {
  void *memory = arena_zeroed(&worker.memory, count, size);
  EXPECT(memory != NULL, "out of memory");
  return memory;
}

char *check_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char *text = check_memory(size, 1);
  va_start(arguments, format);
  vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return text;
}

static void expect_silence(void) {
  char said[200] = "";
  fflush(NULL);
  if (worker.output < 0 || pread(worker.output, said, sizeof said - 1, 0) <= 0) {
    return;
  }
  EXPECT(ftruncate(worker.output, 0) == 0, "cannot empty the captured output");
  EXPECT(worker.may_print, "it printed, instead of using tfp_host.log: %s", said);
}

static void perform(check_body body, const void *subject) {
  worker.may_print = false;
  worker.doing[0] = '\0';
  send_record(RECORD_BEGUN);
  worker.record.kind = RECORD_PASSED;
  if (worker.prepare != NULL) {
    worker.prepare(worker.prepared);
    worker.prepare = NULL;
    worker.doing[0] = '\0';
  }
  body(subject);
  worker.doing[0] = '\0';
  expect_silence();
  send_record(worker.record.kind);
  status_clear(&thread_status);
  arena_free(&worker.memory);
}

static void run_if_chosen(const char *group, const char *name, bool is_chosen, check_body body,
                          const void *subject) {
  worker.record = (struct record){.index = worker.next++};
  snprintf(worker.record.name, sizeof worker.record.name, "%s/%s", group, name);
  is_chosen = is_chosen || settings_choose(worker.record.name);
  worker.has_chosen |= is_chosen;
  if (worker.record.index >= worker.first && is_chosen) {
    worker.is_used = true;
    perform(body, subject);
  }
}

void check_run(const char *group, const char *name, check_body body, const void *subject) {
  run_if_chosen(group, name, false, body, subject);
}

void check_clean_up(const char *group, check_body body, const void *subject) {
  run_if_chosen(group, "clean-up", worker.has_chosen, body, subject);
  check_prepare_with(NULL, NULL);
}

void check_run_all(const char *group, const struct named_check *checks, size_t count,
                   const void *subject) {
  for (size_t i = 0; i < count; i++) {
    check_run(group, checks[i].name, checks[i].body, subject);
  }
}

void check_require(const char *name, check_body body) {
  worker.record = (struct record){.index = worker.next++, .is_required = true};
  snprintf(worker.record.name, sizeof worker.record.name, "%s", name);
  perform(body, NULL);
  if (worker.record.kind == RECORD_SKIPPED) {
    _exit(EXIT_SUCCESS);
  }
}

void check_prepare_with(check_body prepare, const void *subject) {
  worker.has_chosen = false;
  worker.prepare = prepare;
  worker.prepared = subject;
}

void check_fresh_process(void) {
  if (worker.is_used) {
    leave(RECORD_RESTART);
  }
}

struct team_member {
  pthread_t thread;
  pthread_barrier_t *start;
  void (*task)(void *context, int thread);
  void *context;
  int number;
};

static void *run_member(void *argument) {
  struct team_member *member = argument;
  pthread_barrier_wait(member->start);
  member->task(member->context, member->number);
  status_clear(&thread_status);
  return NULL;
}

void check_threads(void (*task)(void *context, int thread), void *context) {
  pthread_barrier_t start;
  pthread_barrier_init(&start, NULL, CHECK_THREADS);
  struct team_member team[CHECK_THREADS];
  for (int i = 0; i < CHECK_THREADS; i++) {
    team[i] = (struct team_member){.start = &start, .task = task, .context = context, .number = i};
    EXPECT(pthread_create(&team[i].thread, NULL, run_member, &team[i]) == 0,
           "cannot start a thread");
  }
  for (int i = 0; i < CHECK_THREADS; i++) {
    pthread_join(team[i].thread, NULL);
  }
  pthread_barrier_destroy(&start);
}
