/* The two ways to evaluate a contraction. */
#ifndef PLUGINS_CPU_DENSE_PRODUCT_H
#define PLUGINS_CPU_DENSE_PRODUCT_H

#include "cpu/cpu.h"
#include "sdk/contraction.h"
#include "sdk/fused_ops.h"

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
