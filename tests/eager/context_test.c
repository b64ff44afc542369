/* Contexts: their devices, where ops run, and when inputs may be copied. */
#include "eager/ops.h"

#include <pthread.h>
#include <string.h>
#include <tensorflow/c/c_api_experimental.h>

static int count_cpus(TFE_Context *context) {
  TF_Status *status = test_status();
  TF_DeviceList *devices = TFE_ContextListDevices(context, status);
  assert_ok(status);
  int count = TF_DeviceListCount(devices);
  for (int i = 0; i < count; i++) {
    assert_string_equal(TF_DeviceListName(devices, i, status), cpu(i));
    assert_string_equal(TF_DeviceListType(devices, i, status), "CPU");
  }
  TF_DeleteDeviceList(devices);
  return count;
}

static void delete_context(void *context) {
  TFE_DeleteContext(context);
}

static TFE_Context *context_with(const void *config, size_t size, TF_Status *status) {
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_ContextOptionsSetConfig(options, config, size, status);
  TFE_Context *context = TF_GetCode(status) == TF_OK ? TFE_NewContext(options, status) : NULL;
  TFE_DeleteContextOptions(options);
  return context == NULL ? NULL : test_defer(delete_context, context);
}

static void a_config_or_a_call_gives_more_cpus(void **state) {
  (void)state;
  /* device_count { key: "CPU" value: 3 } */
  static const char three[] = "\x0a\x07\x0a\x03"
                              "CPU\x10\x03";
  TF_Status *status = test_status();
  assert_int_equal(count_cpus(context_with(three, strlen(three), status)), 3);
  assert_int_equal(count_cpus(test_context()), 1);
  assert_error(FAILURE_OF("Neg", IN(F32(SCALAR, 1)), ON_DEVICE(cpu(1))), TF_INVALID_ARGUMENT,
               "CPU:0");
  use_cpus(2);
  assert_int_equal(count_cpus(test_context()), 2);
  assert_string_equal(device_of(EAGER("Neg", IN(F32(SCALAR, 1)), ON_DEVICE(cpu(1)))), cpu(1));
  assert_null(context_with("\x0a\x7f", 2, status));
  assert_error(status, TF_INVALID_ARGUMENT, "ConfigProto");
}

static void a_device_may_be_named_in_part(void **state) {
  (void)state;
  use_cpus(2);
  static const char *const names[] = {"CPU:1", "/cpu:1", "/device:CPU:1",
                                      "/job:localhost/device:CPU:1"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    test_case("%s", names[i]);
    TFE_Op *op = NEW_OP("Neg", IN(F32(SCALAR, 1)), ON_DEVICE(names[i]));
    assert_string_equal(device_of(accepted(execute(op))), cpu(1));
    assert_string_equal(TFE_OpGetDevice(op, test_status()), cpu(1));
  }
  TF_Status *status = test_status();
  TFE_OpSetDevice(NEW_OP("Neg", NOTHING), "no device at all", status);
  assert_error(status, TF_INVALID_ARGUMENT, "no device at all");
}

static void soft_placement_forgives_a_missing_device(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TFE_ContextSetSoftDevicePlacement(test_context(), true, status);
  handle y = EAGER("Neg", IN(F32(SCALAR, 1)), ON_DEVICE("/device:GPU:0"));
  assert_string_equal(device_of(y), cpu(0));
  assert_tensor(resolve(y), F32(SCALAR, -1));
  TFE_ContextSetSoftDevicePlacement(test_context(), false, status);
  TFE_ContextClearCaches(test_context());
  assert_error(FAILURE_OF("Neg", IN(F32(SCALAR, 1)), ON_DEVICE("/device:GPU:0")),
               TF_INVALID_ARGUMENT, "GPU:0");
}

static void the_policy_decides_which_inputs_are_copied(void **state) {
  (void)state;
  static const struct {
    TFE_ContextDevicePlacementPolicy policy;
    TF_Code for_float;
    TF_Code for_int32;
  } cases[] = {
      {TFE_DEVICE_PLACEMENT_EXPLICIT, TF_INVALID_ARGUMENT, TF_INVALID_ARGUMENT},
      {TFE_DEVICE_PLACEMENT_SILENT_FOR_INT32, TF_INVALID_ARGUMENT, TF_OK},
      {TFE_DEVICE_PLACEMENT_WARN, TF_OK, TF_OK},
      {TFE_DEVICE_PLACEMENT_SILENT, TF_OK, TF_OK},
  };
  use_cpus(2);
  handle x = on_host(F32(SCALAR, 1));
  handle there = own_handle(TFE_TensorHandleCopyToDevice(x, test_context(), cpu(1), test_status()));
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    test_case("policy %d", cases[i].policy);
    TFE_ContextSetThreadLocalDevicePlacementPolicy(test_context(), cases[i].policy);
    assert_int_equal(TFE_ContextGetDevicePlacementPolicy(test_context()), cases[i].policy);
    assert_error(FAILURE_OF("Neg", USE(x), ON_DEVICE(cpu(1))), cases[i].for_float, "");
    assert_error(FAILURE_OF("Neg", IN(I32(SCALAR, 1)), ON_DEVICE(cpu(1))), cases[i].for_int32, "");
    assert_ok(FAILURE_OF("Neg", USE(there), ON_DEVICE(cpu(1))));
    assert_ok(FAILURE_OF("Identity", USE(x), ON_DEVICE(cpu(1))));
  }
}

