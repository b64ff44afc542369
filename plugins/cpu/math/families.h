/* The tables of this folder's files. */
#ifndef PLUGINS_CPU_MATH_FAMILIES_H
#define PLUGINS_CPU_MATH_FAMILIES_H

#include "cpu/cpu.h"

extern const struct cpu_family activation_family;
extern const struct cpu_family activation_pattern_family;
extern const struct cpu_family addition_family;
extern const struct cpu_family batch_norm_family;
extern const struct cpu_family binary_family;
extern const struct cpu_family cast_family;
extern const struct cpu_family chain_family;
extern const struct cpu_family clip_family;
extern const struct cpu_family layer_norm_family;
extern const struct cpu_family layer_norm_pattern_family;
extern const struct cpu_family logic_family;
extern const struct cpu_family order_family;
extern const struct cpu_family reduce_family;
extern const struct cpu_family scan_family;
extern const struct cpu_family softmax_family;
extern const struct cpu_family unary_family;

#endif
