#include "tensor/truth.h"

#include "tensor/string.h"

/* Zero has two spellings in a floating-point type, which differ in the last byte's top bit. */
static bool is_nonzero(const tfp_tensor *scalar) {
  const uint64_t signed_zeros = TFP_TYPE_BIT(TFP_HALF) | TFP_TYPE_BIT(TFP_BFLOAT16) |
                                TFP_TYPE_BIT(TFP_FLOAT) | TFP_TYPE_BIT(TFP_DOUBLE);
  const unsigned char *bytes = scalar->data;
  size_t last = dtype_size(scalar->dtype) - 1;
  unsigned bits = bytes[last] & ((signed_zeros & TFP_TYPE_BIT(scalar->dtype)) != 0 ? 0x7fU : 0xffU);
  for (size_t i = 0; i < last; i++) {
    bits |= bytes[i];
  }
  return bits != 0;
}

tfp_code tensor_truth(const tfp_tensor *tensor, bool *truth, tfp_status *status) {
  if (tensor->rank != 0) {
    *truth = tensor->count > 0;
  } else if (tensor->dtype == TFP_STRING) {
    *truth = string_view(tensor->data).size > 0;
  } else if (dtype_is_plain(tensor->dtype) && tensor->dtype != TFP_COMPLEX64 &&
             tensor->dtype != TFP_COMPLEX128) {
    *truth = is_nonzero(tensor);
  } else {
    return FAIL(status, TFP_INVALID_ARGUMENT, "a condition cannot be %s",
                dtype_name(tensor->dtype));
  }
  return TFP_OK;
}
