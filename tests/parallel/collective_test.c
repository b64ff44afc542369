/* Collectives in sessions: members in one graph, and members in runs of their own. */
#include "parallel/runs.h"

#include <math.h>
#include <string.h>

static TF_Output reduce(int version, TF_Tensor *value, int ordinal, int size, const char *merge,
                        const char *final) {
  if (version == 1) {
    return OP("CollectiveReduce", FED(value), GROUP_ATTRS(size, 1, 1), MERGE(merge, final),
              ATTR_INTS("subdiv_offsets", 0), ON_DEVICE(cpu(ordinal)));
  }
  return OP("CollectiveReduceV2", FED(value), GROUP_INPUTS(size, 1, 1), NO_TOKENS,
            MERGE(merge, final), ON_DEVICE(cpu(ordinal)));
}

static TF_Output gather(int version, TF_Tensor *value, int ordinal, int size) {
  if (version == 1) {
    return OP("CollectiveGather", FED(value), GROUP_ATTRS(size, 1, 1),
              ATTR_SHAPE("shape", dims_of(value)), ON_DEVICE(cpu(ordinal)));
  }
  return OP("CollectiveGatherV2", FED(value), GROUP_INPUTS(size, 1, 1), NO_TOKENS,
            ON_DEVICE(cpu(ordinal)));
}

static TF_Output broadcast(int version, TF_Tensor *value, int ordinal, int size) {
  if (version == 1) {
    return OP("CollectiveBcastSend", FED(value), GROUP_ATTRS(size, 1, 1),
              ATTR_SHAPE("shape", dims_of(value)), ON_DEVICE(cpu(ordinal)));
  }
  return OP("CollectiveBcastSendV2", FED(value), GROUP_INPUTS(size, 1, 1), ON_DEVICE(cpu(ordinal)));
}

static TF_Output tune_in(int version, TF_DataType dtype, struct dims shape, int ordinal, int size) {
  if (version == 1) {
    return OP("CollectiveBcastRecv", ATTR_TYPE("T", dtype), GROUP_ATTRS(size, 1, 1),
              ATTR_SHAPE("shape", shape), ON_DEVICE(cpu(ordinal)));
  }
  return OP("CollectiveBcastRecvV2", GROUP_INPUTS(size, 1, 1),
            FED(from_bytes(TF_INT64, SHAPE(shape.rank), shape.size)), ATTR_TYPE("T", dtype),
            ON_DEVICE(cpu(ordinal)));
}

static void expect_everywhere(TF_Tensor *expected, const TF_Output *members, int count) {
  TF_Tensor **results = outputs_of(try_run(members, count, NULL, 0));
  for (int i = 0; i < count; i++) {
    assert_tensor(results[i], expected);
  }
  new_graph();
}

static double merged(int merge, double a, double b) {
  const double results[] = {a + b, a * b, fmin(a, b), fmax(a, b)};
  return results[merge];
}

/* Small whole numbers, so that every type holds the exact answer until the division. */
static void check_random_reduction(TF_DataType dtype, int merge, bool divides) {
  static const char *const merges[] = {"Add", "Mul", "Min", "Max"};
  static const int64_t lengths[] = {0, 1, 7, 513};
  struct dims shape = SHAPE(lengths[random_int(0, 3)]);
  int size = (int)random_int(1, 4);
  test_case("%s of type %d over %d members", merges[merge], dtype, size);
  double *totals = test_memory((size_t)dims_count(shape) + 1, sizeof *totals);
  TF_Output members[4];
  for (int member = 0; member < size; member++) {
    TF_Tensor *value = zeros(dtype, shape);
    for (int64_t i = 0; i < dims_count(shape); i++) {
      double element = (double)random_int(-3, 3);
      set_value_at(value, i, element);
      totals[i] = member == 0 ? element : merged(merge, totals[i], element);
    }
    members[member] =
        reduce((int)random_int(1, 2), value, member, size, merges[merge], divides ? "Div" : "Id");
  }
  TF_Tensor *expected = zeros(dtype, shape);
  for (int64_t i = 0; i < dims_count(shape); i++) {
    double exact = divides ? totals[i] / size : totals[i];
    set_value_at(expected, i, dtype == TF_INT32 || dtype == TF_INT64 ? trunc(exact) : exact);
  }
  expect_everywhere(expected, members, size);
}

