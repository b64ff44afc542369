#include "pjrt/types.h"

static const struct element_type types[] = {
    {TFP_FLOAT, 11, 11},    {TFP_BOOL, 1, 1},        {TFP_INT8, 2, 2},         {TFP_INT16, 3, 3},
    {TFP_INT32, 4, 4},      {TFP_INT64, 5, 5},       {TFP_UINT8, 6, 6},        {TFP_UINT16, 7, 7},
    {TFP_UINT32, 8, 8},     {TFP_UINT64, 9, 9},      {TFP_HALF, 10, 10},       {TFP_DOUBLE, 12, 12},
    {TFP_BFLOAT16, 13, 16}, {TFP_COMPLEX64, 14, 15}, {TFP_COMPLEX128, 15, 18},
};

tfp_code type_from_dtype(tfp_dtype dtype, const struct element_type **type, tfp_status *status) {
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    if (types[i].dtype == dtype) {
      *type = &types[i];
      return TFP_OK;
    }
  }
  return FAIL(status, TFP_UNIMPLEMENTED, "PJRT has no buffers of %s; keep such tensors on the CPU",
              host->tensor->dtype_name(dtype));
}

tfp_code type_from_buffer(int in_buffers, const struct element_type **type, tfp_status *status) {
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    if (types[i].in_buffers == in_buffers) {
      *type = &types[i];
      return TFP_OK;
    }
  }
  return FAIL(status, TFP_UNIMPLEMENTED,
              "no tensor has PJRT's element type %d; convert the result to a wider type",
              in_buffers);
}
