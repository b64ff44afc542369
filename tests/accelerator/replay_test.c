/* A device records the kernels of a plan in its second run, and replays them from then on. */
#include "accelerator/sim_session.h"
#include "exec/builders.h"
#include "model/fixtures.h"
#include "support/callers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_RECORDING = 8 };

static int enable_sim(void **state) {
  (void)state;
  return enable_sim_with("devices = 2\ndelay_us = 20\nlongest_recording = 8\n");
}

/* x * x + x, in two kernels. */
static TF_Output square_plus(TF_Output x, const char *device) {
  return OP("AddV2", IN(OP("Mul", IN(x), IN(x), ON_DEVICE(device))), IN(x), ON_DEVICE(device));
}

static void a_replay_sees_each_runs_input(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(1, 2));
  TF_Output product =
      OP("MatMul", IN(x), CONSTANT(F32(SHAPE(2, 2), 1, 2, 3, -4)), ON_DEVICE("SIM:0"));
  TF_Output flat = OP("Reshape", IN(product), CONSTANT(VECTOR(2)), ON_DEVICE("SIM:0"));
  TF_Output y = OP("Relu", IN(flat), ON_DEVICE("SIM:0"));
  sim_counts();
  for (int run = 0; run < 5; run++) {
    feed(x, F32(SHAPE(1, 2), run, 1));
    assert_tensor(fetch(y), F32(SHAPE(2), run + 3, run < 2 ? 0 : 2 * run - 4));
    const int64_t *counts = sim_counts();
    assert_int_equal(counts[SIM_KERNELS], 2);
    assert_int_equal(counts[SIM_RECORDINGS], run == 1);
    assert_int_equal(counts[SIM_REPLAYS], run > 0);
  }
  test_release();
  assert_int_equal(sim_counts()[SIM_RECORDINGS], -1);
}

static void a_larger_shape_moves_the_arena_under_a_recording(void **state) {
  (void)state;
  static const int64_t sizes[] = {2, 2, 2, 900, 2, 900, 900, 5000, 2, 900, 2};
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1));
  TF_Output y = square_plus(x, "SIM:0");
  sim_counts();
  for (int run = 0; run < (int)(sizeof sizes / sizeof *sizes); run++) {
    feed(x, F32(SHAPE(sizes[run]), run));
    assert_tensor(fetch(y), F32(SHAPE(sizes[run]), run * run + run));
  }
  const int64_t *counts = sim_counts();
  assert_int_equal(counts[SIM_REPLAYS], 8);
  assert_int_equal(counts[SIM_RECORDINGS], 2);
}

static void other_steps_run_between_the_recordings(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SCALAR);
  TF_Output unrecorded = OP("Tanh", IN(square_plus(x, "SIM:0")), ON_DEVICE("SIM:0"));
  TF_Output on_cpu = OP("Neg", IN(square_plus(unrecorded, "SIM:0")));
  TF_Output y = square_plus(square_plus(on_cpu, "SIM:0"), "SIM:1");
  for (int run = 0; run < 4; run++) {
    float value = 0.25F * (float)run;
    feed(x, F32(SCALAR, value));
    value = tanhf(value * value + value);
    value = -(value * value + value);
    value = value * value + value;
    sim_counts();
    assert_tensor(fetch(y), F32(SCALAR, value * value + value));
    assert_int_equal(sim_counts()[SIM_REPLAYS], run > 0 ? 4 : 0);
  }
}

static void a_failure_in_a_replay_belongs_to_its_own_run(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SCALAR);
  TF_Output y = square_plus(OP("SimCheck", IN(x), ON_DEVICE("SIM:0")), "SIM:0");
  sim_counts();
  for (int run = 1; run <= 3; run++) {
    feed(x, F32(SCALAR, run));
    assert_tensor(fetch(y), F32(SCALAR, run * run + run));
    feed(x, F32(SCALAR, -run));
    assert_error(TRY_FETCH(y).status, TF_INTERNAL, "a kernel met a negative number");
  }
  assert_int_equal(sim_counts()[SIM_REPLAYS], 5);
}

static void what_the_device_refuses_to_record_runs_one_by_one(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SCALAR);
  TF_Output y = x;
  for (int i = 0; i <= LONGEST_RECORDING; i++) {
    y = OP("AddV2", IN(y), IN(x), ON_DEVICE("SIM:0"));
  }
  sim_counts();
  for (int run = 0; run < 3; run++) {
    feed(x, F32(SCALAR, run));
    assert_tensor(fetch(y), F32(SCALAR, (LONGEST_RECORDING + 2) * run));
  }
  const int64_t *counts = sim_counts();
  assert_int_equal(counts[SIM_KERNELS], 3 * (LONGEST_RECORDING + 1));
  assert_int_equal(counts[SIM_REPLAYS], 0);
  assert_int_equal(counts[SIM_RECORDINGS], 0);
}

static void a_replay_sees_a_variables_new_value(void **state) {
  (void)state;
  TF_Output handle = variable("v", TF_FLOAT, SCALAR);
  TF_Output x = placeholder(TF_FLOAT, SCALAR);
  TF_Output update = assign(handle, x);
  TF_Output scaled = OP("Mul", IN(read_variable(handle, TF_FLOAT)), IN(x), ON_DEVICE("SIM:0"));
  TF_Output y = square_plus(scaled, "SIM:0");
  sim_counts();
  for (int value = 1; value <= 6; value++) {
    feed(x, F32(SCALAR, value));
    RUN_TARGETS(update);
    for (int run = 0; run < 3; run++) {
      feed(x, F32(SCALAR, run));
      assert_tensor(fetch(y), F32(SCALAR, value * run * (value * run + 1)));
    }
  }
  assert_true(sim_counts()[SIM_REPLAYS] >= 12);
}

static void concurrent_runs_replay_in_their_own_memory(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(100));
  TF_Output y = square_plus(x, "SIM:0");
  struct caller callers[CALLERS];
  sim_counts();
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
      assert_tensor(test_own(callers[i].outputs[run]), F32(SHAPE(100), (i + 2) * (i + 3)));
    }
  }
  const int64_t *counts = sim_counts();
  assert_true(counts[SIM_REPLAYS] >= (int64_t)CALLERS * (RUNS_EACH - 1));
  assert_true(counts[SIM_RECORDINGS] <= (int64_t)CALLERS * CALLERS);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_replay_sees_each_runs_input),
      TEST(a_larger_shape_moves_the_arena_under_a_recording),
      TEST(other_steps_run_between_the_recordings),
      TEST(a_failure_in_a_replay_belongs_to_its_own_run),
      TEST(what_the_device_refuses_to_record_runs_one_by_one),
      TEST(a_replay_sees_a_variables_new_value),
      TEST(concurrent_runs_replay_in_their_own_memory),
  };
  return cmocka_run_group_tests(tests, enable_sim, NULL);
}
