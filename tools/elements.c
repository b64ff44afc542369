#include "elements.h"

#include <math.h>
#include <string.h>
#include <tensorflow/c/tf_tstring.h>

/* Where types are stored alike, the ordinary one comes first. */
static const struct {
  TF_DataType dtype;
  char kind;
} kinds[] = {
    {TF_FLOAT, 'f'},   {TF_DOUBLE, 'f'},    {TF_HALF, 'f'},       {TF_BFLOAT16, 'f'},
    {TF_INT8, 'i'},    {TF_INT16, 'i'},     {TF_INT32, 'i'},      {TF_INT64, 'i'},
    {TF_UINT8, 'u'},   {TF_UINT16, 'u'},    {TF_UINT32, 'u'},     {TF_UINT64, 'u'},
    {TF_QINT8, 'i'},   {TF_QINT16, 'i'},    {TF_QINT32, 'i'},     {TF_QUINT8, 'u'},
    {TF_QUINT16, 'u'}, {TF_COMPLEX64, 'c'}, {TF_COMPLEX128, 'c'}, {TF_BOOL, 'b'},
    {TF_STRING, 'S'},
};

char type_kind(TF_DataType dtype) {
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
    if (kinds[i].dtype == dtype) {
      return kinds[i].kind;
    }
  }
  return 0;
}

TF_DataType type_of_kind(char kind, size_t size) {
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
    if (kinds[i].kind == kind && TF_DataTypeSize(kinds[i].dtype) == size) {
      return kinds[i].dtype;
    }
  }
  return 0;
}

static double half_value(uint16_t bits) {
  int exponent = (bits >> 10) & 31;
  int fraction = bits & 1023;
  double magnitude = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) {
    magnitude = fraction == 0 ? INFINITY : NAN;
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

static double bfloat16_value(uint16_t bits) {
  uint32_t wide = (uint32_t)bits << 16;
  float value;
  memcpy(&value, &wide, sizeof value);
  return value;
}

double number_at(const TF_Tensor *tensor, int64_t index) {
  const void *data = TF_TensorData(tensor);
  switch (TF_TensorType(tensor)) {
  case TF_FLOAT:
  case TF_COMPLEX64:
    return ((const float *)data)[index];
  case TF_DOUBLE:
  case TF_COMPLEX128:
    return ((const double *)data)[index];
  case TF_HALF:
    return half_value(((const uint16_t *)data)[index]);
  case TF_BFLOAT16:
    return bfloat16_value(((const uint16_t *)data)[index]);
  case TF_INT8:
  case TF_QINT8:
    return ((const int8_t *)data)[index];
  case TF_INT16:
  case TF_QINT16:
    return ((const int16_t *)data)[index];
  case TF_INT32:
  case TF_QINT32:
    return ((const int32_t *)data)[index];
  case TF_INT64:
    return (double)((const int64_t *)data)[index];
  case TF_UINT16:
  case TF_QUINT16:
    return ((const uint16_t *)data)[index];
  case TF_UINT32:
    return ((const uint32_t *)data)[index];
  case TF_UINT64:
    return (double)((const uint64_t *)data)[index];
  default:
    return ((const uint8_t *)data)[index];
  }
}

/* The bits of a 16-bit float that has this many for its fraction. */
static uint16_t short_float_bits(double value, int fraction_bits) {
  int bias = (1 << (14 - fraction_bits)) - 1;
  int infinity = (2 * bias + 1) << fraction_bits;
  int bits = isnan(value) ? infinity | 1 << (fraction_bits - 1) : infinity;
  if (fabs(value) < ldexp(1, bias + 1)) {
    int exponent = fabs(value) < ldexp(1, 1 - bias) ? 1 - bias : ilogb(value);
    bits = ((exponent + bias - 1) << fraction_bits) +
           (int)nearbyint(ldexp(fabs(value), fraction_bits - exponent));
  }
  return (uint16_t)(bits | (signbit(value) ? 0x8000 : 0));
}

bool set_number(TF_Tensor *tensor, int64_t index, double value) {
  void *data = TF_TensorData(tensor);
  switch (TF_TensorType(tensor)) {
  case TF_FLOAT:
    ((float *)data)[index] = (float)value;
    return true;
  case TF_DOUBLE:
    ((double *)data)[index] = value;
    return true;
  case TF_HALF:
  case TF_BFLOAT16:
    ((uint16_t *)data)[index] = short_float_bits(value, TF_TensorType(tensor) == TF_HALF ? 10 : 7);
    return true;
  default:
    return value == floor(value) && fabs(value) <= 0x1p53 &&
           set_integer(tensor, index, (int64_t)value);
  }
}

bool set_integer(TF_Tensor *tensor, int64_t index, int64_t value) {
  char kind = type_kind(TF_TensorType(tensor));
  if (kind == 'f') {
    return set_number(tensor, index, (double)value);
  }
  size_t size = TF_DataTypeSize(TF_TensorType(tensor));
  if (kind != 'i' && kind != 'u' && kind != 'b') {
    return false;
  }
  int bits = kind == 'b' ? 1 : 8 * (int)size - (kind == 'i');
  int64_t highest = bits >= 63 ? INT64_MAX : (INT64_C(1) << bits) - 1;
  bool fits = value <= highest && value >= (kind == 'i' ? -highest - 1 : 0);
  if (fits) {
    memcpy((char *)TF_TensorData(tensor) + (size_t)index * size, &value, size);
  }
  return fits;
}

bool set_string(TF_Tensor *tensor, int64_t index, const char *bytes, size_t size,
                TF_Status *status) {
  TF_TString *string = (TF_TString *)TF_TensorData(tensor) + index;
  TF_StringCopy(string, bytes, size);
  return TF_StringGetSize(string) == size || NO_MEMORY(status);
}

TF_Tensor *new_tensor(TF_DataType dtype, int rank, const int64_t *dims, TF_Status *status) {
  size_t size = dtype == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(dtype);
  bool too_large = false;
  for (int i = 0; i < rank; i++) {
    too_large |= __builtin_mul_overflow(size, dims[i], &size);
  }
  TF_Tensor *tensor = too_large ? NULL : TF_AllocateTensor(dtype, dims, rank, size);
  if (tensor == NULL) {
    set_failure(status, TF_RESOURCE_EXHAUSTED, "the tensor does not fit in memory");
  } else if (size > 0) {
    memset(TF_TensorData(tensor), 0, size);
  }
  return tensor;
}
