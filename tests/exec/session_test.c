/* Feeds, fetches, devices and threads of a session. */
#include "exec/builders.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static void a_feed_must_have_the_right_type(void **state) {
  (void)state;
  TF_Output x = OP("Placeholder", NAMED("x"), ATTR_TYPE("dtype", TF_FLOAT));
  TF_Output y = OP("Neg", IN(x));
  assert_error(TRY_FETCH(y).status, TF_INVALID_ARGUMENT, "you must feed a value");
  feed(x, F64(SCALAR, 1));
  assert_error(TRY_FETCH(y).status, TF_INVALID_ARGUMENT,
               "'x:0' takes float32, but was given float64");
  feed(x, F32(SCALAR, 1));
  assert_tensor(fetch(y), F32(SCALAR, -1));
}

static void a_feed_may_have_any_shape_that_the_ops_accept(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(1, 2));
  TF_Output y = OP("AddV2", IN(x), CONSTANT(F32(SHAPE(2), 10, 20)));
  TF_Output shape = OP("Shape", IN(y));
  feed(x, F32(SHAPE(1, 2), 1, 2));
  assert_tensor(FETCH_ALL(shape, y)[0], VECTOR(1, 2));
  feed(x, F32(SHAPE(3, 2), 1));
  assert_tensor(FETCH_ALL(shape, y)[0], VECTOR(3, 2));
  feed(x, F32(SHAPE(1, 3), 1));
  assert_error(TRY_FETCH(shape, y).status, TF_INVALID_ARGUMENT,
               "has shape [1,3], but the model expects [1,2]");
}

static void a_default_gives_way_to_a_feed(void **state) {
  (void)state;
  TF_Output x =
      OP("PlaceholderWithDefault", CONSTANT(F32(SHAPE(1), 1)), ATTR_SHAPE("shape", SHAPE(-1)));
  TF_Output y = OP("Neg", IN(x));
  assert_tensor(fetch(y), F32(SHAPE(1), -1));
  feed(x, F32(SHAPE(2), 2, 3));
  assert_tensor(fetch(y), F32(SHAPE(2), -2, -3));
}

static void results_share_nothing(void **state) {
  (void)state;
  TF_Tensor *input = F32(SHAPE(1), 1);
  TF_Output x = fed(input);
  TF_Output fixed = constant(F32(SHAPE(1), 2));
  TF_Output y = OP("Neg", IN(x));
  for (int run = 0; run < 2; run++) {
    TF_Tensor **results = FETCH_ALL(x, fixed, y, y);
    static const double expected[] = {1, 2, -1, -1};
    for (int i = 0; i < 4; i++) {
      assert_tensor(results[i], F32(SHAPE(1), expected[i]));
      set_value_at(results[i], 0, 99);
    }
  }
}

static void refuses_what_is_not_in_its_graph(void **state) {
  (void)state;
  TF_Output stranger = constant(F32(SCALAR, 1));
  new_graph();
  TF_Output own = constant(F32(SCALAR, 1));
  assert_error(TRY_FETCH(stranger).status, TF_INVALID_ARGUMENT, "not in the session's graph");
  assert_error(TRY_FETCH((TF_Output){NULL, 0}).status, TF_INVALID_ARGUMENT, "NULL");
  assert_error(TRY_FETCH(nth_output(own, 1)).status, TF_INVALID_ARGUMENT, "has 1 outputs");
  assert_tensor(fetch(own), F32(SCALAR, 1));
}

static void a_node_runs_where_it_asks_or_not_at_all(void **state) {
  (void)state;
  TF_Output x = fed(F32(SCALAR, 1));
  static const char *const here[] = {"/cpu:0", "/device:CPU:0", "/device:CPU:*", "/job:localhost",
                                     "/job:localhost/replica:0/task:0/device:CPU:0"};
  for (size_t i = 0; i < sizeof here / sizeof *here; i++) {
    assert_tensor(fetch(OP("Neg", IN(x), ON_DEVICE(here[i]))), F32(SCALAR, -1));
  }
  static const char *const elsewhere[] = {"/device:GPU:0", "/device:CPU:1", "/job:worker",
                                          "nonsense"};
  for (size_t i = 0; i < sizeof elsewhere / sizeof *elsewhere; i++) {
    assert_error(TRY_FETCH(OP("Neg", IN(x), ON_DEVICE(elsewhere[i]))).status, TF_INVALID_ARGUMENT,
                 elsewhere[i]);
  }
}

static void an_assertion_speaks_before_the_op_that_it_guards(void **state) {
  (void)state;
  TF_Output guard =
      OP("Assert", FED(BOOLS(SCALAR, 0)), LIST(CONSTANT(STRINGS(SCALAR, "needs five"))));
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1));
  feed(x, F32(SHAPE(2), 1));
  TF_Output y = OP("Reshape", IN(x), CONSTANT(VECTOR(5)), AFTER(guard));
  assert_error(TRY_FETCH(y).status, TF_INVALID_ARGUMENT, "needs five");
}

