#include "families.h"

const struct cpu_family *const cpu_math_families[] = {
    &activation_family,
    &activation_pattern_family,
    &addition_family,
    &batch_norm_family,
    &binary_family,
    &cast_family,
    &chain_family,
    &clip_family,
    &layer_norm_family,
    &layer_norm_pattern_family,
    &logic_family,
    &order_family,
    &reduce_family,
    &scan_family,
    &softmax_family,
    &unary_family,
    NULL,
};
