/* The tables of this folder's ops, each named after its file. */
#ifndef PLUGINS_CPU_TRAINING_FAMILIES_H
#define PLUGINS_CPU_TRAINING_FAMILIES_H

#include "cpu/cpu.h"

extern const struct cpu_family batch_norm_gradient_family;
extern const struct cpu_family broadcast_pattern_family;
extern const struct cpu_family optimisers_family;
extern const struct cpu_family update_family;
extern const struct cpu_family update_pattern_family;

#endif
