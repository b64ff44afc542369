/* Sessions, their options and their devices. */
#include "api/protos.h"

#include <tensorflow/c/c_api_experimental.h>

static void delete_session(void *session) {
  TF_Status *status = TF_NewStatus();
  TF_DeleteSession(session, status);
  TF_DeleteStatus(status);
}

static TF_Session *session_with(struct pb config, TF_Status *status) {
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_SetConfig(options, config.data, config.size, status);
  TF_Session *session =
      TF_GetCode(status) == TF_OK ? TF_NewSession(test_graph(), options, status) : NULL;
  TF_DeleteSessionOptions(options);
  return test_defer(delete_session, session);
}

/* NULL if the run fails. */
static TF_Tensor *run_with(TF_Session *session, struct pb run_options, TF_Output output,
                           TF_Status *status) {
  TF_Tensor *result = (TF_Tensor *)status; /* to see that it is overwritten */
  TF_SessionRun(session, &(TF_Buffer){run_options.data, run_options.size, NULL}, NULL, NULL, 0,
                &output, &result, 1, NULL, 0, test_buffer(), status);
  assert_true(TF_GetCode(status) == TF_OK || result == NULL || !on_tfplug());
  return TF_GetCode(status) == TF_OK ? test_own(result) : NULL;
}

static void a_session_outlives_its_graph_and_follows_its_growth(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Graph *graph = TF_NewGraph();
  TF_Session *session =
      test_defer(delete_session, TF_NewSession(graph, test_session_options(1), status));
  TF_OperationDescription *desc = TF_NewOperation(graph, "Const", "c");
  TF_SetAttrTensor(desc, "value", VECTOR(4, 2), status);
  TF_SetAttrType(desc, "dtype", TF_INT32);
  TF_Output output = {TF_FinishOperation(desc, status), 0};
  TF_DeleteGraph(graph);
  assert_tensor(run_with(session, PB_NOTHING, output, status), VECTOR(4, 2));
  TF_CloseSession(session, status);
  assert_ok(status);
  run_with(session, PB_NOTHING, output, status);
  assert_refused(status, TF_CANCELLED, "closed");
}

static void takes_hand_encoded_configs(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Output three = OP("Neg", CONSTANT(F32(SCALAR, -3)), ON_DEVICE("/device:GPU:7"));
  struct pb threads = PB(pb_int(2, 1), pb_int(5, -1));
  struct pb gpu_options =
      PB(PB_MESSAGE(6, pb_int(4, 1)), PB_MESSAGE(1, pb_string(1, "GPU"), pb_int(2, 0)));
  TF_Session *soft = session_with(PB(threads, gpu_options, pb_int(7, 1)), status);
  assert_ok(status);
  assert_tensor(run_with(soft, PB_NOTHING, three, status), F32(SCALAR, 3));
  run_with(session_with(threads, status), PB_NOTHING, three, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "GPU");
  assert_null(session_with(PB_RAW("\x0a\x7f"), status));
  assert_refused(status, TF_INVALID_ARGUMENT, "ConfigProto");
}

static void lists_devices(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Session *session = session_with(PB_MESSAGE(1, pb_string(1, "CPU"), pb_int(2, 2)), status);
  assert_ok(status);
  TF_DeviceList *list = TF_SessionListDevices(session, status);
  assert_int_equal(TF_DeviceListCount(list), 2);
  assert_string_equal(TF_DeviceListName(list, 1, status),
                      "/job:localhost/replica:0/task:0/device:CPU:1");
  assert_string_equal(TF_DeviceListType(list, 0, status), "CPU");
  assert_true(TF_DeviceListIncarnation(list, 0, status) !=
              TF_DeviceListIncarnation(list, 1, status));
  assert_int_equal(TF_DeviceListMemoryBytes(list, 2, status), -1);
  assert_refused(status, TF_INVALID_ARGUMENT, "no device 2");
  TF_DeleteDeviceList(list);
}

static void reads_run_options(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Output one = constant(F32(SCALAR, 1));
  assert_tensor(run_with(test_session(), pb_int(2, 1000000), one, status), F32(SCALAR, 1));
  run_with(test_session(), PB_RAW("\x0a\x7f"), one, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "RunOptions");
}

static TF_Output endless_loop(void) {
  TF_Status *status = test_status();
  TF_Output first = constant(F32(SCALAR, 0));
  TF_WhileParams loop = TF_NewWhile(test_graph(), &first, 1, status);
  TF_OperationDescription *desc = TF_NewOperation(loop.cond_graph, "IsFinite", "goes_on");
  TF_AddInput(desc, loop.cond_inputs[0]);
  loop.cond_output = (TF_Output){TF_FinishOperation(desc, status), 0};
  desc = TF_NewOperation(loop.body_graph, "Neg", "turns");
  TF_AddInput(desc, loop.body_inputs[0]);
  loop.body_outputs[0] = (TF_Output){TF_FinishOperation(desc, status), 0};
  loop.name = "endless";
  TF_Output last;
  TF_FinishWhile(&loop, status, &last);
  assert_ok(status);
  return last;
}

static void a_timeout_stops_a_run(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Output endless = endless_loop();
  TF_Output one = constant(F32(SCALAR, 1));
  run_with(test_session(), pb_int(2, 20), endless, status);
  assert_refused(status, TF_DEADLINE_EXCEEDED, "20 ms");
  assert_tensor(run_with(test_session(), pb_int(2, 1000000), one, status), F32(SCALAR, 1));
  run_with(session_with(pb_int(11, 30), status), PB_NOTHING, endless, status);
  assert_refused(status, TF_DEADLINE_EXCEEDED, "30 ms");
}

