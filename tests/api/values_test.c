/* Statuses, buffers, tensors and strings. */
#include "api/protos.h"

static void version_starts_with_three_numbers(void **state) {
  (void)state;
  assert_memory_equal(TF_Version(), "2.19.1", 6);
  assert_true(TF_Version()[6] == '\0' || TF_Version()[6] == '-');
}

static void status_keeps_its_message_as_text(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_SetStatus(status, TF_ABORTED, "100%s %n");
  assert_int_equal(TF_GetCode(status), TF_ABORTED);
  assert_string_equal(TF_Message(status), "100%s %n");
  TF_SetStatus(status, TF_OK, "dropped");
  assert_string_equal(TF_Message(status), "");

  TF_SetStatus(status, TF_ABORTED, "stale");
  TF_GraphVersions(test_graph(), test_buffer(), status);
  assert_ok(status);
}

static void deleting_null_does_nothing(void **state) {
  (void)state;
  TF_DeleteStatus(NULL);
  TF_DeleteBuffer(NULL);
  TF_DeleteTensor(NULL);
  TF_DeleteGraph(NULL);
  TF_DeleteSessionOptions(NULL);
  TF_DeleteImportGraphDefOptions(NULL);
  TF_DeleteImportGraphDefResults(NULL);
  TF_DeleteFunction(NULL);
  TF_DeleteDeviceList(NULL);
  TF_Status *status = test_status();
  TF_DeleteSession(NULL, status);
  assert_ok(status);
}

static void mark_freed(void *data, size_t length) {
  memset(data, 'x', length);
}

static void buffer_calls_the_clients_deallocator(void **state) {
  (void)state;
  char bytes[] = "abc";
  TF_Buffer *buffer = TF_NewBuffer();
  *buffer = (TF_Buffer){bytes, 2, mark_freed};
  assert_ptr_equal(TF_GetBuffer(buffer).data, bytes);
  TF_Status *status = test_status();
  TF_GraphVersions(test_graph(), buffer, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "empty TF_Buffer");
  TF_DeleteBuffer(buffer);
  assert_string_equal(bytes, "xxc");
}

static void count_call(void *data, size_t length, void *calls) {
  (void)data;
  (void)length;
  ++*(int *)calls;
}

static void new_tensor_shares_only_aligned_data(void **state) {
  (void)state;
  _Alignas(64) float data[] = {1, 2, 3, 4};
  int calls = 0;
  TF_Tensor *shared = TF_NewTensor(TF_FLOAT, (int64_t[]){3}, 1, data, 12, count_call, &calls);
  assert_ptr_equal(TF_TensorData(shared), data);
  assert_null(TF_TensorMaybeMove(shared));
  assert_int_equal(calls, 0);
  TF_DeleteTensor(shared);
  assert_int_equal(calls, 1);

  TF_Tensor *copied =
      test_own(TF_NewTensor(TF_FLOAT, (int64_t[]){3}, 1, data + 1, 12, count_call, &calls));
  assert_int_equal(calls, 2);
  assert_true(TF_TensorIsAligned(copied));
  assert_ptr_equal(TF_TensorMaybeMove(copied), copied);
  assert_tensor(copied, F32(SHAPE(3), 2, 3, 4));
}

static void too_few_bytes_make_no_tensor(void **state) {
  (void)state;
  _Alignas(64) float data[4] = {0};
  for (int offset = 0; offset < 2; offset++) {
    int calls = 0;
    assert_null(TF_NewTensor(TF_FLOAT, (int64_t[]){3}, 1, data + offset, 11, count_call, &calls));
    assert_int_equal(calls, 1);
  }
  assert_null(TF_AllocateTensor(TF_INT64, NULL, 0, 7));
  if (on_tfplug()) {
    assert_null(TF_AllocateTensor(TF_FLOAT, (int64_t[]){-1}, 1, 4));
    assert_null(TF_AllocateTensor(TF_FLOAT, (int64_t[]){INT64_C(1) << 62, 4}, 2, 4));
    assert_null(TF_AllocateTensor(TF_STRING, (int64_t[]){2}, 1, 24));
    assert_null(TF_AllocateTensor(TF_RESOURCE, NULL, 0, 8));
    assert_null(TF_AllocateTensor((TF_DataType)99, NULL, 0, 8));
  }
}

static void tensor_reports_its_shape(void **state) {
  (void)state;
  int64_t dims[] = {1, 2, 1, 3, 1, 1, 1, 2};
  TF_Tensor *tensor = test_own(TF_AllocateTensor(TF_INT16, dims, 8, 24));
  assert_int_equal(TF_TensorType(tensor), TF_INT16);
  assert_int_equal(TF_NumDims(tensor), 8);
  assert_int_equal(TF_Dim(tensor, 3), 3);
  assert_int_equal(TF_TensorElementCount(tensor), 12);
  assert_int_equal(TF_TensorByteSize(tensor), 24);
  assert_int_equal(TF_DataTypeSize(TF_COMPLEX128), 16);
  assert_int_equal(TF_DataTypeSize(TF_STRING), 0);
  assert_int_equal(TF_DataTypeSize(TF_RESOURCE), 0);
}

