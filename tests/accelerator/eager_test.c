/* Eager ops on a device that has its own memory, alone and as a component of a parallel device. */
#include "accelerator/sim_counts.h"
#include "parallel/ops.h"

#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/eager/dlpack.h>

#define SIM(ordinal) "/job:localhost/replica:0/task:0/device:SIM:" #ordinal

/* How much each count has grown since the last call. */
static const int64_t *sim_counts(void) {
  static int64_t last[SIM_COUNTS];
  int64_t *counts = TF_TensorData(resolve(EAGER("SimCounts", NOTHING)));
  for (int i = 0; i < SIM_COUNTS; i++) {
    counts[i] -= last[i];
    last[i] += counts[i];
  }
  return counts;
}

static int enable_sim(void **state) {
  (void)state;
  const char *path = path_in(temp_folder(), "tfplug.conf");
  const char *config = "[plugin.sim]\nenabled = yes\npath = \"" SIM_PLUGIN "\"\n"
                       "devices = 2\nmemory = 1000000\ndelay_us = 20\n"
                       "[plugin.parallel]\nenabled = yes\ndevices = CPU:0, SIM:0\n"
                       "[plugin.collective]\ntimeout = 60\n";
  write_whole_file(path, config, strlen(config));
  int outcome = setenv("TFPLUG_CONFIG", path, 1);
  sim_counts();
  test_release();
  return outcome;
}

static handle copy_to(const char *device, handle value) {
  TF_Status *status = test_status();
  handle copy = own_handle(TFE_TensorHandleCopyToDevice(value, test_context(), device, status));
  assert_ok(status);
  return copy;
}

static void tensors_stay_on_the_device_between_ops(void **state) {
  (void)state;
  sim_counts();
  handle x = EAGER("Relu", IN(F32(SHAPE(4), 1, -2, 3, 4)));
  handle square = EAGER("Reshape", USE(EAGER("Identity", USE(x))), IN(VECTOR(2, 2)));
  handle y = EAGER("MatMul", USE(square), USE(square));
  assert_string_equal(device_of(y), SIM(0));
  assert_string_equal(TFE_TensorHandleBackingDeviceName(y, test_status()), SIM(0));
  assert_tensor(resolve(y), F32(SHAPE(2, 2), 1, 0, 15, 16));
  const int64_t *counts = sim_counts();
  assert_int_equal(counts[SIM_KERNELS], 2);
  assert_int_equal(counts[SIM_UPLOADS], 1);
  assert_int_equal(counts[SIM_DOWNLOADS], 1);
  /* The upload was used up by Relu. */
  assert_int_equal(counts[SIM_ALLOCATIONS], 2);
  int64_t in_use = counts[SIM_BYTES_IN_USE];
  test_release();
  assert_true(in_use > 0);
  assert_int_equal(sim_counts()[SIM_BYTES_IN_USE], -in_use);
}

static void the_cpu_runs_what_the_device_lacks_unless_it_is_named(void **state) {
  (void)state;
  handle x = EAGER("Relu", IN(F32(SHAPE(2), 3, -4)), ON_DEVICE("SIM:1"));
  handle y = EAGER("Square", USE(x));
  assert_string_equal(device_of(x), SIM(1));
  assert_string_equal(device_of(y), cpu(0));
  assert_tensor(resolve(EAGER("Mul", USE(x), USE(y), ON_DEVICE("SIM:0"))), F32(SHAPE(2), 27, 0));
  assert_error(FAILURE_OF("Square", USE(x), ON_DEVICE("SIM:1")), TF_NOT_FOUND, "SIM kernel");
  TFE_ContextSetSoftDevicePlacement(test_context(), true, test_status());
  assert_string_equal(device_of(EAGER("Square", USE(x), ON_DEVICE("SIM:1"))), cpu(0));
}

