/* Failures and cancellation on a parallel device, and its work in the background. */
#include "parallel/ops.h"

#include <string.h>

#define THREE "CPU:0, CPU:1, CPU:2"

static void expect_device_to_work(const char *device) {
  handle x = PACK(device, F32(SCALAR, 1), F32(SCALAR, 2), F32(SCALAR, 4));
  assert_components(EAGER("CollectiveReduce", USE(EAGER("Neg", USE(x))), SUM_OF(3)),
                    F32(SCALAR, -7), F32(SCALAR, -7), F32(SCALAR, -7));
  assert_ok(wait_for_context());
}

static void expect_failure_on(int component, TF_Status *status) {
  assert_error(status, TF_INVALID_ARGUMENT, INJECTED_FAILURE);
  assert_contains(TF_Message(status), test_format("component %d (CPU:%d)", component, component));
}

/* Fails where `fails` is the length or more. */
static TFE_Op *pick(const char *device, int64_t length, handle fails) {
  return NEW_OP("GatherV2", USE(everywhere(device, F32(SHAPE(length), 1))),
                USE(EAGER("Mul", USE(fails), USE(everywhere(device, I32(SCALAR, length))))),
                USE(everywhere(device, I32(SCALAR, 0))));
}

static void an_op_fails_on_each_component_in_turn(void **state) {
  (void)state;
  const char *device = add_parallel(THREE);
  for (int i = 0; i < 6; i++) {
    int64_t length = i < 3 ? 1 : 10000;
    test_case("component %d, length %d", i % 3, (int)length);
    struct execution *execution = execute(pick(device, length, only_on(device, i % 3)));
    assert_int_equal(TF_GetCode(execution->status) == TF_OK, device_is_async());
    expect_failure_on(i % 3, settled(execution));
    expect_device_to_work(device);
  }
}

static void a_failure_ends_the_components_that_wait_for_it(void **state) {
  (void)state;
  add_guarded_sum(3);
  const char *device = add_parallel(THREE);
  handle x = everywhere(device, F32(SCALAR, 1));
  for (int i = 0; i < 3; i++) {
    expect_failure_on(i, FAILURE_OF("guarded_sum", USE(x), USE(only_on(device, i))));
    expect_device_to_work(device);
  }
}

/* spin(fails) never returns, unless it fails. */
static void add_spin(void) {
  TF_Output count = placeholder(TF_INT32, ANY_SHAPE);
  add_function("checks", PORTS(count),
               PORTS(OP("Greater", IN(one_unless(count)), CONSTANT(F32(SCALAR, 0)))));
  count = placeholder(TF_INT32, ANY_SHAPE);
  add_function("doubles", PORTS(count), PORTS(OP("AddV2", IN(count), IN(count))));
  count = placeholder(TF_INT32, ANY_SHAPE);
  add_function("spin", PORTS(count),
               PORTS(OP("While", LIST(IN(count)), ATTR_FUNCTION("cond", "checks"),
                        ATTR_FUNCTION("body", "doubles"))));
}

static void a_failure_cancels_the_components_that_are_busy(void **state) {
  (void)state;
  add_spin();
  const char *device = add_parallel(THREE);
  for (int i = 0; i < 3; i++) {
    expect_failure_on(i, FAILURE_OF("spin", USE(only_on(device, i))));
    expect_device_to_work(device);
  }
}

/* The inner device's cancellation reaches the outer one through the collective. */
static void a_nested_failure_keeps_its_cause(void **state) {
  (void)state;
  add_guarded_sum(3);
  const char *inner = add_parallel("CPU:0, CPU:1");
  const char *outer = add_parallel(test_format("%s, CPU:2", inner));
  handle x = everywhere(outer, F32(SCALAR, 1));
  for (int i = 0; i < 60; i++) {
    handle fails = PACK_HANDLES(outer, only_on(inner, i % 3), on_host(I32(SCALAR, i % 3 == 2)));
    TF_Status *status = FAILURE_OF("guarded_sum", USE(x), USE(fails));
    assert_error(status, TF_INVALID_ARGUMENT, INJECTED_FAILURE);
    assert_contains(TF_Message(status), test_format("(CPU:%d)", i % 3));
    handle sum = EAGER("guarded_sum", USE(x), USE(everywhere(outer, I32(SCALAR, 0))));
    assert_components(component_of(sum, 0), F32(SCALAR, 3), F32(SCALAR, 3));
  }
}

static void a_client_can_cancel(void **state) {
  (void)state;
  add_spin();
  const char *device = add_parallel(THREE);
  TFE_Op *ops[] = {NEW_OP("spin", USE(only_on(device, -1))),
                   NEW_OP("CollectiveReduce", USE(everywhere(device, F32(SCALAR, 1))), SUM_OF(4))};
  for (int i = 0; i < 2; i++) {
    TFE_CancellationManager *manager = make_cancellable(ops[i]);
    struct errand *errand = start_op(ops[i]);
    pause_briefly();
    TFE_CancellationManagerStartCancel(manager);
    assert_error(settled(finish_op(errand)), TF_CANCELLED, "cancelled");
    expect_device_to_work(device);
  }
  TFE_Op *small = NEW_OP("Neg", USE(only_on(device, 0)));
  TFE_CancellationManagerStartCancel(make_cancellable(small));
  assert_error(settled(execute(small)), TF_CANCELLED, "cancelled");
}

