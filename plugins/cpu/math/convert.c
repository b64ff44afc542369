#include "convert.h"

#include "sdk/half.h"

#include <complex.h>
#include <math.h>
#include <string.h>

/* C leaves numbers that do not fit undefined. These give what TensorFlow does on x86. */
static uint64_t whole_uint64(double x) {
  return x >= 0x1p63 ? (uint64_t)whole_int64(x - 0x1p63) ^ (UINT64_C(1) << 63)
                     : (uint64_t)whole_int64(x);
}

CONVERSION(half_to_float, uint16_t, float, half_value(x))
CONVERSION(bfloat16_to_float, uint16_t, float, bfloat16_value(x))
CONVERSION(float_to_half, float, uint16_t, half_bits(x))
CONVERSION(float_to_bfloat16, float, uint16_t, bfloat16_bits(x))
CONVERSION(float_to_double, float, double, x)
CONVERSION(double_to_float, double, float, x)
CONVERSION(double_to_bool, double, uint8_t, x != 0)
CONVERSION(double_to_int32, double, int32_t, whole_int32(x))
CONVERSION(double_to_int64, double, int64_t, whole_int64(x))
CONVERSION(double_to_uint64, double, uint64_t, whole_uint64(x))
CONVERSION(double_to_complex, double, complex128, x)
CONVERSION(complex_to_double, complex128, double, creal(x))
CONVERSION(widen_complex, float _Complex, complex128, x)
CONVERSION(narrow_complex, complex128, float _Complex, x)
CONVERSION(widen_int8, int8_t, int64_t, x)
CONVERSION(widen_int16, int16_t, int64_t, x)
CONVERSION(widen_int32, int32_t, int64_t, x)
CONVERSION(widen_uint8, uint8_t, int64_t, x)
CONVERSION(widen_uint16, uint16_t, int64_t, x)
CONVERSION(widen_uint32, uint32_t, int64_t, x)
CONVERSION(int64_to_bool, int64_t, uint8_t, x != 0)
CONVERSION(keep_8_bits, int64_t, uint8_t, x)
CONVERSION(keep_16_bits, int64_t, uint16_t, x)
CONVERSION(keep_32_bits, int64_t, uint32_t, x)
CONVERSION(keep_64_bits, int64_t, uint64_t, x)
CONVERSION(int64_to_float, int64_t, float, x)
CONVERSION(int64_to_double, int64_t, double, x)
CONVERSION(uint64_to_float, uint64_t, float, x)
CONVERSION(uint64_to_double, uint64_t, double, x)

static const struct conversion {
  tfp_dtype from;
  uint32_t to; /* a set of types */
  element_loop loop;
  enum vector_loop vector;
} conversions[] = {
    {TFP_BFLOAT16, TYPE(FLOAT), bfloat16_to_float},
    {TFP_BOOL, TYPE(FLOAT), .vector = VECTOR_FROM_UINT8},
    {TFP_BOOL, TYPE(INT64), widen_uint8},
    {TFP_COMPLEX128, TYPE(COMPLEX64), narrow_complex},
    {TFP_COMPLEX128, TYPE(DOUBLE), complex_to_double},
    {TFP_COMPLEX64, TYPE(COMPLEX128), widen_complex},
    {TFP_DOUBLE, TYPE(BOOL), double_to_bool},
    {TFP_DOUBLE, TYPE(COMPLEX128), double_to_complex},
    {TFP_DOUBLE, TYPE(FLOAT), double_to_float},
    {TFP_DOUBLE, TYPE(INT32), double_to_int32},
    {TFP_DOUBLE, TYPE(INT64), double_to_int64},
    {TFP_DOUBLE, TYPE(UINT64), double_to_uint64},
    {TFP_FLOAT, TYPE(BFLOAT16), float_to_bfloat16},
    {TFP_FLOAT, TYPE(DOUBLE), float_to_double},
    {TFP_FLOAT, TYPE(HALF), float_to_half},
    {TFP_FLOAT, TYPE(INT32), .vector = VECTOR_TO_INT32},
    {TFP_HALF, TYPE(FLOAT), half_to_float},
    {TFP_INT16, TYPE(INT64), widen_int16},
    {TFP_INT32, TYPE(FLOAT), .vector = VECTOR_FROM_INT32},
    {TFP_INT32, TYPE(INT64), widen_int32},
    {TFP_INT64, TYPE(BOOL), int64_to_bool},
    {TFP_INT64, TYPE(DOUBLE), int64_to_double},
    {TFP_INT64, TYPE(FLOAT), int64_to_float},
    {TFP_INT64, TYPE(INT16) | TYPE(UINT16), keep_16_bits},
    {TFP_INT64, TYPE(INT32) | TYPE(UINT32), keep_32_bits},
    {TFP_INT64, TYPE(INT8) | TYPE(UINT8), keep_8_bits},
    {TFP_INT64, TYPE(UINT64), keep_64_bits},
    {TFP_INT8, TYPE(INT64), widen_int8},
    {TFP_UINT16, TYPE(INT64), widen_uint16},
    {TFP_UINT32, TYPE(INT64), widen_uint32},
    {TFP_UINT64, TYPE(DOUBLE), uint64_to_double},
    {TFP_UINT64, TYPE(FLOAT), uint64_to_float},
    {TFP_UINT64, TYPE(INT64), keep_64_bits},
    {TFP_UINT8, TYPE(FLOAT), .vector = VECTOR_FROM_UINT8},
    {TFP_UINT8, TYPE(INT64), widen_uint8},
};

