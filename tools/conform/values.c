#include "values.h"

#include "../../plugins/sdk/half.h"
#include "check.h"
#include "settings.h"
#include "tensor/string.h"

#include <inttypes.h>

enum { STEPS = 16, LARGEST_INTEGER = 11, LONGEST_WITH_ZEROS = 64, SHOWN_ELEMENTS = 10 };

/* How far a result may be off, relative to its size. 0 for an exact type. */
static double rounding_of(tfp_dtype dtype) {
  switch (dtype) {
  case TFP_BFLOAT16:
    return 4e-2;
  case TFP_HALF:
    return 5e-3;
  case TFP_FLOAT:
  case TFP_COMPLEX64:
    return 1e-4;
  case TFP_DOUBLE:
  case TFP_COMPLEX128:
    return 1e-9;
  default:
    return 0;
  }
}

bool is_float_type(tfp_dtype dtype) {
  return rounding_of(dtype) > 0;
}

bool is_unsigned_type(tfp_dtype dtype) {
  return dtype == TFP_UINT8 || dtype == TFP_UINT16 || dtype == TFP_UINT32 || dtype == TFP_UINT64 ||
         dtype == TFP_QUINT8 || dtype == TFP_QUINT16 || dtype == TFP_BOOL;
}

static int64_t parts_of(tfp_dtype dtype) {
  return dtype == TFP_COMPLEX64 || dtype == TFP_COMPLEX128 ? 2 : 1;
}

static size_t part_size(tfp_dtype dtype) {
  return dtype_size(dtype) / (size_t)parts_of(dtype);
}

static void set_integer(void *data, size_t size, int64_t index, int64_t value) {
  if (size == 1) {
    ((int8_t *)data)[index] = (int8_t)value;
  } else if (size == 2) {
    ((int16_t *)data)[index] = (int16_t)value;
  } else if (size == 4) {
    ((int32_t *)data)[index] = (int32_t)value;
  } else {
    ((int64_t *)data)[index] = value;
  }
}

void values_set(const tfp_tensor *tensor, int64_t index, double value) {
  size_t size = part_size(tensor->dtype);
  if (!is_float_type(tensor->dtype)) {
    set_integer(tensor->data, size, index, (int64_t)value);
  } else if (size == sizeof(double)) {
    ((double *)tensor->data)[index] = value;
  } else if (size == sizeof(float)) {
    ((float *)tensor->data)[index] = (float)value;
  } else {
    ((uint16_t *)tensor->data)[index] =
        tensor->dtype == TFP_HALF ? half_bits((float)value) : bfloat16_bits((float)value);
  }
}

double values_at(const tfp_tensor *tensor, int64_t index) {
  const void *data = tensor->data;
  size_t size = part_size(tensor->dtype);
  if (tensor->dtype == TFP_HALF || tensor->dtype == TFP_BFLOAT16) {
    uint16_t bits = ((const uint16_t *)data)[index];
    return tensor->dtype == TFP_HALF ? half_value(bits) : bfloat16_value(bits);
  }
  if (is_float_type(tensor->dtype)) {
    return size == sizeof(float) ? ((const float *)data)[index] : ((const double *)data)[index];
  }
  double value = size == 1   ? ((const int8_t *)data)[index]
                 : size == 2 ? ((const int16_t *)data)[index]
                 : size == 4 ? ((const int32_t *)data)[index]
                             : (double)((const int64_t *)data)[index];
  return value < 0 && is_unsigned_type(tensor->dtype) ? value + ldexp(1, (int)size * 8) : value;
}

/* None is a URI or leads out of the working directory. */
static void fill_strings(const tfp_tensor *tensor, enum spread spread, struct random *random) {
  static const char *const numbers[] = {"0", "7", "12", "305"};
  static const char *const words[] = {"",
                                      "a",
                                      "Hello, world",
                                      " b  a ",
                                      "caf\xc3\xa9",
                                      "-3.5",
                                      "too long to be kept in the element"};
  for (int64_t i = 0; i < tensor->count; i++) {
    const char *word =
        spread == SPREAD_UNIT ? RANDOM_ITEM(random, numbers) : RANDOM_ITEM(random, words);
    EXPECT(string_assign((tfp_string *)tensor->data + i, word, strlen(word)), "out of memory");
  }
}

static double draw_float(enum spread spread, struct random *random) {
  static const double specials[] = {NAN, INFINITY, -INFINITY, 0};
  if (spread == SPREAD_SPECIAL && random_one_in(random, 3)) {
    return RANDOM_ITEM(random, specials);
  }
  bool is_small = spread == SPREAD_UNIT || spread == SPREAD_DIAGONAL;
  int64_t high = is_small ? STEPS - 1 : 4 * STEPS;
  return (double)random_int(random, is_small || spread == SPREAD_POSITIVE ? 1 : -high, high) /
         STEPS;
}

static double draw_integer(tfp_dtype dtype, enum spread spread, struct random *random) {
  if (dtype == TFP_BOOL || spread == SPREAD_UNIT) {
    return (double)random_int(random, 0, 1);
  }
  int64_t lowest = is_unsigned_type(dtype) ? 0 : -LARGEST_INTEGER;
  return (double)random_int(random, spread == SPREAD_SIGNED ? lowest : 1, LARGEST_INTEGER);
}

