/* Collectives, Send and Recv as eager ops and in eager functions: on a parallel device, and on
 * threads of the client's. */
#include "parallel/ops.h"

#define THREE "CPU:0, CPU:1, CPU:2"
#define KEY_INPUTS(device, size)                                                                   \
  USE(everywhere(device, I32(SCALAR, size))), USE(everywhere(device, I32(SCALAR, 1))),             \
      USE(everywhere(device, I32(SCALAR, 1)))

static TFE_Op *reduce(int version, handle x, int size, const char *merge, const char *final) {
  const char *device = device_of(x);
  if (version == 1) {
    return NEW_OP("CollectiveReduce", USE(x), GROUP_ATTRS(size, 1, 1), MERGE(merge, final),
                  ATTR_INTS("subdiv_offsets", 0), ON_DEVICE(device));
  }
  return NEW_OP("CollectiveReduceV2", USE(x), KEY_INPUTS(device, size), MERGE(merge, final),
                ON_DEVICE(device));
}

static TFE_Op *gather(int version, handle x, int size) {
  const char *device = device_of(x);
  if (version == 1) {
    return NEW_OP("CollectiveGather", USE(x), GROUP_ATTRS(size, 1, 1),
                  ATTR_SHAPE("shape", ANY_SHAPE), ON_DEVICE(device));
  }
  return NEW_OP("CollectiveGatherV2", USE(x), KEY_INPUTS(device, size), ON_DEVICE(device));
}

static void expect_on_all_three(handle packed, TF_Tensor *expected) {
  assert_components(packed, expected, expected, expected);
}

static void components_reduce_and_gather(void **state) {
  (void)state;
  const char *device = add_parallel(THREE);
  handle x = PACK(device, F32(SHAPE(2), 1, -3), F32(SHAPE(2), 2, 6), F32(SHAPE(2), 6, 3));
  for (int version = 1; version <= 2; version++) {
    test_case("version %d", version);
    expect_on_all_three(accepted(execute(reduce(version, x, 3, "Add", "Id"))), F32(SHAPE(2), 9, 6));
    expect_on_all_three(accepted(execute(reduce(version, x, 3, "Add", "Div"))),
                        F32(SHAPE(2), 3, 2));
    expect_on_all_three(accepted(execute(reduce(version, x, 3, "Mul", "Id"))),
                        F32(SHAPE(2), 12, -54));
    expect_on_all_three(accepted(execute(reduce(version, x, 3, "Min", "Id"))),
                        F32(SHAPE(2), 1, -3));
    expect_on_all_three(accepted(execute(reduce(version, x, 3, "Max", "Id"))), F32(SHAPE(2), 6, 6));
    expect_on_all_three(accepted(execute(gather(version, x, 3))), F32(SHAPE(6), 1, -3, 2, 6, 6, 3));
  }
}

static void a_thread_broadcasts_to_components(void **state) {
  (void)state;
  const char *device = add_parallel(THREE);
  TF_Tensor *news = I64(SHAPE(2), 4, 5);
  TFE_Op *pairs[][2] = {
      {NEW_OP("CollectiveBcastSend", IN(news), GROUP_ATTRS(4, 1, 1), ATTR_SHAPE("shape", SHAPE(2)),
              ON_DEVICE(cpu(3))),
       NEW_OP("CollectiveBcastRecv", ATTR_TYPE("T", TF_INT64), GROUP_ATTRS(4, 1, 1),
              ATTR_SHAPE("shape", SHAPE(2)), ON_DEVICE(device))},
      {NEW_OP("CollectiveBcastSendV2", IN(news), KEY_INPUTS(cpu(3), 4), ON_DEVICE(cpu(3))),
       NEW_OP("CollectiveBcastRecvV2", KEY_INPUTS(device, 4), USE(everywhere(device, VECTOR(2))),
              ATTR_TYPE("T", TF_INT64))}};
  for (int i = 0; i < 2; i++) {
    struct errand *sender = start_op(pairs[i][0]);
    expect_on_all_three(accepted(execute(pairs[i][1])), news);
    assert_tensor(resolve(accepted(finish_op(sender))), news);
  }
}

