#include "cuda/gpu.h"

#include <string.h>

tfp_code cuda_status(cudaError_t error, const char *call, tfp_status *status) {
  if (error == cudaSuccess) {
    return TFP_OK;
  }
  /* Otherwise the program's own CUDA code would find it later. */
  cudaGetLastError();
  int name_length = (int)strcspn(call, "(");
  const char *reason = cudaGetErrorString(error);
  if (error == cudaErrorMemoryAllocation) {
    return FAIL(status, TFP_RESOURCE_EXHAUSTED, "%.*s: %s", name_length, call, reason);
  }
  return FAIL(status, TFP_INTERNAL, "%.*s: %s (%s)", name_length, call, reason,
              cudaGetErrorName(error));
}
