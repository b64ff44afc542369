/* The two ways to evaluate a contraction. */
#ifndef PLUGINS_CPU_DENSE_PRODUCT_H
#define PLUGINS_CPU_DENSE_PRODUCT_H

#include "cpu/cpu.h"
#include "sdk/contraction.h"

/* Inputs: the two operands, then the epilogue's. Its columns are the last dimensions of the result
 * that only the second operand has, and there is at least one. */
#define FUSED_PRODUCT "_FusedProduct"
/* An Einsum of two. In this op and that one, the labels that are digits broadcast. */
#define PERMUTED_PRODUCT "_PermutedProduct"

/* The forms of MatMul, of BatchMatMulV2 and V3, of Einsum, and of PERMUTED_PRODUCT. */
extern const struct contraction_form product_of_matrices, product_of_batches, product_by_equation,
    product_of_permuted;

/* Every plan starts with this. */
struct product_plan {
  void (*run)(tfp_call *call);
};

/* For float32 products of two matrices, with any strides and batches. It judges by labels alone. */
bool product_gemm_fits(const struct contraction *contraction);
/* Packs a constant right operand. */
tfp_code product_gemm_create(tfp_call *call, struct contraction *contraction);
/* Both are for a result that has elements. They may change the axes. */
tfp_code product_gemm_plan(tfp_call *call, struct contraction *contraction);
tfp_code product_wide_plan(tfp_call *call, struct contraction *contraction);

extern const struct cpu_family cpu_product_family;

#endif