tfp_dtype wide_type(tfp_dtype dtype) {
  if (type_among(dtype, TYPE(HALF) | TYPE(BFLOAT16) | TYPE(FLOAT))) {
    return TFP_FLOAT;
  }
  if (type_among(dtype, COMPLEX_TYPES)) {
    return TFP_COMPLEX128;
  }
  return type_among(dtype, TYPE(DOUBLE) | TYPE(UINT64)) ? dtype : TFP_INT64;
}

element_loop conversion_loop(tfp_dtype from, tfp_dtype to) {
  for (size_t i = 0; i < COUNT_OF(conversions); i++) {
    const struct conversion *row = &conversions[i];
    if (row->from == from && type_among(to, row->to)) {
      return row->loop != NULL ? row->loop : vector_loop(row->vector);
    }
  }
  return NULL;
}

tfp_dtype conversion_stop(tfp_dtype from, tfp_dtype to) {
  if (type_among(to, TYPE(HALF) | TYPE(BFLOAT16) | TYPE(COMPLEX64))) {
    return wide_type(to);
  }
  if (wide_type(from) != from) {
    return wide_type(from);
  }
  if (type_among(from, FLOAT_TYPES) && type_among(to, INTEGER_TYPES) && type_size(to) < 4) {
    return TFP_INT32;
  }
  bool through_double = from == TFP_FLOAT || from == TFP_COMPLEX128 || to == TFP_COMPLEX128;
  return through_double ? TFP_DOUBLE : TFP_INT64;
}

void convert_elements(element_loop loop, int32_t size, void *to, const void *from, int64_t count) {
  if (loop != NULL) {
    loop(&(struct span){.out = to, .in = {from}, .count = count});
  } else if (to != from) {
    memcpy(to, from, (size_t)(count * size));
  }
}

void convert_numbers(void *to, tfp_dtype to_type, const void *from, tfp_dtype from_type,
                     int64_t count) {
  element_loop loop = from_type == to_type ? NULL : conversion_loop(from_type, to_type);
  if (count != 0 && (loop != NULL || from_type == to_type)) {
    convert_elements(loop, type_size(to_type), to, from, count);
    return;
  }
  enum { CHUNK = 128 };
  complex128 between[CHUNK];
  for (int64_t first = 0; first < count; first += CHUNK) {
    tfp_dtype stop = conversion_stop(from_type, to_type);
    int64_t some = min_i64(CHUNK, count - first);
    convert_numbers(between, stop, (const char *)from + first * type_size(from_type), from_type,
                    some);
    convert_numbers((char *)to + first * type_size(to_type), to_type, between, stop, some);
  }
}
