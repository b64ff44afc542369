/* Metrics, payloads, threads, time, listeners and switches. */
#include "api/protos.h"

#include <errno.h>
#include <float.h>
#include <stdio.h>
#include <tensorflow/c/c_api_experimental.h>
#include <tensorflow/c/eager/c_api_experimental.h>
#include <tensorflow/c/env.h>
#include <time.h>

static void count_a_thousand(void *counter) {
  for (int i = 0; i < 1000; i++) {
    TFE_MonitoringCounterCellIncrementBy(TFE_MonitoringGetCellCounter2(counter, "a", "bc"), 1);
  }
}

static void threads_share_a_counter(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TFE_MonitoringCounter2 *counter = TFE_MonitoringNewCounter2("/test/count", status, "", "x", "y");
  assert_ok(status);
  TF_ThreadOptions options;
  TF_DefaultThreadOptions(&options);
  TF_Thread *threads[3];
  for (int i = 0; i < 3; i++) {
    threads[i] = TF_StartThread(&options, "a name that is too long for the system",
                                count_a_thousand, counter);
  }
  for (int i = 0; i < 3; i++) {
    TF_JoinThread(threads[i]);
  }
  assert_int_equal(
      TFE_MonitoringCounterCellValue(TFE_MonitoringGetCellCounter2(counter, "a", "bc")), 3000);
  assert_int_equal(
      TFE_MonitoringCounterCellValue(TFE_MonitoringGetCellCounter2(counter, "ab", "c")), 0);
  TFE_MonitoringDeleteCounter2(counter);
}

static void gauges_keep_their_last_value(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TFE_MonitoringIntGauge0 *number = TFE_MonitoringNewIntGauge0("/test/int", status, "");
  TFE_MonitoringIntGaugeCellSet(TFE_MonitoringGetCellIntGauge0(number), 5);
  TFE_MonitoringIntGaugeCellSet(TFE_MonitoringGetCellIntGauge0(number), -7);
  assert_int_equal(TFE_MonitoringIntGaugeCellValue(TFE_MonitoringGetCellIntGauge0(number)), -7);
  TFE_MonitoringDeleteIntGauge0(number);

  TFE_MonitoringBoolGauge1 *truth = TFE_MonitoringNewBoolGauge1("/test/bool", status, "", "x");
  TFE_MonitoringBoolGaugeCellSet(TFE_MonitoringGetCellBoolGauge1(truth, "on"), true);
  assert_true(TFE_MonitoringBoolGaugeCellValue(TFE_MonitoringGetCellBoolGauge1(truth, "on")));
  assert_false(TFE_MonitoringBoolGaugeCellValue(TFE_MonitoringGetCellBoolGauge1(truth, "off")));
  TFE_MonitoringDeleteBoolGauge1(truth);

  TFE_MonitoringStringGauge4 *text =
      TFE_MonitoringNewStringGauge4("/test/string", status, "", "a", "b", "c", "d");
  TFE_MonitoringStringGaugeCell *cell = TFE_MonitoringGetCellStringGauge4(text, "1", "2", "3", "4");
  TFE_MonitoringStringGaugeCellSet(cell, "a longer one");
  TFE_MonitoringStringGaugeCellSet(cell, "last");
  TF_Buffer *value = test_buffer();
  TFE_MonitoringStringGaugeCellValue(cell, value);
  assert_int_equal(value->length, 4);
  assert_memory_equal(value->data, "last", 4);
  TFE_MonitoringDeleteStringGauge4(text);
}

static struct pb doubles(const double *values, int count) {
  return (struct pb){(const char *)values, (size_t)count * sizeof *values};
}
#define DOUBLES(...) doubles(COUNTED(const double, __VA_ARGS__))

static void a_sampler_gives_a_histogram(void **state) {
  (void)state;
  TFE_MonitoringBuckets *buckets = TFE_MonitoringNewExponentialBuckets(1, 2, 3);
  TFE_MonitoringSampler0 *sampler =
      TFE_MonitoringNewSampler0("/test/sampler", buckets, test_status(), "");
  TFE_MonitoringDeleteBuckets(buckets);
  TFE_MonitoringSamplerCell *cell = TFE_MonitoringGetCellSampler0(sampler);
  TFE_MonitoringSamplerCellAdd(cell, 2);
  TFE_MonitoringSamplerCellAdd(cell, 0.5);
  TFE_MonitoringSamplerCellAdd(cell, 10);
  TF_Buffer *found = test_buffer();
  TFE_MonitoringSamplerCellValue(cell, found);
  TFE_MonitoringDeleteSampler0(sampler);
  struct pb wanted = PB(PB_RAW("\x09"), DOUBLES(0.5), PB_RAW("\x11"), DOUBLES(10), PB_RAW("\x19"),
                        DOUBLES(3), PB_RAW("\x21"), DOUBLES(12.5), PB_RAW("\x29"), DOUBLES(104.25),
                        pb_field(6, DOUBLES(1, 2, 4, DBL_MAX)), pb_field(7, DOUBLES(1, 0, 1, 1)));
  assert_int_equal(found->length, wanted.size);
  assert_memory_equal(found->data, wanted.data, wanted.size);
}

static void add_payload(const char *key, const char *value, void *all) {
  *(const char **)all = test_format("%s[%s=%s]", *(const char **)all, key, value);
}

