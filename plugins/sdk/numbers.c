#include "sdk/numbers.h"

#include "sdk/half.h"

int64_t rare_index_at(const tfp_tensor *tensor, int64_t position) {
  switch (tensor->dtype) {
  case TFP_INT8:
  case TFP_QINT8:
    return ((const int8_t *)tensor->data)[position];
  case TFP_INT16:
  case TFP_QINT16:
    return ((const int16_t *)tensor->data)[position];
  case TFP_QINT32:
    return ((const int32_t *)tensor->data)[position];
  case TFP_BOOL:
  case TFP_UINT8:
  case TFP_QUINT8:
    return ((const uint8_t *)tensor->data)[position];
  case TFP_UINT16:
  case TFP_QUINT16:
    return ((const uint16_t *)tensor->data)[position];
  case TFP_UINT32:
    return ((const uint32_t *)tensor->data)[position];
  default:
    return ((const int64_t *)tensor->data)[position];
  }
}

double real_at(const tfp_tensor *tensor, int64_t position) {
  switch (tensor->dtype) {
  case TFP_FLOAT:
  case TFP_COMPLEX64:
    return ((const float *)tensor->data)[position];
  case TFP_DOUBLE:
  case TFP_COMPLEX128:
    return ((const double *)tensor->data)[position];
  case TFP_HALF:
    return half_value(((const uint16_t *)tensor->data)[position]);
  case TFP_BFLOAT16:
    return bfloat16_value(((const uint16_t *)tensor->data)[position]);
  case TFP_UINT64:
    return (double)((const uint64_t *)tensor->data)[position];
  default:
    return (double)index_at(tensor, position);
  }
}

void set_real(const tfp_tensor *tensor, int64_t position, double value) {
  switch (tensor->dtype) {
  case TFP_FLOAT:
  case TFP_COMPLEX64:
    ((float *)tensor->data)[position] = (float)value;
    break;
  case TFP_HALF:
    ((uint16_t *)tensor->data)[position] = half_bits((float)value);
    break;
  case TFP_BFLOAT16:
    ((uint16_t *)tensor->data)[position] = bfloat16_bits((float)value);
    break;
  case TFP_INT32:
    ((int32_t *)tensor->data)[position] = whole_int32(value);
    break;
  case TFP_INT64:
    ((int64_t *)tensor->data)[position] = whole_int64(value);
    break;
  default:
    ((double *)tensor->data)[position] = value;
  }
}
