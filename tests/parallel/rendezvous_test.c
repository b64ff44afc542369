/* Send and Recv, and the order in which a run takes nodes that wait. */
#include "parallel/runs.h"

#define FETCH_AFTER(output, ...) outputs_of(try_run(PORTS(output), PORTS(__VA_ARGS__)))[0]

static void a_receiver_may_come_before_its_sender(void **state) {
  (void)state;
  static const char *const pairs[][2] = {
      {"Send", "Recv"}, {"_Send", "_Recv"}, {"_HostSend", "_HostRecv"}, {"_Send", "_HostRecv"}};
  for (int i = 0; i < 4; i++) {
    test_case("%s", pairs[i][0]);
    TF_Tensor *words = STRINGS(SHAPE(2), "short", "and one that is too long to be stored inline");
    TF_Output received = OP(pairs[i][1], ATTR_TYPE("tensor_type", TF_STRING), KEY("w", 0, 1));
    TF_Output sender = OP(pairs[i][0], FED(words), KEY("w", 0, 1));
    assert_tensor(FETCH_AFTER(received, sender), words);
    new_graph();
  }
}

/* Each Recv is written before the one that it depends on, by way of a Send. */
static void a_relay_runs_against_the_order_of_its_nodes(void **state) {
  (void)state;
  enum { HOPS = 20 };
  TF_Output last = receive(test_format("%d", HOPS), TF_FLOAT);
  TF_Output senders[HOPS + 1];
  for (int hop = HOPS; hop > 0; hop--) {
    TF_Output value = receive(test_format("%d", hop - 1), TF_FLOAT);
    senders[hop] =
        send_as(test_format("%d", hop), OP("AddV2", IN(value), CONSTANT(F32(SCALAR, 1))));
  }
  senders[0] = send_as("0", fed(F32(SHAPE(2), 0, 100)));
  for (int run = 0; run < 2; run++) {
    assert_tensor(outputs_of(try_run(&last, 1, senders, HOPS + 1))[0],
                  F32(SHAPE(2), HOPS, 100 + HOPS));
  }
}

/* Some values take a detour through a Send and a Recv, with all the Sends last. */
static void check_random_graph(void) {
  enum { NODES = 24, WIDTH = 40 };
  TF_Output direct[NODES] = {fed(random_tensor(TF_INT32, SHAPE(WIDTH), -9, 9))};
  TF_Output relayed[NODES] = {direct[0]};
  int sources[NODES];
  int sender_count = 0;
  for (int i = 1; i < NODES; i++) {
    int a = (int)random_int(0, i - 1);
    int b = (int)random_int(i < 4 ? 0 : i - 4, i - 1);
    if (random_int(0, 3) == 0) {
      direct[i] = direct[b];
      relayed[i] = receive(test_format("%d", sender_count), TF_INT32);
      sources[sender_count++] = b;
    } else {
      const char *op = random_int(0, 1) == 0 ? "Sub" : "Maximum";
      direct[i] = OP(op, IN(direct[a]), IN(direct[b]));
      relayed[i] = OP(op, IN(relayed[a]), IN(relayed[b]));
    }
  }
  TF_Output targets[2 * NODES];
  for (int i = sender_count - 1; i >= 0; i--) {
    targets[i] = send_as(test_format("%d", i), relayed[sources[i]]);
  }
  for (int i = 1; i < NODES; i++) {
    targets[sender_count + i - 1] = relayed[i];
  }
  TF_Tensor *expected = fetch(direct[NODES - 1]);
  for (int run = 0; run < 2; run++) {
    struct outcome outcome = try_run(&relayed[NODES - 1], 1, targets, sender_count + NODES - 1);
    assert_tensor(outputs_of(outcome)[0], expected);
  }
}

static void detours_change_no_answer(void **state) {
  (void)state;
  for (int i = 0; i < 40; i++) {
    test_case("graph %d", i);
    check_random_graph();
    test_release();
  }
}

static void control_inputs_hold_while_a_node_waits(void **state) {
  (void)state;
  TF_Output resource = placeholder(TF_RESOURCE, SCALAR);
  TF_Output stored = assign(resource, receive("x", TF_FLOAT));
  finish_function("store", PORTS(resource),
                  PORTS(OP("Identity", CONSTANT(F32(SCALAR, 0)), AFTER(stored))));
  TF_Output v = variable("v", TF_FLOAT, SCALAR);
  RUN_TARGETS(assign(v, constant(F32(SCALAR, 1))));
  TF_Output barrier = OP("NoOp", AFTER(OP("store", IN(v))));
  TF_Output late = OP("ReadVariableOp", IN(v), ATTR_TYPE("dtype", TF_FLOAT), AFTER(barrier));
  TF_Output sender =
      send_as("x", OP("AddV2", IN(read_variable(v, TF_FLOAT)), FED(F32(SCALAR, 10))));
  assert_tensor(FETCH_AFTER(late, sender), F32(SCALAR, 11));
  assert_tensor(FETCH_AFTER(late, sender), F32(SCALAR, 21));
}

