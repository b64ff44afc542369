/* Handles: what they tell, whose memory they use, and when an output takes over an input's. */
#include "eager/ops.h"

#include <stdalign.h>

#define LARGE SHAPE(1000)

static void *address_of(handle value) {
  TF_Status *status = test_status();
  void *address = TFE_TensorHandleDevicePointer(value, status);
  assert_ok(status);
  return address;
}

static void a_handle_describes_its_tensor(void **state) {
  (void)state;
  use_cpus(2);
  TF_Status *status = test_status();
  handle x = EAGER("Neg", IN(F64(SHAPE(2, 3), 1)), ON_DEVICE(cpu(1)));
  assert_int_equal(TFE_TensorHandleDataType(x), TF_DOUBLE);
  assert_int_equal(TFE_TensorHandleNumDims(x, status), 2);
  assert_int_equal(TFE_TensorHandleDim(x, 1, status), 3);
  assert_int_equal(TFE_TensorHandleNumElements(x, status), 6);
  assert_int_equal(TFE_TensorHandleDeviceMemorySize(x, status), 48);
  assert_string_equal(TFE_TensorHandleBackingDeviceName(x, status), cpu(1));
  assert_string_equal(TFE_TensorHandleDeviceType(x, status), "CPU");
  assert_int_equal(TFE_TensorHandleDeviceID(x, status), 1);
  TFE_TensorDebugInfo *info = TFE_TensorHandleTensorDebugInfo(x, status);
  assert_ok(status);
  assert_int_equal(TFE_TensorDebugInfoOnDeviceNumDims(info), 2);
  assert_int_equal(TFE_TensorDebugInfoOnDeviceDim(info, 0), 2);
  TFE_DeleteTensorDebugInfo(info);
  assert_null(TFE_TensorHandleResolve(NULL, status));
  assert_error(status, TF_INVALID_ARGUMENT, "NULL");
  TFE_DeleteTensorHandle(NULL);
}

static void every_kind_of_tensor_survives_a_copy(void **state) {
  (void)state;
  use_cpus(2);
  TF_Tensor *const tensors[] = {
      BOOLS(SHAPE(3), 1, 0, 1), zeros(TF_FLOAT, SHAPE(0, 4)),
      iota(TF_HALF, SHAPE(1, 2, 1, 2, 1, 2, 1, 2)),
      STRINGS(SHAPE(2), "", "a text that is too long to be stored inline")};
  TF_Status *status = test_status();
  for (size_t i = 0; i < sizeof tensors / sizeof *tensors; i++) {
    handle copy = own_handle(
        TFE_TensorHandleCopyToDevice(on_host(tensors[i]), test_context(), "CPU:1", status));
    assert_ok(status);
    assert_string_equal(device_of(copy), cpu(1));
    assert_tensor(resolve(copy), tensors[i]);
  }
  assert_null(TFE_TensorHandleCopyToDevice(on_host(tensors[0]), test_context(), "CPU:2", status));
  assert_error(status, TF_INVALID_ARGUMENT, "CPU:2");
}

static void count_call(void *data, size_t size, void *count) {
  (void)data;
  (void)size;
  ++*(int *)count;
}

static void a_clients_memory_is_shared_and_never_written(void **state) {
  (void)state;
  alignas(64) float numbers[] = {1, 2};
  int frees = 0;
  TF_Status *status = test_status();
  handle x =
      TFE_NewTensorHandleFromDeviceMemory(test_context(), cpu(0), TF_FLOAT, (int64_t[]){2}, 1,
                                          numbers, sizeof numbers, count_call, &frees, status);
  assert_ptr_equal(address_of(x), numbers);
  TFE_Op *op = NEW_OP("Neg", USE(x));
  TFE_DeleteTensorHandle(x);
  assert_int_equal(frees, 0);
  assert_tensor(resolve(accepted(execute(op))), F32(SHAPE(2), -1, -2));
  assert_ok(wait_for_context());
  assert_true(numbers[0] == 1 && numbers[1] == 2);
  assert_int_equal(frees, 1);
}

