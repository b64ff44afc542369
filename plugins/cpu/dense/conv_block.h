/* A depthwise convolution with the pointwise ones that widen its source and narrow its result. */
#ifndef PLUGINS_CPU_DENSE_CONV_BLOCK_H
#define PLUGINS_CPU_DENSE_CONV_BLOCK_H

#include "cpu/dense/conv.h"

/* After the source, each stage has a constant filter, scale and bias; a stage that is left out has
 * no elements in them. The last stage's scale and bias start the op's epilogue. `activations` and
 * `alphas` are for the first two stages. */
#define DEPTHWISE_BLOCK "_DepthwiseBlock"

enum block_stage { BLOCK_EXPAND, BLOCK_DEPTHWISE, BLOCK_PROJECT, BLOCK_STAGES };
enum stage_input { STAGE_FILTER, STAGE_SCALE, STAGE_BIAS, STAGE_INPUTS };
enum { BLOCK_RESIDUAL = 1 + BLOCK_STAGES * STAGE_INPUTS, BLOCK_INPUTS };

static inline int32_t block_input(enum block_stage stage, enum stage_input which) {
  return 1 + (int32_t)stage * STAGE_INPUTS + (int32_t)which;
}

extern const struct cpu_family cpu_block_family;

#endif
