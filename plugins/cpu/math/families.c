#include "families.h"

const struct cpu_family *const cpu_math_families[] = {
    &activation_family,     &function_pattern_family,
    &addition_family,       &batch_norm_family,
    &binary_family,         &bits_family,
    &cast_family,           &chain_family,
    &check_numerics_family, &clip_family,
    &complex_parts_family,  &cross_entropy_family,
    &cross_family,          &fake_quant_family,
    &gradients_family,      &layer_norm_family,
    &linspace_family,       &logic_family,
    &order_family,          &quantize_family,
    &reduce_family,         &round_trip_family,
    &scan_family,           &softmax_family,
    &special_family,        &truth_family,
    &unary_family,          NULL,
};
