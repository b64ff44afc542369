/* Graphs and whole models run on a device that has its own memory and few kernels. */
#include "accelerator/sim_session.h"
#include "exec/builders.h"
#include "model/fixtures.h"
#include "support/callers.h"

#include <stdlib.h>
#include <string.h>

static int enable_sim(void **state) {
  (void)state;
  return enable_sim_with("devices = 2\nmemory = 16000000\ndelay_us = 20\n");
}

static void check_model(const char *name, int case_count) {
  test_case("%s", name);
  sim_counts();
  tfp_model *model = open_model(enlarged_copy(name), 2);
  for (int run = 0; run < 2 * case_count; run++) {
    check_case(model, name, run % case_count);
  }
  test_release();
  const int64_t *counts = sim_counts();
  assert_true(counts[SIM_KERNELS] > 0);
  assert_int_equal(counts[SIM_BYTES_IN_USE], 0);
}

static void whole_models_give_tensorflows_answers(void **state) {
  (void)state;
  check_model("convnet", 3);
  check_model("attention", 3);
  /* Its loops keep their steps in tensor lists. */
  check_model("bilstm", 4);
  check_model("branches", 4);
}

static void a_repeated_run_copies_only_its_input_and_output(void **state) {
  (void)state;
  TF_Output x = fed(F32(SHAPE(1, 2), 1, -2));
  TF_Output product = OP("MatMul", IN(x), CONSTANT(F32(SHAPE(2, 2), 1, 2, 3, -4)));
  TF_Output flat = OP("Reshape", IN(product), CONSTANT(VECTOR(2)));
  TF_Output y = OP("Relu", IN(OP("AddV2", IN(flat), CONSTANT(F32(SCALAR, 1)))));
  FETCH_ALL(y);
  sim_counts();
  assert_tensor(fetch(y), F32(SHAPE(2), 0, 11));
  const int64_t *counts = sim_counts();
  assert_int_equal(counts[SIM_KERNELS], 3);
  assert_int_equal(counts[SIM_UPLOADS], 1);
  assert_int_equal(counts[SIM_DOWNLOADS], 1);
  assert_int_equal(counts[SIM_ALLOCATIONS], 0);
}

static void the_cpu_runs_what_the_device_lacks(void **state) {
  (void)state;
  TF_Output x = OP("Relu", FED(F32(SHAPE(2), 3, -4)));
  TF_Output on_cpu = OP("Sub", IN(OP("Square", IN(x))), IN(x));
  TF_Output y = OP("Mul", IN(on_cpu), IN(x));
  sim_counts();
  assert_tensor(fetch(y), F32(SHAPE(2), 18, 0));
  const int64_t *counts = sim_counts();
  assert_int_equal(counts[SIM_KERNELS], 2);
  /* Both users on the CPU share one copy of x. */
  assert_int_equal(counts[SIM_DOWNLOADS], 2);
  assert_tensor(RUN_OP("Relu", IN(F64(SHAPE(2), 1, -1))), F64(SHAPE(2), 1, 0));
  assert_int_equal(sim_counts()[SIM_KERNELS], 0);
}

static void a_named_device_is_obeyed(void **state) {
  (void)state;
  TF_Output x = fed(F32(SHAPE(2), 3, -4));
  sim_counts();
  assert_tensor(fetch(OP("Relu", IN(x), ON_DEVICE("/device:CPU:0"))), F32(SHAPE(2), 3, 0));
  assert_int_equal(sim_counts()[SIM_KERNELS], 0);

  TF_Output first = OP("Relu", IN(x), ON_DEVICE("/device:SIM:0"));
  TF_Output second = OP("Mul", IN(first), IN(x), ON_DEVICE("/device:SIM:1"));
  assert_tensor(fetch(second), F32(SHAPE(2), 9, 0));
  assert_int_equal(sim_counts()[SIM_KERNELS], 2);

  assert_error(TRY_FETCH(OP("Square", IN(x), ON_DEVICE("/device:SIM:0"))).status,
               TF_INVALID_ARGUMENT, "Square");
  assert_error(TRY_FETCH(OP("Relu", IN(x), ON_DEVICE("/device:SIM:2"))).status, TF_INVALID_ARGUMENT,
               "SIM:1");
}

