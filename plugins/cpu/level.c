/* Chooses the instruction set and the precision. */
#include "cpu/cpu.h"
#include "cpu/dense/pairs.h"

enum cpu_level cpu_level;
const struct pair_kernels *cpu_pair_kernels;

static const char *const level_names[CPU_LEVEL_COUNT] = {"portable", "avx2", "avx512", "neon"};

const char *cpu_level_name(void) {
  return level_names[cpu_level];
}

static enum cpu_level best_level(void) {
#if defined(HAVE_X86_SIMD)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    return CPU_PORTABLE;
  }
  bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                    __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return has_avx512 ? CPU_AVX512 : CPU_AVX2;
#elif defined(HAVE_NEON)
  return CPU_NEON;
#else
  return CPU_PORTABLE;
#endif
}

static tfp_code choose_isa(const char *wanted, tfp_status *status) {
  enum cpu_level best = best_level();
  if (wanted == NULL || same_word(wanted, "auto")) {
    cpu_level = best;
    return TFP_OK;
  }
  for (enum cpu_level level = CPU_PORTABLE; level < CPU_LEVEL_COUNT; level++) {
    if (!same_word(wanted, level_names[level])) {
      continue;
    }
    if (level != best && level != CPU_PORTABLE && !(level == CPU_AVX2 && best == CPU_AVX512)) {
      return FAIL(status, TFP_FAILED_PRECONDITION,
                  "the config says isa = %s, but this CPU and build go no higher than %s; "
                  "lower it or remove the key",
                  wanted, level_names[best]);
    }
    cpu_level = level;
    return TFP_OK;
  }
  return FAIL(status, TFP_INVALID_ARGUMENT,
              "the config says isa = %s; use auto, portable, avx2, avx512 or neon", wanted);
}

static tfp_code choose_precision(const char *wanted, tfp_status *status) {
  if (wanted == NULL || !same_word(wanted, "bfloat16")) {
    return TFP_OK;
  }
#ifdef HAVE_X86_BF16
  if (cpu_level == CPU_AVX512 && __builtin_cpu_supports("avx512bf16")) {
    cpu_pair_kernels = &pair_kernels_avx512_bf16;
    return TFP_OK;
  }
#endif
  return FAIL(status, TFP_FAILED_PRECONDITION,
              "the config says precision = bfloat16, which needs AVX-512 with BF16 in the CPU, the "
              "build and the key isa; remove the key");
}

tfp_code cpu_level_choose(const tfp_options *options, tfp_status *status) {
  TRY(choose_isa(host->option(options, "isa"), status));
  return choose_precision(host->option(options, "precision"), status);
}
