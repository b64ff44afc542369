#include "cpu/dense/wide.h"

#include "cpu/math/convert.h"

#include <complex.h>

void widen(const struct arithmetic *type, void *to, const tfp_tensor *from, bool conjugates) {
  convert_numbers(to, type->dtype, from->data, from->dtype, from->count);
  for (int64_t i = 0; conjugates && type->dtype == TFP_COMPLEX128 && i < from->count; i++) {
    ((double complex *)to)[i] = conj(((double complex *)to)[i]);
  }
}

void narrow(const struct arithmetic *type, const tfp_tensor *to, const void *from) {
  convert_numbers(to->data, to->dtype, from, type->dtype, to->count);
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