static void gives_times_and_the_graph_on_request(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Output input = placeholder(TF_FLOAT, SHAPE(2));
  TF_Output output = OP("Square", IN(input), NAMED("squared"));
  OP("Neg", IN(input), NAMED("aside"));
  struct pb options = PB(pb_of(own_buffer(TF_CreateRunOptions(1))), pb_int(5, 1));
  TF_Buffer *metadata = test_buffer();
  TF_Tensor *result = NULL;
  TF_SessionRun(test_session(), &(TF_Buffer){options.data, options.size, NULL}, &input,
                (TF_Tensor *[]){F32(SHAPE(2), 2, 3)}, 1, &output, &result, 1, NULL, 0, metadata,
                status);
  assert_ok(status);
  assert_tensor(test_own(result), F32(SHAPE(2), 4, 9));
  assert_true(
      pb_contains(pb_of(metadata), pb_string(1, "/job:localhost/replica:0/task:0/device:CPU:0")));
  assert_true(pb_contains(pb_of(metadata), PB_RAW("squared = Square(")));
  assert_true(pb_contains(pb_of(metadata), PB(pb_string(1, "squared"), pb_string(2, "Square"))));
  assert_false(pb_contains(pb_of(metadata), PB_RAW("aside")));
}

static void makes_a_config(void **state) {
  (void)state;
  TF_Status *status = test_status();
  struct pb config = pb_of(own_buffer(TF_CreateConfig(0, 1, 3)));
  struct pb wanted = PB(PB_MESSAGE(1, pb_string(1, "CPU"), pb_int(2, 3)), pb_int(5, 1),
                        PB_MESSAGE(6, pb_int(4, 1)), PB_MESSAGE(10, PB_MESSAGE(3, pb_int(5, -1))));
  assert_true(config.size == wanted.size && pb_contains(config, wanted));
  TF_DeviceList *list = TF_SessionListDevices(session_with(config, status), status);
  assert_int_equal(TF_DeviceListCount(list), 3);
  TF_DeleteDeviceList(list);
}

static void the_older_session_goes_by_names(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_DeprecatedSession *session = TF_NewDeprecatedSession(test_session_options(1), status);
  struct pb first = PB(placeholder_node("x", SCALAR), unary_node("y", "Neg", "x"));
  struct pb second = unary_node("z", "Square", "y");
  TF_ExtendGraph(session, first.data, first.size, status);
  TF_ExtendGraph(session, second.data, second.size, status);
  assert_ok(status);
  TF_ExtendGraph(session, second.data, second.size, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "z");

  const char *inputs[] = {"x:0"};
  const char *outputs[] = {"z:0", "y:0", "absent:0"};
  TF_Tensor *value = F32(SCALAR, 3);
  TF_Tensor *results[3];
  TF_Run(session, NULL, inputs, &value, 1, outputs, results, 2, NULL, 0, NULL, status);
  assert_ok(status);
  assert_tensor(test_own(results[0]), F32(SCALAR, 9));
  assert_tensor(test_own(results[1]), F32(SCALAR, -3));
  TF_Run(session, NULL, inputs, &value, 1, outputs, results, 3, NULL, 0, NULL, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "absent");

  const char *handle = NULL;
  TF_PRunSetup(session, inputs, 1, outputs, 2, NULL, 0, &handle, status);
  TF_PRun(session, handle, inputs, &value, 1, outputs + 1, results, 1, NULL, 0, status);
  TF_PRun(session, handle, NULL, NULL, 0, outputs, results + 1, 1, NULL, 0, status);
  assert_ok(status);
  assert_tensor(test_own(results[0]), F32(SCALAR, -3));
  assert_tensor(test_own(results[1]), F32(SCALAR, 9));
  TF_DeletePRunHandle(handle);
  TF_CloseDeprecatedSession(session, status);
  TF_DeleteDeprecatedSession(session, status);
  assert_ok(status);
}

static void a_reset_closes_every_session(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Output one = constant(F32(SCALAR, 1));
  assert_tensor(fetch(one), F32(SCALAR, 1));
  TF_Reset(test_session_options(1), NULL, 0, status);
  assert_ok(status);
  assert_refused(TRY_FETCH(one).status, TF_CANCELLED, "closed");
}

static void names_the_options_that_it_cannot_honour(void **state) {
  (void)state;
  only_on_tfplug();
  TF_Status *status = test_status();

  assert_null(session_with(PB_MESSAGE(14, PB_MESSAGE(1, pb_string(1, "worker"))), status));
  assert_error(status, TF_UNIMPLEMENTED, "cluster_def");
  TF_SessionOptions *options = test_session_options(1);
  TF_SetTarget(options, "elsewhere");
  assert_null(TF_NewSession(test_graph(), options, status));
  assert_error(status, TF_UNIMPLEMENTED, "remote");
  run_with(test_session(), PB_MESSAGE(6, PB_MESSAGE(4, pb_string(1, "node"))), constant(VECTOR(1)),
           status);
  assert_error(status, TF_UNIMPLEMENTED, "debug_options");
  run_with(test_session(), PB_NOTHING, (TF_Output){NULL, 0}, status);
  assert_error(status, TF_INVALID_ARGUMENT, "NULL");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_session_outlives_its_graph_and_follows_its_growth),
      TEST(takes_hand_encoded_configs),
      TEST(lists_devices),
      TEST(reads_run_options),
      TEST(a_timeout_stops_a_run),
      TEST(gives_times_and_the_graph_on_request),
      TEST(makes_a_config),
      TEST(the_older_session_goes_by_names),
      TEST(a_reset_closes_every_session),
      TEST(names_the_options_that_it_cannot_honour),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
