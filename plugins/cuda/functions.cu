/* The accelerators' shared device code, as CUDA C++. */
#include "sdk/accelerator/formulas.h"
#include "sdk/accelerator/parameters.h"

#define KERNEL extern "C" __global__
#define DEVICE_FN static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define LOCAL_ARRAY __shared__
#define GROUP_ID ((i64)blockIdx.x)
#define LOCAL_ID ((i32)threadIdx.x)
#define BARRIER() __syncthreads()

/* Most formulas leave an operand unused. */
#pragma nv_diag_suppress set_but_not_used

#include "sdk/accelerator/functions.cl"

FORMULAS(MAP_ENTRY)
FUNCTIONS(ENTRY)
