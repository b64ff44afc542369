/* The parallel device: its tensors, ops, variables and functions. */
#include "parallel/ops.h"

#include <string.h>

#define PARALLEL(ordinal) "/job:localhost/replica:0/task:0/device:PARALLEL:" #ordinal
/* More elements than the caller's thread would take on. */
#define LARGE SHAPE(10000)

static handle index_on(const char *device) {
  TF_Status *status = test_status();
  handle index = own_handle(tfp_component_index(test_context(), device, status));
  assert_ok(status);
  return index;
}

static void the_config_defines_several_devices(void **state) {
  (void)state;
  assert_true(TFE_IsCustomDevice(test_context(), PARALLEL(0)));
  assert_int_equal(tfp_component_count(test_context(), cpu(3), test_status()), 0);
  handle index = index_on("PARALLEL:0");
  assert_string_equal(device_of(index), PARALLEL(0));
  assert_components(index, I32(SCALAR, 0), I32(SCALAR, 1));
  assert_string_equal(device_of(component_of(index, 1)), cpu(1));

  handle outer = everywhere("PARALLEL:1", F32(SCALAR, 1));
  handle total = EAGER("CollectiveReduce", USE(outer), SUM_OF(3));
  handle inner = component_of(total, 0);
  assert_string_equal(device_of(inner), PARALLEL(2));
  assert_string_equal(device_of(component_of(inner, 1)), cpu(3));
  assert_components(inner, F32(SCALAR, 3), F32(SCALAR, 3));
  assert_string_equal(add_parallel("CPU:1, CPU:7"), PARALLEL(3));
}

static void bad_settings_are_refused(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"", "devices"},
      {"devices = CPU:0, NPU:0", "NPU:0"},
      {"devices = CPU:0, PARALLEL:3", "PARALLEL:3"}, /* itself */
      {"devices = CPU:0\nasync = perhaps", "async"},
      {"devices = CPU:0\nin_flight_limit = -1", "in_flight_limit"},
      {"devices = CPU:0\nasnyc = yes", "asnyc"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    test_case("%s", cases[i][0]);
    TF_Status *status = test_status();
    assert_null(tfp_context_add_device(test_context(), "PARALLEL", cases[i][0], status));
    assert_error(status, TF_INVALID_ARGUMENT, cases[i][1]);
  }
}

static void an_op_runs_on_every_component(void **state) {
  (void)state;
  const char *device = add_parallel("CPU:2, CPU:0, CPU:1");
  const struct dims shapes[] = {SCALAR, LARGE};
  for (int i = 0; i < 2; i++) {
    struct dims shape = shapes[i];
    handle x = PACK(device, F32(shape, 1), F32(shape, 2), F32(shape, 3));
    handle y = EAGER("Mul", USE(x), USE(EAGER("Neg", USE(x), ON_DEVICE(device))));
    assert_string_equal(device_of(y), device);
    assert_components(y, F32(shape, -1), F32(shape, -4), F32(shape, -9));
    assert_string_equal(device_of(component_of(y, 0)), cpu(2));
    assert_components(x, F32(shape, 1), F32(shape, 2), F32(shape, 3));
  }
}

static void lists_of_inputs_and_outputs_may_be_long(void **state) {
  (void)state;
  enum { COUNT = 20 };
  const char *device = add_parallel("CPU:0, CPU:1");
  handle rows = PACK(device, iota(TF_FLOAT, SHAPE(COUNT)), F32(SHAPE(COUNT), 2));
  struct execution *parts = execute(NEW_OP("Unpack", USE(rows), ATTR_INT("num", COUNT)));
  accepted(parts);
  struct node_part terms[COUNT];
  for (int i = 0; i < COUNT; i++) {
    terms[i] = USE(parts->out[i]);
  }
  assert_components(EAGER("AddN", LIST_OF(terms, COUNT)), F32(SCALAR, 190), F32(SCALAR, 40));
}

static void tensorflows_ops_pack_and_unpack(void **state) {
  (void)state;
  const char *device = add_parallel("CPU:0, CPU:1");
  handle computed = EAGER("Neg", IN(F32(SCALAR, 2)));
  handle x =
      EAGER("TPUReplicatedInput", LIST(IN(F32(SCALAR, 1)), USE(computed)), ON_DEVICE(device));
  struct execution *parts = execute(NEW_OP("TPUReplicatedOutput", USE(EAGER("Square", USE(x))),
                                           ATTR_INT("num_replicas", 2), ON_DEVICE(device)));
  assert_tensor(resolve(accepted(parts)), F32(SCALAR, 1));
  assert_tensor(resolve(parts->out[1]), F32(SCALAR, 4));
  assert_string_equal(device_of(parts->out[1]), cpu(1));
}

