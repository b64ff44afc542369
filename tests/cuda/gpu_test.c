/* Whole models and faults on GPU:0. Without a GPU it is skipped. */
#include "model/fixtures.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SKIPPED = 77, RUNS_UNTIL_REPLAY = 3 };

static void check_model(const char *name, int case_count) {
  test_case("%s", name);
  TF_Status *status = test_status();
  const tfp_model_options options = {sizeof options, .device = "GPU:0"};
  tfp_model *model = tfp_model_open(fixture(name), &options, status);
  assert_ok(status);
  for (int run = 0; run < RUNS_UNTIL_REPLAY * case_count; run++) {
    check_case(model, name, run % case_count);
  }
  tfp_model_close(model);
}

static void whole_models_give_tensorflows_answers(void **state) {
  (void)state;
  check_model("convnet", 3);
  check_model("attention", 3);
  check_model("bilstm", 4);
  check_model("branches", 4);
}

static void running_out_of_memory_is_a_status(void **state) {
  (void)state;
  TF_Output column = placeholder(TF_FLOAT, SHAPE(-1, 1));
  TF_Output row = OP("Reshape", IN(column), CONSTANT(VECTOR(1, -1)));
  TF_Output table = OP("Mul", IN(column), IN(row), ON_DEVICE("/gpu:0"));
  feed(column, zeros(TF_FLOAT, SHAPE(5000, 1)));
  assert_error(TRY_FETCH(table).status, TF_RESOURCE_EXHAUSTED, "of the limit of 67108864");
  feed(column, F32(SHAPE(2, 1), 2, 3));
  assert_tensor(fetch(table), F32(SHAPE(2, 2), 4, 6, 6, 9));
}

static void a_late_failure_belongs_to_its_own_run(void **state) {
  (void)state;
  TF_Output index = placeholder(TF_INT32, SHAPE(1));
  TF_Output picked = OP("GatherV2", CONSTANT(F32(SHAPE(2), 5, 6)), IN(index),
                        CONSTANT(I32(SCALAR, 0)), ON_DEVICE("/gpu:0"));
  TF_Output y = OP("Neg", IN(picked), ON_DEVICE("/gpu:0"));
  for (int run = 0; run < RUNS_UNTIL_REPLAY; run++) {
    feed(index, VECTOR(2));
    assert_error(TRY_FETCH(y).status, TF_INVALID_ARGUMENT, "GPU:0");
    feed(index, VECTOR(1));
    assert_tensor(fetch(y), F32(SHAPE(1), -6));
  }
}

static bool finds_a_gpu(void) {
  const char *path = path_in(temp_folder(), "tfplug.conf");
  const char *config = "[plugin.cuda]\nenabled = yes\nmemory_limit_mb = 64\n";
  write_whole_file(path, config, strlen(config));
  setenv("TFPLUG_CONFIG", path, 1);
  TF_DeviceList *devices = TF_SessionListDevices(test_session(), test_status());
  bool found = TF_DeviceListCount(devices) > 1;
  TF_DeleteDeviceList(devices);
  test_release();
  return found;
}

int main(void) {
  if (!finds_a_gpu()) {
    puts("skipped: it needs a GPU");
    return SKIPPED;
  }
  const struct CMUnitTest tests[] = {
      TEST(whole_models_give_tensorflows_answers),
      TEST(running_out_of_memory_is_a_status),
      TEST(a_late_failure_belongs_to_its_own_run),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