static const char *payloads_of(const TF_Status *status) {
  const char *all = "";
  TF_ForEachPayload(status, add_payload, (void *)&all);
  return all;
}

static void a_failure_carries_payloads(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_SetPayload(status, "lost", "on success");
  assert_string_equal(payloads_of(status), "");
  TF_SetStatus(status, TF_ABORTED, "see ftp://user:word@host/?key=value");
  TF_SetPayload(status, "a", "1");
  TF_SetPayload(status, "b", "");
  TF_SetPayload(status, "a", "2");
  assert_contains(payloads_of(status), "[a=2]");
  assert_contains(payloads_of(status), "[b=]");
  assert_int_equal(strlen(payloads_of(status)), strlen("[a=2][b=]"));
  assert_string_equal(TF_Message(status), "see ftp://user:word@host/?key=value");
  TF_MakeInternalErrorStatus(status, "again");
  assert_error(status, TF_INTERNAL, "again");
  assert_string_equal(payloads_of(status), "");
}

static void an_errno_has_a_code(void **state) {
  (void)state;
  static const int pairs[][2] = {{ENOENT, TF_NOT_FOUND},
                                 {EEXIST, TF_ALREADY_EXISTS},
                                 {EROFS, TF_PERMISSION_DENIED},
                                 {ENOSPC, TF_RESOURCE_EXHAUSTED},
                                 {EISDIR, TF_FAILED_PRECONDITION},
                                 {EFBIG, TF_OUT_OF_RANGE},
                                 {EINVAL, TF_INVALID_ARGUMENT},
                                 {ETIMEDOUT, TF_DEADLINE_EXCEEDED},
                                 {EXDEV, TF_UNIMPLEMENTED},
                                 {EINTR, TF_UNAVAILABLE},
                                 {ESTALE, TF_ABORTED},
                                 {ECANCELED, TF_CANCELLED},
                                 {EIO, TF_UNKNOWN}};
  TF_Status *status = test_status();
  for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
    TF_SetStatusFromIOError(status, pairs[i][0], "file");
    assert_error(status, pairs[i][1], test_format("file; %s", strerror(pairs[i][0])));
  }
}

static void tells_the_time(void **state) {
  (void)state;
  uint64_t before = (uint64_t)time(NULL);
  uint64_t seconds = TF_NowSeconds();
  uint64_t micros = TF_NowMicros();
  uint64_t nanos = TF_NowNanos();
  assert_true(before <= seconds && seconds <= micros / 1000000 && micros <= nanos / 1000);
  assert_true(nanos / 1000000000 <= (uint64_t)time(NULL) + 1);
}

static void loads_a_library(void **state) {
  (void)state;
  TF_Status *status = test_status();
  void *library = TF_LoadSharedLibrary("libm.so.6", status);
  assert_ok(status);
  assert_non_null(TF_GetSymbolFromLibrary(library, "cos", status));
  assert_null(TF_GetSymbolFromLibrary(library, "no_such_symbol", status));
  assert_error(status, TF_NOT_FOUND, "no_such_symbol");
  assert_null(TF_LoadSharedLibrary("/no/such/library.so", status));
  assert_error(status, TF_NOT_FOUND, "library.so");
}

static void a_tensor_takes_another_shape(void **state) {
  (void)state;
  TF_Tensor *tensor = iota(TF_INT32, SHAPE(2, 3));
  TF_SetShape(tensor, (int64_t[]){3, 1, 2}, 3);
  assert_tensor(tensor, iota(TF_INT32, SHAPE(3, 1, 2)));
  only_on_tfplug();
  TF_SetShape(tensor, (int64_t[]){7}, 1);
  assert_shape(tensor, SHAPE(3, 1, 2));
}

static void switches_read_back(void **state) {
  (void)state;
  assert_int_equal(TF_SetXlaEnableLazyCompilation(0), 1);
  assert_int_equal(TF_SetXlaEnableLazyCompilation(1), 0);
  TF_SetXlaAutoJitMode("2");
  assert_int_equal(TF_GetXlaAutoJitEnabled(), 1);
  TF_SetXlaAutoJitMode("0");
  assert_int_equal(TF_GetXlaAutoJitEnabled(), 0);
  TF_SetXlaConstantFoldingDisabled(1);
  assert_int_equal(TF_GetXlaConstantFoldingDisabled(), 1);
  TF_SetXlaConstantFoldingDisabled(0);
}

static char heard[64];

static void listen_to(const char *text) {
  snprintf(heard, sizeof heard, "%s", text);
}

static void a_listener_hears_what_a_model_prints(void **state) {
  (void)state;
  TF_RegisterLogListener(listen_to);
  RUN_TARGETS(OP("PrintV2", FED(STRINGS(SCALAR, "hello")), ATTR_STRING("end", "!")));
  assert_string_equal(heard, "hello!");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(threads_share_a_counter),
      TEST(gauges_keep_their_last_value),
      TEST(a_sampler_gives_a_histogram),
      TEST(a_failure_carries_payloads),
      TEST(an_errno_has_a_code),
      TEST(tells_the_time),
      TEST(loads_a_library),
      TEST(a_tensor_takes_another_shape),
      TEST(switches_read_back),
      TEST(a_listener_hears_what_a_model_prints),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
