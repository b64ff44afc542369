#include "faults/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  SAMPLED_POINTS = 40,
  MOST_OBSERVATIONS = 1 << 16,
  MOST_DESCRIPTORS = 64,
  /* Only a deadlock takes this long. */
  SECONDS_FOR_A_RUN = 120
};

/* NOLINTNEXTLINE(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
__attribute__((weak, visibility("default"))) int __lsan_do_recoverable_leak_check(void);

/* What the children share with the test. */
static struct progress {
  scenario run;
  bool is_first_use;
  enum fault_kind kind;
  int64_t point;
  int64_t stride;
  int64_t end;
  int64_t struck_count;
  struct fault_site site;
  int expected_count; /* -1 until a run without a fault has given them */
  double expected[MOST_OBSERVATIONS];
} * shared;

TF_Status *status;
static int observed_count;
static bool had_struck;

void complain(const char *format, ...) {
  inject_watch(false);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fprintf(stderr, "\n");
  _exit(EXIT_FAILURE);
}

const char *struck_function(void) {
  return shared->site.function;
}

enum fault_kind sweep_kind(void) {
  return shared->kind;
}

void attempt_begin(void) {
  had_struck = struck_function() != NULL;
  TF_SetStatus(status, TF_OK, "");
  inject_watch(true);
}

void attempt_made(const void *object) {
  if (object == NULL) {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "it gave NULL");
  }
}

/* Any other code would send the user looking for a flaw in the model or the installation. */
static bool names_the_cause(void) {
  TF_Code code = TF_GetCode(status);
  return code == TF_RESOURCE_EXHAUSTED ||
         (shared->kind == FAULT_FILE && strstr(TF_Message(status), strerror(EIO)) != NULL);
}

bool attempt_failed(int line) {
  inject_watch(false);
  if (TF_GetCode(status) == TF_OK) {
    return false;
  }
  bool is_excused = !had_struck && struck_function() != NULL;
  if (!is_excused || !names_the_cause()) {
    complain("line %d %s, with code %d: %s", line,
             is_excused ? "blames something else" : "fails without a fault", TF_GetCode(status),
             TF_Message(status));
  }
  return true;
}

static bool is_close(double number, double expected) {
  return number == expected || (isnan(number) && isnan(expected)) ||
         fabs(number - expected) <= 1e-4 * (1 + fabs(expected));
}

void observe(double number) {
  if (observed_count == MOST_OBSERVATIONS) {
    complain("the scenario has too many results");
  }
  double *expected = &shared->expected[observed_count++];
  if (shared->expected_count < 0) {
    *expected = number;
  } else if (!is_close(number, *expected)) {
    complain("result %d is %g, not %g", observed_count - 1, number, *expected);
  }
}

static double sum_of_bytes(const char *bytes, size_t size) {
  double sum = 0;
  for (size_t i = 0; i < size; i++) {
    sum += (unsigned char)bytes[i];
  }
  return sum;
}

void observe_tensor(TF_Tensor *tensor) {
  const void *data = TF_TensorData(tensor);
  size_t size = TF_DataTypeSize(TF_TensorType(tensor));
  observe((double)TF_TensorElementCount(tensor));
  for (int64_t i = 0; i < TF_TensorElementCount(tensor); i++) {
    if (TF_TensorType(tensor) == TF_FLOAT) {
      observe(((const float *)data)[i]);
    } else if (TF_TensorType(tensor) == TF_STRING) {
      const TF_TString *string = (const TF_TString *)data + i;
      observe(sum_of_bytes(TF_StringGetDataPointer(string), TF_StringGetSize(string)));
    } else {
      observe(sum_of_bytes((const char *)data + i * size, size));
    }
  }
  TF_DeleteTensor(tensor);
}

static int64_t open_descriptors(void) {
  int64_t count = 0;
  for (int i = 0; i < MOST_DESCRIPTORS; i++) {
    count += fcntl(i, F_GETFD) >= 0;
  }
  return count;
}

/* Returns whether the process holds more than before. */
static bool run_with_fault_at(int64_t point) {
  int64_t memory = inject_held_memory();
  int64_t descriptors = open_descriptors();
  alarm(SECONDS_FOR_A_RUN);
  inject_plan(shared->kind, point, &shared->site);
  observed_count = 0;
  status = TF_NewStatus();
  shared->run();
  TF_DeleteStatus(status);
  if (shared->expected_count >= 0 && observed_count != shared->expected_count) {
    complain("it has %d results, not %d", observed_count, shared->expected_count);
  }
  shared->expected_count = observed_count;
  return inject_held_memory() > memory || open_descriptors() > descriptors;
}