static void *read_policy(void *policy) {
  *(TFE_ContextDevicePlacementPolicy *)policy = TFE_ContextGetDevicePlacementPolicy(test_context());
  return NULL;
}

static void a_policy_belongs_to_its_thread(void **state) {
  (void)state;
  TFE_ContextSetThreadLocalDevicePlacementPolicy(test_context(), TFE_DEVICE_PLACEMENT_EXPLICIT);
  TFE_ContextDevicePlacementPolicy policy = TFE_DEVICE_PLACEMENT_WARN;
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, read_policy, &policy), 0);
  pthread_join(thread, NULL);
  assert_int_equal(policy, TFE_DEVICE_PLACEMENT_SILENT);

  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_ContextOptionsSetDevicePlacementPolicy(options, TFE_DEVICE_PLACEMENT_WARN);
  TFE_Context *other = test_defer(delete_context, TFE_NewContext(options, test_status()));
  TFE_DeleteContextOptions(options);
  assert_int_equal(TFE_ContextGetDevicePlacementPolicy(other), TFE_DEVICE_PLACEMENT_WARN);
  assert_int_equal(TFE_ContextGetDevicePlacementPolicy(test_context()),
                   TFE_DEVICE_PLACEMENT_EXPLICIT);
}

static void a_result_outlives_its_context(void **state) {
  (void)state;
  handle y = EAGER("Neg", IN(F32(SHAPE(100000), 1)));
  handle kept = TFE_TensorHandleCopySharingTensor(y, test_status());
  test_release();
  own_handle(kept);
  assert_tensor(resolve(EAGER("Mul", USE(kept), IN(F32(SCALAR, 2)))), F32(SHAPE(100000), -2));
}

/* More kinds of op than a thread or the context caches. */
static void many_different_ops_give_their_own_answers(void **state) {
  (void)state;
  enum { KINDS = 4500 };
  handle x = on_host(F32(SCALAR, -1));
  for (int i = 0; i < KINDS + 100; i++) {
    float alpha = (float)(i % KINDS);
    assert_tensor(resolve(EAGER("LeakyRelu", USE(x), ATTR_FLOAT("alpha", alpha))),
                  F32(SCALAR, -alpha));
  }
}

static void threads_run_one_kind_of_op_on_their_own_shapes(void **state) {
  (void)state;
  enum { THREADS = 4 };
  struct errand *errands[THREADS];
  for (int i = 0; i < THREADS; i++) {
    errands[i] =
        start_op(NEW_OP("MatMul", IN(F32(SHAPE(60, i + 1), 2)), IN(F32(SHAPE(i + 1, 70), 3))));
  }
  for (int i = 0; i < THREADS; i++) {
    assert_tensor(resolve(accepted(finish_op(errands[i]))), F32(SHAPE(60, 70), 6 * (i + 1)));
  }
}

static void what_is_not_supported_says_so(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TFE_ContextSetJitCompileRewrite(test_context(), true, status);
  assert_error(status, TF_UNIMPLEMENTED, "XLA");
  TFE_ContextSetServerDef(test_context(), 0, "", 0, status);
  assert_int_equal(TF_GetCode(status), TF_UNIMPLEMENTED);
  TFE_SetLogicalCpuDevices(test_context(), 2, "/job:worker/replica:0/task:1", status);
  assert_error(status, TF_UNIMPLEMENTED, "this process");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_config_or_a_call_gives_more_cpus),
      SYNC_AND_ASYNC(a_device_may_be_named_in_part),
      TEST(soft_placement_forgives_a_missing_device),
      SYNC_AND_ASYNC(the_policy_decides_which_inputs_are_copied),
      TEST(a_policy_belongs_to_its_thread),
      TEST(many_different_ops_give_their_own_answers),
      SYNC_AND_ASYNC(threads_run_one_kind_of_op_on_their_own_shapes),
      TEST(what_is_not_supported_says_so),
      SYNC_AND_ASYNC(a_result_outlives_its_context),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
