/* Chooses the instruction set. */
#include "cpu/cpu.h"

#include <strings.h>

enum cpu_level cpu_level;

static const char *const level_names[CPU_LEVEL_COUNT] = {"portable", "avx2", "avx512"};

const char *cpu_level_name(void) {
  return level_names[cpu_level];
}

static enum cpu_level best_level(void) {
#ifdef HAVE_X86_SIMD
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    return CPU_PORTABLE;
  }
  bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                    __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return has_avx512 ? CPU_AVX512 : CPU_AVX2;
#else
  return CPU_PORTABLE;
#endif
}

tfp_code cpu_level_choose(const tfp_options *options, tfp_status *status) {
  enum cpu_level best = best_level();
  const char *wanted = host->option(options, "isa");
  if (wanted == NULL || strcasecmp(wanted, "auto") == 0) {
    cpu_level = best;
    return TFP_OK;
  }
  for (enum cpu_level level = CPU_PORTABLE; level < CPU_LEVEL_COUNT; level++) {
    if (strcasecmp(wanted, level_names[level]) != 0) {
      continue;
    }
    if (level > best) {
      return FAIL(status, TFP_FAILED_PRECONDITION,
                  "the config says isa = %s, but this CPU and build go no higher than %s; "
                  "lower it or remove the key",
                  wanted, level_names[best]);
    }
    cpu_level = level;
    return TFP_OK;
  }
  return FAIL(status, TFP_INVALID_ARGUMENT,
              "the config says isa = %s; use auto, portable, avx2 or avx512", wanted);
}
