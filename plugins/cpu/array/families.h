/* The tables of this folder's ops, each named after its file. */
#ifndef PLUGINS_CPU_ARRAY_FAMILIES_H
#define PLUGINS_CPU_ARRAY_FAMILIES_H

#include "cpu/cpu.h"

extern const struct cpu_family assert_family;
extern const struct cpu_family blocks_family;
extern const struct cpu_family diagonal_family;
extern const struct cpu_family fill_family;
extern const struct cpu_family gather_family;
extern const struct cpu_family join_family;
extern const struct cpu_family list_items_family;
extern const struct cpu_family list_tensors_family;
extern const struct cpu_family mask_family;
extern const struct cpu_family optional_family;
extern const struct cpu_family pad_family;
extern const struct cpu_family permute_family;
extern const struct cpu_family range_family;
extern const struct cpu_family reshape_family;
extern const struct cpu_family resize_family;
extern const struct cpu_family saver_family;
extern const struct cpu_family scatter_family;
extern const struct cpu_family shape_family;
extern const struct cpu_family slice_family;
extern const struct cpu_family slice_writes_family;
extern const struct cpu_family stack_family;
extern const struct cpu_family tensor_array_family;

#endif