static void reductions_match_arithmetic(void **state) {
  (void)state;
  const TF_DataType dtypes[] = {TF_FLOAT, TF_DOUBLE, TF_INT32, TF_INT64, TF_HALF, TF_BFLOAT16};
  for (int i = 0; i < 6 * 4 * 2 * 3; i++) {
    check_random_reduction(dtypes[i % 6], i / 6 % 4, i / 24 % 2 == 1);
    test_release();
  }
}

static void nan_spreads_and_integers_wrap(void **state) {
  (void)state;
  expect_everywhere(F32(SHAPE(2), NAN, NAN),
                    PORTS(reduce(2, F32(SHAPE(2), NAN, 7), 0, 2, "Min", "Id"),
                          reduce(2, F32(SHAPE(2), 0, NAN), 1, 2, "Min", "Id")));
  expect_everywhere(I32(SCALAR, INT32_MIN),
                    PORTS(reduce(2, I32(SCALAR, INT32_MAX), 0, 2, "Add", "Id"),
                          reduce(2, I32(SCALAR, 1), 1, 2, "Add", "Id")));
}

/* (1 + 1e8) - 1e8 is 0 in float32, but 1 + (1e8 - 1e8) is not. */
static void rank_follows_the_device_and_not_the_arrival(void **state) {
  (void)state;
  const int ordinals[] = {1, 2, 10};
  const double values[] = {1, 1e8, -1e8};
  for (int first = 0; first < 3; first++) {
    struct run *runs[3];
    for (int i = 0; i < 3; i++) {
      int rank = (first + i) % 3;
      runs[i] = START(sum_across(constant(F32(SCALAR, values[rank])), ordinals[rank], 3, 1));
      pause_briefly();
    }
    for (int i = 0; i < 3; i++) {
      assert_tensor(outputs_of(finish_run(runs[i]))[0], F32(SCALAR, 0));
    }
  }
}

static void gathers_join_rows_by_rank(void **state) {
  (void)state;
  for (int version = 1; version <= 2; version++) {
    TF_Output last = gather(version, I64(SHAPE(1, 2), 10, 11), 10, 3);
    assert_static_shape(last, SHAPE(3, 2));
    expect_everywhere(I64(SHAPE(3, 2), 1, 0, 2, 3, 10, 11),
                      PORTS(last, gather(version, I64(SHAPE(1, 2), 2, 3), 2, 3),
                            gather(version, I64(SHAPE(1, 2), 1, 0), 1, 3)));
  }
}

static void broadcasts_reach_every_member(void **state) {
  (void)state;
  for (int version = 1; version <= 2; version++) {
    expect_everywhere(BOOLS(SHAPE(3), 1, 0, 1),
                      PORTS(tune_in(version, TF_BOOL, SHAPE(3), 0, 3),
                            broadcast(version, BOOLS(SHAPE(3), 1, 0, 1), 1, 3),
                            tune_in(version, TF_BOOL, SHAPE(3), 2, 3)));
    expect_everywhere(F64(SCALAR, 4), PORTS(tune_in(version, TF_DOUBLE, SCALAR, 1, 2),
                                            broadcast(version, F64(SCALAR, 4), 0, 2)));
  }
}

static void members_share_the_work_on_large_tensors(void **state) {
  (void)state;
  enum { COUNT = 200003 };
  TF_Tensor *ramp = iota(TF_FLOAT, SHAPE(COUNT));
  expect_everywhere(ramp,
                    PORTS(reduce(2, ramp, 0, 3, "Add", "Div"), reduce(2, ramp, 1, 3, "Add", "Div"),
                          reduce(2, ramp, 2, 3, "Add", "Div")));
  expect_everywhere(ramp,
                    PORTS(tune_in(2, TF_FLOAT, SHAPE(COUNT), 0, 2), broadcast(2, ramp, 1, 2)));
  TF_Tensor *both = iota(TF_FLOAT, SHAPE(2 * (int64_t)COUNT));
  TF_Tensor *second = from_bytes(TF_FLOAT, SHAPE(COUNT), (float *)TF_TensorData(both) + COUNT);
  expect_everywhere(both, PORTS(gather(2, ramp, 0, 2), gather(2, second, 1, 2)));
}

static void expect_next_collective_to_work(void) {
  struct run *first = START(sum_across(constant(F32(SCALAR, 1)), 0, 2, 1));
  struct run *second = START(sum_across(constant(F32(SCALAR, 2)), 1, 2, 1));
  assert_tensor(outputs_of(finish_run(first))[0], F32(SCALAR, 3));
  assert_tensor(outputs_of(finish_run(second))[0], F32(SCALAR, 3));
}

static TF_Output member(TF_Tensor *value, int ordinal, int size) {
  return sum_across(constant(value), ordinal, size, 1);
}

