#include "families.h"

const struct cpu_family *const cpu_math_families[] = {
    &activation_family, &addition_family, &binary_family, &cast_family,
    &clip_family,       &logic_family,    &order_family,  &reduce_family,
    &scan_family,       &softmax_family,  &unary_family,  NULL,
};
