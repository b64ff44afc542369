/* Tensors to and from other libraries. */
#include "eager/ops.h"

#include <stdalign.h>
#include <tensorflow/c/eager/dlpack.h>

enum { DL_CPU = 1, DL_CUDA = 2 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6 };

/* DLManagedTensor. */
struct managed {
  void *data;
  int32_t device_type;
  int32_t device_id;
  int32_t rank;
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
  int64_t *dims;
  int64_t *strides;
  uint64_t byte_offset;
  int *deletions;
  void (*deleter)(struct managed *self);
};

static alignas(64) float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
static int deletions;

static void count_deletion(struct managed *tensor) {
  ++*tensor->deletions;
}

static struct managed two_by_three(void) {
  static int64_t dims[] = {2, 3};
  deletions = 0;
  return (struct managed){numbers, DL_CPU, 0,    2, DL_FLOAT,   32,
                          1,       dims,   NULL, 0, &deletions, count_deletion};
}

static void an_export_shares_the_elements_and_outlives_the_handle(void **state) {
  (void)state;
  TF_Status *status = test_status();
  handle x = EAGER("Neg", IN(iota(TF_FLOAT, SHAPE(2, 3))));
  struct managed *tensor = TFE_HandleToDLPack(x, status);
  assert_ok(status);
  assert_ptr_equal(tensor->data, TFE_TensorHandleDevicePointer(x, status));
  test_release();
  assert_true(tensor->device_type == DL_CPU && tensor->rank == 2 && tensor->byte_offset == 0);
  assert_memory_equal(tensor->dims, ((int64_t[]){2, 3}), 2 * sizeof(int64_t));
  assert_true(tensor->strides == NULL || (tensor->strides[0] == 3 && tensor->strides[1] == 1));
  assert_true(((float *)tensor->data)[5] == -5);
  TFE_CallDLManagedTensorDeleter(tensor);
}

static void each_type_makes_the_round_trip(void **state) {
  (void)state;
  static const struct {
    TF_DataType dtype;
    uint8_t code;
    uint8_t bits;
  } types[] = {{TF_INT8, DL_INT, 8},           {TF_INT16, DL_INT, 16},
               {TF_INT32, DL_INT, 32},         {TF_INT64, DL_INT, 64},
               {TF_UINT8, DL_UINT, 8},         {TF_UINT16, DL_UINT, 16},
               {TF_UINT32, DL_UINT, 32},       {TF_UINT64, DL_UINT, 64},
               {TF_HALF, DL_FLOAT, 16},        {TF_FLOAT, DL_FLOAT, 32},
               {TF_DOUBLE, DL_FLOAT, 64},      {TF_BFLOAT16, DL_BFLOAT, 16},
               {TF_COMPLEX64, DL_COMPLEX, 64}, {TF_COMPLEX128, DL_COMPLEX, 128},
               {TF_BOOL, DL_BOOL, 8}};
  const struct dims shapes[] = {SCALAR, SHAPE(3, 1, 2), SHAPE(2, 0)};
  TF_Status *status = test_status();
  for (size_t i = 0; i < 3 * sizeof types / sizeof *types; i++) {
    test_case("type %d, shape %s", types[i / 3].dtype, dims_text(shapes[i % 3]));
    TF_Tensor *value = random_tensor(types[i / 3].dtype, shapes[i % 3], 0, 1);
    struct managed *tensor = TFE_HandleToDLPack(on_host(value), status);
    assert_ok(status);
    assert_true(tensor->code == types[i / 3].code && tensor->bits == types[i / 3].bits);
    handle back = own_handle(TFE_HandleFromDLPack(tensor, status, test_context()));
    assert_ok(status);
    assert_tensor(resolve(back), value);
  }
  assert_null(TFE_HandleToDLPack(on_host(STRINGS(SCALAR, "text")), status));
  assert_error(status, TF_INVALID_ARGUMENT, "string");
}

static void an_import_is_shared_and_deleted_once_after_its_last_use(void **state) {
  (void)state;
  struct managed tensor = two_by_three();
  tensor.strides = (int64_t[]){3, 1};
  TF_Status *status = test_status();
  handle x = TFE_HandleFromDLPack(&tensor, status, test_context());
  assert_ok(status);
  assert_ptr_equal(TFE_TensorHandleDevicePointer(x, status), numbers);
  handle flat = EAGER("Reshape", USE(x), IN(VECTOR(-1)));
  TFE_DeleteTensorHandle(x);
  assert_tensor(resolve(flat), iota(TF_FLOAT, SHAPE(6)));
  assert_int_equal(deletions, 0);
  test_release();
  assert_int_equal(deletions, 1);
}

static void an_import_may_start_anywhere_in_its_buffer(void **state) {
  (void)state;
  struct managed tensor = two_by_three();
  tensor.byte_offset = sizeof(float);
  tensor.dims = (int64_t[]){1, 5};
  tensor.strides = (int64_t[]){99, 1};
  handle x = own_handle(TFE_HandleFromDLPack(&tensor, test_status(), test_context()));
  assert_tensor(resolve(EAGER("Neg", USE(x))), F32(SHAPE(1, 5), -1, -2, -3, -4, -5));
  test_release();
}

static void refuse(struct managed tensor, const char *fragment) {
  TF_Status *status = test_status();
  assert_null(TFE_HandleFromDLPack(&tensor, status, test_context()));
  assert_error(status, TF_INVALID_ARGUMENT, fragment);
  assert_int_equal(deletions, 0);
}

static void a_refused_tensor_stays_the_callers(void **state) {
  (void)state;
  struct managed tensor = two_by_three();
  tensor.strides = (int64_t[]){1, 2};
  refuse(tensor, "contiguous");
  tensor = two_by_three();
  tensor.lanes = 4;
  refuse(tensor, "4 lanes");
  tensor = two_by_three();
  tensor.bits = 24;
  refuse(tensor, "24 bits");
  tensor = two_by_three();
  tensor.device_type = DL_CUDA;
  refuse(tensor, "CPU");
  tensor = two_by_three();
  tensor.byte_offset = 1;
  refuse(tensor, "aligned");
  tensor = two_by_three();
  tensor.dims = (int64_t[]){2, -3};
  refuse(tensor, "below -1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(each_type_makes_the_round_trip),
      SYNC_AND_ASYNC(an_import_is_shared_and_deleted_once_after_its_last_use),
      SYNC_AND_ASYNC(an_export_shares_the_elements_and_outlives_the_handle),
      TEST(an_import_may_start_anywhere_in_its_buffer),
      TEST(a_refused_tensor_stays_the_callers),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
