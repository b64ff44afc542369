/* Reading and writing .npy files, against files that NumPy saved. */
#include "npy.h"

#include "model/fixtures.h"

#include <stdlib.h>
#include <string.h>

static const char *saved(const char *name) {
  return fixture(test_format("npy/%s.npy", name));
}

static TF_Tensor *load(const char *name) {
  test_case("%s", name);
  TF_Status *status = test_status();
  TF_Tensor *tensor = npy_load(saved(name), status);
  assert_ok(status);
  return test_own(tensor);
}

static TF_Tensor *try_parse(char *bytes, size_t size, TF_Status *status) {
  FILE *file = size > 0 ? fmemopen(bytes, size, "rb") : fopen("/dev/null", "rb");
  assert_non_null(file);
  TF_SetStatus(status, TF_OK, "");
  TF_Tensor *tensor = npy_read(file, status);
  fclose(file);
  assert_int_equal(tensor != NULL, TF_GetCode(status) == TF_OK);
  return tensor != NULL ? test_own(tensor) : NULL;
}

static char *serialize(const TF_Tensor *tensor, size_t *size, TF_Status *status) {
  char *bytes = NULL;
  FILE *file = open_memstream(&bytes, size);
  assert_non_null(file);
  npy_write(file, tensor, status);
  fclose(file);
  return test_defer(free, bytes);
}

static void check_written_as(const TF_Tensor *tensor, const char *name) {
  TF_Status *status = test_status();
  size_t size;
  size_t expected_size;
  const char *bytes = serialize(tensor, &size, status);
  const char *expected = read_whole_file(saved(name), &expected_size);
  assert_ok(status);
  assert_int_equal(size, expected_size);
  assert_memory_equal(bytes, expected, size);
}

static void every_number_type_in_every_layout(void **state) {
  (void)state;
  static const struct {
    const char *name;
    TF_DataType dtype;
  } files[] = {
      {"float16", TF_HALF},
      {"float32", TF_FLOAT},
      {"float64", TF_DOUBLE},
      {"complex64", TF_COMPLEX64},
      {"complex128", TF_COMPLEX128},
      {"bool", TF_BOOL},
      {"int8", TF_INT8},
      {"int16", TF_INT16},
      {"int32", TF_INT32},
      {"int64", TF_INT64},
      {"uint8", TF_UINT8},
      {"uint16", TF_UINT16},
      {"uint32", TF_UINT32},
      {"uint64", TF_UINT64},
      {"float32-fortran", TF_FLOAT},
      {"float32-version2", TF_FLOAT},
      {"float32-version3", TF_FLOAT},
      {"float16-big-endian-fortran", TF_HALF},
      {"float64-big-endian-fortran", TF_DOUBLE},
      {"int32-big-endian-fortran", TF_INT32},
      {"complex64-big-endian-fortran", TF_COMPLEX64},
  };
  for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
    const char *name = files[i].name;
    TF_Tensor *tensor = load(name);
    assert_tensor(tensor, iota(files[i].dtype, SHAPE(2, 3, 4)));
    check_written_as(tensor, test_format("%.*s", (int)strcspn(name, "-"), name));
  }
}

static void scalars_vectors_and_empty_arrays(void **state) {
  (void)state;
  assert_tensor(load("scalar"), F32(SCALAR, 2.5));
  assert_tensor(load("empty"), zeros(TF_FLOAT, SHAPE(2, 0, 3)));
  check_written_as(load("scalar"), "scalar");
  check_written_as(load("vector"), "vector");
  check_written_as(load("empty"), "empty");
}

static void strings_become_utf8(void **state) {
  (void)state;
  TF_Tensor *words = load("string");
  assert_string_equal(string_at(words, 0), "");
  assert_memory_equal(string_at(words, 1), "a\0b", 4);
  assert_string_equal(string_at(words, 2), "\u00e9\u20ac\U0001f600");
  assert_tensor(load("string-unicode"), words);
  assert_tensor(load("string-big-endian-fortran"), words);
  check_written_as(words, "string");
}

static void types_that_numpy_lacks_are_written_without_loss(void **state) {
  (void)state;
  check_written_as(iota(TF_BFLOAT16, SHAPE(2, 3, 4)), "float32");
  check_written_as(iota(TF_QINT8, SHAPE(2, 3, 4)), "int8");
}

static void large_arrays_survive_a_round_trip(void **state) {
  (void)state;
  TF_Status *status = test_status();
  TF_Tensor *tensor = random_tensor(TF_FLOAT, SHAPE(301, 1, 1, 1, 1, 1, 1, 1, 1, 299), -1, 1);
  size_t size;
  char *bytes = serialize(tensor, &size, status);
  assert_tensor(try_parse(bytes, size, status), tensor);
}