static void expect_both_to_fail(const char *fragment, TF_Output a, TF_Output b) {
  test_case("%s", fragment);
  assert_error(TRY_FETCH(a, b).status, TF_INVALID_ARGUMENT, fragment);
  struct run *runs[] = {START(a), START(b)};
  assert_error(finish_run(runs[0]).status, TF_INVALID_ARGUMENT, fragment);
  assert_error(finish_run(runs[1]).status, TF_INVALID_ARGUMENT, fragment);
  expect_next_collective_to_work();
}

static TF_Output fixed_gather(TF_Tensor *value, int ordinal) {
  return OP("CollectiveGatherV2", CONSTANT(value), GROUP_INPUTS(2, 1, 1), NO_TOKENS,
            ON_DEVICE(cpu(ordinal)));
}

static TF_Output fixed_broadcast(TF_Tensor *value, struct dims shape, int ordinal) {
  return OP("CollectiveBcastSend", CONSTANT(value), GROUP_ATTRS(2, 1, 1),
            ATTR_SHAPE("shape", shape), ON_DEVICE(cpu(ordinal)));
}

static void a_mismatch_ends_every_member(void **state) {
  (void)state;
  TF_Tensor *pair = F32(SHAPE(2), 1, 2);
  TF_Output usual = member(pair, 0, 2);
  expect_both_to_fail("float32 [1,2]", usual, member(F32(SHAPE(1, 2), 1), 1, 2));
  expect_both_to_fail("int32 [2]", usual, member(I32(SHAPE(2), 1), 1, 2));
  expect_both_to_fail("has size", usual, member(pair, 1, 3));
  expect_both_to_fail("two members on", usual, member(pair, 0, 2));
  expect_both_to_fail("gathers", usual, fixed_gather(F32(SHAPE(1), 1), 1));
  expect_both_to_fail("by Max and Div", usual,
                      OP("CollectiveReduceV2", CONSTANT(pair), GROUP_INPUTS(2, 1, 1), NO_TOKENS,
                         MERGE("Max", "Div"), ON_DEVICE(cpu(1))));
  expect_both_to_fail("float32 [3]", fixed_gather(pair, 0), fixed_gather(F32(SHAPE(3), 1), 1));
  TF_Output sender = fixed_broadcast(pair, SHAPE(2), 0);
  expect_both_to_fail("2 senders", sender, fixed_broadcast(pair, SHAPE(2), 1));
  expect_both_to_fail("receives float32 [3]", sender, tune_in(1, TF_FLOAT, SHAPE(3), 1, 2));
  expect_both_to_fail("0 senders", tune_in(1, TF_FLOAT, SCALAR, 0, 2),
                      tune_in(1, TF_FLOAT, SCALAR, 1, 2));
}

static void a_member_with_bad_arguments_tells_the_others(void **state) {
  (void)state;
  TF_Tensor *pair = F32(SHAPE(2), 1, 2);
  expect_both_to_fail("rank at least 1", fixed_gather(pair, 0), fixed_gather(F32(SCALAR, 1), 1));
  expect_both_to_fail("attribute shape is [3]", fixed_broadcast(pair, SHAPE(3), 0),
                      tune_in(1, TF_FLOAT, SHAPE(3), 1, 2));
  expect_both_to_fail("whole shape", fixed_broadcast(pair, SHAPE(2), 0),
                      tune_in(1, TF_FLOAT, SHAPE(-1), 1, 2));
  assert_error(TRY_FETCH(member(pair, 0, 0)).status, TF_INVALID_ARGUMENT, "group_size is 0");
  TF_Output listed_size = OP("CollectiveGatherV2", CONSTANT(pair), CONSTANT(VECTOR(1)),
                             CONSTANT(I32(SCALAR, 1)), CONSTANT(I32(SCALAR, 1)), NO_TOKENS);
  assert_error(TRY_FETCH(listed_size).status, TF_INVALID_ARGUMENT, "group_size must have rank 0");
}

static TF_Output impatient_member(int ordinal, float seconds) {
  return OP("CollectiveReduceV2", CONSTANT(F32(SCALAR, 1)), GROUP_INPUTS(3, 1, 1), NO_TOKENS,
            MERGE("Add", "Id"), ATTR_FLOAT("timeout_seconds", seconds), ON_DEVICE(cpu(ordinal)));
}

