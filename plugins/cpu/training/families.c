#include "cpu/training/families.h"

const struct cpu_family *const cpu_training_families[] = {
    &batch_norm_gradient_family, &broadcast_pattern_family,
    &optimisers_family,          &update_family,
    &update_pattern_family,      NULL,
};