static void bad_packing_is_refused(void **state) {
  (void)state;
  const char *device = add_parallel("CPU:0, CPU:1");
  handle one = on_host(F32(SCALAR, 1));
  handle x = PACK_HANDLES(device, one, one);
  assert_error(FAILURE_OF("TPUReplicatedInput", LIST(USE(one)), ON_DEVICE(device)),
               TF_INVALID_ARGUMENT, "has 2 components");
  assert_error(FAILURE_OF("TPUReplicatedInput", LIST(USE(one), USE(x)), ON_DEVICE(device)),
               TF_INVALID_ARGUMENT, "tensor 1 is on the parallel device");
  assert_error(FAILURE_OF("TPUReplicatedOutput", USE(x), ATTR_INT("num_replicas", 3)),
               TF_INVALID_ARGUMENT, "has 2 components");
  assert_error(
      FAILURE_OF("TPUReplicatedOutput", USE(one), ATTR_INT("num_replicas", 2), ON_DEVICE(device)),
      TF_INVALID_ARGUMENT, "the tensor is on CPU:0");
  TF_Status *status = test_status();
  handle three[] = {one, on_host(I32(SCALAR, 1)), one};
  assert_null(tfp_pack(test_context(), device, three, 3, status));
  assert_error(status, TF_INVALID_ARGUMENT, "cannot pack 3");
  assert_null(tfp_pack(test_context(), device, three, 2, status));
  assert_error(status, TF_INVALID_ARGUMENT, "tensor 1 is int32");
  tfp_unpack(x, three, 1, status);
  assert_error(status, TF_INVALID_ARGUMENT, "cannot unpack into 1");
}

static void nothing_is_copied_on_or_off_implicitly(void **state) {
  (void)state;
  const char *device = add_parallel("CPU:0, CPU:1");
  handle plain = on_host(F32(SCALAR, 1));
  handle x = PACK_HANDLES(device, plain, plain);
  TF_Status *status = test_status();
  assert_null(TFE_TensorHandleCopyToDevice(plain, test_context(), device, status));
  assert_error(status, TF_UNIMPLEMENTED, "tfp_pack or TPUReplicatedInput");
  assert_null(TFE_TensorHandleCopyToDevice(x, test_context(), cpu(0), status));
  assert_error(status, TF_UNIMPLEMENTED, "tfp_unpack or TPUReplicatedOutput");
  assert_null(TFE_TensorHandleResolve(x, status));
  assert_error(status, TF_UNIMPLEMENTED, "tfp_unpack");
  assert_error(FAILURE_OF("Mul", USE(x), USE(plain)), TF_INVALID_ARGUMENT, "input 1 of Mul");
  assert_error(FAILURE_OF("Neg", USE(plain), ON_DEVICE(device)), TF_INVALID_ARGUMENT, "tfp_pack");
  assert_error(FAILURE_OF("Neg", USE(x), ON_DEVICE(cpu(0))), TF_UNIMPLEMENTED, "tfp_unpack");
  assert_error(FAILURE_OF("Neg", USE(x), ON_DEVICE("PARALLEL:0")), TF_INVALID_ARGUMENT, "tfp_pack");
}

static void constants_and_single_components_are_the_exceptions(void **state) {
  (void)state;
  handle two = everywhere(add_parallel("CPU:0, CPU:1"), F32(SCALAR, 2));
  assert_components(two, F32(SCALAR, 2), F32(SCALAR, 2));
  assert_string_equal(device_of(component_of(two, 1)), cpu(1));
  handle single = EAGER("Neg", USE(PACK(add_parallel("CPU:1"), F32(LARGE, 3))));
  assert_tensor(resolve(single), F32(LARGE, -3));
  assert_tensor(resolve(EAGER("Neg", USE(single), ON_DEVICE(cpu(0)))), F32(LARGE, 3));
}

static void only_what_shapes_share_can_be_asked_for(void **state) {
  (void)state;
  const char *device = add_parallel("CPU:0, CPU:1");
  TF_Status *status = test_status();
  assert_int_equal(
      TFE_TensorHandleNumElements(EAGER("Neg", USE(everywhere(device, F32(LARGE, 1)))), status),
      10000);
  handle ragged = EAGER("Neg", USE(PACK(device, F32(SHAPE(1, 2), 1), F32(SHAPE(3, 2), 2))));
  assert_int_equal(TFE_TensorHandleNumDims(ragged, status), 2);
  assert_int_equal(TFE_TensorHandleDim(ragged, 1, status), 2);
  assert_ok(status);
  TFE_TensorHandleDim(ragged, 0, status);
  assert_error(status, TF_UNIMPLEMENTED, "unpack");
  TFE_TensorHandleNumElements(ragged, status);
  assert_error(status, TF_UNIMPLEMENTED, "unpack");
  assert_components(ragged, F32(SHAPE(1, 2), -1), F32(SHAPE(3, 2), -2));
  assert_components(EAGER("Shape", USE(ragged)), VECTOR(1, 2), VECTOR(3, 2));
  TFE_TensorHandleNumDims(PACK(device, F32(SCALAR, 1), F32(SHAPE(1), 1)), status);
  assert_error(status, TF_UNIMPLEMENTED, "component 0 is [] and component 1 is [1]");
}