static void a_timeout_ends_every_member(void **state) {
  (void)state;
  struct run *patient = START(impatient_member(0, 0));
  TF_Output impatient = impatient_member(1, 0.02F);
  TF_Status *status = NULL;
  do {
    status = TRY_FETCH(impatient).status;
    assert_error(status, TF_DEADLINE_EXCEEDED, "of 3 members");
  } while (strstr(TF_Message(status), "only 2") == NULL);
  assert_error(finish_run(patient).status, TF_DEADLINE_EXCEEDED, "CPU:1");
  expect_next_collective_to_work();
}

static void closing_the_session_ends_every_member(void **state) {
  (void)state;
  struct run *runs[] = {START(impatient_member(0, 0)), START(impatient_member(1, 0))};
  pause_briefly();
  TF_CloseSession(test_session(), test_status());
  assert_error(finish_run(runs[0]).status, TF_CANCELLED, "");
  assert_error(finish_run(runs[1]).status, TF_CANCELLED, "");
}

/* Each member's second collective comes before the next member's first. */
static void a_failure_in_one_graph_ends_the_members_that_wait(void **state) {
  (void)state;
  TF_Output fails[3];
  TF_Output ends[3];
  for (int i = 0; i < 3; i++) {
    fails[i] = fed(I32(SCALAR, 0));
    TF_Output first = sum_across(constant(F32(SCALAR, i)), i, 3, 1);
    TF_Output trigger =
        OP("Mul", IN(fails[i]), IN(OP("Cast", IN(first), ATTR_TYPE("DstT", TF_INT32))));
    ends[i] = sum_across(OP("Mul", IN(first), IN(one_unless(trigger))), i, 3, 2);
  }
  for (int i = 0; i < 3; i++) {
    feed(fails[i], I32(SCALAR, 1));
    assert_error(try_run(ends, 3, NULL, 0).status, TF_INVALID_ARGUMENT, INJECTED_FAILURE);
    feed(fails[i], I32(SCALAR, 0));
    assert_tensor(outputs_of(try_run(ends, 3, NULL, 0))[i], F32(SCALAR, 9));
  }
}

static void concurrent_runs_of_one_graph_do_not_mix(void **state) {
  (void)state;
  enum { THREADS = 3, REPEATS = 50 };
  TF_Output x = placeholder(TF_FLOAT, SCALAR);
  TF_Output y = OP("AddV2", IN(sum_across(x, 0, 2, 1)), IN(sum_across(x, 1, 2, 1)));
  struct run *runs[THREADS];
  for (int i = 0; i < THREADS; i++) {
    runs[i] = start_run(y, x, F32(SCALAR, i), REPEATS);
  }
  for (int i = 0; i < THREADS; i++) {
    TF_Tensor **results = outputs_of(finish_run(runs[i]));
    for (int repeat = 0; repeat < REPEATS; repeat++) {
      assert_tensor(results[repeat], F32(SCALAR, 4 * i));
    }
  }
}

static void members_may_sit_in_calls_and_in_separate_loops(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, ANY_SHAPE);
  finish_function("total", PORTS(x), PORTS(sum_across(x, -1, 2, 1)));
  TF_Output value = placeholder(TF_FLOAT, ANY_SHAPE);
  finish_function("body", PORTS(value), PORTS(OP("total", IN(value))));
  value = placeholder(TF_FLOAT, ANY_SHAPE);
  finish_function("small", PORTS(value), PORTS(OP("Less", IN(value), CONSTANT(F32(SCALAR, 100)))));
  TF_Output loops[2];
  for (int i = 0; i < 2; i++) {
    loops[i] = OP("While", LIST(FED(F32(SCALAR, i + 1))), ATTR_FUNCTION("cond", "small"),
                  ATTR_FUNCTION("body", "body"), ON_DEVICE(cpu(i)));
  }
  expect_everywhere(F32(SCALAR, 192), loops, 2);
}

int main(void) {
  use_config("cpus.conf");
  const struct CMUnitTest tests[] = {
      TEST(reductions_match_arithmetic),
      TEST(nan_spreads_and_integers_wrap),
      TEST(rank_follows_the_device_and_not_the_arrival),
      TEST(gathers_join_rows_by_rank),
      TEST(broadcasts_reach_every_member),
      TEST(members_share_the_work_on_large_tensors),
      TEST(a_mismatch_ends_every_member),
      TEST(a_member_with_bad_arguments_tells_the_others),
      TEST(a_timeout_ends_every_member),
      TEST(closing_the_session_ends_every_member),
      TEST(a_failure_in_one_graph_ends_the_members_that_wait),
      TEST(concurrent_runs_of_one_graph_do_not_mix),
      TEST(members_may_sit_in_calls_and_in_separate_loops),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