static void memory_that_cannot_be_used_is_handed_back(void **state) {
  (void)state;
  float numbers[2] = {0};
  int frees = 0;
  TF_Status *status = test_status();
  assert_null(TFE_NewTensorHandleFromDeviceMemory(test_context(), cpu(0), TF_FLOAT, (int64_t[]){3},
                                                  1, numbers, sizeof numbers, count_call, &frees,
                                                  status));
  assert_error(status, TF_INVALID_ARGUMENT, "too small");
  assert_null(TFE_NewTensorHandleFromDeviceMemory(test_context(), cpu(5), TF_FLOAT, (int64_t[]){2},
                                                  1, numbers, sizeof numbers, count_call, &frees,
                                                  status));
  assert_error(status, TF_INVALID_ARGUMENT, "CPU:5");
  assert_int_equal(frees, 2);
}

/* An op whose one input is referred to by nothing else. Gives the input's address. */
static TFE_Op *consumer_of(TFE_Op *producer, void **address) {
  struct execution *made = execute(producer);
  *address = address_of(accepted(made));
  assert_ok(wait_for_context());
  TFE_Op *op = NEW_OP("Neg", USE(made->out[0]));
  TFE_DeleteTensorHandle(made->out[0]);
  made->out[0] = NULL;
  return op;
}

static void an_input_that_nothing_else_holds_gives_up_its_buffer(void **state) {
  (void)state;
  for (int round = 0; round < 3; round++) {
    void *address = NULL;
    handle y = accepted(execute(consumer_of(NEW_OP("Square", IN(F32(LARGE, 3))), &address)));
    assert_ptr_equal(address_of(y), address);
    assert_tensor(resolve(y), F32(LARGE, -9));
  }
}

static void a_buffer_that_anything_else_holds_is_left_alone(void **state) {
  (void)state;
  handle x = EAGER("Square", IN(F32(LARGE, 3)));
  handle v = new_variable("v", EAGER("Neg", USE(x)));
  TF_Tensor *tensor = F32(LARGE, 4);
  TFE_Op *const producers[] = {
      NEW_OP("Identity", USE(x)),
      NEW_OP("Reshape", USE(x), IN(VECTOR(-1))),
      NEW_OP("ReadVariableOp", USE(v), ATTR_TYPE("dtype", TF_FLOAT)),
      NEW_OP("Identity", IN(tensor)),
      NEW_OP("Const", ATTR_TENSOR("value", tensor), ATTR_TYPE("dtype", TF_FLOAT)),
  };
  for (size_t i = 0; i < sizeof producers / sizeof *producers; i++) {
    test_case("producer %zu", i);
    void *address = NULL;
    handle y = accepted(execute(consumer_of(producers[i], &address)));
    assert_ptr_not_equal(address_of(y), address);
  }
  assert_tensor(resolve(x), F32(LARGE, 9));
  assert_tensor(resolve(value_of(v)), F32(LARGE, -9));
  assert_tensor(tensor, F32(LARGE, 4));
}

static void a_resolved_tensor_survives_its_handles_last_use(void **state) {
  (void)state;
  struct execution *made = execute(NEW_OP("Square", IN(F32(LARGE, 3))));
  TF_Tensor *seen = resolve(accepted(made));
  TFE_Op *op = NEW_OP("Neg", USE(made->out[0]));
  TFE_DeleteTensorHandle(made->out[0]);
  made->out[0] = NULL;
  assert_tensor(resolve(accepted(execute(op))), F32(LARGE, -9));
  assert_tensor(seen, F32(LARGE, 9));
}

static void writing_to_a_tensor_changes_no_variable(void **state) {
  (void)state;
  TF_Tensor *first = F32(LARGE, 1);
  handle v = new_variable("v", on_host(first));
  TF_Tensor *seen = resolve(value_of(v));
  set_value_at(first, 0, 5);
  set_value_at(seen, 1, 5);
  assert_tensor(resolve(value_of(v)), F32(LARGE, 1));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SYNC_AND_ASYNC(a_handle_describes_its_tensor),
      SYNC_AND_ASYNC(every_kind_of_tensor_survives_a_copy),
      SYNC_AND_ASYNC(a_clients_memory_is_shared_and_never_written),
      SYNC_AND_ASYNC(an_input_that_nothing_else_holds_gives_up_its_buffer),
      SYNC_AND_ASYNC(a_buffer_that_anything_else_holds_is_left_alone),
      SYNC_AND_ASYNC(a_resolved_tensor_survives_its_handles_last_use),
      SYNC_AND_ASYNC(writing_to_a_tensor_changes_no_variable),
      TEST(memory_that_cannot_be_used_is_handed_back),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
