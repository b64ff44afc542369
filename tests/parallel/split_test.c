/* Sessions and models that split their batches over a parallel device. */
#include "model/fixtures.h"
#include "parallel/runs.h"
#include "support/models.h"

#include <stdlib.h>
#include <string.h>

static int write_config(void **state) {
  (void)state;
  const char *path = path_in(temp_folder(), "tfplug.conf");
  const char *config = "[plugin.probe]\nenabled = yes\npath = \"" PROBE_PLUGIN "\"\n"
                       "[plugin.parallel]\nenabled = yes\ndevices = CPU:0, CPU:1\n"
                       "[plugin.parallel.1]\ndevices = PARALLEL:0, CPU:2\n";
  write_whole_file(path, config, strlen(config));
  int outcome = setenv("TFPLUG_CONFIG", path, 1);
  probe_counts();
  test_release();
  return outcome;
}

static void delete_session(void *session) {
  TF_Status *status = TF_NewStatus();
  TF_DeleteSession(session, status);
  TF_DeleteStatus(status);
}

static TF_Session *try_session(const char *device, bool split, int threads, TF_Status *status) {
  TF_SessionOptions *options = test_session_options(threads);
  tfp_session_options_set_device(options, device, split, status);
  assert_ok(status);
  TF_Session *session = TF_NewSession(test_graph(), options, status);
  return session == NULL ? NULL : test_defer(delete_session, session);
}

static TF_Session *split_over(const char *device, int threads) {
  TF_Status *status = test_status();
  TF_Session *session = try_session(device, true, threads, status);
  assert_ok(status);
  return session;
}

#define FEEDING(...) COUNTED(TF_Tensor *const, __VA_ARGS__)
static struct outcome run(TF_Session *session, const TF_Output *inputs, TF_Tensor *const *values,
                          int count, TF_Output output) {
  struct outcome outcome = {test_status(), test_memory(1, sizeof(TF_Tensor *)), 1};
  TF_SessionRun(session, NULL, inputs, values, count, &output, outcome.out, 1, NULL, 0, NULL,
                outcome.status);
  if (outcome.out[0] != NULL) {
    test_own(outcome.out[0]);
  }
  return outcome;
}

static TF_Tensor *apply(TF_Session *session, TF_Output input, TF_Tensor *value, TF_Output output) {
  return outputs_of(run(session, &input, &value, 1, output))[0];
}

static void check_model(const char *name, const char *device, int case_count) {
  test_case("%s on %s", name, device);
  const tfp_model_options options = {sizeof options, 4, .device = device, .split_batch = true};
  TF_Status *status = test_status();
  tfp_model *model = test_defer(close_model, tfp_model_open(enlarged_copy(name), &options, status));
  assert_ok(status);
  for (int i = 0; i < case_count; i++) {
    check_case(model, name, i);
  }
}

static void models_give_tensorflows_answers(void **state) {
  (void)state;
  for (int i = 0; i < 2; i++) {
    const char *device = test_format("PARALLEL:%d", i);
    check_model("convnet", device, 3);
    check_model("attention", device, 3);
    check_model("bilstm", device, 4);
  }
}

static void the_first_parts_get_the_rows_that_are_left_over(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_INT32, SHAPE(-1));
  TF_Output part_size = OP("Mul", IN(x), IN(OP("Size", IN(x))));
  TF_Session *session = split_over("PARALLEL:1", 3);
  assert_tensor(apply(session, x, I32(SHAPE(8), 1), part_size), VECTOR(3, 3, 3, 3, 3, 3, 2, 2));
  assert_tensor(apply(session, x, VECTOR(5, 6, 7, 8), part_size), VECTOR(10, 12, 7, 8));
  assert_tensor(apply(session, x, VECTOR(5, 6), part_size), VECTOR(5, 6));
  assert_tensor(apply(session, x, VECTOR(5), part_size), VECTOR(5));
  assert_shape(apply(session, x, zeros(TF_INT32, SHAPE(0)), part_size), SHAPE(0));
}

static void strings_are_split_and_scalars_go_to_every_part(void **state) {
  (void)state;
  const TF_Output inputs[] = {placeholder(TF_BOOL, SHAPE(-1)), placeholder(TF_STRING, SHAPE(-1)),
                              placeholder(TF_STRING, SCALAR)};
  TF_Output y = OP("SelectV2", IN(inputs[0]), IN(inputs[1]), IN(inputs[2]));
  const char *lengthy = "a text that is too long to be stored inline";
  struct outcome outcome =
      run(split_over("PARALLEL:0", 2), inputs,
          FEEDING(BOOLS(SHAPE(3), 1, 0, 1), STRINGS(SHAPE(3), "a", "b", lengthy),
                  STRINGS(SCALAR, "else")),
          y);
  assert_tensor(outputs_of(outcome)[0], STRINGS(SHAPE(3), "a", "else", lengthy));
}