static void any_tensor_can_be_copied_there_and_back(void **state) {
  (void)state;
  TF_Tensor *const tensors[] = {I64(SHAPE(2), 1, 2), zeros(TF_FLOAT, SHAPE(0)),
                                STRINGS(SCALAR, "text")};
  for (size_t i = 0; i < sizeof tensors / sizeof *tensors; i++) {
    handle there = copy_to(SIM(1), copy_to(SIM(0), on_host(tensors[i])));
    assert_string_equal(device_of(there), SIM(1));
    assert_string_equal(TFE_TensorHandleBackingDeviceName(there, test_status()),
                        i < 2 ? SIM(1) : cpu(0));
    assert_tensor(resolve(there), tensors[i]);
    assert_tensor(resolve(copy_to(cpu(0), there)), tensors[i]);
  }
  TF_Status *status = test_status();
  assert_null(TFE_TensorHandleCopyToDevice(on_host(zeros(TF_FLOAT, SHAPE(300000))), test_context(),
                                           SIM(0), status));
  assert_error(status, TF_RESOURCE_EXHAUSTED, "SIM:0");
}

/* DLPack's DLManagedTensor. */
struct managed {
  void *data;
  int32_t device_type;
  int32_t device_id;
  int32_t rank;
  uint32_t type;
  int64_t *dims;
  int64_t *strides;
  uint64_t byte_offset;
};

static void dlpack_shares_the_devices_memory(void **state) {
  (void)state;
  TF_Status *status = test_status();
  sim_counts();
  handle x = EAGER("Relu", IN(F32(SHAPE(3), 1, 2, 3)), ON_DEVICE("SIM:1"));
  struct managed *shared = TFE_HandleToDLPack(x, status);
  assert_ok(status);
  assert_int_equal(shared->device_type, 12);
  assert_int_equal(shared->device_id, 1);
  test_release();
  assert_int_equal(sim_counts()[SIM_BYTES_IN_USE], 3 * sizeof(float));

  status = test_status();
  shared->dims[0] = 2;
  shared->byte_offset = 1;
  assert_null(TFE_HandleFromDLPack(shared, status, test_context()));
  assert_error(status, TF_INVALID_ARGUMENT, "aligned");
  shared->byte_offset = sizeof(float);
  handle tail = own_handle(TFE_HandleFromDLPack(shared, status, test_context()));
  assert_ok(status);
  assert_string_equal(TFE_TensorHandleBackingDeviceName(tail, status), SIM(1));
  assert_tensor(resolve(EAGER("Mul", USE(tail), USE(tail), ON_DEVICE("SIM:1"))),
                F32(SHAPE(2), 4, 9));
  assert_tensor(resolve(tail), F32(SHAPE(2), 2, 3));
  test_release();
  const int64_t *counts = sim_counts();
  assert_int_equal(counts[SIM_UPLOADS], 0);
  assert_int_equal(counts[SIM_BYTES_IN_USE], -3 * (int64_t)sizeof(float));
}

static void an_explicit_policy_allows_inputs_that_belong_on_the_host(void **state) {
  (void)state;
  TFE_ContextSetThreadLocalDevicePlacementPolicy(test_context(), TFE_DEVICE_PLACEMENT_EXPLICIT);
  handle x = on_host(F32(SHAPE(2), 1));
  assert_error(FAILURE_OF("Relu", USE(x)), TF_INVALID_ARGUMENT, "CopyToDevice");
  assert_ok(FAILURE_OF("Reshape", USE(copy_to(SIM(0), x)), IN(VECTOR(2, 1))));
  assert_error(FAILURE_OF("Square", USE(copy_to(SIM(0), x))), TF_INVALID_ARGUMENT, "CopyToDevice");
}

static void a_late_failure_belongs_to_its_own_op(void **state) {
  (void)state;
  assert_error(FAILURE_OF("SimCheck", IN(F32(SHAPE(2), 1, -1))), TF_INTERNAL, "negative");
  assert_tensor(resolve(EAGER("SimCheck", IN(F32(SHAPE(2), 1, 2)))), F32(SHAPE(2), 1, 2));
}

static void functions_and_variables_use_the_device(void **state) {
  (void)state;
  TF_Output weight = placeholder(TF_RESOURCE, SCALAR);
  TF_Output arg = placeholder(TF_FLOAT, ANY_SHAPE);
  add_function("scale", PORTS(weight, arg),
               PORTS(OP("Mul", IN(OP("Neg", IN(arg))), IN(read_variable(weight, TF_FLOAT)))));
  handle x = EAGER("Relu", IN(F32(SHAPE(2), 1, 2)));
  handle v = new_variable("v", x);
  EAGER("AssignAddVariableOp", USE(v), USE(x));
  assert_string_equal(device_of(value_of(v)), SIM(0));
  const char *const devices[] = {"", SIM(1), "CPU:0"};
  for (int i = 0; i < 3; i++) {
    sim_counts();
    assert_tensor(resolve(EAGER("scale", USE(v), USE(x), ON_DEVICE(devices[i]))),
                  F32(SHAPE(2), -2, -8));
    assert_int_equal(sim_counts()[SIM_KERNELS], i < 2);
  }
}