static void warm_up(void) {
  for (int i = 0; !shared->is_first_use && i < 2; i++) {
    run_with_fault_at(NO_POINT);
  }
}

static void count_points(void) {
  warm_up();
  run_with_fault_at(NO_POINT);
  shared->end = inject_count();
}

/* A leak grows each time. A cache stops, though a thread's spare handles may take eight runs. */
static void try_points(void) {
  enum { REPEATS = 16 };
  warm_up();
  for (; shared->point < shared->end; shared->point += shared->stride) {
    for (int grown = 1; run_with_fault_at(shared->point); grown++) {
      if (grown == REPEATS) {
        complain("it leaks memory or a descriptor");
      }
    }
    shared->struck_count += struck_function() != NULL;
  }
}

/* What the first use allocates is meant to stay, so only a sanitizer can tell a leak. */
static void try_first_use(void) {
  int64_t descriptors = open_descriptors();
  run_with_fault_at(shared->point);
  if (open_descriptors() > descriptors ||
      (__lsan_do_recoverable_leak_check != NULL && __lsan_do_recoverable_leak_check() != 0)) {
    complain("it leaks memory or a descriptor");
  }
  shared->struck_count += struck_function() != NULL;
  shared->point += shared->stride;
}

static bool succeeds_in_child(void (*work)(void)) {
  fflush(NULL);
  pid_t child = fork();
  assert_true(child >= 0);
  if (child == 0) {
    /* cmocka's handlers would go on to the next test. */
    const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
      signal(signals[i], SIG_DFL);
    }
    work();
    _exit(EXIT_SUCCESS);
  }
  int outcome = 0;
  assert_int_equal(waitpid(child, &outcome, 0), child);
  if (WIFSIGNALED(outcome)) {
    fprintf(stderr, "it ends the process: %s\n", strsignal(WTERMSIG(outcome)));
  }
  return outcome == 0;
}

static void report_point(void) {
  static const char *const kinds[] = {"allocation", "lasting allocation", "file operation"};
  fprintf(stderr, "  at %s %lld, in %s:", kinds[shared->kind], (long long)shared->point,
          struck_function() != NULL ? struck_function() : "nothing");
  for (int i = 0; i < shared->site.depth; i++) {
    fprintf(stderr, " %s+%#zx", shared->site.frames[i].file, shared->site.frames[i].offset);
  }
  fprintf(stderr, "\n");
}

static void choose_points(void) {
  const char *choice = getenv("FAULT_SWEEP");
  shared->stride = choice == NULL ? shared->end / SAMPLED_POINTS + 1 : 1;
  shared->point = random_int(0, shared->stride - 1);
  if (choice != NULL && strcmp(choice, "all") != 0) {
    shared->point = strtoll(choice, NULL, 10);
    shared->end = shared->point + 1;
  }
}

static int64_t count_failures(enum fault_kind kind) {
  int64_t failures = 0;
  shared->kind = kind;
  assert_true(succeeds_in_child(count_points));
  choose_points();
  while (shared->point < shared->end) {
    if (!succeeds_in_child(shared->is_first_use ? try_first_use : try_points)) {
      report_point();
      failures++;
      shared->point += shared->stride;
    }
  }
  return failures;
}

static void unmap(void *memory) {
  munmap(memory, sizeof *shared);
}

static void sweep_kinds(scenario run, bool is_first_use) {
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  assert_true(shared != MAP_FAILED);
  test_defer(unmap, shared);
  shared->run = run;
  shared->is_first_use = is_first_use;
  shared->expected_count = -1;
  int64_t failures = 0;
  for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++) {
    failures += count_failures(kind);
  }
  print_message("%lld faults were survived, and %lld were not\n", (long long)shared->struck_count,
                (long long)failures);
  if (failures > 0 || shared->struck_count == 0) {
    test_fail("the sweep has failed");
  }
}

void sweep(scenario run) {
  sweep_kinds(run, false);
}

void sweep_first_use(scenario run) {
  sweep_kinds(run, true);
}