static void separate_runs_meet_in_the_session(void **state) {
  (void)state;
  TF_Tensor *value = I32(SCALAR, 1);
  TF_Output sender = send_as("x", fed(value));
  TF_Output receiver = receive("x", TF_INT32);
  RUN_TARGETS(sender);
  set_value_at(value, 0, 2);
  RUN_TARGETS(sender);
  assert_tensor(fetch(receiver), I32(SCALAR, 1));
  assert_tensor(fetch(receiver), I32(SCALAR, 2));
  struct run *early = START(receiver);
  pause_briefly();
  set_value_at(value, 0, 3);
  RUN_TARGETS(sender);
  assert_tensor(outputs_of(finish_run(early))[0], I32(SCALAR, 3));
  /* The session frees one that nobody takes. */
  RUN_TARGETS(sender);
}

static TF_Output with_key(const char *op, struct node_part value, const char *from, const char *to,
                          int64_t incarnation) {
  return OP(op, value, ATTR_STRING("tensor_name", "x"), ATTR_STRING("send_device", from),
            ATTR_STRING("recv_device", to), ATTR_INT("send_device_incarnation", incarnation));
}

static void every_part_of_the_key_counts(void **state) {
  (void)state;
  const struct node_part type = ATTR_TYPE("tensor_type", TF_INT32);
  RUN_TARGETS(with_key("Send", FED(I32(SCALAR, 1)), cpu(0), cpu(1), -7),
              with_key("Send", FED(I32(SCALAR, 2)), cpu(0), cpu(2), 1),
              with_key("Send", FED(I32(SCALAR, 3)), cpu(2), cpu(1), 1),
              send_as("y", fed(I32(SCALAR, 4))), send_as("x", fed(I32(SCALAR, 5))));
  assert_tensor(fetch(with_key("Recv", type, "/cpu:0", "/device:CPU:1", 1)), I32(SCALAR, 5));
  assert_tensor(fetch(receive("y", TF_INT32)), I32(SCALAR, 4));
  assert_tensor(fetch(with_key("Recv", type, cpu(2), cpu(1), 1)), I32(SCALAR, 3));
  assert_tensor(fetch(with_key("Recv", type, cpu(0), cpu(2), 1)), I32(SCALAR, 2));
  assert_tensor(fetch(with_key("Recv", type, cpu(0), cpu(1), -7)), I32(SCALAR, 1));
  assert_error(
      TRY_FETCH(with_key("Recv", type, "/job:worker/task:1/device:CPU:0", cpu(1), 1)).status,
      TF_INVALID_ARGUMENT, "send_device is '/job:worker");
  assert_error(TRY_FETCH(with_key("Recv", type, cpu(0), "", 1)).status, TF_INVALID_ARGUMENT,
               "recv_device is ''");
}

static void a_tensor_of_another_type_is_refused(void **state) {
  (void)state;
  RUN_TARGETS(send_as("x", fed(I32(SCALAR, 1))));
  assert_error(TRY_FETCH(receive("x", TF_FLOAT)).status, TF_INVALID_ARGUMENT, "int32");
}

static void a_failed_run_leaves_nothing_behind(void **state) {
  (void)state;
  TF_Output x = fed(F32(SCALAR, 1));
  TF_Output fails = fed(I32(SCALAR, 1));
  TF_Output senders[] = {send_as("x", x), send_as("y", one_unless(fails))};
  TF_Output sum = OP("AddV2", IN(receive("x", TF_FLOAT)), IN(receive("y", TF_FLOAT)));
  assert_error(try_run(&sum, 1, senders, 2).status, TF_INVALID_ARGUMENT, INJECTED_FAILURE);
  feed(x, F32(SCALAR, 10));
  feed(fails, I32(SCALAR, 0));
  assert_tensor(FETCH_AFTER(sum, senders[0], senders[1]), F32(SCALAR, 11));
}

static void closing_the_session_ends_the_wait(void **state) {
  (void)state;
  struct run *one = START(receive("x", TF_FLOAT));
  struct run *two = START(OP("AddV2", IN(receive("x", TF_FLOAT)), IN(receive("y", TF_FLOAT))));
  pause_briefly();
  TF_CloseSession(test_session(), test_status());
  assert_error(finish_run(one).status, TF_CANCELLED, "");
  assert_error(finish_run(two).status, TF_CANCELLED, "");
}

int main(void) {
  use_config("cpus.conf");
  const struct CMUnitTest tests[] = {
      TEST(a_receiver_may_come_before_its_sender),
      TEST(a_relay_runs_against_the_order_of_its_nodes),
      TEST(detours_change_no_answer),
      TEST(control_inputs_hold_while_a_node_waits),
      TEST(separate_runs_meet_in_the_session),
      TEST(every_part_of_the_key_counts),
      TEST(a_tensor_of_another_type_is_refused),
      TEST(a_failed_run_leaves_nothing_behind),
      TEST(closing_the_session_ends_the_wait),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
