/* A pluggable device for TensorFlow. */
#include "foreign/plugins.h"

#include <tensorflow/c/eager/c_api.h>

#define TOY_0 "/device:TOY:0"
#define TOY_1 "/device:TOY:1"

static int load(void **state) {
  (void)state;
  return load_plugin(TF_LoadPluggableDeviceLibrary, "device");
}

static void lists_its_devices(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_DeviceList *devices = TF_SessionListDevices(test_session(), status);
  assert_int_equal(TF_DeviceListCount(devices), 3);
  assert_string_equal(TF_DeviceListName(devices, 2, status),
                      "/job:localhost/replica:0/task:0" TOY_1);
  assert_string_equal(TF_DeviceListType(devices, 2, status), "TOY");
  TF_DeleteDeviceList(devices);
}

static void runs_where_it_is_asked_to(void **state) {
  (void)state;
  assert_tensor(fetch(OP("ToyWhich", NOTHING)), F32(SCALAR, 0));
  assert_tensor(fetch(OP("ToyWhich", ON_DEVICE(TOY_1))), F32(SCALAR, 1));
  TF_Output misplaced = OP("Neg", IN(fed(F32(SCALAR, 1))), ON_DEVICE(TOY_0));
  assert_error(TRY_FETCH(misplaced).status, TF_INVALID_ARGUMENT, "TOY");
}

static void shares_a_graph_with_the_cpu(void **state) {
  (void)state;
  TF_Output x = placeholder(TF_FLOAT, SHAPE(-1));
  TF_Output twice = OP("AddV2", IN(x), IN(OP("Mul", IN(x), FED(F32(SCALAR, 1)))), ON_DEVICE(TOY_0));
  TF_Output eightfold = OP("ToyAxpy", IN(twice), IN(twice), CONSTANT(F32(SCALAR, 3)));
  TF_Output result = OP("ToyAxpy", IN(OP("Neg", IN(eightfold))), IN(twice),
                        CONSTANT(F32(SCALAR, 1)), ON_DEVICE(TOY_1));
  /* More sizes than the host keeps spare blocks for. */
  for (int size = 0; size < 300; size++) {
    test_case("%d elements", size);
    TF_Tensor *input = random_tensor(TF_FLOAT, SHAPE(size), -9, 9);
    TF_Tensor *expected = zeros(TF_FLOAT, SHAPE(size));
    for (int i = 0; i < size; i++) {
      set_value_at(expected, i, -6 * value_at(input, i));
    }
    feed(x, input);
    assert_close(fetch(result), expected, 1e-6);
  }
}

static void updates_a_variable(void **state) {
  (void)state;
  TF_Output variable = float_variable("v", SHAPE(2), TOY_0);
  RUN_TARGETS(OP("AssignVariableOp", IN(variable), CONSTANT(F32(SHAPE(2), 10, 20))));
  TF_Output update =
      OP("AssignSubVariableOp", IN(variable), CONSTANT(F32(SHAPE(2), 1, 2)), ON_DEVICE(TOY_0));
  TF_Output read = read_floats(variable);
  for (int i = 1; i < 4; i++) {
    RUN_TARGETS(update);
    assert_tensor(fetch(read), F32(SHAPE(2), 10 - i, 20 - 2 * i));
  }
}

static void runs_eagerly(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_Context *context = TFE_NewContext(options, status);
  TFE_TensorHandle *x = TFE_NewTensorHandle(F32(SHAPE(2), 1, 2), status);
  TFE_TensorHandle *sum = NULL;
  TFE_Op *op = TFE_NewOp(context, "AddV2", status);
  TFE_OpSetDevice(op, TOY_1, status);
  TFE_OpAddInput(op, x, status);
  TFE_OpAddInput(op, x, status);
  TFE_Execute(op, &sum, &(int){1}, status);
  assert_ok(status);
  assert_contains(TFE_TensorHandleBackingDeviceName(sum, status), TOY_1);
  assert_tensor(test_own(TFE_TensorHandleResolve(sum, status)), F32(SHAPE(2), 2, 4));
  TFE_DeleteOp(op);
  TFE_DeleteTensorHandle(x);
  TFE_DeleteTensorHandle(sum);
  TFE_DeleteContext(context);
  TFE_DeleteContextOptions(options);
}

int main(void) {
  const struct CMUnitTest tests[] = {TEST(lists_its_devices), TEST(runs_where_it_is_asked_to),
                                     TEST(shares_a_graph_with_the_cpu), TEST(updates_a_variable),
                                     TEST(runs_eagerly)};
  return cmocka_run_group_tests(tests, load, NULL);
}
