/* Sessions, their options and their devices. */
#include "api/protos.h"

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
  /* No machine multiplies these in a millisecond on one thread. */
  TF_Output matrix = OP("Fill", CONSTANT(VECTOR(1000, 1000)), IN(one));
  run_with(test_session(), pb_int(2, 1), OP("MatMul", IN(matrix), IN(matrix)), status);
  assert_true(!on_tfplug() || TF_GetCode(status) == TF_DEADLINE_EXCEEDED);
}

static void names_the_options_that_it_cannot_honour(void **state) {
  (void)state;
  only_on_tfplug();
  TF_Status *status = test_status();
  assert_null(session_with(pb_int(11, 5), status));
  assert_error(status, TF_UNIMPLEMENTED, "operation_timeout_in_ms");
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
      TEST(names_the_options_that_it_cannot_honour),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
