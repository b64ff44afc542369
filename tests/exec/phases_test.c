/* The host keeps the promises of include/tf_plugin/kernel.h and fusion.h. */
#include "exec/builders.h"

static TF_Output number(double value) {
  return constant(F32(SCALAR, value));
}

static void creates_once_and_plans_once_for_each_shape(void **state) {
  (void)state;
  probe_counts();
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1));
  TF_Output y = probe_scale(x, number(2));
  for (int round = 0; round < 3; round++) {
    for (int size = 1; size <= 4; size++) {
      feed(x, F32(SHAPE(size), round));
      assert_tensor(fetch(y), F32(SHAPE(size), 2 * round));
    }
  }
  const int32_t *counts = probe_counts();
  assert_int_equal(counts[PROBE_CREATES], 1);
  assert_int_equal(counts[PROBE_PACKS], 1);
  assert_int_equal(counts[PROBE_PLANS], 4);
  assert_int_equal(counts[PROBE_RUNS], 12);
  assert_int_equal(counts[PROBE_RELEASED], 12);
  assert_int_equal(counts[PROBE_DESTROYS], 0);
  test_release();
  assert_int_equal(probe_counts()[PROBE_DESTROYS], 1);
}

static void forgets_the_oldest_shapes(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1));
  TF_Output y = probe_scale(x, number(2));
  for (int size = 1; size <= 100; size++) {
    feed(x, F32(SHAPE(size), 1));
    FETCH_ALL(y);
  }
  probe_counts();
  FETCH_ALL(y);
  assert_int_equal(probe_counts()[PROBE_PLANS], 0);
  feed(x, F32(SHAPE(1), 1));
  FETCH_ALL(y);
  const int32_t *counts = probe_counts();
  assert_int_equal(counts[PROBE_PLANS], 1);
  assert_int_equal(counts[PROBE_CREATES], 0);
}

static void computes_constants_once(void **state) {
  (void)state;
  TF_Output x = fed(F32(SHAPE(2), 1, 2));
  TF_Output y = OP("AddV2", IN(x), IN(probe_scale(probe_scale(number(1), number(2)), number(3))));
  probe_counts();
  for (int i = 0; i < 3; i++) {
    assert_tensor(fetch(y), F32(SHAPE(2), 7, 8));
  }
  assert_int_equal(probe_counts()[PROBE_RUNS], 2);
}

static void computes_what_follows_from_shapes_once_for_each(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1));
  TF_Output length = OP("Cast", IN(OP("Shape", IN(x))), ATTR_TYPE("DstT", TF_FLOAT));
  TF_Output y = OP("AddV2", IN(x), IN(probe_scale(length, number(10))));
  probe_counts();
  for (int i = 0; i < 6; i++) {
    int size = 1 + i % 2;
    feed(x, F32(SHAPE(size), i));
    assert_tensor(fetch(y), F32(SHAPE(size), i + 10 * size));
  }
  assert_int_equal(probe_counts()[PROBE_RUNS], 2);
}

static void plans_again_when_a_shape_depends_on_data(void **state) {
  (void)state;
  TF_Output size = placeholder(TF_INT32, SHAPE(1));
  TF_Output y = probe_scale(OP("Fill", IN(size), IN(number(1))), number(5));
  probe_counts();
  static const int sizes[] = {2, 2, 0, 3, 3, 2};
  for (int i = 0; i < 6; i++) {
    feed(size, VECTOR(sizes[i]));
    assert_tensor(fetch(y), F32(SHAPE(sizes[i]), 5));
  }
  assert_int_equal(probe_counts()[PROBE_PLANS], 4);
}

static void skips_what_is_not_fetched(void **state) {
  (void)state;
  TF_Output x = fed(F32(SCALAR, 1));
  TF_Output first = probe_scale(x, number(2));
  TF_Output second = probe_scale(first, number(3));
  probe_counts();
  assert_tensor(fetch(first), F32(SCALAR, 2));
  assert_int_equal(probe_counts()[PROBE_RUNS], 1);
  feed(first, F32(SCALAR, 10));
  assert_tensor(fetch(second), F32(SCALAR, 30));
  assert_int_equal(probe_counts()[PROBE_RUNS], 1);
}

