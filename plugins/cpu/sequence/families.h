/* The tables of this folder's ops, each named after its file. */
#ifndef PLUGINS_CPU_SEQUENCE_FAMILIES_H
#define PLUGINS_CPU_SEQUENCE_FAMILIES_H

#include "cpu/cpu.h"

extern const struct cpu_family cells_family;
extern const struct cpu_family ctc_family;
extern const struct cpu_family projection_family;
extern const struct cpu_family recurrence_family;
extern const struct cpu_family recurrence_pattern_family;

#endif
