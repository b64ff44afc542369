/* Reaches the kernels of the instruction set in use.
 *
 * A file in CPU_SIMD_FILES is compiled once for each level, and exports one table:
 *
 *   in a header        SIMD_DECLARE(struct pool_kernels, pool_kernels);
 *   in that file       const struct pool_kernels SIMD_NAME(pool_kernels) = {...};
 *   anywhere else      SIMD_PICK(pool_kernels)->maximum(...); */
#ifndef PLUGINS_CPU_SIMD_DISPATCH_H
#define PLUGINS_CPU_SIMD_DISPATCH_H

#include "cpu/cpu.h"

#define SIMD_DECLARE(type, name)                                                                   \
  extern const type name##_portable, name##_avx2, name##_avx512, name##_neon

#if defined(HAVE_X86_SIMD)
#define SIMD_PICK(name)                                                                            \
  (cpu_level == CPU_AVX512 ? &name##_avx512                                                        \
   : cpu_level == CPU_AVX2 ? &name##_avx2                                                          \
                           : &name##_portable)
#elif defined(HAVE_NEON)
#define SIMD_PICK(name) (cpu_level == CPU_NEON ? &name##_neon : &name##_portable)
#else
#define SIMD_PICK(name) (&name##_portable)
#endif

#endif
