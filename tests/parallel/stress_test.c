/* Several clients give 100,000 mixed ops, half in each mode, to a parallel device that they share.
 * The clients' threads cannot use the helpers, so each only notes its first surprise. */
#include "parallel/ops.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { CLIENTS = 4, OPS_PER_CLIENT = 12500, LARGE = 3000 };

/* What the clients share. All of it is float32, except the flags. */
struct stage {
  TFE_Context *context;
  const char *device;
  handle one;
  handle large; /* of ones */
  handle counter;
  handle last_writer;
  handle flags[3]; /* fail on component 0, on component 1, nowhere */
};

struct client {
  pthread_t thread;
  const struct stage *stage;
  TFE_Op *op;
  TF_Status *status;
  unsigned seed;
  handle id;
  handle value;
  float expected[2];
  int op_count;
  int increments;
  char surprise[512];
};

static void expect(struct client *client, bool holds, const char *what) {
  if (!holds && client->surprise[0] == '\0') {
    snprintf(client->surprise, sizeof client->surprise, "%s, after %d ops: %s", what,
             client->op_count, TF_Message(client->status));
  }
}

/* `b` may be NULL. */
static TFE_Op *begin(struct client *client, const char *type, handle a, handle b) {
  TFE_OpReset(client->op, type, client->stage->device, client->status);
  TFE_OpAddInput(client->op, a, client->status);
  if (b != NULL) {
    TFE_OpAddInput(client->op, b, client->status);
  }
  return client->op;
}

static handle run(struct client *client, TFE_Op *op) {
  handle result = NULL;
  TFE_Execute(op, &result, &(int){1}, client->status);
  client->op_count++;
  return result;
}

static handle apply(struct client *client, const char *type, handle a, handle b) {
  handle result = run(client, begin(client, type, a, b));
  expect(client, TF_GetCode(client->status) == TF_OK, type);
  return result;
}

static void replace_value(struct client *client, handle value, float first, float second) {
  TFE_DeleteTensorHandle(client->value);
  client->value = value;
  client->expected[0] = first;
  client->expected[1] = second;
}

/* Reads the first element of each component, and deletes the handle. */
static void take_numbers(struct client *client, handle packed, float *numbers) {
  handle parts[2];
  tfp_unpack(packed, parts, 2, client->status);
  expect(client, TF_GetCode(client->status) == TF_OK, "unpacking");
  for (int i = 0; i < 2 && parts[i] != NULL; i++) {
    TF_Tensor *tensor = TFE_TensorHandleResolve(parts[i], client->status);
    numbers[i] = *(const float *)TF_TensorData(tensor);
    TF_DeleteTensor(tensor);
    TFE_DeleteTensorHandle(parts[i]);
  }
  TFE_DeleteTensorHandle(packed);
}

static void add_one(struct client *client) {
  replace_value(client, apply(client, "AddV2", client->value, client->stage->one),
                client->expected[0] + 1, client->expected[1] + 1);
}

static void negate(struct client *client) {
  replace_value(client, apply(client, "Neg", client->value, NULL), -client->expected[0],
                -client->expected[1]);
}

static void check_large_product(struct client *client) {
  float numbers[2] = {0};
  take_numbers(client, apply(client, "Mul", client->stage->large, client->value), numbers);
  expect(client, numbers[0] == client->expected[0] && numbers[1] == client->expected[1],
         "a wrong value");
}

static void count(struct client *client) {
  apply(client, "AssignAddVariableOp", client->stage->counter, client->stage->one);
  client->increments++;
}

static void overwrite(struct client *client) {
  apply(client, "AssignVariableOp", client->stage->last_writer, client->id);
  TFE_Op *read = begin(client, "ReadVariableOp", client->stage->last_writer, NULL);
  TFE_OpSetAttrType(read, "dtype", TF_FLOAT);
  float numbers[2] = {0};
  take_numbers(client, run(client, read), numbers);
  expect(client, numbers[0] == numbers[1], "a variable's copies differ");
}

