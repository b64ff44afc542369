#include "cpu/cpu.h"

const struct cpu_family *const cpu_dense_families[] = {
    NULL,
};
