/* A client's GPUOptions pick devices and limit their memory. A device keeps its name for as long as
 * the process lives, so the tests depend on their order. */
#include "accelerator/sim_counts.h"
#include "model/fixtures.h"

#include <stdlib.h>
#include <string.h>

enum { MEMORY = 100000, LONGEST_CONFIG = 100 };

static int enable_sim(void **state) {
  (void)state;
  const char *path = path_in(temp_folder(), "tfplug.conf");
  const char *config =
      "[plugin.sim]\nenabled = yes\npath = \"" SIM_PLUGIN "\"\ndevices = 3\nmemory = 100000\n";
  write_whole_file(path, config, strlen(config));
  return setenv("TFPLUG_CONFIG", path, 1);
}

static void delete_session(void *session) {
  TF_Status *status = TF_NewStatus();
  TF_DeleteSession(session, status);
  TF_DeleteStatus(status);
}

/* NULL if it fails. */
static TF_Session *session_with(const char *list, double fraction, TF_Status *status) {
  enum { GPU_OPTIONS = 0x32, FRACTION = 0x09, LIST = 0x2a, LIST_AT = 11 };
  size_t length = strlen(list);
  char config[LONGEST_CONFIG] = {GPU_OPTIONS, (char)(LIST_AT + length), FRACTION};
  memcpy(config + 3, &fraction, sizeof fraction);
  config[LIST_AT] = LIST;
  config[LIST_AT + 1] = (char)length;
  memcpy(config + LIST_AT + 2, list, length + 1);
  TF_SessionOptions *options = test_session_options(1);
  TF_SetConfig(options, config, LIST_AT + 2 + length, status);
  assert_ok(status);
  TF_Session *session = TF_NewSession(test_graph(), options, status);
  if (session != NULL) {
    test_defer(delete_session, session);
  }
  return session;
}

static int accelerators_seen_with(const char *list) {
  TF_Status *status = test_status();
  TF_Session *session = session_with(list, 0, status);
  assert_ok(status);
  TF_DeviceList *devices = TF_SessionListDevices(session, status);
  int count = TF_DeviceListCount(devices) - 1;
  TF_DeleteDeviceList(devices);
  return count;
}

static void expect_refusal(const char *list, double fraction, TF_Code code, const char *fragment) {
  TF_Status *status = test_status();
  assert_null(session_with(list, fraction, status));
  assert_error(status, code, fragment);
}

static void wrong_options_are_named(void **state) {
  (void)state;
  expect_refusal("3", 0, TF_INVALID_ARGUMENT, "from 0 to 2");
  expect_refusal("-1", 0, TF_INVALID_ARGUMENT, "from 0 to 2");
  expect_refusal("1,1", 0, TF_INVALID_ARGUMENT, "twice");
  expect_refusal("0,", 0, TF_INVALID_ARGUMENT, "between commas");
  expect_refusal("0 1", 0, TF_INVALID_ARGUMENT, "between commas");
  expect_refusal("gpu0", 0, TF_INVALID_ARGUMENT, "between commas");
  expect_refusal("", -0.5, TF_INVALID_ARGUMENT, "from 0 to 1");
  expect_refusal("", 2, TF_UNIMPLEMENTED, "unified memory");
}

static void the_list_picks_and_renames_devices(void **state) {
  (void)state;
  assert_int_equal(accelerators_seen_with("2"), 1);
  assert_int_equal(((int64_t *)TF_TensorData(RUN_OP("SimCounts", NOTHING)))[SIM_LAST_OPENED], 2);
  assert_int_equal(accelerators_seen_with(" 2 , 0 "), 2);
  assert_int_equal(((int64_t *)TF_TensorData(RUN_OP("SimCounts", NOTHING)))[SIM_LAST_OPENED], 0);
  assert_int_equal(accelerators_seen_with("2"), 1);
  assert_int_equal(accelerators_seen_with(""), 2);
  expect_refusal("1", 0, TF_ALREADY_EXISTS, "opened device 2 as SIM:0");
  expect_refusal("2,1", 0, TF_ALREADY_EXISTS, "opened device 0 as SIM:1");
}

static void the_fraction_limits_the_memory(void **state) {
  (void)state;
  TF_Output x = fed(zeros(TF_FLOAT, SHAPE(MEMORY / 16)));
  TF_Output y = OP("Relu", IN(x), ON_DEVICE("SIM:0"));
  assert_non_null(session_with("", 0.125, test_status()));
  assert_error(TRY_FETCH(y).status, TF_RESOURCE_EXHAUSTED, "of 12500");
  assert_non_null(session_with("", 1, test_status()));
  assert_shape(fetch(y), SHAPE(MEMORY / 16));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(wrong_options_are_named),
      TEST(the_list_picks_and_renames_devices),
      TEST(the_fraction_limits_the_memory),
  };
  return cmocka_run_group_tests(tests, enable_sim, NULL);
}
