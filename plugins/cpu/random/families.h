/* The tables of this folder's ops, each named after its file. */
#ifndef PLUGINS_CPU_RANDOM_FAMILIES_H
#define PLUGINS_CPU_RANDOM_FAMILIES_H

#include "cpu/cpu.h"

extern const struct cpu_family choices_family;
extern const struct cpu_family fills_family;
extern const struct cpu_family generators_family;
extern const struct cpu_family samplers_family;

#endif
