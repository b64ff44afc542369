#include "cpu/cpu.h"

const struct cpu_family *const cpu_math_families[] = {
    NULL,
};
