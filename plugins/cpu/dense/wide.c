#include "cpu/dense/wide.h"

#include "cpu/math/convert.h"

#include <complex.h>

enum { CHUNK = 128 };

static void convert(void *to, tfp_dtype to_type, const void *from, tfp_dtype from_type,
                    int64_t count) {
  element_loop loop = from_type == to_type ? NULL : conversion_loop(from_type, to_type);
  if (count != 0 && (loop != NULL || from_type == to_type)) {
    convert_elements(loop, type_size(to_type), to, from, count);
    return;
  }
  double complex between[CHUNK];
  for (int64_t first = 0; first < count; first += CHUNK) {
    tfp_dtype stop = conversion_stop(from_type, to_type);
    int64_t some = min_i64(CHUNK, count - first);
    convert(between, stop, (const char *)from + first * type_size(from_type), from_type, some);
    convert((char *)to + first * type_size(to_type), to_type, between, stop, some);
  }
}

void widen(const struct arithmetic *type, void *to, const tfp_tensor *from, bool conjugates) {
  convert(to, type->dtype, from->data, from->dtype, from->count);
  for (int64_t i = 0; conjugates && type->dtype == TFP_COMPLEX128 && i < from->count; i++) {
    ((double complex *)to)[i] = conj(((double complex *)to)[i]);
  }
}

void narrow(const struct arithmetic *type, const tfp_tensor *to, const void *from) {
  convert(to->data, to->dtype, from, type->dtype, to->count);
}

#define DEFINE_MULTIPLY_ADD(name, type)                                                            \
  static void name(struct wide_line sums, struct wide_line a, struct wide_line b, int64_t count) { \
    for (int64_t i = 0; i < count; i++) {                                                          \
      ((type *)sums.data)[i * sums.stride] +=                                                      \
          ((const type *)a.data)[i * a.stride] * ((const type *)b.data)[i * b.stride];             \
    }                                                                                              \
  }
DEFINE_MULTIPLY_ADD(multiply_add_integers, uint64_t)
DEFINE_MULTIPLY_ADD(multiply_add_reals, double)
DEFINE_MULTIPLY_ADD(multiply_add_complex, double complex)

const struct arithmetic *arithmetic_for(tfp_dtype dtype) {
  static const int64_t integer_one = 1;
  static const double real_one[2] = {1, 0};
  static const struct arithmetic integers = {TFP_INT64, sizeof(int64_t), &integer_one,
                                             multiply_add_integers};
  static const struct arithmetic reals = {TFP_DOUBLE, sizeof(double), real_one, multiply_add_reals};
  static const struct arithmetic complexes = {TFP_COMPLEX128, sizeof(double complex), real_one,
                                              multiply_add_complex};
  if (type_among(dtype, INTEGER_TYPES)) {
    return &integers;
  }
  return type_among(dtype, COMPLEX_TYPES) ? &complexes : &reals;
}
