/* The tables of this folder's files. */
#ifndef PLUGINS_CPU_MATH_FAMILIES_H
#define PLUGINS_CPU_MATH_FAMILIES_H

#include "cpu/cpu.h"

extern const struct cpu_family activation_family;
extern const struct cpu_family function_pattern_family;
extern const struct cpu_family addition_family;
extern const struct cpu_family batch_norm_family;
extern const struct cpu_family binary_family;
extern const struct cpu_family bits_family;
extern const struct cpu_family cast_family;
extern const struct cpu_family chain_family;
extern const struct cpu_family check_numerics_family;
extern const struct cpu_family clip_family;
extern const struct cpu_family complex_parts_family;
extern const struct cpu_family cross_entropy_family;
extern const struct cpu_family cross_family;
extern const struct cpu_family fake_quant_family;
extern const struct cpu_family gradients_family;
extern const struct cpu_family layer_norm_family;
extern const struct cpu_family linspace_family;
extern const struct cpu_family logic_family;
extern const struct cpu_family order_family;
extern const struct cpu_family quantize_family;
extern const struct cpu_family reduce_family;
extern const struct cpu_family round_trip_family;
extern const struct cpu_family scan_family;
extern const struct cpu_family softmax_family;
extern const struct cpu_family special_family;
extern const struct cpu_family truth_family;
extern const struct cpu_family unary_family;

#endif
