#include "families.h"
#include "sdk/patterns/functions.h"

static const tfp_fusion fusions[] = {FUNCTION_PATTERNS(CPU_FUSION)};

const struct cpu_family function_pattern_family = {CPU_FUSIONS(fusions)};