/* With the elements 1, 2, 0, 0, 0, ... if they are bytes. */
static TF_Tensor *try_header(const char *text, TF_Status *status) {
  test_case("%s", text);
  size_t length = strlen(text);
  char *bytes = test_memory(length + 64, 1);
  sprintf(bytes, "\x93NUMPY%c%c%c%c%s\1\2", 1, 0, (int)length, 0, text);
  return try_parse(bytes, length + 64, status);
}

static void other_writers_headers_are_read(void **state) {
  (void)state;
  TF_Status *status = test_status();
  assert_tensor(try_header("{\"shape\":(2L,),\"fortran_order\":False,\"descr\":\"<u1\"}", status),
                INTEGERS(TF_UINT8, SHAPE(2), 1, 2));
  assert_tensor(
      try_header("{ 'descr' : 'b1', 'fortran_order' : True, 'shape' : ( 3, 1 ) }\r\n", status),
      BOOLS(SHAPE(3, 1), 1, 1, 0));
}

static void unusable_files_are_explained(void **state) {
  (void)state;
  TF_Status *status = test_status();
  assert_null(npy_load(saved("object"), status));
  assert_error(status, TF_INVALID_ARGUMENT, "object.npy: it holds pickled Python objects");
  assert_null(npy_load(saved("structured"), status));
  assert_error(status, TF_INVALID_ARGUMENT, "structured array");
  assert_null(npy_load(saved("dates"), status));
  assert_error(status, TF_INVALID_ARGUMENT, "'<M8[s]'");
  assert_null(npy_load(saved("absent"), status));
  assert_error(status, TF_NOT_FOUND, "absent.npy");
  assert_null(npy_load(fixture("npy"), status));
  assert_error(status, TF_FAILED_PRECONDITION, "directory");
  try_parse(test_format("PK\3\4"), 4, status);
  assert_error(status, TF_INVALID_ARGUMENT, ".npz");
  try_parse(test_format("1,2,3"), 5, status);
  assert_error(status, TF_INVALID_ARGUMENT, "not a .npy file");

  static const char *const shapes[] = {
      "(-1,)", "(1 2)", "(,)", "(99999999999999999999,)", "(4294967296, 4294967296)", "(2,", "2"};
  for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
    try_header(test_format("{'descr': '<f4', 'fortran_order': False, 'shape': %s}", shapes[i]),
               status);
    assert_error(status, TF_DATA_LOSS, "malformed");
  }
  try_header("{'descr': '<f4', 'shape': ()}", status);
  assert_error(status, TF_DATA_LOSS, "malformed");
  try_header("{'descr': '|S1', 'fortran_order': False, 'shape': (1000000000,)}", status);
  assert_error(status, TF_DATA_LOSS, "truncated");
  try_header("{'descr': '>U1', 'fortran_order': False, 'shape': ()}", status);
  assert_error(status, TF_INVALID_ARGUMENT, "Unicode");
}

static void every_truncation_is_noticed(void **state) {
  (void)state;
  TF_Status *status = test_status();
  size_t size;
  char *bytes = read_whole_file(saved("float32-version2"), &size);
  for (size_t kept = 0; kept < size; kept++) {
    test_case("%zu bytes", kept);
    try_parse(bytes, kept, status);
    assert_error(status, TF_DATA_LOSS, "truncated");
  }
}

static void mutated_files_do_no_harm(void **state) {
  (void)state;
  static const char *const names[] = {"float32-fortran", "string-big-endian-fortran", "empty"};
  int refused = 0;
  for (int round = 0; round < 3000; round++) {
    test_case("round %d", round);
    size_t size;
    char *bytes = read_whole_file(saved(names[round % 3]), &size);
    if (round % 2 == 0) {
      mutate(bytes, size);
    } else {
      static const char syntax[] = "0123456789(),'SUfic<> ";
      bytes[random_int(10, 72)] = syntax[random_int(0, sizeof syntax - 2)];
    }
    refused += try_parse(bytes, size, test_status()) == NULL;
    test_release();
  }
  assert_in_range(refused, 500, 2900);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(every_number_type_in_every_layout),
      TEST(scalars_vectors_and_empty_arrays),
      TEST(strings_become_utf8),
      TEST(types_that_numpy_lacks_are_written_without_loss),
      TEST(large_arrays_survive_a_round_trip),
      TEST(other_writers_headers_are_read),
      TEST(unusable_files_are_explained),
      TEST(every_truncation_is_noticed),
      TEST(mutated_files_do_no_harm),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