static void works_in_place_only_on_values_that_are_done_with(void **state) {
  (void)state;
  TF_Tensor *input = F32(SHAPE(2), 1, 2);
  TF_Output a = probe_scale(fed(input), number(2));
  TF_Output b = probe_scale(a, number(2));
  TF_Output c = probe_scale(b, number(2));
  TF_Output sum = OP("AddV2", IN(b), IN(c));
  probe_counts();
  assert_tensor(fetch(sum), F32(SHAPE(2), 12, 24));
  assert_int_equal(probe_counts()[PROBE_IN_PLACE], 1);
  assert_tensor(input, F32(SHAPE(2), 1, 2));
}

static void applies_a_plugins_pattern(void **state) {
  (void)state;
  TF_Output y = fed(F32(SHAPE(2), 1, 2));
  TF_Output stages[4];
  for (int i = 0; i < 4; i++) {
    y = stages[i] = OP("ProbeScale", IN(y), IN(number(i + 2)), ATTR_BOOL("merge", true));
  }
  probe_counts();
  assert_tensor(fetch(y), F32(SHAPE(2), 120, 240));
  const int32_t *counts = probe_counts();
  assert_int_equal(counts[PROBE_RUNS], 1);
  assert_int_equal(counts[PROBE_PACKS], 1);

  TF_Tensor **both = FETCH_ALL(stages[1], y);
  assert_tensor(both[0], F32(SHAPE(2), 6, 12));
  assert_tensor(both[1], F32(SHAPE(2), 120, 240));
  assert_int_equal(probe_counts()[PROBE_RUNS], 2);
}

static void waits_for_a_kernel_to_complete(void **state) {
  (void)state;
  TF_Output x = fed(F32(SCALAR, 1));
  TF_Output y = OP("ProbeLater", IN(OP("ProbeLater", IN(x))));
  assert_tensor(fetch(y), F32(SCALAR, 3));
  feed(x, F32(SCALAR, -1));
  assert_error(TRY_FETCH(y).status, TF_ABORTED, "too late");
  feed(x, F32(SCALAR, 5));
  assert_tensor(fetch(y), F32(SCALAR, 7));
}

static void catches_a_kernel_that_breaks_the_contract(void **state) {
  (void)state;
  assert_error(TRY_OP("ProbeFaulty", ATTR_STRING("fault", "shape")).status, TF_INVALID_ARGUMENT,
               "should have shape [], but has [3]");
  assert_error(TRY_OP("ProbeFaulty", ATTR_STRING("fault", "unset")).status, TF_INTERNAL,
               "left output 0 unset");
  assert_error(TRY_OP("ProbeFaulty", ATTR_STRING("fault", "mute")).status, TF_ABORTED,
               "ProbeFaulty");
}

static void lists_every_missing_kernel(void **state) {
  (void)state;
  TF_Output a = OP("ProbeWithoutKernel", IN(fed(F32(SCALAR, 1))));
  TF_Output b = OP("ProbeWithoutKernel", IN(fed(I64(SCALAR, 1))));
  TF_Status *status = TRY_FETCH(a, b).status;
  assert_error(status, TF_INVALID_ARGUMENT, "ProbeWithoutKernel with T = float32");
  assert_contains(TF_Message(status), "T = int64");
}

static void gives_kernels_the_configured_threads(void **state) {
  (void)state;
  TF_Output threads = OP("ProbeThreads", NOTHING);
  for (int count = 1; count <= 5; count += 2) {
    use_threads(count);
    assert_tensor(fetch(threads), I32(SCALAR, count));
  }
}

static void runs_the_manuals_example(void **state) {
  (void)state;
  CHECK_OP(F32(SHAPE(2), -8, 27), "Cube", IN(F32(SHAPE(2), -2, 3)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(creates_once_and_plans_once_for_each_shape),
      TEST(forgets_the_oldest_shapes),
      TEST(computes_constants_once),
      TEST(computes_what_follows_from_shapes_once_for_each),
      TEST(plans_again_when_a_shape_depends_on_data),
      TEST(skips_what_is_not_fetched),
      TEST(works_in_place_only_on_values_that_are_done_with),
      TEST(applies_a_plugins_pattern),
      TEST(waits_for_a_kernel_to_complete),
      TEST(catches_a_kernel_that_breaks_the_contract),
      TEST(lists_every_missing_kernel),
      TEST(gives_kernels_the_configured_threads),
      TEST(runs_the_manuals_example),
  };
  return RUN_WITH_PROBE(tests);
}