static void variables_keep_what_the_device_computed(void **state) {
  (void)state;
  TF_Output handle = variable("v", TF_FLOAT, SHAPE(2));
  RUN_TARGETS(assign(handle, constant(F32(SHAPE(2), 1, 2))));
  TF_Output doubled = OP("Mul", IN(read_variable(handle, TF_FLOAT)), FED(F32(SCALAR, 2)));
  TF_Output update = assign(handle, doubled);
  for (int i = 1; i <= 64; i *= 2) {
    assert_tensor(fetch(doubled), F32(SHAPE(2), 2 * i, 4 * i));
    RUN_TARGETS(update);
  }
}

static void shapes_may_be_empty_or_depend_on_data(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1));
  TF_Output size = placeholder(TF_INT32, SHAPE(1));
  TF_Output part = OP("Slice", IN(OP("Relu", IN(x))), CONSTANT(VECTOR(0)), IN(size));
  TF_Output y = OP("AddV2", IN(part), IN(part));
  feed(x, F32(SHAPE(3), 1, -2, 3));
  feed(size, VECTOR(3));
  assert_tensor(fetch(y), F32(SHAPE(3), 2, 0, 6));
  feed(size, VECTOR(0));
  assert_shape(fetch(y), SHAPE(0));
  feed(x, zeros(TF_FLOAT, SHAPE(0)));
  assert_shape(fetch(y), SHAPE(0));
}

static void a_late_failure_belongs_to_its_own_run(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(2));
  TF_Output y = OP("Relu", IN(OP("SimCheck", IN(x))));
  feed(x, F32(SHAPE(2), 1, -1));
  assert_error(TRY_FETCH(y).status, TF_INTERNAL, "SIM:0: a kernel met a negative number");
  assert_error(try_run(NULL, 0, &y, 1).status, TF_INTERNAL, "negative");
  feed(x, F32(SHAPE(2), 1, 2));
  assert_tensor(fetch(y), F32(SHAPE(2), 1, 2));
}

static void running_out_of_memory_is_a_status(void **state) {
  (void)state;
  TF_Output column = placeholder(TF_FLOAT, SHAPE(-1, 1));
  TF_Output table = OP("Mul", IN(column), IN(OP("Reshape", IN(column), CONSTANT(VECTOR(1, -1)))));
  feed(column, zeros(TF_FLOAT, SHAPE(2100, 1)));
  assert_error(TRY_FETCH(table).status, TF_RESOURCE_EXHAUSTED, "SIM:0");
  feed(column, F32(SHAPE(2, 1), 2, 3));
  assert_tensor(fetch(table), F32(SHAPE(2, 2), 4, 6, 6, 9));
}

static void concurrent_runs_share_the_device(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1));
  TF_Output y = OP("AddV2", IN(OP("Neg", IN(OP("Mul", IN(x), IN(x))))), IN(x));
  struct caller callers[CALLERS];
  for (int i = 0; i < CALLERS; i++) {
    callers[i] = (struct caller){.session = test_session(),
                                 .x = x,
                                 .y = y,
                                 .input = F32(SHAPE(100), i + 2),
                                 .status = test_status()};
    assert_int_equal(pthread_create(&callers[i].thread, NULL, call_repeatedly, &callers[i]), 0);
  }
  for (int i = 0; i < CALLERS; i++) {
    pthread_join(callers[i].thread, NULL);
  }
  for (int i = 0; i < CALLERS; i++) {
    assert_ok(callers[i].status);
    for (int run = 0; run < RUNS_EACH; run++) {
      assert_tensor(test_own(callers[i].outputs[run]), F32(SHAPE(100), -(i + 2) * (i + 1)));
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(whole_models_give_tensorflows_answers),
      TEST(a_repeated_run_copies_only_its_input_and_output),
      TEST(the_cpu_runs_what_the_device_lacks),
      TEST(a_named_device_is_obeyed),
      TEST(variables_keep_what_the_device_computed),
      TEST(shapes_may_be_empty_or_depend_on_data),
      TEST(a_late_failure_belongs_to_its_own_run),
      TEST(running_out_of_memory_is_a_status),
      TEST(concurrent_runs_share_the_device),
  };
  return cmocka_run_group_tests(tests, enable_sim, NULL);
}
