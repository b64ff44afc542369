#include "cpu/random/families.h"

const struct cpu_family *const cpu_random_families[] = {
    &choices_family, &fills_family, &generators_family, &samplers_family, NULL,
};
