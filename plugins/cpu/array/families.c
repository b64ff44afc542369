#include "cpu/cpu.h"

const struct cpu_family *const cpu_array_families[] = {
    NULL,
};