/* One component sends, by way of a branch that each takes for itself. */
static void a_function_broadcasts_and_gathers(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, ANY_SHAPE);
  add_function("sends", PORTS(x), PORTS(OP("CollectiveBcastSendV2", IN(x), GROUP_INPUTS(3, 1, 1))));
  x = placeholder(TF_FLOAT, ANY_SHAPE);
  add_function("receives", PORTS(x),
               PORTS(OP("CollectiveBcastRecv", ATTR_TYPE("T", TF_FLOAT), GROUP_ATTRS(3, 1, 1),
                        ATTR_SHAPE("shape", SHAPE(1)))));
  x = placeholder(TF_FLOAT, ANY_SHAPE);
  TF_Output is_sender = placeholder(TF_INT32, ANY_SHAPE);
  TF_Output news =
      OP("If", IN(is_sender), LIST(IN(x)), ATTR_TYPES("Tout", TF_FLOAT),
         ATTR_FUNCTION("then_branch", "sends"), ATTR_FUNCTION("else_branch", "receives"));
  add_function("scale", PORTS(x, is_sender),
               PORTS(OP("CollectiveGatherV2", IN(OP("Mul", IN(x), IN(news))), GROUP_INPUTS(3, 1, 2),
                        NO_TOKENS)));
  const char *device = add_parallel(THREE);
  handle input = PACK(device, F32(SHAPE(1), 1), F32(SHAPE(1), 2), F32(SHAPE(1), 3));
  for (int i = 1; i <= 3; i++) {
    expect_on_all_three(EAGER("scale", USE(input), USE(only_on(device, i - 1))),
                        F32(SHAPE(3), i, 2 * i, 3 * i));
  }
}

static void a_component_of_another_shape_fails_the_op(void **state) {
  (void)state;
  add_guarded_sum(3);
  const char *device = add_parallel(THREE);
  for (int i = 0; i < 3; i++) {
    handle x = PACK(device, F32(SHAPE(1 + (i == 0)), 1), F32(SHAPE(1 + (i == 1)), 1),
                    F32(SHAPE(1 + (i == 2)), 1));
    TFE_Op *ops[] = {reduce(1, x, 3, "Add", "Id"), reduce(2, x, 3, "Add", "Id"), gather(1, x, 3),
                     gather(2, x, 3), NEW_OP("guarded_sum", USE(x), USE(only_on(device, -1)))};
    for (int j = 0; j < 5; j++) {
      assert_error(settled(execute(ops[j])), TF_INVALID_ARGUMENT, "must agree");
      handle next = EAGER("CollectiveReduce", USE(everywhere(device, F32(SCALAR, 1))), SUM_OF(3));
      expect_on_all_three(next, F32(SCALAR, 3));
    }
  }
}

static void a_group_that_is_too_large_times_out(void **state) {
  (void)state;
  handle x = everywhere(add_parallel(THREE), F32(SCALAR, 1));
  assert_error(
      FAILURE_OF("CollectiveReduce", USE(x), SUM_OF(4), ATTR_FLOAT("timeout_seconds", 0.02F)),
      TF_DEADLINE_EXCEEDED, "of 4 members");
  expect_on_all_three(EAGER("CollectiveReduce", USE(x), SUM_OF(3)), F32(SCALAR, 3));
}

static void components_on_one_device_cannot_form_a_group(void **state) {
  (void)state;
  handle x = everywhere(add_parallel("CPU:0, CPU:0"), F32(SCALAR, 1));
  assert_error(FAILURE_OF("CollectiveReduce", USE(x), SUM_OF(2)), TF_INVALID_ARGUMENT,
               "two members on");
}

static TFE_Op *member(TF_Tensor *value, int ordinal, int size) {
  return reduce(2, everywhere(cpu(ordinal), value), size, "Add", "Id");
}

static void expect_threads_to_sum(void) {
  struct errand *other = start_op(member(F32(SCALAR, 1), 0, 2));
  assert_tensor(resolve(accepted(execute(member(F32(SCALAR, 2), 1, 2)))), F32(SCALAR, 3));
  assert_tensor(resolve(accepted(finish_op(other))), F32(SCALAR, 3));
}

static void a_mismatch_ends_every_thread(void **state) {
  (void)state;
  TF_Tensor *odd_ones[] = {I32(SCALAR, 1), F32(SHAPE(1), 1)};
  for (int i = 0; i < 2; i++) {
    struct errand *other = start_op(member(F32(SCALAR, 1), 0, 2));
    assert_error(execute(member(odd_ones[i], 1, 2))->status, TF_INVALID_ARGUMENT, "must agree");
    assert_error(finish_op(other)->status, TF_INVALID_ARGUMENT, "must agree");
    expect_threads_to_sum();
  }
}