static void bitcast_shares_the_bytes(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Tensor *from = F32(SHAPE(2), 1, -2);
  TF_Tensor *to = zeros(TF_UINT8, SCALAR);
  TF_TensorBitcastFrom(from, TF_UINT32, to, (int64_t[]){1, 2}, 2, status);
  assert_ok(status);
  assert_tensor(to, INTEGERS(TF_UINT32, SHAPE(1, 2), 0x3f800000, 0xc0000000));
  assert_ptr_equal(TF_TensorData(to), TF_TensorData(from));
  assert_null(TF_TensorMaybeMove(from));
  TF_TensorBitcastFrom(from, TF_UINT32, to, (int64_t[]){3}, 1, status);
  assert_refused(status, TF_INVALID_ARGUMENT, "8 bytes");
}

static void tensor_from_proto_fills_the_tensor(void **state) {
  (void)state;
  struct pb proto = PB(pb_int(1, TF_INT32), pb_field(2, pb_shape(SHAPE(2))), pb_int(7, -4));
  TF_Tensor *tensor = zeros(TF_INT32, SHAPE(2));
  TF_Status *status = test_status();
  TF_TensorFromProto(&(TF_Buffer){proto.data, proto.size, NULL}, tensor, status);
  assert_ok(status);
  assert_tensor(tensor, I32(SHAPE(2), -4, -4));
}

static void expect_bytes(const TF_TString *string, const char *bytes, size_t size) {
  assert_int_equal(TF_StringGetSize(string), size);
  assert_true(size == 0 || memcmp(TF_StringGetDataPointer(string), bytes, size) == 0);
}

/* The inline functions write, and the library reads. */
static void strings_follow_a_plain_model(void **state) {
  (void)state;
  static const char letters[] = "the quick brown fox jumps over the lazy dog, again and again";
  char model[256];
  size_t size = 0;
  TF_TString string;
  TF_StringInit(&string);
  for (int step = 0; step < 5000; step++) {
    size_t length = (size_t)random_int(0, sizeof letters - 1);
    int64_t action = random_int(0, size > 150 ? 4 : 6);
    if (action <= 2) {
      (action == 0   ? TF_TString_Copy
       : action == 1 ? TF_TString_AssignView
                     : TF_StringCopy)(&string, letters, length);
      memcpy(model, letters, size = length);
    } else if (action == 3) {
      TF_TString_Resize(&string, length, '.');
      memset(model + size, '.', length > size ? length - size : 0);
      size = length;
    } else if (action == 4) {
      TF_TString other;
      TF_TString_Init(&other);
      TF_TString_Assign(&other, &string);
      TF_TString_Reserve(&other, length);
      TF_TString_Move(&string, &other);
      TF_TString_Dealloc(&other);
    } else if (action == 5 && size > 0) {
      model[0] = TF_TString_GetMutableDataPointer(&string)[0] = '!';
    } else {
      TF_TString_AppendN(&string, letters, length);
      memcpy(model + size, letters, length);
      size += length;
    }
    expect_bytes(&string, model, size);
  }
  TF_StringDealloc(&string);
}

static void strings_of_every_form_pass_through_a_run(void **state) {
  (void)state;
  static const char text[] = "longer than the twenty-two bytes of a small string";
  TF_TString strings[3];
  for (int i = 0; i < 3; i++) {
    TF_TString_Init(&strings[i]);
  }
  TF_TString_Copy(&strings[0], text, 22);
  TF_TString_Copy(&strings[1], text, 23);
  TF_TString_AssignView(&strings[2], text, sizeof text);
  /* Clients copy the cells into a tensor, which then owns what they point to. */
  TF_Tensor *input = test_own(TF_AllocateTensor(TF_STRING, (int64_t[]){3}, 1, sizeof strings));
  memcpy(TF_TensorData(input), strings, sizeof strings);
  TF_Output x = fed(input);
  const TF_TString *result = TF_TensorData(fetch(OP("Identity", IN(x))));
  expect_bytes(&result[0], text, 22);
  expect_bytes(&result[1], text, 23);
  expect_bytes(&result[2], text, sizeof text);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(version_starts_with_three_numbers),
      TEST(status_keeps_its_message_as_text),
      TEST(deleting_null_does_nothing),
      TEST(buffer_calls_the_clients_deallocator),
      TEST(new_tensor_shares_only_aligned_data),
      TEST(too_few_bytes_make_no_tensor),
      TEST(tensor_reports_its_shape),
      TEST(bitcast_shares_the_bytes),
      TEST(tensor_from_proto_fills_the_tensor),
      TEST(strings_follow_a_plain_model),
      TEST(strings_of_every_form_pass_through_a_run),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
