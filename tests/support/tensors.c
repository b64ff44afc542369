#include "support/tensors.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <tensorflow/c/tf_tstring.h>

enum number_kind { NO_NUMBER, SIGNED, UNSIGNED, IEEE, SHORT_FLOAT };

/* How one value is stored. An element is `parts` of them. */
struct number_format {
  enum number_kind kind;
  int size;
  int parts;
  int fraction_bits; /* of a SHORT_FLOAT */
};

static struct number_format format_of(TF_DataType dtype) {
  static const struct number_format formats[] = {
      [TF_FLOAT] = {IEEE, 4, 1},           [TF_DOUBLE] = {IEEE, 8, 1},
      [TF_COMPLEX64] = {IEEE, 4, 2},       [TF_COMPLEX128] = {IEEE, 8, 2},
      [TF_HALF] = {SHORT_FLOAT, 2, 1, 10}, [TF_BFLOAT16] = {SHORT_FLOAT, 2, 1, 7},
      [TF_INT8] = {SIGNED, 1, 1},          [TF_INT16] = {SIGNED, 2, 1},
      [TF_INT32] = {SIGNED, 4, 1},         [TF_INT64] = {SIGNED, 8, 1},
      [TF_UINT8] = {UNSIGNED, 1, 1},       [TF_UINT16] = {UNSIGNED, 2, 1},
      [TF_UINT32] = {UNSIGNED, 4, 1},      [TF_UINT64] = {UNSIGNED, 8, 1},
      [TF_QINT8] = {SIGNED, 1, 1},         [TF_QINT16] = {SIGNED, 2, 1},
      [TF_QINT32] = {SIGNED, 4, 1},        [TF_QUINT8] = {UNSIGNED, 1, 1},
      [TF_QUINT16] = {UNSIGNED, 2, 1},     [TF_BOOL] = {UNSIGNED, 1, 1}};
  if ((size_t)dtype >= sizeof formats / sizeof *formats || formats[dtype].kind == NO_NUMBER) {
    test_fail("type %d holds no numbers", dtype);
  }
  return formats[dtype];
}

static bool is_integer(struct number_format format) {
  return format.kind == SIGNED || format.kind == UNSIGNED;
}

