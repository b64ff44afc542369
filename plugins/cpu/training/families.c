#include "cpu/training/families.h"

const struct cpu_family *const cpu_training_families[] = {
    &optimisers_family,
    NULL,
};