static void components_share_the_packed_weights(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1));
  TF_Output y = probe_scale(x, constant(F32(SCALAR, 2)));
  TF_Session *session = split_over("PARALLEL:1", 3);
  probe_counts();
  assert_tensor(apply(session, x, F32(SHAPE(3), 1, 2, 3), y), F32(SHAPE(3), 2, 4, 6));
  const int32_t *counts = probe_counts();
  assert_int_equal(counts[PROBE_PACKS], 1);
  assert_int_equal(counts[PROBE_RUNS], 3);
}

static void components_divide_the_threads(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_INT32, SHAPE(-1));
  TF_Output threads = OP("Mul", IN(x), IN(OP("ProbeThreads", NOTHING)));
  assert_tensor(apply(split_over("PARALLEL:0", 5), x, VECTOR(1, 1), threads), VECTOR(3, 2));
  assert_tensor(apply(split_over("PARALLEL:0", 5), x, VECTOR(1), threads), VECTOR(5));
  assert_tensor(apply(split_over("PARALLEL:0", 1), x, VECTOR(1, 1), threads), VECTOR(1, 1));
  assert_tensor(apply(split_over("PARALLEL:1", 8), x, VECTOR(1, 1, 1), threads), VECTOR(2, 2, 4));
}

static void a_failure_in_each_part_in_turn_names_its_rows(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_INT32, SHAPE(-1));
  TF_Output y = one_unless(x);
  TF_Session *session = split_over("PARALLEL:1", 3);
  for (int part = 0; part < 3; part++) {
    TF_Tensor *flags = I32(SHAPE(6), 0);
    set_value_at(flags, 2 * part + 1, 1);
    assert_error(run(session, &x, &flags, 1, y).status, TF_INVALID_ARGUMENT,
                 test_format("rows %d to %d", 2 * part, 2 * part + 1));
    assert_tensor(apply(session, x, I32(SHAPE(6), 0), y), F32(SHAPE(6), 1));
  }
}

static void what_has_no_rows_in_common_is_refused(void **state) {
  (void)state;
  const TF_Output inputs[] = {placeholder(TF_FLOAT, SHAPE(-1)), placeholder(TF_FLOAT, SHAPE(-1))};
  TF_Output sum = OP("AddV2", IN(inputs[0]), IN(inputs[1]));
  TF_Output total = OP("Sum", IN(inputs[0]), CONSTANT(VECTOR(0)));
  TF_Session *session = split_over("PARALLEL:0", 2);
  assert_error(run(session, inputs, FEEDING(F32(SHAPE(4), 1), F32(SHAPE(1), 1)), sum).status,
               TF_INVALID_ARGUMENT, "cannot split the batch");
  assert_error(run(session, inputs, FEEDING(F32(SHAPE(4), 1)), total).status, TF_INVALID_ARGUMENT,
               "cannot join");
}

static void splitting_must_be_asked_for(void **state) {
  (void)state;
  TF_Status *status = test_status();
  assert_null(try_session("PARALLEL:0", false, 2, status));
  assert_error(status, TF_INVALID_ARGUMENT, "--split-batch");
  assert_null(try_session("", true, 2, status));
  assert_error(status, TF_INVALID_ARGUMENT, "needs a device");
  assert_null(try_session("CPU:1", true, 2, status));
  assert_error(status, TF_INVALID_ARGUMENT, "needs a device");
  assert_null(try_session("PARALLEL:2", true, 2, status));
  assert_error(status, TF_INVALID_ARGUMENT, "PARALLEL:2");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(models_give_tensorflows_answers),
      TEST(the_first_parts_get_the_rows_that_are_left_over),
      TEST(strings_are_split_and_scalars_go_to_every_part),
      TEST(components_share_the_packed_weights),
      TEST(components_divide_the_threads),
      TEST(a_failure_in_each_part_in_turn_names_its_rows),
      TEST(what_has_no_rows_in_common_is_refused),
      TEST(splitting_must_be_asked_for),
  };
  return cmocka_run_group_tests(tests, write_config, NULL);
}