static void a_summary_shows_each_component(void **state) {
  (void)state;
  static const char whole[] = "{\"CPU:0\": int32 [] {0}, \"CPU:1\": int32 [] {1}}";
  handle index = index_on("PARALLEL:0");
  for (size_t capacity = 1; capacity <= sizeof whole; capacity++) {
    char *text = test_memory(capacity, 1);
    tfp_handle_summary(index, text, capacity, test_status());
    assert_string_equal(text, test_format("%.*s", (int)capacity - 1, whole));
  }
}

static void check_variable(const char *components, const char *name) {
  test_case("%s on %s", name, components);
  const char *device = add_parallel(components);
  handle v = new_variable(name, everywhere(device, F32(SCALAR, 20)));
  handle before = value_of(v);
  EAGER("AssignAddVariableOp", USE(v), USE(PACK(device, F32(SCALAR, 3), F32(SCALAR, -2))));
  assert_components(value_of(v), F32(SCALAR, 23), F32(SCALAR, 18));
  assert_components(before, F32(SCALAR, 20), F32(SCALAR, 20));
  assert_tensor(resolve(value_of(component_of(v, 1))), F32(SCALAR, 18));
}

static void a_variable_has_a_copy_on_each_component(void **state) {
  (void)state;
  /* TensorFlow's name for a variable that has none. */
  const char *anonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
  check_variable("CPU:0, CPU:1", "v");
  check_variable("CPU:0, CPU:1", anonymous);
  check_variable("CPU:0, CPU:0", anonymous);
}

static void a_function_runs_whole_on_each_component(void **state) {
  (void)state;
  TF_Output weight = placeholder(TF_RESOURCE, SCALAR);
  TF_Output x = placeholder(TF_FLOAT, ANY_SHAPE);
  TF_Output old = read_variable(weight, TF_FLOAT);
  TF_Output update = assign(weight, OP("AddV2", IN(old), IN(sum_across(x, -1, 2, 1))));
  add_function("step", PORTS(weight, x), PORTS(OP("Mul", IN(old), IN(x), AFTER(update))));
  const char *device = add_parallel("CPU:0, CPU:1");
  handle v = new_variable("w", PACK(device, F32(SCALAR, 0), F32(SCALAR, 100)));
  handle input = PACK(device, F32(SCALAR, 1), F32(SCALAR, 2));
  for (int i = 0; i < 8; i++) {
    assert_components(EAGER("step", USE(v), USE(input)), F32(SCALAR, 3 * i),
                      F32(SCALAR, 200 + 6 * i));
  }
}

static void parallel_devices_nest(void **state) {
  (void)state;
  const char *inner = add_parallel("CPU:0, CPU:1");
  const char *outer = add_parallel(test_format("%s, CPU:2", inner));
  handle x =
      PACK_HANDLES(outer, PACK(inner, F32(SCALAR, 1), F32(SCALAR, 2)), on_host(F32(SCALAR, 3)));
  handle y = EAGER("Mul", USE(x), USE(EAGER("CollectiveReduce", USE(x), SUM_OF(3))));
  assert_components(component_of(y, 0), F32(SCALAR, 6), F32(SCALAR, 12));
  assert_tensor(resolve(component_of(y, 1)), F32(SCALAR, 18));
  assert_components(component_of(value_of(new_variable("v", y)), 0), F32(SCALAR, 6),
                    F32(SCALAR, 12));
  handle index = index_on(outer);
  assert_components(component_of(index, 0), I32(SCALAR, 0), I32(SCALAR, 0));
  assert_tensor(resolve(component_of(index, 1)), I32(SCALAR, 1));
}

static void a_tensor_outlives_its_context(void **state) {
  (void)state;
  const char *device = add_parallel("CPU:0, CPU:1");
  handle x = EAGER("Neg", USE(everywhere(device, F32(LARGE, 1))));
  handle kept = TFE_TensorHandleCopySharingTensor(x, test_status());
  test_release();
  TF_Status *status = test_status();
  assert_int_equal(TFE_TensorHandleNumElements(own_handle(kept), status), 10000);
  assert_null(TFE_TensorHandleResolve(kept, status));
  assert_error(status, TF_FAILED_PRECONDITION, "deleted");
}

int main(void) {
  use_config("devices.conf");
  const struct CMUnitTest tests[] = {
      TEST(the_config_defines_several_devices),
      TEST(bad_settings_are_refused),
      TEST(a_summary_shows_each_component),
      IN_EVERY_MODE(an_op_runs_on_every_component),
      IN_EVERY_MODE(lists_of_inputs_and_outputs_may_be_long),
      IN_EVERY_MODE(tensorflows_ops_pack_and_unpack),
      IN_EVERY_MODE(bad_packing_is_refused),
      IN_EVERY_MODE(nothing_is_copied_on_or_off_implicitly),
      IN_EVERY_MODE(constants_and_single_components_are_the_exceptions),
      IN_EVERY_MODE(only_what_shapes_share_can_be_asked_for),
      IN_EVERY_MODE(a_variable_has_a_copy_on_each_component),
      IN_EVERY_MODE(a_function_runs_whole_on_each_component),
      IN_EVERY_MODE(parallel_devices_nest),
      IN_EVERY_MODE(a_tensor_outlives_its_context),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
