/* The list of kernels. Ops that it lacks run on the CPU. */
#include "plugin.h"

extern const tfp_kernel relu_kernel;

const tfp_kernel *kernel_at(uint32_t index) {
  static const tfp_kernel *const kernels[] = {&relu_kernel};
  return index < sizeof kernels / sizeof kernels[0] ? kernels[index] : NULL;
}
