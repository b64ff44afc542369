/* What lasts as long as one test: its memory, its random numbers and its failure report. */
#ifndef TESTS_SUPPORT_SCOPE_H
#define TESTS_SUPPORT_SCOPE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <tensorflow/c/c_api.h>

/* An entry of a CMUnitTest array that cleans up after itself. */
#define TEST(function) cmocka_unit_test_teardown(function, test_teardown)
int test_teardown(void **state);

/* Frees all that the helpers have made so far, as a long loop may want to. Random numbers go on. */
void test_release(void);
/* Calls `release(object)` when the test ends, latest first. Returns `object`. */
void *test_defer(void (*release)(void *object), void *object);
/* Zeroed. */
void *test_memory(size_t count, size_t size);
char *test_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
TF_Status *test_status(void);

/* Says which case of a loop is being tried. Printed only if the test fails. */
void test_case(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same for a helper's own steps within a case. "" ends them. */
void test_step(const char *step);
_Noreturn void test_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Makes failures point at the test's own line. */
#define AT_THIS_LINE(call) (test_locate(__FILE__, __LINE__), call)
void test_locate(const char *file, int line);

#define assert_ok(status) AT_THIS_LINE(expect_status(status, TF_OK, ""))
/* The message must contain `fragment`. */
#define assert_error(status, code, fragment) AT_THIS_LINE(expect_status(status, code, fragment))
#define assert_contains(text, fragment) AT_THIS_LINE(expect_contains(text, fragment))
void expect_status(const TF_Status *status, TF_Code code, const char *fragment);
void expect_contains(const char *text, const char *fragment);

/* Every test starts from the same seed. */
void random_seed(uint64_t seed);
uint64_t random_bits(void);
/* From `low` to `high`, both included. */
int64_t random_int(int64_t low, int64_t high);
double random_real(double low, double high);

/* Expands to two arguments: an array of these values, and their number. */
#define COUNTED(type, ...)                                                                         \
  (type[]){__VA_ARGS__}, (int)(sizeof((type[]){__VA_ARGS__}) / sizeof(type))

#endif
