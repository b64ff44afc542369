#include "cpu/vision/families.h"

const struct cpu_family *const cpu_vision_families[] = {
    &colour_family,    &conv_gradients_family, &crop_family,    &dilation_family,
    &normalise_family, &padded_conv_family,    &patches_family, &pool_gradients_family,
    &resample_family,  &suppression_family,    &warp_family,    NULL,
};