enum { RUNNERS = 6, RUNS = 300 };

struct shared_run {
  TF_Session *session;
  TF_Output x;
  TF_Output y;
  atomic_int wrong;
};

/* y is x times a variable that only ever holds 2 or 3. */
static bool run_is_right(struct shared_run *shared, int64_t size, TF_Status *status) {
  TF_Tensor *input = TF_AllocateTensor(TF_FLOAT, &size, 1, (size_t)size * sizeof(float));
  for (int64_t i = 0; i < size; i++) {
    ((float *)TF_TensorData(input))[i] = (float)i + 1;
  }
  TF_Tensor *output = NULL;
  TF_SessionRun(shared->session, NULL, &shared->x, &input, 1, &shared->y, &output, 1, NULL, 0, NULL,
                status);
  bool right = TF_GetCode(status) == TF_OK && TF_Dim(output, 0) == size;
  const float *y = right ? TF_TensorData(output) : NULL;
  for (int64_t i = 0; right && i < size; i++) {
    right = (y[0] == 2 || y[0] == 3) && y[i] == y[0] * ((float)i + 1);
  }
  TF_DeleteTensor(input);
  TF_DeleteTensor(output);
  return right;
}

static void *keep_running(void *argument) {
  struct shared_run *shared = argument;
  TF_Status *status = TF_NewStatus();
  for (int i = 0; i < RUNS; i++) {
    shared->wrong += !run_is_right(shared, 1 + i * 7 % 30, status);
  }
  TF_DeleteStatus(status);
  return NULL;
}

static void runs_may_overlap_each_other_and_assignments(void **state) {
  (void)state;
  use_threads(2);
  TF_Output handle = variable("w", TF_FLOAT, SCALAR);
  TF_Output writes[] = {assign(handle, constant(F32(SCALAR, 2))),
                        assign(handle, constant(F32(SCALAR, 3)))};
  struct shared_run shared = {test_session(), placeholder(TF_FLOAT, SHAPE(-1))};
  TF_Output minus_one = constant(F32(SCALAR, -1));
  shared.y = probe_scale(
      probe_scale(probe_scale(shared.x, minus_one), read_variable(handle, TF_FLOAT)), minus_one);
  RUN_TARGETS(writes[0]);
  pthread_t threads[RUNNERS];
  for (int i = 0; i < RUNNERS; i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, keep_running, &shared), 0);
  }
  for (int i = 0; i < RUNS; i++) {
    RUN_TARGETS(writes[i % 2]);
  }
  for (int i = 0; i < RUNNERS; i++) {
    pthread_join(threads[i], NULL);
  }
  assert_int_equal(shared.wrong, 0);
}

struct endless_run {
  TF_Session *session;
  TF_Output loop;
  TF_Status *status;
};

static void *run_endlessly(void *argument) {
  struct endless_run *run = argument;
  TF_Tensor *output = NULL;
  TF_SessionRun(run->session, NULL, NULL, NULL, 0, &run->loop, &output, 1, NULL, 0, NULL,
                run->status);
  return NULL;
}

static void closing_stops_an_endless_loop(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, ANY_SHAPE);
  finish_function("always", PORTS(x), PORTS(constant(BOOLS(SCALAR, 1))));
  x = placeholder(TF_FLOAT, ANY_SHAPE);
  finish_function("turn", PORTS(x), PORTS(probe_scale(x, constant(F32(SCALAR, 1)))));
  struct endless_run run = {test_session(), .status = test_status()};
  run.loop = OP("While", LIST(CONSTANT(F32(SCALAR, 1))), ATTR_FUNCTION("cond", "always"),
                ATTR_FUNCTION("body", "turn"));
  probe_counts();
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, run_endlessly, &run), 0);
  for (int tries = 0; tries < 100000 && probe_counts()[PROBE_RUNS] == 0; tries++) {
    usleep(1000);
  }
  TF_CloseSession(run.session, test_status());
  pthread_join(thread, NULL);
  assert_error(run.status, TF_CANCELLED, "cancelled");
  assert_error(TRY_FETCH(run.loop).status, TF_CANCELLED, "closed");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_feed_must_have_the_right_type),
      TEST(a_feed_may_have_any_shape_that_the_ops_accept),
      TEST(a_default_gives_way_to_a_feed),
      TEST(results_share_nothing),
      TEST(refuses_what_is_not_in_its_graph),
      TEST(a_node_runs_where_it_asks_or_not_at_all),
      TEST(an_assertion_speaks_before_the_op_that_it_guards),
      TEST(runs_may_overlap_each_other_and_assignments),
      TEST(closing_stops_an_endless_loop),
  };
  return RUN_WITH_PROBE(tests);
}