static void components_may_come_from_different_plugins(void **state) {
  (void)state;
  const char *device = add_parallel("SIM:1, CPU:0, SIM:0");
  handle x = PACK(device, F32(SHAPE(1), 1), F32(SHAPE(1), 2), F32(SHAPE(1), 3));
  sim_counts();
  handle y = EAGER("Mul", USE(x), USE(x));
  assert_components(y, F32(SHAPE(1), 1), F32(SHAPE(1), 4), F32(SHAPE(1), 9));
  assert_string_equal(device_of(component_of(y, 0)), SIM(1));
  assert_int_equal(sim_counts()[SIM_KERNELS], 2);

  handle v = new_variable("v", x);
  EAGER("AssignAddVariableOp", USE(v), USE(y));
  assert_components(value_of(v), F32(SHAPE(1), 2), F32(SHAPE(1), 6), F32(SHAPE(1), 12));
  TF_Tensor *by_rank = F32(SHAPE(3), 2, 3, 1);
  assert_components(
      EAGER("CollectiveGather", USE(x), GROUP_ATTRS(3, 1, 1), ATTR_SHAPE("shape", SHAPE(1))),
      by_rank, by_rank, by_rank);

  assert_error(FAILURE_OF("Neg", USE(x)), TF_NOT_FOUND, "SIM kernel");
  TFE_ContextSetSoftDevicePlacement(test_context(), true, test_status());
  assert_components(EAGER("Neg", USE(x)), F32(SHAPE(1), -1), F32(SHAPE(1), -2), F32(SHAPE(1), -3));
}

static void a_function_sums_across_plugins_whichever_fails(void **state) {
  (void)state;
  add_guarded_sum(2);
  const char *device = add_parallel("CPU:0, SIM:0");
  handle x = PACK(device, F32(SCALAR, 1), F32(SCALAR, 2));
  for (int i = 0; i < 2; i++) {
    assert_error(FAILURE_OF("guarded_sum", USE(x), USE(only_on(device, i))), TF_INVALID_ARGUMENT,
                 INJECTED_FAILURE);
    assert_components(EAGER("guarded_sum", USE(x), USE(only_on(device, -1))), F32(SCALAR, 3),
                      F32(SCALAR, 3));
  }
}

static void a_batch_is_split_between_the_cpu_and_the_device(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1));
  TF_Output y = OP("Relu", IN(x));
  TF_Status *status = test_status();
  TF_SessionOptions *options = test_session_options(1);
  tfp_session_options_set_device(options, "PARALLEL:0", true, status);
  TF_Session *session = TF_NewSession(test_graph(), options, status);
  assert_ok(status);
  sim_counts();
  TF_Tensor *result = NULL;
  TF_SessionRun(session, NULL, &x, (TF_Tensor *[]){F32(SHAPE(3), 1, -2, 3)}, 1, &y, &result, 1,
                NULL, 0, NULL, status);
  TF_DeleteSession(session, test_status());
  assert_ok(status);
  assert_tensor(test_own(result), F32(SHAPE(3), 1, 0, 3));
  assert_int_equal(sim_counts()[SIM_KERNELS], 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SYNC_AND_ASYNC(tensors_stay_on_the_device_between_ops),
      SYNC_AND_ASYNC(the_cpu_runs_what_the_device_lacks_unless_it_is_named),
      TEST(any_tensor_can_be_copied_there_and_back),
      TEST(dlpack_shares_the_devices_memory),
      SYNC_AND_ASYNC(an_explicit_policy_allows_inputs_that_belong_on_the_host),
      SYNC_AND_ASYNC(a_late_failure_belongs_to_its_own_op),
      SYNC_AND_ASYNC(functions_and_variables_use_the_device),
      IN_EVERY_MODE(components_may_come_from_different_plugins),
      IN_EVERY_MODE(a_function_sums_across_plugins_whichever_fails),
      TEST(a_batch_is_split_between_the_cpu_and_the_device),
  };
  return cmocka_run_group_tests(tests, enable_sim, NULL);
}
