/* The tables of this folder's ops, each named after its file. */
#ifndef PLUGINS_CPU_VISION_FAMILIES_H
#define PLUGINS_CPU_VISION_FAMILIES_H

#include "cpu/cpu.h"

extern const struct cpu_family colour_family;
extern const struct cpu_family conv_gradients_family;
extern const struct cpu_family crop_family;
extern const struct cpu_family dilation_family;
extern const struct cpu_family normalise_family;
extern const struct cpu_family padded_conv_family;
extern const struct cpu_family patches_family;
extern const struct cpu_family pool_gradients_family;
extern const struct cpu_family resample_family;
extern const struct cpu_family suppression_family;
extern const struct cpu_family warp_family;

#endif
