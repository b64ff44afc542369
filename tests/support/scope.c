#include "support/scope.h"

#include "support/graphs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SEED = 1 };

struct deferred {
  struct deferred *earlier;
  void (*release)(void *object);
  void *object;
};

static struct deferred *latest;
static char case_text[512];
static char step_text[128];
static const char *current_file = __FILE__;
static int current_line;
static uint64_t random_state = DEFAULT_SEED;

void test_release(void) {
  while (latest != NULL) {
    struct deferred entry = *latest;
    free(latest);
    latest = entry.earlier;
    entry.release(entry.object);
  }
}

int test_teardown(void **state) {
  (void)state;
  test_release();
  use_threads(1);
  case_text[0] = '\0';
  step_text[0] = '\0';
  random_state = DEFAULT_SEED;
  return 0;
}

void *test_defer(void (*release)(void *object), void *object) {
  struct deferred *entry = malloc(sizeof *entry);
  if (entry == NULL) {
    release(object);
    test_fail("out of memory");
  }
  *entry = (struct deferred){latest, release, object};
  latest = entry;
  return object;
}

void *test_memory(size_t count, size_t size) {
  void *memory = calloc(count > 0 ? count : 1, size > 0 ? size : 1);
  if (memory == NULL) {
    test_fail("out of memory");
  }
  return test_defer(free, memory);
}

char *test_format(const char *format, ...) {
  char *text = NULL;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (size < 0) {
    test_fail("out of memory");
  }
  return test_defer(free, text);
}

static void delete_status(void *status) {
  TF_DeleteStatus(status);
}

TF_Status *test_status(void) {
  return test_defer(delete_status, TF_NewStatus());
}

void test_case(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(case_text, sizeof case_text, format, arguments);
  va_end(arguments);
}

void test_step(const char *step) {
  snprintf(step_text, sizeof step_text, "%s", step);
}

void test_locate(const char *file, int line) {
  current_file = file;
  current_line = line;
}

void test_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fprintf(stderr, "\n");
  if (case_text[0] != '\0') {
    fprintf(stderr, "case: %s\n", case_text);
  }
  if (step_text[0] != '\0') {
    fprintf(stderr, "step: %s\n", step_text);
  }
  _fail(current_file, current_line);
  abort();
}

static const char *code_name(TF_Code code) {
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
  return (size_t)code < sizeof names / sizeof *names ? names[code] : "no code";
}

void expect_status(const TF_Status *status, TF_Code code, const char *fragment) {
  if (TF_GetCode(status) != code) {
    test_fail("expected %s, got %s: %s", code_name(code), code_name(TF_GetCode(status)),
              TF_Message(status));
  }
  expect_contains(TF_Message(status), fragment);
}

void expect_contains(const char *text, const char *fragment) {
  if (strstr(text, fragment) == NULL) {
    test_fail("expected \"%s\" in: %s", fragment, text);
  }
}

void random_seed(uint64_t seed) {
  random_state = seed;
}

/* SplitMix64. */
uint64_t random_bits(void) {
  random_state += UINT64_C(0x9e3779b97f4a7c15);
  uint64_t bits = random_state;
  bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
  return bits ^ (bits >> 31);
}

int64_t random_int(int64_t low, int64_t high) {
  uint64_t span = (uint64_t)high - (uint64_t)low + 1;
  return (int64_t)((uint64_t)low + (span == 0 ? random_bits() : random_bits() % span));
}

double random_real(double low, double high) {
  return low + (high - low) * (double)(random_bits() >> 11) * 0x1p-53;
}
