/* Eager ops, DLPack, and the device as a component beside the CPU. */
#include "opencl/pocl.h"
#include "parallel/ops.h"

#include <CL/cl.h>
#include <tensorflow/c/eager/dlpack.h>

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

/* As another library would, with a queue of its own. */
static void read_buffer(cl_mem buffer, size_t offset, size_t size, void *to) {
  cl_context context = NULL;
  cl_device_id device = NULL;
  assert_int_equal(clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL),
                   0);
  assert_int_equal(
      clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, NULL), 0);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  assert_int_equal(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, to, 0, NULL, NULL), 0);
  clReleaseCommandQueue(queue);
}

static void dlpack_shares_a_buffer(void **state) {
  (void)state;
  enum { DLPACK_OPENCL = 4 };
  TF_Status *status = test_status();
  handle uploaded = own_handle(TFE_TensorHandleCopyToDevice(on_host(F32(SHAPE(3), 1, 2, 3)),
                                                            test_context(), OPENCL_0, status));
  struct managed *shared = TFE_HandleToDLPack(uploaded, status);
  assert_ok(status);
  assert_int_equal(shared->device_type, DLPACK_OPENCL);
  assert_int_equal(shared->device_id, 0);
  float seen[3];
  read_buffer(shared->data, shared->byte_offset, sizeof seen, seen);
  assert_tensor(from_bytes(TF_FLOAT, SHAPE(3), seen), F32(SHAPE(3), 1, 2, 3));
  shared->dims[0] = 2;
  shared->byte_offset += sizeof(float);
  handle tail = own_handle(TFE_HandleFromDLPack(shared, status, test_context()));
  assert_ok(status);
  assert_tensor(resolve(EAGER("Neg", USE(tail))), F32(SHAPE(2), -2, -3));
}

static void components_compute_apart_and_sum_together(void **state) {
  (void)state;
  const char *device = add_parallel("CPU:0, OPENCL:0");
  handle x = PACK(device, F32(SHAPE(2), 1, 2), F32(SHAPE(2), 3, 4));
  handle y = EAGER("Mul", USE(x), USE(x));
  assert_contains(device_of(component_of(y, 1)), "OPENCL:0");
  handle sum = EAGER("CollectiveReduce", USE(y), SUM_OF(2));
  assert_components(EAGER("Neg", USE(sum)), F32(SHAPE(2), -10, -20), F32(SHAPE(2), -10, -20));
}

static void a_failure_on_either_side_leaves_the_next_sum_right(void **state) {
  (void)state;
  add_guarded_sum(2);
  const char *device = add_parallel("CPU:0, OPENCL:0");
  handle x = PACK(device, F32(SCALAR, 1), F32(SCALAR, 2));
  for (int i = 0; i < 2; i++) {
    assert_error(FAILURE_OF("guarded_sum", USE(x), USE(only_on(device, i))), TF_INVALID_ARGUMENT,
                 INJECTED_FAILURE);
    assert_components(EAGER("guarded_sum", USE(x), USE(only_on(device, -1))), F32(SCALAR, 3),
                      F32(SCALAR, 3));
  }
}

static void a_bad_index_fails_its_own_op(void **state) {
  (void)state;
  handle table = EAGER("Neg", IN(F32(SHAPE(2), 1, 2)));
  assert_error(FAILURE_OF("Gather", USE(table), IN(VECTOR(-1))), TF_INVALID_ARGUMENT, "hold -1");
  assert_tensor(resolve(EAGER("Gather", USE(table), IN(VECTOR(1)))), F32(SHAPE(1), -2));
}

static void strict_placement_refuses_a_fallback(void **state) {
  (void)state;
  handle x = on_host(F32(SHAPE(1), 0));
  assert_error(FAILURE_OF("Atan", USE(x)), TF_FAILED_PRECONDITION, "strict_placement");
  assert_ok(FAILURE_OF("Atan", USE(x), ON_DEVICE("CPU:0")));
  TFE_ContextSetSoftDevicePlacement(test_context(), true, test_status());
  assert_error(FAILURE_OF("Atan", USE(x), ON_DEVICE(OPENCL_0)), TF_FAILED_PRECONDITION, "Atan");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(dlpack_shares_a_buffer),
      IN_EVERY_MODE(components_compute_apart_and_sum_together),
      IN_EVERY_MODE(a_failure_on_either_side_leaves_the_next_sum_right),
      SYNC_AND_ASYNC(a_bad_index_fails_its_own_op),
      TEST(strict_placement_refuses_a_fallback),
  };
  const char *config = "[plugin.parallel]\nenabled = yes\n[plugin.collective]\ntimeout = 120\n"
                       "[core]\nstrict_placement = yes\n";
  return enable_opencl(config) ? cmocka_run_group_tests(tests, NULL, NULL) : SKIPPED;
}
