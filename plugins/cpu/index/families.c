#include "cpu/index/families.h"

const struct cpu_family *const cpu_index_families[] = {
    &coordinates_family,
    &counting_family,
    &empty_rows_family,
    &partition_family,
    &ragged_convert_family,
    &ragged_rows_family,
    &ragged_variant_family,
    &search_family,
    &segment_family,
    &sets_family,
    &sparse_arithmetic_family,
    &sparse_layout_family,
    &sparse_product_family,
    &sparse_reduce_family,
    &unique_family,
    NULL,
};
