/* The tables of this folder's ops, each named after its file. */
#ifndef PLUGINS_CPU_INDEX_FAMILIES_H
#define PLUGINS_CPU_INDEX_FAMILIES_H

#include "cpu/cpu.h"

extern const struct cpu_family coordinates_family;
extern const struct cpu_family counting_family;
extern const struct cpu_family empty_rows_family;
extern const struct cpu_family partition_family;
extern const struct cpu_family ragged_convert_family;
extern const struct cpu_family ragged_rows_family;
extern const struct cpu_family ragged_variant_family;
extern const struct cpu_family search_family;
extern const struct cpu_family segment_family;
extern const struct cpu_family sets_family;
extern const struct cpu_family sparse_arithmetic_family;
extern const struct cpu_family sparse_layout_family;
extern const struct cpu_family sparse_product_family;
extern const struct cpu_family sparse_reduce_family;
extern const struct cpu_family unique_family;

#endif
