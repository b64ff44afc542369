/* The private ops that products become: activation(product * scale + bias + residual). */
#ifndef PLUGINS_SDK_FUSED_OPS_H
#define PLUGINS_SDK_FUSED_OPS_H

#include "sdk/activations.h"
#include "sdk/contraction.h"

/* These end a fused op's lists. `scale` and `bias` are constants with one value for each column,
 * or none. The residual has the product's rank, and may broadcast with it. */
#define EPILOGUE_INPUTS "scale: float; bias: float; residual: float"
#define EPILOGUE_ATTRS "activation: int; alpha: float; has_residual: bool"
enum { EPILOGUE_SCALE, EPILOGUE_BIAS, EPILOGUE_RESIDUAL, EPILOGUE_INPUT_COUNT };

/* Each takes the inputs of the op that it replaces, then the epilogue's. Between those the first
 * has `gate`, of shape [batch, 1, ..., channels], by which a pointwise convolution may multiply its
 * input. */
#define FUSED_CONVOLUTION "_FusedConvolution"
#define FUSED_DEPTHWISE "_FusedDepthwiseConvolution"
#define FUSED_TRANSPOSED "_FusedTransposedConvolution"
enum { CONV_GATE = 2 };

/* Inputs: the two operands, then the epilogue's. Its columns are the last dimensions of the result
 * that only the second operand has, back to any ellipsis, even an empty one: at least one. */
#define FUSED_PRODUCT "_FusedProduct"
/* An Einsum of two. In this op and that one, the labels that are digits broadcast. */
#define PERMUTED_PRODUCT "_PermutedProduct"

static inline bool label_broadcasts(char label) {
  return label >= '0' && label <= '9';
}

/* The forms of MatMul, BatchMatMul, its V2 and V3, Einsum, PERMUTED_PRODUCT and FUSED_PRODUCT. */
extern const struct contraction_form product_of_matrices, product_of_equal_batches,
    product_of_batches, product_by_equation, product_of_permuted, product_with_epilogue;

#endif
