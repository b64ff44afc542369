#include "peak.h"

#include "timing.h"

#include <stdint.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Enough chains to cover the latency of two units, and few enough for 16 registers. */
enum { CHAINS = 12, ROUNDS = 500000 };

/* Volatile, so that the compiler can neither work the sums out nor drop them. */
static volatile float opaque = 1e-3F;

/* Defines a function that returns how many operations it did. */
#define DEFINE_BURN(name, bytes, multiply_add)                                                     \
  static double name(void) {                                                                       \
    typedef float vector __attribute__((vector_size(bytes)));                                      \
    vector factor = (vector){0} + opaque;                                                          \
    vector sums[CHAINS];                                                                           \
    _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) {                                    \
      sums[i] = (vector){0} + opaque;                                                              \
    }                                                                                              \
    for (int64_t round = 0; round < ROUNDS; round++) {                                             \
      _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) {                                  \
        sums[i] = multiply_add(sums[i], factor, factor);                                           \
      }                                                                                            \
    }                                                                                              \
    _Pragma("GCC unroll 12") for (int i = 1; i < CHAINS; i++) {                                    \
      sums[0] += sums[i];                                                                          \
    }                                                                                              \
    opaque = sums[0][0] / CHAINS;                                                                  \
    return 2.0 * ROUNDS * CHAINS * (bytes) / sizeof(float);                                        \
  }

#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
DEFINE_BURN(burn_portable, 16, MULTIPLY_ADD)
#ifdef __x86_64__
__attribute__((target("avx2,fma"))) DEFINE_BURN(burn_avx2, 32, _mm256_fmadd_ps)
    __attribute__((target("avx512f"))) DEFINE_BURN(burn_avx512, 64, _mm512_fmadd_ps)
#endif

        double measure_peak(void) {
  double (*burn)(void) = burn_portable;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) {
    burn = burn_avx512;
  } else if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    burn = burn_avx2;
  }
#endif
  opaque = 1e-3F;
  double start = seconds_now();
  double operations = burn();
  return operations / (seconds_now() - start);
}