static void sum(struct client *client) {
  float total = client->expected[0] + client->expected[1];
  float numbers[2] = {0};
  take_numbers(client, apply(client, "guarded_sum", client->value, client->stage->flags[2]),
               numbers);
  expect(client, numbers[0] == total && numbers[1] == total, "a wrong sum");
}

static void fail_once(struct client *client) {
  handle flag = client->stage->flags[rand_r(&client->seed) % 2];
  handle result = run(client, begin(client, "guarded_sum", client->value, flag));
  if (result != NULL) {
    TFE_TensorHandleGetStatus(result, client->status);
  }
  expect(client, TF_GetCode(client->status) == TF_INVALID_ARGUMENT, "no injected failure");
  TFE_DeleteTensorHandle(result);
}

static void swap_components(struct client *client) {
  handle parts[2];
  tfp_unpack(client->value, parts, 2, client->status);
  handle swapped = tfp_pack(client->stage->context, client->stage->device,
                            (handle[]){parts[1], parts[0]}, 2, client->status);
  expect(client, swapped != NULL, "packing");
  replace_value(client, swapped, client->expected[1], client->expected[0]);
  TFE_DeleteTensorHandle(parts[0]);
  TFE_DeleteTensorHandle(parts[1]);
}

static void *act(void *argument) {
  static void (*const moves[])(struct client *) = {add_one, add_one,   add_one,
                                                   negate,  negate,    count,
                                                   count,   overwrite, check_large_product,
                                                   sum,     fail_once, swap_components};
  struct client *client = argument;
  while (client->op_count < OPS_PER_CLIENT && client->surprise[0] == '\0') {
    moves[(size_t)rand_r(&client->seed) % (sizeof moves / sizeof *moves)](client);
  }
  TFE_DeleteTensorHandle(client->value);
  return NULL;
}

static void clients_share_a_device(void **state) {
  (void)state;
  add_guarded_sum(2);
  const char *device =
      add_device("PARALLEL", test_format("devices = CPU:0, CPU:1\nasync = %d\nin_flight_limit = 8",
                                         device_is_async()));
  handle zero = everywhere(device, F32(SCALAR, 0));
  const struct stage stage = {test_context(),
                              device,
                              everywhere(device, F32(SCALAR, 1)),
                              everywhere(device, F32(SHAPE(LARGE), 1)),
                              new_variable("counter", zero),
                              new_variable("last_writer", zero),
                              {only_on(device, 0), only_on(device, 1), only_on(device, -1)}};
  struct client clients[CLIENTS];
  for (int i = 0; i < CLIENTS; i++) {
    handle start = PACK(device, F32(SCALAR, i), F32(SCALAR, 100));
    clients[i] = (struct client){.stage = &stage,
                                 .op = NEW_OP("NoOp", NOTHING),
                                 .status = test_status(),
                                 .seed = (unsigned)i,
                                 .id = everywhere(device, F32(SCALAR, i)),
                                 .value = TFE_TensorHandleCopySharingTensor(start, test_status()),
                                 .expected = {(float)i, 100}};
    assert_int_equal(pthread_create(&clients[i].thread, NULL, act, &clients[i]), 0);
  }
  int increments = 0;
  for (int i = 0; i < CLIENTS; i++) {
    pthread_join(clients[i].thread, NULL);
    increments += clients[i].increments;
  }
  for (int i = 0; i < CLIENTS; i++) {
    assert_string_equal(clients[i].surprise, "");
  }
  assert_components(value_of(stage.counter), F32(SCALAR, increments), F32(SCALAR, increments));
}

int main(void) {
  use_config("devices.conf");
  const struct CMUnitTest tests[] = {
      TEST(clients_share_a_device),
      IN_MODE(clients_share_a_device, " (async device)", ASYNC_DEVICE),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