static void cancelling_one_member_ends_the_others(void **state) {
  (void)state;
  struct errand *patient = start_op(member(F32(SCALAR, 1), 0, 3));
  /* Until the other has joined in time to hear of it. */
  while (!has_returned(patient)) {
    TFE_Op *op = member(F32(SCALAR, 1), 1, 3);
    TFE_CancellationManager *manager = make_cancellable(op);
    struct errand *cancelled = start_op(op);
    pause_briefly();
    TFE_CancellationManagerStartCancel(manager);
    assert_error(finish_op(cancelled)->status, TF_CANCELLED, "cancelled");
  }
  assert_error(finish_op(patient)->status, TF_CANCELLED, "CPU:1");
  expect_threads_to_sum();
}

static void delete_executor(void *executor) {
  TFE_DeleteExecutor(executor);
}

static void members_meet_across_asynchronous_executors(void **state) {
  (void)state;
  handle sums[2];
  for (int i = 0; i < 2; i++) {
    TFE_Executor *executor = TFE_NewExecutor(true, true, 0);
    TFE_ContextSetExecutorForThread(test_context(), executor);
    test_defer(delete_executor, executor);
    sums[i] = accepted(execute(member(F32(SCALAR, i + 1), i, 2)));
  }
  assert_tensor(resolve(sums[0]), F32(SCALAR, 3));
  assert_tensor(resolve(sums[1]), F32(SCALAR, 3));
}

static int64_t incarnation_of(int ordinal) {
  TF_Status *status = test_status();
  TF_DeviceList *devices = TFE_ContextListDevices(test_context(), status);
  uint64_t incarnation = TF_DeviceListIncarnation(devices, ordinal, status);
  TF_DeleteDeviceList(devices);
  assert_ok(status);
  return (int64_t)incarnation;
}

#define KEY_FROM(incarnation)                                                                      \
  ATTR_STRING("tensor_name", "x"), ATTR_STRING("send_device", cpu(0)),                             \
      ATTR_STRING("recv_device", cpu(1)), ATTR_INT("send_device_incarnation", incarnation)

static TFE_Op *receive_from(int64_t incarnation) {
  return NEW_OP("Recv", ATTR_TYPE("tensor_type", TF_FLOAT), KEY_FROM(incarnation),
                ON_DEVICE(cpu(1)));
}

static void a_receiver_takes_only_its_senders_incarnation(void **state) {
  (void)state;
  int64_t incarnation = incarnation_of(0);
  TFE_Op *stale = receive_from(incarnation_of(1));
  TFE_CancellationManager *manager = make_cancellable(stale);
  struct errand *receivers[] = {start_op(stale), start_op(receive_from(incarnation))};
  EAGER("Send", IN(F32(SCALAR, 7)), KEY_FROM(incarnation), ON_DEVICE(cpu(0)));
  handle received = accepted(finish_op(receivers[1]));
  assert_tensor(resolve(received), F32(SCALAR, 7));
  assert_string_equal(device_of(received), cpu(1));
  TFE_CancellationManagerStartCancel(manager);
  assert_error(finish_op(receivers[0])->status, TF_CANCELLED, "cancelled");
}

static void functions_and_ops_send_to_each_other(void **state) {
  (void)state;
  TF_Output sent = send_as("answer", OP("Neg", IN(receive("question", TF_FLOAT))));
  add_function("serve", NULL, 0, PORTS(OP("Identity", CONSTANT(F32(SCALAR, 0)), AFTER(sent))));
  for (int i = 0; i < 3; i++) {
    struct errand *server = start_op(NEW_OP("serve", NOTHING));
    EAGER("Send", IN(F32(SCALAR, i)), KEY("question", 0, 1));
    assert_tensor(resolve(EAGER("Recv", ATTR_TYPE("tensor_type", TF_FLOAT), KEY("answer", 0, 1))),
                  F32(SCALAR, -i));
    assert_ok(finish_op(server)->status);
  }
}

int main(void) {
  use_config("devices.conf");
  const struct CMUnitTest tests[] = {
      IN_EVERY_MODE(components_reduce_and_gather),
      TEST(a_thread_broadcasts_to_components),
      IN_MODE(a_thread_broadcasts_to_components, " (async device)", ASYNC_DEVICE),
      IN_EVERY_MODE(a_function_broadcasts_and_gathers),
      IN_EVERY_MODE(a_component_of_another_shape_fails_the_op),
      IN_EVERY_MODE(a_group_that_is_too_large_times_out),
      TEST(components_on_one_device_cannot_form_a_group),
      TEST(a_mismatch_ends_every_thread),
      TEST(cancelling_one_member_ends_the_others),
      TEST(members_meet_across_asynchronous_executors),
      TEST(a_receiver_takes_only_its_senders_incarnation),
      TEST(functions_and_ops_send_to_each_other),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
