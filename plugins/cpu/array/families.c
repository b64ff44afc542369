#include "cpu/array/families.h"

const struct cpu_family *const cpu_array_families[] = {
    &assert_family,     &blocks_family,       &fill_family,   &gather_family,       &join_family,
    &list_items_family, &list_tensors_family, &mask_family,   &pad_family,          &permute_family,
    &range_family,      &reshape_family,      &resize_family, &saver_family,        &scatter_family,
    &shape_family,      &slice_family,        &stack_family,  &tensor_array_family, NULL,
};