static void strengthen_diagonals(const tfp_tensor *tensor) {
  int64_t side = tensor->rank < 2 ? 0 : tensor->dims[tensor->rank - 1];
  if (side == 0 || side != tensor->dims[tensor->rank - 2]) {
    return;
  }
  for (int64_t row = 0; row < tensor->count / side; row++) {
    values_set(tensor, (row * side + row % side) * parts_of(tensor->dtype), 2 * (double)side);
  }
}

void values_fill(const tfp_tensor *tensor, enum spread spread, struct random *random) {
  if (tensor->dtype == TFP_STRING) {
    fill_strings(tensor, spread, random);
    return;
  }
  bool is_float = is_float_type(tensor->dtype);
  for (int64_t i = 0; i < tensor->count * parts_of(tensor->dtype); i++) {
    double value =
        is_float ? draw_float(spread, random) : draw_integer(tensor->dtype, spread, random);
    /* A long product overflows, and whether it meets a zero first depends on its order. */
    bool avoids_zero = is_float && spread == SPREAD_SIGNED && tensor->count > LONGEST_WITH_ZEROS;
    values_set(tensor, i, avoids_zero && value == 0 ? 1 : value);
  }
  if (is_float && spread == SPREAD_DIAGONAL) {
    strengthen_diagonals(tensor);
  }
}

static tfp_bytes string_at(const tfp_tensor *tensor, int64_t index) {
  return string_view((const tfp_string *)tensor->data + index);
}

void values_describe(struct text *text, const tfp_tensor *tensor) {
  text_format(text, "%s%s", dtype_name(tensor->dtype), shape_text(shape_of(tensor)).text);
  int64_t count = tensor->count * parts_of(tensor->dtype);
  if (count <= 0 || count > SHOWN_ELEMENTS || tensor->data == NULL) {
    return;
  }
  for (int64_t i = 0; i < count; i++) {
    text_format(text, i == 0 ? "{" : " ");
    if (tensor->dtype == TFP_STRING) {
      text_format(text, "'%.*s'", (int)string_at(tensor, i).size, string_at(tensor, i).data);
    } else {
      text_format(text, "%g", values_at(tensor, i));
    }
  }
  text_format(text, "}");
}

/* A sum that cancels keeps the error of its terms, so a small element is allowed that of a typical
 * one. A few huge ones must not excuse the rest. */
static double typical_size(const tfp_tensor *tensor, int64_t count) {
  double sum = 0;
  for (int64_t i = 0; i < count; i++) {
    double size = fabs(values_at(tensor, i));
    sum += isfinite(size) ? fmin(size, 100) : 0;
  }
  return fmax(sum / (double)count, 0.01);
}

static bool is_close(double actual, double wanted, double rounding, double typical) {
  if (!isfinite(wanted)) {
    return isnan(wanted) ? isnan(actual) : actual == wanted;
  }
  return fabs(actual - wanted) <= rounding * (fabs(wanted) + typical);
}

static void expect_same_strings(const tfp_tensor *actual, const tfp_tensor *wanted, int32_t output,
                                const char *source) {
  for (int64_t i = 0; i < wanted->count; i++) {
    tfp_bytes a = string_at(actual, i);
    tfp_bytes b = string_at(wanted, i);
    EXPECT(a.size == b.size && memcmp(a.data, b.data, a.size) == 0,
           "element %" PRId64 " of output %d is '%.*s', but %s gives '%.*s'", i, output,
           (int)a.size, a.data, source, (int)b.size, b.data);
  }
}

void expect_same_values(const tfp_tensor *actual, const tfp_tensor *wanted, int32_t output,
                        const char *source) {
  EXPECT(shape_compatible(shape_of(actual), shape_of(wanted)),
         "output %d has shape %s, but %s gives %s", output, shape_text(shape_of(actual)).text,
         source, shape_text(shape_of(wanted)).text);
  if (wanted->dtype == TFP_STRING) {
    expect_same_strings(actual, wanted, output, source);
    return;
  }
  if (wanted->count == 0 ||
      memcmp(actual->data, wanted->data, tensor_bytes(tensor_of(wanted))) == 0) {
    return;
  }
  int64_t count = wanted->count * parts_of(wanted->dtype);
  size_t size = part_size(wanted->dtype);
  double rounding = rounding_of(wanted->dtype) * (double)settings.tolerance;
  double typical = typical_size(wanted, count);
  for (int64_t i = 0; i < count; i++) {
    double a = values_at(actual, i);
    double b = values_at(wanted, i);
    size_t at = (size_t)i * size;
    EXPECT(rounding > 0 ? is_close(a, b, rounding, typical)
                        : memcmp((char *)actual->data + at, (char *)wanted->data + at, size) == 0,
           "element %" PRId64 " of output %d is %.9g, but %s gives %.9g",
           i / parts_of(wanted->dtype), output, a, source, b);
  }
}