static double short_float_value(uint64_t bits, int fraction_bits) {
  int top_exponent = 0x7fff >> fraction_bits;
  int exponent = (int)(bits & 0x7fff) >> fraction_bits;
  int fraction = (int)bits & ((1 << fraction_bits) - 1);
  double magnitude = fraction == 0 ? INFINITY : NAN;
  if (exponent != top_exponent) {
    int units = exponent == 0 ? 2 * fraction : fraction + (1 << fraction_bits);
    magnitude = ldexp(units, exponent - top_exponent / 2 - fraction_bits);
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

static uint64_t short_float_bits(double value, int fraction_bits) {
  int top_exponent = 0x7fff >> fraction_bits;
  int lowest = 1 - top_exponent / 2;
  uint64_t infinity = (uint64_t)top_exponent << fraction_bits;
  uint64_t sign = signbit(value) ? 0x8000 : 0;
  if (!isfinite(value)) {
    return isnan(value) ? 0x7fff : sign | infinity;
  }
  int exponent = value == 0 || ilogb(value) < lowest ? lowest : ilogb(value);
  uint64_t units = (uint64_t)nearbyint(ldexp(fabs(value), fraction_bits - exponent));
  uint64_t bits = ((uint64_t)(exponent - lowest) << fraction_bits) + units;
  return sign | (bits < infinity ? bits : infinity);
}

static int64_t value_count(const TF_Tensor *tensor) {
  return TF_TensorElementCount(tensor) * format_of(TF_TensorType(tensor)).parts;
}

static char *address_of(const TF_Tensor *tensor, struct number_format format, int64_t index) {
  if (index < 0 || (size_t)index >= TF_TensorByteSize(tensor) / format.size) {
    test_fail("a tensor of shape %s has no value %" PRId64, dims_text(dims_of(tensor)), index);
  }
  return (char *)TF_TensorData(tensor) + index * format.size;
}

/* Sign-extended where the type is signed. */
static uint64_t bits_at(const TF_Tensor *tensor, struct number_format format, int64_t index) {
  uint64_t bits = 0;
  memcpy(&bits, address_of(tensor, format, index), format.size);
  uint64_t sign = format.kind == SIGNED ? UINT64_C(1) << (8 * format.size - 1) : 0;
  return (bits ^ sign) - sign;
}

double value_at(const TF_Tensor *tensor, int64_t index) {
  struct number_format format = format_of(TF_TensorType(tensor));
  if (format.kind == IEEE) {
    const void *address = address_of(tensor, format, index);
    return format.size == 4 ? *(const float *)address : *(const double *)address;
  }
  uint64_t bits = bits_at(tensor, format, index);
  if (format.kind == SHORT_FLOAT) {
    return short_float_value(bits, format.fraction_bits);
  }
  return format.kind == SIGNED ? (double)(int64_t)bits : (double)bits;
}

void set_value_at(TF_Tensor *tensor, int64_t index, double value) {
  struct number_format format = format_of(TF_TensorType(tensor));
  void *address = address_of(tensor, format, index);
  if (format.kind == IEEE && format.size == 4) {
    *(float *)address = (float)value;
  } else if (format.kind == IEEE) {
    *(double *)address = value;
  } else if (format.kind == SHORT_FLOAT) {
    uint64_t bits = short_float_bits(value, format.fraction_bits);
    memcpy(address, &bits, format.size);
  } else if (TF_TensorType(tensor) == TF_BOOL) {
    *(bool *)address = value != 0;
  } else {
    uint64_t bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    memcpy(address, &bits, format.size);
  }
}

const char *string_at(const TF_Tensor *tensor, int64_t index) {
  if (TF_TensorType(tensor) != TF_STRING || index >= TF_TensorElementCount(tensor)) {
    test_fail("the tensor has no string %" PRId64, index);
  }
  const TF_TString *string = (const TF_TString *)TF_TensorData(tensor) + index;
  size_t size = TF_StringGetSize(string);
  return memcpy(test_memory(size + 1, 1), TF_StringGetDataPointer(string), size);
}

struct dims dims_from(const int64_t *sizes, int rank) {
  if (rank > TEST_MAX_RANK) {
    test_fail("rank %d is more than the helpers hold", rank);
  }
  struct dims shape = {rank};
  for (int i = 0; i < rank; i++) {
    shape.size[i] = sizes[i];
  }
  return shape;
}

struct dims dims_of(const TF_Tensor *tensor) {
  int64_t sizes[TEST_MAX_RANK];
  int rank = TF_NumDims(tensor);
  for (int i = 0; i < rank && i < TEST_MAX_RANK; i++) {
    sizes[i] = TF_Dim(tensor, i);
  }
  return dims_from(sizes, rank);
}

int64_t dims_count(struct dims shape) {
  int64_t count = 1;
  for (int i = 0; i < shape.rank; i++) {
    count *= shape.size[i];
  }
  return count;
}

const char *dims_text(struct dims shape) {
  const char *text = "";
  for (int i = 0; i < shape.rank; i++) {
    text = test_format("%s%s%" PRId64, text, i > 0 ? "," : "", shape.size[i]);
  }
  return shape.rank < 0 ? "unknown" : test_format("[%s]", text);
}

static void delete_tensor(void *tensor) {
  TF_DeleteTensor(tensor);
}

TF_Tensor *test_own(TF_Tensor *tensor) {
  if (tensor == NULL) {
    test_fail("there is no tensor");
  }
  return test_defer(delete_tensor, tensor);
}

/* Whoever fills the strings of a tensor frees them. */
static void free_strings(void *tensor) {
  TF_TString *strings = TF_TensorData(tensor);
  for (int64_t i = 0; i < TF_TensorElementCount(tensor); i++) {
    TF_StringDealloc(&strings[i]);
  }
}

TF_Tensor *zeros(TF_DataType dtype, struct dims shape) {
  size_t element_size = dtype == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(dtype);
  size_t size = (size_t)dims_count(shape) * element_size;
  TF_Tensor *tensor = test_own(TF_AllocateTensor(dtype, shape.size, shape.rank, size));
  if (size > 0) {
    memset(TF_TensorData(tensor), 0, size);
  }
  return dtype == TF_STRING ? test_defer(free_strings, tensor) : tensor;
}

static void check_literal_length(int64_t needed, int given, int parts) {
  if (given != needed && given != parts) {
    test_fail("%d values were given for a tensor of %" PRId64, given, needed);
  }
}

TF_Tensor *from_doubles(TF_DataType dtype, struct dims shape, const double *values, int count) {
  TF_Tensor *tensor = zeros(dtype, shape);
  int64_t needed = value_count(tensor);
  check_literal_length(needed, count, format_of(dtype).parts);
  for (int64_t i = 0; i < needed; i++) {
    set_value_at(tensor, i, values[i % count]);
  }
  return tensor;
}

TF_Tensor *from_integers(TF_DataType dtype, struct dims shape, const int64_t *values, int count) {
  struct number_format format = format_of(dtype);
  TF_Tensor *tensor = zeros(dtype, shape);
  int64_t needed = value_count(tensor);
  check_literal_length(needed, count, format.parts);
  for (int64_t i = 0; i < needed; i++) {
    if (is_integer(format) && dtype != TF_BOOL) {
      memcpy(address_of(tensor, format, i), &values[i % count], format.size);
    } else {
      set_value_at(tensor, i, (double)values[i % count]);
    }
  }
  return tensor;
}

TF_Tensor *from_strings(struct dims shape, const char *const *values, int count) {
  TF_Tensor *tensor = zeros(TF_STRING, shape);
  TF_TString *strings = TF_TensorData(tensor);
  check_literal_length(dims_count(shape), count, 1);
  for (int64_t i = 0; i < dims_count(shape); i++) {
    TF_StringCopy(&strings[i], values[i % count], strlen(values[i % count]));
  }
  return tensor;
}

TF_Tensor *from_bytes(TF_DataType dtype, struct dims shape, const void *elements) {
  TF_Tensor *tensor = zeros(dtype, shape);
  if (value_count(tensor) > 0) {
    memcpy(TF_TensorData(tensor), elements, TF_TensorByteSize(tensor));
  }
  return tensor;
}

TF_Tensor *int32_vector(const int64_t *values, int count) {
  return from_integers(TF_INT32, SHAPE(count), values, count);
}

TF_Tensor *iota(TF_DataType dtype, struct dims shape) {
  TF_Tensor *tensor = zeros(dtype, shape);
  int64_t count = value_count(tensor);
  for (int64_t i = 0; i < count; i++) {
    set_value_at(tensor, i, (double)i);
  }
  return tensor;
}

TF_Tensor *random_tensor(TF_DataType dtype, struct dims shape, double low, double high) {
  TF_Tensor *tensor = zeros(dtype, shape);
  bool whole = is_integer(format_of(dtype));
  int64_t count = value_count(tensor);
  for (int64_t i = 0; i < count; i++) {
    double value = whole ? (double)random_int((int64_t)low, (int64_t)high) : random_real(low, high);
    set_value_at(tensor, i, value);
  }
  return tensor;
}

bool dims_equal(struct dims a, struct dims b) {
  return a.rank == b.rank && (a.rank <= 0 || memcmp(a.size, b.size, a.rank * sizeof *a.size) == 0);
}

void expect_shape(const TF_Tensor *tensor, struct dims shape) {
  if (!dims_equal(dims_of(tensor), shape)) {
    test_fail("expected shape %s, got %s", dims_text(shape), dims_text(dims_of(tensor)));
  }
}

static void expect_same_strings(const TF_Tensor *actual, const TF_Tensor *expected) {
  const TF_TString *got = TF_TensorData(actual);
  const TF_TString *wanted = TF_TensorData(expected);
  for (int64_t i = 0; i < TF_TensorElementCount(expected); i++) {
    size_t size = TF_StringGetSize(&wanted[i]);
    if (TF_StringGetSize(&got[i]) != size ||
        memcmp(TF_StringGetDataPointer(&got[i]), TF_StringGetDataPointer(&wanted[i]), size) != 0) {
      test_fail("string %" PRId64 ": expected \"%s\", got \"%s\"", i, string_at(expected, i),
                string_at(actual, i));
    }
  }
}

static bool is_close(double actual, double expected, double tolerance) {
  if (!isfinite(expected)) {
    return isnan(expected) ? isnan(actual) : actual == expected;
  }
  return fabs(actual - expected) <= tolerance * (1 + fabs(expected));
}

/* A flat index as one index for each dimension. */
static struct dims position_of(int64_t index, struct dims shape) {
  for (int i = shape.rank - 1; i >= 0; i--) {
    int64_t size = shape.size[i];
    shape.size[i] = index % size;
    index /= size;
  }
  return shape;
}

void expect_close(const TF_Tensor *actual, const TF_Tensor *expected, double tolerance) {
  TF_DataType dtype = TF_TensorType(expected);
  if (TF_TensorType(actual) != dtype) {
    test_fail("expected type %d, got %d", dtype, TF_TensorType(actual));
  }
  expect_shape(actual, dims_of(expected));
  if (dtype == TF_STRING) {
    expect_same_strings(actual, expected);
    return;
  }
  struct number_format format = format_of(dtype);
  int64_t count = value_count(expected);
  int64_t wrong = 0;
  int64_t first = 0;
  for (int64_t i = count - 1; i >= 0; i--) {
    bool right = is_integer(format)
                     ? bits_at(actual, format, i) == bits_at(expected, format, i)
                     : is_close(value_at(actual, i), value_at(expected, i), tolerance);
    if (!right) {
      wrong++;
      first = i;
    }
  }
  if (wrong > 0) {
    struct dims shape = dims_of(expected);
    test_fail("%" PRId64 " of %" PRId64
              " values differ, first at %s of %s: expected %.17g, got %.17g",
              wrong, count, dims_text(position_of(first / format.parts, shape)), dims_text(shape),
              value_at(expected, first), value_at(actual, first));
  }
}

TF_Tensor *byte_string(const void *bytes, size_t size) {
  TF_Tensor *tensor = zeros(TF_STRING, SCALAR);
  TF_StringCopy(TF_TensorData(tensor), bytes, size);
  return tensor;
}

TF_Tensor *damaged_copy(const TF_Tensor *string) {
  int64_t size = (int64_t)TF_StringGetSize(TF_TensorData(string));
  char *bytes = memcpy(test_memory((size_t)size, 1), TF_StringGetDataPointer(TF_TensorData(string)),
                       (size_t)size);
  int64_t changes = random_int(0, 3);
  for (int64_t i = 0; i < changes; i++) {
    bytes[random_int(0, size - 1)] = (char)random_bits();
  }
  return byte_string(bytes, (size_t)(changes == 0 ? random_int(0, size - 1) : size));
}