static void a_failure_in_the_background_poisons_what_depends_on_it(void **state) {
  (void)state;
  const char *device = add_parallel(THREE);
  handle v = new_variable("v", everywhere(device, F32(SCALAR, 5)));
  for (int i = 0; i < 3; i++) {
    handle bad = accepted(execute(pick(device, 10000, only_on(device, i))));
    handle dependent = EAGER("Neg", USE(bad));
    EAGER("AssignVariableOp", USE(v), USE(dependent));
    handle independent = value_of(v);
    TF_Status *status = test_status();
    TFE_TensorHandleNumDims(dependent, status);
    expect_failure_on(i, status);
    TFE_TensorHandleResolve(dependent, status);
    expect_failure_on(i, status);
    tfp_unpack(dependent, (handle[3]){0}, 3, status);
    expect_failure_on(i, status);
    assert_components(independent, F32(SCALAR, 5), F32(SCALAR, 5), F32(SCALAR, 5));
    expect_failure_on(i, wait_for_context());
    expect_device_to_work(device);
  }
}

/* They all use the same keys, and the client does not wait between them. */
static void a_collective_never_meets_the_members_of_a_failed_one(void **state) {
  (void)state;
  enum { ROUNDS = 300 };
  add_guarded_sum(3);
  const char *device = add_parallel(THREE);
  handle sums[ROUNDS];
  for (int i = 0; i < ROUNDS; i++) {
    EAGER("guarded_sum", USE(everywhere(device, F32(SCALAR, -1))), USE(only_on(device, i % 3)));
    sums[i] =
        EAGER("guarded_sum", USE(everywhere(device, F32(SCALAR, i))), USE(only_on(device, -1)));
  }
  for (int i = 0; i < ROUNDS; i++) {
    assert_components(sums[i], F32(SCALAR, 3 * i), F32(SCALAR, 3 * i), F32(SCALAR, 3 * i));
  }
  expect_failure_on(0, wait_for_context());
}

static void a_failed_tensor_cannot_be_packed(void **state) {
  (void)state;
  handle bad = EAGER("GatherV2", IN(F32(SHAPE(1), 1)), IN(I32(SCALAR, 1)), IN(I32(SCALAR, 0)));
  TF_Status *status = test_status();
  assert_null(
      tfp_pack(test_context(), "PARALLEL:0", (handle[]){bad, on_host(F32(SCALAR, 1))}, 2, status));
  assert_error(status, TF_INVALID_ARGUMENT, INJECTED_FAILURE);
}

static void the_in_flight_limit_holds_the_caller_back(void **state) {
  (void)state;
  const char *device = add_device("PARALLEL", "devices = CPU:0\nasync = yes\nin_flight_limit = 2");
  handle x = everywhere(device, F32(SCALAR, 1));
  /* Each waits for a member on CPU:1. */
  handle first = EAGER("CollectiveReduce", USE(x), SUM_OF(2));
  handle second = EAGER("CollectiveReduce", USE(x), SUM_OF(2));
  /* It has no output, so its thread ends as soon as the device takes it. */
  struct errand *third = start_op(NEW_OP("Send", USE(x), KEY("x", 0, 1)));
  pause_briefly();
  assert_false(has_returned(third));
  EAGER("CollectiveReduce", IN(F32(SCALAR, 10)), SUM_OF(2), ON_DEVICE(cpu(1)));
  assert_ok(finish_op(third)->status);
  EAGER("CollectiveReduce", IN(F32(SCALAR, 20)), SUM_OF(2), ON_DEVICE(cpu(1)));
  assert_components(first, F32(SCALAR, 11));
  assert_components(second, F32(SCALAR, 21));
}

int main(void) {
  use_config("devices.conf");
  const struct CMUnitTest tests[] = {
      IN_EVERY_MODE(an_op_fails_on_each_component_in_turn),
      IN_EVERY_MODE(a_failure_ends_the_components_that_wait_for_it),
      IN_EVERY_MODE(a_failure_cancels_the_components_that_are_busy),
      IN_EVERY_MODE(a_nested_failure_keeps_its_cause),
      IN_EVERY_MODE(a_client_can_cancel),
      IN_MODE(a_failure_in_the_background_poisons_what_depends_on_it, "", ASYNC_DEVICE),
      IN_MODE(a_collective_never_meets_the_members_of_a_failed_one, "", ASYNC_DEVICE),
      IN_MODE(a_failed_tensor_cannot_be_packed, "", ASYNC_EXECUTOR),
      TEST(the_in_flight_limit_holds_the_caller_back),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
